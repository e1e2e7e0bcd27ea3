//! Whether one more node of a group would suit a Pod.

use std::collections::BTreeMap;

use super::demand::Demand;
use super::growth::Growth;
use super::host::{Differences, Host};
use super::hosts::Hosts;
use crate::model::{
    Autoscaler, Group, LabelRequirement, Needs, Offer, Provisioner, ResourceLimit, Resources, Term,
};
use crate::status::Report;

impl<'a> Hosts<'a> {
    /// Returns a group that would add a node for the Pod. It prefers the group of the Pod's present node.
    pub fn growing_group_for(&self, demand: &Demand<'a>) -> Option<usize> {
        let own = self.named(&demand.pod.node).map_or(0, |host| host.group);
        let others = (0..self.reports.len()).filter(|&group| group != own);
        let mut groups = [own].into_iter().chain(others);
        groups.find(|&group| self.adds_node_for(group, demand))
    }

    pub fn adds_node_for(&self, group: usize, demand: &Demand<'a>) -> bool {
        self.growth_for(group, demand).adds_node() && self.would_new_node_suit(group, demand)
    }

    /// A group that has not reached its limits may still have too little left under them for this Pod.
    pub fn growth_for(&self, group: usize, demand: &Demand) -> Growth {
        let is_exceeded = |limit: &ResourceLimit| {
            let requested = demand.needs.requests.get(&limit.resource) as f64;
            requested / Resources::unit(&limit.resource) > limit.limit - limit.used.unwrap_or(0.0)
        };
        match self.growth[group] {
            Growth::OnDemand
                if self.reports[group]
                    .group
                    .resource_limits()
                    .iter()
                    .any(is_exceeded) =>
            {
                Growth::AtLimits
            }
            growth => growth,
        }
    }

    /// Returns the most nodes that the group can still get, and the most room that one of them has. Returns None if the
    /// input does not bound both.
    pub fn room_to_come(&self, position: usize) -> Option<(usize, Resources)> {
        let (Report { group, status }, hosts) = (&self.reports[position], self.of_group(position));
        if group.grows_on_demand() || hosts.is_empty() || hosts.iter().any(Host::is_pruned) {
            return None;
        }
        let bound = if group.autoscaler.is_some() {
            status.max?
        } else {
            status.desired.or(status.nodes)?
        };
        let settled = hosts.iter().filter(|host| !host.may_be_starting()).count();
        let mut room = Resources::default();
        for host in hosts {
            room.raise_to(&host.load().free_when_empty);
        }
        // A node that is still starting counts as one to come.
        let starting = hosts.len() - settled;
        Some((
            usize::try_from(bound)
                .ok()?
                .saturating_sub(settled)
                .max(starting),
            room,
        ))
    }

    /// Returns true also if the input does not show what a new node of the group would be like.
    pub fn would_new_node_suit(&self, position: usize, demand: &Demand<'a>) -> bool {
        let (group, hosts) = (&self.reports[position].group, self.of_group(position));
        if !group.expects_nodes() || demand.is_tied_to_present_nodes(self.snapshot) {
            return false;
        }
        if !group
            .node_taints
            .into_iter()
            .flatten()
            .all(|taint| demand.needs.tolerates(taint))
        {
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
        let zones = open_zones(group, hosts);
        let differences = Differences {
            zones: zones.as_deref(),
            lacks_unknown_taints: group.node_taints.is_some() && !self.snapshot.has_pruned_nodes,
        };
        hosts.iter().any(|host| {
            host.lasting_mismatch(demand, differences).is_none()
                && (has_any_size || host.has_room_when_empty(demand.needs))
        })
    }
}

/// Returns the zones in which the group may get another node, or None if its spec says nothing of zones. A Node's label may
/// spell a zone differently from the spec.
fn open_zones<'g>(group: &'g Group, hosts: &'g [Host]) -> Option<Vec<&'g str>> {
    let desired = group.desired_by_zone.iter().filter_map(|&(zone, _)| zone);
    let listed = group.zones.iter().map(String::as_str).chain(desired);
    let mut counts: BTreeMap<&str, u32> = listed.map(|zone| (zone, 0)).collect();
    if counts.is_empty() && group.max_per_zone.is_none() {
        return None;
    }
    for host in hosts {
        if let Some(zone) = host.node.zone() {
            *counts.entry(zone).or_default() += u32::from(!host.may_be_starting());
        }
    }
    counts.retain(|_, count| group.max_per_zone.is_none_or(|max| *count < max));
    Some(counts.into_keys().collect())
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
