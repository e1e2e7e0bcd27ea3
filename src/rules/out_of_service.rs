//! Whether a node is out of service because its controller wants it so. Several rules excuse such a node.

use chrono::TimeDelta;

use crate::model::{Finding, Group, MachineRow, MachineState, Member};
use crate::time::{Time, is_overdue, lasting};

/// After this long, an update no longer accounts for a NotReady node.
pub const RESTART_TIMEOUT: TimeDelta = TimeDelta::minutes(30);

pub fn is_updating(member: &Member, now: Time) -> bool {
    // A node whose restart is not approved yet has no reason to be NotReady.
    let may_be_restarting = !member.update.awaits_disruption
        && !is_overdue(member.readiness_changed(), RESTART_TIMEOUT, now);
    member.update.is_active() && (member.is_ready() || may_be_restarting)
}

pub fn is_updating_or_leaving(member: &Member, now: Time) -> bool {
    is_updating(member, now) || member.is_leaving()
}

/// Returns true for a machine that is being created, has no error, and is within its time limit.
pub fn is_starting_normally(machine: MachineRow, group: &Group, now: Time) -> bool {
    let is_new = machine
        .since
        .is_some_and(|since| now - since < group.time_limits.creation);
    machine.state == MachineState::Creating && machine.error.is_none() && is_new
}

/// Returns a line such as `n1: NotReady for 18m, cordoned: Kubelet stopped posting node status.`
pub fn why_unusable(member: &Member, now: Time) -> String {
    let mut states = Vec::new();
    if member.is_not_ready() {
        states.push(format!(
            "NotReady{}",
            lasting(member.readiness_changed(), now)
        ));
    }
    if member.is_cordoned() {
        states.push("cordoned".into());
    }
    let mut line = format!("{}: {}", member.name(), states.join(", "));
    if let Some(node) = member.node
        && !node.readiness_reason().is_empty()
    {
        line += &format!(": {}", node.readiness_reason());
    }
    line
}

/// Lists the NotReady members in the finding, and dates it from the member that has been down longest. The finding's
/// command describes the first member. Returns None if `down` is empty.
pub fn with_down_members(finding: Finding, down: &[&Member], now: Time) -> Option<Finding> {
    let command = down.first()?.describe_command();
    let finding = finding
        .details(down.iter().map(|member| why_unusable(member, now)))
        .since(earliest_readiness_change(down));
    Some(finding.command(command))
}

pub fn earliest_readiness_change(members: &[&Member]) -> Option<Time> {
    members
        .iter()
        .filter_map(|member| member.readiness_changed())
        .min()
}
