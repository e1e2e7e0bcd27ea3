//! The instance groups of a cluster that is not on OpenStack. We cannot list their machines, so they are read-only
//! groups with the sizes from the spec and the Nodes that have their label.

use super::names::{GROUP_LABEL, NAME, NEEDS_UPDATE_ANNOTATION};
use super::nova::Server;
use super::specs::{Cluster, InstanceGroup, Role};
use crate::apis::kubernetes::NODE;
use crate::model::{
    Group, MachineListing, Member, Node, ReachedBy, Requirement, Size, Snapshot, StatusField,
    Storage,
};

pub fn is_other_cloud(provider: &str) -> bool {
    !provider.is_empty() && !provider.eq_ignore_ascii_case("openstack")
}

/// Returns the cloud that the provider IDs of all kOps's Nodes name, or an empty string. Nova's servers outweigh them.
pub fn cloud_of_nodes(snapshot: &Snapshot) -> &str {
    let nodes = snapshot
        .all::<Node>()
        .filter(|node| node.labels.has(GROUP_LABEL));
    let mut schemes = nodes.filter_map(|node| node.provider_id.split_once("://"));
    let first = schemes.next().map_or("", |(scheme, _)| scheme);
    let is_unanimous = schemes.all(|(scheme, _)| scheme == first);
    if is_unanimous && snapshot.only::<Server>().is_none() {
        first
    } else {
        ""
    }
}

/// An InstanceGroup does not name its cloud. So without its Cluster, the Nodes decide.
pub fn cloud_of<'a>(cluster: Option<&'a Cluster>, of_nodes: &'a str) -> &'a str {
    let stated = cluster.map(|cluster| cluster.cloud_provider.as_str());
    stated.filter(|name| !name.is_empty()).unwrap_or(of_nodes)
}

/// Bastions have no Nodes, so nothing in the input is about them. Karpenter's groups are its own NodePools.
pub fn is_shown(spec: &InstanceGroup) -> bool {
    spec.role() != Role::Bastion && !spec.is_managed_by_karpenter
}

pub fn group<'a>(
    spec: &'a InstanceGroup,
    nodes: &[&'a Node],
    has_nodes_in_input: bool,
) -> Group<'a> {
    let mut group = Group::new(&spec.name, NAME);
    group.role = &spec.role;
    group.runs_only_etcd = spec.runs_only_etcd();
    group.storage = Storage::Elsewhere(Box::default());
    group.machine_listing = MachineListing::Hidden;
    group.is_control_plane = spec.role() == Role::ControlPlane;
    group.node_labels.push((GROUP_LABEL.into(), &spec.name));
    group.up_to_date_hint = Some("only the cloud knows which machines have the current spec; run `kops rolling-update cluster` without --yes".into());
    for node in nodes {
        let is_outdated = node.annotations.has(NEEDS_UPDATE_ANNOTATION);
        group
            .members
            .push(Member::of_node(node, is_outdated.then_some(false)));
    }
    // Between the limits, only the cloud or cluster-autoscaler knows the desired size.
    let desired = (spec.min == spec.max).then_some(spec.min);
    group.size = Some(Size {
        reached_by: ReachedBy::Nodes,
        ..Size::of_machines(desired, Some(spec.min), Some(spec.max))
    });
    group.required = Requirement::new(spec.min, format!("minSize is {}", spec.min));
    if !has_nodes_in_input {
        group.mark_unknown(&[StatusField::Nodes], NODE.how_to_add());
    }
    group
}
