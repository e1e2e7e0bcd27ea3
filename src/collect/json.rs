//! A collection as the JSON of a collected snapshot, and back.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use crate::apis::collection::Collection;
use crate::console;
use crate::input::{Catalog, FORMAT_VERSION, Loader};
use crate::model::{Gap, Record};
use crate::time::{self, Time};

pub fn warn_of_unknown_kinds(collection: &Collection) {
    for (kind, error) in &collection.unknown {
        console::warn(&format!("{} unknown: {error}", kind.plural));
    }
}

/// Prints one object on each line, which is compact and still works with grep and diff.
pub fn to_json(collection: &Collection, time: Option<Time>) -> String {
    let unknown: BTreeMap<_, _> = collection
        .unknown
        .iter()
        .map(|(kind, error)| (kind.binding, &error.summary))
        .collect();
    let mut members = vec![
        format!("\"formatVersion\": {FORMAT_VERSION}"),
        format!("\"collectedAt\": {}", json!(time.map(time::format))),
        format!("\"unknown\": {}", json!(unknown)),
    ];
    let context = &collection.context;
    if context.is_some() || collection.cluster_uid.is_some() || collection.access.is_some() {
        let cluster =
            json!({"context": context, "uid": collection.cluster_uid, "access": collection.access});
        members.push(format!("\"cluster\": {cluster}"));
    }
    if !collection.selected_groups.is_empty() {
        members.push(format!(
            "\"selectedGroups\": {}",
            json!(collection.selected_groups)
        ));
    }
    if let Some(namespace) = &collection.namespace {
        members.push(format!("\"selectedNamespace\": {}", json!(namespace)));
    }
    if let Some(pods) = &collection.listed_pods {
        members.push(format!("\"listedPods\": {}", json!(pods)));
    }
    if let Some(since) = collection.gap_since {
        members.push(format!("\"gapSince\": {}", json!(time::format(since))));
    }
    if !collection.omissions.is_empty() {
        members.push(format!("\"omitted\": {}", json!(collection.omissions)));
    }
    let mut add_list = |key: &str, objects: &[Arc<str>]| {
        let lines = if objects.is_empty() {
            String::new()
        } else {
            format!("\n    {}\n  ", objects.join(",\n    "))
        };
        members.push(format!("\"{key}\": [{lines}]"));
    };
    for (kind, objects) in &collection.lists {
        add_list(kind.binding, objects);
    }
    if !collection.documents.is_empty() {
        add_list("documents", &collection.documents);
    }
    format!("{{\n  {}\n}}\n", members.join(",\n  "))
}

pub fn read(collection: &Collection, time: Option<Time>, loader: &mut Loader) -> Result<()> {
    loader.read("the client's output", to_json(collection, time).as_bytes())
}

/// Adds the collection to a hook's snapshot. If a client printed something unreadable, its kinds become unknown, so
/// that the hook still exits 0 and reports its groups as skipped.
pub fn load_into(collection: &Collection, catalog: &Catalog, loader: &mut Loader) -> Result<()> {
    warn_of_unknown_kinds(collection);
    for (&kind, error) in &collection.unknown {
        loader.add(Record::Unknown(kind, Gap::new(error.cause, &error.summary)));
    }
    if collection.lists.is_empty() && collection.documents.is_empty() {
        return Ok(());
    }
    let mut trial = Loader::new(catalog);
    let Err(error) = read(collection, None, &mut trial).and_then(|()| trial.finish()) else {
        return read(collection, None, loader);
    };
    for &kind in collection.lists.keys() {
        loader.add(Record::Unknown(kind, format!("{error:#}").into()));
    }
    Ok(())
}
