//! Whether the evicted Pods would find another node.

use std::collections::{BTreeSet, HashSet};
use std::ptr;

use super::judgement::{Code, Judgement, Remark};
use crate::model::{Constraint, Pod};
use crate::scheduling::{Demand, Fate, Hosts, Lack};
use crate::text::{counted, some_names};

const MAKE_ROOM: &str = "Add a node that suits the pods before you drain, as an upgrade with a surge does. Or accept that they are down until the node is back.";
const BRING_BACK: &str = "Bring the other nodes that suit the pods back into service first.";
const MOVE_DATA: &str = "A new node would not help, because the pod is tied to certain nodes. Accept that it is down until the node is back, or have its owner move it and its data.";

/// `drained` has the positions of the hosts that are drained together. Returns what the input lacks for a verdict.
pub fn check<'a>(
    hosts: &Hosts<'a>,
    drained: &HashSet<usize>,
    judgement: &mut Judgement<'a>,
) -> Vec<Lack> {
    let relocation = hosts.relocate(drained);
    let short = relocation
        .shortfall
        .iter()
        .flat_map(|shortfall| &shortfall.pods);
    let short: HashSet<*const Pod> = short.map(|&pod| ptr::from_ref(pod)).collect();
    let is_short_of_room = |demand: &Demand| short.contains(&ptr::from_ref(demand.pod));
    let mut lacks = Vec::new();
    for (demand, fate) in &relocation.fates {
        let mut caution = |code, predicate: &str| {
            judgement
                .cautions
                .push(Remark::about(demand.pod, code, predicate))
        };
        match fate {
            Fate::Moves => {}
            Fate::Preempts => caution(
                Code::Preempts,
                "fits on another node only by preempting pods of a lower priority, which no budget protects from that",
            ),
            Fate::ComesBack => caution(
                Code::ComesBack,
                "tolerates the cordon and fits nowhere else, so it would start on the drained node again",
            ),
            Fate::LandsOnUnfitNode => caution(
                Code::LandsOnUnfitNode,
                "would be placed on a node that is not Ready or is being removed",
            ),
            Fate::Crowded | Fate::WaitsForNode(_) if is_short_of_room(demand) => {}
            Fate::WaitsForNode(group) => caution(Code::WaitsForNewNode, &waits_for(hosts, *group)),
            Fate::Crowded => caution(
                Code::RoomIsTight,
                "may find no room, depending on where the scheduler puts the other evicted pods",
            ),
            Fate::Stuck(obstacle) => {
                let reason =
                    obstacle.describe(demand, "other node") + &why_no_new_node(hosts, demand);
                let remark = Remark::about(
                    demand.pod,
                    Code::NowhereToGo,
                    &format!("would stay Pending: {reason}"),
                );
                let remedy = if obstacle.is_outage() {
                    BRING_BACK
                } else if demand.is_tied_to_present_nodes(hosts.snapshot) {
                    MOVE_DATA
                } else {
                    MAKE_ROOM
                };
                judgement.blockers.push(remark.remedy(remedy));
                continue;
            }
            Fate::Unknown(possible) => {
                let names = possible
                    .iter()
                    .map(|&position| hosts.all[position].node.name.as_str());
                if lacks.is_empty() {
                    judgement.wanted_nodes.extend(names);
                }
                lacks.push(lack_of_hosts(hosts, possible));
            }
        }
        let unevaluated = demand.unevaluated_names();
        if !unevaluated.is_empty() {
            let predicate = format!(
                "may stay Pending because of what was not evaluated: {}",
                unevaluated.join(", ")
            );
            judgement
                .cautions
                .push(Remark::about(demand.pod, Code::NotEvaluated, &predicate));
            judgement.unevaluated.extend(demand.unevaluated());
        }
    }
    if relocation.fates.iter().any(|(demand, _)| {
        demand
            .unevaluated()
            .any(|own| own == Constraint::UnseenVolume)
    }) {
        lacks.extend(hosts.listing.lack_of_volumes());
    }
    if let Some(shortfall) = &relocation.shortfall {
        let names: Vec<String> = shortfall.pods.iter().map(|pod| pod.full_name()).collect();
        let message = format!(
            "At least one of {} would stay Pending ({}): {}",
            counted(names.len(), "pod"),
            some_names(names.iter().map(String::as_str)),
            shortfall.reason
        );
        let nodes: BTreeSet<&str> = shortfall.pods.iter().map(|pod| &*pod.node).collect();
        for node in nodes {
            judgement
                .blockers
                .push(Remark::new(Code::NotEnoughRoom, node, message.clone()).remedy(MAKE_ROOM));
        }
    }
    lacks
}

fn waits_for(hosts: &Hosts, group: usize) -> String {
    let name = &hosts.reports[group].group.name;
    if hosts.of_group(group).is_empty() && !hosts.reports[group].group.grows_on_demand() {
        return format!(
            "has a place only if a new node of the group {name} suits it, and that group has no node to compare with"
        );
    }
    format!("would wait for a new node of the group {name}")
}

/// Returns a sentence about the Pod's own group, if one more node of it would have helped.
fn why_no_new_node<'a>(hosts: &Hosts<'a>, demand: &Demand<'a>) -> String {
    match hosts.named(&demand.pod.node) {
        Some(host) if hosts.would_new_node_suit(host.group, demand) => {
            format!(
                ". The group {} {}",
                hosts.reports[host.group].group.name,
                hosts.growth_for(host.group, demand).describe()
            )
        }
        Some(_) | None => String::new(),
    }
}

fn lack_of_hosts(hosts: &Hosts, possible: &[usize]) -> Lack {
    let collect = "Read the live cluster, or save it with `nodegroup-status collect --pods` and the same -g options.";
    match (possible.first(), &hosts.lack_of_nodes) {
        (None, Some(lack)) => lack.clone(),
        (Some(&position), _) if hosts.all[position].is_pruned() => Lack::new(
            "The input's Nodes lack the labels and the resources that the scheduler reads",
            collect,
        ),
        _ => Lack::new(
            "The input lacks the Pods of the nodes to which the evicted pods could move",
            collect,
        ),
    }
}
