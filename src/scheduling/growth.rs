//! Whether a group would get one more node.

use crate::model::Autoscaler;
use crate::rules::{cannot_create_machines, is_getting_nodes};
use crate::status::Report;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Growth {
    /// The group's autoscaler may add a node.
    OnDemand,
    /// A new node is already on its way.
    UnderWay,
    /// Nothing in the input shows an autoscaler.
    NotAutoscaled,
    AtMaximum(i64),
    AtLimits,
    Failing,
}

impl Growth {
    pub fn of(report: &Report, now: Time) -> Self {
        let Report { group, status } = report;
        let is_static_pool =
            group.autoscaler == Some(Autoscaler::Karpenter) && status.desired.is_some();
        let size = status.desired.or(status.nodes);
        let is_failing = cannot_create_machines(group) || group.is_in_backoff;
        match status.max {
            _ if !is_failing && is_getting_nodes(report, now) => Self::UnderWay,
            _ if group.autoscaler.is_none() || is_static_pool => Self::NotAutoscaled,
            _ if is_failing => Self::Failing,
            _ if group.has_reached_a_limit() => Self::AtLimits,
            Some(max) if size >= Some(max) => Self::AtMaximum(max),
            _ => Self::OnDemand,
        }
    }

    pub fn adds_node(self) -> bool {
        matches!(self, Self::OnDemand | Self::UnderWay)
    }

    /// Returns the predicate of a sentence about the group.
    pub fn describe(self) -> String {
        match self {
            Self::OnDemand => "can grow".into(),
            Self::UnderWay => "is adding a node".into(),
            Self::NotAutoscaled => "has no autoscaler that the input shows".into(),
            Self::AtMaximum(max) => format!("is at its maximum size of {max}"),
            Self::AtLimits => "has reached its limits".into(),
            Self::Failing => "cannot create machines now".into(),
        }
    }
}
