//! What we keep of a Node.

use std::fmt;
use std::sync::Arc;

use super::command::Command;
use super::mark::{MarkMeaning, NodeMark};
use super::resources::Resources;
use crate::time::Time;

#[derive(Debug, Default)]
pub struct Node {
    pub name: String,
    pub uid: String,
    pub created: Option<Time>,
    pub deleting_since: Option<Time>,
    /// Only the labels and annotations that some source lists among its fields.
    pub labels: Tags,
    pub annotations: Tags,
    pub owners: Vec<Owner>,
    pub provider_id: String,
    pub cordoned: bool,
    /// The marks that controllers have left on the Node to take it out of service.
    pub marks: Vec<&'static NodeMark>,
    /// When a controller first marked the Node for removal, if its mark has a time.
    pub marked_since: Option<Time>,
    pub taints: Vec<Taint>,
    pub ready: bool,
    pub ready_changed: Option<Time>,
    /// The kubelet's or the node controller's reason and message. This is empty if the Node is Ready.
    pub not_ready_reason: String,
    /// The other conditions, without those that are known to be in order.
    pub conditions: Vec<NodeCondition>,
    pub heartbeat: Option<Time>,
    pub kubelet_version: String,
    pub cpus: Option<u32>,
    pub memory_mb: Option<u32>,
    pub disk_mb: Option<u32>,
    /// The Node's IP addresses, without its host names.
    pub addresses: Vec<Address>,
    /// None unless the command asks where Pods can run.
    pub room: Option<Box<NodeRoom>>,
}

/// What the scheduler reads of a Node, apart from its taints.
#[derive(Debug, Default)]
pub struct NodeRoom {
    /// Every label that the Node has in the input.
    pub labels: Tags,
    /// None if the input does not show `status.allocatable`.
    pub allocatable: Option<Resources>,
}

/// Labels or annotations. There are only a few, so a list is smaller and faster than a map.
#[derive(Debug, Default)]
pub struct Tags(Box<[(Arc<str>, Arc<str>)]>);

#[derive(Debug)]
pub struct Owner {
    pub kind: String,
    pub name: String,
    pub uid: String,
}

#[derive(Debug, Default)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
    pub added: Option<Time>,
    pub role: TaintRole,
}

/// Why a Node has a taint.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum TaintRole {
    /// A controller removes the taint as soon as the Node is fit for pods.
    Startup,
    /// The taint reserves the Node for certain pods, or stands for something that another rule reports.
    Expected,
    /// Nothing sets the taint on a Node that works.
    Fault(Harm),
    #[default]
    Unknown,
}

/// A condition other than Ready, such as `DiskPressure`.
#[derive(Debug)]
pub struct NodeCondition {
    pub name: String,
    pub is_true: bool,
    pub message: String,
    pub since: Option<Time>,
    /// None if we do not know which status of this condition is the healthy one.
    pub harm: Option<Harm>,
}

/// What a problem means for the pods on a node. The variants are ordered from worst to mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    StopsPods,
    /// Somebody should look at the node, but it may well run its pods.
    Suspect,
}

/// Writes the taint as `kubectl describe node` does.
impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            key, value, effect, ..
        } = self;
        if value.is_empty() {
            write!(out, "{key}:{effect}")
        } else {
            write!(out, "{key}={value}:{effect}")
        }
    }
}

impl Taint {
    pub const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";
    pub const NOT_READY: &str = "node.kubernetes.io/not-ready";
    pub const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

    /// Whether Kubernetes itself sets the taint, to mirror a Node's condition or its cordon.
    pub fn is_built_in(&self) -> bool {
        self.key.starts_with("node.kubernetes.io/")
    }

    pub fn repels_pods(&self) -> bool {
        self.effect != "PreferNoSchedule"
    }
}

#[derive(Debug)]
pub struct Address {
    pub ip: String,
    pub is_internal: bool,
}

