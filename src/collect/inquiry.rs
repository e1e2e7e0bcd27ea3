//! Lists what a question wants, a few requests at a time, and keeps track of the nodes whose Pods are all there.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::evidence::pods_on;
use super::question::Wanted;
use crate::apis::kubernetes::POD;
use crate::cluster::{Store, Subscription};
use crate::console;
use crate::model::ListedPods;
use crate::text::counted;

/// An API server that cannot answer from its cache reads every Pod for each of these requests.
const PARALLEL_REQUESTS: usize = 6;
/// One list of all Pods costs less than a request for each of this many nodes, or for most nodes of a smaller cluster.
const MAX_SINGLE_NODES: usize = 500;
const ALWAYS_SINGLE_NODES: usize = 50;

#[derive(Default)]
pub struct Inquiry {
    /// The nodes whose Pods we have asked for.
    nodes: BTreeSet<String>,
    pub subscriptions: BTreeSet<Subscription>,
}

impl Inquiry {
    /// Returns false if all that is wanted has been asked for already.
    pub fn extend(&mut self, wanted: Wanted, cluster_size: usize) -> bool {
        let before = self.subscriptions.clone();
        self.subscriptions.extend(wanted.lists);
        if !self.subscriptions.contains(&Subscription::all(&POD)) {
            let asked = self.nodes.len();
            self.nodes.extend(wanted.nodes);
            // Each round doubles the number of nodes, so that a full cluster takes only a few rounds.
            let limit = if self.nodes.len() > asked {
                0
            } else {
                asked + asked.max(PARALLEL_REQUESTS)
            };
            for name in wanted.other_nodes {
                if self.nodes.len() < limit {
                    self.nodes.insert(name);
                }
            }
            if wanted.all_pods
                || self.nodes.len()
                    > (cluster_size / 2).clamp(ALWAYS_SINGLE_NODES, MAX_SINGLE_NODES)
            {
                self.subscriptions
                    .retain(|subscription| *subscription.kind != POD);
                self.subscriptions.insert(Subscription::all(&POD));
            } else {
                self.subscriptions
                    .extend(self.nodes.iter().map(|name| pods_on(name)));
            }
        }
        self.subscriptions != before
    }

    /// Returns when every list has ended. After one list of Pods has failed, no more are started.
    pub fn list(&self, store: &mut Store) {
        let start = Instant::now();
        loop {
            let (listed, mut unlisted): (Vec<_>, Vec<_>) = self
                .subscriptions
                .iter()
                .partition(|subscription| store.table(subscription).is_some());
            if listed
                .iter()
                .any(|&own| *own.kind == POD && has_failed(store, own))
            {
                unlisted.retain(|subscription| *subscription.kind != POD);
            }
            let Some(next) = unlisted.first() else {
                return;
            };
            console::progress(&if *next.kind == POD && next.query != Default::default() {
                let done = listed
                    .iter()
                    .filter(|subscription| *subscription.kind == POD)
                    .count();
                format!(
                    "Collecting Pods: {done} of {}…",
                    counted(self.nodes.len().max(1), "node")
                )
            } else {
                format!(
                    "Collecting all {} ({}s)…",
                    next.kind.plural,
                    start.elapsed().as_secs()
                )
            });
            store.subscribe(unlisted.into_iter().take(PARALLEL_REQUESTS));
            store.start_next_batch();
            store.receive(Instant::now() + Duration::from_secs(1));
        }
    }

    fn is_listed(&self, store: &Store, subscription: &Subscription) -> bool {
        self.subscriptions.contains(subscription)
            && store.table(subscription).is_some()
            && !has_failed(store, subscription)
    }

    pub fn has_all_pods(&self, store: &Store) -> bool {
        self.is_listed(store, &Subscription::all(&POD))
    }

    pub fn listed_pods(&self, store: &Store) -> ListedPods {
        ListedPods {
            all: self.has_all_pods(store),
            nodes: self
                .nodes
                .iter()
                .filter(|name| self.is_listed(store, &pods_on(name)))
                .cloned()
                .collect(),
        }
    }
}

fn has_failed(store: &Store, subscription: &Subscription) -> bool {
    store
        .table(subscription)
        .is_some_and(|table| table.failure().is_some())
}
