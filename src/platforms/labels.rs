//! Which group a Node says that it is in.

use crate::apis::cluster_api::node_owner::NodeOwner;
use crate::model::Node;

/// The first that a Node has wins. Karpenter's Nodes may carry their platform's label too.
pub const PLATFORM_LABELS: &[&str] = &[
    "karpenter.sh/nodepool",
    "worker.gardener.cloud/pool",
    // Magnum's three drivers.
    "node.cluster.x-k8s.io/nodegroup",
    "capi.stackhpc.com/node-group",
    "magnum.openstack.org/nodegroup",
    "kops.k8s.io/instancegroup",
    "hypershift.openshift.io/nodePool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "doks.digitalocean.com/node-pool",
    "yandex.cloud/node-group-id",
    "k8s.scaleway.com/pool",
    "kubernetes.civo.com/civo-node-pool",
    "hcloud/node-group",
    // OVH.
    "nodepool",
];

/// Such Nodes have NodeGroups, so an input without those is incomplete.
pub const DECKHOUSE_LABEL: &str = "node.deckhouse.io/group";

pub struct Membership<'a> {
    pub group: &'a str,
    /// The label that has the group's name as its value.
    pub label: Option<&'a str>,
}

pub fn membership<'a>(node: &'a Node, users_label: Option<&'a str>) -> Membership<'a> {
    for key in users_label
        .into_iter()
        .chain(PLATFORM_LABELS.iter().copied())
    {
        if let Some(group) = node.labels.non_empty(key) {
            return Membership {
                group,
                label: Some(key),
            };
        }
    }
    let group = match NodeOwner::of(node) {
        Some(owner) => owner.deployment().unwrap_or(owner.name),
        None if node.is_control_plane() => "control-plane",
        None => "ungrouped",
    };
    Membership { group, label: None }
}
