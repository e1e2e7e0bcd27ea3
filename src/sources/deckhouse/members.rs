//! Adds a NodeGroup's Machines to its members, and matches each Machine with its Node, zone and failure.

use std::collections::{HashMap, HashSet};

use super::evidence::{Instance, Reasons};
use super::machine::{Api, GroupMachine, MachineDeployment};
use crate::failure::Failure;
use crate::model::{Group, Machine, MachineState, Member, Node, Snapshot};

/// Returns the zone of each MachineDeployment whose zone is known.
pub fn add_machines<'a>(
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
    // Deckhouse writes no zone on a Cluster API MachineDeployment. Each covers one zone, so we take it from the Nodes.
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

    for object in machines {
        let (position, node) = nodes.find(object).unzip();
        let state = match object.deleting_since {
            Some(_) => MachineState::Deleting,
            None if node.is_some() || object.is_running => MachineState::Running,
            None => MachineState::Creating,
        };
        let has_ready_node = state == MachineState::Running && node.is_some_and(|node| node.ready);
        let mut error = object.failure.as_deref();
        if error.is_none() && !has_ready_node {
            error = object.last_failed_operation.as_deref();
            if error.is_none() && !(object.is_running && state == MachineState::Running) {
                error = listed.get(object.name.as_str()).copied();
            }
        }
        let zone = zones
            .get(object.deployment_name())
            .copied()
            .or(node.and_then(Node::zone));
        if let Some(failure) = object.failure.as_deref() {
            group.failures.push(Failure {
                zone: zone.map(String::from),
                ..failure.clone()
            });
        }
        let mut machine = Machine {
            id: object.name.as_str().into(),
            name: object.name.as_str().into(),
            state,
            since: object.deleting_since.or(object.created),
            error: error.cloned().map(Box::new),
            retry: object.retry,
            zone,
            deletion_stage: object.deletion_stage,
            ..Machine::default()
        };
        if state != MachineState::Running {
            add_reasons(snapshot, object, &mut machine);
        }
        // If two Machines claim one Node, the Node still counts once.
        match position.map(|position| &mut group.members[position]) {
            Some(member) if member.machine.is_none() => member.machine = Some(Box::new(machine)),
            _ => group.members.push(Member::of_machine(machine, None, None)),
        }
    }
    group
        .members
        .sort_by(|one, other| one.name().cmp(other.name()));
    group.failures.append(&mut listed_failures);
    zones
}

/// Puts the infrastructure provider's messages first, because a Machine often says only that it is waiting for the
/// provider.
fn add_reasons<'a>(snapshot: &'a Snapshot, object: &'a GroupMachine, machine: &mut Machine<'a>) {
    machine.objects.push(("Machine", &object.name));
    // A static host is not created, so it has no stage at which its VM is missing.
    let is_in_cloud = match &object.infrastructure {
        Some(infrastructure) => infrastructure.kind != "StaticMachine",
        None => object.api == Api::Mcm,
    };
    machine.has_vm = is_in_cloud.then_some(!object.provider_id.is_empty());
    machine.bootstrap_log = snapshot
        .get::<Instance>(&object.name)
        .and_then(|own| own.bootstrap_log.as_deref());
    if let Some(infrastructure) = &object.infrastructure {
        machine
            .objects
            .push((&infrastructure.kind, &infrastructure.name));
        for related in snapshot.with_prefix::<Reasons>(&format!("{}/", infrastructure.name)) {
            machine.objects.push((&related.kind, &related.name));
            machine.reasons.extend(&related.reasons);
        }
    }
    machine.reasons.extend(&object.reasons);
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
        if machine.node_name.is_empty() && machine.provider_id.is_empty() {
            // A Node may register before the controller has recorded it on the Machine. It usually has the Machine's name.
            return self.by_name.get(machine.name.as_str()).copied();
        }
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
