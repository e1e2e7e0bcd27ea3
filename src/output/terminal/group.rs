//! One group in full: what is wrong comes first, and then the counts, the conditions and the notes.

use std::collections::HashSet;

use super::page::{BOLD, Cell, DIM, GREEN, Length, PLAIN, Page, RED, YELLOW, cell, shorten};
use super::{CLUSTER_HEADING, STORED_NOTE, as_of, count_cell, first_page, heading, node, titles};
use crate::explain::{Explanation, FindingView, GroupView, MachineView};
use crate::model::{Condition, ConditionType, Count, Severity};
use crate::output::{headroom, rollout};
use crate::pipeline::Health;
use crate::rules::zone_counts::ZoneCounts;
use crate::scheduling::Usage;

const STAGES: [(&str, Count); 5] = [
    ("desired", Count::Desired),
    ("machines", Count::Instances),
    ("nodes", Count::Nodes),
    ("ready", Count::Ready),
    ("up to date", Count::UpToDate),
];

pub fn in_full(explanation: &Explanation, width: usize) -> String {
    let mut page = first_page(explanation, width);
    for answer in &explanation.nodes {
        node::answer(&mut page, answer);
        page.blank_line();
    }
    for group in &explanation.groups {
        heading(&mut page, group, "");
        let all = group.shared_findings.iter().chain(&group.findings);
        let (notes, mut problems): (Vec<&FindingView>, Vec<&FindingView>) =
            all.partition(|finding| finding.severity == Severity::Info);
        // The cause leads, even if it is only a warning and its symptom is an error.
        problems.sort_by_key(|finding| (!finding.is_open(), finding.rule.rank, finding.severity));
        if group.health == Health::Healthy {
            let verdict = if group.is_only_nodes {
                "  Nothing wrong was found in the group's Nodes. The input does not show how many it should have."
            } else {
                "  Nothing wrong was found."
            };
            page.paragraph(GREEN, verdict);
        }
        findings(&mut page, problems);
        if let Some(own) = &group.rollout {
            section(&mut page, "Rollout");
            page.indented(2, PLAIN, &rollout::progress(own, explanation.now));
            page.indented(2, PLAIN, &rollout::current(own));
        }
        counts(&mut page, group);
        limits(&mut page, group);
        headroom(&mut page, group);
        zones(&mut page, group);
        conditions(&mut page, group);
        if !notes.is_empty() {
            section(&mut page, "Notes");
            findings(&mut page, notes);
        }
        if !group.history.is_empty() {
            section(&mut page, "History");
        }
        for entry in &group.history {
            page.indented(
                2,
                PLAIN,
                &format!("{}  {}", entry.time, entry.text.replace('\n', " ")),
            );
        }
        machines(&mut page, group);
        page.blank_line();
    }
    let of_no_group: Vec<&FindingView> = explanation
        .findings
        .iter()
        .filter(|finding| finding.groups.is_empty())
        .collect();
    if !of_no_group.is_empty() {
        page.paragraph(BOLD, CLUSTER_HEADING);
        findings(&mut page, of_no_group);
        page.blank_line();
    }
    if let Some(note) = explanation.note_on_evidence() {
        page.paragraph(DIM, &note);
    }
    page.paragraph(DIM, &as_of(explanation));
    page.into_text()
}

fn findings<'a>(page: &mut Page, findings: impl IntoIterator<Item = &'a FindingView<'a>>) {
    for finding in findings {
        page.finding(finding, Length::Full);
    }
}

fn section(page: &mut Page, title: &str) {
    page.blank_line();
    page.paragraph(BOLD, title);
}

/// Draws `value` out of `full`. Each machine gets a whole number of cells, as long as they all fit in `width`.
pub fn bar(value: i64, full: i64, width: i64) -> String {
    let cells = full
        .saturating_mul((width / full.max(1)).clamp(1, 3))
        .min(width);
    let filled = if value <= 0 {
        0
    } else if value >= full {
        cells
    } else {
        // A shortfall must show, however small.
        (value.saturating_mul(cells) / full).clamp(1, (cells - 1).max(1))
    };
    (0..cells)
        .map(|position| if position < filled { '█' } else { '░' })
        .collect()
}

