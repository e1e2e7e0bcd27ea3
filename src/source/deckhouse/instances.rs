//! Joins a NodeGroup's Machines to their Nodes, zones and failures.

use std::collections::HashMap;

use crate::failure::Failure;
use crate::group::{Group, Instance, Member, State};
use crate::snapshot::Machine;

pub fn add<'a>(group: &mut Group<'a>, machines: &[&'a Machine]) {
    let index = |key: fn(&Member<'a>) -> &'a str| -> HashMap<&str, Member> {
        group.members.iter().filter(|member| !key(member).is_empty()).map(|it| (key(it), *it)).collect()
    };
    let by_provider_id = index(|member| &member.node.provider_id);
    let by_name = index(|member| &member.node.name);
    let zones: HashMap<&str, &'a str> =
        group.pools.iter().filter_map(|pool| Some((pool.name.as_str(), pool.zone.as_deref()?))).collect();
    let mut failures: Vec<Failure> = group.pools.iter().flat_map(|pool| &pool.failures).cloned().collect();
    failures.sort();
    let listed: HashMap<&str, &Failure> = failures.iter().map(|it| (it.name.as_str(), it)).collect();

    let instance = |machine: &&'a Machine| {
        let named = by_name.get(machine.node_name.as_str());
        // Static nodes may all share the provider ID `static://`, so a name that agrees with it comes first.
        let member = named.filter(|member| member.node.provider_id == machine.provider_id);
        let member = member.or(by_provider_id.get(machine.provider_id.as_str())).or(named);
        let state = match machine.deleting_since {
            Some(_) => State::Deleting,
            None if member.is_some() || machine.running => State::Running,
            None => State::Creating,
        };
        let recovered = machine.running && state == State::Running;
        let still_listed = listed.get(machine.name.as_str()).copied().filter(|_| !recovered);
        let error = machine.failure.as_deref().or(machine.trouble.as_deref()).or(still_listed);
        let zone = zones.get(pool_name(machine)).copied().or(member.and_then(|it| it.node.zone.as_deref()));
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
    failures.extend(machines.iter().zip(&instances).filter_map(|(machine, instance)| {
        Some(Failure { zone: instance.zone.map(String::from), ..*machine.failure.clone()? })
    }));
    (group.instances, group.failures) = (instances, failures);
}

/// A MachineSet is named `<deployment>-<hash>`.
fn pool_name(machine: &Machine) -> &str {
    machine.machine_set.rsplit_once('-').map_or("", |(pool, _)| pool)
}
