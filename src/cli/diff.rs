//! The command `diff`.

use anyhow::{Result, ensure};
use serde_json::json;

use super::live_args::{DiffArgs, ReportFormat};
use super::outcome::Outcome;
use super::series::{Series, read};
use crate::explain::Explanation;
use crate::live::changes::{Change, OpenFinding, Timeline};
use crate::live::summary::{Episode, Summary};
use crate::model::Access;
use crate::output::{changes, markdown, pretty, summary};
use crate::pipeline::catalog;
use crate::text::{counted, printable};
use crate::{clock, console, pipeline, time};

pub fn run(args: &DiffArgs) -> Result<Outcome> {
    let catalog = catalog::with_evidence(args.grouping.label.as_deref());
    let series = Series::of(&args.files, &catalog)?;
    let groups = if args.groups.is_empty() {
        &series.selected_groups
    } else {
        &args.groups
    };

    let undated = args.now.unwrap_or_else(clock::now);
    let (mut timeline, mut summary) = (Timeline::default(), Summary::default());
    let (mut changes, mut has_group) = (Vec::new(), false);
    for (number, (time, path)) in series.files.iter().enumerate() {
        let now = time.unwrap_or(undated);
        let snapshot = read(path, &catalog)?;
        let assessment = pipeline::assess(&snapshot, now)?;
        let explanation = Explanation::of_collected(&assessment, groups, &Access::default());
        has_group |= !explanation.groups.is_empty();
        let new = timeline.advance(&assessment, &explanation);
        let troubled = Vec::from_iter(timeline.open_findings().iter().map(|finding| finding.group));
        if snapshot.gap_since.is_some() {
            summary.note_gap();
        }
        summary.advance(&explanation, &troubled);
        if number > 0 {
            changes.extend(
                snapshot
                    .gap_since
                    .map(|since| Change::end_of_gap(since, now)),
            );
            changes.extend(new);
        }
    }
    ensure!(
        has_group || args.groups.is_empty(),
        "none of the snapshots has a group named {:?}",
        args.groups.join(" or ")
    );

    let outcome = Outcome::clean_if(changes.is_empty());
    let (episodes, open) = (summary.into_episodes(&changes), timeline.open_findings());
    console::print(&match args.output {
        ReportFormat::Json => {
            pretty(&json!({"summary": episodes, "changes": changes, "openFindings": open}))?
        }
        _ if changes.is_empty() => String::new(),
        ReportFormat::Text | ReportFormat::Markdown => report(args, &episodes, changes, &open),
    })?;
    Ok(outcome)
}

fn report(
    args: &DiffArgs,
    episodes: &[Episode],
    mut changes: Vec<Change>,
    open: &[OpenFinding],
) -> String {
    let all = changes.len();
    changes.retain(|change| args.all || !episodes.iter().any(|episode| episode.stands_for(change)));
    let mut notes = Vec::new();
    for OpenFinding {
        group,
        name,
        since,
        at_least,
        ..
    } in open
    {
        let since = time::format(*since);
        notes.push(if *at_least {
            format!("{group}: {name} has not ended; it began at {since} or earlier")
        } else {
            format!("{group}: {name} has not ended; first seen at {since}")
        });
    }
    if !changes.is_empty() && changes.len() < all {
        notes.push(format!(
            "Add --all to see the {} of routine rollouts.",
            counted(all - changes.len(), "change")
        ));
    }
    let mut parts = if args.output == ReportFormat::Markdown {
        let table = if changes.is_empty() {
            String::new()
        } else {
            changes::markdown(&changes)
        };
        let notes = notes
            .iter()
            .map(|note| format!("{}\n", markdown::escaped(note)));
        [summary::markdown(episodes), table]
            .into_iter()
            .chain(notes)
            .collect()
    } else {
        let notes = notes.iter().map(|note| format!("{}\n", printable(note)));
        vec![
            summary::text(episodes),
            changes.iter().map(changes::line).collect(),
            notes.collect(),
        ]
    };
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
