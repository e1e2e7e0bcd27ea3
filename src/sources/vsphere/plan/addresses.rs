//! Works out a new node's network interfaces, and refuses an address that is in use or is not valid in its subnet.

use std::collections::{HashMap, HashSet};
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use crate::model::{Node, Snapshot};
use crate::plan::Planned;
use crate::sources::vsphere::files::{Interface, State};
use crate::sources::vsphere::managed::ManagedNode;
use crate::sources::vsphere::vm::Vm;

#[derive(Default)]
pub struct Addresses {
    /// Each address that is in use, and the names of the machines that have it.
    holders: HashMap<String, Vec<String>>,
    /// The machines that earlier steps destroy.
    destroyed: HashSet<String>,
    /// Each address that this run has assigned, and the machine that gets it.
    new: HashMap<String, String>,
}

impl Addresses {
    pub fn in_use(snapshot: &Snapshot) -> Self {
        let mut addresses = Self::default();
        for node in snapshot.all::<Node>() {
            for address in &node.addresses {
                addresses.hold(&address.ip, &node.name);
            }
        }
        for vm in snapshot.all::<Vm>() {
            for address in &vm.addresses {
                addresses.hold(address, &vm.name);
            }
        }
        for group in snapshot
            .all::<State>()
            .flat_map(|state| state.groups.values())
        {
            for (name, saved) in &group.nodes {
                addresses.hold(&saved.address, name);
            }
        }
        for request in snapshot
            .all::<ManagedNode>()
            .filter(|request| request.has_machine())
        {
            let name = if request.status.nodename.is_empty() {
                &request.name
            } else {
                &request.status.nodename
            };
            for interface in &request.spec.networks {
                addresses.hold(&interface.address, name);
            }
        }
        addresses
    }

    fn hold(&mut self, address: &str, machine: &str) {
        self.holders
            .entry(address.into())
            .or_default()
            .push(machine.into());
    }

    pub fn hold_index(&mut self, configured: &[Interface], index: u32, machine: &str) {
        for base in configured.iter().filter(|base| base.is_static()) {
            if let Ok(interface) = resolve(base, &Interface::default(), index) {
                self.hold(&interface.address, machine);
            }
        }
    }

    fn holder(&self, address: &str) -> Option<&String> {
        let mut holders = self.holders.get(address).into_iter().flatten();
        self.new
            .get(address)
            .or(holders.find(|holder| !self.destroyed.contains(*holder)))
    }

    pub fn take(&mut self, address: &str, machine: &str) {
        self.new.insert(address.into(), machine.into());
    }

    /// Frees the addresses of a VM that an earlier step destroys.
    pub fn release(&mut self, machine: &str) {
        self.destroyed.insert(machine.into());
    }

    /// Returns the interfaces of the node with this index. `changes` overrides the configured interfaces, and a field
    /// that it omits keeps its configured value.
    pub fn interfaces(
        &self,
        configured: &[Interface],
        changes: &[Interface],
        index: u32,
    ) -> Planned<Vec<Interface>> {
        let mut interfaces: Vec<Interface> = Vec::new();
        for base in configured {
            let change = changes
                .iter()
                .rfind(|change| change.network == base.network);
            let interface = resolve(base, change.unwrap_or(&Interface::default()), index)?;
            if interface.is_static() {
                let address = &interface.address;
                if let Some(holder) = self.holder(address) {
                    return Err(format!("the address {address} is in use by {holder}"));
                }
                if interfaces
                    .iter()
                    .any(|other| other.is_static() && other.address == *address)
                {
                    return Err(format!("two interfaces would get the address {address}"));
                }
            }
            interfaces.push(interface);
        }
        Ok(interfaces)
    }
}

fn resolve(base: &Interface, change: &Interface, index: u32) -> Planned<Interface> {
    let changed = |new: &String, old: &String| {
        if new.is_empty() {
            old.clone()
        } else {
            new.clone()
        }
    };
    let has_own_address = !change.address.is_empty();
    let mut interface = Interface {
        // The CRD's `dhcp` is false unless it is given, so an address alone means a static one.
        dhcp: change.dhcp.or(if has_own_address {
            Some(false)
        } else {
            base.dhcp
        }),
        use_dhcp_routes: change.use_dhcp_routes.or(base.use_dhcp_routes),
        routes: change.routes.clone().or_else(|| base.routes.clone()),
        address: changed(&change.address, &base.address),
        netmask: changed(&change.netmask, &base.netmask),
        gateway: changed(&change.gateway, &base.gateway),
        mac_address: changed(&change.mac_address, &base.mac_address),
        ..base.clone()
    };
    if !interface.is_static() {
        return Ok(interface);
    }
    let start = parse(&interface.address, "address")?;
    let address = if has_own_address {
        start
    } else {
        offset(start, index)?
    };
    if interface.netmask.is_empty() {
        interface.netmask = classful_netmask(address).to_string();
    }
    let gateway = if interface.gateway.is_empty() {
        None
    } else {
        Some(parse(&interface.gateway, "gateway")?)
    };
    let in_subnet = match gateway {
        Some(gateway) if has_own_address => gateway,
        None if has_own_address && change.netmask.is_empty() => {
            base.address.parse().unwrap_or(start)
        }
        _ => start,
    };
    let subnet =
        Ipv4Net::with_netmask(in_subnet, parse(&interface.netmask, "netmask")?).map_err(|_| {
            format!(
                "the configured netmask {:?} is not a valid netmask",
                interface.netmask
            )
        })?;
    check_usable(address, subnet.trunc(), gateway)?;
    interface.address = address.to_string();
    Ok(interface)
}

