//! The result of judging a drain.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::model::{Command, Constraint, DisruptionBudget, Pod};
use crate::scheduling::Lack;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Yes,
    No,
    Unknown,
}

impl Verdict {
    /// A blocker is certain even if the input is incomplete.
    pub(super) fn of(is_blocked: bool, is_input_complete: bool) -> Self {
        if is_blocked {
            Self::No
        } else if is_input_complete {
            Self::Yes
        } else {
            Self::Unknown
        }
    }
}

#[derive(Default)]
pub struct Judgement<'a> {
    /// Each node, after the position of its group.
    pub nodes: Vec<(usize, &'a str, Verdict)>,
    pub blockers: Vec<Remark<'a>>,
    pub cautions: Vec<Remark<'a>>,
    pub lacks: BTreeSet<Lack>,
    /// The constraints of the evicted Pods that we do not evaluate.
    pub unevaluated: BTreeSet<Constraint>,
    /// The other nodes whose Pods the verdict may depend on. The most promising come first.
    pub wanted_nodes: Vec<&'a str>,
}

/// A blocker or a caution.
pub struct Remark<'a> {
    pub code: Code,
    pub node: &'a str,
    pub pod: Option<&'a Pod>,
    pub budget: Option<&'a DisruptionBudget>,
    pub message: String,
    pub remedy: Option<&'static str>,
    pub command: Option<Command>,
}

/// Scripts rely on these names. docs/drain.md explains them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
pub enum Code {
    // The blockers.
    QuorumLost,
    NodeUnreachable,
    BudgetNeverAllows,
    BudgetUsedUp,
    OptedOut,
    PodStuckTerminating,
    NowhereToGo,
    NotEnoughRoom,
    // The cautions.
    NoController,
    LocalData,
    JobInterrupted,
    StillTerminating,
    ControlPlaneCordoned,
    OptOutIgnored,
    BudgetNotRefilled,
    SlowDrain,
    WaitsForNewNode,
    Preempts,
    ComesBack,
    LandsOnUnfitNode,
    RoomIsTight,
    NotEvaluated,
}

impl Code {
    /// Whether the caution says that a Pod's replacement may never become Ready.
    pub fn doubts_a_place(self) -> bool {
        matches!(
            self,
            Self::NotEvaluated | Self::RoomIsTight | Self::LandsOnUnfitNode
        )
    }
}

impl<'a> Remark<'a> {
    pub fn new(code: Code, node: &'a str, message: String) -> Self {
        Self {
            code,
            node,
            pod: None,
            budget: None,
            message,
            remedy: None,
            command: None,
        }
    }

    /// `predicate` follows the Pod's name in the message.
    pub fn about(pod: &'a Pod, code: Code, predicate: &str) -> Self {
        Self {
            pod: Some(pod),
            ..Self::new(
                code,
                &pod.node,
                format!("Pod {} {predicate}", pod.full_name()),
            )
        }
    }

    pub fn remedy(self, remedy: &'static str) -> Self {
        Self {
            remedy: Some(remedy),
            ..self
        }
    }
}

impl Judgement<'_> {
    pub fn verdict(&self) -> Verdict {
        Verdict::of(!self.blockers.is_empty(), self.lacks.is_empty())
    }

    pub(super) fn sort(&mut self) {
        self.nodes.sort_by_key(|&(group, name, _)| (group, name));
        for remarks in [&mut self.blockers, &mut self.cautions] {
            remarks.sort_by_key(|remark| {
                (
                    remark.node,
                    remark.code,
                    remark.pod.map(|pod| (&pod.namespace, &pod.name)),
                )
            });
        }
    }
}
