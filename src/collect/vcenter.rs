//! Asks govc about the VMs of the vSphere groups that have been collected.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::client::{self, ClientError};
use super::{Collection, prune};
use crate::cli::console;
use crate::input::Loader;
use crate::kind::Kind;
use crate::plan::plain_name;
use crate::snapshot::Snapshot;

/// govc prints every property of a VM, some 60 KB.
const VMS_PER_CALL: usize = 100;

pub fn gather(collection: &mut Collection) -> Result<()> {
    let mut loader = Loader::default();
    collection.load_into(&mut loader)?;
    match vms(&loader.finish()?) {
        Ok(vms) => collection.add(Kind::Vm, &vms),
        Err(error) => collection.fail(Kind::Vm, &error),
    }
    Ok(())
}

fn vms(snapshot: &Snapshot) -> Result<Vec<Value>, ClientError> {
    console::progress("Running govc vm.info…");
    let mut vms = Vec::new();
    for (datacenter, names) in names_by_datacenter(snapshot) {
        let names: Vec<&str> = names
            .into_iter()
            .filter(|name| plain_name(name).is_ok())
            .collect();
        let datacenter = if datacenter.is_empty() {
            None
        } else {
            Some(format!("-dc={datacenter}"))
        };
        for names in names.chunks(VMS_PER_CALL) {
            let mut arguments = vec!["vm.info", "-json"];
            arguments.extend(datacenter.as_deref());
            arguments.extend(names);
            let output: Value =
                serde_json::from_slice(&client::run("govc", &arguments)?).unwrap_or_default();
            match output.get("virtualMachines") {
                Some(Value::Array(found)) => {
                    vms.extend(found.iter().map(|vm| prune::keep(vm.clone(), prune::VM)))
                }
                Some(Value::Null) => {}
                _ => {
                    return Err(ClientError::new(
                        "govc printed no `virtualMachines`; is it older than 0.37?",
                    ));
                }
            }
        }
    }
    Ok(vms)
}

fn names_by_datacenter(snapshot: &Snapshot) -> BTreeMap<&str, BTreeSet<&str>> {
    let documents = &snapshot.vsphere;
    let datacenter_of = |group: &str| {
        let placement = documents
            .config
            .as_ref()
            .and_then(|config| config.placement(group));
        placement.map_or("", |placement| placement.dc.as_str())
    };
    let mut names: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for node in snapshot.nodes.values() {
        if let Some(marks) = &node.vsphere {
            names
                .entry(datacenter_of(&marks.group))
                .or_default()
                .insert(node.name.as_str());
        }
    }
    for (group, saved) in documents.state.iter().flat_map(|state| &state.groups) {
        names
            .entry(datacenter_of(group))
            .or_default()
            .extend(saved.nodes.keys().map(String::as_str));
    }
    names
}