fn check_usable(address: Ipv4Addr, subnet: Ipv4Net, gateway: Option<Ipv4Addr>) -> Planned<()> {
    // RFC 3021: a /31 or a /32 has neither a network nor a broadcast address.
    let has_reserved_ends = subnet.prefix_len() < 31;
    let problem = if Some(address) == gateway {
        "the gateway of"
    } else if !subnet.contains(&address) && subnet.prefix_len() < 32 {
        "outside"
    } else if has_reserved_ends && address == subnet.network() {
        "the network address of"
    } else if has_reserved_ends && address == subnet.broadcast() {
        "the broadcast address of"
    } else {
        return Ok(());
    };
    Err(format!("the address {address} is {problem} {subnet}"))
}

fn parse(text: &str, field: &str) -> Planned<Ipv4Addr> {
    text.parse()
        .map_err(|_| format!("the configured {field} {text:?} is not an IPv4 address"))
}

/// Returns the netmask that the autoscaler uses if none is configured.
fn classful_netmask(address: Ipv4Addr) -> Ipv4Addr {
    match address.octets()[0] {
        ..128 => Ipv4Addr::new(255, 0, 0, 0),
        128..192 => Ipv4Addr::new(255, 255, 0, 0),
        192.. => Ipv4Addr::new(255, 255, 255, 0),
    }
}

fn offset(address: Ipv4Addr, index: u32) -> Planned<Ipv4Addr> {
    let [a, b, c, last] = address.octets();
    match u8::try_from(u32::from(last).saturating_add(index)) {
        Ok(last) => Ok(Ipv4Addr::new(a, b, c, last)),
        Err(_) => Err(format!(
            "the address {address} plus index {index} takes the last octet past 255"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interface(address: &str, netmask: &str, gateway: &str) -> Interface {
        Interface {
            address: address.into(),
            netmask: netmask.into(),
            gateway: gateway.into(),
            ..Interface::default()
        }
    }

    #[test]
    fn the_address_of_index_4() {
        const NARROW: &str = "255.255.255.240";
        for (configured, own, expected) in [
            (
                interface("192.0.2.1", NARROW, "192.0.2.14"),
                "",
                "192.0.2.5",
            ),
            (
                interface("192.0.2.10", NARROW, "192.0.2.14"),
                "",
                "is the gateway of 192.0.2.0/28",
            ),
            (
                interface("192.0.2.11", NARROW, ""),
                "",
                "is the broadcast address of",
            ),
            (
                interface("192.0.2.12", NARROW, ""),
                "",
                "is outside 192.0.2.0/28",
            ),
            (
                interface("192.0.2.251", "", ""),
                "",
                "is the broadcast address of 192.0.2.0/24",
            ),
            (interface("192.0.2.252", "", ""), "", "past 255"),
            (
                interface("192.0.2.1", "255.0.255.0", ""),
                "",
                "is not a valid netmask",
            ),
            (
                interface("192.0.2.1", NARROW, "192.0.2.14"),
                "192.0.2.9",
                "192.0.2.9",
            ),
            (
                interface("192.0.2.1", NARROW, "192.0.2.14"),
                "192.0.2.0",
                "is the network address of",
            ),
            (
                interface("192.0.2.1", NARROW, ""),
                "198.51.100.7",
                "is outside",
            ),
            (
                Interface {
                    dhcp: Some(true),
                    ..Interface::default()
                },
                "198.51.100.7",
                "198.51.100.7",
            ),
        ] {
            let found = match resolve(&configured, &interface(own, "", ""), 4) {
                Ok(interface) if interface.is_static() => interface.address,
                Ok(_) => "DHCP".into(),
                Err(problem) => problem,
            };
            assert!(
                found == expected || expected.contains(' ') && found.contains(expected),
                "{found}"
            );
        }
    }
}
