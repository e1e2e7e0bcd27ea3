//! Joins a NodeGroup's Machines to their Nodes, zones and failures.

use std::collections::{HashMap, HashSet};

use super::evidence::Reasons;
use super::machine::{GroupMachine, MachineDeployment};
use crate::failure::Failure;
use crate::model::{Group, Machine, MachineState, Member, Node, Snapshot};

/// Returns the zone of each MachineDeployment that shows one.
pub fn add<'a>(
    snapshot: &'a Snapshot,
    group: &mut Group<'a>,
    deployments: &[&'a MachineDeployment],
    machines: &[&'a GroupMachine],
) -> HashMap<&'a str, &'a str> {
    let nodes = NodeIndex::new(group);
    let mut zones: HashMap<&str, &str> = HashMap::new();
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
    // Deckhouse writes no zone on a MachineDeployment of Cluster API, but each is for one zone.
    for deployment in deployments
        .iter()
        .filter(|deployment| deployment.zone.is_none())
    {
        let own = machines
            .iter()
            .filter(|machine| machine.deployment_name() == deployment.name);
        let seen: HashSet<&str> = own
            .filter_map(|machine| nodes.find(machine)?.1.zone())
            .collect();
        if seen.len() == 1 {
            zones.extend(
                seen.into_iter()
                    .map(|zone| (deployment.name.as_str(), zone)),
            );
        }
    }
    listed_failures.sort();
    let listed: HashMap<&str, &Failure> = listed_failures
        .iter()
        .map(|failure| (failure.name.as_str(), failure))
        .collect();

    for machine in machines {
        let (position, node) = nodes.find(machine).unzip();
        let state = match machine.deleting_since {
            Some(_) => MachineState::Deleting,
            None if node.is_some() || machine.is_running => MachineState::Running,
            None => MachineState::Creating,
        };
        let has_ready_node = state == MachineState::Running && node.is_some_and(|node| node.ready);
        let mut error = machine.failure.as_deref();
        if error.is_none() && !has_ready_node {
            error = machine.last_failed_operation.as_deref();
            if error.is_none() && !(machine.is_running && state == MachineState::Running) {
                error = listed.get(machine.name.as_str()).copied();
            }
        }
        let zone = zones
            .get(machine.deployment_name())
            .copied()
            .or(node.and_then(Node::zone));
        if let Some(failure) = machine.failure.as_deref() {
            group.failures.push(Failure {
                zone: zone.map(String::from),
                ..failure.clone()
            });
        }
        let mut instance = Machine {
            id: machine.name.as_str().into(),
            name: machine.name.as_str().into(),
            state,
            since: machine.deleting_since.or(machine.created),
            error: error.cloned().map(Box::new),

            zone,
            deletion_stage: machine.deletion_stage,
            ..Machine::default()
        };
        if state != MachineState::Running {
            add_reasons(snapshot, machine, &mut instance);
        }
        // If two Machines claim one Node, the Node still counts once.
        match position.map(|position| &mut group.members[position]) {
            Some(member) if member.machine.is_none() => member.machine = Some(Box::new(instance)),
            _ => group.members.push(Member::of_machine(instance, None, None)),
        }
    }
    group
        .members
        .sort_by(|one, other| one.name().cmp(other.name()));
    group.failures.append(&mut listed_failures);
    zones
}

/// The provider's own words come first: a Machine often says only that it waits for them.
fn add_reasons<'a>(snapshot: &'a Snapshot, machine: &'a GroupMachine, instance: &mut Machine<'a>) {
    instance.objects.push(("Machine", &machine.name));
    if let Some(infrastructure) = &machine.infrastructure {
        instance
            .objects
            .push((&infrastructure.kind, &infrastructure.name));
        for related in snapshot.with_prefix::<Reasons>(&format!("{}/", infrastructure.name)) {
            instance.objects.push((&related.kind, &related.name));
            instance.reasons.extend(&related.reasons);
        }
    }
    instance.reasons.extend(&machine.reasons);
}

/// Finds a Machine's Node, and that Node's position among the group's members.
struct NodeIndex<'a> {
    by_name: HashMap<&'a str, (usize, &'a Node)>,
    by_provider_id: HashMap<&'a str, (usize, &'a Node)>,
}

impl<'a> NodeIndex<'a> {
    fn new(group: &Group<'a>) -> Self {
        let mut index = Self {
            by_name: HashMap::new(),
            by_provider_id: HashMap::new(),
        };
        for (position, node) in group.nodes().enumerate() {
            index.by_name.insert(&node.name, (position, node));
            index
                .by_provider_id
                .insert(&node.provider_id, (position, node));
        }
        index
    }

    fn find(&self, machine: &GroupMachine) -> Option<(usize, &'a Node)> {
        let named = self.by_name.get(machine.node_name.as_str()).copied();
        // Static nodes may all share the provider ID `static://`, so a Node that matches by name and ID comes first.
        if machine.provider_id.is_empty()
            || named.is_some_and(|(_, node)| node.provider_id == machine.provider_id)
        {
            return named;
        }
        self.by_provider_id
            .get(machine.provider_id.as_str())
            .copied()
            .or(named)
    }
}
