//! Whether Karpenter is replacing a pool's drifted nodes, and if not, what holds it.

use std::collections::BTreeSet;

use chrono::TimeDelta;

use super::claim::NodeClaim;
use super::names::describe_pool;
use super::pool::NodePool;
use super::{budget, events};
use crate::model::{
    Command, DeletionStage, Finding, Group, Member, Pod, Provisioner, Snapshot, StatusField, count,
};
use crate::rules::eviction::Budgets;
use crate::rules::{ROLLOUT_BLOCKED, progress, replacement};
use crate::text::{agreeing, counted, some_names};
use crate::time::{self, Time, is_overdue};

/// A PodDisruptionBudget is used up for a while after each replacement, until the evicted pods are Ready again.
const RECOVERY_TIME: TimeDelta = TimeDelta::minutes(10);
const ASK_OWNER: &str = "Karpenter replaces a node only when it may evict all its pods. Ask the owner of what is named before you change it.";

/// Why Karpenter does not start to replace one drifted node.
struct Hold {
    text: String,
    is_permanent: bool,
    command: Option<Command>,
}

/// `claims` is in the order of the group's members.
pub fn check<'a>(
    snapshot: &'a Snapshot,
    pod_budgets: &Budgets<'a>,
    group: &Group,
    pool: &NodePool,
    claims: &[&NodeClaim],
    now: Time,
) -> Option<Finding> {
    let outdated = replacement::outdated_machines(group)?;
    let drifts = claims.iter().filter_map(|claim| claim.drift.as_ref());
    let started = drifts.clone().filter_map(|drift| drift.since).min();
    let last_step = started
        .map(|started| progress::last_join(group).map_or(started, |joined| joined.max(started)));
    let rows = || group.members.iter().zip(claims.iter().copied());
    let waiting: Vec<_> = rows()
        .filter(|(member, _)| member.up_to_date == Some(false) && !member.is_leaving())
        .collect();
    let holds: Vec<Hold> = waiting
        .iter()
        .filter_map(|(member, claim)| hold_on(snapshot, pod_budgets, member, claim, now))
        .collect();
    let is_replacing =
        rows().any(|(member, _)| member.up_to_date == Some(false) && member.is_leaving());
    let is_held = !is_replacing
        && holds.len() == waiting.len()
        && (holds.iter().all(|hold| hold.is_permanent)
            || is_overdue(last_step, RECOVERY_TIME, now));

    let mut finding = if let Some(finding) = budget_used_up(group, pool, claims, &outdated, now) {
        finding.since(started)
    } else if let Some(max) = pool
        .max_nodes()
        .filter(|&max| pool.replicas >= Some(max) && !is_replacing)
    {
        ROLLOUT_BLOCKED
            .warning(format!("{outdated}, and spec.limits.nodes ({max}) leaves no room for a replacement"))
            .since(started)
            .remedy("Raise spec.limits.nodes above spec.replicas. Karpenter creates each new node before it removes an old one.")
            .command(describe_pool(&pool.name))
    } else if is_held {
        ROLLOUT_BLOCKED
            .warning(format!(
                "{outdated}, and Karpenter may not disrupt {}",
                agreeing(holds.len(), "it", "any of them")
            ))
            .since(started)
            .remedy(ASK_OWNER)
            .command(holds.first().and_then(|hold| hold.command.clone()))
    } else if let Some(finding) = replacement::waiting_for_new_machine(group, &outdated, now) {
        finding
    } else if !waiting.is_empty() && (pool.is_blocked() || !group.failures.is_empty()) {
        ROLLOUT_BLOCKED
            .warning(format!("{outdated}, and Karpenter cannot create the replacements"))
            .since(started)
            .remedy("Fix the group's error. Karpenter keeps each drifted node until its replacement is Ready.")
    } else {
        let remedy = "Read the DisruptionBlocked Events of the NodePool and its NodeClaims, and Karpenter's log. A pool at its limits has no room for a replacement.";
        let steps = claims.iter().filter_map(|claim| claim.deleting_since);
        started
            .and_then(|started| replacement::stalled(group, &outdated, started, steps, remedy, now))
            .map(|finding| finding.command(describe_pool(&pool.name)))
            .unwrap_or_else(|| replacement::in_progress(&outdated))
    };
    finding
        .details
        .extend(holds.into_iter().map(|hold| hold.text));
    let reasons: BTreeSet<&str> = drifts
        .map(|drift| &*drift.text)
        .filter(|text| !text.is_empty())
        .collect();
    if !reasons.is_empty() {
        finding
            .details
            .push(format!("Drifted: {}", some_names(reasons)));
    }
    Some(finding)
}

