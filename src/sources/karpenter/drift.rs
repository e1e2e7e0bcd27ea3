//! Whether Karpenter is replacing a pool's drifted nodes, and if not, what holds it.

use std::collections::BTreeSet;

use chrono::TimeDelta;

use super::claim::{NodeClaim, Row};
use super::names::describe_pool;
use super::pool::NodePool;
use super::{budget, events};
use crate::model::{
    Command, DeletionStage, Finding, Group, Member, Node, Pod, Provisioner, Snapshot, StatusField,
    count,
};
use crate::rules::eviction::Budgets;
use crate::rules::{ROLLOUT_BLOCKED, progress, replacement};
use crate::text::{agreeing, counted, some_names};
use crate::time::{self, Time, is_overdue};

/// A PodDisruptionBudget is used up for a while after each replacement, until the evicted pods are Ready again.
const RECOVERY_TIME: TimeDelta = TimeDelta::minutes(10);

/// Why Karpenter does not start to replace one drifted node.
struct Hold {
    text: String,
    is_permanent: bool,
    command: Option<Command>,
}

/// The replacement of one pool's drifted nodes.
struct Drift<'a> {
    group: &'a Group<'a>,
    pool: &'a NodePool,
    rows: &'a [Row<'a>],
    /// A clause such as `2 of 3 machines are outdated`.
    outdated: String,
    started: Option<Time>,
    /// The number of drifted nodes that Karpenter has not begun to remove, and of those that it has.
    waiting: usize,
    leaving: usize,
    holds: Vec<Hold>,
    now: Time,
}

pub fn check<'a>(
    snapshot: &'a Snapshot,
    pod_budgets: &Budgets<'a>,
    group: &Group,
    pool: &NodePool,
    rows: &[Row],
    now: Time,
) -> Option<Finding> {
    let causes = rows.iter().filter_map(|(_, claim)| claim.drift.as_ref());
    let mut drift = Drift {
        group,
        pool,
        rows,
        outdated: replacement::outdated_machines(group)?,
        started: causes.clone().filter_map(|cause| cause.since).min(),
        waiting: 0,
        leaving: 0,
        holds: Vec::new(),
        now,
    };
    for (member, claim) in rows
        .iter()
        .filter(|(member, _)| member.up_to_date == Some(false))
    {
        if member.is_leaving() {
            drift.leaving += 1;
        } else {
            drift.waiting += 1;
            drift
                .holds
                .extend(hold_on(snapshot, pod_budgets, member, claim, now));
        }
    }
    let obstacle = budget_used_up(&drift)
        .or_else(|| no_room(&drift))
        .or_else(|| all_held(&drift))
        .or_else(|| replacement::waiting_for_new_machine(group, &drift.outdated, now))
        .or_else(|| no_replacements(&drift))
        .or_else(|| stalled(&drift));
    let mut finding = match obstacle {
        Some(finding) => finding.since(drift.started),
        None => replacement::in_progress(&drift.outdated),
    };
    finding
        .details
        .extend(drift.holds.into_iter().map(|hold| hold.text));
    let reasons: BTreeSet<&str> = causes
        .map(|cause| &*cause.text)
        .filter(|text| !text.is_empty())
        .collect();
    if !reasons.is_empty() {
        finding
            .details
            .push(format!("Drifted: {}", some_names(reasons)));
    }
    Some(finding)
}

fn no_room(drift: &Drift) -> Option<Finding> {
    let max = drift.pool.max_nodes()?;
    if drift.pool.replicas < Some(max) || drift.leaving > 0 {
        return None;
    }
    let message = format!(
        "{}, and spec.limits.nodes ({max}) leaves no room for a replacement",
        drift.outdated
    );
    let remedy = "Raise spec.limits.nodes above spec.replicas. Karpenter creates each new node before it removes an old one.";
    Some(
        ROLLOUT_BLOCKED
            .warning(message)
            .remedy(remedy)
            .command(describe_pool(&drift.pool.name)),
    )
}

fn all_held(drift: &Drift) -> Option<Finding> {
    let last_step = drift
        .started
        .and(drift.started.max(progress::last_join(drift.group)));
    let may_recover = drift.holds.iter().any(|hold| !hold.is_permanent)
        && !is_overdue(last_step, RECOVERY_TIME, drift.now);
    if drift.leaving > 0 || drift.holds.len() < drift.waiting || may_recover {
        return None;
    }
    let message = format!(
        "{}, and Karpenter may not disrupt {}",
        drift.outdated,
        agreeing(drift.waiting, "it", "any of them")
    );
    let remedy = "Karpenter replaces a node only when it may evict all its pods. Ask the workload's owner before you remove the annotation or relax the budget.";
    Some(
        ROLLOUT_BLOCKED
            .warning(message)
            .remedy(remedy)
            .command(drift.holds.first()?.command.clone()),
    )
}

fn no_replacements(drift: &Drift) -> Option<Finding> {
    if drift.waiting == 0 || !drift.pool.is_blocked() && drift.group.failures.is_empty() {
        return None;
    }
    let message = format!(
        "{}, and Karpenter cannot create the replacements",
        drift.outdated
    );
    let remedy =
        "Fix the group's error. Karpenter keeps each drifted node until its replacement is Ready.";
    Some(ROLLOUT_BLOCKED.warning(message).remedy(remedy))
}

fn stalled(drift: &Drift) -> Option<Finding> {
    let remedy = "Read the DisruptionBlocked Events of the NodePool and its NodeClaims, and Karpenter's log. A pool at its limits has no room for a replacement.";
    let steps = drift
        .rows
        .iter()
        .filter_map(|(_, claim)| claim.deleting_since);
    let finding = replacement::stalled(
        drift.group,
        &drift.outdated,
        drift.started?,
        steps,
        remedy,
        drift.now,
    )?;
    Some(finding.command(describe_pool(&drift.pool.name)))
}

/// Karpenter counts a node against the budget while it is being removed, and also while it is not Ready.
fn budget_used_up(drift: &Drift) -> Option<Finding> {
    let Drift {
        group,
        pool,
        rows,
        ref outdated,
        now,
        ..
    } = *drift;
    let mut in_service: Vec<&Member> = Vec::new();
    for (member, claim) in rows {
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
        if node.opts_out_of_disruption() {
            return hold(
                format!("its Node has the annotation {}", Node::DO_NOT_DISRUPT),
                true,
                Some(node.describe_command()),
            );
        }
        let pods = Pod::to_evict_from(snapshot, &node.name).filter(|pod| !pod.is_terminating());
        for pod in pods.filter(|_| !claim.has_grace_period) {
            if pod.opts_out_of_disruption(now) {
                return hold(pod.describe_opt_out(), true, Some(pod.describe_command()));
            }
            if let Some(refusal) = pod_budgets.refusal(pod) {
                return hold(
                    refusal.describe(pod),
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
