//! Turns Machines and Nodes into the members of a group.

use super::daemon::Daemon;
use super::machine::ApiMachine;
use super::names::describe;
use super::pools::Pools;
use crate::model::{Command, Machine, MachineState, Member, Node, Retry, Snapshot};

const CHECK_CERTIFICATES: &str = "The VM exists, but its Node has not registered. Look for a certificate request that is Pending, and find out why it was not approved. If there is none, read the VM's console for errors of Ignition.";

pub fn of_node<'a>(pools: &Pools<'a>, node: &'a Node) -> Member<'a> {
    let mut member = Member::of_node(node, pools.is_up_to_date(node));
    member.update = Daemon(node).update(member.up_to_date);
    member
}

/// A Machine is matched with its Node by name, because an Insights archive masks provider IDs.
pub fn of_machine<'a>(
    snapshot: &'a Snapshot,
    pools: &Pools<'a>,
    object: &'a ApiMachine,
) -> Member<'a> {
    let mut machine = Machine {
        state: object.state,
        since: object.since,
        error: object.failure.clone(),
        zone: object.zone(),
        reasons: object.reason.iter().collect(),
        has_vm: Some(object.has_vm),
        retry: Some(match (object.has_failed_for_good, object.has_set()) {
            (false, _) => Retry::Automatic,
            (true, true) => Retry::AfterDeletion,
            (true, false) => Retry::Never,
        }),
        ..Machine::named(&object.name, &object.provider_id, object.deletion_stage)
    };
    if object.state != MachineState::Running || object.failure.is_some() {
        machine.objects.push(("Machine", &object.name));
        machine.command = Some(describe("machine", &object.name));
    }
    if object.state == MachineState::Creating && object.has_vm && object.failure.is_none() {
        machine.join_remedy = Some(CHECK_CERTIFICATES);
        machine.command = Some(Command::kubectl(&["get", "certificatesigningrequests"]));
    }
    match snapshot.get::<Node>(&object.node_name) {
        Some(node) => Member {
            machine: Some(Box::new(machine)),
            ..of_node(pools, node)
        },
        None => Member::of_machine(machine, None, None),
    }
}
