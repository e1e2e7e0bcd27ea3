//! One group in full: what is wrong first, then the funnel, the conditions and the rest.

use super::page::{BOLD, Cell, DIM, GREEN, PLAIN, Page, RED, YELLOW, shorten};
use super::{STORED_NOTE, count_cell, dateline, heading, titles};
use crate::explain::{Explanation, Funnel, GroupView, InstanceView, NodeView};
use crate::finding::Severity;
use crate::group::Source;
use crate::status::{ERROR, READY};

const STAGES: [&str; 5] = ["desired", "machines", "nodes", "ready", "up to date"];

pub fn in_full(explanation: &Explanation) -> String {
    let mut page = Page::default();
    for group in &explanation.groups {
        heading(&mut page, group);
        let (notes, problems): (Vec<_>, Vec<_>) = group
            .findings
            .iter()
            .partition(|it| it.severity == Severity::Info);
        if problems.is_empty() {
            page.text(GREEN, "  Nothing is wrong.");
        }
        problems
            .iter()
            .for_each(|finding| page.finding(finding, false));
        funnel(&mut page, group);
        zones(&mut page, group);
        conditions(&mut page, group);
        if !notes.is_empty() {
            section(&mut page, "Notes");
            notes
                .iter()
                .for_each(|finding| page.finding(finding, false));
        }
        // A Deckhouse group's machines are one kubectl call away; the others' have no such list anywhere.
        if let Some(instances @ [_, ..]) = group
            .instances
            .as_deref()
            .filter(|_| group.source != Source::Deckhouse)
        {
            machines(
                &mut page,
                instances,
                group.nodes.as_deref().unwrap_or_default(),
            );
        }
        page.gap();
    }
    if !explanation.findings.is_empty() {
        explanation
            .findings
            .iter()
            .for_each(|finding| page.finding(finding, false));
        page.gap();
    }
    page.text(DIM, &dateline(explanation));
    page.0
}

fn section(page: &mut Page, title: &str) {
    page.gap();
    page.text(BOLD, title);
}

/// `value` of `full`, with whole cells to a machine for as long as they fit in `width`.
fn bar(value: i64, full: i64, width: i64) -> String {
    let cells = full
        .saturating_mul((width / full.max(1)).clamp(1, 3))
        .min(width);
    let filled = match value {
        ..=0 => 0,
        _ if value >= full => cells,
        // A shortfall must show, however small.
        _ => (value.saturating_mul(cells) / full).clamp(1, (cells - 1).max(1)),
    };
    (0..cells)
        .map(|cell| if cell < filled { '█' } else { '░' })
        .collect()
}

fn funnel(page: &mut Page, group: &GroupView) {
    let stages =
        |it: &crate::status::Status| [it.desired, it.instances, it.nodes, it.ready, it.up_to_date];
    let (computed, stored) = (stages(group.status), stages(group.stored));
    let full = computed.into_iter().flatten().max().unwrap_or(0);
    let limits = [("min", group.status.min), ("max", group.status.max)]
        .map(|(name, it)| it.map(|it| format!("{name} {it}")));
    let limits = Vec::from_iter(limits.into_iter().flatten()).join(", ");
    let notes = [
        limits.as_str(),
        "",
        "",
        "Ready nodes, cordoned ones too",
        "",
    ];
    let rows = (if group.scales { 0 } else { 2 }..STAGES.len()).map(|stage| {
        let style = if computed[stage] < computed[0].or(Some(full)) {
            YELLOW
        } else {
            GREEN
        };
        vec![
            (STAGES[stage].into(), PLAIN),
            (
                computed[stage]
                    .map(|value| bar(value, full, 40))
                    .unwrap_or_default(),
                style,
            ),
            count_cell(computed[stage], stored[stage]),
            (notes[stage].into(), DIM),
        ]
    });
    let rows: Vec<_> = rows.collect();
    section(page, "Funnel");
    page.table(2, &rows);
    if rows.iter().any(|row| row[2].0.ends_with('*')) {
        page.hanging(("", PLAIN), 2, DIM, STORED_NOTE);
    }
}

