//! Pods on Ready nodes that do not start, are not Ready or do not terminate. A workload that is stuck usually has a fault
//! of its own, so this rule looks for the signs that point to the nodes.

mod agents;
mod replicas;
mod signs;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use super::events::events_about;
use crate::apis::kubernetes::POD;
use crate::model::{
    ClusterEvent, EventMeaning, Finding, Group, Node, Pod, Rank, Rule, Severity, Snapshot, Stall,
    StallStage, Waiting,
};
use crate::text::{counted, some_names};
use crate::time::{Time, is_overdue, is_within, lasting};
pub use replicas::ReadyReplicas;
use signs::{ABANDONED_AFTER, Sign};

const STALL_TIMEOUT: TimeDelta = TimeDelta::minutes(10);

pub static PODS_STUCK: Rule = Rule {
    code: "PodsStuck",
    rank: Rank::Obstacle,
    meaning: "Pods are on the group's Ready nodes, but they do not start, are not Ready or do not terminate.",
    severities: &[
        (
            Severity::Warning,
            "An agent that its node needs is stuck, or the nodes are the likely cause. For example, unrelated workloads do \
            not start for the same reason, or the pods' replicas are Ready only on other nodes.",
        ),
        (
            Severity::Info,
            "Pods of at least three workloads do not start, but they may be abandoned, or share a fault of their own, \
            such as a missing Secret.",
        ),
    ],
    remedy: "Read the Events of one of the pods. Then compare these nodes with nodes on which pods work: their network, \
        disks, container runtime and access to the registry.",
    needs: &[&POD],
    waiting: Waiting::MayClear,
    time_limits: &[
        (
            STALL_TIMEOUT,
            "for a pod to start, to become Ready again, or to terminate after its grace period",
        ),
        (
            ABANDONED_AFTER,
            "after which a stuck pod counts as abandoned",
        ),
    ],
};

/// A Pod that has exceeded the time limit.
#[derive(Clone, Copy)]
struct Stuck<'a> {
    node: &'a Node,
    pod: &'a Pod,
    stall: &'a Stall,
    attach_failure: Option<&'a ClusterEvent>,
}

pub fn check(
    snapshot: &Snapshot,
    anywhere: &ReadyReplicas,
    group: &Group,
    now: Time,
) -> Vec<Finding> {
    if snapshot.only::<Pod>().is_none() {
        return Vec::new();
    }
    let mut stuck_agents = Vec::new();
    let mut by_state: BTreeMap<(StallStage, &str), Vec<Stuck>> = BTreeMap::new();
    // A node that has just come back needs time to catch up with its pods.
    let has_had_time =
        |node: &&Node| node.ready && !is_within(node.ready_changed, STALL_TIMEOUT, now);
    for node in group.nodes().filter(has_had_time) {
        for pod in Pod::on_node(snapshot, &node.name) {
            let Some(stall) = overdue_stall(pod, now) else {
                continue;
            };
            let attach_failure = attach_failure(snapshot, pod, stall);
            let stuck = Stuck {
                node,
                pod,
                stall,
                attach_failure,
            };
            if pod.is_node_agent {
                stuck_agents.push(stuck);
            } else if let Some(reason) =
                attach_failure.map_or(reason_of_node(stall), |event| Some(&event.reason))
            {
                by_state
                    .entry((stall.stage, reason))
                    .or_default()
                    .push(stuck);
            }
        }
    }
    let mut findings = Vec::from_iter(agents::finding(stuck_agents, now));
    for ((_, reason), pods) in by_state {
        if let Some((sign, pods)) = signs::find(snapshot, anywhere, group, pods, now) {
            findings.extend(finding(sign, reason, &pods, now));
        }
    }
    findings
}

