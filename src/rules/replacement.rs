//! What the sources whose controllers replace outdated machines have in common.

use super::progress;
use super::shared::ROLLOUT_BLOCKED;
use crate::model::{Finding, Group, MachineState, Member, count};
use crate::status::is_in_grace;
use crate::text::{agreeing, counted};
use crate::time::{self, Time, is_overdue};

/// Returns how many machines are being created, report no failure, and are within their time limit.
pub fn starting_machines(group: &Group, now: Time) -> u32 {
    let starting = group.machines().filter(|machine| {
        let is_new = machine
            .since
            .is_some_and(|since| now - since < group.time_limits.creation);
        machine.state == MachineState::Creating && machine.error.is_none() && is_new
    });
    count(starting.count())
}

/// Returns a clause such as `2 of 3 machines are outdated`, or None if no machine is outdated.
pub fn outdated_machines(group: &Group) -> Option<String> {
    let outdated = group
        .machines()
        .filter(|machine| machine.member.up_to_date == Some(false))
        .count();
    (outdated > 0).then(|| {
        format!(
            "{outdated} of {} {} outdated",
            counted(group.machine_count() as usize, "machine"),
            agreeing(outdated, "is", "are")
        )
    })
}

/// `outdated` is the clause from `outdated_machines`, here and below.
pub fn paused(outdated: &str) -> Finding {
    ROLLOUT_BLOCKED
        .warning(format!(
            "{outdated}, and the rollout cannot continue while the group is paused"
        ))
        .remedy("Find out who paused the group before you resume it.")
}

/// Reports a rollout whose new machine has failed or is overdue.
pub fn waiting_for_new_machine(group: &Group, outdated: &str, now: Time) -> Option<Finding> {
    let stuck = group.machines().find(|machine| {
        let is_late = machine.state == MachineState::Creating
            && is_overdue(machine.since, group.time_limits.creation, now);
        machine.member.up_to_date == Some(true) && (machine.error.is_some() || is_late)
    })?;
    let message = format!(
        "{outdated}, and the rollout is waiting for the new machine {}, which does not become a node",
        stuck.name
    );
    let remedy = "Fix what keeps that machine from joining. If you go back to the old template, the new machines are replaced again.";
    Some(
        ROLLOUT_BLOCKED
            .warning(message)
            .since(stuck.since)
            .remedy(remedy),
    )
}

/// Reports a rollout whose last step is longer ago than one replacement may take. A node that joins is a step, and
/// `other_steps` is the times of those that only the source knows. `idle_remedy` applies if no machine is being created
/// or deleted.
pub fn stalled(
    group: &Group,
    outdated: &str,
    started: Time,
    other_steps: impl Iterator<Item = Time>,
    idle_remedy: &'static str,
    now: Time,
) -> Option<Finding> {
    // An outdated machine that has joined since the start was a step towards an earlier template.
    let last_step = other_steps
        .chain(progress::last_join(group))
        .fold(started, Time::max);
    if now - last_step <= group.time_limits.creation + group.time_limits.deletion {
        return None;
    }
    let is_creating = group
        .machines()
        .any(|machine| machine.state == MachineState::Creating || is_in_grace(machine.member, now));
    let remedy = if is_creating {
        "The new machines are probably being replaced before they become Ready nodes. Read the bootstrap log of one, and the log of the provider's controller."
    } else if group.members.iter().any(Member::is_machine_deleting) {
        "The rollout is waiting for a machine that is being deleted. Find out what holds that deletion up."
    } else {
        idle_remedy
    };
    let message = format!(
        "{outdated}, and no machine has been replaced for {}",
        time::age(last_step, now)
    );
    Some(
        ROLLOUT_BLOCKED
            .warning(message)
            .since(Some(started))
            .remedy(remedy),
    )
}

pub fn in_progress(outdated: &str) -> Finding {
    super::ROLLOUT_IN_PROGRESS.info(format!("A rollout is in progress: {outdated}"))
}