fn counts(page: &mut Page, group: &GroupView) {
    let status = group.status;
    let full = STAGES
        .iter()
        .filter_map(|&(_, count)| status.count(count))
        .max()
        .unwrap_or(0);
    let mut limits = Vec::new();
    limits.extend(status.min.map(|min| format!("min {min}")));
    limits.extend(status.max.map(|max| format!("max {max}")));

    let mut rows = Vec::new();
    let mut shows_stored = false;
    for (title, count) in STAGES {
        if !is_worth_a_row(group, count) {
            continue;
        }
        let (computed, stored) = (status.count(count), group.stored.count(count));
        shows_stored |= computed.is_none() && stored.is_some();
        let style = if computed < status.desired.or(Some(full)) {
            YELLOW
        } else {
            GREEN
        };
        let note = match count {
            Count::Desired => limits.join(", "),
            Count::Ready => "includes cordoned nodes".into(),
            _ => String::new(),
        };
        let bar = computed
            .map(|value| bar(value, full, 40))
            .unwrap_or_default();
        rows.push(vec![
            cell(title, PLAIN),
            cell(bar, style),
            count_cell(computed, stored),
            cell(note, DIM),
        ]);
    }
    section(page, "Counts");
    page.table(2, &rows);
    if shows_stored {
        page.indented(2, DIM, STORED_NOTE);
    }
}

/// A group that is known only by its Nodes never shows which of them are up to date.
fn is_worth_a_row(group: &GroupView, count: Count) -> bool {
    group.has(count)
        && (count != Count::UpToDate || group.status.up_to_date.is_some() || group.shows_machines)
}

fn limits(page: &mut Page, group: &GroupView) {
    if !group.limits.is_empty() {
        section(page, "Limits");
    }
    for limit in group.limits {
        let style = if limit.is_reached() { YELLOW } else { PLAIN };
        page.indented(2, style, &limit.to_string());
    }
}

fn headroom(page: &mut Page, group: &GroupView) {
    let Some(own) = &group.headroom else {
        return;
    };
    section(page, "Headroom");
    let usage = |title, usage: &Usage| {
        let bar = bar(
            (usage.requested / usage.allocatable * 100.0) as i64,
            100,
            20,
        );
        vec![
            cell(title, PLAIN),
            cell(&usage.text, PLAIN),
            cell(bar, PLAIN),
        ]
    };
    page.table(2, &[usage("cpu", &own.cpu), usage("memory", &own.memory)]);
    for (fits, sentence) in headroom::losses(own) {
        page.indented(2, if fits { PLAIN } else { YELLOW }, &sentence);
    }
}

fn zones(page: &mut Page, group: &GroupView) {
    if group.zones.len() < 2 {
        return;
    }
    // A count that is unknown in every zone gets no column.
    let mut columns = Vec::from_iter(0..STAGES.len());
    columns.retain(|&column| {
        group
            .zones
            .iter()
            .any(|zone| counts_of(zone)[column].is_some())
    });
    let mut header = titles(&[""]);
    header.extend(columns.iter().map(|&column| cell(STAGES[column].0, DIM)));
    let mut rows = vec![header];
    rows.extend(group.zones.iter().map(|zone| zone_row(zone, &columns)));
    section(page, "Zones");
    page.table(2, &rows);
}

/// Returns the counts in the order of `STAGES`.
fn counts_of(zone: &ZoneCounts) -> [Option<i64>; 5] {
    [
        zone.desired,
        zone.machines,
        zone.nodes,
        zone.ready,
        zone.up_to_date,
    ]
}

fn zone_row(zone: &ZoneCounts, columns: &[usize]) -> Vec<Cell> {
    let stages = counts_of(zone);
    let full = stages.into_iter().flatten().max().unwrap_or(0);
    let mut row = vec![cell(shorten(zone.zone.unwrap_or("(no zone)"), 28), PLAIN)];
    for &column in columns {
        row.push(match stages[column] {
            Some(value) => {
                let text = format!("{} {value}", bar(value, full, 6));
                cell(text.trim(), if value < full { YELLOW } else { GREEN })
            }
            None => cell("-", DIM),
        });
    }
    row
}

