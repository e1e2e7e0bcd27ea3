//! Cuts documents down to what we read, so that a snapshot is safe to attach to a ticket.

use serde_json::{Map, Value};

use crate::kind::Kind;
use crate::source::holds_secret;

/// Each path is dotted. `*` is any key, and arrays are passed through.
pub type Paths = &'static [&'static str];

pub const MAGNUM_CLUSTER: Paths = &["uuid", "name", "status", "cluster_template_id"];
#[rustfmt::skip]
pub const MAGNUM_GROUP: Paths = &[
    "uuid", "name", "role", "cluster_id", "stack_id", "status", "status_reason", "node_count", "min_node_count",
    "max_node_count", "labels.kube_tag",
];
pub const STACK: Paths = &[
    "id",
    "stack_name",
    "parent",
    "stack_status",
    "stack_status_reason",
];
#[rustfmt::skip]
pub const RESOURCE: Paths = &[
    "resource_name", "physical_resource_id", "resource_status", "resource_status_reason", "updated_time",
    "creation_time", "stack_name", "links", "description", "attributes.removed_rsrc_list",
];
#[rustfmt::skip]
pub const SERVER: Paths = &[
    "ID", "Name", "Status", "Task State", "Availability Zone", "Properties.k8s", "Properties.KopsInstanceGroup",
    "Properties.KopsName", "Properties.KopsRole", "Properties.cluster_generation", "Properties.ig_generation", "id", "name", "status",
    "OS-EXT-STS:task_state", "OS-EXT-AZ:availability_zone", "created", "fault.message", "fault.created",
];
pub const SERVER_GROUP: Paths = &["ID", "Name", "Policy", "Policies", "Members"];
#[rustfmt::skip]
pub const KOPS: Paths = &[
    "apiVersion", "kind", "metadata.name", "metadata.generation", "metadata.labels",
    "metadata.annotations.openstack.kops.io/serverGroupName", "metadata.annotations.openstack.kops.io/serverGroupAffinity",
    "spec.role", "spec.minSize", "spec.maxSize", "spec.zones", "spec.subnets", "spec.networkID", "spec.networking.networkID",
];
#[rustfmt::skip]
pub const VSPHERE: Paths = &[
    "minNode", "maxNode", "maxNode-per-cycle", "node-name-prefix", "managed-name-prefix", "controlplane-name-prefix",
    "default-machine", "machines", "nodeLabels", "managednodes-limits", "vmware.*.dc", "vmware.*.datastore",
    "vmware.*.resource-pool", "vmware.*.vmFolder", "vmware.*.template-name", "vmware.*.network", "use-vanilla-grpc",
    "limits", "nodedefs", "groups.*.node-name-prefix", "groups.*.managed-name-prefix",
    "groups.*.controlplane-name-prefix", "groups.*.machine", "groups.*.status", "groups.*.minSize",
    "groups.*.maxSize", "groups.*.nodeLabels", "groups.*.systemLabels", "groups.*.running-nodes-state",
    "groups.*.nodes.*.index", "groups.*.nodes.*.vm-uuid", "groups.*.nodes.*.crd-uid", "groups.*.nodes.*.cpu",
    "groups.*.nodes.*.memory", "groups.*.nodes.*.disk", "groups.*.nodes.*.type", "groups.*.nodes.*.address",
    "groups.*.nodes.*.control-plane",
];
pub const VM: Paths = &[
    "name",
    "config.uuid",
    "runtime.powerState",
    "guest.ipAddress",
    "guest.net.ipAddress",
];

pub fn keep(value: Value, paths: &[&str]) -> Value {
    match value {
        Value::Array(entries) => entries
            .into_iter()
            .map(|entry| keep(entry, paths))
            .collect(),
        Value::Object(members) => Value::Object(keep_members(members, paths)),
        // An older client prints a map as one string. It must still be refused, but not for its content.
        Value::String(_) => "".into(),
        other => other,
    }
}

fn keep_members(members: Map<String, Value>, paths: &[&str]) -> Map<String, Value> {
    let kept = members.into_iter().filter_map(|(key, value)| {
        if paths.contains(&key.as_str()) {
            return Some((key, value));
        }
        let below = paths.iter().filter_map(|path| {
            path.strip_prefix('*')
                .or(path.strip_prefix(&key))?
                .strip_prefix('.')
        });
        let below: Vec<_> = below.collect();
        (!below.is_empty()).then(|| (key, keep(value, &below)))
    });
    kept.collect()
}

pub fn kubernetes(kind: Kind, mut object: Value) -> Value {
    // A Secret's last-applied annotation repeats its data.
    let identity = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];
    match kind {
        Kind::ZoneSecret => return keep(object, &[&identity[..], &["data.zones"]].concat()),
        Kind::ChecksumSecret => return keep(object, &[&identity[..], &["data"]].concat()),
        Kind::Event => return keep(object, &identity),
        Kind::NodeGroup => {}
        _ => remove(&mut object, "/metadata", "managedFields"),
    }
    remove(
        &mut object,
        "/metadata/annotations",
        "kubectl.kubernetes.io/last-applied-configuration",
    );
    remove(&mut object, "/status", "images");
    if object["spec"]["providerID"]
        .as_str()
        .is_some_and(holds_secret)
    {
        remove(&mut object, "/spec", "providerID");
    }
    object
}

fn remove(object: &mut Value, parent: &str, key: &str) {
    object
        .pointer_mut(parent)
        .and_then(Value::as_object_mut)
        .map(|members| members.remove(key));
}
