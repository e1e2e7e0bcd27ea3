//! What the autoscaler reads from a Node.

use crate::fields::Field::{self, Matching, Part, Values};
use crate::fields::Test;
use crate::model::{Node, Owner, Snapshot};

/// This key names a Node's group. It is an annotation, but older releases set it as a label.
pub const GROUP: &str = "cluster.autoscaler.nodegroup/name";
pub const INDEX: &str = "cluster.autoscaler.nodegroup/node-index";
pub const AUTOPROVISION: &str = "cluster.autoscaler.nodegroup/autoprovision";
pub const MANAGED: &str = "cluster.autoscaler.nodegroup/managed";
pub const INSTANCE_ID: &str = "cluster.autoscaler.nodegroup/instance-id";
pub const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

pub const NODE_FIELDS: &[Field] = &[
    Part(
        "metadata",
        &[
            Part("labels", &[Values(&[GROUP])]),
            Part(
                "annotations",
                &[Values(&[
                    GROUP,
                    INDEX,
                    AUTOPROVISION,
                    MANAGED,
                    INSTANCE_ID,
                    SCALE_DOWN_DISABLED,
                ])],
            ),
            Matching(
                "ownerReferences",
                Test::OneOf("kind", &["ManagedNode"]),
                &[Values(&["kind", "name", "uid"])],
            ),
        ],
    ),
    Part(
        "status",
        &[
            Part(
                "capacity",
                &[Values(&["cpu", "memory", "ephemeral-storage"])],
            ),
            Part("addresses", &[Values(&["type", "address"])]),
        ],
    ),
];

/// A field is None if the Node does not have the annotation.
#[derive(Clone, Copy)]
pub struct Marks<'a> {
    /// False if only the older label names the group.
    pub is_group_annotated: bool,
    pub index: Option<u32>,
    pub autoprovision: Option<bool>,
    pub managed: Option<bool>,
    pub instance_id: Option<&'a str>,
    pub scale_down_disabled: Option<bool>,
    pub managed_node: Option<&'a Owner>,
}

impl<'a> Marks<'a> {
    pub fn of(node: &'a Node) -> Self {
        // Go's `strconv.ParseBool` accepts these values as true.
        let flag = |key| {
            node.annotations
                .get(key)
                .map(|value| matches!(value, "1" | "t" | "T" | "TRUE" | "true" | "True"))
        };
        Self {
            is_group_annotated: node.annotations.non_empty(GROUP).is_some(),
            index: node
                .annotations
                .get(INDEX)
                .and_then(|index| index.parse().ok()),
            autoprovision: flag(AUTOPROVISION),
            managed: flag(MANAGED),
            instance_id: node.annotations.non_empty(INSTANCE_ID),
            scale_down_disabled: flag(SCALE_DOWN_DISABLED),
            managed_node: node.owners.iter().find(|owner| owner.kind == "ManagedNode"),
        }
    }
}

pub fn group_of(node: &Node) -> Option<&str> {
    node.annotations
        .non_empty(GROUP)
        .or(node.labels.non_empty(GROUP))
}

/// A kubelet may register under its full host name, which is its VM's name followed by a domain.
pub fn vm_name_of(node: &Node) -> &str {
    node.name.split('.').next().unwrap_or_default()
}

pub fn has_node(snapshot: &Snapshot, vm_name: &str) -> bool {
    snapshot.has::<Node>(vm_name)
        || snapshot
            .with_prefix::<Node>(&format!("{vm_name}."))
            .next()
            .is_some()
}

pub fn vm_uuid_of(node: &Node) -> Option<&str> {
    node.annotations
        .non_empty(INSTANCE_ID)
        .or(node.provider_uuid("vsphere"))
}

pub fn is_powered_off(node: &Node) -> bool {
    node.has_taint("node.cloudprovider.kubernetes.io/shutdown")
}

pub fn allows_deployment(node: &Node) -> bool {
    !node.taints.iter().any(|taint| {
        taint.effect == "NoSchedule" && Node::CONTROL_PLANE_KEYS.contains(&taint.key.as_str())
    })
}
