//! What we keep of Magnum's and Heat's documents, filed so that their order does not matter.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::kind::Kind;
use crate::snapshot::Coverage;
use crate::time::Time;

pub const MINIONS: &str = "kube_minions";
pub const SERVERS: [&str; 2] = ["kube-minion", "kube-minion-bfv"];
pub const NODE_CONFIG: &str = "node_config_deployment";

#[derive(Debug)]
pub enum Document {
    Cluster(Cluster),
    NodeGroup(NodeGroup),
    Stack(Stack),
    Resource(Resource),
    RefsMap(RefsMap),
    RecentDeletions(Vec<(String, Time)>),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Cluster {
    pub uuid: String,
    pub status: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct NodeGroup {
    pub uuid: String,
    pub name: String,
    pub role: String,
    /// Empty in a list's entry, whose limits are filler and not data.
    pub cluster_id: String,
    pub stack_id: String,
    pub status: String,
    pub status_reason: String,
    pub node_count: Option<u32>,
    pub min_node_count: u32,
    pub max_node_count: u32,
    pub labels: Labels,
}

impl NodeGroup {
    pub fn is_shown(&self) -> bool {
        !self.cluster_id.is_empty()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Labels {
    pub kube_tag: String,
}

/// Each minion's index, and what Heat takes for its reference.
pub type RefsMap = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Stack {
    pub id: String,
    pub name: String,
    pub parent: String,
    pub reason: String,
    pub refs_map: Option<RefsMap>,
}

/// Any of the strings may be empty: the client's lists leave most of them out.
#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub name: String,
    pub physical_id: String,
    pub status: String,
    pub reason: String,
    pub time: Option<Time>,
    pub stack_name: String,
    pub stack_id: String,
    pub nested_name: String,
    /// From a list, which vouches for there being no others in its stack.
    pub listed: bool,
    /// The indices that Heat will never use again.
    pub removed: Option<Vec<String>>,
}

impl Resource {
    /// Keeps what a fuller view of the same resource told, whichever came first.
    pub fn complete_from(&mut self, other: &Self) {
        let same_status = self.status == other.status;
        let fields = [
            (&mut self.stack_name, &other.stack_name, true),
            (&mut self.stack_id, &other.stack_id, true),
            (
                &mut self.nested_name,
                &other.nested_name,
                self.physical_id == other.physical_id,
            ),
            (&mut self.reason, &other.reason, same_status),
        ];
        for (own, others, applies) in fields {
            if own.is_empty() && applies {
                own.clone_from(others);
            }
        }
        self.listed |= other.listed;
        self.removed = self.removed.take().or_else(|| other.removed.clone());
    }
}

#[derive(Debug, Default)]
pub struct Documents {
    pub clusters: BTreeMap<String, Cluster>,
    pub node_groups: BTreeMap<String, NodeGroup>,
    pub stacks: BTreeMap<String, Stack>,
    /// The `kube_minions` resources, by the id of the stack that each stands for.
    pub roots: BTreeMap<String, Resource>,
    /// The other resources, by their stack's name and their own.
    pub resources: BTreeMap<String, BTreeMap<String, Resource>>,
    /// Minions from a list that does not name its stack, by name and physical id.
    pub loose_minions: BTreeMap<(String, String), Resource>,
    pub loose_refs_maps: Vec<RefsMap>,
    pub recent_deletions: BTreeMap<String, Time>,
}

impl Documents {
    pub fn add(&mut self, document: Document, coverage: &mut Coverage) {
        match document {
            Document::Cluster(cluster) => {
                coverage.see(Kind::MagnumCluster);
                self.clusters.insert(cluster.uuid.clone(), cluster);
            }
            Document::NodeGroup(group) => {
                coverage.see(Kind::MagnumGroup);
                if group.is_shown()
                    || !self
                        .node_groups
                        .get(&group.uuid)
                        .is_some_and(NodeGroup::is_shown)
                {
                    self.node_groups.insert(group.uuid.clone(), group);
                }
            }
            Document::Stack(mut stack) => {
                coverage.see(Kind::Stack);
                let known = self
                    .stacks
                    .remove(&stack.id)
                    .and_then(|known| known.refs_map);
                stack.refs_map = stack.refs_map.or(known);
                self.stacks.insert(stack.id.clone(), stack);
            }
            Document::Resource(resource) => {
                coverage.see(Kind::StackResource);
                self.add_resource(resource);
            }
            Document::RefsMap(map) if self.loose_refs_maps.last() == Some(&map) => {}
            Document::RefsMap(map) => self.loose_refs_maps.push(map),
            Document::RecentDeletions(deletions) => self.recent_deletions.extend(deletions),
        }
    }

    pub fn size(&self) -> usize {
        self.node_groups.len() + self.stacks.len() + self.resources.len() + self.loose_minions.len()
    }

    /// Everything that any document gives as a server's id.
    pub fn server_ids(&self) -> impl Iterator<Item = &String> {
        let maps = self
            .stacks
            .values()
            .filter_map(|stack| stack.refs_map.as_ref())
            .chain(&self.loose_refs_maps);
        let servers = self
            .resources
            .values()
            .flat_map(|parts| SERVERS.iter().filter_map(|name| parts.get(*name)));
        maps.flat_map(RefsMap::values)
            .chain(servers.map(|server| &server.physical_id))
    }

    fn add_resource(&mut self, resource: Resource) {
        fn merge<K: Ord>(table: &mut BTreeMap<K, Resource>, key: K, mut resource: Resource) {
            table
                .get(&key)
                .into_iter()
                .for_each(|known| resource.complete_from(known));
            table.insert(key, resource);
        }
        let (name, physical_id) = (resource.name.clone(), resource.physical_id.clone());
        if name == MINIONS {
            merge(&mut self.roots, physical_id, resource);
        } else if !resource.stack_name.is_empty() {
            merge(
                self.resources
                    .entry(resource.stack_name.clone())
                    .or_default(),
                name,
                resource,
            );
        } else if index_of(&name).is_some() {
            merge(&mut self.loose_minions, (name, physical_id), resource);
        }
    }
}

/// A minion's index: decimal digits and nothing else.
pub fn index_of(name: &str) -> Option<u32> {
    name.parse().ok().filter(|_| !name.starts_with('+'))
}
