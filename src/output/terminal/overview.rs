//! Every group, worst first, and what to do about the unhealthy ones.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::page::{BOLD, Cell, DIM, GREEN, Length, PLAIN, Page, cell, shorten, shorten_middle};
use super::{
    CLUSTER_HEADING, DEFAULT_WIDTH, STORED_NOTE, as_of, count_cell, first_page, heading, style_of,
    titles,
};
use crate::explain::{Explanation, FindingView, GroupView};
use crate::model::{Count, Severity};
use crate::pipeline::Health;
use crate::rules;
use crate::text::{counted, non_empty, shell_word};

// The overview limits its rows, findings and names, so that the first finding is on the first screen in any cluster.
const MAX_ROWS: usize = 12;
const MAX_FINDINGS: usize = 4;
const MAX_NAMES: usize = 60;
const NAME_WIDTH: usize = 26;

pub fn overview(explanation: &Explanation, width: usize) -> String {
    let mut groups: Vec<&GroupView> = explanation.groups.iter().collect();
    groups.sort_by_key(|group| {
        let errors = group
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error && finding.is_open());
        (group.health, Reverse(errors.count()))
    });
    let (unhealthy, healthy) =
        groups.split_at(groups.partition_point(|group| group.health != Health::Healthy));
    let (worst, other_unhealthy) = unhealthy.split_at(unhealthy.len().min(MAX_ROWS));

    let mut page = first_page(explanation, width);
    page.paragraph(BOLD, &headline(explanation));
    page.paragraph(DIM, &as_of(explanation));
    let (mut causes, notes): (Vec<&FindingView>, Vec<&FindingView>) = explanation
        .findings
        .iter()
        .partition(|finding| finding.severity != Severity::Info);
    // What could not be read comes first, because it limits everything below it.
    causes.sort_by_key(|finding| {
        (
            !finding.is_open(),
            *finding.rule != rules::INPUT_INCOMPLETE,
            finding.severity,
        )
    });
    if !causes.is_empty() {
        page.blank_line();
        for finding in causes.iter().take(MAX_FINDINGS) {
            page.finding(finding, Length::Brief);
        }
        if causes.len() > MAX_FINDINGS {
            page.paragraph(
                DIM,
                &format!(
                    "  and {} more; use -o markdown to see all of them",
                    causes.len() - MAX_FINDINGS
                ),
            );
        }
    }
    table(
        &mut page,
        if groups.len() <= MAX_ROWS {
            &groups
        } else {
            worst
        },
    );
    if !other_unhealthy.is_empty() {
        page.paragraph(
            PLAIN,
            &format!(
                "and {} more that are not healthy, listed below",
                other_unhealthy.len()
            ),
        );
    }
    if groups.len() > MAX_ROWS && !healthy.is_empty() {
        page.paragraph(
            GREEN,
            &shorten(
                &format!("{} healthy: {}", healthy.len(), names(healthy)),
                width,
            ),
        );
    }
    for group in worst {
        findings(&mut page, group, "");
    }
    by_state(&mut page, other_unhealthy);
    let with_surplus = healthy
        .iter()
        .filter(|group| group.findings.iter().any(explains_surplus));
    for group in with_surplus.take(MAX_FINDINGS) {
        findings(&mut page, group, "");
    }
    if !notes.is_empty() {
        page.blank_line();
        page.paragraph(BOLD, CLUSTER_HEADING);
        for finding in notes {
            page.finding(finding, Length::Brief);
        }
    }
    if !unhealthy.is_empty() || !explanation.not_examined.is_empty() {
        page.blank_line();
    }
    if let Some(note) = explanation.note_on_evidence() {
        page.paragraph(DIM, &note);
    }
    if let Some(worst) = unhealthy.first() {
        page.paragraph(
            DIM,
            &format!(
                "To see one group in full, add: -g {}",
                shell_word(worst.name)
            ),
        );
    }
    page.into_text()
}

/// No group is called healthy above a problem that may be any group's.
fn headline(explanation: &Explanation) -> String {
    let groups = &explanation.groups;
    let problems = explanation.problems_outside_groups();
    let incomplete = problems
        .clone()
        .find(|finding| *finding.rule == rules::INPUT_INCOMPLETE);
    let others = problems
        .clone()
        .filter(|finding| *finding.rule != rules::INPUT_INCOMPLETE);
    let mut sentences = Vec::new();
    if let Some(finding) = incomplete {
        sentences.push(format!("{}.", finding.message()));
    }
    if let Some(counts) = errors_and_warnings(others) {
        sentences.push(format!("The cluster has {counts}."));
    }
    let healthy = if sentences.is_empty() {
        "healthy"
    } else {
        "with no problem found"
    };
    let mut parts = Vec::new();
    for (health, words) in [
        (Health::Error, "with errors"),
        (Health::Warning, "with warnings"),
        (Health::Unknown, "unknown"),
        (Health::Accepted, "with accepted findings"),
        (Health::Healthy, healthy),
    ] {
        let count = groups.iter().filter(|group| group.health == health).count();
        if count > 0 {
            parts.push(format!("{count} {words}"));
        }
    }
    sentences.push(if !groups.is_empty() {
        format!(
            "{}: {}.",
            counted(groups.len(), "node group"),
            parts.join(", ")
        )
    } else if incomplete.is_some() {
        "No node group can be shown.".into()
    } else {
        "The input has no node groups.".into()
    });
    sentences.join(" ")
}

