//! Sorts a group's failures by their cause, so that fifty machines with one error are reported once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use crate::failure::{Cause, Class, Failure};
use crate::model::{Command, Group, Machine, MachineListing, Retry, StatusField};
use crate::time::{self, Time};

/// The failures that have one cause. `explain -o json` prints this struct.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FailureGroup<'a> {
    pub class: Class,
    /// The text of the newest failure, as its controller wrote it.
    pub message: &'a str,
    pub count: usize,
    /// How many of the machines still have the error. The other entries are left over in the controller's list.
    pub current: Option<usize>,
    #[serde(serialize_with = "time::serialize")]
    pub first_time: Option<Time>,
    #[serde(serialize_with = "time::serialize")]
    pub last_time: Option<Time>,
    pub operations: BTreeSet<String>,
    pub zones: BTreeSet<&'a str>,
    pub machines: Vec<&'a str>,
    pub remedy: &'static str,
    #[serde(skip)]
    pub cause: Cause,
    #[serde(skip)]
    pub command: Option<&'a Command>,
    #[serde(skip)]
    pub retry: Option<Retry>,
}

impl FailureGroup<'_> {
    /// Returns false for a failure that has no text, and for machine-controller-manager's placeholder.
    pub fn is_informative(&self) -> bool {
        self.class != Class::Placeholder && !self.message.trim().is_empty()
    }
}

/// Returns the informative failures first, and among those the newest first.
pub fn by_cause<'a>(group: &'a Group) -> Vec<FailureGroup<'a>> {
    let mut alike: BTreeMap<Cause, Vec<&Failure>> = BTreeMap::new();
    for failure in &group.failures {
        alike.entry(failure.cause()).or_default().push(failure);
    }
    let mut failing: HashMap<&str, &Machine> = HashMap::new();
    for row in group.machines().filter(|row| row.error.is_some()) {
        failing.insert(&row.machine.name, row.machine);
    }
    let entries_outlive_machines = matches!(
        group.machine_listing,
        MachineListing::WithFailureList | MachineListing::WithFrozenFailureList
    );

    let mut failure_groups = Vec::new();
    for (cause, failures) in alike {
        let is_current =
            |failure: &&&Failure| !entries_outlive_machines || failing.contains_key(&*failure.name);
        let current = failures.iter().filter(is_current).count();
        let times = failures.iter().filter_map(|failure| failure.time);
        let operations = failures.iter().map(|failure| failure.operation.to_string());
        let newest = failures.last();
        let machine = newest.and_then(|newest| failing.get(&*newest.name));
        failure_groups.push(FailureGroup {
            class: cause.class,
            message: newest.map_or("", |newest| &newest.description),
            count: failures.len(),
            current: group.knows(StatusField::Instances).then_some(current),
            first_time: times.clone().min(),
            last_time: times.max(),
            operations: operations
                .filter(|operation| !operation.is_empty())
                .collect(),
            zones: failures
                .iter()
                .filter_map(|failure| failure.zone.as_deref())
                .collect(),
            machines: failures
                .iter()
                .map(|failure| failure.name.as_str())
                .collect(),
            remedy: (group.failure_remedy)(cause.class)
                .unwrap_or(cause.class.remedy_for(&cause.pattern)),
            cause,
            command: machine.and_then(|machine| machine.command.as_ref()),
            retry: machine.and_then(|machine| machine.retry),
        });
    }
    failure_groups.sort_by_key(|alike| (!alike.is_informative(), Reverse(alike.last_time)));
    failure_groups
}
