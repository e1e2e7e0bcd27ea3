//! Gathers Magnum's and kOps's documents with the `openstack` and `kops` clients.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::Collection;
use super::client::{self, ClientError};
use super::prune::{self, Paths};
use crate::cli::console;
use crate::input;
use crate::kind::Kind;
use crate::source::magnum::index_of;

/// The client's lists leave out why something failed, and each reason costs a call of a second or so.
const MAX_REASONS: usize = 20;

fn openstack(command: &str, arguments: &[&str], paths: &[&str]) -> Result<Value, ClientError> {
    console::progress(&format!("Running openstack {command}…"));
    if arguments
        .iter()
        .any(|argument| argument.is_empty() || argument.starts_with('-'))
    {
        return Err(ClientError::new(format!(
            "a name for `openstack {command}` is empty or looks like a flag"
        )));
    }
    let arguments: Vec<&str> = command
        .split(' ')
        .chain(arguments.iter().copied())
        .chain(["-f", "json"])
        .collect();
    let failed = |error| ClientError {
        summary: format!("`openstack {command}` failed"),
        ..error
    };
    let output = client::run("openstack", &arguments).map_err(|error| {
        if error.detail.is_empty() {
            error
        } else {
            failed(error)
        }
    })?;
    let not_json = |_| {
        ClientError::new(format!(
            "`openstack {command}` printed something other than JSON"
        ))
    };
    Ok(prune::keep(
        serde_json::from_slice(&output).map_err(not_json)?,
        paths,
    ))
}

fn list(command: &str, arguments: &[&str], paths: Paths) -> Result<Vec<Value>, ClientError> {
    match openstack(command, arguments, paths)? {
        Value::Array(rows) => Ok(rows),
        _ => Err(ClientError::new(format!(
            "`openstack {command}` printed something other than a list"
        ))),
    }
}

fn text<'a>(document: &'a Value, key: &str) -> &'a str {
    document[key].as_str().unwrap_or_default()
}

pub fn gather_magnum(collection: &mut Collection, cluster: &str) {
    let listing =
        openstack("coe cluster show", &[cluster], prune::MAGNUM_CLUSTER).and_then(|shown| {
            let rows = list(
                "coe nodegroup list",
                &[text(&shown, "uuid")],
                prune::MAGNUM_GROUP,
            )?;
            // Every cluster has a master group, so an empty list must not pass for all groups being gone.
            if rows.is_empty() {
                return Err(ClientError::new(
                    "Magnum lists no node group, not even the master's",
                ));
            }
            Ok((shown, rows))
        });
    let (cluster, rows) = match listing {
        Ok(listing) => listing,
        Err(error) => return collection.fail(Kind::MagnumGroup, &error),
    };
    collection.add(Kind::MagnumCluster, [&cluster]);
    collection.add(Kind::MagnumGroup, &rows);
    for row in rows.iter().filter(|row| row["role"] != "master") {
        if let Err(error) = gather_node_group(collection, text(&cluster, "uuid"), text(row, "uuid"))
        {
            collection.fail(Kind::StackResource, &error);
        }
    }
}

/// Adds the group's stack whole or not at all, so that a failed call cannot pass for an empty answer.
fn gather_node_group(
    collection: &mut Collection,
    cluster: &str,
    uuid: &str,
) -> Result<(), ClientError> {
    let group = openstack("coe nodegroup show", &[cluster, uuid], prune::MAGNUM_GROUP)?;
    collection.add(Kind::MagnumGroup, [&group]);
    let stack_id = text(&group, "stack_id");
    let stack = openstack("stack show", &[stack_id], prune::STACK)?;
    let mut stacks = vec![stack];
    let mut resources = match list("stack resource list -n 2", &[stack_id], prune::RESOURCE) {
        Ok(resources) => resources,
        // Heat answers 404 if it cannot load one minion's stack, as while a deletion is stuck.
        Err(_) => flat_resources(&mut stacks)?,
    };

    let root = resources
        .iter()
        .find(|row| row["resource_name"] == "kube_minions");
    let minions_stack = root.map_or("", |root| text(root, "physical_resource_id"));
    let has_failed = |row: &&Value| {
        text(row, "resource_status").ends_with("_FAILED")
            && text(row, "stack_name").contains("-kube_minions-")
            && index_of(text(row, "resource_name")).is_some()
    };
    let mut failed: Vec<_> = resources
        .iter()
        .filter(has_failed)
        .map(|row| text(row, "resource_name"))
        .collect();
    failed.sort_unstable();
    let show = |name| {
        openstack(
            "stack resource show",
            &[minions_stack, name],
            prune::RESOURCE,
        )
    };
    let shown = failed
        .into_iter()
        .take(MAX_REASONS)
        .map(show)
        .collect::<Result<Vec<_>, _>>()?;
    resources.extend(shown);
    collection.add(Kind::Stack, &stacks);
    collection.add(Kind::StackResource, &resources);
    Ok(())
}

