//! Which kinds to list, and in what order.
//!
//! Lists are not taken at one instant. So whatever owns something is listed before it: a group that is created
//! in between is left out, and is never seen without its Nodes.

use std::thread;

use super::api::Api;
use crate::console;
use crate::model::Kind;
use crate::sources::collection::{Cluster, Collection, Query};
use crate::sources::kubernetes::{NODE, STATUS_MAP};
use crate::sources::{SOURCES, Source};

/// Lists the kinds whose objects are groups, and returns the sources that the cluster may have.
pub fn gather_groups(api: &Api, collection: &mut Collection) -> Vec<&'static Source> {
    let mut present = Vec::new();
    for &source in SOURCES {
        let Some(kind) = source
            .group_kind
            .filter(|kind| source.cluster_kinds.contains(kind))
        else {
            continue;
        };
        console::progress(&format!("Collecting {}…", kind.plural));
        let outcome = api.list_if_served(kind, &Query::default());
        if !matches!(outcome, Ok(None)) {
            present.push(source);
        }
        collection.add_lines(kind, outcome.map(Option::unwrap_or_default));
    }
    present
}

/// A status ConfigMap whose group is not in the snapshot gets deleted, so these go before the groups too.
pub fn gather_status_maps(api: &Api, collection: &mut Collection) {
    collection.add_lines(&STATUS_MAP, api.list(&STATUS_MAP, &Query::default()));
}

pub fn gather_members(api: &Api, collection: &mut Collection, present: &[&Source]) {
    console::progress("Collecting Nodes and Machines…");
    // A source whose groups are made of Nodes takes a Node without its other objects for an orphan.
    let mut with_nodes = vec![&NODE];
    with_nodes.extend(
        SOURCES
            .iter()
            .filter(|source| source.group_kind.is_none())
            .flat_map(|source| source.cluster_kinds),
    );
    let mut sequences: Vec<Vec<&'static Kind>> = vec![with_nodes];
    for source in present {
        sequences.extend(
            source
                .cluster_kinds
                .iter()
                .filter(|&&kind| Some(kind) != source.group_kind)
                .map(|&kind| vec![kind]),
        );
    }
    let list_in_turn = |kinds: &[&'static Kind]| {
        Vec::from_iter(
            kinds
                .iter()
                .map(|&kind| (kind, api.list(kind, &Query::default()))),
        )
    };
    thread::scope(|scope| {
        let cluster_uid = scope.spawn(|| {
            api.kubectl
                .get_object("/api/v1/namespaces/kube-system", "Namespace")
        });
        let threads: Vec<_> = sequences
            .iter()
            .map(|kinds| scope.spawn(|| list_in_turn(kinds)))
            .collect();
        for (kind, outcome) in threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_default())
        {
            collection.add_lines(kind, outcome);
        }
        if let Ok(Ok(namespace)) = cluster_uid.join() {
            collection.cluster_uid = namespace["metadata"]["uid"].as_str().map(String::from);
        }
    });
    collection.context.clone_from(&api.kubectl.context);
}
