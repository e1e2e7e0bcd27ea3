//! Which kinds to list, and in what order.
//!
//! The lists are not taken at the same instant, so owners are listed before the objects that they own. A group that is
//! created between two lists is then left out, and never appears without its Nodes.

use std::thread;

use super::api::Api;
use super::evidence;
use super::selection::Selection;
use crate::apis::collection::{ClientError, Collection, ListQuery};
use crate::apis::kubernetes::{NODE, STATUS_MAP};
use crate::console;
use crate::model::Kind;
use crate::pipeline::catalog;
use crate::sources::{SOURCES, Source};

/// Lists the kinds whose objects are groups, and returns the sources that the cluster may have.
pub fn gather_groups(api: &Api, collection: &mut Collection) -> Vec<&'static dyn Source> {
    console::progress("Collecting node groups…");
    let (mut present, mut unused) = (Vec::new(), Vec::new());
    thread::scope(|scope| {
        let mut lists = Vec::new();
        for &source in SOURCES {
            if let Some(kind) = source.inputs().group_kind_in_cluster() {
                let groups = scope.spawn(move || api.list_if_served(kind, &ListQuery::default()));
                let has_root = scope.spawn(move || has_root_objects(api, source));
                lists.push((source, kind, groups, has_root));
            }
        }
        for (source, kind, groups, has_root) in lists {
            let outcome = groups.join().unwrap_or_else(|_| {
                Err(ClientError::new(
                    "listing failed because of an internal error",
                ))
            });
            let has_root = has_root.join().unwrap_or_default();
            let is_present = match &outcome {
                Ok(objects) => objects.is_some() || has_root == Some(true),
                Err(error) => source.hook().is_some() || !error.is_forbidden(),
            };
            if is_present {
                present.push(source);
            }
            let groups = outcome.map(Option::unwrap_or_default);
            if groups.as_ref().is_ok_and(Vec::is_empty) && has_root == Some(false) {
                unused.push(source.name());
            }
            collection.add_lines(kind, groups);
        }
    });
    // Skip the sources that are installed but unused. For example, every Deckhouse cluster serves Cluster API's kinds,
    // and each kind that we list starts kubectl once.
    if present.iter().any(|&source| has_groups(collection, source)) {
        present.retain(|source| !unused.contains(&source.name()));
    }
    present
}

fn has_groups(collection: &Collection, source: &dyn Source) -> bool {
    source
        .inputs()
        .group_kind
        .and_then(|kind| collection.lists.get(kind))
        .is_some_and(|groups| !groups.is_empty())
}

/// Returns whether the source has objects of its root kind, apart from its groups. None means that this is unknown.
fn has_root_objects(api: &Api, source: &dyn Source) -> Option<bool> {
    let inputs = source.inputs();
    let kind = inputs.shortcuts.root_kind?;
    if Some(kind) == inputs.group_kind {
        return Some(false);
    }
    let objects = api.list(kind, &ListQuery::default()).ok()?;
    Some(!objects.is_empty())
}

/// Lists the status ConfigMaps. This must run before the groups are listed, because a ConfigMap whose group is not in
/// the snapshot gets deleted.
pub fn gather_status_maps(api: &Api, collection: &mut Collection) {
    collection.add_lines(&STATUS_MAP, api.list(&STATUS_MAP, &ListQuery::default()));
}

pub fn gather_members(
    api: &Api,
    collection: &mut Collection,
    present: &[&dyn Source],
    selection: &Selection,
) {
    console::progress("Collecting Nodes and Machines…");
    let mut kinds = vec![&NODE];
    for source in present.iter().filter(|&&source| selection.includes(source)) {
        kinds.extend(
            source
                .inputs()
                .cluster_kinds
                .iter()
                .filter(|&&kind| Some(kind) != source.inputs().group_kind),
        );
    }
    kinds.extend(kinds_without_group_kind());
    let mut queries: Vec<_> = kinds
        .iter()
        .map(|&kind| {
            (
                kind,
                ListQuery {
                    label_selector: selection.label_selector(kind),
                    ..ListQuery::default()
                },
            )
        })
        .collect();
    queries.extend(evidence::first_queries());
    thread::scope(|scope| {
        let namespace = scope.spawn(|| {
            api.kubectl
                .get_object("/api/v1/namespaces/kube-system", "Namespace")
        });
        let server_time = scope.spawn(|| api.kubectl.server_time());
        api.list_side_by_side(collection, &queries);
        collection.server_time = server_time.join().unwrap_or_default();
        if let Ok(Ok(namespace)) = namespace.join() {
            collection.cluster_uid = namespace["metadata"]["uid"].as_str().map(String::from);
        }
    });
    collection.destination = api.kubectl.destination.clone();
}

/// Lists the Nodes' owners again after the Nodes, because a Node whose owner is not in the snapshot would be reported
/// as an orphan.
pub fn gather_node_owners(api: &Api, collection: &mut Collection) {
    for kind in kinds_without_group_kind()
        .into_iter()
        .filter(|kind| !kind.is_evidence())
    {
        collection.lists.remove(kind);
        collection.unknown.remove(kind);
        collection.add_lines(kind, api.list(kind, &ListQuery::default()));
    }
}

/// Returns the kinds of the systems that have no object for a group. Any cluster may have these kinds.
fn kinds_without_group_kind() -> Vec<&'static Kind> {
    let systems = catalog::all_inputs().filter(|inputs| inputs.group_kind.is_none());
    systems
        .flat_map(|inputs| inputs.cluster_kinds)
        .copied()
        .collect()
}
