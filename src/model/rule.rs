//! All that is known about one kind of finding. `nodegroup-status rules` and docs/findings.md are made from these
//! values. Each stands beside the check that reports it.

use std::fmt;

use chrono::TimeDelta;
use serde::Serialize;

use super::kind::Kind;

pub struct Rule {
    /// The name that scripts and alerts rely on. It never changes, and it has one meaning.
    pub code: &'static str,
    pub rank: Rank,
    pub meaning: &'static str,
    /// Each severity that the finding can have, worst first, and when it has it.
    pub severities: &'static [(Severity, &'static str)],
    /// An error or a warning has this remedy, unless its check knows a more exact one.
    pub remedy: &'static str,
    /// The kinds of evidence that the check reads, apart from the group's own objects and its Nodes.
    pub needs: &'static [&'static Kind],
    pub waiting: Waiting,
    /// Each time limit that the check applies, and what the limit is for.
    pub time_limits: &'static [(TimeDelta, &'static str)],
}

/// The variants are ordered from worst to mildest.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// Findings of one severity are shown in this order, which puts causes before their symptoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Something that many nodes depend on is down.
    Outage,
    /// A machine, a node or a controller reports an error.
    Failure,
    /// Something keeps a controller from doing its work.
    Obstacle,
    /// The group has too few usable nodes.
    Shortage,
    /// Work that should have finished has not.
    Delay,
    /// Objects disagree with each other, or are missing.
    Inconsistency,
    /// Normal work is under way.
    Progress,
    /// A fact that helps to read the numbers.
    Note,
}

/// Whether the finding goes away if nobody does anything.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Waiting {
    Clears,
    MayClear,
    /// The finding reports a failure, and the failure's class decides.
    DependsOnClass,
    DoesNotClear,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.code == other.code
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.code)
    }
}
