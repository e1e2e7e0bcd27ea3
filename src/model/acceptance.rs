//! A person's statement that a problem is known, so that it fails no check and fires no alert for a while.

use super::node::Node;
use super::snapshot::Snapshot;
use crate::time::{self, Time};

#[derive(Clone, Debug, PartialEq)]
pub struct Acceptance {
    pub until: Time,
    pub reason: String,
}

/// One entry of the file that `--accept` names.
#[derive(Clone, Debug, PartialEq)]
pub struct AcceptEntry {
    /// None stands for every cluster.
    pub cluster: Option<String>,
    pub group: String,
    /// None stands for every code except `InputIncomplete`.
    pub code: Option<&'static str>,
    pub acceptance: Acceptance,
}

#[derive(Default, PartialEq)]
pub struct AcceptList {
    pub entries: Vec<AcceptEntry>,
    /// A name that the cluster has besides that of its context.
    pub cluster_name: Option<String>,
}

impl AcceptList {
    pub fn knows_name_of(&self, snapshot: &Snapshot) -> bool {
        snapshot.context().is_some() || self.cluster_name.is_some()
    }

    /// Whether the entry applies to the snapshot's cluster.
    pub fn is_about(&self, entry: &AcceptEntry, snapshot: &Snapshot) -> bool {
        let names = [None, snapshot.context(), self.cluster_name.as_deref()];
        names.contains(&entry.cluster.as_deref())
    }
}

impl Acceptance {
    pub const UNTIL_ANNOTATION: &str = "nodegroup-status/maintenance-until";
    pub const REASON_ANNOTATION: &str = "nodegroup-status/maintenance-reason";

    /// Returns None if the Node has neither annotation. The error says what is wrong with the annotations.
    pub fn of_node(node: &Node) -> Option<Result<Self, String>> {
        let (until_key, reason_key) = (Self::UNTIL_ANNOTATION, Self::REASON_ANNOTATION);
        let value = |key| node.annotations.get(key).map(str::trim);
        Some(match (value(until_key), value(reason_key)) {
            (None, None) => return None,
            (None, Some(_)) => Err(format!("{until_key} is missing")),
            (Some(_), None | Some("")) => Err(format!("{reason_key} is missing")),
            (Some(until), Some(reason)) => match time::parse_date_or_time(until) {
                Ok(until) => Ok(Self {
                    until,
                    reason: reason.into(),
                }),
                Err(expected) => Err(format!("{until_key} is not valid: {expected}")),
            },
        })
    }

    pub fn holds_at(&self, now: Time) -> bool {
        now < self.until
    }
}
