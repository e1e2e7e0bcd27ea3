//! The steps that scale a group, as data. A plan is either complete or refused. This module never runs a plan.

pub mod cluster;
pub mod procedure;
mod removal;
mod request;
pub mod safety;
pub mod select;
pub mod shell;
mod step;
pub mod working;

use std::fmt;

use serde::Serialize;

pub use removal::{Reason, Removal};
pub use request::{Change, PlanRequest, StaticSpec, Task};
pub use step::{Check, CheckKind, Guard, Request, Script, Step, plain_name};

/// The most machines that a plan may create. A larger number is probably a typo, and its steps would not fit in memory.
pub const MAX_NEW_MACHINES: i64 = 10_000;

/// A plan, or the reason to refuse one.
pub type Planned<T = Plan> = Result<T, String>;

/// Either `plans` or `refusals` is empty.
#[derive(Default, Serialize)]
pub struct PlanResult {
    pub plans: Vec<Plan>,
    pub refusals: Vec<Refusal>,
}

#[derive(Serialize)]
pub struct Plan {
    pub group: String,
    pub source: &'static str,
    pub size: Sizes,
    /// Every machine that the plan removes.
    pub removes: Vec<Removal>,
    /// The checks that must pass before the first step of any plan in the same run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    pub steps: Vec<Step>,
    pub warnings: Vec<String>,
    /// The shell functions that the steps and checks call.
    #[serde(skip)]
    pub helpers: &'static [&'static str],
    /// Shell assignments that this plan's checks and steps share.
    #[serde(skip)]
    pub variables: Vec<String>,
}

#[derive(Serialize)]
pub struct Sizes {
    pub from: i64,
    pub to: i64,
}

#[derive(Debug, Serialize)]
pub struct Refusal {
    pub group: Option<String>,
    pub reason: String,
}

impl Plan {
    pub fn new(
        group: &str,
        source: &'static str,
        size: i64,
        helpers: &'static [&'static str],
    ) -> Self {
        Self {
            group: group.into(),
            source,
            size: Sizes {
                from: size,
                to: size,
            },
            removes: Vec::new(),
            checks: Vec::new(),
            steps: Vec::new(),
            warnings: Vec::new(),
            helpers,
            variables: Vec::new(),
        }
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self {
            group: None,
            reason,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(group) = &self.group {
            write!(f, "{group}: ")?;
        }
        f.write_str(&self.reason)
    }
}
