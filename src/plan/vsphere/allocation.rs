//! Hands out indices, names and addresses. A name's number is independent of the index.

use std::collections::{HashMap, HashSet};
use std::net::Ipv4Addr;

use crate::plan::Planned;
use crate::snapshot::Snapshot;
use crate::source::vsphere::VsphereGroup;
use crate::source::vsphere::files::{Interface, SavedGroup};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Autoscaled,
    Managed,
    ControlPlane,
}

pub struct Allocator {
    max: u32,
    /// `<group>-<prefix>-`, by role.
    stems: [String; 3],
    indices: HashSet<u32>,
    names: HashSet<String>,
    addresses: HashSet<String>,
    /// Everything below these is taken, which keeps a large plan linear.
    next_index: u32,
    next_numbers: HashMap<String, u32>,
}

impl Allocator {
    /// `max` is the group's own: `--nodes` narrows the size, but not the indices and names.
    pub fn new(snapshot: &Snapshot, it: &VsphereGroup, max: u32) -> Self {
        let saved =
            it.saved.map(|it| [&it.node_name_prefix, &it.managed_name_prefix, &it.controlplane_name_prefix]);
        let config = snapshot.vsphere.config.as_ref();
        let configured =
            config.map(|it| [&it.node_name_prefix, &it.managed_name_prefix, &it.controlplane_name_prefix]);
        let stem = |(role, default): (usize, &str)| {
            let prefix = [saved, configured]
                .into_iter()
                .flatten()
                .map(|it| it[role].as_str())
                .find(|it| !it.is_empty());
            format!("{}-{}-", it.group.name, prefix.unwrap_or(default))
        };
        let running = it.saved.into_iter().flat_map(SavedGroup::running_indices);
        let former = it.roster.former.iter().filter_map(|former| former.saved.index);
        let requested = it.requests.iter().filter(|it| it.is_in_creation()).map(|it| &it.status.nodename);
        let names = snapshot
            .nodes
            .values()
            .map(|node| &node.name)
            .chain(it.saved.into_iter().flat_map(|saved| saved.nodes.keys()))
            .chain(requested);
        let mut allocator = Self {
            max,
            stems: [(0, "autoscaled"), (1, "worker"), (2, "master")].map(stem),
            indices: it
                .roster
                .held
                .iter()
                .chain(&it.roster.pending)
                .copied()
                .chain(running)
                .chain(former)
                .collect(),
            names: names.cloned().collect(),
            addresses: HashSet::new(),
            next_index: 1,
            next_numbers: HashMap::new(),
        };
        // The state file does not save a pending node's name. The autoscaler gave it the lowest free one.
        it.roster.pending.iter().for_each(|_| _ = allocator.name(Role::Autoscaled));
        allocator
    }

    /// For a VM that an earlier step destroys. Call it before anything is handed out.
    pub fn release(&mut self, name: &str, index: Option<u32>) {
        self.names.remove(name);
        index.iter().for_each(|index| _ = self.indices.remove(index));
        self.next_numbers.clear();
    }

    pub fn claim_address(&mut self, address: &str) -> Planned<()> {
        let is_free = self.addresses.insert(address.into());
        if is_free { Ok(()) } else { Err(format!("two new nodes would get the address {address}")) }
    }

    pub fn index(&mut self) -> Planned<u32> {
        let free = (self.next_index..=self.max).find(|&index| self.indices.insert(index));
        self.next_index =
            free.ok_or_else(|| format!("the group is full: indices 1 to {} are all in use", self.max))?;
        Ok(self.next_index)
    }

    pub fn name(&mut self, role: Role) -> Planned<String> {
        let stem = &self.stems[role as usize];
        // The first control plane is not the autoscaler's.
        let next =
            self.next_numbers.entry(stem.clone()).or_insert(if role == Role::ControlPlane { 2 } else { 1 });
        let free = (*next..=self.max).find(|number| self.names.insert(format!("{stem}{number:02}")));
        *next = free.ok_or_else(|| {
            format!("the group is full: the names up to {stem}{:02} are all in use", self.max)
        })?;
        Ok(format!("{stem}{next:02}"))
    }
}

/// The configured interfaces as one node gets them. In `changes`, whatever is omitted is kept.
pub fn interfaces(configured: &[Interface], changes: &[Interface], index: u32) -> Planned<Vec<Interface>> {
    let resolve = |base: &Interface| {
        let mut interface = base.clone();
        let change =
            changes.iter().rfind(|change| change.network == base.network).cloned().unwrap_or_default();
        interface.dhcp = change.dhcp.or(base.dhcp);
        interface.use_dhcp_routes = change.use_dhcp_routes.or(base.use_dhcp_routes);
        interface.routes = change.routes.or(interface.routes);
        if interface.is_static() && change.address.is_empty() {
            interface.address = offset(&base.address, index)?;
        }
        for (own, new) in [
            (&mut interface.address, change.address),
            (&mut interface.netmask, change.netmask),
            (&mut interface.gateway, change.gateway),
            (&mut interface.mac_address, change.mac_address),
        ] {
            crate::text::non_empty(new).into_iter().for_each(|new| *own = new);
        }
        Ok(interface)
    };
    configured.iter().map(resolve).collect()
}

fn offset(address: &str, index: u32) -> Planned<String> {
    let [a, b, c, d] = address
        .parse::<Ipv4Addr>()
        .map_err(|_| format!("the configured address {address:?} is not IPv4"))?
        .octets();
    let last = u8::try_from(index).ok().and_then(|index| d.checked_add(index));
    let last = last
        .ok_or_else(|| format!("the address {address} plus index {index} takes the last octet past 255"))?;
    Ok(Ipv4Addr::new(a, b, c, last).to_string())
}
