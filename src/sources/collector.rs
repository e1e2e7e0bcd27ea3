//! The optional part of a source that collects what the Kubernetes API does not serve.

use anyhow::Result;

use super::flags::Flags;
use crate::apis::collection::{Collection, Host};
use crate::model::Snapshot;

/// `collect` calls `read_files`, `gather_groups` and `gather_details` in that order.
pub trait Collector: Send + Sync {
    /// Whether the user has given any of the collector's options. If not, no other method is called.
    fn is_requested(&self) -> bool;

    /// Whether a snapshot is worth printing even if the Kubernetes API server does not answer.
    fn is_useful_without_cluster(&self) -> bool {
        false
    }

    /// Reads the user's files, before any request is made. An error ends the command.
    fn read_files(&self, _host: &dyn Host, _collection: &mut Collection) -> Result<()> {
        Ok(())
    }

    /// Gathers the groups and their machines, before the Nodes are listed.
    fn gather_groups(&self, _host: &dyn Host, _collection: &mut Collection) {}

    /// Gathers what depends on the Nodes. `snapshot` has everything that was collected so far.
    fn gather_details(&self, _host: &dyn Host, _collection: &mut Collection, _snapshot: &Snapshot) {
    }
}

impl Flags<dyn Collector> {
    pub fn of_collector<Options: clap::Args + Collector + 'static>() -> Self {
        Self {
            add_to: Options::augment_args,
            parse: |matches| Ok(Box::new(Options::from_arg_matches(matches)?)),
        }
    }
}
