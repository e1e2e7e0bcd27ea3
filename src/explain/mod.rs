//! Why a group is unwell, as data. It shows the status that the hook would write, and has no rules of
//! its own for what is Ready or in error.

mod bookkeeping;
mod failures;
mod funnel;
mod group_view;
mod readiness;
mod scaling;

use anyhow::{Result, bail};
use serde::Serialize;

pub use funnel::Funnel;
pub use group_view::{GroupView, Health, InstanceView};

use crate::failure::redact_in_place;
use crate::model::{Code, Finding};
use crate::status::Report;
use crate::text::some_names;
use crate::time::{self, Time};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeSource {
    Flag,
    Collected,
    Heartbeat,
    System,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation<'a> {
    pub time: String,
    pub time_source: TimeSource,
    /// By name.
    pub groups: Vec<GroupView<'a>>,
    /// What concerns no one group.
    pub findings: Vec<Finding>,
}

impl Explanation<'_> {
    /// Unknown is not healthy: a check that could not look must not pass.
    pub fn passes_check(&self) -> bool {
        if self.groups.is_empty()
            || self
                .findings
                .iter()
                .any(|finding| finding.code == Code::InputIncomplete)
        {
            return false;
        }
        self.groups
            .iter()
            .all(|group| group.health != Health::Error && group.can_tell_errors())
    }
}

/// With no `names`, every group. `findings` are those about the input as a whole.
pub fn explain<'a>(
    reports: &'a [Report],
    mut findings: Vec<Finding>,
    names: &[String],
    now: Time,
    time_source: TimeSource,
) -> Result<Explanation<'a>> {
    for name in names {
        if !reports.iter().any(|report| report.group.is_called(name)) {
            let known = some_names(reports.iter().map(|report| report.group.name.as_str()));
            bail!(
                "the input has no group {name:?}; it has {}",
                if known.is_empty() { "none" } else { &known }
            );
        }
    }
    if !names.is_empty() {
        findings.retain(|finding| finding.code != Code::NoSuchGroup);
    }
    let mut groups = Vec::new();
    for report in reports {
        if names.is_empty() || names.iter().any(|name| report.group.is_called(name)) {
            groups.push(explain_group(report, now));
        }
    }
    Ok(Explanation {
        time: time::format(now),
        time_source,
        groups,
        findings,
    })
}

fn explain_group<'a>(report: &'a Report, now: Time) -> GroupView<'a> {
    let failure_groups = failures::group_alike(&report.group);
    let zones = funnel::by_zone(report);
    let mut findings = failures::findings(report, &failure_groups, now);
    findings.extend(readiness::findings(report, &zones, now));
    findings.extend(scaling::findings(report, now));
    findings.extend(bookkeeping::findings(report));
    findings.extend(report.group.findings.iter().cloned());
    for finding in &mut findings {
        for text in finding.details.iter_mut().chain([&mut finding.message]) {
            redact_in_place(text);
        }
    }
    findings.sort_by_key(|finding| (finding.severity, finding.code));
    GroupView::new(report, findings, failure_groups, zones, now)
}