fn conditions(page: &mut Page, group: &GroupView) {
    let mut rows = Vec::new();
    for condition in group.status.conditions.iter().flatten() {
        if !is_worth_showing(group, condition) {
            continue;
        }
        let message = match condition.r#type {
            ConditionType::Ready if condition.is_true() => "enough nodes are Ready and schedulable",
            ConditionType::Error if condition.is_true() => "see the findings above",
            _ => condition.text(),
        };
        rows.push(vec![
            cell(condition.r#type.to_string(), PLAIN),
            status_cell(group, condition),
            cell(message, DIM),
        ]);
    }
    if !rows.is_empty() {
        section(page, "Conditions");
        page.table(2, &rows);
    }
}

/// A NodeGroup's conditions are what `kubectl` shows for it, so all of them are listed. Any other group's condition is
/// listed only if it says something that the findings above do not.
fn is_worth_showing(group: &GroupView, condition: &Condition) -> bool {
    group.has_status_object
        || condition.is_true()
            && !matches!(
                condition.r#type,
                ConditionType::Ready | ConditionType::Error
            )
}

fn status_cell(group: &GroupView, condition: &Condition) -> Cell {
    match (condition.holds(), &condition.r#type) {
        (Some(true), ConditionType::Ready) => cell("True", GREEN),
        (Some(false), ConditionType::Ready) => cell("False", RED),
        (Some(true), ConditionType::Error) => cell("True", RED),
        (Some(true), _) => cell("True", YELLOW),
        (Some(false), _) => cell("False", PLAIN),
        (None, _) => match group
            .stored
            .condition(&condition.r#type)
            .and_then(|stored| stored.status.as_ref())
        {
            Some(stored) => cell(format!("unknown (stored: {stored})"), DIM),
            None => cell("unknown", DIM),
        },
    }
}

fn machines(page: &mut Page, group: &GroupView) {
    let machines = group.instances.as_deref().unwrap_or_default();
    if !group.lists_machines || machines.is_empty() {
        return;
    }
    let nodes = group.nodes.iter().flatten();
    let not_ready: HashSet<&str> = nodes
        .filter(|node| node.ready == Some(false))
        .map(|node| node.name)
        .collect();
    let has_indices = machines.iter().any(|machine| machine.index.is_some());
    let mut rows = vec![titles(&[
        if has_indices { "#" } else { "name" },
        "state",
        "id",
        "node",
    ])];
    for machine in machines {
        let is_not_ready = machine.node.is_some_and(|node| not_ready.contains(node));
        let label = match machine.index {
            Some(index) => index.to_string(),
            None if has_indices => "-".into(),
            None => shorten(machine.name, 48),
        };
        rows.push(vec![
            cell(label, PLAIN),
            state_cell(machine),
            cell(shorten(short_id(machine), 48), DIM),
            cell(
                machine.node.unwrap_or("-"),
                if is_not_ready { YELLOW } else { PLAIN },
            ),
        ]);
    }
    section(page, "Machines");
    page.table(2, &rows);
}

fn state_cell(machine: &MachineView) -> Cell {
    match (&machine.error, machine.machine_type()) {
        (Some(error), _) => cell(format!("{}, error: {}", machine.state, error.class), RED),
        (None, Some(machine_type)) => cell(format!("{}, {machine_type}", machine.state), PLAIN),
        (None, None) => cell(machine.state.to_string(), PLAIN),
    }
}

/// Shortens a provider ID to the server's UUID, which `--delete` accepts. `-o json` has the whole id.
fn short_id<'a>(machine: &MachineView<'a>) -> &'a str {
    match machine.id.split_once(":///") {
        Some((_, path)) if Some(path) == machine.server_id => path,
        _ => machine.id,
    }
}
