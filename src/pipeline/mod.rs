//! Turns a snapshot into groups, their status and their findings.

pub mod catalog;
mod discover;
mod finalize;
mod input_findings;
mod options;
pub mod plan;
#[cfg(test)]
mod reader_tests;
mod unclaimed;

pub use discover::groups;
pub use finalize::{retired_status_maps, stores_status_maps};
pub use input_findings::{assumptions, input_errors};
pub use options::SourceOptions;

use crate::enrichers::ENRICHERS;
use crate::explain::{Subject, TimeSource};
use crate::model::{Finding, Group, Snapshot};
use crate::sources::{self, SOURCES, Source};
use crate::status::{Report, report};
use crate::time::Time;

pub fn diagnosed_reports<'a>(
    snapshot: &Snapshot,
    groups: Vec<Group<'a>>,
    now: Time,
) -> Vec<Report<'a>> {
    let mut reports: Vec<Report> = groups.into_iter().map(|group| report(group, now)).collect();
    for report in &mut reports {
        let findings = match sources::by_name(report.group.source) {
            Some(source) => source.diagnose_group(snapshot, report, now),
            None => unclaimed::zones_down(&report.group, now),
        };
        report.group.findings.extend(findings);
    }
    reports
}

pub fn cluster_findings(
    sources: &[&dyn Source],
    snapshot: &Snapshot,
    reports: &[Report],
    now: Time,
) -> Vec<Finding> {
    let of_sources = sources
        .iter()
        .flat_map(|source| source.diagnose_cluster(snapshot, reports, now));
    of_sources
        .chain(
            ENRICHERS
                .iter()
                .flat_map(|enricher| enricher.diagnose_cluster(snapshot, reports, now)),
        )
        .collect()
}

pub fn subject<'a>(
    snapshot: &'a Snapshot,
    reports: &'a [Report<'a>],
    now: Time,
    time_source: TimeSource,
) -> Subject<'a> {
    let mut findings = cluster_findings(SOURCES, snapshot, reports, now);
    findings.extend(input_findings::input_findings(
        snapshot,
        SOURCES,
        &input_errors(SOURCES, snapshot),
        reports,
    ));
    Subject {
        snapshot,
        reports,
        findings,
        not_examined: input_findings::not_examined(snapshot, SOURCES, reports),
        unseen_sources: input_findings::unseen_sources(snapshot, SOURCES),
        now,
        time_source,
    }
}
