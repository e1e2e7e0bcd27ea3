//! Marks the findings that a person has accepted, in a file or with a Node's annotations.
//!
//! Only the commands that report to people run this step. A status, `wait` and `can-drain` never depend on it.

use super::named;
use crate::model::{
    AcceptEntry, AcceptList, Acceptance, Concern, Finding, NO_GROUP, Node, Severity, Snapshot,
};
use crate::rules::{INPUT_INCOMPLETE, SHARED_FAILURE};
use crate::status::Report;
use crate::text::{agreeing, some_names};
use crate::time::{self, Time};

/// An entry of the file that applies to this cluster, with the position of the group that it names.
pub struct ResolvedEntry<'a> {
    pub entry: &'a AcceptEntry,
    pub group: Option<usize>,
}

/// Returns the entries for this cluster.
pub fn resolve<'a>(
    list: &'a AcceptList,
    snapshot: &Snapshot,
    reports: &[Report],
) -> Vec<ResolvedEntry<'a>> {
    let mut resolved = Vec::new();
    for entry in &list.entries {
        if list.is_about(entry, snapshot) {
            let group = match groups_meant_by(&entry.group, reports)[..] {
                [only] => Some(only),
                _ => None,
            };
            resolved.push(ResolvedEntry { entry, group });
        }
    }
    resolved
}

/// Returns the groups that an entry's name may stand for. An entry counts only if there is one, so that it never
/// silences another tenant's group of the same name. The name that the metrics have is never ambiguous.
pub fn groups_meant_by(name: &str, reports: &[Report]) -> Vec<usize> {
    named::groups_called(reports, name, |group| group.long_name())
}

pub fn mark(findings: &mut [Finding], entries: &[ResolvedEntry], snapshot: &Snapshot, now: Time) {
    for finding in findings.iter_mut() {
        if finding.severity != Severity::Info {
            mark_one(finding, entries, snapshot, now);
        }
    }
    mark_shared_failures(findings);
}

fn mark_one(finding: &mut Finding, entries: &[ResolvedEntry], snapshot: &Snapshot, now: Time) {
    let maintenance = maintenance(finding, snapshot, now);
    let mut subjects: Vec<Option<usize>> = finding
        .concerns
        .groups()
        .iter()
        .copied()
        .map(Some)
        .collect();
    if subjects.is_empty() {
        subjects.push(None);
    }
    let mut ended = None;
    for group in subjects {
        let matching = entries.iter().filter(|own| covers(own, finding, group));
        let of_file = matching.map(|own| &own.entry.acceptance);
        match of_file.chain(&maintenance).max_by_key(|own| own.until) {
            Some(latest) if latest.holds_at(now) => finding.accepted.push((group, latest.clone())),
            Some(latest) => ended = Some(latest),
            None => {}
        }
    }
    if let Some(Acceptance { until, reason }) = ended {
        finding.details.push(format!(
            "The finding was accepted until {}, {} ago: {reason}",
            time::format(*until),
            time::age(*until, now)
        ));
    }
}

/// `group` is None for a finding that counts towards no group.
fn covers(resolved: &ResolvedEntry, finding: &Finding, group: Option<usize>) -> bool {
    let entry = resolved.entry;
    let has_code = match entry.code {
        Some(code) => code == finding.rule.code,
        // Missing input could hide any other problem, so it is accepted only by its code.
        None => *finding.rule != INPUT_INCOMPLETE,
    };
    let is_of_cluster = !matches!(finding.concerns, Concern::Group(_));
    let has_subject = match group {
        // A finding about several groups, such as a zone that is down, must be named by its code.
        Some(_) => {
            resolved.group == group
                || entry.group == NO_GROUP && is_of_cluster && entry.code.is_some()
        }
        None => entry.group == NO_GROUP,
    };
    has_code && has_subject
}

/// Returns the maintenance that ends first, if every Node that causes the finding has one. If only some of them do,
/// the finding gets a line that says why it is not accepted.
fn maintenance(finding: &mut Finding, snapshot: &Snapshot, now: Time) -> Option<Acceptance> {
    let (mut annotated, mut others) = (Vec::new(), Vec::new());
    for name in &finding.nodes {
        match snapshot.get::<Node>(name).and_then(Acceptance::of_node) {
            Some(Ok(acceptance)) => annotated.push(acceptance),
            Some(Err(problem)) => {
                finding.details.push(format!("The maintenance of node {name} does not count, because its annotation {problem}"));
                others.push(name.as_str());
            }
            None => others.push(name),
        }
    }
    if others.is_empty() {
        return annotated.into_iter().min_by_key(|own| own.until);
    }
    if annotated.iter().any(|own| own.holds_at(now)) {
        finding.details.push(format!(
            "Some of the nodes are in maintenance, but {} {} not",
            some_names(others.iter().copied()),
            agreeing(others.len(), "is", "are")
        ));
    }
    None
}

/// `SharedFailure` only repeats the failures of single groups, so it is accepted for each group whose own failure is.
fn mark_shared_failures(findings: &mut [Finding]) {
    let (mut shared, others): (Vec<&mut Finding>, Vec<&mut Finding>) = findings
        .iter_mut()
        .partition(|finding| *finding.rule == SHARED_FAILURE);
    for own in others
        .iter()
        .filter(|own| own.cause.is_some() && !own.accepted.is_empty())
    {
        for finding in shared
            .iter_mut()
            .filter(|finding| finding.cause == own.cause)
        {
            finding.accepted.extend_from_slice(&own.accepted);
        }
    }
}
