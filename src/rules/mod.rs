//! The rules that hold for every source. Each is a pure function from a group, or from all groups, to findings.

mod bookkeeping;
mod cluster;
mod control_plane;
mod cordons;
pub mod events;
pub mod failures;
pub mod funnel;
pub mod input;
mod nodes;
mod pods;
mod readiness;
mod removal;
mod scaling;
mod shared;

pub use bookkeeping::notes as notes_on_group;
pub use bookkeeping::{
    DESIRED_RAISED, FUTURE_TIME, MACHINE_WITHOUT_NODE, NODES_BEHIND, READINESS_UNKNOWN,
    STATUS_STALE, UP_TO_DATE_UNKNOWN,
};
pub use cluster::{SHARED_FAILURE, ZONE_DOWN};
pub use control_plane::CONTROL_PLANE_UNHEALTHY;
pub use failures::{ERROR_HELD, GROUP_ERROR, MACHINE_FAILURE};
pub use input::{INPUT_INCOMPLETE, NO_SUCH_GROUP, NODES_MAY_BE_MISSING};
pub use nodes::{LEFT_BEHIND, NODES_UNHEALTHY, SPOT_RECLAIM, VERSION_SKEW};
pub use pods::PODS_PENDING;
pub use readiness::{EMPTY_ZONE, NODES_IN_GRACE, NODES_UNUSABLE, NOT_READY};
pub use removal::{DELETING, DELETION_STUCK, DRAIN_BLOCKED};
pub use scaling::{AT_MAX, SCALE_UP_STUCK, SCALING_UP};
pub use shared::{
    LIMITS_UNKNOWN, ORPHAN_NODE, PAUSED, ROLLOUT_BLOCKED, ROLLOUT_IN_PROGRESS, SCALE_UP_BLOCKED,
};
pub use shared::{MAX_BACKOFF, NODE_UPDATE_TIMEOUT, ORPHAN_TIMEOUT, orphan_nodes};

use crate::model::{Finding, Rule, Snapshot};
use crate::status::Report;
use crate::time::Time;

/// The rules that are not one system's own.
pub static GENERAL: &[&Rule] = &[
    &ZONE_DOWN,
    &SHARED_FAILURE,
    &CONTROL_PLANE_UNHEALTHY,
    &GROUP_ERROR,
    &MACHINE_FAILURE,
    &ERROR_HELD,
    &SCALE_UP_BLOCKED,
    &NODES_UNHEALTHY,
    &NOT_READY,
    &NODES_UNUSABLE,
    &PAUSED,
    &DRAIN_BLOCKED,
    &SPOT_RECLAIM,
    &SCALE_UP_STUCK,
    &EMPTY_ZONE,
    &ROLLOUT_BLOCKED,
    &DELETION_STUCK,
    &PODS_PENDING,
    &LEFT_BEHIND,
    &ORPHAN_NODE,
    &INPUT_INCOMPLETE,
    &NODES_IN_GRACE,
    &SCALING_UP,
    &AT_MAX,
    &DELETING,
    &ROLLOUT_IN_PROGRESS,
    &NODES_BEHIND,
    &VERSION_SKEW,
    &MACHINE_WITHOUT_NODE,
    &DESIRED_RAISED,
    &FUTURE_TIME,
    &LIMITS_UNKNOWN,
    &UP_TO_DATE_UNKNOWN,
    &READINESS_UNKNOWN,
    &STATUS_STALE,
    &NODES_MAY_BE_MISSING,
    &NO_SUCH_GROUP,
];

/// Runs every rule that can find an error or a warning in one group.
pub fn check_group(snapshot: &Snapshot, report: &Report, now: Time) -> Vec<Finding> {
    let group = &report.group;
    let mut findings = failures::findings(report, &failures::group_alike(group), now);
    findings.extend(readiness::findings(report, &funnel::by_zone(report), now));
    findings.extend(control_plane::finding(group, now));
    findings.extend(nodes::findings(group, now));
    findings.extend(scaling::findings(snapshot, report, now));
    findings.extend(removal::findings(snapshot, group, now));
    findings.extend(pods::finding(snapshot, report, now));
    findings.extend(bookkeeping::input_incomplete(group));
    findings
}

/// Runs the rules that compare groups. `of_groups` is what the checks of the single groups have found.
pub fn check_cluster(
    snapshot: &Snapshot,
    reports: &[Report],
    of_groups: &[Finding],
    now: Time,
) -> Vec<Finding> {
    // A snapshot of selected groups lacks the rest of each zone, and the groups that other Pods ask for.
    let has_every_group = snapshot.selected_groups.is_empty();
    let mut findings = Vec::new();
    if has_every_group {
        findings.extend(cluster::zones_down(reports, now));
    }
    findings.extend(cluster::shared_failures(reports, of_groups));
    if has_every_group {
        findings.extend(pods::of_no_group(snapshot, reports, now));
    }
    findings
}
