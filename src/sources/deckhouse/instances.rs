//! Joins a NodeGroup's Machines to their Nodes, zones and failures.

use std::collections::HashMap;

use super::machine::{Machine, MachineDeployment};
use crate::failure::Failure;
use crate::model::{Group, Instance, Member, State};

pub fn add<'a>(
    group: &mut Group<'a>,
    deployments: &[&'a MachineDeployment],
    machines: &[&'a Machine],
) {
    let members = MemberIndex::new(&group.members);
    let mut zones: HashMap<&str, &'a str> = HashMap::new();
    let mut listed_failures: Vec<Failure> = Vec::new();
    for deployment in deployments {
        zones.extend(
            deployment
                .zone
                .as_deref()
                .map(|zone| (deployment.name.as_str(), zone)),
        );
        listed_failures.extend(deployment.failures.iter().cloned());
    }
    listed_failures.sort();
    let listed: HashMap<&str, &Failure> = listed_failures
        .iter()
        .map(|failure| (failure.name.as_str(), failure))
        .collect();

    for machine in machines {
        let member = members.of(machine);
        let state = match machine.deleting_since {
            Some(_) => State::Deleting,
            None if member.is_some() || machine.is_running => State::Running,
            None => State::Creating,
        };
        let has_recovered = machine.is_running && state == State::Running;
        let mut error = machine
            .failure
            .as_deref()
            .or(machine.last_failed_operation.as_deref());
        if error.is_none() && !has_recovered {
            error = listed.get(machine.name.as_str()).copied();
        }
        let zone = zones
            .get(machine.deployment_name())
            .copied()
            .or(member.and_then(|member| member.node.zone()));
        if let Some(failure) = machine.failure.as_deref() {
            group.failures.push(Failure {
                zone: zone.map(String::from),
                ..failure.clone()
            });
        }
        group.instances.push(Instance {
            id: machine.name.as_str().into(),
            name: machine.name.as_str().into(),
            state,
            since: machine.deleting_since.or(machine.created),
            error: error.cloned().map(Box::new),
            node: member.map(|member| member.node),
            up_to_date: member.and_then(|member| member.up_to_date),
            zone,
            ..Instance::default()
        });
    }
    group.failures.append(&mut listed_failures);
}

struct MemberIndex<'a> {
    by_name: HashMap<&'a str, Member<'a>>,
    by_provider_id: HashMap<&'a str, Member<'a>>,
}

impl<'a> MemberIndex<'a> {
    fn new(members: &[Member<'a>]) -> Self {
        Self {
            by_name: members
                .iter()
                .map(|&member| (member.node.name.as_str(), member))
                .collect(),
            by_provider_id: members
                .iter()
                .map(|&member| (member.node.provider_id.as_str(), member))
                .collect(),
        }
    }

    fn of(&self, machine: &Machine) -> Option<Member<'a>> {
        let named = self.by_name.get(machine.node_name.as_str()).copied();
        // Static nodes may all share the provider ID `static://`, so a name that agrees with it comes first.
        if machine.provider_id.is_empty()
            || named.is_some_and(|member| member.node.provider_id == machine.provider_id)
        {
            return named;
        }
        self.by_provider_id
            .get(machine.provider_id.as_str())
            .copied()
            .or(named)
    }
}
