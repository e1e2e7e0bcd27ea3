//! Discovery: which Nodes are a group's members, and which index each of them holds.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::files::{IndexState, SavedGroup, SavedNode};
use super::managed::ManagedNode;
use super::vm::Vm;
use super::vm_uuid_of;
use crate::snapshot::{Node, Snapshot, VsphereMarks};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeType {
    External,
    Autoscaled,
    Managed,
}

impl NodeType {
    pub fn name(self) -> &'static str {
        match self {
            Self::External => "External",
            Self::Autoscaled => "Autoscaled",
            Self::Managed => "Managed",
        }
    }
}

pub struct Member<'a> {
    pub node: &'a Node,
    pub marks: &'a VsphereMarks,
    pub node_type: NodeType,
    pub index: u32,
    pub saved: Option<&'a SavedNode>,
    pub request: Option<&'a ManagedNode>,
    /// What vCenter says of it, if the input has that.
    pub vm: Option<&'a Vm>,
}

impl<'a> Member<'a> {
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
pub struct Roster<'a> {
    /// By index.
    pub members: Vec<Member<'a>>,
    /// The indices of nodes that the autoscaler is creating.
    pub pending: Vec<u32>,
    pub former: Vec<Former<'a>>,
    /// The Nodes that name the group, and are not counted as members.
    pub others: Vec<&'a Node>,
    /// The same, if the input does not tell whether the autoscaler counts them.
    pub possible_members: Vec<&'a Node>,
    /// The indices that Nodes hold, members or not.
    pub held: BTreeSet<u32>,
    pub duplicates: Vec<String>,
}

/// ManagedNodes, by their uid and by the name of their Node.
pub struct Requests<'a>(HashMap<&'a str, &'a ManagedNode>);

impl<'a> Requests<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let all = snapshot.vsphere.managed_nodes.values();
        let keyed = all.flat_map(|request| {
            [&request.uid, &request.status.nodename].map(|key| (key.as_str(), request))
        });
        Self(keyed.filter(|(key, _)| !key.is_empty()).collect())
    }

    fn of(
        &self,
        node: &Node,
        marks: &VsphereMarks,
        saved: Option<&SavedNode>,
    ) -> Option<&'a ManagedNode> {
        let uid = marks
            .managed_node
            .as_ref()
            .map(|owner| &owner.uid)
            .or(saved.map(|it| &it.crd_uid))
            .filter(|uid| !uid.is_empty());
        self.0.get(uid.unwrap_or(&node.name).as_str()).copied()
    }
}

impl<'a> Roster<'a> {
    /// `nodes` are those that name the group, in name order, which is what makes the result repeatable.
    pub fn discover(
        snapshot: &'a Snapshot,
        nodes: &[(&'a Node, &'a VsphereMarks)],
        saved: Option<&'a SavedGroup>,
        include_existing: Option<bool>,
        requests: &Requests<'a>,
    ) -> Self {
        let mut roster = Self::default();
        let saved_node = |node: &Node| saved.and_then(|group| group.nodes.get(&node.name));

        let mut holders: BTreeMap<u32, &str> = BTreeMap::new();
        let mut indices: HashMap<&str, u32> = HashMap::new();
        let annotated = nodes
            .iter()
            .filter_map(|(node, marks)| Some((*node, marks.index?, true)));
        let remembered = nodes.iter().filter(|(_, marks)| marks.index.is_none());
        let remembered =
            remembered.filter_map(|(node, _)| Some((*node, saved_node(node)?.index?, false)));
        for (node, index, is_annotated) in annotated.chain(remembered) {
            let holder = *holders.entry(index).or_insert(&node.name);
            if holder == node.name {
                indices.insert(&node.name, index);
            } else if is_annotated {
                roster.duplicates.push(format!(
                    "{} and {holder} both have index {index}",
                    node.name
                ));
            }
        }
        roster.held = holders.into_keys().collect();

        let creating: BTreeSet<u32> = saved
            .into_iter()
            .flat_map(|group| group.indices_in(IndexState::Creating))
            .collect();
        roster.pending = creating.difference(&roster.held).copied().collect();
        let saved_nodes = saved.into_iter().flat_map(|group| &group.nodes);
        let is_gone = |name: &String, saved: &SavedNode| {
            !snapshot.nodes.contains(name)
                && saved
                    .index
                    .is_none_or(|index| roster.pending.binary_search(&index).is_err())
        };
        roster.former = saved_nodes
            .filter(|(name, it)| is_gone(name, it))
            .map(|(name, saved)| Former { name, saved })
            .collect();

        let former = roster.former.iter().filter_map(|former| former.saved.index);
        let taken: HashSet<u32> = roster
            .held
            .iter()
            .chain(&roster.pending)
            .copied()
            .chain(former)
            .collect();
        let mut free = (1..).filter(|index| !taken.contains(index));
        for &(node, marks) in nodes {
            let node_type = match (marks.autoprovision, marks.managed) {
                (Some(true), _) => NodeType::Autoscaled,
                (_, Some(true)) => NodeType::Managed,
                _ if include_existing == Some(true) => NodeType::External,
                _ => {
                    roster.others.push(node);
                    continue;
                }
            };
            let index = indices
                .get(node.name.as_str())
                .copied()
                .or_else(|| free.next())
                .unwrap_or_default();
            let saved = saved_node(node);
            roster.held.insert(index);
            roster.members.push(Member {
                node,
                marks,
                node_type,
                index,
                saved,
                request: requests.of(node, marks, saved),
                vm: snapshot.vsphere.vm_of(&node.name, vm_uuid_of(node)),
            });
        }
        roster.members.sort_by_key(|member| member.index);
        if include_existing.is_none() {
            roster.possible_members = roster.others.clone();
        }
        roster
    }

    pub fn member(&self, index: u32) -> Option<&Member<'a>> {
        let position = self
            .members
            .binary_search_by_key(&index, |member| member.index)
            .ok()?;
        self.members.get(position)
    }

    pub fn size(&self) -> usize {
        self.members.len() + self.pending.len()
    }
}
