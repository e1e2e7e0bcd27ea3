//! Whether the replacement of a group's outdated Machines is moving.

use super::machine::CapiMachine;
use super::owned::OwnedObjects;
use super::remote_node::TIME_LIMITS;
use crate::model::{Finding, Group, MachineState, Member, Readiness};
use crate::rules::{self, progress};
use crate::status::is_in_grace;
use crate::text::{agreeing, counted};
use crate::time::{self, Time, is_overdue};

pub fn check(group: &Group, owned: &OwnedObjects, is_paused: bool, now: Time) -> Option<Finding> {
    let outdated: Vec<&&CapiMachine> = owned
        .machines
        .iter()
        .filter(|machine| owned.is_up_to_date(machine) == Some(false))
        .collect();
    let what_differs = Some(&outdated.first()?.what_differs).filter(|text| !text.is_empty());
    let progress = format!(
        "{} of {} {} outdated",
        outdated.len(),
        counted(owned.machines.len(), "machine"),
        agreeing(outdated.len(), "is", "are")
    );
    let stuck = group.machines().find(|machine| {
        let is_late = machine.state == MachineState::Creating
            && is_overdue(machine.since, TIME_LIMITS.creation, now);
        machine.member.up_to_date == Some(true) && (machine.error.is_some() || is_late)
    });
    let finding = if is_paused {
        rules::ROLLOUT_BLOCKED
            .warning(format!(
                "{progress}, and the rollout cannot continue while the group is paused"
            ))
            .remedy("Find out who paused the group before you resume it.")
    } else if let Some(stuck) = stuck {
        rules::ROLLOUT_BLOCKED.warning(format!(
            "{progress}, and the rollout is waiting for the new machine {}, which does not become a node",
            stuck.name
        ))
        .since(stuck.since)
        .remedy("Fix what keeps that machine from joining. If you go back to the old template, the new machines are replaced again.")
    } else if let Some((started, last_step)) = stalled(group, owned, now) {
        let message = format!(
            "{progress}, and no machine has been replaced for {}",
            time::age(last_step, now)
        );
        let is_creating = group.machines().any(|machine| {
            machine.state == MachineState::Creating || is_in_grace(machine.member, now)
        });
        let remedy = if is_creating {
            "The new machines are probably being replaced before they become Ready nodes. Read the bootstrap log of one, and the log of the provider's controller."
        } else if group.members.iter().any(Member::is_machine_deleting) {
            "The rollout is waiting for a machine that is being deleted. Find out what holds that deletion up."
        } else {
            "Read the conditions of the group's owner, and the log of its controller. With the strategy OnDelete, a machine is replaced only when somebody deletes it."
        };
        let command = owned.owner.and_then(|owner| owner.id.describe_command());
        rules::ROLLOUT_BLOCKED
            .warning(message)
            .since(Some(started))
            .remedy(remedy)
            .command(command)
    } else {
        rules::ROLLOUT_IN_PROGRESS.info(format!("A rollout is in progress: {progress}"))
    };
    Some(finding.details(what_differs))
}

/// Returns when the rollout began and when it last made a step, if that step is longer ago than one replacement may take.
fn stalled(group: &Group, owned: &OwnedObjects, now: Time) -> Option<(Time, Time)> {
    let started = owned.rollout_start()?;
    // An outdated machine that has joined since then was a step towards an earlier template.
    let last_join = progress::last_join(group);
    // A Machine that is updated in place only changes its condition `UpToDate`.
    let other_steps = owned.machines.iter().filter_map(|machine| {
        let is_ready = machine.remote_node.as_ref()?.readiness != Readiness::NotReady;
        let is_outdated = owned.is_up_to_date(machine) == Some(false);
        let deleted = machine.deleting_since.filter(|_| is_ready || is_outdated);
        deleted.or(machine.up_to_date_since.filter(|_| is_ready))
    });
    let last_step = other_steps.chain(last_join).fold(started, Time::max);
    let limit = group.time_limits.creation + group.time_limits.deletion;
    (now - last_step > limit).then_some((started, last_step))
}
