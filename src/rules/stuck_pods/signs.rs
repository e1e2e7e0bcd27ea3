//! Decides whether pods that are stuck in the same way point to their nodes.

use std::collections::HashSet;
use std::hash::Hash;

use chrono::TimeDelta;

use super::{ReadyReplicas, Stuck};
use crate::model::{Group, Snapshot, StallStage};
use crate::time::{Time, is_overdue};

/// Abandoned workloads pile up in any cluster, so older pods count only if they single out a node.
pub const ABANDONED_AFTER: TimeDelta = TimeDelta::days(1);
const MIN_WORKLOADS: usize = 3;
const MIN_PODS_ON_ONE_NODE: usize = 5;
const MIN_PODS_IN_GROUP: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    /// More workloads are stuck than one application's fault would explain.
    ManyWorkloads,
    ReadyOnOtherNodes,
    ReadyInOtherGroups,
    /// Several workloads are stuck, but they may share a fault of their own.
    Unclear,
}

/// Returns the strongest sign, and the pods that show it. `pods` have one stage and one reason, and are in the order of
/// their nodes.
pub(super) fn find<'a>(
    snapshot: &Snapshot,
    anywhere: &ReadyReplicas,
    group: &Group,
    pods: Vec<Stuck<'a>>,
    now: Time,
) -> Option<(Sign, Vec<Stuck<'a>>)> {
    let first = pods.first()?;
    let is_starting = first.stall.stage == StallStage::Starting;
    let mut recent = pods.clone();
    recent.retain(|stuck| !is_overdue(stuck.stall.since, ABANDONED_AFTER, now));

    // An application can neither keep the kubelet from killing it, nor the cloud from attaching a volume. So two
    // workloads on one node are enough.
    if first.stall.stage == StallStage::Stopping || first.attach_failure.is_some() {
        let on_nodes = recent.chunk_by(|one, other| one.node.name == other.node.name);
        let shown: Vec<Stuck> = on_nodes
            .filter(|own| count_workloads(own) > 1)
            .flatten()
            .copied()
            .collect();
        if !shown.is_empty() {
            return Some((Sign::ManyWorkloads, shown));
        }
    }
    if first.stall.stage == StallStage::Stopping {
        return are_unrelated(&recent).then_some((Sign::ManyWorkloads, recent));
    }
    if is_starting && single_out_a_node(&pods, group) {
        return Some((Sign::ManyWorkloads, pods));
    }
    if is_starting && are_unrelated(&recent) {
        return Some((Sign::ManyWorkloads, recent));
    }

    let mut of_bad_nodes = Vec::new();
    for on_node in pods.chunk_by(|one, other| one.node.name == other.node.name) {
        let here =
            ReadyReplicas::on_nodes(snapshot, on_node.first().map(|stuck| &*stuck.node.name));
        let shown = ready_only_elsewhere(on_node, anywhere, &here);
        if count_workloads(&shown) >= MIN_WORKLOADS
            && (is_starting || are_most_of_their_node(&shown, &here))
        {
            of_bad_nodes.extend(shown);
        }
    }
    if !of_bad_nodes.is_empty() {
        return Some((Sign::ReadyOnOtherNodes, of_bad_nodes));
    }
    let here = ReadyReplicas::on_nodes(snapshot, group.nodes().map(|node| node.name.as_str()));
    let shown = ready_only_elsewhere(&recent, anywhere, &here);
    if shown.len() >= MIN_PODS_IN_GROUP {
        return Some((Sign::ReadyInOtherGroups, shown));
    }
    (is_starting && count_workloads(&pods) >= MIN_WORKLOADS).then_some((Sign::Unclear, pods))
}

fn ready_only_elsewhere<'a>(
    pods: &[Stuck<'a>],
    anywhere: &ReadyReplicas,
    here: &ReadyReplicas,
) -> Vec<Stuck<'a>> {
    let mut pods = pods.to_vec();
    pods.retain(|stuck| anywhere.has_replica_of(stuck.pod) && !here.has_replica_of(stuck.pod));
    pods
}

/// Applications are often unready for reasons of their own: a standby always is, and so is a pod that has started after
/// its password was changed. So if some workloads are Ready on the node, the unready ones must be unrelated and must
/// outnumber them.
fn are_most_of_their_node(pods: &[Stuck], ready_here: &ReadyReplicas) -> bool {
    let ready = ready_here.revision_count();
    ready == 0 || are_unrelated(pods) && count_workloads(pods) > ready
}

/// The scheduler spreads a workload's pods, so a fault of their own would show on other nodes too.
fn single_out_a_node(pods: &[Stuck], group: &Group) -> bool {
    pods.len() >= MIN_PODS_ON_ONE_NODE
        && count_workloads(pods) > 1
        && count_distinct(pods, |stuck| &*stuck.node.name) == 1
        && group.node_count() > 1
}

/// The workloads of one application share a namespace, and often an image and a Secret. A failed pull names its image.
fn are_unrelated(pods: &[Stuck]) -> bool {
    count_workloads(pods) >= MIN_WORKLOADS
        && (count_distinct(pods, |stuck| &stuck.pod.namespace) > 1
            || count_distinct(pods, |stuck| &stuck.stall.message) >= MIN_WORKLOADS)
}

pub(super) fn count_workloads(pods: &[Stuck]) -> usize {
    count_distinct(pods, |stuck| (&stuck.pod.namespace, &stuck.stall.workload))
}

fn count_distinct<'a, K: Eq + Hash>(pods: &[Stuck<'a>], key: fn(&Stuck<'a>) -> K) -> usize {
    pods.iter().map(key).collect::<HashSet<K>>().len()
}
