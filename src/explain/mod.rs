//! Why a group is unwell, as data. It shows the status that the hook would write, and has no rules of
//! its own for what is Ready or in error.

mod bookkeeping;
mod cluster;
mod commands;
mod control_plane;
mod cordons;
pub mod events;
mod failures;
mod funnel;
mod group_view;
mod history;
mod nodes;
mod pods;
mod readiness;
mod removal;
mod scaling;

use anyhow::{Result, bail};
use serde::Serialize;

pub use funnel::Funnel;
pub use group_view::{GroupView, Health, MachineView};

use crate::failure::redact_in_place;
use crate::model::{Access, Code, Finding, Severity, Snapshot};
use crate::status::Report;
use crate::text::{some_names, suggestion};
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
    /// The kinds of evidence that the input lacks.
    pub not_examined: Vec<String>,
    /// Those of whose groups the input says nothing.
    #[serde(skip)]
    pub unseen_sources: Vec<&'static str>,
}

impl Explanation<'_> {
    /// Unknown is not healthy: a check that could not look must not pass.
    pub fn passes_check(&self, fail_on: Severity) -> bool {
        if self.groups.is_empty()
            || self
                .findings
                .iter()
                .any(|finding| finding.code == Code::InputIncomplete)
        {
            return false;
        }
        let mut findings = self
            .groups
            .iter()
            .flat_map(|group| &group.findings)
            .chain(&self.findings);
        findings.all(|finding| finding.severity > fail_on)
            && self.groups.iter().all(GroupView::can_tell_errors)
    }

    /// Makes each kubectl command that it suggests reach the snapshot's cluster. `own` is how this process would.
    pub fn address_commands(&mut self, snapshot: &Snapshot, own: &Access) {
        let Some(cluster) = snapshot.clusters.first() else {
            return;
        };
        let kubectl = commands::Kubectl::of(cluster, own);
        let of_groups = self
            .groups
            .iter_mut()
            .flat_map(|group| group.findings.iter_mut().chain(&mut group.shared_findings));
        for finding in of_groups.chain(&mut self.findings) {
            kubectl.address(finding);
        }
    }

    pub fn note_on_evidence(&self) -> Option<String> {
        (!self.not_examined.is_empty())
            .then(|| format!("Not looked at: {}.", self.not_examined.join(", ")))
    }
}

/// One of several clusters.
#[derive(Serialize)]
pub struct ClusterExplanation<'a> {
    pub name: String,
    /// Why there is no explanation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub explanation: Option<Explanation<'a>>,
}

/// What there is to explain.
pub struct Subject<'a> {
    pub snapshot: &'a Snapshot,
    pub reports: &'a [Report<'a>],
    /// About the input as a whole.
    pub findings: Vec<Finding>,
    pub not_examined: Vec<String>,
    pub unseen_sources: Vec<&'static str>,
    pub now: Time,
    pub time_source: TimeSource,
}

/// `names` are those of groups or of their Nodes. With none, every group.
pub fn explain<'a>(subject: Subject<'a>, names: &[String]) -> Result<Explanation<'a>> {
    let Subject {
        snapshot,
        reports,
        findings: of_input,
        not_examined,
        unseen_sources,
        now,
        time_source,
    } = subject;
    let mut groups = Vec::new();
    for report in select(reports, names)? {
        let mut group = explain_group(snapshot, report, now);
        if !names.is_empty() {
            group.history = history::of_group(snapshot, &report.group, now);
        }
        groups.push(group);
    }
    let mut findings = Vec::new();
    if names.is_empty() {
        findings.extend(
            cluster::zones_down(reports, now)
                .into_iter()
                .map(|(finding, _)| finding),
        );
        findings.extend(cluster::shared_failures(&mut groups));
        findings.extend(pods::of_no_group(snapshot, reports, now));
    }
    for finding in of_input {
        let concerns_one = cluster::share(&finding, &mut groups);
        if names.is_empty()
            || concerns_one
            || finding.groups.is_empty() && finding.code != Code::NoSuchGroup
        {
            findings.push(finding);
        }
    }
    Ok(Explanation {
        time: time::format(now),
        time_source,
        groups,
        findings,
        not_examined,
        unseen_sources,
    })
}

fn select<'a>(reports: &'a [Report<'a>], names: &[String]) -> Result<Vec<&'a Report<'a>>> {
    let is_meant = |report: &Report, name: &str| {
        let has_node = || {
            report
                .group
                .members_with_nodes()
                .any(|member| member.name() == name)
        };
        report.group.is_called(name)
            || has_node() && !reports.iter().any(|other| other.group.is_called(name))
    };
    for name in names {
        if !reports.iter().any(|report| is_meant(report, name)) {
            let all = || reports.iter().map(|report| report.group.name.as_str());
            let known = if reports.is_empty() {
                "none".into()
            } else {
                some_names(all())
            };
            bail!(
                "the input has no group {name:?}; it has {known}{}",
                suggestion(name, all())
            );
        }
    }
    Ok(reports
        .iter()
        .filter(|report| names.is_empty() || names.iter().any(|name| is_meant(report, name)))
        .collect())
}

fn explain_group<'a>(snapshot: &Snapshot, report: &'a Report, now: Time) -> GroupView<'a> {
    let failure_groups = failures::group_alike(&report.group);
    let zones = funnel::by_zone(report);
    let mut findings = findings_of(snapshot, report, &failure_groups, &zones, now);
    findings.extend(bookkeeping::findings(report));
    for finding in &mut findings {
        for text in finding.details.iter_mut().chain([&mut finding.message]) {
            redact_in_place(text);
        }
    }
    findings.sort_by_key(|finding| (finding.severity, finding.code));
    GroupView::new(report, findings, failure_groups, zones, now)
}

/// For the metrics: each report's findings, with those about the cluster that concern it. Reports are by name.
pub fn findings_by_report(
    snapshot: &Snapshot,
    reports: &[Report],
    of_cluster: &[Finding],
    now: Time,
) -> Vec<Vec<Finding>> {
    let zones_down = cluster::zones_down(reports, now);
    let mut all = Vec::new();
    for report in reports {
        let mut findings = findings_of(
            snapshot,
            report,
            &failures::group_alike(&report.group),
            &funnel::by_zone(report),
            now,
        );
        let own_zones = zones_down
            .iter()
            .filter(|(_, groups)| groups.contains(&report.group.name.as_str()));
        findings.extend(own_zones.map(|(finding, _)| finding.clone()));
        all.push(findings);
    }
    for finding in of_cluster {
        for name in &finding.groups {
            if let Ok(position) = reports.binary_search_by(|report| report.group.name.cmp(name)) {
                all[position].push(Finding::new(
                    finding.severity,
                    finding.code,
                    &finding.message,
                ));
            }
        }
    }
    all
}

fn findings_of(
    snapshot: &Snapshot,
    report: &Report,
    failure_groups: &[failures::FailureGroup],
    zones: &[Funnel],
    now: Time,
) -> Vec<Finding> {
    let mut findings = failures::findings(report, failure_groups, now);
    findings.extend(readiness::findings(report, zones, now));
    findings.extend(control_plane::finding(&report.group, now));
    findings.extend(nodes::findings(&report.group, now));
    findings.extend(scaling::findings(snapshot, report, now));
    findings.extend(removal::findings(snapshot, &report.group, now));
    findings.extend(pods::finding(snapshot, report, now));
    findings.extend(report.group.findings.iter().cloned());
    findings
}
