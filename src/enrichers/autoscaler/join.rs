//! Finds our group for one of cluster-autoscaler's group ids. Each cloud provider has its own format for these ids.

use std::collections::HashMap;

use super::naming::{Naming, Pool, gke_stem, instance_group};
use super::status::GroupStatus;
use crate::apis::cluster_api::node_owner::NodeOwner;
use crate::apis::openstack::is_uuid;
use crate::model::{Group, Node};

pub const DIGITALOCEAN_ID_LABEL: &str = "doks.digitalocean.com/node-pool-id";

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// An id that the group's source has put in `Group::autoscaler_ids`, or that a Node has as a label.
    Stated(String),
    /// The Cluster API object that a Node names.
    Owner(String),
    /// The name of an Azure scale set, in lower case.
    AzureScaleSet(String),
    /// A GKE instance group's name without `-grp`, which is how the names of its Nodes start.
    GkePrefix(String),
    /// The part of such a prefix that is the same in all the zones of a pool.
    GkeStem(String),
    Name(String),
}

pub struct Index {
    /// The position of each key's group. The value is None if two groups have the same key.
    positions: HashMap<Key, Option<usize>>,
    naming: Naming,
}

impl Index {
    pub fn new(groups: &[&Group], statuses: &[&GroupStatus]) -> Self {
        let naming = Naming::new(groups, statuses);
        let mut positions = HashMap::new();
        for (position, group) in groups.iter().enumerate() {
            let mut keys: Vec<Key> = group
                .autoscaler_ids
                .iter()
                .cloned()
                .map(Key::Stated)
                .collect();
            if keys.is_empty() {
                keys.push(Key::Name(group.name.clone()));
                keys.push(Key::Name(group.label().into()));
                for node in group.nodes() {
                    keys.extend(keys_of_node(node));
                    let stem =
                        gke_stem(&node.name).filter(|stem| naming.is_stem_of(stem, group.label()));
                    keys.extend(stem.map(|stem| Key::GkeStem(stem.into())));
                }
            }
            for key in keys {
                let known = positions.entry(key).or_insert(Some(position));
                if *known != Some(position) {
                    *known = None;
                }
            }
        }
        Self { positions, naming }
    }

    pub fn position_of(&self, id: &str) -> Option<usize> {
        match keys_of_id(id)
            .iter()
            .find_map(|key| self.positions.get(key))
        {
            Some(&position) => position,
            None => self.naming.position_of(self.pool_in(id)?),
        }
    }

    pub fn pool_in<'a>(&self, id: &'a str) -> Option<Pool<'a>> {
        self.naming.pool_in(id)
    }
}

fn without_last_word(name: &str) -> Option<&str> {
    Some(name.rsplit_once('-')?.0)
}

fn keys_of_node(node: &Node) -> Vec<Key> {
    let mut keys = Vec::new();
    if let Some(owner) = NodeOwner::of(node) {
        let NodeOwner {
            kind,
            namespace,
            name,
        } = owner;
        keys.push(Key::Owner(format!("{kind}/{namespace}/{name}")));
        keys.extend(
            owner
                .deployment()
                .map(|name| Key::Owner(format!("MachineDeployment/{namespace}/{name}"))),
        );
    }
    if let Some((_, rest)) = node
        .provider_id
        .to_ascii_lowercase()
        .split_once("/virtualmachinescalesets/")
    {
        keys.extend(
            rest.split('/')
                .next()
                .map(|set| Key::AzureScaleSet(set.into())),
        );
    }
    if let Some(prefix) = without_last_word(&node.name).filter(|prefix| prefix.starts_with("gk")) {
        keys.push(Key::GkePrefix(prefix.into()));
    }
    keys.extend(
        node.labels
            .non_empty(DIGITALOCEAN_ID_LABEL)
            .map(|id| Key::Stated(id.into())),
    );
    keys
}

