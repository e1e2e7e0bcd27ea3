//! Whether the replacement of a group's outdated Machines is moving.

use super::owned::OwnedObjects;
use crate::model::{Finding, Group, Readiness};
use crate::rules::replacement;
use crate::time::Time;

pub fn check(group: &Group, owned: &OwnedObjects, is_paused: bool, now: Time) -> Option<Finding> {
    let outdated = replacement::outdated_machines(group)?;
    let mut machines = owned.machines.iter();
    let first = machines.find(|machine| owned.is_up_to_date(machine) == Some(false))?;
    let finding = if is_paused {
        replacement::paused(&outdated)
    } else {
        replacement::waiting_for_new_machine(group, &outdated, now)
            .or_else(|| stalled(group, owned, &outdated, now))
            .unwrap_or_else(|| replacement::in_progress(&outdated))
    };
    Some(finding.details(Some(&first.what_differs).filter(|text| !text.is_empty())))
}

fn stalled(group: &Group, owned: &OwnedObjects, outdated: &str, now: Time) -> Option<Finding> {
    const REMEDY: &str = "Read the conditions of the group's owner, and the log of its controller. With the strategy OnDelete, a machine is replaced only when somebody deletes it.";
    // A Machine that is updated in place only changes its condition `UpToDate`.
    let steps = owned.machines.iter().filter_map(|machine| {
        let is_ready = machine.remote_node.as_ref()?.readiness != Readiness::NotReady;
        let is_outdated = owned.is_up_to_date(machine) == Some(false);
        let deleted = machine.deleting_since.filter(|_| is_ready || is_outdated);
        deleted.or(machine.up_to_date_since.filter(|_| is_ready))
    });
    let finding =
        replacement::stalled(group, outdated, owned.rollout_start()?, steps, REMEDY, now)?;
    Some(finding.command(owned.owner.and_then(|owner| owner.id.describe_command())))
}
