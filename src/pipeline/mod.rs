//! The one way from a snapshot to what we know about it. Every command reads the result, and only selects from it.
//!
//! ```text
//! snapshot ─ discover ─▶ groups ─ group the unclaimed Nodes ─ enrich ─ status ─ diagnose ─▶ Assessment
//! ```

mod accept;
mod accept_file;
mod all_rules;
mod assessment;
pub mod catalog;
mod diagnose;
mod discover;
mod disruptions;
mod finalize;
mod input_errors;
mod named;
mod options;
mod overlap;
pub mod plan;
#[cfg(test)]
mod reader_tests;
mod stay;
mod unclaimed;
mod unexamined;

use anyhow::Result;

pub use accept::groups_meant_by;
pub use accept_file::parse as parse_accept_file;
pub use all_rules::all_rules;
pub use assessment::{Assessment, Health};
pub use diagnose::Depth;
pub use discover::groups;
pub use finalize::{retired_status_maps, stores_status_maps};
pub use options::SourceOptions;
pub use stay::why_node_stays;

use crate::input::check_group_count;
use crate::model::Snapshot;
use crate::sources::{SOURCES, Source};
use crate::status::{self, Report};
use crate::time::Time;

/// Assesses the groups of every source, with all their findings.
pub fn assess(snapshot: &Snapshot, now: Time) -> Result<Assessment<'_>> {
    assess_sources(snapshot, SOURCES, Depth::WithNotes, now)
}

/// Assesses the groups of some sources. A hook needs this, because its snapshot has only one source's objects.
pub fn assess_sources<'a>(
    snapshot: &'a Snapshot,
    sources: &[&'static dyn Source],
    depth: Depth,
    now: Time,
) -> Result<Assessment<'a>> {
    let groups = discover::groups(sources, snapshot, now);
    check_group_count(groups.len())?;
    let mut reports: Vec<Report> = groups
        .into_iter()
        .map(|group| status::report(group, now))
        .collect();
    let input_errors = input_errors::all(sources, snapshot);
    let mut findings =
        diagnose::findings(snapshot, sources, &mut reports, &input_errors, depth, now);
    if depth == Depth::WithNotes {
        disruptions::judge_commands(snapshot, &reports, &mut findings, now);
    }
    Ok(Assessment::new(
        snapshot,
        sources,
        reports,
        findings,
        input_errors,
        now,
    ))
}
