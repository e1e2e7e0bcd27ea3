//! The command `diff`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::live_args::{DiffArgs, ReportFormat};
use super::load::recorded_time;
use super::outcome::Outcome;
use super::recorder::time_of_file;
use crate::explain::Explanation;
use crate::input::{Catalog, Loader};
use crate::live::changes::{Change, OpenFinding, Timeline};
use crate::live::summary::{Episode, Summary};
use crate::model::{Access, Snapshot};
use crate::output::{changes, markdown, pretty, summary};
use crate::pipeline::catalog;
use crate::text::{counted, printable};
use crate::time::{self, Time};
use crate::{clock, console, pipeline};

pub fn run(args: &DiffArgs) -> Result<Outcome> {
    let catalog = catalog::with_evidence(args.grouping.label.as_deref());
    let files = in_time_order(snapshot_paths(&args.files)?, &catalog)?;

    let undated = args.now.unwrap_or_else(clock::now);
    let (mut timeline, mut summary) = (Timeline::default(), Summary::default());
    let (mut changes, mut has_group) = (Vec::new(), false);
    for (number, (time, path)) in files.into_iter().enumerate() {
        let now = time.unwrap_or(undated);
        let snapshot = read(&path, &catalog)?;
        let assessment = pipeline::assess(&snapshot, now)?;
        let explanation = Explanation::of_collected(&assessment, &args.groups, &Access::default());
        has_group |= !explanation.groups.is_empty();
        let new = timeline.advance(&assessment, &explanation);
        let troubled = Vec::from_iter(timeline.open_findings().iter().map(|finding| finding.group));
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

/// A directory stands for its files if it is the only argument, or if `watch --record` wrote it. Any other directory is
/// one snapshot, such as an unpacked support bundle.
fn snapshot_paths(arguments: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for path in arguments {
        let files = if path.is_dir() {
            files_in(path).with_context(|| path.display().to_string())?
        } else {
            Vec::new()
        };
        let recorded = Vec::from_iter(files.iter().filter(|file| is_recorded(file)).cloned());
        if !recorded.is_empty() {
            paths.extend(recorded);
        } else if arguments.len() > 1 {
            paths.push(path.clone());
        } else {
            fs::metadata(path).with_context(|| path.display().to_string())?;
            ensure!(
                files.len() > 1,
                "{}: diff needs two or more snapshots, or a directory of them",
                path.display()
            );
            paths.extend(files);
        }
    }
    Ok(paths)
}

/// Somebody may have gzipped the files of a recording since.
fn is_recorded(file: &Path) -> bool {
    time_of_file(file)
        .or(time_of_file(&file.with_extension("")))
        .is_some()
}

/// Returns the directory's JSON and YAML files, gzipped or not, sorted by name.
fn files_in(directory: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if !name.starts_with('.')
            && [".json", ".yaml", ".yml", ".gz", ".tgz"]
                .iter()
                .any(|ending| name.ends_with(ending))
        {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

/// A day's recording does not fit in memory, so each file is read twice: here for its time, and later for its groups.
fn in_time_order(paths: Vec<PathBuf>, catalog: &Catalog) -> Result<Vec<(Option<Time>, PathBuf)>> {
    let mut files = Vec::new();
    let mut all = Snapshot::default();
    for path in paths {
        let mut snapshot = read(&path, catalog)?;
        ensure!(
            path.is_file() || path.is_dir(),
            "{}: diff reads each snapshot twice, so save it to a file first",
            path.display()
        );
        files.push((recorded_time(&snapshot).map(|(time, _)| time), path));
        for cluster in snapshot.clusters.drain(..) {
            all.add_cluster(cluster);
        }
    }
    all.check_one_cluster()?;
    if files.iter().all(|(time, _)| time.is_some()) {
        files.sort_by_key(|&(time, _)| time);
    }
    Ok(files)
}

fn read(path: &Path, catalog: &Catalog) -> Result<Snapshot> {
    let mut loader = Loader::new(catalog);
    loader.read_file(path)?;
    loader.finish()
}
