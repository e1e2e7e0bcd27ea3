//! What the sources ask of the kinds that they all share: which Events to keep, and which marks to notice on a Node.

use super::mark::NodeMark;
use super::node::{Harm, TaintRole};
use crate::fields::Fields;
use crate::text::matches_pattern;

/// What all the sources together want from one kind.
#[derive(Default)]
pub struct Interests {
    pub fields: Fields,
    pub events: Vec<&'static EventKind>,
    pub node_marks: Vec<&'static NodeMark>,
    /// In this table and the next, a name may start or end with `*`, and the first entry that matches counts.
    pub node_conditions: &'static [(&'static str, Polarity)],
    pub taints: &'static [(&'static str, TaintRole)],
    /// Whether a Node gets its `room`.
    pub keeps_node_room: bool,
}

/// Which status of a Node's condition reports a problem.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Polarity {
    BadIfTrue(Harm),
    BadIfFalse(Harm),
    /// The condition only gives notice of something, and both statuses are healthy.
    Neutral,
}

/// Events that a source reads. All other Events are dropped, because their messages may hold a tenant's secrets.
pub struct EventKind {
    /// The API group of the object that the Event is about. The core group is empty.
    pub api_group: &'static str,
    /// The kind of that object. It may start or end with a `*`, which stands for any text.
    pub kind: &'static str,
    /// An empty list matches every reason.
    pub reasons: &'static [&'static str],
    /// How the message starts, if two controllers use the same reason.
    pub message_start: &'static str,
    pub meaning: EventMeaning,
    /// Rewrites a message that is too long to be read, or to be kept whole.
    pub condense: Option<fn(&str) -> String>,
}

/// What the general rules may conclude from an Event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EventMeaning {
    /// A controller could not drain the Node that the Event is about.
    DrainFailed,
    /// A controller is waiting for pods to leave the Node that the Event is about, as it does in every drain.
    DrainWaiting,
    /// A controller has finished the drain of the Node that the Event is about.
    DrainSucceeded,
    /// An autoscaler has refused or failed to add a node for the Pod that the Event is about.
    ScaleUpRefused,
    /// The Event is about a Pod, but it shows a fault of the Pod's node. It is filed under that Node.
    FaultOfNode,
    /// A volume cannot be attached to the node of the Pod that the Event is about.
    AttachFailed,
    /// The Event has the type Normal, but it shows a fault if it keeps coming.
    FaultIfRepeated,
    /// Healthy clusters have this Event too, or a rule of its own reads it. It is never reported as unexplained.
    Routine,
    /// The rules only quote the Event.
    Other,
}

impl EventKind {
    /// Describes every Event about objects of this kind.
    pub const fn about(api_group: &'static str, kind: &'static str) -> Self {
        Self {
            api_group,
            kind,
            reasons: &[],
            message_start: "",
            meaning: EventMeaning::Other,
            condense: None,
        }
    }

    pub const fn with_reasons(
        self,
        reasons: &'static [&'static str],
        meaning: EventMeaning,
    ) -> Self {
        Self {
            reasons,
            meaning,
            ..self
        }
    }

    pub const fn starting_with(self, message_start: &'static str) -> Self {
        Self {
            message_start,
            ..self
        }
    }

    pub const fn condensed_by(self, condense: fn(&str) -> String) -> Self {
        Self {
            condense: Some(condense),
            ..self
        }
    }

    /// `api_group` is None if the Event does not state its object's `apiVersion`, which the kubelet omits.
    pub fn matches(
        &self,
        api_group: Option<&str>,
        kind: &str,
        reason: &str,
        message: &str,
    ) -> bool {
        matches_pattern(self.kind, kind)
            && message.starts_with(self.message_start)
            && api_group.is_none_or(|group| group == self.api_group)
            && (self.reasons.is_empty() || self.reasons.contains(&reason))
    }
}
