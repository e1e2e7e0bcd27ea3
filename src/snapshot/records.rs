//! What we keep of each Kubernetes object: a few fields, free of the shape they came in.

use super::table::Named;
use crate::failure::Failure;
use crate::group::Source;
use crate::kind::Kind;
use crate::status::Status;
use crate::time::Time;

#[derive(Debug)]
pub struct NodeGroup {
    pub name: String,
    pub uid: String,
    pub node_type: NodeType,
    pub min_per_zone: u32,
    pub max_per_zone: u32,
    pub zones: Vec<String>,
    pub static_count: u32,
    /// When the spec was last written, if the input shows managed fields.
    pub spec_written: Option<Time>,
    pub rollout: Rollout,
    pub stored: Status,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeType {
    CloudEphemeral,
    CloudPermanent,
    CloudStatic,
    Static,
}

impl NodeType {
    pub const ALL: [Self; 4] = [
        Self::CloudEphemeral,
        Self::CloudPermanent,
        Self::CloudStatic,
        Self::Static,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::CloudEphemeral => "CloudEphemeral",
            Self::CloudPermanent => "CloudPermanent",
            Self::CloudStatic => "CloudStatic",
            Self::Static => "Static",
        }
    }
}

#[derive(Debug)]
pub struct Rollout {
    /// A number or a percentage, as written.
    pub max_concurrent: String,
    pub manual_approval: bool,
    pub windows: Vec<DisruptionWindow>,
}

/// `from` and `to` are `HH:MM` in UTC. No `days` means every day.
#[derive(Debug)]
pub struct DisruptionWindow {
    pub from: String,
    pub to: String,
    pub days: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Node {
    pub name: String,
    pub uid: String,
    pub created: Option<Time>,
    pub deleting_since: Option<Time>,
    pub provider_id: String,
    pub zone: Option<String>,
    pub ready: bool,
    pub ready_changed: Option<Time>,
    pub heartbeat: Option<Time>,
    pub cordoned: bool,
    /// Has the taint `ToBeDeletedByClusterAutoscaler`.
    pub doomed: bool,
    pub powered_off: bool,
    pub control_plane: bool,
    pub kubelet_version: String,
    pub cpus: Option<u32>,
    pub memory_mb: Option<u32>,
    /// Its IP addresses, unless it is Deckhouse's.
    pub addresses: Vec<String>,

    pub deckhouse_group: Option<String>,
    pub checksum: String,
    pub update: UpdateMarks,
    pub made_by_cluster_api: bool,
    pub magnum_group: Option<String>,
    pub kops_group: Option<String>,
    pub kops_needs_update: bool,
    pub vsphere: Option<Box<VsphereMarks>>,
}

impl Node {
    /// The last segment of a provider ID of this scheme, whether it has a region, three slashes or two.
    pub fn provider_uuid(&self, scheme: &str) -> Option<&str> {
        let path = self.provider_id.strip_prefix(scheme)?.strip_prefix("://")?;
        path.rsplit('/').next().filter(|uuid| !uuid.is_empty())
    }
}

/// The annotations under `update.node.deckhouse.io`.
#[derive(Debug, Default)]
pub struct UpdateMarks {
    pub any: bool,
    pub waiting_for_approval: bool,
    pub approved: bool,
    pub disruption_required: bool,
    pub disruption_approved: bool,
    pub draining: bool,
    pub drained: bool,
}

impl UpdateMarks {
    pub fn awaits_disruption(&self) -> bool {
        self.disruption_required && !self.disruption_approved
    }
}

/// What the vSphere autoscaler reads from a Node. `None` is an annotation that is not there.
#[derive(Debug, Default)]
pub struct VsphereMarks {
    pub group: String,
    /// False where only the older label names the group.
    pub group_annotated: bool,
    pub index: Option<u32>,
    pub autoprovision: Option<bool>,
    pub managed: Option<bool>,
    pub instance_id: Option<String>,
    pub scale_down_disabled: Option<bool>,
    pub managed_node: Option<Owner>,
    pub address: Option<String>,
    pub disk_mb: Option<u32>,
    pub allows_deployment: bool,
}

#[derive(Debug)]
pub struct Owner {
    pub name: String,
    pub uid: String,
}

/// A MachineDeployment of either API.
#[derive(Debug, Default)]
pub struct Pool {
    pub name: String,
    pub group: Option<String>,
    pub zone: Option<String>,
    pub replicas: u32,
    pub frozen: bool,
    /// Why it is frozen, going by the condition or by the label that MCM does not always set with it.
    pub freeze_note: Option<String>,
    pub failures: Vec<Failure>,
}

/// A Machine of either API.
#[derive(Debug, Default)]
pub struct Machine {
    pub name: String,
    pub group: Option<String>,
    pub machine_set: String,
    pub provider_id: String,
    pub node_name: String,
    pub created: Option<Time>,
    pub deleting_since: Option<Time>,
    pub running: bool,
    /// A failure that counts in the group's status. MCM lists those on the MachineDeployment instead.
    pub failure: Option<Box<Failure>>,
    /// The last operation that went wrong, such as a drain. It only helps to explain.
    pub trouble: Option<Box<Failure>>,
}

/// The ConfigMap in which a group without a NodeGroup object keeps its status.
#[derive(Debug)]
pub struct StatusMap {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub source: Source,
    pub group: String,
    pub format: u32,
    pub stored: Status,
}

/// An object that could not be decoded.
#[derive(Debug)]
pub struct Broken {
    pub kind: Option<Kind>,
    pub name: String,
    /// The groups that it names. With none, nothing can be trusted and the run fails.
    pub owners: Vec<(Source, String)>,
    pub message: String,
}

macro_rules! named {
    ($($record:ty),*) => {$(
        impl Named for $record {
            fn name(&self) -> &str {
                &self.name
            }
        }
    )*};
}

named!(NodeGroup, Node, Pool, Machine, Broken);
