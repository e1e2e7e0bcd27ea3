//! Determines which Nodes are a group's members, and which index each member has.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::files::{IndexState, NodeType, SavedGroup, SavedNode};
use super::managed::ManagedNode;
use super::marks::{Marks, has_node, vm_name_of, vm_uuid_of};
use super::vm::{Vm, VmsByName};
use crate::model::{Node, Snapshot};

pub struct VmMember<'a> {
    pub node: &'a Node,
    pub marks: Marks<'a>,
    pub node_type: NodeType,
    pub index: u32,
    pub saved: Option<&'a SavedNode>,
    pub request: Option<&'a ManagedNode>,
    /// What vCenter reports about the member's VM, if the input has that.
    pub vm: Option<&'a Vm>,
}

impl<'a> VmMember<'a> {
    pub fn vm_uuid(&self) -> Option<&'a str> {
        let saved = self
            .saved
            .map(|saved| saved.vm_uuid.as_str())
            .filter(|uuid| !uuid.is_empty());
        vm_uuid_of(self.node)
            .or(saved)
            .or(self.vm.map(|vm| vm.uuid.as_str()))
    }
}

/// A member in the state file that has no Node any more.
pub struct Former<'a> {
    pub name: &'a str,
    pub saved: &'a SavedNode,
}

#[derive(Default)]
pub struct VmMembers<'a> {
    /// The members that have a Node, sorted by index.
    pub current: Vec<VmMember<'a>>,
    /// The indices of nodes that the autoscaler is creating.
    pub pending: Vec<u32>,
    pub former: Vec<Former<'a>>,
    /// The Nodes that name the group, but are not counted as members.
    pub others: Vec<&'a Node>,
    /// A copy of `others` if the input does not show whether the autoscaler counts those Nodes. Otherwise it is empty.
    pub possible_members: Vec<&'a Node>,
    /// The indices that members and possible members use.
    pub held: BTreeSet<u32>,
    pub duplicates: Vec<String>,
}

/// Finds a Node's ManagedNode and its VM.
pub struct Lookup<'a> {
    snapshot: &'a Snapshot,
    /// The ManagedNodes, both by their uid and by the name of their Node.
    requests: HashMap<&'a str, &'a ManagedNode>,
    vms: VmsByName<'a>,
}

impl<'a> Lookup<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut requests = HashMap::new();
        for request in snapshot.all::<ManagedNode>() {
            requests.insert(request.uid.as_str(), request);
            requests.insert(request.status.nodename.as_str(), request);
        }
        requests.remove("");
        Self {
            snapshot,
            requests,
            vms: VmsByName::new(snapshot),
        }
    }

    fn request_of(
        &self,
        node: &Node,
        marks: Marks,
        saved: Option<&SavedNode>,
    ) -> Option<&'a ManagedNode> {
        let uid = marks
            .managed_node
            .map(|owner| &owner.uid)
            .or(saved.map(|saved| &saved.crd_uid));
        let key = uid.filter(|uid| !uid.is_empty()).unwrap_or(&node.name);
        self.requests.get(key.as_str()).copied()
    }
}

impl<'a> VmMembers<'a> {
    /// `nodes` are the Nodes that name the group. They must be sorted by name, so that the result is repeatable.
    pub fn discover(
        lookup: &Lookup<'a>,
        nodes: &[&'a Node],
        saved: Option<&'a SavedGroup>,
        include_existing: Option<bool>,
    ) -> Self {
        let mut members = Self::default();
        let mut holders = nodes.to_vec();
        holders
            .retain(|node| include_existing != Some(false) || own_type(Marks::of(node)).is_some());
        let indices = members.hold_indices(&holders, saved);
        if let Some(saved) = saved {
            members.add_pending_and_former(lookup.snapshot, saved);
        }
        let former = members
            .former
            .iter()
            .filter_map(|former| former.saved.index);
        let taken: HashSet<u32> = members
            .held
            .iter()
            .chain(&members.pending)
            .copied()
            .chain(former)
            .collect();
        let mut free = (1..).filter(|index| !taken.contains(index));
        for &node in nodes {
            let marks = Marks::of(node);
            let external = (include_existing == Some(true)).then_some(NodeType::External);
            let Some(node_type) = own_type(marks).or(external) else {
                members.others.push(node);
                continue;
            };
            let index = indices
                .get(node.name.as_str())
                .copied()
                .or_else(|| free.next())
                .unwrap_or_default();
            let saved = saved_node(saved, node);
            members.held.insert(index);
            members.current.push(VmMember {
                node,
                marks,
                node_type,
                index,
                saved,
                request: lookup.request_of(node, marks, saved),
                vm: [&node.name, vm_name_of(node)]
                    .iter()
                    .find_map(|name| lookup.vms.find(name, vm_uuid_of(node))),
            });
        }
        members.current.sort_by_key(|member| member.index);
        if include_existing.is_none() {
            members.possible_members = members.others.clone();
        }
        members
    }

    /// Returns each Node's index, unless another Node already has that index. An annotation takes precedence over the
    /// state file.
    fn hold_indices(
        &mut self,
        nodes: &[&'a Node],
        saved: Option<&SavedGroup>,
    ) -> HashMap<&'a str, u32> {
        let mut holders: BTreeMap<u32, &str> = BTreeMap::new();
        for node in nodes {
            let Some(index) = Marks::of(node).index else {
                continue;
            };
            let holder = *holders.entry(index).or_insert(&node.name);
            if holder != node.name {
                self.duplicates.push(format!(
                    "{} and {holder} both have index {index}",
                    node.name
                ));
            }
        }
        for node in nodes.iter().filter(|node| Marks::of(node).index.is_none()) {
            if let Some(index) = saved_node(saved, node).and_then(|saved| saved.index) {
                holders.entry(index).or_insert(&node.name);
            }
        }
        self.held = holders.keys().copied().collect();
        holders
            .into_iter()
            .map(|(index, name)| (name, index))
            .collect()
    }

    fn add_pending_and_former(&mut self, snapshot: &Snapshot, group: &'a SavedGroup) {
        self.pending = group
            .indices_in(IndexState::Creating)
            .filter(|index| !self.held.contains(index))
            .collect();
        for (name, saved) in &group.nodes {
            let is_pending = saved
                .index
                .is_some_and(|index| self.pending.binary_search(&index).is_ok());
            if !has_node(snapshot, name) && !is_pending {
                self.former.push(Former { name, saved });
            }
        }
    }

    pub fn member(&self, index: u32) -> Option<&VmMember<'a>> {
        let position = self
            .current
            .binary_search_by_key(&index, |member| member.index)
            .ok()?;
        self.current.get(position)
    }

    pub fn size(&self) -> usize {
        self.current.len() + self.pending.len()
    }
}

/// Returns None for a Node that the autoscaler did not create.
fn own_type(marks: Marks) -> Option<NodeType> {
    match (marks.autoprovision, marks.managed) {
        (Some(true), _) => Some(NodeType::Autoscaled),
        (_, Some(true)) => Some(NodeType::Managed),
        _ => None,
    }
}

fn saved_node<'a>(group: Option<&'a SavedGroup>, node: &Node) -> Option<&'a SavedNode> {
    let nodes = &group?.nodes;
    nodes.get(&node.name).or(nodes.get(vm_name_of(node)))
}
