//! Builds a snapshot map by running the user's own clients.

mod api;
mod children;
mod client;
mod evidence;
mod kubectl;
mod kubernetes;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

pub use client::ThisMachine;

use crate::console;
use crate::input::{Catalog, FORMAT_VERSION, Loader};
use crate::model::{Record, Snapshot};
use crate::sources::collection::Collection;
use crate::sources::kubernetes::{NODE, STATUS_MAP};
use crate::sources::{kops, magnum, vsphere};
use crate::time::{self, Time};
use api::Api;
use kubectl::Kubectl;

#[derive(clap::Args)]
pub struct CollectArgs {
    /// Also gather this Magnum cluster's node groups
    #[arg(long, value_name = "NAME_OR_UUID", conflicts_with = "kops_cluster")]
    pub magnum_cluster: Option<String>,
    /// Also gather this kOps cluster's instance groups and servers
    #[arg(long, value_name = "NAME")]
    pub kops_cluster: Option<String>,
    /// Take the Cluster and InstanceGroups from this JSON or YAML file, instead of running kops
    #[arg(long, value_name = "FILE", requires = "kops_cluster")]
    pub kops_spec: Option<PathBuf>,
    /// Add the vSphere autoscaler's config or state file, less its secrets; repeat for both
    #[arg(long = "vsphere-file", value_name = "FILE")]
    pub vsphere_files: Vec<PathBuf>,
    /// Also ask govc for the power state and addresses of the vSphere groups' VMs
    #[arg(long)]
    pub vcenter: bool,
    /// Passed to kubectl
    #[arg(last = true, value_name = "KUBECTL_FLAGS")]
    pub kubectl_flags: Vec<OsString>,
}

impl CollectArgs {
    fn uses_openstack(&self) -> bool {
        self.magnum_cluster.is_some() || self.kops_cluster.is_some()
    }
}

pub fn gather(args: &CollectArgs, catalog: &Catalog) -> Result<Collection> {
    let mut collection = Collection::default();
    for path in &args.vsphere_files {
        vsphere::collect::add_file(&ThisMachine, &mut collection, path)?;
    }
    let api = match Kubectl::new(&args.kubectl_flags)
        .and_then(|kubectl| Api::connect(kubectl, catalog))
    {
        Ok(api) => Some(api),
        // OpenStack still has much to tell about a cluster whose API server is down.
        Err(error) if args.uses_openstack() => {
            collection.mark_unknown(&NODE, error);
            None
        }
        Err(error) => return Err(error.into()),
    };
    let mut present = Vec::new();
    if let Some(api) = &api {
        present = kubernetes::gather_groups(api, &mut collection);
        let has_own_status = present
            .iter()
            .any(|source| source.hook.is_some() && !source.watches(&STATUS_MAP));
        if args.uses_openstack() || !args.vsphere_files.is_empty() || !has_own_status {
            kubernetes::gather_status_maps(api, &mut collection);
        }
    }
    if let Some(cluster) = &args.magnum_cluster {
        magnum::collect::gather(&ThisMachine, &mut collection, cluster);
    }
    if let Some(cluster) = &args.kops_cluster {
        kops::collect::gather(
            &ThisMachine,
            &mut collection,
            cluster,
            args.kops_spec.as_deref(),
        );
    }
    if let Some(api) = &api {
        kubernetes::gather_members(api, &mut collection, &present);
        // A snapshot that we cannot read ourselves is still printed, for the reader to say what is wrong with it.
        if let Ok(snapshot) = to_snapshot(&collection, catalog) {
            evidence::gather(api, &mut collection, &snapshot);
        }
    }
    if args.vcenter {
        let snapshot = to_snapshot(&collection, catalog)?;
        vsphere::collect::gather_vms(&ThisMachine, &mut collection, &snapshot);
    }
    warn_of_unknown_kinds(&collection);
    ensure!(!collection.lists.is_empty(), "nothing could be collected");
    Ok(collection)
}

fn to_snapshot(collection: &Collection, catalog: &Catalog) -> Result<Snapshot> {
    let mut loader = Loader::new(catalog);
    loader.read(CLIENT_OUTPUT, to_json(collection, None).as_bytes())?;
    loader.finish()
}

fn warn_of_unknown_kinds(collection: &Collection) {
    for (kind, error) in &collection.unknown {
        console::warn(&format!("{} unknown: {error}", kind.plural));
    }
}

/// One object to a line: compact, and still fit for grep and diff.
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
    if collection.context.is_some() || collection.cluster_uid.is_some() {
        members.push(format!(
            "\"cluster\": {}",
            json!({"context": collection.context, "uid": collection.cluster_uid})
        ));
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

/// For a hook, which must still exit 0 and report its groups as skipped if the client printed nonsense.
pub fn load_into(collection: &Collection, catalog: &Catalog, loader: &mut Loader) -> Result<()> {
    warn_of_unknown_kinds(collection);
    for (&kind, error) in &collection.unknown {
        loader.add(Record::Unknown(kind, error.summary.clone()));
    }
    if collection.lists.is_empty() && collection.documents.is_empty() {
        return Ok(());
    }
    let Err(error) = to_snapshot(collection, catalog) else {
        return loader.read(CLIENT_OUTPUT, to_json(collection, None).as_bytes());
    };
    for &kind in collection.lists.keys() {
        loader.add(Record::Unknown(kind, format!("{error:#}")));
    }
    Ok(())
}
