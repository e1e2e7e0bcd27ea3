//! A cluster at one moment, as a snapshot and as the JSON that `collect` prints.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::json;
use super::selection::Selection;
use crate::apis::collection::{ClientError, Collection};
use crate::apis::kubernetes::NODE;
use crate::cluster::{Store, Subscription, is_limited_by_namespace};
use crate::input::{Catalog, Loader};
use crate::model::{Kind, Snapshot};
use crate::pipeline::{self, Assessment};
use crate::sources::SOURCES;
use crate::time::Time;

pub struct Reading {
    pub time: Time,
    /// The error is that of an object which cannot be decoded, and which any group may depend on.
    pub snapshot: Result<Snapshot>,
    /// The lists of the API server's kinds are empty here. Their objects are in `lines`, if the store keeps JSON.
    pub collection: Collection,
    lines: BTreeMap<&'static Kind, Vec<Arc<str>>>,
}

/// The part of a store that a reading is made from.
pub struct Contents<'a> {
    pub store: &'a Store,
    pub subscriptions: Vec<&'a Subscription>,
    pub selection: &'a Selection,
}

impl Reading {
    /// `collection` has what does not come from the store.
    pub fn new(
        mut collection: Collection,
        contents: Option<Contents>,
        catalog: &Catalog,
        time: Time,
    ) -> Self {
        let mut loader = Loader::new(catalog);
        let mut lines: BTreeMap<_, Vec<_>> = BTreeMap::new();
        if let Some(Contents {
            store,
            subscriptions,
            selection,
        }) = contents
        {
            for subscription in subscriptions {
                let (kind, Some(table)) = (subscription.kind, store.table(subscription)) else {
                    continue;
                };
                if let Some(error) = table.failure() {
                    collection.mark_unknown(kind, error);
                    continue;
                }
                collection.lists.entry(kind).or_default();
                for (_, item) in table
                    .items
                    .iter()
                    .filter(|(id, _)| selection.keeps(kind, id))
                {
                    if let Some(record) = &item.record {
                        loader.add(record.clone());
                    }
                    if let Some(line) = &item.line {
                        lines.entry(kind).or_default().push(Arc::clone(line));
                    }
                }
            }
            collection.selected_groups = selection.groups().to_vec();
        }
        if collection.namespace.is_some() && is_of_tenant(&collection, loader.snapshot()) {
            collection
                .unknown
                .retain(|kind, error| is_limited_by_namespace(kind) || !error.is_forbidden());
        }
        // The reader takes the rest as it would from a saved snapshot, so both give the same result.
        let outcome = json::read(&collection, Some(time), &mut loader);
        Self {
            time,
            snapshot: outcome.and_then(|()| loader.finish()),
            collection,
            lines,
        }
    }

    pub fn snapshot(&self) -> Result<&Snapshot> {
        self.snapshot.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    pub fn assess(&self) -> Result<Assessment<'_>> {
        pipeline::assess(self.snapshot()?, self.time)
    }

    /// `gap_since` is for a recording: it is the time since which changes may be missing from it.
    pub fn to_json(&self, gap_since: Option<Time>) -> String {
        let mut collection = self.collection.clone();
        for (kind, lines) in &self.lines {
            collection
                .lists
                .entry(kind)
                .or_default()
                .extend_from_slice(lines);
        }
        collection.gap_since = gap_since;
        json::to_json(&collection, Some(self.time))
    }

    /// Whether the account looks like that of a tenant who has not given `-n`.
    pub fn suggests_namespace(&self) -> bool {
        let is_forbidden = |kind| {
            self.collection
                .unknown
                .get(kind)
                .is_some_and(ClientError::is_forbidden)
        };
        let mut group_kinds = SOURCES
            .iter()
            .filter_map(|source| source.inputs().group_kind);
        self.collection.namespace.is_none()
            && is_forbidden(&NODE)
            && group_kinds.any(|kind| is_limited_by_namespace(kind) && is_forbidden(kind))
    }

    /// Whether some kind could not be listed for a reason that may be temporary.
    pub fn has_transient_error(&self) -> bool {
        let mut unknown = self.collection.unknown.iter();
        unknown.any(|(kind, error)| !kind.is_evidence() && !error.is_forbidden())
    }
}

/// Whether the Nodes are forbidden or left out, and the account sees no group that needs them. With `-n`, what such an
/// account may not read outside its namespace is no fault of the input.
fn is_of_tenant(collection: &Collection, snapshot: &Snapshot) -> bool {
    let group_kinds = SOURCES
        .iter()
        .filter_map(|source| source.inputs().group_kind);
    let mut elsewhere = group_kinds.filter(|kind| !is_limited_by_namespace(kind));
    let has_objects = |kind| {
        snapshot.coverage.has_objects(kind)
            || collection
                .lists
                .get(kind)
                .is_some_and(|own| !own.is_empty())
    };
    let has_nodes = collection
        .unknown
        .get(&NODE)
        .map_or(collection.lists.contains_key(&NODE), |error| {
            !error.is_forbidden()
        });
    !has_nodes && !elsewhere.any(has_objects)
}
