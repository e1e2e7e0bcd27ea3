//! Builds a snapshot map by running the user's own clients.

mod access;
mod api;
mod args;
mod children;
mod client;
mod discovery;
mod evidence;
mod kubectl;
mod kubernetes;
mod login;
mod selection;

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde_json::json;

pub use args::{CollectArgs, Grouping, Target};
pub use children::stop_all as stop_clients;
pub use client::ThisMachine;
pub use login::{CLOUD_CONFIG_VARIABLE, LoggedIn};

use crate::apis::collection::{ClientError, Collection, Destination};
use crate::apis::kubernetes::NODE;
use crate::input::{Catalog, FORMAT_VERSION, Loader};
use crate::model::{Gap, Node, ReadFailure, Record, Snapshot};
use crate::time::{self, Time};
use crate::{console, pipeline};
use api::Api;
use kubectl::Kubectl;
use selection::Selection;

/// Returns true if a retry cannot help, as when a client is not installed or the kubeconfig lacks the context.
pub fn is_fault_of_settings(error: &anyhow::Error) -> bool {
    match error.downcast_ref::<ClientError>() {
        Some(error) => error.cause == ReadFailure::BadSettings,
        None => error.root_cause().is::<std::io::Error>(),
    }
}

pub fn destination(args: &CollectArgs, context: Option<&str>) -> Result<Destination> {
    Ok(Kubectl::new(&args.all_kubectl_flags(context))?.destination())
}

pub fn all_contexts(args: &CollectArgs) -> Result<Vec<String>> {
    let names = Kubectl::new(&args.all_kubectl_flags(None))?.run(&[
        "config",
        "get-contexts",
        "-o",
        "name",
    ])?;
    let contexts: Vec<String> = String::from_utf8_lossy(&names)
        .lines()
        .map(String::from)
        .collect();
    ensure!(!contexts.is_empty(), "the kubeconfig has no context");
    Ok(contexts)
}

pub fn gather(args: &CollectArgs, catalog: &Catalog, target: Target) -> Result<Collection> {
    let host = LoggedIn::new(args.cloud_config.as_deref())?;
    let mut collection = Collection::default();
    let collectors = args.collectors();
    for collector in &collectors {
        collector.read_files(&host, &mut collection)?;
    }
    let api = match Kubectl::new(&args.all_kubectl_flags(target.context))
        .and_then(|kubectl| Api::connect(kubectl, catalog))
    {
        Ok(api) => Some(api),
        Err(error)
            if collectors
                .iter()
                .any(|collector| collector.is_useful_without_cluster()) =>
        {
            collection.mark_unknown(&NODE, error);
            None
        }
        Err(error) => return Err(error.into()),
    };
    let mut present = Vec::new();
    if let Some(api) = &api {
        collection.access = Some(args.access());
        collection.omissions = api.unread_apis();
        present = kubernetes::gather_groups(api, &mut collection);
        let has_own_status = present
            .iter()
            .any(|source| source.hook().is_some() && !pipeline::stores_status_maps(*source));
        if !collectors.is_empty() || !has_own_status {
            kubernetes::gather_status_maps(api, &mut collection);
        }
    }
    for collector in &collectors {
        collector.gather_groups(&host, &mut collection);
    }
    if let Some(api) = &api {
        let selection = Selection::new(&mut collection, &present, target.groups);
        kubernetes::gather_members(api, &mut collection, &present, &selection);
    }
    // The snapshot is printed even if it cannot be decoded. The command that loads it later will report the error.
    if let Ok(snapshot) = to_snapshot(&collection, catalog) {
        if !snapshot.selected_groups.is_empty() && selection::needs_whole_cluster(&snapshot) {
            return gather(
                args,
                catalog,
                Target {
                    groups: &[],
                    ..target
                },
            );
        }
        if let Some(api) = &api {
            if snapshot.all::<Node>().any(|node| !node.owners.is_empty()) {
                kubernetes::gather_node_owners(api, &mut collection);
            }
            evidence::gather(api, &mut collection, &snapshot);
        }
        for collector in &collectors {
            collector.gather_details(&host, &mut collection, &snapshot);
        }
    }
    if collection.lists.is_empty() {
        let first = collection
            .unknown
            .get(&NODE)
            .map(|error| format!(": {error}"));
        bail!("nothing could be collected{}", first.unwrap_or_default());
    }
    Ok(collection)
}

fn to_snapshot(collection: &Collection, catalog: &Catalog) -> Result<Snapshot> {
    let mut loader = Loader::new(catalog);
    loader.read(CLIENT_OUTPUT, to_json(collection, None).as_bytes())?;
    loader.finish()
}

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
    let context = &collection.destination.context;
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
    if !collection.omissions.is_empty() {
        members.push(format!("\"omitted\": {}", json!(collection.omissions)));
    }
    let mut add_list = |key: &str, objects: &[String]| {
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

const CLIENT_OUTPUT: &str = "the client's output";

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
    let Err(error) = to_snapshot(collection, catalog) else {
        return loader.read(CLIENT_OUTPUT, to_json(collection, None).as_bytes());
    };
    for &kind in collection.lists.keys() {
        loader.add(Record::Unknown(kind, format!("{error:#}").into()));
    }
    Ok(())
}
