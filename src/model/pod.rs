//! What we keep of a Pod. No status depends on it.

use std::sync::Arc;

use chrono::TimeDelta;

use super::command::Command;
use super::needs::Needs;
use super::node::{Node, Tags};
use super::snapshot::Snapshot;
use crate::time::{Time, is_overdue};

#[derive(Debug, Default)]
pub struct Pod {
    pub namespace: Arc<str>,
    pub name: String,
    /// This is empty for a Pod that has not been scheduled.
    pub node: Arc<str>,
    pub labels: Tags,
    /// When the grace period of a terminating Pod ends.
    pub deletion_deadline: Option<Time>,
    /// Whether this is a DaemonSet's Pod or a static Pod. A drain leaves such a Pod running.
    pub is_node_agent: bool,
    /// Whether no controller would create the Pod again.
    pub is_unmanaged: bool,
    pub is_of_job: bool,
    /// This is set only for a terminating Pod.
    pub has_finalizers: bool,
    pub is_pending: bool,
    /// This is false also if the input does not show the Pod's readiness.
    pub is_unready: bool,
    /// When the annotation `DO_NOT_DISRUPT` stops protecting the Pod.
    pub do_not_disrupt_until: Option<Time>,
    /// The value of the annotation `SAFE_TO_EVICT`.
    pub is_safe_to_evict: Option<bool>,
    pub local_data: LocalData,
    /// The names of the Pod's PersistentVolumeClaims.
    pub claims: Box<[String]>,
    /// The replicas of a workload share this value.
    pub needs: Arc<Needs>,
    pub unschedulable: Option<Box<Unschedulable>>,
    pub stall: Option<Box<Stall>>,
}

/// The volumes whose data stays behind when the Pod leaves its node.
#[derive(Clone, Copy, Debug, Default)]
pub struct LocalData {
    pub has_empty_dir: bool,
    pub has_host_path: bool,
    /// Whether the Pod has a generic ephemeral volume, which is deleted with it.
    pub has_ephemeral: bool,
    /// Whether one of these volumes is on disk, and no annotation tells cluster-autoscaler that it may be lost.
    pub holds_autoscaler_back: bool,
}

/// Why a Pod has no node.
#[derive(Debug, Default)]
pub struct Unschedulable {
    pub since: Option<Time>,
    /// The scheduler's reasons. This is None if no scheduler has tried to place the Pod.
    pub message: Option<String>,
    /// Whether the Pod is meant for one certain node, as a DaemonSet's Pods are.
    pub is_pinned: bool,
    /// Whether the scheduler has chosen a node, and is evicting other Pods from it to make room.
    pub is_preempting: bool,
}

/// What a Pod that has a node is waiting for.
#[derive(Debug)]
pub struct Stall {
    pub stage: StallStage,
    pub since: Option<Time>,
    /// The name that the Pod's owner, or else the Pod, shares with its other revisions or runs.
    pub workload: String,
    /// Why a container has not started. This field and the next are empty at the other stages.
    pub reason: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StallStage {
    Starting,
    /// The Pod is running, but it is not Ready.
    Unready,
    /// The Pod is terminating, and no finalizer holds it. The stall begins at the end of its grace period.
    Stopping,
}

impl Pod {
    /// Karpenter does not evict a Pod that has this annotation.
    pub const DO_NOT_DISRUPT: &str = Node::DO_NOT_DISRUPT;
    /// cluster-autoscaler does not remove the node of a Pod on which this annotation is `false`.
    pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

    /// Returns the name with its namespace, such as `shop/web-0`.
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn opts_out_of_disruption(&self, now: Time) -> bool {
        self.do_not_disrupt_until > Some(now)
    }

    /// Whether the Pod is still there long after the end of its grace period, and so is not about to go.
    pub fn is_stuck_terminating(&self, now: Time) -> bool {
        is_overdue(self.deletion_deadline, TimeDelta::minutes(10), now)
    }

    pub fn is_terminating(&self) -> bool {
        self.deletion_deadline.is_some()
    }

    /// Returns the prefix of the keys of a node's Pods. For unscheduled Pods, `node` is empty.
    pub fn key_prefix(node: &str) -> String {
        format!("{node}/")
    }

    pub fn on_node<'a>(
        snapshot: &'a Snapshot,
        node: &str,
    ) -> impl Iterator<Item = &'a Self> + use<'a> {
        snapshot.with_prefix(&Self::key_prefix(node))
    }

    /// Returns the node's Pods without its agents, which a drain leaves running.
    pub fn to_evict_from<'a>(
        snapshot: &'a Snapshot,
        node: &str,
    ) -> impl Iterator<Item = &'a Self> + use<'a> {
        Self::on_node(snapshot, node).filter(|pod| !pod.is_node_agent)
    }

    pub fn describe_opt_out(&self) -> String {
        format!(
            "Pod {} has the annotation {}",
            self.full_name(),
            Self::DO_NOT_DISRUPT
        )
    }

    pub fn describe_unsafe_to_evict(&self) -> String {
        format!(
            "Pod {} has the annotation {}: \"false\"",
            self.full_name(),
            Self::SAFE_TO_EVICT
        )
    }

    pub fn describe_command(&self) -> Command {
        Command::describe("pod", &self.namespace, &self.name)
    }

    /// Returns the key and the value of the label that the Pod shares with the replicas that have the same spec.
    pub fn revision_label(&self) -> Option<(&str, &str)> {
        let keys = ["pod-template-hash", "controller-revision-hash"];
        keys.into_iter()
            .find_map(|key| Some((key, self.labels.get(key)?)))
    }
}
