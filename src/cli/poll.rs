//! One poll of a live cluster. It runs `collect`, and passes the result to the same reader as a file.

use anyhow::Result;

use super::load::clock;
use crate::apis::collection::Collection;
use crate::collect::{self, CollectArgs, Target};
use crate::input::{Catalog, Loader};
use crate::model::Snapshot;
use crate::time::Time;

pub struct Poll {
    pub time: Time,
    /// The snapshot, as `collect` would print it.
    pub json: String,
    /// Whether some kind could not be listed for a reason that may be temporary.
    pub has_transient_error: bool,
    pub cluster_uid: Option<String>,
    pub server: String,
}

impl Poll {
    pub fn take(args: &CollectArgs, catalog: &Catalog, target: Target) -> Result<Self> {
        let start = clock();
        let collection: Collection = collect::gather(args, catalog, target)?;
        let time = collection.time(start, clock());
        let has_transient_error = collection
            .unknown
            .iter()
            .any(|(kind, error)| !kind.is_evidence() && !error.is_forbidden());
        Ok(Self {
            time,
            json: collect::to_json(&collection, Some(time)),
            has_transient_error,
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
