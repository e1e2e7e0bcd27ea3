//! Every group, worst first, and what to do about the unwell ones.

use std::collections::BTreeMap;

use super::page::{BOLD, Cell, DIM, GREEN, PLAIN, Page, shorten};
use super::{STORED_NOTE, count_cell, dateline, heading, style_of, titles};
use crate::explain::{Explanation, GroupView, Health};
use crate::finding::{Code, Severity};
use crate::text::{counted, shell_word};

/// These keep the first finding on the first screen, however large the cluster.
const ROWS: usize = 12;
const FINDINGS: usize = 4;
const NAMES: usize = 60;
const NAME_WIDTH: usize = 26;

pub fn overview(explanation: &Explanation) -> String {
    let mut groups: Vec<_> = explanation.groups.iter().collect();
    let errors = |group: &GroupView| {
        group
            .findings
            .iter()
            .filter(|it| it.severity == Severity::Error)
            .count()
    };
    groups.sort_by_key(|group| (group.health, std::cmp::Reverse(errors(group))));
    let (unwell, healthy) =
        groups.split_at(groups.partition_point(|group| group.health != Health::Healthy));
    let in_table = if groups.len() <= ROWS {
        &groups[..]
    } else {
        &unwell[..unwell.len().min(ROWS)]
    };

    let mut page = Page::default();
    page.text(BOLD, &headline(&groups));
    page.text(DIM, &dateline(explanation));
    if !in_table.is_empty() {
        page.gap();
        table(&mut page, in_table);
    }
    if let Some(rest @ [_, ..]) = unwell.get(ROWS..) {
        page.text(
            PLAIN,
            &format!("and {} more unwell, named below", rest.len()),
        );
    }
    if groups.len() > ROWS && !healthy.is_empty() {
        page.text(
            GREEN,
            &shorten(
                &format!("{} healthy: {}", healthy.len(), names(healthy)),
                super::page::WIDTH,
            ),
        );
    }
    unwell
        .iter()
        .take(ROWS)
        .for_each(|group| findings(&mut page, group));
    if let Some(rest @ [_, ..]) = unwell.get(ROWS..) {
        page.gap();
        page.text(BOLD, &format!("{} more unwell", rest.len()));
        let mut by_state: BTreeMap<_, Vec<_>> = BTreeMap::new();
        rest.iter().for_each(|&group| {
            by_state
                .entry((group.health, state(group)))
                .or_default()
                .push(group)
        });
        for ((_, state), groups) in by_state {
            page.hanging(
                ("", PLAIN),
                2,
                PLAIN,
                &format!("{state}: {}", names(&groups)),
            );
        }
    }
    if !explanation.findings.is_empty() {
        page.gap();
        page.text(BOLD, "the input as a whole");
        explanation
            .findings
            .iter()
            .for_each(|finding| page.finding(finding, true));
    }
    if let Some(worst) = unwell.first() {
        page.gap();
        page.text(
            DIM,
            &format!("For one group in full, add: -g {}", shell_word(worst.name)),
        );
    }
    page.0
}

fn headline(groups: &[&GroupView]) -> String {
    let tally = |(health, words): (Health, &str)| {
        let count = groups.iter().filter(|group| group.health == health).count();
        (count > 0).then(|| format!("{count} {words}"))
    };
    let states = [
        (Health::Error, "with errors"),
        (Health::Warning, "with warnings"),
        (Health::Unknown, "unknown"),
        (Health::Healthy, "healthy"),
    ];
    match Vec::from_iter(states.into_iter().filter_map(tally)).join(", ") {
        tallies if tallies.is_empty() => "The input has no node groups.".into(),
        tallies => format!("{}: {tallies}.", counted(groups.len(), "node group")),
    }
}

fn names(groups: &[&GroupView]) -> String {
    let shown: Vec<_> = groups.iter().take(NAMES).map(|group| group.name).collect();
    let rest = groups.len() - shown.len();
    shown.join(", ")
        + &if rest > 0 {
            format!(" and {rest} more")
        } else {
            String::new()
        }
}

fn table(page: &mut Page, groups: &[&GroupView]) {
    let header = titles(&[
        "GROUP",
        "DESIRED",
        "MACHINES",
        "NODES",
        "READY",
        "UP-TO-DATE",
        "STATE",
    ]);
    let rows: Vec<_> = [header]
        .into_iter()
        .chain(groups.iter().map(|group| row(group)))
        .collect();
    page.table(0, &rows);
    if rows
        .iter()
        .flat_map(|row| &row[1..])
        .any(|cell| cell.0.ends_with('*'))
    {
        page.text(DIM, STORED_NOTE);
    }
}

fn row(group: &GroupView) -> Vec<Cell> {
    let (status, stored) = (group.status, group.stored);
    let if_scales = |cell| {
        if group.scales {
            cell
        } else {
            ("-".into(), DIM)
        }
    };
    vec![
        (shorten(group.name, NAME_WIDTH), PLAIN),
        if_scales(count_cell(status.desired, stored.desired)),
        if_scales(count_cell(status.instances, stored.instances)),
        count_cell(status.nodes, stored.nodes),
        count_cell(status.ready, stored.ready),
        count_cell(status.up_to_date, stored.up_to_date),
        (state(group), style_of(group.health)),
    ]
}

/// The codes of what is wrong, with a failure's class standing for it.
fn state(group: &GroupView) -> String {
    let class = group
        .failures
        .iter()
        .flatten()
        .next()
        .map(|fold| fold.class)
        .filter(|class| class.names_a_cause());
    let word = |code| match (code, class) {
        (Code::MachineFailure, Some(class)) => class.to_string(),
        (Code::InputIncomplete, _) => "Incomplete".into(),
        (code, _) => format!("{code:?}"),
    };
    let mut words: Vec<_> = group
        .findings
        .iter()
        .filter(|it| it.severity != Severity::Info)
        .map(|it| word(it.code))
        .collect();
    words.dedup();
    if words.is_empty() {
        let is_underway =
            |code: &Code| matches!(code, Code::NodesUnusable | Code::ScalingUp | Code::Deleting);
        words.push("Healthy".into());
        words.extend(
            group
                .findings
                .iter()
                .map(|finding| finding.code)
                .filter(is_underway)
                .map(word),
        );
    }
    words.join(", ")
}

fn findings(page: &mut Page, group: &GroupView) {
    page.gap();
    heading(page, group);
    let serious: Vec<_> = group
        .findings
        .iter()
        .filter(|finding| finding.severity != Severity::Info)
        .collect();
    // Many kinds of failure must not crowd out the other findings.
    let (failures, others): (Vec<_>, Vec<_>) = serious
        .iter()
        .copied()
        .partition(|it| it.code == Code::MachineFailure);
    let shown: Vec<_> = failures
        .into_iter()
        .take(2)
        .chain(others)
        .take(FINDINGS)
        .collect();
    shown.iter().for_each(|finding| page.finding(finding, true));
    if shown.len() < serious.len() {
        page.text(DIM, &format!("  and {} more", serious.len() - shown.len()));
    }
}
