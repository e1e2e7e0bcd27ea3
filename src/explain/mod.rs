//! Why a group is unwell, as data. It shows the status that the hook would write, and has no rules of
//! its own for what is Ready or in error.

mod bookkeeping;
mod failures;
mod funnel;
mod readiness;
mod rollout;
mod scaling;
mod view;

use anyhow::{Result, bail};
use serde::Serialize;

pub use funnel::Funnel;
pub use view::{GroupView, Health, InstanceView, NodeView};

use crate::finding::{Code, Finding};
use crate::snapshot::Snapshot;
use crate::status::Report;
use crate::text::some_names;
use crate::time::{self, Time};

/// Where the time came from.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    Flag,
    Collected,
    Heartbeat,
    System,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation<'a> {
    pub time: String,
    pub time_source: Clock,
    /// By name.
    pub groups: Vec<GroupView<'a>>,
    /// What concerns no one group.
    pub findings: Vec<Finding>,
}

impl Explanation<'_> {
    /// Unknown is not healthy: a check that could not look must not pass.
    pub fn passes_check(&self) -> bool {
        let is_fine = |group: &GroupView| group.health != Health::Error && group.can_tell_errors();
        !self.groups.is_empty()
            && self.groups.iter().all(is_fine)
            && !self
                .findings
                .iter()
                .any(|it| it.code == Code::InputIncomplete)
    }
}

/// With no `names`, every group.
pub fn explain<'a>(
    snapshot: &Snapshot,
    reports: &'a [Report],
    names: &[String],
    now: Time,
    clock: Clock,
) -> Result<Explanation<'a>> {
    if let Some(name) = names
        .iter()
        .find(|name| !reports.iter().any(|report| report.group.is_called(name)))
    {
        let known = some_names(reports.iter().map(|report| report.group.name.as_str()));
        bail!(
            "the input has no group {name:?}; it has {}",
            if known.is_empty() { "none" } else { &known }
        );
    }
    let is_wanted = |report: &&Report| {
        names.is_empty() || names.iter().any(|name| report.group.is_called(name))
    };
    let mut findings = bookkeeping::of_cluster(snapshot, reports);
    findings.retain(|finding| names.is_empty() || finding.code != Code::NoSuchGroup);
    Ok(Explanation {
        time: time::format(now),
        time_source: clock,
        groups: reports
            .iter()
            .filter(is_wanted)
            .map(|report| of_group(report, now))
            .collect(),
        findings,
    })
}

fn of_group<'a>(report: &'a Report, now: Time) -> GroupView<'a> {
    let folds = failures::fold(&report.group);
    let zones = funnel::by_zone(report);
    let mut findings = failures::findings(report, &folds, now);
    findings.extend(readiness::findings(report, &zones, now));
    findings.extend(scaling::findings(report, now));
    findings.extend(rollout::findings(report, now));
    findings.extend(bookkeeping::of_group(report));
    findings.extend(report.group.remarks.iter().cloned());
    findings.sort_by_key(|finding| (finding.severity, finding.code));
    GroupView::new(report, findings, folds, zones, now)
}

/// ` for 12m`, if the start is known.
fn lasting(since: Option<Time>, now: Time) -> String {
    since
        .map(|since| format!(" for {}", time::age(since, now)))
        .unwrap_or_default()
}
