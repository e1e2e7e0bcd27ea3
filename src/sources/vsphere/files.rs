//! Decodes the autoscaler's config file and state file. The files also have passwords and tokens, which we never read.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::decode::{Dialect, Json, Raw, Str};
use crate::fields::Field::{EachKey, Part, Values};
use crate::model::{Decoded, Kind, Object, Origin, Shape};

const PREFIXES: &[&str] = &[
    "node-name-prefix",
    "managed-name-prefix",
    "controlplane-name-prefix",
];

pub static CONFIG_FILE: Kind = Kind {
    fields: &[
        Values(PREFIXES),
        Values(&[
            "minNode",
            "maxNode",
            "maxNode-per-cycle",
            "default-machine",
            "machines",
        ]),
        Values(&["nodeLabels", "managednodes-limits", "use-vanilla-grpc"]),
        Part("ssh-infos", &[Values(&["user", "ssh-private-key"])]),
        Part(
            "vmware",
            &[EachKey(&[Values(&[
                "dc",
                "datastore",
                "resource-pool",
                "vmFolder",
                "template-name",
                "network",
            ])])],
        ),
    ],
    ..Kind::document(
        "vsphere_config",
        "vSphere autoscaler config",
        "vSphere autoscaler config",
        Origin::File {
            shapes: &[
                Shape::new(&["maxNode"], decode_config),
                Shape::new(&["vmware{"], decode_config),
                Shape::new(&["default-machine"], decode_config),
            ],
        },
        decode_config,
    )
};

pub static STATE_FILE: Kind = Kind {
    fields: &[
        Values(&["limits", "nodedefs"]),
        Part(
            "groups",
            &[EachKey(&[
                Values(PREFIXES),
                Values(&[
                    "identifier",
                    "machine",
                    "status",
                    "minSize",
                    "maxSize",
                    "nodeLabels",
                    "systemLabels",
                    "running-nodes-state",
                ]),
                Part(
                    "nodes",
                    &[EachKey(&[Values(&[
                        "index",
                        "vm-uuid",
                        "crd-uid",
                        "cpu",
                        "memory",
                        "disk",
                        "type",
                        "address",
                        "control-plane",
                    ])])],
                ),
            ])],
        ),
    ],
    ..Kind::document(
        "vsphere_state",
        "vSphere autoscaler state",
        "vSphere autoscaler state",
        Origin::File {
            shapes: &[
                Shape::new(&["groups{"], decode_state),
                Shape::new(&["nodedefs"], decode_state),
            ],
        },
        decode_state,
    )
};

fn decode_config(json: &Json) -> Decoded {
    Ok(Some(Object::new("", json.parse::<Config>()?)))
}

/// Many other files have a map called `groups`, so we recognise the state file by the fields inside or next to that
/// map.
fn decode_state(json: &Json) -> Decoded {
    type Keys<'a> = BTreeMap<Str<'a>, Raw<'a>>;
    let has_any = |keys: &Keys, wanted: &[&str]| keys.keys().any(|key| wanted.contains(&&**key));
    let document: Keys = json.parse()?;
    let groups = document.iter().find(|(key, _)| **key == "groups");
    let groups: Keys = groups
        .and_then(|(_, raw)| json.part(raw).parse().ok())
        .unwrap_or_default();
    let is_own_group = |raw: &Raw| {
        let group: Keys = json.part(raw).parse().unwrap_or_default();
        has_any(
            &group,
            &["identifier", "running-nodes-state", "node-name-prefix"],
        ) || has_any(&group, &["maxSize"]) && has_any(&group, &["status"])
    };
    if !has_any(&document, &["nodedefs", "limits"]) && !groups.values().any(is_own_group) {
        return Ok(None);
    }
    Ok(Some(Object::new("", json.parse::<State>()?)))
}

pub type Labels = BTreeMap<String, String>;

/// Sizes are in MB.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct MachineSize {
    pub vcpus: u32,
    pub memsize: u32,
    pub disksize: u32,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub min: BTreeMap<String, i64>,
    pub max: BTreeMap<String, i64>,
}

impl Limits {
    pub fn is_empty(&self) -> bool {
        self.min.is_empty() && self.max.is_empty()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Config {
    #[serde(rename = "minNode")]
    pub min_node: u32,
    #[serde(rename = "maxNode")]
    pub max_node: Option<u32>,
    #[serde(rename = "maxNode-per-cycle")]
    pub per_cycle: i64,
    pub node_name_prefix: String,
    pub managed_name_prefix: String,
    pub controlplane_name_prefix: String,
    pub default_machine: String,
    pub machines: BTreeMap<String, MachineSize>,
    #[serde(rename = "nodeLabels")]
    pub node_labels: Labels,
    /// The autoscaler overrides these limits with its command-line flags.
    pub managednodes_limits: Limits,
    /// If this is set, the autoscaler also counts the Nodes that it did not create.
    pub use_vanilla_grpc: bool,
    #[serde(rename = "ssh-infos")]
    pub login: Login,
    vmware: BTreeMap<String, Placement>,
}

/// How the autoscaler logs in to a new VM.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Login {
    user: String,
    ssh_private_key: String,
}

impl Login {
    /// Returns the user's name. A lone `~` means the user that runs the autoscaler, whom we do not know, so the result
    /// is empty.
    pub fn user(&self) -> &str {
        self.user.trim_start_matches('~')
    }

    pub fn key(&self) -> &str {
        if Self::is_no_secret(&self.ssh_private_key) {
            &self.ssh_private_key
        } else {
            ""
        }
    }

