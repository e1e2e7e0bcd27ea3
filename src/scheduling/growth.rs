//! Whether a group would get one more node for a Pod that has no place.

use super::demand::Demand;
use super::hosts::Hosts;
use crate::model::{Autoscaler, Group, LabelRequirement, Needs, Offer, Provisioner, Term};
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

impl<'a> Hosts<'a> {
    /// Returns a group that would add a node for the Pod. It prefers the group at the position `own`.
    pub fn growing_group_for(&self, demand: &Demand<'a>, own: usize) -> Option<usize> {
        let others = (0..self.reports.len()).filter(|&group| group != own);
        let mut groups = [own].into_iter().chain(others);
        groups.find(|&group| {
            self.growth[group].adds_node() && self.would_new_node_suit(group, demand)
        })
    }

    /// Returns true also if the input does not show what a new node of the group would be like.
    pub fn would_new_node_suit(&self, position: usize, demand: &Demand<'a>) -> bool {
        let (group, hosts) = (&self.reports[position].group, self.of_group(position));
        if !group.expects_nodes() || demand.is_tied_to_present_nodes(self.snapshot) {
            return false;
        }
        if let Some(provisioner) = group.provisioner
            && is_offered(provisioner, demand)
        {
            return true;
        }
        if hosts.is_empty() {
            let is_in_this_cluster = group.members_with_nodes().next().is_none();
            return is_in_this_cluster
                && group.provisioner.is_none()
                && may_get_labels(group, demand);
        }
        // Karpenter chooses the size of each node, even if the input has only its Nodes.
        let has_any_size = group.autoscaler == Some(Autoscaler::Karpenter);
        hosts.iter().any(|host| {
            host.lasting_mismatch(demand, group.zones).is_none()
                && (has_any_size || host.has_room_when_empty(demand.needs))
        })
    }
}

fn is_offered(provisioner: &dyn Provisioner, demand: &Demand) -> bool {
    let suits = |needs: &Needs| provisioner.offer(needs, &[]) != Offer::Unsuitable;
    let mut volumes = demand
        .volumes
        .iter()
        .filter(|(_, volume)| !volume.terms.is_empty());
    suits(demand.needs)
        && volumes.all(|(_, volume)| {
            suits(&Needs {
                terms: volume.terms.clone(),
                ..Needs::default()
            })
        })
}

/// A group that has no node is judged by the labels in its spec. Its nodes also get the labels of the kubelet and of the cloud.
fn may_get_labels(group: &Group, demand: &Demand) -> bool {
    let may_meet = |requirement: &LabelRequirement| {
        let key = requirement.key.as_str();
        if let Some((_, value)) = group.node_labels.iter().find(|(own, _)| own == key) {
            return requirement.is_met_by(Some(value));
        }
        if key.ends_with("zone") && !group.zones.is_empty() {
            return group
                .zones
                .iter()
                .any(|zone| requirement.is_met_by(Some(zone)));
        }
        let is_built_in = key.contains("kubernetes.io/") && !key.starts_with("node-role.")
            || key.ends_with("zone");
        // A group that only cluster-autoscaler shows has a label with its name, but we do not know that label's key.
        let names_group = group.node_labels.is_empty()
            && requirement
                .values
                .iter()
                .any(|value| group.is_called(value));
        is_built_in || names_group || requirement.is_met_by(None)
    };
    let may_meet_any =
        |terms: &Vec<Term>| terms.is_empty() || terms.iter().any(|term| term.iter().all(may_meet));
    may_meet_any(&demand.needs.terms)
        && demand
            .volumes
            .iter()
            .all(|(_, volume)| may_meet_any(&volume.terms))
}
