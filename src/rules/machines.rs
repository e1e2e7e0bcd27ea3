//! Describes the machines that are being created or deleted, in their controllers' own words.

use super::events::events_about;
use crate::failure::{Class, classify, unwrapped};
use crate::model::{Finding, Group, Machine, MachineRow, MachineState, Node, Snapshot};
use crate::time::{Time, lasting};

const MAX_QUOTES: usize = 3;

/// Returns the machines that are in this state. The one that has been in it longest comes first.
pub fn in_state<'a>(group: &'a Group, state: MachineState) -> Vec<MachineRow<'a>> {
    let mut machines: Vec<MachineRow> = group
        .machines()
        .filter(|machine| machine.state == state)
        .collect();
    machines.sort_by_key(|machine| (machine.since.is_none(), machine.since));
    machines
}

/// Returns what the machine, its objects and their Events report, each text once. Texts that name a cause come first.
pub fn quotes(snapshot: &Snapshot, machine: &Machine) -> Vec<String> {
    let mut quotes = Vec::from_iter(
        machine
            .error
            .as_ref()
            .map(|error| unwrapped(&error.description).to_owned()),
    );
    let mut add = |quote: String| {
        if !quotes.iter().any(|earlier| earlier.contains(&quote)) {
            quotes.push(quote);
        }
    };
    for (kind, name) in &machine.objects {
        let mut events = events_about(snapshot, kind, name).into_iter();
        if let Some(event) = events.find(|event| {
            event.is_warning && machine.namespace.is_none_or(|own| own == event.namespace)
        }) {
            add(event.quote());
        }
    }
    for reason in &machine.reasons {
        add(unwrapped(&reason.text).to_owned());
    }
    quotes.sort_by_cached_key(|quote| !classify(quote).names_a_cause());
    quotes.truncate(MAX_QUOTES);
    quotes
}

/// Returns the most telling of the machine's `quotes`, or an empty string.
pub fn first_quote(snapshot: &Snapshot, machine: &Machine) -> String {
    quotes(snapshot, machine)
        .into_iter()
        .next()
        .unwrap_or_default()
}

/// Returns the class of the first text about the machine that names a cause.
pub fn known_cause(snapshot: &Snapshot, machine: &Machine) -> Option<Class> {
    let class = classify(&first_quote(snapshot, machine));
    class.names_a_cause().then_some(class)
}

/// Returns lines such as `m1: deleting for 12m: cannot evict pod`. `activity` is the word after the name.
pub fn describe(snapshot: &Snapshot, machine: &Machine, activity: &str, now: Time) -> Vec<String> {
    let mut quotes = quotes(snapshot, machine).into_iter();
    let mut first = format!(
        "{}: {activity}{}",
        machine.name,
        lasting(machine.since, now)
    );
    if let Some(quote) = quotes.next() {
        first += &format!(": {quote}");
    }
    let mut lines = vec![first];
    lines.extend(quotes.map(|quote| format!("{}: {quote}", machine.name)));
    lines
}

/// Gives the finding the remedy for the stage at which a new machine is stuck: it has no VM, or its VM has no Node, or
/// its Node is there but is not recognized.
pub fn advise_on_stage(snapshot: &Snapshot, mut finding: Finding, machine: &MachineRow) -> Finding {
    let names = machine.objects.iter().map(|(_, name)| *name);
    let mut namesakes = names
        .chain([&*machine.name])
        .filter_map(|name| snapshot.get::<Node>(name));
    if let Some(node) = namesakes.find(|node| node.provider_id.is_empty()) {
        finding.details.insert(0, format!(
            "Node {} has registered, but it has no provider ID, so its machine cannot be matched with it",
            node.name
        ));
        let remedy = "Check that the cloud controller manager is running, and that the kubelet has --cloud-provider=external. That controller sets spec.providerID.";
        return finding.remedy(remedy).command(node.describe_command());
    }
    if let Some(node) = machine.node.filter(|_| machine.has_vm == Some(true)) {
        let remedy = "The Node has registered, but is not fit for pods yet. Find the agent that should provide what is quoted, such as the network plugin or a device plugin, and read its log.";
        return finding.remedy(remedy).command(node.describe_command());
    }
    if let Some(address) = machine.bootstrap_log {
        finding.details.insert(
            0,
            format!("{} serves its bootstrap log at {address}", machine.name),
        );
    }
    let remedy = match machine.has_vm {
        Some(false) => {
            "The machine has no VM yet. Fix what it is waiting for, or read the log of the controller that creates VMs."
        }
        Some(true) => {
            "The VM exists, but its Node has not registered. Read its bootstrap log, which is /var/log/cloud-init-output.log on most images, and check that it can reach the API server."
        }
        None => {
            "The machine's Node has not registered. Read the log of the machine controller. If the VM exists, read its bootstrap log."
        }
    };
    finding
        .remedy(machine.join_remedy.unwrap_or(remedy))
        .command(machine.command.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::apis::kubernetes::NODE;
    use crate::model::Member;
    use crate::model::{Object, Record, fixtures};
    use crate::rules::SCALE_UP_STUCK;

    #[test]
    fn each_stage_has_its_own_remedy() {
        let mut snapshot = Snapshot::default();
        for node in fixtures::nodes(&["ready"]) {
            snapshot.add(Record::Object(&NODE, Object::new(node.name.clone(), node)));
        }
        for (name, has_vm, expected) in [
            ("m", Some(false), "The machine has no VM yet."),
            ("m", Some(true), "The VM exists"),
            ("m", None, "The machine's Node has not registered."),
            ("n0", Some(true), "Check that the cloud controller manager"),
        ] {
            let machine = Machine {
                name: name.into(),
                has_vm,
                ..Machine::default()
            };
            let remedy = advise_on_stage(
                &snapshot,
                SCALE_UP_STUCK.warning(""),
                &Member::of_machine(machine, None, None)
                    .as_machine_row()
                    .unwrap(),
            )
            .remedy
            .unwrap();
            assert!(remedy.starts_with(expected), "{remedy}");
        }
    }
}
