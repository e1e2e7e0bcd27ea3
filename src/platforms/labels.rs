//! Determines from a Node's labels and annotations which group the Node is in.

use crate::apis::cluster_api::node_owner::NodeOwner;
use crate::model::Node;

/// What the groups by label have in place of a source's name.
pub const SOURCE: &str = "label";
const KARPENTER_LABEL: &str = "karpenter.sh/nodepool";

/// The labels that name a Node's group. The first one that a Node has is used. Karpenter's label comes first, because
/// its Nodes may have their platform's label too.
pub const PLATFORM_LABELS: &[&str] = &[
    KARPENTER_LABEL,
    "worker.gardener.cloud/pool",
    // The next three labels are set by Magnum's three drivers.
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
    // OVH sets this label.
    "nodepool",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Membership<'a> {
    pub group: &'a str,
    /// The label that has the group's name as its value.
    pub label: Option<&'a str>,
}

impl<'a> Membership<'a> {
    pub fn by_label(node: &'a Node, key: &'a str) -> Option<Self> {
        Some(Self {
            group: node.labels.non_empty(key)?,
            label: Some(key),
        })
    }
}

/// Whether the platform that sets this label puts each node into whichever zone suits the pods and the price.
pub fn picks_zones_freely(label: &str) -> bool {
    label == KARPENTER_LABEL
}

/// Whether the Node's cloud may scale down by stopping VMs. Azure deallocates them and Google Cloud suspends them, but
/// the clouds listed here delete them.
pub fn may_stop_vms(node: &Node) -> bool {
    const DELETING_CLOUDS: [&str; 6] = [
        "aws",
        "digitalocean",
        "hcloud",
        "openstack",
        "vsphere",
        "yandex",
    ];
    let scheme = node.provider_id.split_once("://").map(|(scheme, _)| scheme);
    scheme.is_none_or(|scheme| !DELETING_CLOUDS.contains(&scheme))
}

pub fn membership(node: &Node) -> Membership<'_> {
    if let Some(membership) = PLATFORM_LABELS
        .iter()
        .find_map(|key| Membership::by_label(node, key))
    {
        return membership;
    }
    let group = match NodeOwner::of(node) {
        Some(owner) => owner.deployment().unwrap_or(owner.name),
        None if node.is_control_plane() => "control-plane",
        None => "ungrouped",
    };
    Membership { group, label: None }
}
