//! Measures progress from the start of the work. A machine's own age cannot show that the work is stuck, because a
//! controller may replace each failed machine before it looks old.

use crate::model::{
    Condition, ConditionType, Group, MachineState, Member, MemberNode, RolloutProgress,
};
use crate::status::Report;
use crate::time::Time;

/// Returns when the group last gained a Ready node.
pub fn last_join(group: &Group) -> Option<Time> {
    group
        .members
        .iter()
        .filter_map(|member| joined_by(member, group))
        .max()
}

/// Returns the latest time at which the member's Node can have joined, or None if it has no Ready Node. A Node that
/// registers and never becomes Ready is no progress.
fn joined_by(member: &Member, group: &Group) -> Option<Time> {
    if member.is_not_ready() {
        return None;
    }
    match member.node? {
        MemberNode::Local(node) => node.created,
        // The controller of a Node in another cluster does not record when that Node was created.
        MemberNode::Remote(node) => {
            let machine = member
                .machine
                .as_ref()
                .filter(|machine| machine.state == MachineState::Running)?;
            let created = machine.since?;
            let deadline = created.checked_add_signed(group.time_limits.creation)?;
            Some(
                node.readiness_changed
                    .map_or(deadline, |changed| changed.min(deadline).max(created)),
            )
        }
    }
}

/// Returns when the group began to scale, if it is scaling and something records that.
pub fn scaling_since(Report { group, status }: &Report, now: Time) -> Option<Time> {
    let of_status = if group.size.is_some() {
        status.true_since(&ConditionType::Scaling)
    } else {
        // A group of static hosts has no `Scaling` condition.
        let ready = status.condition(&ConditionType::Ready);
        ready
            .filter(|ready| ready.holds() == Some(false))
            .and_then(Condition::since)
    };
    // A condition that was not stored before is dated now, however long it has really held.
    group
        .scaling_since
        .or(of_status.filter(|since| since.timestamp() < now.timestamp()))
}

/// Returns when the group began to scale, if that is longer ago than a machine may take, and no node has joined for as
/// long. A long scale-up is healthy while nodes keep joining.
pub fn stalled_since(report: &Report, now: Time) -> Option<Time> {
    stalled_from(&report.group, scaling_since(report, now)?, now)
}

/// Like `stalled_since`, for work that is known to have begun at `since`.
pub fn stalled_from(group: &Group, since: Time, now: Time) -> Option<Time> {
    let last_step = last_join(group).map_or(since, |joined| joined.max(since));
    let mut limit = group.time_limits.creation;
    // A rollout removes an old machine before it creates the next new one.
    if group.rollout != RolloutProgress::None {
        limit += group.time_limits.deletion;
    }
    (now - last_step > limit).then_some(since)
}
