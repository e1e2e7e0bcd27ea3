//! The last stage of the pipeline. It runs every rule once, and is the only place where findings are put together.

use std::collections::HashSet;

use super::input_errors::may_hide_groups;
use crate::apis::kubernetes::NODE;
use crate::enrichers::ENRICHERS;
use crate::model::{Concern, Finding, InputError, Reference, Snapshot};
use crate::rules::{self, Checker};
use crate::sources::{self, Source};
use crate::status::Report;
use crate::time::Time;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Skip the rules that can only give a note. The metrics have no notes, and a hook runs on every change.
    ErrorsAndWarnings,
    WithNotes,
}

pub fn findings(
    snapshot: &Snapshot,
    sources: &[&dyn Source],
    reports: &mut [Report],
    input_errors: &[InputError],
    depth: Depth,
    now: Time,
) -> Vec<Finding> {
    let checker = Checker::new(snapshot, reports, now);
    let mut of_groups = Vec::new();
    for (position, report) in reports.iter_mut().enumerate() {
        for mut finding in of_group(snapshot, &checker, position, report, depth, now) {
            finding.concerns = Concern::Group(position);
            finding.details.shrink_to_fit();
            of_groups.push(finding);
        }
    }

    let mut of_cluster = Vec::from_iter(rules::input::nodes_unread(snapshot));
    of_cluster.extend(checker.check_cluster(reports, &of_groups));
    for &source in sources {
        if may_hide_groups(source, sources, snapshot) {
            of_cluster.push(rules::input::source_forbidden(source.name()));
        }
        of_cluster.extend(source.diagnose_cluster(snapshot, reports, now));
    }
    for enricher in ENRICHERS {
        of_cluster.extend(enricher.diagnose_cluster(snapshot, reports, now));
    }
    of_cluster.extend(rules::input::groups_may_be_missing(input_errors));
    of_cluster.extend(rules::input::nodes_may_be_missing(snapshot, reports));
    if depth == Depth::WithNotes {
        of_cluster.extend(rules::input::no_such_group(
            dangling_references(snapshot, sources, reports),
            reports,
        ));
    }
    of_cluster.sort_by_key(|finding| (finding.severity, finding.rule.rank));
    of_groups.splice(..0, of_cluster);
    of_groups
}

fn of_group(
    snapshot: &Snapshot,
    checker: &Checker,
    position: usize,
    report: &mut Report,
    depth: Depth,
    now: Time,
) -> Vec<Finding> {
    let mut findings = checker.check_group(position, report);
    findings.extend(std::mem::take(&mut report.group.findings));
    if let Some(source) = sources::by_name(report.group.source) {
        findings.extend(source.diagnose_group(snapshot, report, now));
    }
    checker.check_what_is_left(report, &mut findings);
    if depth == Depth::WithNotes {
        findings.extend(rules::notes_on_group(report, now));
    }
    findings.sort_by_key(|finding| (finding.severity, finding.rule.rank));
    findings
}

/// Returns the objects that name a group which is not in the input.
fn dangling_references<'a>(
    snapshot: &'a Snapshot,
    sources: &[&dyn Source],
    reports: &[Report],
) -> Vec<Reference<'a>> {
    if !snapshot.selected_groups.is_empty() {
        return Vec::new();
    }
    let mut references = Vec::new();
    for source in sources {
        let mut known: HashSet<&str> = HashSet::new();
        for Report { group, .. } in reports
            .iter()
            .filter(|report| report.group.source == source.name())
        {
            known.extend(group.name_and_aliases());
        }
        for reference in source.references(snapshot) {
            // Where a source has no group at all, its label on a Node is just one more platform's label.
            let is_platform_label = known.is_empty() && reference.kind == NODE.noun;
            if !is_platform_label && !known.contains(reference.group) {
                references.push(reference);
            }
        }
    }
    references
}