impl Node {
    pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
    pub const OLD_ZONE_LABEL: &str = "failure-domain.beta.kubernetes.io/zone";
    pub const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
    pub const CONTROL_PLANE_KEYS: [&str; 2] = [
        "node-role.kubernetes.io/master",
        "node-role.kubernetes.io/control-plane",
    ];
    /// cluster-autoscaler's mark on a node that it is about to remove.
    pub const TO_BE_DELETED_TAINT: &str = "ToBeDeletedByClusterAutoscaler";
    /// Karpenter does not disrupt a Node on which this annotation is `true`.
    pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";

    pub fn zone(&self) -> Option<&str> {
        self.labels
            .non_empty(Self::ZONE_LABEL)
            .or_else(|| self.labels.non_empty(Self::OLD_ZONE_LABEL))
    }

    pub fn describe_command(&self) -> Command {
        Command::describe("node", "", &self.name)
    }

    pub fn is_control_plane(&self) -> bool {
        Self::CONTROL_PLANE_KEYS
            .iter()
            .any(|key| self.labels.has(key))
    }

    pub fn has_taint(&self, key: &str) -> bool {
        self.taints.iter().any(|taint| taint.key == key)
    }

    /// Whether the kubelet has stopped reporting. A Node may also be NotReady while its kubelet works.
    pub fn is_unreachable(&self) -> bool {
        !self.ready
            && (self.has_taint(Taint::UNREACHABLE)
                || self.not_ready_reason.starts_with("NodeStatusUnknown"))
    }

    pub fn opts_out_of_disruption(&self) -> bool {
        self.annotations.get(Self::DO_NOT_DISRUPT) == Some("true")
    }

    pub fn is_to_be_deleted(&self) -> bool {
        self.has_taint(Self::TO_BE_DELETED_TAINT)
    }

    pub fn cordoned_since(&self) -> Option<Time> {
        self.taints
            .iter()
            .find(|taint| taint.key == Taint::UNSCHEDULABLE)?
            .added
    }

    pub fn has_mark(&self, meaning: MarkMeaning) -> bool {
        self.marks.iter().any(|mark| mark.meaning == meaning)
    }

    /// Returns the controller that a cordon on this Node belongs to, if one has left its mark.
    pub fn cordon_owner(&self) -> Option<&'static str> {
        let mark = self
            .marks
            .iter()
            .find(|mark| mark.meaning == MarkMeaning::OwnsCordon)?;
        Some(mark.controller)
    }

    pub fn is_cordoned_by_controller(&self) -> bool {
        self.cordoned && self.cordon_owner().is_some()
    }

    pub fn is_reclaimed(&self) -> bool {
        self.has_mark(MarkMeaning::Reclaim)
    }

    pub fn is_leaving(&self) -> bool {
        self.deleting_since.is_some() || self.marks.iter().any(|mark| mark.meaning.is_removal())
    }

    /// Returns when the Node's removal began. Most marks have no time, but they come with a cordon, which has one.
    pub fn leaving_since(&self) -> Option<Time> {
        self.deleting_since
            .or(self.marked_since)
            .or(self.cordoned_since())
    }

    /// Returns the last segment of the provider ID, if the ID has this scheme. It accepts `scheme://region/id`,
    /// `scheme:///id` and `scheme://id`.
    pub fn provider_uuid(&self, scheme: &str) -> Option<&str> {
        let path = self.provider_id.strip_prefix(scheme)?.strip_prefix("://")?;
        path.rsplit('/').next().filter(|uuid| !uuid.is_empty())
    }
}

impl Tags {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0
            .iter()
            .rfind(|(own, _)| **own == *key)
            .map(|(_, value)| &**value)
    }

    pub fn non_empty(&self, key: &str) -> Option<&str> {
        self.get(key).filter(|value| !value.is_empty())
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| &**key)
    }
}

impl<K: Into<Arc<str>>, V: Into<Arc<str>>> FromIterator<(K, V)> for Tags {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        )
    }
}
