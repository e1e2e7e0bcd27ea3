//! Allocates indices and names for new nodes. The number in a node's name is independent of the node's index.

use std::collections::{HashMap, HashSet};

use crate::model::{Snapshot, count};
use crate::plan::Planned;
use crate::sources::vsphere::files::{Config, IndexState, Interface};
use crate::sources::vsphere::group::VsphereGroup;
use crate::sources::vsphere::{marks, vm};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Autoscaled,
    Managed,
    ControlPlane,
}

pub struct Allocator<'a> {
    snapshot: &'a Snapshot,
    vsphere: &'a VsphereGroup<'a>,
    max_index: u32,
    max_number: u32,
    taken_indices: HashSet<u32>,
    /// The names that are taken in addition to the names of existing Nodes and VMs.
    taken_names: HashSet<String>,
    released_names: HashSet<String>,
    /// Every index below `next_index`, and every number below `next_numbers`, is taken. Starting from them keeps the
    /// time for a large plan linear.
    next_index: u32,
    next_numbers: HashMap<Role, u32>,
}

impl<'a> Allocator<'a> {
    /// `max` is the group's own maximum. `--nodes` limits the group's size, but not the range of indices and names.
    pub fn new(snapshot: &'a Snapshot, vsphere: &'a VsphereGroup<'a>, max: u32) -> Self {
        let members = &vsphere.members;
        let mut taken_indices: HashSet<u32> = members
            .held
            .iter()
            .chain(&members.pending)
            .copied()
            .collect();
        taken_indices.extend(
            members
                .former
                .iter()
                .filter_map(|former| former.saved.index),
        );
        let mut taken_names: HashSet<String> = HashSet::new();
        if let Some(saved) = vsphere.saved {
            taken_indices.extend(saved.indices_in(IndexState::Running));
            taken_names.extend(saved.nodes.keys().cloned());
        }
        for request in vsphere
            .requests
            .iter()
            .filter(|request| request.is_in_creation())
        {
            taken_names.insert(request.status.nodename.clone());
        }
        // A Node that may not be a member holds an index without counting towards the size, so we allow one extra index
        // for each. With static addresses we allow none, because an index above the maximum would give an address
        // outside the reserved range.
        let placement = snapshot
            .only::<Config>()
            .and_then(|config| config.placement(&vsphere.group.name));
        let has_static_addresses = placement.is_some_and(|placement| {
            placement
                .network
                .interfaces
                .iter()
                .any(Interface::is_static)
        });
        let spare_indices = if has_static_addresses {
            0
        } else {
            count(members.possible_members.len())
        };
        let next_numbers = HashMap::new();
        let mut allocator = Self {
            snapshot,
            vsphere,
            max_index: max.saturating_add(spare_indices),
            max_number: max.saturating_add(count(members.others.len())),
            taken_indices,
            taken_names,
            released_names: HashSet::new(),
            next_index: 1,
            next_numbers,
        };
        // The state file does not save a pending node's name. The autoscaler gave it the lowest free one.
        for _ in &members.pending {
            _ = allocator.take_name(Role::Autoscaled);
        }
        allocator
    }

    /// Frees the name and the index of a VM that an earlier step destroys. Call this before anything is allocated.
    pub fn release(&mut self, name: &str, index: Option<u32>) {
        self.taken_names.remove(name);
        self.released_names.insert(name.into());
        if let Some(index) = index {
            self.taken_indices.remove(&index);
        }
        self.next_numbers.clear();
    }

    /// Returns the free indices, lowest first.
    pub fn free_indices(&mut self) -> impl Iterator<Item = u32> {
        while self.taken_indices.contains(&self.next_index) {
            self.next_index += 1;
        }
        (self.next_index..=self.max_index).filter(|index| !self.taken_indices.contains(index))
    }

    pub fn take_index(&mut self, index: u32) {
        self.taken_indices.insert(index);
    }

    pub fn no_free_index(&self) -> String {
        let has_former_members = self.vsphere.members.former.len() > self.released_names.len();
        let hint = if has_former_members {
            "; some belong to VMs whose Nodes are gone, and --prune removes those VMs"
        } else {
            ""
        };
        format!(
            "the group is full: indices 1 to {} are all in use{hint}",
            self.max_index
        )
    }

    pub fn take_name(&mut self, role: Role) -> Planned<String> {
        let stem = self.stem(role);
        // The autoscaler does not create the first control plane node, so its numbers start at 2.
        let first = if role == Role::ControlPlane { 2 } else { 1 };
        for number in self.next_numbers.get(&role).copied().unwrap_or(first)..=self.max_number {
            let name = format!("{stem}{number:02}");
            let has_vm = vm::exists(self.snapshot, &name) && !self.released_names.contains(&name);
            if !has_vm
                && !marks::has_node(self.snapshot, &name)
                && self.taken_names.insert(name.clone())
            {
                self.next_numbers.insert(role, number);
                return Ok(name);
            }
        }
        Err(format!(
            "the group is full: the names up to {stem}{:02} are all in use",
            self.max_number
        ))
    }

    pub fn is_named_as(&self, name: &str, role: Role) -> bool {
        name.starts_with(&self.stem(role))
    }

    /// Returns `<group>-<prefix>-`.
    fn stem(&self, role: Role) -> String {
        let (saved, config) = (self.vsphere.saved, self.snapshot.only::<Config>());
        let (saved, configured, default) = match role {
            Role::Autoscaled => (
                saved.map(|saved| &saved.node_name_prefix),
                config.map(|config| &config.node_name_prefix),
                "autoscaled",
            ),
            Role::Managed => (
                saved.map(|saved| &saved.managed_name_prefix),
                config.map(|config| &config.managed_name_prefix),
                "worker",
            ),
            Role::ControlPlane => (
                saved.map(|saved| &saved.controlplane_name_prefix),
                config.map(|config| &config.controlplane_name_prefix),
                "master",
            ),
        };
        let prefix = [saved, configured]
            .into_iter()
            .flatten()
            .find(|prefix| !prefix.is_empty());
        format!(
            "{}-{}-",
            self.vsphere.group.name,
            prefix.map_or(default, String::as_str)
        )
    }
}
