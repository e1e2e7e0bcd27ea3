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

pub use bookkeeping::notes as notes_on_group;

use crate::model::{Finding, Snapshot};
use crate::status::Report;
use crate::time::Time;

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
