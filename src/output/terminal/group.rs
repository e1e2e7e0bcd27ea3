//! One group in full: what is wrong first, then the funnel, the conditions and the rest.

use std::collections::HashSet;

use super::page::{BOLD, Cell, DIM, GREEN, Length, PLAIN, Page, RED, YELLOW, cell, shorten};
use super::{STORED_NOTE, as_of, count_cell, heading, titles};
use crate::explain::FindingView;
use crate::explain::{Explanation, GroupView, MachineView};
use crate::model::{Condition, ConditionType, Count, Severity};
use crate::pipeline::Health;
use crate::rules::zone_counts::ZoneCounts;

const STAGES: [(&str, Count); 5] = [
    ("desired", Count::Desired),
    ("machines", Count::Instances),
    ("nodes", Count::Nodes),
    ("ready", Count::Ready),
    ("up to date", Count::UpToDate),
];

pub fn in_full(explanation: &Explanation, width: usize) -> String {
    let mut page = Page::new(width);
    for group in &explanation.groups {
        heading(&mut page, group, "");
        let (notes, problems): (Vec<&FindingView>, Vec<&FindingView>) = group
            .findings
            .iter()
            .partition(|finding| finding.severity == Severity::Info);
        findings(&mut page, &group.shared_findings);
        if group.health == Health::Healthy {
            page.paragraph(GREEN, "  Nothing wrong was found.");
        }
        findings(&mut page, problems);
        funnel(&mut page, group);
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

/// `value` of `full`, with whole cells to a machine for as long as they fit in `width`.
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

fn funnel(page: &mut Page, group: &GroupView) {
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
        if !group.has(count) {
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
            Count::Ready => "Ready nodes, cordoned ones too".into(),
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
    section(page, "Funnel");
    page.table(2, &rows);
    if shows_stored {
        page.indented(2, DIM, STORED_NOTE);
    }
}

fn zones(page: &mut Page, group: &GroupView) {
    if group.zones.len() < 2 {
        return;
    }
    let mut header = titles(&[""]);
    header.extend(titles(&STAGES.map(|(title, _)| title)));
    let mut rows = vec![header];
    rows.extend(group.zones.iter().map(zone_row));
    section(page, "Zones");
    page.table(2, &rows);
}

fn zone_row(zone: &ZoneCounts) -> Vec<Cell> {
    let stages = [
        zone.desired,
        zone.machines,
        zone.nodes,
        zone.ready,
        zone.up_to_date,
    ];
    let full = stages.into_iter().flatten().max().unwrap_or(0);
    let mut row = vec![cell(shorten(zone.zone.unwrap_or("(no zone)"), 28), PLAIN)];
    for stage in stages {
        row.push(match stage {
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
        let message = match condition.r#type {
            ConditionType::Ready if condition.is_true() => "enough nodes are usable",
            ConditionType::Error if condition.is_true() => "see above",
            _ => condition.text(),
        };
        rows.push(vec![
            cell(condition.r#type.to_string(), PLAIN),
            status_cell(group, condition),
            cell(message, DIM),
        ]);
    }
    section(page, "Conditions");
    page.table(2, &rows);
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
    let instances = group.instances.as_deref().unwrap_or_default();
    if !group.lists_machines || instances.is_empty() {
        return;
    }
    let nodes = group.nodes.iter().flatten();
    let not_ready: HashSet<&str> = nodes
        .filter(|node| node.ready == Some(false))
        .map(|node| node.name)
        .collect();
    let has_indices = instances.iter().any(|instance| instance.index.is_some());
    let mut rows = vec![titles(&[
        if has_indices { "#" } else { "name" },
        "state",
        "id",
        "node",
    ])];
    for instance in instances {
        let is_not_ready = instance.node.is_some_and(|node| not_ready.contains(node));
        let label = match instance.index {
            Some(index) => index.to_string(),
            None if has_indices => "-".into(),
            None => shorten(instance.name, 48),
        };
        rows.push(vec![
            cell(label, PLAIN),
            state_cell(instance),
            cell(shorten(short_id(instance), 48), DIM),
            cell(
                instance.node.unwrap_or("-"),
                if is_not_ready { YELLOW } else { PLAIN },
            ),
        ]);
    }
    section(page, "Machines");
    page.table(2, &rows);
}

fn state_cell(instance: &MachineView) -> Cell {
    match (&instance.error, instance.machine_type()) {
        (Some(error), _) => cell(format!("{}, {}", instance.state, error.class), RED),
        (None, Some(machine_type)) => cell(format!("{}, {machine_type}", instance.state), PLAIN),
        (None, None) => cell(instance.state.to_string(), PLAIN),
    }
}

/// The whole id is in `-o json`. A server's UUID is enough for `--delete`.
fn short_id<'a>(instance: &MachineView<'a>) -> &'a str {
    match instance.id.split_once(":///") {
        Some((_, path)) if Some(path) == instance.server_id => path,
        _ => instance.id,
    }
}
