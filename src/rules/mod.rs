//! The rules that hold for every source. In each file, a `Rule` describes a finding, a pure function checks for it,
//! and a table of situations tests that function.

mod control_plane;
mod cordons;
mod drain;
pub mod events;
pub mod eviction;
pub mod failure_groups;
mod failures;
#[cfg(test)]
mod fixtures;
pub mod input;
mod machines;
mod node_problems;
mod nodes;
mod notes;
mod off_goal;
mod out_of_service;
mod peers;
mod pending_pods;
mod powered_off;
pub mod progress;
mod readiness;
mod removal;
pub mod replacement;
pub mod rollout_count;
pub mod rollout_pace;
mod scaling;
mod shared;
mod shared_failure;
mod shortage;
mod startup;
mod stored_status;
mod stuck_pods;
mod warning_events;
pub mod zone_counts;
mod zones;

pub use control_plane::CONTROL_PLANE_UNHEALTHY;
pub use drain::{DRAIN_BLOCKED, is_draining, list_pods, may_be_draining};
pub use failures::{ERROR_HELD, GROUP_ERROR, MACHINE_FAILURE};
pub use input::{INPUT_INCOMPLETE, NO_SUCH_GROUP, NODES_MAY_BE_MISSING};
pub use machines::quotes as machine_quotes;
pub use node_problems::{NODES_DIFFER, NODES_UNHEALTHY};
pub use nodes::{LEFT_BEHIND, SPOT_RECLAIM, VERSION_SKEW};
pub use notes::{
    DESIRED_RAISED, FUTURE_TIME, MACHINE_WITHOUT_NODE, NODES_BEHIND, READINESS_UNKNOWN,
    UP_TO_DATE_UNKNOWN,
};
pub use off_goal::OFF_GOAL;
pub use pending_pods::{PODS_PENDING, cannot_create_machines, is_getting_nodes, waiting};
pub use powered_off::NODES_POWERED_OFF;
pub use readiness::{NODES_IN_GRACE, NODES_UNUSABLE};
pub use removal::{DELETING, DELETION_STUCK};
pub use scaling::{AT_MAX, SCALE_UP_STUCK, SCALING_UP};
pub use shared::{
    BELOW_MINIMUM, FROZEN, LIMITS_UNKNOWN, MAX_BACKOFF, NODE_UPDATE_TIMEOUT, ORPHAN_NODE,
    ORPHAN_TIMEOUT, PAUSED, REMEDIATION_BLOCKED, ROLLOUT_BLOCKED, ROLLOUT_IN_PROGRESS,
    SCALE_DOWN_BLOCKED, SCALE_UP_BLOCKED, SPEC_NOT_OBSERVED, frozen, health_check_stopped,
    orphan_nodes, spec_not_observed,
};
pub use shared_failure::SHARED_FAILURE;
pub use shortage::NOT_READY;
pub use stored_status::STATUS_STALE;
pub use stuck_pods::{PODS_STUCK, replicas_to_compare};
pub use warning_events::WARNING_EVENTS;
pub use zones::{EMPTY_ZONE, ZONE_DOWN};

use crate::model::{Finding, Rule, Severity, Snapshot};
use crate::status::Report;
use crate::time::Time;
use eviction::Budgets;
use pending_pods::PendingPods;
use stuck_pods::ReadyReplicas;

