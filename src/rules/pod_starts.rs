//! Pods that have a node, but do not start. One workload that does not start has a fault of its own. Several that stop
//! starting for the same reason point to the nodes, for example to their access to a registry.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;

use chrono::TimeDelta;

use crate::apis::kubernetes::POD;
use crate::model::{
    Command, Finding, Group, NotStarted, Pod, Rank, Rule, Severity, Snapshot, Waiting,
};
use crate::text::{counted, some_names};
use crate::time::{Time, is_overdue, lasting};

const START_TIMEOUT: TimeDelta = TimeDelta::minutes(10);
/// Abandoned workloads pile up in any cluster, so older pods count only if they are all on one node.
const ABANDONED_AFTER: TimeDelta = TimeDelta::days(1);
const MIN_WORKLOADS: usize = 3;
const MIN_PODS_ON_ONE_NODE: usize = 5;

pub static PODS_NOT_STARTING: Rule = Rule {
    code: "PodsNotStarting",
    rank: Rank::Obstacle,
    meaning: "Pods are on the group's Ready nodes, but their containers do not start, all for the same reason.",
    severities: &[
        (
            Severity::Warning,
            "The nodes are the likely cause: the pods belong to at least three workloads with different namespaces or \
            images, or at least five pods of several workloads are all on one of the group's nodes.",
        ),
        (
            Severity::Info,
            "The pods belong to at least three workloads, but they may be abandoned, or share a fault of their own, \
            such as a missing Secret.",
        ),
    ],
    remedy: "Read the Events of one of the pods. If the same images start on other nodes, compare the nodes' network, \
        disks and access to the registry.",
    needs: &[&POD],
    waiting: Waiting::MayClear,
    time_limits: &[
        (
            START_TIMEOUT,
            "from when a pod has a node until its containers start",
        ),
        (
            ABANDONED_AFTER,
            "after which a pod that does not start counts as abandoned",
        ),
    ],
};

/// A Pod that has not started in time.
#[derive(Clone, Copy)]
struct Stuck<'a> {
    node: &'a str,
    pod: &'a Pod,
    wait: &'a NotStarted,
}

pub fn check(snapshot: &Snapshot, group: &Group, now: Time) -> Vec<Finding> {
    if snapshot.only::<Pod>().is_none() {
        return Vec::new();
    }
    let mut by_reason: BTreeMap<&str, Vec<Stuck>> = BTreeMap::new();
    for node in group.nodes().filter(|node| node.ready) {
        let node = node.name.as_str();
        for pod in snapshot.with_prefix::<Pod>(&Pod::key_prefix(node)) {
            if let Some(wait) = pod.not_started.as_deref()
                && let Some(reason) = reason_of_node(wait)
                && !pod.is_terminating
                && is_overdue(wait.since, START_TIMEOUT, now)
            {
                by_reason
                    .entry(reason)
                    .or_default()
                    .push(Stuck { node, pod, wait });
            }
        }
    }
    by_reason
        .iter()
        .filter_map(|(reason, pods)| finding(group, reason, pods, now))
        .collect()
}

/// Returns the reason if a node could be the cause of it.
fn reason_of_node(wait: &NotStarted) -> Option<&str> {
    match wait.reason.as_str() {
        "ImagePullBackOff" | "ErrImagePull" if wait.message.contains("not found") => None,
        "ImagePullBackOff" | "ErrImagePull" => Some("ImagePullBackOff"),
        "CreateContainerConfigError"
        | "InvalidImageName"
        | "ErrImageNeverPull"
        | "CrashLoopBackOff"
        | "PodInitializing" => None,
        reason => Some(reason),
    }
}

fn count_workloads(pods: &[Stuck]) -> usize {
    count_distinct(pods, |stuck| (&stuck.pod.namespace, &stuck.wait.workload))
}

fn count_distinct<'a, K: Eq + Hash>(pods: &[Stuck<'a>], key: fn(&Stuck<'a>) -> K) -> usize {
    pods.iter().map(key).collect::<HashSet<K>>().len()
}

/// The workloads of one application share a namespace, and often an image and a Secret. A failed pull names its image.
fn are_unrelated(pods: &[Stuck]) -> bool {
    count_workloads(pods) >= MIN_WORKLOADS
        && (count_distinct(pods, |stuck| &stuck.pod.namespace) > 1
            || count_distinct(pods, |stuck| &stuck.wait.message) >= MIN_WORKLOADS)
}

