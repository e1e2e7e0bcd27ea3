//! Joins a NodeGroup's Machines to their Nodes, zones and failures.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::failure::Failure;
use crate::group::{Group, Instance, State};
use crate::snapshot::Machine;

/// The group's members must be in name order.
pub fn add<'a>(group: &mut Group<'a>, machines: &[&'a Machine]) {
    let members = &group.members;
    let by_name = |name: &str| {
        members
            .binary_search_by_key(&name, |it| &it.node.name)
            .ok()
            .map(|at| &members[at])
    };
    // Seldom needed, since a Machine that has a Node nearly always names it.
    let by_provider_id = LazyCell::new(|| {
        members
            .iter()
            .map(|member| (member.node.provider_id.as_str(), member))
            .collect::<HashMap<_, _>>()
    });
    let zones: BTreeMap<&str, &'a str> = group
        .pools
        .iter()
        .filter_map(|pool| Some((pool.name.as_str(), pool.zone.as_deref()?)))
        .collect();
    let mut failures: Vec<Failure> = group
        .pools
        .iter()
        .flat_map(|pool| &pool.failures)
        .cloned()
        .collect();
    failures.sort();
    let listed: HashMap<&str, &Failure> =
        failures.iter().map(|it| (it.name.as_str(), it)).collect();

    let instance = |machine: &&'a Machine| {
        let named = Some(&machine.node_name)
            .filter(|name| !name.is_empty())
            .and_then(|name| by_name(name));
        // Static nodes may all share the provider ID `static://`, so a name that agrees with it comes first.
        let member = named.filter(|member| member.node.provider_id == machine.provider_id);
        let provider_id = Some(machine.provider_id.as_str()).filter(|id| !id.is_empty());
        let member = member
            .or_else(|| provider_id.and_then(|id| by_provider_id.get(id).copied()))
            .or(named);
        let state = match machine.deleting_since {
            Some(_) => State::Deleting,
            None if member.is_some() || machine.running => State::Running,
            None => State::Creating,
        };
        let recovered = machine.running && state == State::Running;
        let still_listed = listed
            .get(machine.name.as_str())
            .copied()
            .filter(|_| !recovered);
        let error = machine
            .failure
            .as_deref()
            .or(machine.trouble.as_deref())
            .or(still_listed);
        let zone = zones
            .get(pool_name(machine))
            .copied()
            .or(member.and_then(|it| it.node.zone.as_deref()));
        Instance {
            id: machine.name.as_str().into(),
            name: machine.name.as_str().into(),
            state,
            since: machine.deleting_since.or(machine.created),
            error: error.cloned().map(Box::new),
            node: member.map(|member| member.node),
            up_to_date: member.and_then(|member| member.up_to_date),
            zone,
            ..Instance::default()
        }
    };
    let instances: Vec<_> = machines.iter().map(instance).collect();
    failures.extend(
        machines
            .iter()
            .zip(&instances)
            .filter_map(|(machine, instance)| {
                Some(Failure {
                    zone: instance.zone.map(String::from),
                    ..*machine.failure.clone()?
                })
            }),
    );
    (group.instances, group.failures) = (instances, failures);
}

/// A MachineSet is named `<deployment>-<hash>`.
fn pool_name(machine: &Machine) -> &str {
    machine
        .machine_set
        .rsplit_once('-')
        .map_or("", |(pool, _)| pool)
}