/// Returns label selectors for the replicas that this rule would compare with Pods that do not start.
pub fn replicas_to_compare(snapshot: &Snapshot, now: Time) -> Vec<String> {
    let mut counts: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for pod in snapshot.all::<Pod>() {
        if let Some(stall) = overdue_stall(pod, now)
            && !pod.is_node_agent
            && reason_of_node(stall).is_some()
            && !is_overdue(stall.since, ABANDONED_AFTER, now)
            && let Some(label) = pod.revision_label()
        {
            *counts.entry(label).or_default() += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts
        .into_iter()
        .map(|((key, value), _)| format!("{key}={value}"))
        .collect()
}

fn overdue_stall(pod: &Pod, now: Time) -> Option<&Stall> {
    pod.stall
        .as_deref()
        .filter(|stall| is_overdue(stall.since, STALL_TIMEOUT, now))
}

/// Returns the newest Event in which a volume cannot be attached to the Pod's node. A "Multi-Attach error" only says
/// that another Pod still uses the volume.
fn attach_failure<'a>(
    snapshot: &'a Snapshot,
    pod: &Pod,
    stall: &Stall,
) -> Option<&'a ClusterEvent> {
    if stall.stage != StallStage::Starting {
        return None;
    }
    events_about(snapshot, "Pod", &pod.name)
        .into_iter()
        .find(|event| {
            event.meaning == EventMeaning::AttachFailed
                && *event.namespace == *pod.namespace
                && event.last_time >= stall.since
                && !event.message.starts_with("Multi-Attach")
        })
}

/// Returns the reason if a node could be the cause of it.
fn reason_of_node(stall: &Stall) -> Option<&str> {
    match stall.reason.as_str() {
        "ImagePullBackOff" | "ErrImagePull" if stall.message.contains("not found") => None,
        "ImagePullBackOff" | "ErrImagePull" => Some("ImagePullBackOff"),
        "CreateContainerConfigError"
        | "InvalidImageName"
        | "ErrImageNeverPull"
        | "CrashLoopBackOff"
        | "PodInitializing" => None,
        reason => Some(reason),
    }
}

fn finding(sign: Sign, reason: &str, pods: &[Stuck], now: Time) -> Option<Finding> {
    let Stuck {
        pod,
        stall,
        attach_failure,
        ..
    } = pods.iter().min_by_key(|stuck| stuck.stall.since)?;
    let nodes: BTreeSet<&str> = pods.iter().map(|stuck| &*stuck.node.name).collect();
    let state = match stall.stage {
        StallStage::Starting if attach_failure.is_some() => {
            "waiting for their volumes to attach".into()
        }
        StallStage::Starting => format!("in {reason}"),
        StallStage::Unready => "unready".into(),
        StallStage::Stopping => "terminating past their grace period".into(),
    };
    let mut message = format!(
        "{} of {} have been {state} on {}{}",
        counted(pods.len(), "pod"),
        counted(signs::count_workloads(pods), "workload"),
        counted(nodes.len(), "node"),
        lasting(stall.since, now)
    );
    match sign {
        Sign::ReadyOnOtherNodes => message += ", while their replicas on other nodes are Ready",
        Sign::ReadyInOtherGroups => message += ", while their replicas in other groups are Ready",
        Sign::ManyWorkloads | Sign::Unclear => {}
    }
    let mut details = vec![format!("Nodes: {}", some_names(nodes))];
    let quote = attach_failure.map_or_else(|| stall.message.clone(), ClusterEvent::quote);
    if !quote.is_empty() {
        details.push(format!("{}: {quote}", pod.full_name()));
    }
    let severity = if sign == Sign::Unclear {
        Severity::Info
    } else {
        Severity::Warning
    };
    let mut finding = PODS_STUCK
        .finding(severity, message)
        .details(details)
        .quoting(quote)
        .due_to(pods.iter().map(|stuck| stuck.node))
        .since(stall.since);
    if stall.stage == StallStage::Stopping {
        finding = finding.remedy(
            "Read the logs of the node's kubelet and container runtime. Do not force-delete the pods, because their containers may still be running.",
        );
    }
    Some(finding.command(pod.describe_command()))
}
