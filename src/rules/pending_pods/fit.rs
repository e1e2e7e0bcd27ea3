//! Which groups a Pod selects, and whether it could run on one more node of a group.

use std::collections::HashMap;

use chrono::TimeDelta;

use super::waiting::WaitingPod;
use crate::model::{Group, LabelRequirement, Node, Offer, Provisioner, Resources, TaintRole};
use crate::status::Report;
use crate::time::Time;

/// A label that more groups than this share, such as `kubernetes.io/os`, singles out none of them.
const MAX_SELECTED_GROUPS: usize = 16;

/// The positions of the groups that have each label. The value None stands for any value.
pub struct GroupsByLabel<'a>(HashMap<(&'a str, Option<&'a str>), Vec<usize>>);

impl<'a> GroupsByLabel<'a> {
    pub fn of(reports: &'a [Report]) -> Self {
        let mut positions: HashMap<_, Vec<usize>> = HashMap::new();
        for (position, Report { group, .. }) in reports.iter().enumerate() {
            for (key, value) in &group.node_labels {
                positions
                    .entry((&**key, Some(*value)))
                    .or_default()
                    .push(position);
                // Every group has the label that holds its name, so `Exists` on that label singles out no group.
                if *value != group.label() {
                    positions.entry((&**key, None)).or_default().push(position);
                }
            }
        }
        Self(positions)
    }

    /// Returns the groups of which the Pod asks for a label, and rules no label out. We do not know whether their Nodes
    /// meet the Pod's requirements on other labels.
    pub fn selected_by(&self, pod: &WaitingPod<'a>, reports: &[Report]) -> Vec<usize> {
        let mut selected = Vec::new();
        for term in pod.needs.iter().flat_map(|needs| &needs.terms) {
            for requirement in term {
                let values = match requirement.operator.as_str() {
                    "In" => requirement
                        .values
                        .iter()
                        .map(|value| Some(value.as_str()))
                        .collect(),
                    "Exists" => vec![None],
                    _ => Vec::new(),
                };
                let lists = values
                    .into_iter()
                    .filter_map(|value| self.0.get(&(&requirement.key, value)));
                let candidates = lists
                    .filter(|list| list.len() <= MAX_SELECTED_GROUPS)
                    .flatten();
                selected.extend(
                    candidates.filter(|&&position| !rules_out(term, &reports[position].group)),
                );
            }
        }
        selected.sort_unstable();
        selected.dedup();
        selected
    }
}

/// The groups that grow on demand, with their positions.
pub struct Provisioners<'a>(Vec<(usize, &'a dyn Provisioner)>);

impl<'a> Provisioners<'a> {
    pub fn of(reports: &'a [Report]) -> Self {
        // Each pending Pod is compared with all these groups, so there must not be many.
        const MAX_GROUPS: usize = 100;
        let groups = reports.iter().enumerate();
        let mut all: Vec<_> = groups
            .filter_map(|(position, report)| Some((position, report.group.provisioner?)))
            .collect();
        if all.len() > MAX_GROUPS {
            all.clear();
        }
        Self(all)
    }

    /// Returns the groups that a Pod waits for although it selects none. If several could give it a node, it waits for all
    /// of them, but only until one would have created that node.
    pub fn awaited_by(&self, pod: &WaitingPod, reports: &[Report], now: Time) -> Vec<usize> {
        const REACTION_TIME: TimeDelta = TimeDelta::minutes(1);
        let mut positions = Vec::new();
        for &(position, provisioner) in &self.0 {
            if matches!(pod.offer_of(provisioner), Some(Offer::Node | Offer::Full)) {
                positions.push(position);
            }
        }
        if positions.len() > 1 {
            let is_new = pod.refusals.is_empty() && !pod.has_waited(REACTION_TIME, now);
            positions
                .retain(|&position| is_new && !cannot_create_machines(&reports[position].group));
        }
        positions
    }
}

pub fn cannot_create_machines(group: &Group) -> bool {
    !group.failures.is_empty()
        || group
            .provisioner
            .is_some_and(|provisioner| provisioner.is_blocked())
}

fn rules_out(term: &[LabelRequirement], group: &Group) -> bool {
    term.iter().any(|requirement| {
        let label = group
            .node_labels
            .iter()
            .find(|(key, _)| *key == requirement.key);
        label.is_some_and(|(_, value)| !requirement.is_met_by(Some(value)))
    })
}

/// What one more node of a group would offer, judging by the nodes that the group has.
pub struct NewNode<'a> {
    cpus: Option<u32>,
    memory_mb: Option<u32>,
    /// The taints that all the group's nodes keep.
    taints: Vec<&'a str>,
    /// Whether the group has nodes, and nothing is wrong or under way in it. The scheduler would then judge one more
    /// node as it has judged these.
    is_like_a_present_node: bool,
    /// If this is set, a new node need not be like any present one.
    provisioner: Option<&'a dyn Provisioner>,
}

impl<'a> NewNode<'a> {
    pub fn of(group: &Group<'a>) -> Self {
        let mut taints = Vec::new();
        for taint in group.nodes().take(1).flat_map(|node| &node.taints) {
            let is_kept = matches!(taint.role, TaintRole::Expected | TaintRole::Unknown)
                && !taint.is_built_in();
            let has_it = |node: &Node| node.has_taint(&taint.key) && !node.is_leaving();
            if is_kept && taint.repels_pods() && group.nodes().all(has_it) {
                taints.push(taint.key.as_str());
            }
        }
        let is_in_service = |node: &Node| {
            let mut repelling = node.taints.iter().filter(|taint| taint.repels_pods());
            node.ready && !node.cordoned && repelling.all(|taint| taints.contains(&&*taint.key))
        };
        Self {
            is_like_a_present_node: group.nodes().next().is_some()
                && group.nodes().all(is_in_service)
                && group.members.len() == group.nodes().count()
                && group.failures.is_empty(),
            cpus: group.nodes().filter_map(|node| node.cpus).max(),
            memory_mb: group.nodes().filter_map(|node| node.memory_mb).max(),
            taints,
            provisioner: group.provisioner,
        }
    }

    /// Returns None if the input does not show whether the Pod could run on the node.
    pub fn suits(&self, pod: &WaitingPod) -> Option<bool> {
        if !pod.needs_node() {
            return Some(false);
        }
        if let Some(provisioner) = self.provisioner {
            return Some(pod.offer_of(provisioner)? != Offer::Unsuitable);
        }
        // A group may have no node in the zone that the Pod needs. Then the autoscaler's Event says what stops it.
        if self.is_like_a_present_node && pod.suits_no_node() && pod.refusals.is_empty() {
            return Some(false);
        }
        let needs = pod.needs.filter(|needs| needs.shows_containers)?;
        if !self.taints.iter().all(|taint| needs.may_tolerate(taint)) {
            return Some(false);
        }
        Some(
            needs.requests.cpu <= i64::from(self.cpus?) * Resources::MILLICORES_PER_CORE
                && needs.requests.memory
                    <= i64::from(self.memory_mb?) * Resources::BYTES_PER_MEBIBYTE,
        )
    }
}
