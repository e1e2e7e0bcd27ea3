//! Why a node is out of service, and whether normal work accounts for that. Every excuse expires.

use chrono::TimeDelta;

use crate::model::{Finding, Group, MachineRow, MachineState, Member, Node};
use crate::time::{Time, is_overdue, lasting};

/// After this long, an update, a removal or maintenance no longer accounts for a node that is NotReady or cordoned.
pub const EXCUSE_TIMEOUT: TimeDelta = TimeDelta::minutes(30);
/// Kubernetes evicts the pods of a node that has been NotReady for this long.
pub const DOWN_TIMEOUT: TimeDelta = TimeDelta::minutes(5);

/// Why a node is NotReady or cordoned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Absence {
    /// A controller is updating, restarting or removing the node, and is within its time limit.
    Work,
    /// A controller has kept the node cordoned, or has been deleting it, for too long.
    OverdueWork,
    /// The node is cordoned, and no controller is known to have done that. It may have been restarted since.
    Maintenance,
    PoweredOff,
    /// The node is NotReady, and nothing accounts for that.
    Down,
}

impl Absence {
    /// The member must be NotReady or cordoned.
    pub fn of(member: &Member, group: &Group, now: Time) -> Self {
        let node = member.local_node();
        let cordoned_since = node.and_then(Node::cordoned_since);
        let deleting_since = deleting_since(member);
        let limit = EXCUSE_TIMEOUT.max(group.time_limits.deletion);
        let work_since = |since| {
            if is_overdue(since, limit, now) {
                Self::OverdueWork
            } else {
                Self::Work
            }
        };
        if deleting_since.is_some() || member.is_machine_deleting() {
            return work_since(deleting_since);
        }
        if member.is_powered_off() {
            return Self::PoweredOff;
        }
        let is_owned_cordon =
            cordoned_since.is_some() && node.is_some_and(Node::is_cordoned_by_controller);
        if member.is_ready() {
            if member.is_leaving() {
                return work_since(node.and_then(Node::leaving_since));
            }
            if member.update.is_active() || is_owned_cordon {
                return work_since(cordoned_since);
            }
            return Self::Maintenance;
        }
        if is_overdue(member.readiness_changed(), EXCUSE_TIMEOUT, now) {
            return Self::Down;
        }
        // A node whose restart is not approved yet has no reason to be NotReady.
        let may_be_restarting = member.update.is_active() && !member.update.awaits_disruption;
        // A node that died first and was cordoned afterwards is down, whoever cordoned it.
        let was_cordoned_first =
            cordoned_since.is_some() && cordoned_since < member.readiness_changed();
        if may_be_restarting || member.is_leaving() || was_cordoned_first && is_owned_cordon {
            Self::Work
        } else if was_cordoned_first && !member.update.is_active() {
            Self::Maintenance
        } else {
            Self::Down
        }
    }
}

/// Returns when the deletion of the member's machine, or else of its Node, began.
pub fn deleting_since(member: &Member) -> Option<Time> {
    let machine = member
        .machine
        .as_ref()
        .filter(|_| member.is_machine_deleting());
    machine
        .and_then(|machine| machine.since)
        .or_else(|| member.local_node()?.deleting_since)
}

/// Returns the members that are absent for this reason. All of `members` must be NotReady or cordoned.
pub fn absent_for<'a, 'm>(
    reason: Absence,
    members: &[&'a Member<'m>],
    group: &Group,
    now: Time,
) -> Vec<&'a Member<'m>> {
    let mut absent = members.to_vec();
    absent.retain(|member| Absence::of(member, group, now) == reason);
    absent
}

pub fn is_down(member: &Member, group: &Group, now: Time) -> bool {
    member.is_not_ready() && Absence::of(member, group, now) == Absence::Down
}

/// Returns true for a machine that is being created, reports no failure, and is within its time limit.
pub fn is_starting_normally(machine: MachineRow, group: &Group, now: Time) -> bool {
    let is_new = machine
        .since
        .is_some_and(|since| now - since < group.time_limits.creation);
    let has_failed =
        machine.error.is_some() || machine.reasons.iter().any(|reason| reason.is_failure);
    machine.state == MachineState::Creating && !has_failed && is_new
}

/// Returns a line such as `n1: NotReady for 18m, cordoned: Kubelet stopped posting node status.`
pub fn why_unusable(member: &Member, now: Time) -> String {
    let mut states = Vec::new();
    if member.is_not_ready() {
        let state = if member.is_powered_off() {
            "powered off"
        } else {
            "NotReady"
        };
        states.push(format!(
            "{state}{}",
            lasting(member.readiness_changed(), now)
        ));
    }
    if member.is_cordoned() {
        let since = member.local_node().and_then(Node::cordoned_since);
        states.push(format!("cordoned{}", lasting(since, now)));
    }
    let mut line = format!("{}: {}", member.name(), states.join(", "));
    if let Some(node) = member.node
        && !node.readiness_reason().is_empty()
        && !member.is_powered_off()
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
        .quoting(first_reason(down))
        .due_to(local_nodes(down))
        .since(earliest_readiness_change(down));
    Some(finding.command(command))
}

/// Returns the first reason that the kubelet or the node controller gives for one of these members.
pub fn first_reason<'a>(members: &[&Member<'a>]) -> &'a str {
    let mut reasons = members
        .iter()
        .filter_map(|member| Some(member.node?.readiness_reason()));
    reasons
        .find(|reason| !reason.is_empty())
        .unwrap_or_default()
}

pub fn local_nodes<'a>(members: &[&Member<'a>]) -> impl Iterator<Item = Option<&'a Node>> {
    members.iter().map(|member| member.local_node())
}

/// Returns the members that are out of service for another reason than normal work.
pub fn not_at_work<'a, 'm>(
    unusable: &[&'a Member<'m>],
    group: &Group,
    now: Time,
) -> Vec<&'a Member<'m>> {
    let mut members = unusable.to_vec();
    members.retain(|member| Absence::of(member, group, now) != Absence::Work);
    members
}

pub fn earliest_readiness_change(members: &[&Member]) -> Option<Time> {
    members
        .iter()
        .filter_map(|member| member.readiness_changed())
        .min()
}

#[cfg(test)]
mod tests {
    use super::Absence::*;
    use super::*;
    use crate::model::UpdatePhase;
    use crate::model::fixtures::{self, NOW};

    #[test]
    fn every_excuse_expires() {
        for (node, is_updating, expected) in [
            ("cordoned=29", true, Work),
            ("cordoned=31", true, OverdueWork),
            ("cordoned=40 down=29", true, Work),
            ("cordoned=40 down=31", true, Down),
            ("cordoned=29 kured", false, Work),
            ("cordoned=31 kured", false, OverdueWork),
            ("cordoned=9 down=5 kured", false, Work),
            ("cordoned=5 down=9 kured", false, Down),
            ("cordoned=31 reclaimed", false, OverdueWork),
            ("down=29 reclaimed", false, Work),
            ("down=31 reclaimed", false, Down),
            ("down terminating=29", false, Work),
            ("down terminating=31", false, OverdueWork),
            ("cordoned=500", false, Maintenance),
            ("cordoned=9 down=5", false, Maintenance),
            ("cordoned=50 down=31", false, Down),
            ("down off", false, PoweredOff),
        ] {
            let nodes = fixtures::nodes(&[node]);
            let mut group = fixtures::group(&nodes);
            if is_updating {
                group.members[0].update.phase = UpdatePhase::Active;
            }
            assert_eq!(
                Absence::of(&group.members[0], &group, NOW),
                expected,
                "{node}"
            );
        }
    }
}
