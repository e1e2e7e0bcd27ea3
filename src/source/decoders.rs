//! The tables from a kind, or from a document's keys, to the function that decodes it.

use super::deckhouse::{capi, mcm, node_group, secrets};
use super::{kops, magnum, node, openstack, stored, vsphere};
use crate::decode::{DecodeError, Dialect, Json};
use crate::group::Source;
use crate::kind::{CHECKSUM_SECRET, Kind, MACHINE_NAMESPACE, ZONE_SECRET};
use crate::snapshot::{Broken, Record};

pub type Decoded = Result<Record, DecodeError>;
type Decode = fn(&Json) -> Decoded;

#[derive(Clone, Copy)]
pub struct Decoder {
    kind: Option<Kind>,
    /// What to call the object in an error.
    noun: &'static str,
    pub decode: Decode,
}

pub fn decoder_of(kind: Kind) -> Decoder {
    let (noun, decode): (_, Decode) = match kind {
        Kind::NodeGroup => ("NodeGroup", node_group::decode),
        Kind::Node => ("Node", node::decode),
        Kind::McmDeployment => ("MachineDeployment", mcm::decode_deployment),
        Kind::McmMachine => ("Machine", mcm::decode_machine),
        Kind::CapiDeployment => ("MachineDeployment", capi::decode_deployment),
        Kind::CapiMachine => ("Machine", capi::decode_machine),
        Kind::ZoneSecret | Kind::ChecksumSecret => ("Secret", secrets::decode),
        Kind::Event => ("Event", stored::decode_event),
        Kind::StatusMap => ("ConfigMap", stored::decode_status_map),
        Kind::ManagedNode => ("ManagedNode", vsphere::decode_managed_node),
        Kind::Vm => ("VM", vsphere::decode_vm),
        Kind::KopsCluster => ("Cluster", kops::decode_cluster),
        Kind::InstanceGroup => ("InstanceGroup", kops::decode_instance_group),
        Kind::MagnumCluster => ("Magnum cluster", magnum::decode_cluster),
        Kind::MagnumGroup => ("Magnum node group", magnum::decode_node_group),
        Kind::Stack => ("Heat stack", magnum::decode_stack),
        Kind::StackResource => ("Heat resource", magnum::decode_resource),
        Kind::Server => ("Nova server", kops::decode_server),
        Kind::ServerGroup => ("Nova server group", kops::decode_server_group),
    };
    Decoder {
        kind: Some(kind),
        noun,
        decode,
    }
}

/// Documents without a `kind` go by their keys: the first row whose keys are all there wins.
/// A key that ends in `{` must hold an object.
const SHAPES: &[(&[&str], &str, Decode)] = &[
    (
        &["cluster_template_id"],
        "Magnum cluster",
        magnum::decode_cluster,
    ),
    (
        &["uuid", "cluster_id"],
        "Magnum node group",
        magnum::decode_node_group,
    ),
    (
        &["uuid", "role"],
        "Magnum node group",
        magnum::decode_node_group,
    ),
    (&["resource_name"], "Heat resource", magnum::decode_resource),
    (
        &["resource{"],
        "Heat resource",
        magnum::decode_wrapped_resource,
    ),
    (&["id", "stack_name"], "Heat stack", magnum::decode_stack),
    (&["stack{"], "Heat stack", magnum::decode_wrapped_stack),
    (&["output_key"], "Heat output", magnum::decode_output),
    (
        &["recentDeletions"],
        "list of recent deletions",
        magnum::decode_recent_deletions,
    ),
    (
        &["ID", "Name", "Status"],
        "Nova server",
        kops::decode_server,
    ),
    (
        &["id", "status", "properties"],
        "Nova server",
        kops::decode_server,
    ),
    (
        &["id", "status", "metadata"],
        "Nova server",
        kops::decode_server,
    ),
    (&["server{"], "Nova server", kops::decode_wrapped_server),
    (
        &["ID", "Policy"],
        "Nova server group",
        kops::decode_server_group,
    ),
    (
        &["ID", "Policies"],
        "Nova server group",
        kops::decode_server_group,
    ),
    (
        &["id", "members"],
        "Nova server group",
        kops::decode_server_group,
    ),
    (
        &["server_group{"],
        "Nova server group",
        kops::decode_wrapped_server_group,
    ),
    (
        &["groups{"],
        "vSphere autoscaler state",
        vsphere::decode_state,
    ),
    (
        &["nodedefs"],
        "vSphere autoscaler state",
        vsphere::decode_state,
    ),
    (
        &["maxNode"],
        "vSphere autoscaler config",
        vsphere::decode_config,
    ),
    (
        &["vmware{"],
        "vSphere autoscaler config",
        vsphere::decode_config,
    ),
    (
        &["default-machine"],
        "vSphere autoscaler config",
        vsphere::decode_config,
    ),
    (&["errors"], "Magnum error", openstack::decode_magnum_error),
    (
        &["error{", "explanation"],
        "Heat error",
        openstack::decode_heat_error,
    ),
    (
        &["error{"],
        "Keystone error",
        openstack::decode_keystone_error,
    ),
    (&["badRequest{"], "Nova error", openstack::decode_nova_error),
    (
        &["unauthorized{"],
        "Nova error",
        openstack::decode_nova_error,
    ),
    (&["forbidden{"], "Nova error", openstack::decode_nova_error),
    (
        &["itemNotFound{"],
        "Nova error",
        openstack::decode_nova_error,
    ),
    (
        &["conflictingRequest{"],
        "Nova error",
        openstack::decode_nova_error,
    ),
    (&["overLimit{"], "Nova error", openstack::decode_nova_error),
    (
        &["computeFault{"],
        "Nova error",
        openstack::decode_nova_error,
    ),
    (
        &["serviceUnavailable{"],
        "Nova error",
        openstack::decode_nova_error,
    ),
];

