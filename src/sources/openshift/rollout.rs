//! Whether the MCO is updating a pool's Nodes, and if not, what holds it. A pool that spans several groups is reported
//! once, above them.

use std::collections::{BTreeMap, BTreeSet};

use super::config_pool::ConfigPool;
use super::daemon::Daemon;
use super::names::NAME;
use super::pools::Pools;
use super::release;
use crate::model::{Finding, Group, Member, Node, Snapshot, count};
use crate::rules::{self, NODE_UPDATE_TIMEOUT, ROLLOUT_BLOCKED, ROLLOUT_IN_PROGRESS};
use crate::status::{Report, is_in_grace};
use crate::text::{agreeing, counted, some_names};
use crate::time::{self, Time, is_overdue, lasting};

/// The Nodes of one pool, and the positions of the groups that they are in.
#[derive(Default)]
struct PoolNodes<'g> {
    members: Vec<(&'g Member<'g>, &'g Node)>,
    groups: BTreeSet<usize>,
}

fn by_pool<'g>(
    pools: &Pools<'g>,
    groups: impl Iterator<Item = &'g Group<'g>>,
) -> BTreeMap<&'g str, PoolNodes<'g>> {
    let mut by_pool: BTreeMap<&str, PoolNodes> = BTreeMap::new();
    for (position, group) in groups.enumerate().filter(|(_, group)| group.source == NAME) {
        if let Some(pool) = pools
            .get(group.label())
            .filter(|_| group.members.is_empty())
        {
            by_pool
                .entry(&pool.name)
                .or_default()
                .groups
                .insert(position);
        }
        for member in &group.members {
            if let Some(node) = member.local_node()
                && let Some(name) = pools.name_for(node)
            {
                let own = by_pool.entry(name).or_default();
                own.members.push((member, node));
                own.groups.insert(position);
            }
        }
    }
    by_pool
}

/// Gives each group the findings about the pools that only it has Nodes of, or else a note about its own progress.
pub fn add_to_groups<'a>(
    snapshot: &'a Snapshot,
    pools: &Pools<'a>,
    groups: &mut [Group<'a>],
    now: Time,
) {
    let mut findings: Vec<(usize, Finding)> = Vec::new();
    for (name, nodes) in by_pool(pools, groups.iter()) {
        let obstacles = pools
            .get(name)
            .map(|pool| obstacles(snapshot, pools, pool, &nodes, now))
            .unwrap_or_default();
        if obstacles.is_empty() {
            let progress = progress(snapshot, pools.get(name), name, &nodes);
            for &position in nodes
                .groups
                .iter()
                .filter(|&&position| groups[position].has_update_under_way())
            {
                findings.extend(progress.clone().map(|finding| (position, finding)));
            }
        } else if let (1, Some(&position)) = (nodes.groups.len(), nodes.groups.first()) {
            findings.extend(obstacles.into_iter().map(|finding| (position, finding)));
        }
    }
    for (position, finding) in findings {
        groups[position].findings.push(finding);
    }
}

pub fn of_shared_pools(snapshot: &Snapshot, reports: &[Report], now: Time) -> Vec<Finding> {
    if snapshot.only::<ConfigPool>().is_none() {
        return Vec::new();
    }
    let pools = Pools::of(snapshot);
    let mut by_pool = by_pool(&pools, reports.iter().map(|report| &report.group));
    let mut findings = Vec::new();
    for pool in pools.all() {
        let nodes = by_pool.remove(&*pool.name).unwrap_or_default();
        // A pool that has no Nodes at all can hold up no group.
        if nodes.groups.len() == 1 || nodes.groups.is_empty() && pool.counted_nodes == 0 {
            continue;
        }
        let groups = nodes
            .groups
            .iter()
            .map(|&position| (position, &*reports[position].group.name));
        for finding in obstacles(snapshot, &pools, pool, &nodes, now) {
            findings.push(finding.concerning(groups.clone()));
        }
    }
    findings
}

/// Returns a clause such as `2 of 3 nodes in MachineConfigPool worker are outdated`, or None if none is.
fn outdated_nodes(pool: &str, nodes: &PoolNodes) -> Option<String> {
    let outdated = nodes
        .members
        .iter()
        .filter(|(member, _)| member.up_to_date == Some(false))
        .count();
    (outdated > 0).then(|| {
        format!(
            "{outdated} of {} in MachineConfigPool {pool} {} outdated",
            counted(nodes.members.len(), "node"),
            agreeing(outdated, "is", "are")
        )
    })
}

fn progress(
    snapshot: &Snapshot,
    pool: Option<&ConfigPool>,
    name: &str,
    nodes: &PoolNodes,
) -> Option<Finding> {
    let outdated = outdated_nodes(name, nodes)?;
    if let Some(target) = pool.and_then(|pool| release::awaited_by(snapshot, pool)) {
        return Some(ROLLOUT_IN_PROGRESS.info(format!(
            "{outdated}, and the upgrade to {target} has not reached the pool yet"
        )));
    }
    let is_moving = |(member, node): &(&Member, &Node)| {
        member.update.is_under_way() && !Daemon(node).is_degraded()
    };
    nodes
        .members
        .iter()
        .any(is_moving)
        .then(|| rules::replacement::in_progress(&outdated))
}

