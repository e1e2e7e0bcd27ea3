//! The signs by which controllers show that they are taking a Node out of service.

use crate::fields::Fields;

/// A sign that a controller leaves on a Node while it takes that Node out of service.
#[derive(Debug)]
pub struct NodeMark {
    pub sign: Sign,
    pub meaning: MarkMeaning,
    /// The controller's name, as it reads in a sentence such as "the node is cordoned by kured".
    pub controller: &'static str,
}

#[derive(Debug)]
pub enum Sign {
    Taint(&'static str),
    TaintPrefix(&'static str),
    TrueCondition(&'static str),
    /// A label's key, and a test of its value.
    Label(&'static str, fn(&str) -> bool),
    /// An annotation's key, and a test of its value.
    Annotation(&'static str, fn(&str) -> bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkMeaning {
    /// If the Node is cordoned, the cordon is the controller's, and a person should not lift it.
    OwnsCordon,
    /// The controller is removing the Node.
    Removal,
    /// The controller is removing the Node, but waits for every Pod that has opted out of disruption.
    Disruption,
    /// The cloud is taking a spot or preemptible machine back.
    Reclaim,
    /// The Node's VM is stopped or suspended, and may be started again.
    PoweredOff,
}

impl MarkMeaning {
    pub fn is_removal(self) -> bool {
        matches!(self, Self::Removal | Self::Disruption | Self::Reclaim)
    }
}

impl Sign {
    pub fn matches_taint(&self, key: &str) -> bool {
        match *self {
            Self::Taint(own) => key == own,
            Self::TaintPrefix(prefix) => key.starts_with(prefix),
            Self::TrueCondition(_) | Self::Label(..) | Self::Annotation(..) => false,
        }
    }
}

impl NodeMark {
    pub const fn new(sign: Sign, meaning: MarkMeaning, controller: &'static str) -> Self {
        Self {
            sign,
            meaning,
            controller,
        }
    }

    /// Adds the label or annotation that this mark needs. Every Node keeps its taints and True conditions anyway.
    pub fn add_field_to(&self, fields: &mut Fields) {
        match self.sign {
            Sign::Label(key, _) => fields.add_path(&["metadata", "labels", key]),
            Sign::Annotation(key, _) => fields.add_path(&["metadata", "annotations", key]),
            Sign::Taint(_) | Sign::TaintPrefix(_) | Sign::TrueCondition(_) => {}
        }
    }
}
