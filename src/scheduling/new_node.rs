//! Whether one more node of a group would suit a Pod.

use super::demand::Demand;
use super::hosts::Hosts;
use crate::model::{Autoscaler, Group, LabelRequirement, Needs, Offer, Provisioner, Term};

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
