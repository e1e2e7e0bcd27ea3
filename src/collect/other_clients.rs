//! Runs the collectors that use other programs than the API server, such as `openstack`, `kops` and `govc`.

use std::thread::{Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::args::CollectArgs;
use super::host::LoggedIn;
use crate::apis::collection::Collection;
use crate::model::Snapshot;
use crate::sources::Collector;

const SLOW_AFTER: Duration = Duration::from_secs(60);

pub struct OtherClients<'a> {
    host: LoggedIn,
    collectors: Vec<&'a dyn Collector>,
}

impl<'a> OtherClients<'a> {
    pub fn new(args: &'a CollectArgs) -> Result<Self> {
        Ok(Self {
            host: LoggedIn::new(args.cloud_config.as_deref())?,
            collectors: args.collectors(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.collectors.is_empty()
    }

    pub fn are_useful_without_cluster(&self) -> bool {
        self.collectors
            .iter()
            .any(|collector| collector.is_useful_without_cluster())
    }

    pub fn read_files(&self) -> Result<Collection> {
        let mut collection = Collection::default();
        for collector in &self.collectors {
            collector.read_files(&self.host, &mut collection)?;
        }
        Ok(collection)
    }

    pub fn gather_groups(&self, collection: &mut Collection) {
        for collector in &self.collectors {
            collector.gather_groups(&self.host, collection);
        }
    }

    pub fn gather_details(&self, collection: &mut Collection, snapshot: &Snapshot) {
        for collector in &self.collectors {
            collector.gather_details(&self.host, collection, snapshot);
        }
    }
}

/// Runs the other clients again and again in a thread, because what they read cannot be watched.
pub struct Poller<'scope, 'env> {
    clients: &'env OtherClients<'env>,
    scope: &'scope Scope<'scope, 'env>,
    interval: Duration,
    running: Option<(Instant, ScopedJoinHandle<'scope, Result<Collection>>)>,
    /// The start of the last run that has finished.
    pub last_finished: Option<Instant>,
    /// Why the last run had no results. For example, the autoscaler was writing its state file.
    failure: Option<String>,
    /// Set to start a run without waiting for the interval.
    pub is_in_a_hurry: bool,
}

impl<'scope, 'env> Poller<'scope, 'env> {
    pub fn new(
        clients: &'env OtherClients<'env>,
        scope: &'scope Scope<'scope, 'env>,
        interval: Duration,
    ) -> Self {
        Self {
            clients,
            scope,
            interval,
            running: None,
            last_finished: None,
            failure: None,
            is_in_a_hurry: false,
        }
    }

    pub fn is_due(&self) -> bool {
        let is_time = self
            .last_finished
            .is_none_or(|start| start.elapsed() >= self.interval);
        !self.clients.is_empty() && self.running.is_none() && (is_time || self.is_in_a_hurry)
    }

    /// `snapshot` is the latest one of the cluster.
    pub fn start(&mut self, snapshot: Snapshot) {
        let clients = self.clients;
        let thread = self.scope.spawn(move || {
            let mut collection = clients.read_files()?;
            clients.gather_groups(&mut collection);
            clients.gather_details(&mut collection, &snapshot);
            Ok(collection)
        });
        (self.running, self.is_in_a_hurry) = (Some((Instant::now(), thread)), false);
    }

    /// Returns the results of a run that has just finished.
    pub fn take_results(&mut self) -> Option<Collection> {
        let (start, thread) = self.running.take_if(|(_, thread)| thread.is_finished())?;
        let outcome = thread
            .join()
            .unwrap_or_else(|_| Err(anyhow!("running a client failed unexpectedly")));
        self.last_finished = Some(start);
        self.failure = outcome.as_ref().err().map(|error| format!("{error:#}"));
        outcome.ok()
    }

    /// Returns why the last results cannot be used.
    pub fn obstacle(&self) -> Option<String> {
        let is_slow = |(start, _): &(Instant, _)| {
            self.last_finished.is_none() || start.elapsed() > SLOW_AFTER
        };
        if self.running.as_ref().is_some_and(is_slow) {
            return Some(
                "the client of another source, such as openstack, has not answered".into(),
            );
        }
        self.failure.clone()
    }
}