/// Returns a phrase such as `1 error and 2 warnings`, or None if there are no findings.
pub fn errors_and_warnings<'a>(
    findings: impl Iterator<Item = &'a FindingView<'a>> + Clone,
) -> Option<String> {
    let mut parts = Vec::new();
    for severity in [Severity::Error, Severity::Warning] {
        let count = findings
            .clone()
            .filter(|finding| finding.severity == severity)
            .count();
        if count > 0 {
            parts.push(counted(count, severity.into()));
        }
    }
    non_empty(parts.join(" and "))
}

fn names(groups: &[&GroupView]) -> String {
    let shown: Vec<&str> = groups
        .iter()
        .take(MAX_NAMES)
        .map(|group| group.name)
        .collect();
    match groups.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn table(page: &mut Page, groups: &[&GroupView]) {
    if groups.is_empty() {
        return;
    }
    let mut rows = vec![titles(&[
        "GROUP",
        "DESIRED",
        "MACHINES",
        "NODES",
        "READY",
        "UP-TO-DATE",
        "STATE",
    ])];
    rows.extend(groups.iter().map(|group| row(group, page.width)));
    page.blank_line();
    page.table(0, &rows);
    if rows
        .iter()
        .flat_map(|row| &row[1..])
        .any(|cell| cell.text.ends_with('*'))
    {
        page.paragraph(DIM, STORED_NOTE);
    }
}

pub fn row(group: &GroupView, page_width: usize) -> Vec<Cell> {
    let name_width = NAME_WIDTH + page_width.saturating_sub(DEFAULT_WIDTH) / 2;
    let mut row = vec![cell(shorten_middle(group.name, name_width), PLAIN)];
    for count in Count::STAGES {
        if !group.has(count) {
            row.push(cell("-", DIM));
        } else {
            row.push(count_cell(
                group.status.count(count),
                group.stored.count(count),
            ));
        }
    }
    row.push(cell(group.state(), style_of(group.health)));
    row
}

/// Idle nodes cost money but harm no workload. So the finding about them is only a note, but the overview shows it.
fn explains_surplus(finding: &FindingView) -> bool {
    *finding.rule == rules::SCALE_DOWN_BLOCKED
}

/// Prints the errors and warnings of one group, under a heading that starts with `prefix`.
pub fn findings(page: &mut Page, group: &GroupView, prefix: &str) {
    let is_why_unknown = |finding: &FindingView| {
        group.health == Health::Unknown && *finding.rule == rules::READINESS_UNKNOWN
    };
    let serious = group.findings.iter().filter(|finding| {
        finding.severity != Severity::Info && !finding.is_reported_above
            || is_why_unknown(finding)
            || group.health == Health::Healthy && explains_surplus(finding)
    });
    if serious.clone().next().is_none() {
        return;
    }
    page.blank_line();
    heading(page, group, prefix);
    // Many kinds of failure must not crowd out the other findings.
    let (failures, others): (Vec<&FindingView>, Vec<&FindingView>) =
        serious.partition(|finding| *finding.rule == rules::MACHINE_FAILURE && finding.is_open());
    let mut left_out = failures.len() + others.len();
    for finding in failures
        .into_iter()
        .take(2)
        .chain(others)
        .take(MAX_FINDINGS)
    {
        page.finding(finding, Length::Brief);
        left_out -= 1;
    }
    if left_out > 0 {
        page.paragraph(DIM, &format!("  and {left_out} more"));
    }
}

/// Lists the groups that have no row in the table, by their state.
fn by_state(page: &mut Page, groups: &[&GroupView]) {
    if groups.is_empty() {
        return;
    }
    page.blank_line();
    page.paragraph(
        BOLD,
        &format!("{} more groups are not healthy", groups.len()),
    );
    let mut by_state: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &group in groups {
        by_state
            .entry((group.health, group.state()))
            .or_default()
            .push(group);
    }
    for ((_, state), groups) in by_state {
        page.indented(2, PLAIN, &format!("{state}: {}", names(&groups)));
    }
}