/// Karpenter counts a node against the budget while it is being removed, and also while it is not Ready.
fn budget_used_up(
    group: &Group,
    pool: &NodePool,
    claims: &[&NodeClaim],
    outdated: &str,
    now: Time,
) -> Option<Finding> {
    let mut in_service: Vec<&Member> = Vec::new();
    for (member, claim) in group.members.iter().zip(claims) {
        if claim.is_initialized && claim.deletion_stage != Some(DeletionStage::Provider) {
            in_service.push(member);
        }
    }
    if in_service.is_empty()
        || in_service.iter().any(|member| member.is_leaving())
        || !group.knows(StatusField::Instances)
    {
        return None;
    }
    let not_ready: Vec<&Member> = in_service
        .iter()
        .copied()
        .filter(|member| member.is_not_ready())
        .collect();
    let (nodes, unavailable) = (count(in_service.len()), count(not_ready.len()));
    let used_up = budget::used_up(&pool.budgets, nodes, unavailable, now)?;
    let opens = budget::opens_at(&pool.budgets, nodes, unavailable, now);
    let mut message = format!("{outdated}, and the pool's disruption budget allows no replacement");
    if let Some(opens) = opens {
        message += &format!(
            " until {} (in {})",
            time::format(opens),
            time::age(now, opens)
        );
    }
    let mut finding = ROLLOUT_BLOCKED
        .warning(message)
        .details([used_up.to_string()]);
    if let (1.., Some(first)) = (used_up.allowed_of(nodes), not_ready.first()) {
        finding.details.push(format!(
            "The budget is used up by {} that {} not Ready: {}",
            counted(not_ready.len(), "node"),
            agreeing(not_ready.len(), "is", "are"),
            some_names(not_ready.iter().map(|member| member.name()))
        ));
        let remedy = "Repair or remove the nodes that are not Ready. Karpenter removes them by itself only if node repair is switched on.";
        return Some(finding.remedy(remedy).command(first.describe_command()));
    }
    let remedy = match opens {
        Some(_) => "Wait for the budget's window to end. Karpenter then continues by itself.",
        None => {
            "Find out who set that budget, and why. Once it is raised, Karpenter starts to replace the drifted nodes."
        }
    };
    Some(finding.remedy(remedy).command(describe_pool(&pool.name)))
}

fn hold_on<'a>(
    snapshot: &'a Snapshot,
    pod_budgets: &Budgets<'a>,
    member: &Member,
    claim: &NodeClaim,
    now: Time,
) -> Option<Hold> {
    let hold = |why: String, is_permanent, command| {
        let text = format!("{}: {why}", claim.name);
        Some(Hold {
            text,
            is_permanent,
            command,
        })
    };
    if let Some(node) = member.local_node() {
        if node.annotations.get(Pod::DO_NOT_DISRUPT) == Some("true") {
            return hold(
                format!("its Node has the annotation {}", Pod::DO_NOT_DISRUPT),
                true,
                Some(node.describe_command()),
            );
        }
        let pods = Pod::on_node(snapshot, &node.name)
            .filter(|pod| !pod.is_node_agent && !pod.is_terminating);
        for pod in pods.filter(|_| !claim.has_grace_period) {
            let name = format!("Pod {}/{}", pod.namespace, pod.name);
            if pod.opts_out_of_disruption {
                return hold(
                    format!("{name} has the annotation {}", Pod::DO_NOT_DISRUPT),
                    true,
                    Some(pod.describe_command()),
                );
            }
            if let Some(refusal) = pod_budgets.refusal(pod) {
                return hold(
                    format!("{name}: {}", refusal.describe()),
                    refusal.is_permanent(),
                    Some(refusal.describe_command()),
                );
            }
        }
    }
    // With a grace period, the Events about pods come from consolidation, which still honours them.
    let event =
        events::disruption_blocker(snapshot, member, now).filter(|_| !claim.has_grace_period)?;
    hold(
        event.message.clone(),
        event.message.contains(Pod::DO_NOT_DISRUPT),
        member.describe_command(),
    )
}