fn obstacles<'g>(
    snapshot: &Snapshot,
    pools: &Pools<'g>,
    pool: &ConfigPool,
    nodes: &PoolNodes<'g>,
    now: Time,
) -> Vec<Finding> {
    let name = &pool.name;
    let mut findings = Vec::from_iter(in_several_pools(pools, nodes));
    if let Some(reason) = &pool.render_failure {
        let message = format!(
            "The machine-config operator has been unable to render the configuration of MachineConfigPool {name}{}",
            lasting(reason.since, now)
        );
        let remedy = "Correct the MachineConfig that the message names. The pool's nodes keep their present configuration until then.";
        findings.push(
            ROLLOUT_BLOCKED
                .warning(message)
                .quoted_details([&reason.text])
                .since(reason.since)
                .remedy(remedy)
                .command(pool.describe_command()),
        );
    }
    let outdated = outdated_nodes(name, nodes);
    if pool.is_paused {
        let message = format!("MachineConfigPool {name} is paused, so its nodes are not updated");
        let remedy = "Find out who paused it, and why. When it is resumed, the machine-config operator drains and restarts each outdated node.";
        findings.push(
            rules::PAUSED
                .warning(message)
                .remedy(remedy)
                .command(pool.describe_command()),
        );
        findings.extend(outdated.as_deref().map(rules::replacement::paused));
    } else if let Some(outdated) =
        outdated.filter(|_| release::awaited_by(snapshot, pool).is_none())
    {
        findings.extend(
            no_room(pool, nodes, &outdated, now).or_else(|| idle(pool, nodes, &outdated, now)),
        );
    }
    findings
}

fn in_several_pools<'g>(pools: &Pools<'g>, nodes: &PoolNodes<'g>) -> Option<Finding> {
    let mut details = Vec::new();
    for (_, node) in &nodes.members {
        if let names @ [_, _, ..] = &pools.custom_pools_of(node)[..] {
            details.push(format!("{}: {}", node.name, names.join(", ")));
        }
    }
    let message = format!(
        "{} {} in several custom MachineConfigPools, so the machine-config operator does not update {}",
        counted(details.len(), "node"),
        agreeing(details.len(), "is", "are"),
        agreeing(details.len(), "it", "them")
    );
    let remedy = "Leave each node only one custom role label. The machine-config operator may then drain and restart it.";
    rules::GROUP_ERROR
        .error(message)
        .details(details)
        .remedy(remedy)
        .if_any()
}

/// The MCO counts every node that is degraded, NotReady or cordoned against `maxUnavailable`, whatever the cause.
fn no_room(pool: &ConfigPool, nodes: &PoolNodes, outdated: &str, now: Time) -> Option<Finding> {
    let is_stuck = |member: &Member, node: &Node| {
        let is_out_of_service = !member.update.is_active()
            && !member.is_leaving()
            && !is_in_grace(member, now)
            && (member.is_not_ready() || member.is_cordoned());
        Daemon(node).is_degraded() || is_out_of_service
    };
    let (stuck, others): (Vec<&(&Member, &Node)>, Vec<_>) = nodes
        .members
        .iter()
        .partition(|(member, node)| is_stuck(member, node));
    let allowed = pool.allowed_unavailable(count(nodes.members.len()));
    let is_waiting = others
        .iter()
        .any(|(member, _)| member.up_to_date == Some(false) && !member.update.is_active());
    if count(stuck.len()) < allowed || !is_waiting {
        return None;
    }
    let message = format!(
        "{outdated}, and the machine-config operator starts to update no further node while {} {} degraded, NotReady or cordoned (maxUnavailable is {allowed})",
        counted(stuck.len(), "node"),
        agreeing(stuck.len(), "is", "are")
    );
    let finding = ROLLOUT_BLOCKED
        .warning(message)
        .details([format!("Nodes: {}", some_names(stuck.iter().map(|(_, node)| &*node.name)))])
        .since(pool.updating_since)
        .remedy("Fix what is reported about each of those nodes, and do not uncordon one that is being drained. Raising maxUnavailable would take more nodes out of service.");
    Some(finding.command(stuck.first().map(|(_, node)| node.describe_command())))
}

fn idle(pool: &ConfigPool, nodes: &PoolNodes, outdated: &str, now: Time) -> Option<Finding> {
    if nodes
        .members
        .iter()
        .any(|(member, node)| member.update.is_active() || Daemon(node).is_degraded())
    {
        return None;
    }
    // An update ends with a restart, after which the Node turns Ready.
    let restarts = nodes
        .members
        .iter()
        .filter_map(|(_, node)| node.ready_changed);
    let last_step = restarts.fold(pool.updating_since?, Time::max);
    is_overdue(Some(last_step), NODE_UPDATE_TIMEOUT, now).then(|| {
        ROLLOUT_BLOCKED
            .warning(format!(
                "{outdated}, and the machine-config operator has updated none for {}",
                time::age(last_step, now)
            ))
            .since(pool.updating_since)
            .remedy("Read the pool's conditions, and the log of machine-config-controller.")
            .command(pool.describe_command())
    })
}
