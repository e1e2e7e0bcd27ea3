//! Why is it not Ready, and is one zone empty?

use super::funnel::Funnel;
use super::lasting;
use crate::finding::{Code, Finding, Severity};
use crate::group::{Facet, Group};
use crate::snapshot::Node;
use crate::status::{READY, Report, is_in_grace, is_usable};
use crate::text::{counted, shell_word};
use crate::time::Time;

pub fn findings(
    Report { group, status, .. }: &Report,
    zones: &[Funnel],
    now: Time,
) -> Vec<Finding> {
    if !group.knows(Facet::Nodes) {
        return Vec::new();
    }
    let unusable: Vec<&Node> = group.nodes().filter(|node| !is_usable(node, now)).collect();
    let excluded = unusable
        .iter()
        .map(|node| format!("{}: {}", node.name, why_unusable(node, now)));
    let shortfall = if status.condition(READY).and_then(|ready| ready.holds()) == Some(false) {
        Some(not_ready(group, &unusable, excluded.collect()))
    } else {
        // A group with no minimum, such as the masters, is Ready however many of its nodes are down.
        let down = unusable
            .iter()
            .filter(|node| !node.ready && !node.update.any && !node.doomed)
            .count();
        let severity = if down * 2 >= group.members.len() {
            Severity::Warning
        } else {
            Severity::Info
        };
        let message = format!(
            "{} of {} cannot take pods",
            unusable.len(),
            counted(group.members.len(), "node")
        );
        let finding = Finding::new(severity, Code::NodesUnusable, message).details(excluded);
        finding
            .remedy("The group still has its minimum. Check these nodes before more follow.")
            .if_any()
    };
    let in_grace = Finding::info(
        Code::NodesInGrace,
        "some nodes count as usable only by the 5-minute grace for new ones",
    )
    .details(group.names_of(|node| is_in_grace(node, now)));
    shortfall
        .into_iter()
        .chain(in_grace.if_any())
        .chain(empty_zones(group, zones))
        .collect()
}

fn not_ready(group: &Group, unusable: &[&Node], mut details: Vec<String>) -> Finding {
    let (usable, required) = (
        group.members.len() - unusable.len(),
        group.required.nodes as usize,
    );
    let missing = required.saturating_sub(group.members.len());
    if missing > 0 {
        details.insert(0, format!("{} missing", counted(missing, "node")));
    }
    let message = format!(
        "Not Ready: {usable} usable of {required} required: {}",
        group.required.basis
    );
    let finding = Finding::error(Code::NotReady, message).details(details);
    let command = |verb, node: &Node| format!("kubectl {verb} {}", shell_word(&node.name));
    match (unusable.iter().find(|node| !node.ready), unusable.first()) {
        (Some(node), _) => finding
            .remedy("Check the node's kubelet and its network.")
            .command(command("describe node", node)),
        (None, Some(node)) if missing == 0 && !node.update.any && !node.doomed => finding
            .remedy("Uncordon the node, once you know why it was cordoned.")
            .command(command("uncordon", node)),
        _ if missing == 0 => finding.remedy("Let the node's update or removal finish."),
        _ if !group.failures.is_empty() => {
            finding.remedy("Clear the machine failure; the missing nodes will follow.")
        }
        _ if group.size.is_some() => {
            finding.remedy("Find out why the machines are not created, or do not join.")
        }
        _ => finding.remedy("Add nodes, or lower the count that the group asks for."),
    }
}

fn why_unusable(node: &Node, now: Time) -> String {
    let not_ready = format!("NotReady{}", lasting(node.ready_changed, now));
    match (node.ready, node.cordoned) {
        (true, _) => "cordoned".into(),
        (false, true) => format!("{not_ready}, cordoned"),
        (false, false) => not_ready,
    }
}

fn empty_zones(group: &Group, zones: &[Funnel]) -> Vec<Finding> {
    let has_nodes = |funnel: &Funnel| funnel.nodes > Some(0);
    let (wanted, others): (Vec<_>, Vec<_>) = zones
        .iter()
        .partition(|it| it.zone.is_some() && it.desired > Some(0));
    // If no node is in any wanted zone, the nodes spell their zones another way.
    if zones.len() < 2
        || !wanted.iter().copied().any(has_nodes) && others.iter().copied().any(has_nodes)
    {
        return Vec::new();
    }
    // A node that shows no zone could be in any, except in one that is known to have no machine.
    let unplaced = others
        .iter()
        .find(|funnel| funnel.zone.is_none() && has_nodes(funnel));
    let has_no_machine = |funnel: &Funnel| funnel.machines == Some(0);
    let is_certain = |funnel: &Funnel| {
        unplaced.is_none_or(|it| {
            !group.instances.is_empty() && has_no_machine(it) && has_no_machine(funnel)
        })
    };
    let findings = wanted
        .iter()
        .filter(|it| it.ready == Some(0) && is_certain(it))
        .filter_map(|funnel| {
            let (zone, desired) = (funnel.zone?, funnel.desired?);
            let what = if funnel.nodes == Some(0) {
                "is empty: it has no node"
            } else {
                "has no Ready node"
            };
            let finding = Finding::warning(
                Code::EmptyZone,
                format!("zone {zone} {what}, of {desired} desired"),
            );
            Some(finding.remedy(
                "The group may not survive the loss of another zone. Check this zone's machines.",
            ))
        });
    findings.collect()
}