/// The rules that are not one system's own.
pub static GENERAL: &[&Rule] = &[
    &AT_MAX,
    &BELOW_MINIMUM,
    &CONTROL_PLANE_UNHEALTHY,
    &DELETING,
    &DELETION_STUCK,
    &DESIRED_RAISED,
    &DRAIN_BLOCKED,
    &EMPTY_ZONE,
    &ERROR_HELD,
    &FROZEN,
    &FUTURE_TIME,
    &GROUP_ERROR,
    &INPUT_INCOMPLETE,
    &LEFT_BEHIND,
    &LIMITS_UNKNOWN,
    &MACHINE_FAILURE,
    &MACHINE_WITHOUT_NODE,
    &NO_SUCH_GROUP,
    &NODES_BEHIND,
    &NODES_DIFFER,
    &NODES_IN_GRACE,
    &NODES_MAY_BE_MISSING,
    &NODES_POWERED_OFF,
    &NODES_UNHEALTHY,
    &NODES_UNUSABLE,
    &NOT_READY,
    &OFF_GOAL,
    &ORPHAN_NODE,
    &PAUSED,
    &PODS_STUCK,
    &PODS_PENDING,
    &READINESS_UNKNOWN,
    &REMEDIATION_BLOCKED,
    &ROLLOUT_BLOCKED,
    &ROLLOUT_IN_PROGRESS,
    &SCALE_DOWN_BLOCKED,
    &SCALE_UP_BLOCKED,
    &SCALE_UP_STUCK,
    &SCALING_UP,
    &SHARED_FAILURE,
    &SPEC_NOT_OBSERVED,
    &SPOT_RECLAIM,
    &STATUS_STALE,
    &UP_TO_DATE_UNKNOWN,
    &VERSION_SKEW,
    &WARNING_EVENTS,
    &ZONE_DOWN,
];

/// Runs the general rules. It indexes the Pods and the budgets once, so that no group has to search through all of them.
pub struct Checker<'a> {
    snapshot: &'a Snapshot,
    pending_pods: PendingPods<'a>,
    budgets: Budgets<'a>,
    ready_replicas: ReadyReplicas<'a>,
    now: Time,
}

impl<'a> Checker<'a> {
    pub fn new(snapshot: &'a Snapshot, reports: &[Report], now: Time) -> Self {
        Self {
            snapshot,
            pending_pods: PendingPods::of(snapshot, reports, now),
            budgets: Budgets::of(snapshot),
            ready_replicas: ReadyReplicas::in_cluster(snapshot),
            now,
        }
    }

    /// Checks the group that has this position among the reports.
    pub fn check_group(&self, position: usize, report: &Report) -> Vec<Finding> {
        let (snapshot, group, now) = (self.snapshot, &report.group, self.now);
        let is_waited_for = self.pending_pods.have_waited_for(position, now);
        let demand = self.pending_pods.demand_on(position, group, now);
        let mut findings = failures::check(report, now);
        findings.extend(readiness::check(snapshot, report, now));
        findings.extend(zones::check_group(report, now));
        findings.extend(control_plane::check(group, now));
        findings.extend(node_problems::check(group, is_waited_for, now));
        findings.extend(nodes::check(group, now));
        findings.extend(scaling::check(snapshot, report, demand, now));
        findings.extend(removal::check(snapshot, group, now));
        findings.extend(drain::check(snapshot, &self.budgets, group, now));
        findings.extend(self.pending_pods.check_group(position, report, now));
        findings.extend(stuck_pods::check(
            snapshot,
            &self.ready_replicas,
            group,
            now,
        ));
        findings.extend(input::status_is_incomplete(group));
        findings
    }

    /// Reports what is left unexplained. `findings` is all that the general rules and the group's source have found.
    pub fn check_what_is_left(&self, report: &Report, findings: &mut Vec<Finding>) {
        if findings
            .iter()
            .all(|finding| finding.severity == Severity::Info)
        {
            findings.extend(off_goal::check(self.snapshot, report, self.now));
        }
        findings.extend(warning_events::check(
            self.snapshot,
            &report.group,
            findings,
            self.now,
        ));
    }

    /// Runs the rules that compare groups. `of_groups` is what the checks of the single groups have found.
    pub fn check_cluster(&self, reports: &[Report], of_groups: &[Finding]) -> Vec<Finding> {
        let mut findings = Vec::new();
        // A snapshot of selected groups lacks the rest of each zone, and the groups that other Pods select.
        if self.snapshot.selected_groups.is_empty() {
            findings.extend(zones::check_cluster(reports, self.now));
            findings.extend(self.pending_pods.check_cluster(reports, self.now));
        }
        findings.extend(shared_failure::check(reports, of_groups));
        findings
    }
}

/// Runs the rules whose findings are never more than notes.
pub fn notes_on_group(report: &Report, now: Time) -> Vec<Finding> {
    let mut findings = notes::check(report, now);
    findings.extend(stored_status::check(report));
    findings
}