    /// `ssh-private-key` is a path, or a public key in older releases. Any other value may be the private key itself.
    pub fn is_no_secret(key: &str) -> bool {
        let starts = [
            "/",
            "~/",
            "./",
            "../",
            "ssh-rsa ",
            "ssh-ed25519 ",
            "ecdsa-sha2-",
        ];
        !key.contains('\n') && starts.iter().any(|start| key.starts_with(start))
    }
}

impl Config {
    pub fn placement(&self, group: &str) -> Option<&Placement> {
        self.vmware.get(group).or(self.vmware.get("default"))
    }
}

/// Where and from what a group's VMs are cloned.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Placement {
    pub dc: String,
    pub datastore: String,
    pub resource_pool: String,
    #[serde(rename = "vmFolder")]
    pub folder: String,
    pub template_name: String,
    pub network: Network,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Network {
    pub domain: String,
    pub dns: Dns,
    pub interfaces: Vec<Interface>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Dns {
    pub search: Vec<String>,
    pub nameserver: Vec<String>,
}

/// In the config file, this describes a network interface. In a ManagedNode, it overrides some of an interface's
/// settings.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Interface {
    pub network: String,
    pub primary: bool,
    pub exists: Option<bool>,
    pub adapter: String,
    pub nic: String,
    pub mac_address: String,
    pub dhcp: Option<bool>,
    pub use_dhcp_routes: Option<bool>,
    pub address: String,
    pub netmask: String,
    pub gateway: String,
    pub routes: Option<Vec<Route>>,
}

impl Interface {
    pub fn is_static(&self) -> bool {
        self.dhcp != Some(true) && !self.address.is_empty()
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Route {
    pub to: String,
    pub via: String,
    pub metric: u32,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct State {
    pub limits: Limits,
    pub groups: BTreeMap<String, SavedGroup>,
    pub nodedefs: Vec<Definition>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Definition {
    #[serde(rename = "nodeGroupID")]
    pub id: String,
    pub min_size: u32,
    pub max_size: u32,
    pub include_existing_node: bool,
    pub labels: Labels,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct SavedGroup {
    pub node_name_prefix: String,
    pub managed_name_prefix: String,
    pub controlplane_name_prefix: String,
    machine: Option<Machine>,
    status: u32,
    #[serde(rename = "minSize")]
    pub min_size: u32,
    #[serde(rename = "maxSize")]
    pub max_size: Option<u32>,
    pub nodes: BTreeMap<String, SavedNode>,
    #[serde(rename = "nodeLabels")]
    pub node_labels: Labels,
    #[serde(rename = "systemLabels")]
    pub system_labels: Labels,
    running_nodes_state: BTreeMap<Index, u32>,
}

#[derive(Debug)]
enum Machine {
    Sized(MachineSize),
    /// The name of an entry in the config's `machines`.
    Named(String),
}

impl<'de> Deserialize<'de> for Machine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Raw::deserialize(deserializer)?.get().as_bytes();
        let json = Json::new(text, Dialect::Json);
        match text.first() {
            Some(b'"') => json.parse().map(Self::Named),
            _ => json.parse().map(Self::Sized),
        }
        .map_err(D::Error::custom)
    }
}

/// A node's index as a JSON key.
#[derive(Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct Index(u32);

impl TryFrom<String> for Index {
    type Error = &'static str;

    fn try_from(key: String) -> Result<Self, Self::Error> {
        key.parse()
            .map(Self)
            .map_err(|_| "expected every key to be a node's index")
    }
}

/// Returns the size of a group's autoscaled nodes. `default-machine` applies only if the group names no machine.
pub fn machine(saved: Option<&SavedGroup>, config: Option<&Config>) -> Option<MachineSize> {
    let size = match saved.and_then(|saved| saved.machine.as_ref()) {
        Some(Machine::Sized(size)) if *size != MachineSize::default() => size,
        Some(Machine::Named(name)) if !name.is_empty() => config?.machines.get(name)?,
        _ => config?.machines.get(&config?.default_machine)?,
    };
    Some(*size).filter(|size| size.vcpus > 0)
}

/// The values in `running-nodes-state` that mean that an index is in use.
#[derive(Clone, Copy)]
pub enum IndexState {
    Creating = 2,
    Running = 3,
}

/// A group's `status`. Only a Created group is offered to cluster-autoscaler, and may grow.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::IntoStaticStr)]
pub enum Lifecycle {
    NotCreated,
    Created,
    Deleting,
    Deleted,
    Unknown,
}

impl SavedGroup {
    pub fn lifecycle(&self) -> Lifecycle {
        match self.status {
            0 => Lifecycle::NotCreated,
            1 => Lifecycle::Created,
            2 => Lifecycle::Deleting,
            3 => Lifecycle::Deleted,
            _ => Lifecycle::Unknown,
        }
    }

    pub fn indices_in(&self, wanted: IndexState) -> impl Iterator<Item = u32> {
        let entries = self
            .running_nodes_state
            .iter()
            .filter(move |&(_, &state)| state == wanted as u32);
        entries.map(|(&Index(index), _)| index)
    }
}

/// A node in the state file. We do not read its `state`, because the numbering changed between releases and the file
/// has no version.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct SavedNode {
    pub index: Option<u32>,
    pub vm_uuid: String,
    pub crd_uid: String,
    pub cpu: u32,
    pub memory: u32,
    pub disk: u32,
    pub address: String,
    pub control_plane: bool,
    r#type: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum NodeType {
    /// The autoscaler did not create the node.
    External,
    Autoscaled,
    /// The autoscaler created the node for a ManagedNode.
    Managed,
}

impl SavedNode {
    pub fn node_type(&self) -> NodeType {
        match self.r#type {
            1 => NodeType::Autoscaled,
            2 => NodeType::Managed,
            _ => NodeType::External,
        }
    }
}