/// The resources of the group's stack and of its minions stack, which is added to `stacks` for its `refs_map`.
fn flat_resources(stacks: &mut Vec<Value>) -> Result<Vec<Value>, ClientError> {
    let mut resources = stacks
        .first()
        .map(resources_of)
        .transpose()?
        .unwrap_or_default();
    resources.retain(|row| row["resource_name"] == "kube_minions");
    let id = resources
        .first()
        .map_or("", |root| text(root, "physical_resource_id"));
    let mut stack = openstack("stack show", &[id], &[prune::STACK, &["outputs"]].concat())?;
    if let Some(outputs) = stack.get_mut("outputs").and_then(Value::as_array_mut) {
        outputs.retain(|output| output["output_key"] == "refs_map");
    }
    resources.extend(resources_of(&stack)?);
    stacks.push(stack);
    Ok(resources)
}

/// The client's flat list does not say whose it is, so each row is told.
fn resources_of(stack: &Value) -> Result<Vec<Value>, ClientError> {
    let mut rows = list("stack resource list", &[text(stack, "id")], prune::RESOURCE)?;
    for row in rows.iter_mut().filter_map(Value::as_object_mut) {
        row.insert("stack_name".into(), stack["stack_name"].clone());
    }
    Ok(rows)
}

pub fn gather_kops(collection: &mut Collection, cluster: &str, spec: Option<&Path>) {
    match kops_objects(cluster, spec) {
        Ok(objects) => {
            for kind in [Kind::KopsCluster, Kind::InstanceGroup] {
                collection.add(
                    kind,
                    objects
                        .iter()
                        .filter(|object| object["kind"].as_str() == kind.type_name()),
                );
            }
        }
        Err(error) => collection.fail(Kind::InstanceGroup, &error),
    }
    let server_groups = list("server group list --long", &[], prune::SERVER_GROUP);
    for (kind, outcome) in [
        (Kind::ServerGroup, server_groups),
        (Kind::Server, servers(cluster)),
    ] {
        match outcome {
            Ok(rows) => collection.add(kind, &rows),
            Err(error) => collection.fail(kind, &error),
        }
    }
}

fn servers(cluster: &str) -> Result<Vec<Value>, ClientError> {
    let mut rows = list("server list --long", &[], prune::SERVER)?;
    // Client 6.0 reads one page, and no `--limit` means "all" to both it and 10.
    while let Some(last) = rows.last().cloned() {
        let page = list(
            "server list --long --marker",
            &[text(&last, "ID")],
            prune::SERVER,
        )?;
        match page.last() {
            None => break,
            Some(next) if next["ID"] == last["ID"] => {
                return Err(ClientError::new("Nova repeats a page of the servers"));
            }
            Some(_) => rows.extend(page),
        }
    }
    let has_failed = |row: &&Value| {
        row["Status"] == "ERROR"
            && row["Properties"]["k8s"]
                .as_str()
                .is_none_or(|it| it == cluster)
    };
    let failed = rows.iter().filter(has_failed).take(MAX_REASONS);
    let shown = failed.map(|row| openstack("server show", &[text(row, "ID")], prune::SERVER));
    rows.extend(shown.collect::<Result<Vec<_>, _>>()?);
    Ok(rows)
}

/// These live in kOps's state store, not in the cluster.
fn kops_objects(cluster: &str, spec: Option<&Path>) -> Result<Vec<Value>, ClientError> {
    let texts = match spec {
        Some(path) => {
            vec![
                fs::read(path)
                    .map_err(|error| ClientError::new(format!("{}: {error}", path.display())))?,
            ]
        }
        None => {
            let get = |kind| {
                client::run(
                    "kops",
                    &["get", kind, &format!("--name={cluster}"), "-o", "json"],
                )
            };
            vec![get("cluster")?, get("instancegroups")?]
        }
    };
    let mut objects = Vec::new();
    for text in texts {
        let documents = input::documents(&text)
            .map_err(|error| ClientError::new(format!("kOps's objects: {error:#}")))?;
        objects.extend(documents.into_iter().flat_map(|mut document| {
            match document
                .get_mut("items")
                .map(Value::take)
                .unwrap_or(document)
            {
                Value::Array(entries) => entries,
                object => vec![object],
            }
        }));
    }
    let is_own = |object: &Value| match object["kind"].as_str() {
        Some("Cluster") => object["metadata"]["name"] == cluster,
        _ => object["metadata"]["labels"]["kops.k8s.io/cluster"]
            .as_str()
            .is_none_or(|it| it == cluster),
    };
    objects.retain(is_own);
    // Every cluster has a control plane, so none means a wrong name or file, not that all groups are gone.
    if !objects
        .iter()
        .any(|object| object["kind"] == "InstanceGroup")
    {
        return Err(ClientError::new(format!(
            "kOps shows no InstanceGroup of {cluster}"
        )));
    }
    Ok(objects.into_iter().map(pruned_kops_object).collect())
}

/// In v1alpha3 the cloud provider's settings stand under its name, and only the name is kept.
fn pruned_kops_object(object: Value) -> Value {
    let provider = match &object["spec"]["cloudProvider"] {
        Value::Object(providers) => providers
            .iter()
            .find(|(_, set)| !set.is_null())
            .map(|(name, _)| name.clone()),
        other => other.as_str().map(String::from),
    };
    let mut object = prune::keep(object, prune::KOPS);
    if let (Some(provider), Some(Value::Object(spec))) = (provider, object.get_mut("spec")) {
        spec.insert("cloudProvider".into(), provider.into());
    }
    object
}