fn finding(group: &Group, reason: &str, pods: &[Stuck], now: Time) -> Option<Finding> {
    let mut recent = pods.to_vec();
    recent.retain(|stuck| !is_overdue(stuck.wait.since, ABANDONED_AFTER, now));
    // The scheduler spreads a workload's pods, so a fault of their own would show on other nodes too.
    let single_out_a_node = pods.len() >= MIN_PODS_ON_ONE_NODE
        && count_workloads(pods) > 1
        && count_distinct(pods, |stuck| stuck.node) == 1
        && group.node_count() > 1;
    let (severity, pods) = if single_out_a_node {
        (Severity::Warning, pods)
    } else if are_unrelated(&recent) {
        (Severity::Warning, &*recent)
    } else if count_workloads(pods) >= MIN_WORKLOADS {
        (Severity::Info, pods)
    } else {
        return None;
    };
    let Stuck { pod, wait, .. } = pods.iter().min_by_key(|stuck| stuck.wait.since)?;
    let nodes: HashSet<&str> = pods.iter().map(|stuck| stuck.node).collect();
    let message = format!(
        "{} of {} workloads have been in {reason} on {}{}",
        counted(pods.len(), "pod"),
        count_workloads(pods),
        counted(nodes.len(), "node"),
        lasting(wait.since, now)
    );
    let mut details = vec![format!("Nodes: {}", some_names(nodes))];
    if !wait.message.is_empty() {
        details.push(format!("{}/{}: {}", pod.namespace, pod.name, wait.message));
    }
    let finding = PODS_NOT_STARTING
        .finding(severity, message)
        .details(details)
        .since(wait.since);
    Some(finding.command(Command::describe("pod", &pod.namespace, &pod.name)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, minutes_ago, summary};
    use crate::rules::fixtures::{add_pod, pod};

    const WARNING: &str = "warning PodsNotStarting";
    const NOTE: &str = "info PodsNotStarting";
    const CREATING: &str = "ContainerCreating";

    /// Each word of `pods` describes one Pod. For example, `sai0` is in namespace `s`, belongs to workload `a`, has image
    /// `i`, and is on node `n0`.
    fn outcome(pods: &str, reason: &str, message: &str, minutes: i64) -> String {
        let mut snapshot = Snapshot::default();
        for (number, word) in pods.split(' ').enumerate() {
            let wait = NotStarted {
                since: minutes_ago(minutes),
                workload: word[1..2].into(),
                reason: reason.into(),
                message: message.replace("IMAGE", &word[2..3]),
            };
            let pod = Pod {
                namespace: word[..1].into(),
                name: number.to_string(),
                not_started: Some(Box::new(wait)),
                ..pod()
            };
            add_pod(&mut snapshot, &format!("n{}", &word[3..]), pod);
        }
        let nodes = fixtures::nodes(&["ready", "ready", "down"]);
        summary(check(&snapshot, &fixtures::group(&nodes), NOW))
    }

    #[test]
    fn only_unrelated_workloads_or_a_single_node_point_to_the_nodes() {
        for (pods, reason, message, minutes, expected) in [
            ("sai0 sbi1 tci0", CREATING, "", 11, WARNING),
            ("sai0 sbi1 tci0", CREATING, "", 9, ""),
            ("sai0 sbi1 tci0", CREATING, "", 2000, NOTE),
            ("sai0 sbi1 sci0", CREATING, "", 11, NOTE),
            ("sai0 tbi1 tbi0", CREATING, "", 11, ""),
            ("sai0 sbi1 tci2", CREATING, "", 11, ""),
            ("sai0 sbj1 sck0", "ErrImagePull", "IMAGE: 403", 11, WARNING),
            ("sai0 sbi1 sci0", "ErrImagePull", "IMAGE: 403", 11, NOTE),
            ("sai0 sbj1 tck0", "ErrImagePull", "IMAGE: not found", 11, ""),
            ("sai0 sbi1 tci0", "CreateContainerConfigError", "", 11, ""),
            ("sai0 sai0 sai0 sbi0 sbi0", CREATING, "", 2000, WARNING),
            ("sai0 sai0 sai0 sbi0 sbi1", CREATING, "", 11, ""),
            ("sai0 sai0 sai0 sai0 sai0", CREATING, "", 11, ""),
        ] {
            let found = outcome(pods, reason, message, minutes);
            assert_eq!(found, expected, "{pods} {reason} {minutes}");
        }
    }
}
