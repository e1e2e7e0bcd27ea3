//! Karpenter creates no NodeClaim in any pool while one NodeClaim has not launched. Only its log says so.

use chrono::TimeDelta;

use super::claim::{CLAIM, NodeClaim};
use super::names::{NAME, describe_claim};
use super::pool::NodePool;
use crate::apis::kubernetes::{CLUSTER_EVENT, POD};
use crate::model::{
    Command, Finding, Group, MachineState, Offer, Rank, Rule, Severity, Snapshot, StatusField,
    Waiting,
};
use crate::rules::waiting::{self, WaitingPod};
use crate::status::Report;
use crate::text::{agreeing, counted};
use crate::time::{Time, is_overdue, lasting};

/// Karpenter collects pending pods for at most 10 seconds. It logs a stall as an error after 30.
const REACTION_TIME: TimeDelta = TimeDelta::seconds(30);
/// Each pool is compared with only this many pods, which keeps the time linear.
const MAX_COMPARED_PODS: usize = 100;

pub static PROVISIONING_STALLED: Rule = Rule {
    code: "ProvisioningStalled",
    rank: Rank::Outage,
    meaning: "Karpenter creates no NodeClaims for pending pods, in any NodePool. It stops whenever a NodeClaim has not \
              launched, until the launch succeeds or times out after 5 minutes.",
    severities: &[(
        Severity::Warning,
        "A NodeClaim has not launched within the time limit, and the cluster has other NodePools. Or Karpenter has \
         neither created a NodeClaim for pending pods nor refused them.",
    )],
    remedy: "Fix what keeps that NodeClaim from launching. Karpenter creates another like it for as long as its pods wait.",
    needs: &[&POD, &CLUSTER_EVENT],
    waiting: Waiting::MayClear,
    time_limits: &[(
        REACTION_TIME,
        "for Karpenter to launch a NodeClaim, or to answer a pending pod",
    )],
};

pub fn check(snapshot: &Snapshot, reports: &[Report], now: Time) -> Option<Finding> {
    let mut pools: Vec<(usize, &Group)> = reports
        .iter()
        .map(|report| &report.group)
        .enumerate()
        .collect();
    pools.retain(|(_, group)| group.source == NAME);
    pools.first()?;
    let unlaunched = snapshot
        .all::<NodeClaim>()
        .filter(|claim| {
            // A NodeClaim that has timed out is followed at once by another that fails in the same way.
            let fails_again = claim.failure.is_some()
                && snapshot
                    .get::<NodePool>(&claim.pool)
                    .is_some_and(|pool| pool.failure.is_some());
            !claim.is_launched
                && claim.state() == MachineState::Creating
                && (fails_again || is_overdue(claim.created, REACTION_TIME, now))
        })
        .min_by_key(|claim| claim.created);
    let mut pods = unanswered_pods(snapshot, now);
    if unlaunched.is_none() {
        // A NodeClaim that is newer than a pod shows that Karpenter has been at work since.
        let last_claim = snapshot
            .all::<NodeClaim>()
            .filter_map(|claim| claim.created)
            .max();
        pods.retain(|pod| pod.since > last_claim);
    }
    pods.truncate(MAX_COMPARED_PODS);
    let waited_for: Vec<(usize, &str)> = pools
        .iter()
        .filter(|(_, group)| pods.iter().any(|pod| would_serve(group, pod)))
        .map(|&(position, group)| (position, &*group.name))
        .collect();
    if let Some(claim) = unlaunched {
        return (pools.len() > 1 || claim.failure.is_none())
            .then(|| held_by(claim, now).concerning(waited_for));
    }
    pods.retain(|pod| {
        waited_for
            .iter()
            .any(|&(position, _)| would_serve(&reports[position].group, pod))
    });
    let oldest = pods.first()?;
    let message = format!(
        "Karpenter has created no NodeClaim for {} that {} been unschedulable{}, and has not said why",
        counted(pods.len(), "pod"),
        agreeing(pods.len(), "has", "have"),
        lasting(oldest.since, now)
    );
    let remedy = "Look for a NodeClaim that has not launched, because one in any NodePool stops provisioning in all of them. If there is none, check that Karpenter is running, and read its log.";
    let finding = PROVISIONING_STALLED
        .warning(message)
        .details(
            waiting::details(&Vec::from_iter(&pods), now)
                .into_iter()
                .take(1),
        )
        .since(oldest.since)
        .remedy(remedy)
        .command(Command::kubectl(&[
            "get",
            "nodeclaims.karpenter.sh",
            "-o",
            "wide",
        ]));
    Some(finding.concerning(waited_for))
}

fn held_by(claim: &NodeClaim, now: Time) -> Finding {
    let message = format!(
        "NodeClaim {} has not launched{}, and Karpenter creates no node for any NodePool's pods while it waits",
        claim.name,
        lasting(claim.created, now)
    );
    let finding = PROVISIONING_STALLED
        .warning(message)
        .since(claim.created)
        .command(describe_claim(&claim.name));
    match &claim.failure {
        Some(failure) => finding.quoted_details([failure.text()]),
        None => finding.remedy(
            "Karpenter reports no error for it. Check that Karpenter is running, and read its log.",
        ),
    }
}

/// Returns the pods that Karpenter should have answered by now.
fn unanswered_pods(snapshot: &Snapshot, now: Time) -> Vec<WaitingPod<'_>> {
    if !snapshot.coverage.mentions(&CLUSTER_EVENT) || !snapshot.coverage.is_listed(&CLAIM) {
        return Vec::new();
    }
    let mut pods = waiting::all(snapshot, now);
    pods.retain(|pod| {
        let is_preempting = pod.why.is_some_and(|why| why.is_preempting);
        pod.refusals.is_empty() && !is_preempting && is_overdue(pod.since, REACTION_TIME, now)
    });
    pods
}

/// A pool that has a machine on its way may have room for the pod there, and a failure has a finding of its own.
fn would_serve(group: &Group, pod: &WaitingPod) -> bool {
    let is_idle = group.failures.is_empty()
        && group.knows(StatusField::Instances)
        && group
            .machines()
            .all(|machine| machine.state != MachineState::Creating);
    group.provisioner.is_some_and(|pool| {
        let has_room = !group.has_reached_a_limit();
        is_idle && has_room && !pool.is_blocked() && pod.offer_of(pool) == Some(Offer::Node)
    })
}
