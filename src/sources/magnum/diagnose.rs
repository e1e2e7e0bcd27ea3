//! The findings that come from the status that Magnum reports for a node group.

use super::documents::NodeGroup;
use crate::model::{Finding, Group, Rank, Rule, Severity, StatusField, Waiting};
use crate::rules;
use crate::text::counted;
use crate::time::{Time, is_overdue, lasting};

pub static STACK_FAILED: Rule = Rule {
    code: "StackFailed",
    rank: Rank::Inconsistency,
    meaning: "Magnum reports that an operation on the node group failed, but none of the group's machines has \
        a failure.",
    severities: &[(Severity::Warning, "The finding always has this severity.")],
    remedy: "Read the quoted reason, and the events of the group's Heat stack.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub fn stack_failed(group: &Group, spec: &NodeGroup) -> Option<Finding> {
    if !spec.status.ends_with("_FAILED") || !group.failures.is_empty() {
        return None;
    }
    let reason = Some(&spec.status_reason).filter(|reason| !reason.is_empty());
    Some(
        STACK_FAILED
            .warning(format!(
                "Magnum reports the status {} for this node group",
                spec.status
            ))
            .details(reason)
            .quoting_failure(&spec.status_reason),
    )
}

/// Under a Cluster API driver a tenant cannot see the machines, so the general rule cannot see them waiting.
pub fn nodes_do_not_join(group: &Group, spec: &NodeGroup, now: Time) -> Option<Finding> {
    let missing = group.size?.requested.saturating_sub(group.node_count()) as usize;
    let last_progress = group
        .nodes()
        .filter_map(|node| node.created)
        .fold(spec.updated?, Time::max);
    let is_waiting =
        missing > 0 && spec.status.ends_with("_IN_PROGRESS") && group.knows(StatusField::Nodes);
    if !is_waiting || !is_overdue(Some(last_progress), group.time_limits.creation, now) {
        return None;
    }
    let message = format!(
        "The group is waiting for {}, and none has joined{}",
        counted(missing, "more node"),
        lasting(Some(last_progress), now)
    );
    let remedy = "Check the project's quotas and its servers. Only the cloud's operator can see the errors on the Cluster API Machines.";
    Some(
        rules::SCALE_UP_STUCK
            .warning(message)
            .since(Some(last_progress))
            .remedy(remedy),
    )
}