fn zones(page: &mut Page, group: &GroupView) {
    if group.zones.len() < 2 {
        return;
    }
    let row = |zone: &Funnel| {
        let stages = [
            zone.desired,
            zone.machines,
            zone.nodes,
            zone.ready,
            zone.up_to_date,
        ];
        let full = stages.into_iter().flatten().max().unwrap_or(0);
        let cell = |value: Option<i64>| match value {
            Some(value) => (
                format!("{} {value}", bar(value, full, 6)).trim().into(),
                if value < full { YELLOW } else { GREEN },
            ),
            None => ("-".into(), DIM),
        };
        [(shorten(zone.zone.unwrap_or("(no zone)"), 28), PLAIN)]
            .into_iter()
            .chain(stages.map(cell))
            .collect()
    };
    section(page, "Zones");
    let header = titles(&[&[""], &STAGES[..]].concat());
    page.table(
        2,
        &[header]
            .into_iter()
            .chain(group.zones.iter().map(row))
            .collect::<Vec<_>>(),
    );
}

fn conditions(page: &mut Page, group: &GroupView) {
    let rows = group.status.conditions.iter().flatten().map(|condition| {
        let stored = group
            .stored
            .condition(&condition.kind)
            .and_then(|stored| stored.status.as_ref());
        let verdict: Cell = match (condition.holds(), condition.kind.as_str()) {
            (None, _) => (
                stored.map_or("unknown".into(), |status| {
                    format!("unknown (stored: {status})")
                }),
                DIM,
            ),
            (Some(true), READY) => ("True".into(), GREEN),
            (Some(false), READY) => ("False".into(), RED),
            (Some(true), kind) => ("True".into(), if kind == ERROR { RED } else { YELLOW }),
            (Some(false), _) => ("False".into(), PLAIN),
        };
        let message = match condition.kind.as_str() {
            READY if condition.is_true() => "enough nodes are usable",
            ERROR if condition.is_true() => "see above",
            _ => condition.text(),
        };
        vec![
            (condition.kind.clone(), PLAIN),
            verdict,
            (message.into(), DIM),
        ]
    });
    section(page, "Conditions");
    page.table(2, &rows.collect::<Vec<_>>());
}

fn machines(page: &mut Page, instances: &[InstanceView], nodes: &[NodeView]) {
    let not_ready: std::collections::HashSet<_> = nodes
        .iter()
        .filter(|node| !node.ready)
        .map(|node| node.name)
        .collect();
    let rows = instances.iter().map(|instance| {
        let node_style = if instance.node.is_some_and(|node| not_ready.contains(node)) {
            YELLOW
        } else {
            PLAIN
        };
        let state = match (&instance.error, &instance.vm) {
            (Some(error), _) => (format!("{:?}, {}", instance.state, error.class), RED),
            (None, Some(vm)) => (format!("{:?}, {}", instance.state, vm.r#type), PLAIN),
            (None, None) => (format!("{:?}", instance.state), PLAIN),
        };
        vec![
            (
                instance.index.map_or("-".into(), |index| index.to_string()),
                PLAIN,
            ),
            state,
            // The whole id is in `-o json`; this much is what `--delete` takes for a real server.
            (
                shorten(
                    instance
                        .id
                        .rsplit_once(":///")
                        .filter(|it| it.0 == "openstack")
                        .map_or(instance.id, |it| it.1),
                    48,
                ),
                DIM,
            ),
            (instance.node.unwrap_or("-").into(), node_style),
        ]
    });
    section(page, "Machines");
    page.table(
        2,
        &[titles(&["#", "state", "id", "node"])]
            .into_iter()
            .chain(rows)
            .collect::<Vec<_>>(),
    );
}
