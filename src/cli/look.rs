//! One look at a live cluster: `collect`, and then the same reader as for a file.

use anyhow::Result;

use super::load::clock;
use crate::apis::collection::Collection;
use crate::collect::{self, CollectArgs, Target};
use crate::input::{Catalog, Loader};
use crate::model::Snapshot;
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
