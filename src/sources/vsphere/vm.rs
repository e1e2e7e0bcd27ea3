//! A VM as `govc vm.info -json` prints it. We never read its `extraConfig`, which has the join token.

use std::collections::HashMap;

use serde::Deserialize;

use crate::decode::{Json, required};
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, Kind, Object, Origin, Snapshot};

pub static VM: Kind = Kind {
    fields: &[
        Values(&["name"]),
        Part("config", &[Values(&["uuid"])]),
        Part("runtime", &[Values(&["powerState"])]),
        Part(
            "guest",
            &[
                Values(&["ipAddress"]),
                Part("net", &[Values(&["ipAddress"])]),
            ],
        ),
    ],
    ..Kind::document(
        "virtualMachines",
        "VM",
        "vCenter VMs",
        Origin::Client {
            command: "govc vm.info -json NAME...",
            shapes: &[],
        },
        decode,
    )
};

#[derive(Debug)]
pub struct Vm {
    pub name: String,
    /// The VM's UUID, in lower case.
    pub uuid: String,
    pub is_stopped: bool,
    /// The VM's IP addresses, with the primary address first.
    pub addresses: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    name: String,
    config: Config,
    runtime: Runtime,
    guest: Guest,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    uuid: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Runtime {
    power_state: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Guest {
    ip_address: String,
    net: Vec<Adapter>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Adapter {
    ip_address: Vec<String>,
}

fn decode(json: &Json) -> Decoded {
    let Wire {
        name,
        config,
        runtime,
        guest,
    } = json.parse()?;
    let mut addresses = vec![guest.ip_address];
    addresses.extend(guest.net.into_iter().flat_map(|adapter| adapter.ip_address));
    addresses.retain(|address| !address.is_empty());
    let vm = Vm {
        name: required(name, "name")?,
        uuid: config.uuid.to_lowercase(),
        is_stopped: matches!(runtime.power_state.as_str(), "poweredOff" | "suspended"),
        addresses,
    };
    // VMs in different folders may share a name.
    Ok(Some(Object::new(format!("{}/{}", vm.name, vm.uuid), vm)))
}

pub fn exists(snapshot: &Snapshot, name: &str) -> bool {
    snapshot
        .with_prefix::<Vm>(&format!("{name}/"))
        .next()
        .is_some()
}

pub struct VmsByName<'a>(HashMap<&'a str, Vec<&'a Vm>>);

impl<'a> VmsByName<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut vms: HashMap<&str, Vec<&Vm>> = HashMap::new();
        for vm in snapshot.all::<Vm>() {
            vms.entry(&vm.name).or_default().push(vm);
        }
        Self(vms)
    }

    /// Finds a VM by name and UUID. If the UUID is unknown, the VM must be the only one with that name.
    pub fn find(&self, name: &str, uuid: Option<&str>) -> Option<&'a Vm> {
        match (self.0.get(name)?.as_slice(), uuid) {
            (namesakes, Some(uuid)) => namesakes
                .iter()
                .copied()
                .find(|vm| vm.uuid.eq_ignore_ascii_case(uuid)),
            ([vm], None) if !vm.uuid.is_empty() => Some(vm),
            (_, None) => None,
        }
    }
}
