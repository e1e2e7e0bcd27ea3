//! The groups of several clusters in one table, worst first.

use super::overview::{errors_and_warnings, findings, row};
use super::page::{BOLD, Cell, DIM, GREEN, Length, PLAIN, Page, RED, YELLOW, cell};
use super::short_names::distinguishing_part;
use super::{DEFAULT_WIDTH, titles};
use textwrap::core::display_width;

use crate::explain::ClusterExplanation;
use crate::model::Severity;
use crate::pipeline::Health;
use crate::text::{counted, shell_word};

const MAX_ROWS: usize = 20;
const NAME_WIDTH: usize = 24;

pub fn clusters(clusters: &[ClusterExplanation], width: usize) -> String {
    let mut rows = vec![titles(&[
        "CLUSTER",
        "GROUP",
        "DESIRED",
        "MACHINES",
        "NODES",
        "READY",
        "UP-TO-DATE",
        "STATE",
    ])];
    let names = Vec::from_iter(clusters.iter().map(|cluster| cluster.name.as_str()));
    let short_name = |name: &str| {
        distinguishing_part(
            name,
            &names,
            NAME_WIDTH + width.saturating_sub(DEFAULT_WIDTH) / 2,
        )
    };
    let mut summaries = Vec::new();
    let mut unhealthy = Vec::new();
    for cluster in clusters {
        let summary = |state: String, style| {
            let mut row = vec![cell(short_name(&cluster.name), PLAIN)];
            row.extend((0..6).map(|_| cell("-", DIM)));
            row.push(cell(state, style));
            row
        };
        let Some(explanation) = &cluster.explanation else {
            rows.push(summary("Unreachable".into(), RED));
            continue;
        };
        let (healthy, others): (Vec<_>, Vec<_>) = explanation
            .groups
            .iter()
            .partition(|group| group.health == Health::Healthy);
        if let Some(counts) = errors_and_warnings(explanation.problems_outside_groups()) {
            rows.push(summary(format!("{counts} outside its groups"), YELLOW));
        }
        if !healthy.is_empty() || others.is_empty() {
            summaries.push(summary(
                format!("{} healthy", counted(healthy.len(), "group")),
                if healthy.is_empty() { DIM } else { GREEN },
            ));
        }
        unhealthy.extend(
            others
                .into_iter()
                .map(|group| (cluster.name.as_str(), group)),
        );
    }
    unhealthy.sort_by_key(|(_, group)| group.health);
    let worst = &unhealthy[..unhealthy.len().min(MAX_ROWS)];
    for (cluster, group) in worst {
        rows.push(
            [cell(short_name(cluster), PLAIN)]
                .into_iter()
                .chain(row(group, width))
                .collect(),
        );
    }
    rows.append(&mut summaries);

    let accepted = unhealthy
        .iter()
        .filter(|(_, group)| group.health == Health::Accepted)
        .count();
    let mut page = Page::new(width);
    page.paragraph(
        BOLD,
        &headline(clusters, unhealthy.len() - accepted, accepted),
    );
    page.blank_line();
    make_room_for_state(&mut rows, width);
    page.table(0, &rows);
    if unhealthy.len() > worst.len() {
        page.paragraph(
            PLAIN,
            &format!(
                "and {} more that are not healthy",
                unhealthy.len() - worst.len()
            ),
        );
    }
    for cluster in clusters {
        let serious: Vec<_> = cluster
            .explanation
            .iter()
            .flat_map(|own| &own.findings)
            .filter(|finding| finding.severity != Severity::Info)
            .collect();
        if cluster.error.is_some() || !serious.is_empty() {
            page.blank_line();
            page.paragraph(BOLD, &cluster.name);
        }
        if let Some(error) = &cluster.error {
            page.indented(2, RED, error);
        }
        for finding in serious {
            page.finding(finding, Length::Brief);
        }
    }
    for (cluster, group) in worst {
        findings(&mut page, group, &format!("{cluster}: "));
    }
    if let Some((cluster, group)) = worst.first() {
        page.blank_line();
        page.paragraph(
            DIM,
            &format!(
                "To see one group in full, run explain for the cluster {} alone, and add: -g {}",
                shell_word(cluster),
                shell_word(group.name)
            ),
        );
    }
    page.into_text()
}

/// Drops columns, the least useful first, until the last column has room.
fn make_room_for_state(rows: &mut [Vec<Cell>], width: usize) {
    const STATE_WIDTH: usize = 26;
    for title in ["MACHINES", "UP-TO-DATE", "NODES", "DESIRED", "READY"] {
        let width_of = |column: usize| {
            rows.iter()
                .map(|row| display_width(&row[column].text))
                .max()
                .unwrap_or(0)
        };
        let state = rows[0].len() - 1;
        let needed = (0..state).map(|column| width_of(column) + 2).sum::<usize>()
            + width_of(state).min(STATE_WIDTH);
        let Some(column) = rows[0]
            .iter()
            .position(|cell| cell.text == title)
            .filter(|_| needed > width)
        else {
            return;
        };
        for row in rows.iter_mut() {
            row.remove(column);
        }
    }
}

fn headline(
    clusters: &[ClusterExplanation],
    unhealthy_groups: usize,
    accepted_groups: usize,
) -> String {
    let explanations = clusters
        .iter()
        .filter_map(|cluster| cluster.explanation.as_ref());
    let unreachable = clusters.len() - explanations.clone().count();
    let with_problems = explanations
        .filter(|own| own.problems_outside_groups().next().is_some())
        .count();
    let mut parts = Vec::new();
    if unreachable > 0 {
        parts.push(format!("{unreachable} unreachable"));
    }
    if with_problems > 0 {
        parts.push(format!("{with_problems} with problems outside any group"));
    }
    if unhealthy_groups > 0 || parts.is_empty() && accepted_groups == 0 {
        parts.push(format!(
            "{} not healthy",
            counted(unhealthy_groups, "node group")
        ));
    }
    if accepted_groups > 0 {
        parts.push(format!(
            "{} with accepted findings",
            counted(accepted_groups, "node group")
        ));
    }
    format!(
        "{}: {}.",
        counted(clusters.len(), "cluster"),
        parts.join(", ")
    )
}