/// The table's spelling of `key`, if it has one. `first` is the first byte of the key's value.
pub fn telling_key(key: &str, first: u8) -> Option<&'static str> {
    let is_it = |known: &&str| match known.strip_suffix('{') {
        Some(known) => known == key && first == b'{',
        None => *known == key,
    };
    SHAPES.iter().flat_map(|shape| shape.0).copied().find(is_it)
}

pub fn decoder_by_keys(keys: &[&str]) -> Option<Decoder> {
    let &(_, noun, decode) = SHAPES
        .iter()
        .find(|shape| shape.0.iter().all(|key| keys.contains(key)))?;
    Some(Decoder {
        kind: None,
        noun,
        decode,
    })
}

impl Decoder {
    /// Decodes a whole object. If that fails, the record says what is wrong and which group it concerns.
    pub fn record(self, object: &[u8], dialect: Dialect, file: &str, index: usize) -> Record {
        let json = Json::new(object, dialect);
        let error = match (self.decode)(&json) {
            Ok(record) => return record,
            Err(error) => error,
        };
        let name = json
            .text_at(&["metadata", "name"])
            .filter(|_| self.kind.and_then(Kind::type_name).is_some());
        if self
            .kind
            .is_some_and(|kind| is_none_of_ours(kind, name.as_deref(), &json))
        {
            return Record::Nothing;
        }
        let object = name
            .as_ref()
            .map_or(format!("(object {} of the input)", index.max(1)), |it| {
                format!("{it:?}")
            });
        let message = format!("{file}: {} {object}: {error}", self.noun);
        let owners = self
            .kind
            .filter(|_| name.is_some())
            .map(|kind| owners(kind, &json))
            .unwrap_or_default();
        Record::Broken(Box::new(Broken {
            kind: self.kind,
            name: name.unwrap_or_default(),
            owners,
            message,
        }))
    }
}

/// Whether we would have passed over the object even if it were whole.
fn is_none_of_ours(kind: Kind, name: Option<&str>, json: &Json) -> bool {
    match kind {
        Kind::Event | Kind::StatusMap => true,
        Kind::ZoneSecret | Kind::ChecksumSecret => {
            name.is_some_and(|name| name != ZONE_SECRET.1 && name != CHECKSUM_SECRET.1)
        }
        Kind::McmDeployment | Kind::McmMachine | Kind::CapiDeployment | Kind::CapiMachine => json
            .text_at(&["metadata", "namespace"])
            .is_some_and(|namespace| namespace != MACHINE_NAMESPACE),
        _ => false,
    }
}

fn owners(kind: Kind, json: &Json) -> Vec<(Source, String)> {
    let paths: &[(Source, &[&str])] = match kind {
        Kind::NodeGroup => &[(Source::Deckhouse, &["metadata", "name"])],
        Kind::InstanceGroup => &[(Source::Kops, &["metadata", "name"])],
        Kind::ManagedNode => &[(Source::Vsphere, &["spec", "nodegroup"])],
        Kind::McmDeployment | Kind::CapiDeployment | Kind::CapiMachine => {
            &[(Source::Deckhouse, &["metadata", "labels", "node-group"])]
        }
        Kind::McmMachine => &[(
            Source::Deckhouse,
            &[
                "spec",
                "nodeTemplate",
                "metadata",
                "labels",
                "node.deckhouse.io/group",
            ],
        )],
        Kind::Node => &[
            (
                Source::Deckhouse,
                &["metadata", "labels", "node.deckhouse.io/group"],
            ),
            (
                Source::Magnum,
                &["metadata", "labels", "magnum.openstack.org/nodegroup"],
            ),
            (
                Source::Kops,
                &["metadata", "labels", "kops.k8s.io/instancegroup"],
            ),
            (
                Source::Vsphere,
                &[
                    "metadata",
                    "annotations",
                    "cluster.autoscaler.nodegroup/name",
                ],
            ),
            (
                Source::Vsphere,
                &["metadata", "labels", "cluster.autoscaler.nodegroup/name"],
            ),
        ],
        _ => &[],
    };
    let mut owners: Vec<_> = paths
        .iter()
        .filter_map(|(source, path)| Some((*source, json.text_at(path)?)))
        .collect();
    owners.dedup();
    owners
}
