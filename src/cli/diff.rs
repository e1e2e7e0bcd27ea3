//! The command `diff`.

use anyhow::{Result, ensure};
use serde_json::json;

use super::live_args::{DiffArgs, ReportFormat};
use super::load::recorded_time;
use super::outcome::Outcome;
use crate::explain::Explanation;
use crate::input::Loader;
use crate::live::changes::Timeline;
use crate::model::{Access, Snapshot};
use crate::output::{changes, markdown, pretty};
use crate::pipeline::catalog;
use crate::text::printable;
use crate::{console, pipeline, time};

pub fn run(args: &DiffArgs) -> Result<Outcome> {
    let catalog = catalog::with_evidence(args.grouping.label.as_deref());
    let read = |path| -> Result<Snapshot> {
        let mut loader = Loader::new(&catalog);
        loader.read_file(path)?;
        loader.finish()
    };
    // A day's recording does not fit in memory, so each file is read twice: first for its time, and then for its
    // groups.
    let mut files = Vec::new();
    let mut all = Snapshot::default();
    for path in &args.files {
        let mut snapshot = read(path)?;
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

    let undated = args.now.unwrap_or_else(super::load::clock);
    let (mut timeline, mut changes, mut has_group) = (Timeline::default(), Vec::new(), false);
    for (number, (time, path)) in files.into_iter().enumerate() {
        let now = time.unwrap_or(undated);
        let snapshot = read(path)?;
        let assessment = pipeline::assess(&snapshot, now)?;
        let explanation = Explanation::of_collected(&assessment, &args.groups, &Access::default());
        has_group |= !explanation.groups.is_empty();
        let new = timeline.advance(&assessment, &explanation);
        if number > 0 {
            changes.extend(new);
        }
    }
    ensure!(
        has_group || args.groups.is_empty(),
        "none of the snapshots has a group named {:?}",
        args.groups.join(" or ")
    );

    let open = timeline.open_findings();
    let notes = open.iter().map(|(group, name, since)| {
        format!(
            "{group}: {name} has not ended; first seen at {}",
            time::format(*since)
        )
    });
    console::print(&match args.output {
        ReportFormat::Json => {
            let open = open.iter().map(|(group, name, since)| json!({"group": group, "name": name, "firstSeen": time::format(*since)}));
            pretty(&json!({"changes": changes, "openFindings": Vec::from_iter(open)}))?
        }
        _ if changes.is_empty() => String::new(),
        ReportFormat::Text => changes
            .iter()
            .map(changes::line)
            .chain(notes.map(|note| format!("{}\n", printable(&note))))
            .collect(),
        ReportFormat::Markdown => {
            changes::markdown(&changes)
                + &String::from_iter(notes.map(|note| format!("\n{}\n", markdown::escaped(&note))))
        }
    })?;
    Ok(Outcome::clean_if(changes.is_empty()))
}
