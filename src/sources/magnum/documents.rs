//! The parts of Magnum's and Heat's documents that we keep. They are indexed so that their order does not matter.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::input::Facts;
use crate::model::{Object, PartialView, Snapshot};
use crate::time::Time;

pub const MINIONS: &str = "kube_minions";
pub const SERVERS: [&str; 2] = ["kube-minion", "kube-minion-bfv"];
pub const NODE_CONFIG: &str = "node_config_deployment";
/// Heat replaces a resource that has this status on its stack's next update.
pub const CHECK_FAILED: &str = "CHECK_FAILED";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Cluster {
    pub uuid: String,
    pub status: String,
    pub stack_id: String,
    #[serde(skip)]
    pub autoscaling: Autoscaling,
}

/// The autoscaling settings in a cluster's labels. Each of the cluster's groups has a copy of these labels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Autoscaling {
    pub is_enabled: bool,
    pub min_node_count: Option<u32>,
    pub max_node_count: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct NodeGroup {
    pub uuid: String,
    pub name: String,
    pub role: String,
    /// Empty in the output of `nodegroup list`, which also has placeholder values for the minimum and maximum. Only
    /// `nodegroup show` has the real ones.
    pub cluster_id: String,
    pub stack_id: String,
    pub status: String,
    pub status_reason: String,
    pub node_count: Option<u32>,
    pub min_node_count: u32,
    pub max_node_count: u32,
    pub labels: Labels,
    #[serde(skip)]
    pub updated: Option<Time>,
    #[serde(skip)]
    pub autoscaling: Autoscaling,
}

impl NodeGroup {
    pub fn is_shown(&self) -> bool {
        !self.cluster_id.is_empty()
    }
}

pub fn node_group_facts(object: &Object) -> Option<Facts> {
    let group: &NodeGroup = object.value()?;
    let mut facts = vec![("node_count", group.node_count?.to_string())];
    if group.is_shown() {
        facts.push((
            "limits",
            format!("{} {}", group.min_node_count, group.max_node_count),
        ));
    }
    Some(facts)
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Labels {
    pub kube_tag: String,
}

/// Maps each minion's index to Heat's reference for that minion, which is usually its server's id.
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
    /// Whether the resource came from a list. If so, the input has a complete list of its stack's resources.
    pub is_listed: bool,
    /// The indices that Heat will never use again.
    pub removed: Option<Vec<String>>,
}

impl Resource {
    pub fn key(&self) -> String {
        let Self {
            name,
            physical_id,
            stack_name,
            ..
        } = self;
        if name == MINIONS || stack_name.is_empty() {
            format!("{name}/{physical_id}")
        } else {
            format!("{stack_name}/{name}/")
        }
    }

    /// Fills in empty fields from another view of the same resource, so that the order of the views does not matter.
    pub fn fill_in_from(&mut self, other: &Self) {
        let fill_in = |own: &mut String, others: &String| {
            if own.is_empty() {
                own.clone_from(others);
            }
        };
        fill_in(&mut self.stack_name, &other.stack_name);
        fill_in(&mut self.stack_id, &other.stack_id);
        if self.physical_id == other.physical_id {
            fill_in(&mut self.nested_name, &other.nested_name);
        }
        if self.status == other.status {
            fill_in(&mut self.reason, &other.reason);
        }
        self.is_listed |= other.is_listed;
        self.removed = self.removed.take().or_else(|| other.removed.clone());
    }
}

pub fn resource_facts(object: &Object) -> Option<Facts> {
    let resource: &Resource = object.value()?;
    let mut facts = vec![("status", resource.status.clone())];
    if !resource.physical_id.is_empty() {
        facts.push(("physical_resource_id", resource.physical_id.clone()));
    }
    Some(facts)
}

impl PartialView for Resource {
    fn complete_from(&mut self, earlier: Self) {
        self.fill_in_from(&earlier);
    }
}

impl PartialView for NodeGroup {
    fn complete_from(&mut self, earlier: Self) {
        if earlier.is_shown() && !self.is_shown() {
            *self = earlier;
        }
    }
}

impl PartialView for Stack {
    fn complete_from(&mut self, earlier: Self) {
        self.refs_map = self.refs_map.take().or(earlier.refs_map);
    }
}

/// The output of `openstack stack output show`, which does not name its stack.
#[derive(Debug)]
pub struct LooseRefsMap(pub RefsMap);

/// The times at which somebody asked to delete minions. The keys come from `id_key`.
#[derive(Debug, Default)]
pub struct RecentDeletions(pub BTreeMap<String, Time>);

impl PartialView for RecentDeletions {
    fn complete_from(&mut self, mut earlier: Self) {
        earlier.0.append(&mut self.0);
        *self = earlier;
    }
}

/// The resources of one stack, by name.
pub type Resources<'a> = BTreeMap<&'a str, &'a Resource>;

/// Heat's documents, indexed by the ids and names that link them.
#[derive(Default)]
pub struct Documents<'a> {
    pub stacks: BTreeMap<&'a str, &'a Stack>,
    /// The `kube_minions` resources.
    pub roots: Vec<&'a Resource>,
    /// The other resources, by their stack's name.
    pub resources: BTreeMap<&'a str, Resources<'a>>,
    /// Minions from a list that does not name its stack.
    pub loose_minions: Vec<&'a Resource>,
    pub loose_refs_maps: Vec<&'a RefsMap>,
}

impl<'a> Documents<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut documents = Self {
            stacks: snapshot
                .all::<Stack>()
                .map(|stack| (stack.id.as_str(), stack))
                .collect(),
            loose_refs_maps: snapshot.all().map(|LooseRefsMap(map)| map).collect(),
            ..Self::default()
        };
        for resource in snapshot.all::<Resource>() {
            if resource.name == MINIONS {
                documents.roots.push(resource);
            } else if !resource.stack_name.is_empty() {
                documents
                    .resources
                    .entry(&resource.stack_name)
                    .or_default()
                    .insert(&resource.name, resource);
            } else if index_of(&resource.name).is_some() {
                documents.loose_minions.push(resource);
            }
        }
        documents
    }

    /// Returns every value that a document gives as a server's id.
    pub fn server_ids(&self) -> Vec<&'a str> {
        let mut ids = Vec::new();
        let of_stacks = self
            .stacks
            .values()
            .filter_map(|stack| stack.refs_map.as_ref());
        for refs_map in of_stacks.chain(self.loose_refs_maps.iter().copied()) {
            ids.extend(refs_map.values().map(String::as_str));
        }
        for parts in self.resources.values() {
            ids.extend(
                SERVERS
                    .iter()
                    .filter_map(|name| parts.get(name))
                    .map(|server| server.physical_id.as_str()),
            );
        }
        ids
    }
}

/// Parses a minion's index, which consists only of decimal digits.
pub fn index_of(name: &str) -> Option<u32> {
    if name.starts_with('+') {
        None
    } else {
        name.parse().ok()
    }
}

/// Normalises a machine's id or its server's UUID, so that all the ways to write it compare equal.
pub fn id_key(id: &str) -> String {
    let server = id
        .strip_prefix("openstack://")
        .and_then(|path| path.rsplit('/').next());
    server.unwrap_or(id).to_ascii_lowercase()
}
