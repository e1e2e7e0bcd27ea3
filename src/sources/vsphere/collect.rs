//! Gathers the autoscaler's two files, and asks govc about the VMs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::files::{CONFIG_FILE, Config, Login, STATE_FILE, State};
use super::marks;
use super::vm::VM;
use crate::apis::collection::{ClientError, Collection, Host};
use crate::decode::{Dialect, Json};
use crate::fields::Fields;
use crate::input;
use crate::model::{Node, Snapshot};
use crate::plan::plain_name;
use crate::sources::collector::Collector;

/// govc prints every property of a VM, which is about 60 KB for each.
const VMS_PER_CALL: usize = 100;

#[derive(clap::Args)]
#[command(next_help_heading = "vSphere")]
pub struct VsphereCollector {
    /// Add the autoscaler's config file or state file, without its secrets; repeat the option to add both
    #[arg(long = "vsphere-file", value_name = "FILE")]
    vsphere_files: Vec<PathBuf>,
    /// Also ask `govc` for the power state and the addresses of the groups' VMs
    #[arg(long)]
    vcenter: bool,
}

impl Collector for VsphereCollector {
    fn is_requested(&self) -> bool {
        self.vcenter || !self.vsphere_files.is_empty()
    }

    fn read_files(&self, host: &dyn Host, collection: &mut Collection) -> Result<()> {
        for path in &self.vsphere_files {
            add_file(host, collection, path)?;
        }
        Ok(())
    }

    fn gather_details(&self, host: &dyn Host, collection: &mut Collection, snapshot: &Snapshot) {
        if self.vcenter {
            host.show_progress("Running govc vm.info…");
            collection.add_outcome(&VM, vms(host, snapshot));
        }
    }
}

/// Adds the config file or the state file, without its secrets.
fn add_file(host: &dyn Host, collection: &mut Collection, path: &Path) -> Result<()> {
    let documents = pruned_file(host, path).with_context(|| path.display().to_string())?;
    collection.documents.extend(documents);
    Ok(())
}

fn pruned_file(host: &dyn Host, path: &Path) -> Result<Vec<Arc<str>>> {
    let mut kept = Vec::new();
    for document in input::documents(&host.read_file(path)?)? {
        for kind in [&STATE_FILE, &CONFIG_FILE] {
            let Some(shape) = kind.shapes().iter().find(|shape| shape.matches(&document)) else {
                continue;
            };
            let mut pruned = Fields::of(kind.fields).prune(&document);
            if let Some(key) = pruned.pointer_mut("/ssh-infos/ssh-private-key") {
                *key = key.as_str().filter(|key| Login::is_no_secret(key)).into();
            }
            let pruned = pruned.to_string();
            if (shape.decode)(&Json::new(pruned.as_bytes(), Dialect::Json))?.is_some() {
                kept.push(pruned.into());
                break;
            }
        }
    }
    ensure!(
        !kept.is_empty(),
        "this file is neither the vSphere autoscaler's config file nor its state file"
    );
    Ok(kept)
}

/// A file may be unreadable because the autoscaler is writing it. In that case the groups are skipped until the next
/// run.
pub fn files_for_hook(host: &dyn Host, collection: &mut Collection) -> Result<()> {
    for (variable, kind) in [
        ("NODEGROUP_STATUS_VSPHERE_CONFIG", &CONFIG_FILE),
        ("NODEGROUP_STATUS_VSPHERE_STATE", &STATE_FILE),
    ] {
        if let Some(path) = host.variable(variable)
            && let Err(error) = add_file(host, collection, Path::new(&path))
        {
            collection.mark_unknown(kind, ClientError::new(format!("{error:#}")));
        }
    }
    Ok(())
}

fn vms(host: &dyn Host, snapshot: &Snapshot) -> Result<Vec<Value>, ClientError> {
    let fields = Fields::of(VM.fields);
    let mut vms = Vec::new();
    for (datacenter, names) in names_by_datacenter(snapshot) {
        let names: Vec<&str> = names
            .into_iter()
            .filter(|name| plain_name(name).is_ok())
            .collect();
        let datacenter_flag = format!("-dc={datacenter}");
        for names in names.chunks(VMS_PER_CALL) {
            let mut arguments = vec!["vm.info", "-json"];
            if !datacenter.is_empty() {
                arguments.push(&datacenter_flag);
            }
            arguments.extend(names);
            let output: Value =
                serde_json::from_slice(&host.run("govc", &arguments)?).unwrap_or_default();
            match output.get(VM.binding) {
                Some(Value::Array(found)) => vms.extend(found.iter().map(|vm| fields.prune(vm))),
                Some(Value::Null) => {}
                _ => {
                    return Err(ClientError::new(
                        "govc's output has no `virtualMachines`; check that govc is version 0.37 or later",
                    ));
                }
            }
        }
    }
    Ok(vms)
}

fn names_by_datacenter(snapshot: &Snapshot) -> BTreeMap<&str, BTreeSet<&str>> {
    let datacenter_of = |group: &str| {
        let placement = snapshot
            .only::<Config>()
            .and_then(|config| config.placement(group));
        placement.map_or("", |placement| placement.dc.as_str())
    };
    let mut names: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for node in snapshot.all::<Node>() {
        if let Some(group) = marks::group_of(node) {
            names
                .entry(datacenter_of(group))
                .or_default()
                .extend([node.name.as_str(), marks::vm_name_of(node)]);
        }
    }
    for (group, saved) in snapshot.all::<State>().flat_map(|state| &state.groups) {
        names
            .entry(datacenter_of(group))
            .or_default()
            .extend(saved.nodes.keys().map(String::as_str));
    }
    names
}
