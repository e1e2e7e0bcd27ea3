//! Why is it not Ready, and is one zone empty?

use super::funnel::Funnel;
use super::lasting;
use crate::finding::{Code, Finding};
use crate::group::{Facet, Group};
use crate::snapshot::Node;
use crate::status::{READY, Report, is_in_grace, is_usable};
use crate::text::{counted, shell_word};
use crate::time::Time;

pub fn findings(Report { group, status, .. }: &Report, zones: &[Funnel], now: Time) -> Vec<Finding> {
    if !group.knows(Facet::Nodes) {
        return Vec::new();
    }
    let unusable: Vec<&Node> = group.nodes().filter(|node| !is_usable(node, now)).collect();
    let excluded = unusable.iter().map(|node| format!("{}: {}", node.name, why_unusable(node, now)));
    let shortfall = if status.condition(READY).and_then(|ready| ready.holds()) == Some(false) {
        Some(not_ready(group, &unusable, excluded.collect()))
    } else {
        Finding::info(Code::NodesUnusable, format!("{} cannot take pods", counted(unusable.len(), "node")))
            .details(excluded)
            .if_any()
    };
    let in_grace = Finding::info(
        Code::NodesInGrace,
        "some nodes count as usable only by the 5-minute grace for new ones",
    )
    .details(group.names_of(|node| is_in_grace(node, now)));
    shortfall.into_iter().chain(in_grace.if_any()).chain(empty_zones(group, zones)).collect()
}

fn not_ready(group: &Group, unusable: &[&Node], mut details: Vec<String>) -> Finding {
    let (usable, required) = (group.members.len() - unusable.len(), group.required.nodes as usize);
    let missing = required.saturating_sub(group.members.len());
    if missing > 0 {
        details.insert(0, format!("{} missing", counted(missing, "node")));
    }
    let message = format!("Not Ready: {usable} usable of {required} required: {}", group.required.basis);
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
    // A node that shows none of the group's zones could be in any of them.
    let is_stray = |funnel: &Funnel| {
        funnel.zone.is_none_or(|zone| funnel.desired == Some(0) && !group.zones.iter().any(|it| it == zone))
    };
    let has_strays = zones.iter().any(|funnel| is_stray(funnel) && funnel.nodes > Some(0));
    if has_strays || zones.iter().filter(|funnel| funnel.zone.is_some()).count() < 2 {
        return Vec::new();
    }
    let findings = zones.iter().filter(|funnel| funnel.ready == Some(0)).filter_map(|funnel| {
        let (zone, desired) = (funnel.zone?, funnel.desired.filter(|&desired| desired > 0)?);
        let what = if funnel.nodes == Some(0) { "is empty: it has no node" } else { "has no Ready node" };
        let finding = Finding::warning(Code::EmptyZone, format!("zone {zone} {what}, of {desired} desired"));
        Some(
            finding.remedy("The group may not survive the loss of another zone. Check this zone's machines."),
        )
    });
    findings.collect()
}
