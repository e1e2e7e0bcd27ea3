//! The objects that only `explain` reads. No status depends on them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::command::Command;
use super::interests::EventMeaning;
use super::node::Tags;
use super::snapshot::Snapshot;
use crate::time::{self, Time};

#[derive(Debug)]
pub struct ClusterEvent {
    /// The namespace and name of the object that the Event is about. The object's kind is in the Event's key.
    pub namespace: String,
    pub name: String,
    pub reason: String,
    pub meaning: EventMeaning,
    pub message: String,
    pub is_warning: bool,
    /// How often the Event has occurred, if it says so.
    pub count: Option<u32>,
    pub first_time: Option<Time>,
    pub last_time: Option<Time>,
}

impl ClusterEvent {
    /// Returns the prefix of the keys of all Events about one object. It uses the name and not the uid, because Events
    /// often have a Node's name in place of its uid.
    pub fn key_prefix(kind: &str, name: &str) -> String {
        format!("{kind}/{name}/")
    }

    pub fn quote(&self) -> String {
        format!("{}: {}", self.reason, self.message.trim())
    }

    /// Quotes the Event with its age, because an Event outlives its cause by about an hour.
    pub fn dated_quote(&self, now: Time) -> String {
        match self.last_time {
            Some(time) => format!("{} ago: {}", time::age(time, now), self.quote()),
            None => self.quote(),
        }
    }
}

#[derive(Debug)]
pub struct Pod {
    pub namespace: String,
    pub name: String,
    pub labels: Tags,
    pub is_terminating: bool,
    /// Whether this is a DaemonSet's Pod or a static Pod that its node needs, such as the network plugin.
    pub is_node_agent: bool,
    pub is_pending: bool,
    /// This is false also if the input does not show the Pod's readiness.
    pub is_unready: bool,
    pub opts_out_of_disruption: bool,
    pub requested_cpus: f32,
    pub requested_memory_mb: f32,
    pub unschedulable: Option<Box<Unschedulable>>,
    pub stall: Option<Box<Stall>>,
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
    pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";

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
            "Pod {}/{} has the annotation {}",
            self.namespace,
            self.name,
            Self::DO_NOT_DISRUPT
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

/// Why a Pod has no node, and what it asks of one.
#[derive(Debug, Default)]
pub struct Unschedulable {
    pub since: Option<Time>,
    /// The scheduler's reasons. This is None if no scheduler has tried to place the Pod.
    pub message: Option<String>,
    /// A node must meet all the requirements of at least one term.
    pub terms: Vec<Vec<LabelRequirement>>,
    /// Whether the Pod is meant for one certain node, as a DaemonSet's Pods are.
    pub is_pinned: bool,
    /// Whether the scheduler has chosen a node, and is evicting other Pods from it to make room.
    pub is_preempting: bool,
    /// None if the input does not show the Pod's containers.
    pub demands: Option<Demands>,
}

#[derive(Debug, Default)]
pub struct Demands {
    pub cpus: f64,
    pub memory_mb: f64,
    /// The keys of the taints that the Pod tolerates. An empty key stands for every taint.
    pub tolerated: Vec<String>,
}

impl Demands {
    pub fn tolerates(&self, taint_key: &str) -> bool {
        self.tolerated
            .iter()
            .any(|key| key.is_empty() || key == taint_key)
    }
}

#[derive(Debug, Default)]
pub struct DisruptionBudget {
    pub namespace: String,
    pub name: String,
    /// None selects no Pods, and an empty selector selects all Pods.
    pub selector: Option<Vec<LabelRequirement>>,
    /// The setting by which the budget allows no disruption with any number of replicas, such as `maxUnavailable: 0`.
    pub forbids_all: Option<&'static str>,
    /// Whether `unhealthyPodEvictionPolicy` is `AlwaysAllow`.
    pub lets_unready_pods_go: bool,
    pub has_unobserved_spec: bool,
    pub disruptions_allowed: Option<i64>,
    /// When the budget last allowed a disruption, if it allows none now and records that.
    pub used_up_since: Option<Time>,
    pub current_healthy: i64,
    pub desired_healthy: i64,
    pub expected_pods: i64,
}

impl DisruptionBudget {
    pub fn selects(&self, pod: &Pod) -> bool {
        let is_met = |requirement: &LabelRequirement| {
            requirement.is_met_by(pod.labels.get(&requirement.key))
        };
        self.namespace == pod.namespace
            && self
                .selector
                .as_ref()
                .is_some_and(|selector| selector.iter().all(is_met))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct LabelRequirement {
    pub key: String,
    pub operator: String,
    pub values: Vec<String>,
}

impl LabelRequirement {
    pub fn of_labels(labels: BTreeMap<String, String>) -> Vec<Self> {
        labels
            .into_iter()
            .map(|(key, value)| Self {
                key,
                operator: "In".into(),
                values: vec![value],
            })
            .collect()
    }

    pub fn is_met_by(&self, value: Option<&str>) -> bool {
        let is_listed = self
            .values
            .iter()
            .any(|listed| Some(listed.as_str()) == value);
        match self.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            _ => false,
        }
    }
}