/// Returns the keys that an id may match, with the most reliable key first.
fn keys_of_id(id: &str) -> Vec<Key> {
    let mut keys = vec![
        Key::Stated(id.into()),
        Key::Owner(id.into()),
        Key::AzureScaleSet(id.to_ascii_lowercase()),
        Key::Name(id.into()),
    ];
    if let Some((_, name)) = instance_group(id) {
        let prefix = name.strip_suffix("-grp").unwrap_or(name);
        keys.push(Key::GkePrefix(prefix.into()));
        keys.extend(gke_stem(name).map(|stem| Key::GkeStem(stem.into())));
    }
    // kOps calls an auto scaling group `<instance group>.<cluster>`.
    keys.extend(id.split_once('.').map(|(name, _)| Key::Name(name.into())));
    keys.extend(
        eks_group_names(id)
            .into_iter()
            .map(|name| Key::Name(name.into())),
    );
    keys
}

/// An auto scaling group is called `eks-<group>-<uuid>`, or `eksctl-<cluster>-nodegroup-<group>-NodeGroup-<random>`.
fn eks_group_names(id: &str) -> Vec<&str> {
    const UUID_LENGTH: usize = 36;
    if id.starts_with("eksctl-") {
        let name = id
            .split_once("-nodegroup-")
            .and_then(|(_, rest)| rest.rsplit_once("-NodeGroup-"));
        return Vec::from_iter(name.map(|(name, _)| name));
    }
    let Some(rest) = id.strip_prefix("eks-") else {
        return Vec::new();
    };
    match rest.split_at_checked(rest.len().saturating_sub(UUID_LENGTH)) {
        Some((name, uuid)) if is_uuid(uuid) => Vec::from_iter(name.strip_suffix('-')),
        _ => rest
            .rmatch_indices('-')
            .take(8)
            .map(|(end, _)| &rest[..end])
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Member, Tags};

    #[test]
    fn each_clouds_id_finds_its_group() {
        let named = |name: &str| Node {
            name: name.into(),
            ..Node::default()
        };
        let azure =
            "azure:///subscriptions/s/virtualMachineScaleSets/AKS-Spot-1-vmss/virtualMachines/0";
        let owner = [
            ("cluster.x-k8s.io/owner-kind", "MachineSet"),
            ("cluster.x-k8s.io/owner-name", "lab-md-0-x7k2p"),
            ("cluster.x-k8s.io/cluster-namespace", "tenant"),
        ];
        let nodes = [
            ("web", named("a")),
            ("web-2", named("b")),
            (
                "spot",
                Node {
                    provider_id: azure.into(),
                    ..named("c")
                },
            ),
            ("batch", named("gke-lab-batch-1a2b3c4d-x7k2")),
            (
                "md-0",
                Node {
                    annotations: Tags::from_iter(owner),
                    ..named("d")
                },
            ),
        ];
        let mut groups = Vec::new();
        for (name, node) in &nodes {
            let mut group = Group::new(*name, "test");
            group.members.push(Member::of_node(node, None));
            groups.push(group);
        }
        let index = Index::new(&Vec::from_iter(&groups), &[]);
        for (id, expected) in [
            ("web", Some("web")),
            ("web.lab.k8s.local", Some("web")),
            (
                "eks-web-2-0ac1b2d3-1111-2222-3333-444455556666",
                Some("web-2"),
            ),
            ("eks-web-3-0ac1b2d3-1111-2222-3333-444455556666", None),
            ("eksctl-lab-nodegroup-web-NodeGroup-1ABC", Some("web")),
            ("aks-spot-1-vmss", Some("spot")),
            ("aks-spot-2-vmss", None),
            (
                "https://example.com/zones/a/instanceGroups/gke-lab-batch-1a2b3c4d-grp",
                Some("batch"),
            ),
            (
                "https://example.com/zones/b/instanceGroups/gke-lab-batch-99999999-grp",
                Some("batch"),
            ),
            (
                "https://example.com/zones/a/instanceGroups/gke-lab-gpu-1a2b3c4d-grp",
                None,
            ),
            ("MachineDeployment/tenant/lab-md-0", Some("md-0")),
            ("MachineDeployment/other/lab-md-0", None),
        ] {
            assert_eq!(
                index
                    .position_of(id)
                    .map(|position| &*groups[position].name),
                expected,
                "{id}"
            );
        }
    }
}
