//! One look at a live cluster: `collect`, and then the same reader as for a file.

use anyhow::Result;

use super::load::clock;
use crate::apis::collection::Collection;
use crate::collect::{self, CollectArgs, Target};
use crate::explain::{Explanation, TimeSource, explain};
use crate::input::{self, Catalog, Loader};
use crate::model::Snapshot;
use crate::pipeline;
use crate::sources;
use crate::status::Report;
use crate::time::Time;

pub struct Look {
    pub time: Time,
    /// As `collect` would print it.
    pub json: String,
    /// Whether some kind failed for a reason that may pass.
    pub has_passing_fault: bool,
    pub cluster_uid: Option<String>,
    pub server: String,
}

impl Look {
    pub fn take(args: &CollectArgs, catalog: &Catalog, target: Target) -> Result<Self> {
        let time = clock();
        let collection: Collection = collect::gather(args, catalog, target)?;
        let has_passing_fault = collection
            .unknown
            .iter()
            .any(|(kind, error)| !kind.is_evidence() && !error.is_forbidden());
        Ok(Self {
            time,
            json: collect::to_json(&collection, Some(time)),
            has_passing_fault,
            cluster_uid: collection.cluster_uid,
            server: collection.destination.server,
        })
    }

    pub fn snapshot(&self, catalog: &Catalog) -> Result<Snapshot> {
        let mut loader = Loader::new(catalog);
        loader.read("the cluster", self.json.as_bytes())?;
        loader.finish()
    }
}

pub fn reports(snapshot: &Snapshot, now: Time) -> Result<Vec<Report<'_>>> {
    let groups = pipeline::groups(sources::SOURCES, snapshot, now);
    input::check_group_count(groups.len())?;
    Ok(pipeline::diagnosed_reports(snapshot, groups, now))
}

/// For a command that follows groups over time, to which a group that is not there yet is no error.
pub fn explain_present<'a>(
    snapshot: &'a Snapshot,
    reports: &'a [Report<'a>],
    names: &[String],
    now: Time,
) -> Result<Explanation<'a>> {
    let present: Vec<String> = names
        .iter()
        .filter(|name| reports.iter().any(|report| report.group.is_called(name)))
        .cloned()
        .collect();
    let reports = if present.is_empty() && !names.is_empty() {
        &[]
    } else {
        reports
    };
    explain(
        pipeline::subject(snapshot, reports, now, TimeSource::Collected),
        &present,
    )
}
