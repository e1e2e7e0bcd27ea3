//! Describes the machines that are being created or deleted, in their controllers' own words.

use super::events::events_about;
use crate::failure::{Class, classify, unwrapped};
use crate::model::{Group, Machine, MachineRow, MachineState, Snapshot};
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
fn quotes(snapshot: &Snapshot, machine: &Machine) -> Vec<String> {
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

/// Returns the class of the first text about the machine that names a cause.
pub fn known_cause(snapshot: &Snapshot, machine: &Machine) -> Option<Class> {
    let class = classify(quotes(snapshot, machine).first()?);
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
