//! From Nodes to groups.

use std::collections::BTreeMap;

use crate::apis::kubernetes::NODE;
use crate::model::MachineListing;
use crate::model::{
    Code, Finding, Group, Member, Node, Requirement, Snapshot, StatusField, Storage,
};
use crate::platforms::labels::{DECKHOUSE_LABEL, membership};
use crate::status::is_in_grace;
use crate::text::counted;
use crate::time::Time;

pub const NAME: &str = "label";

pub fn groups(snapshot: &Snapshot, _now: Time) -> Vec<Group<'_>> {
    if snapshot
        .all::<Node>()
        .any(|node| node.labels.has(DECKHOUSE_LABEL))
    {
        return Vec::new();
    }
    let mut groups: BTreeMap<&str, Group> = BTreeMap::new();
    for node in snapshot.all::<Node>() {
        let membership = membership(node, snapshot.group_label.as_deref());
        let group = groups
            .entry(membership.group)
            .or_insert_with(|| new_group(membership.group, membership.label));
        group.members.push(Member::of_node(node, None));
        if !node.is_leaving() && group.required.nodes == 0 {
            group.required = Requirement::new(1, "one node of a group that has any");
        }
    }
    // Its label may be the very thing that is broken.
    let broken_node = snapshot.broken().find(|broken| *broken.kind == NODE);
    for group in groups.values_mut() {
        group.mark_unknown(
            &[StatusField::Nodes],
            broken_node.map(|broken| broken.message.clone()),
        );
    }
    groups.into_values().collect()
}

fn new_group<'a>(name: &'a str, label: Option<&'a str>) -> Group<'a> {
    let mut group = Group::new(name, NAME);
    group.role = label.unwrap_or_default();
    group.storage = Storage::Elsewhere(Box::default());
    group.machine_listing = MachineListing::Hidden;
    group
        .node_labels
        .extend(label.map(|key| (key.into(), name)));
    group
}

/// Nothing says which zones the group should fill, so only one that has nodes can be found wanting.
pub fn zones_down(group: &Group, now: Time) -> Vec<Finding> {
    let mut zones: BTreeMap<&str, Vec<&Member>> = BTreeMap::new();
    for node in group.members.iter().filter(|node| !node.is_leaving()) {
        if let Some(zone) = node.node_zone() {
            zones.entry(zone).or_default().push(node);
        }
    }
    if zones.len() < 2 || !group.knows(StatusField::Nodes) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (zone, nodes) in zones {
        if nodes
            .iter()
            .all(|node| node.is_not_ready() && !is_in_grace(node, now))
        {
            let message = format!(
                "zone {zone} has no Ready node, of {}",
                counted(nodes.len(), "node")
            );
            let finding = Finding::warning(Code::EmptyZone, message).since(
                nodes
                    .iter()
                    .filter_map(|node| node.readiness_changed())
                    .max(),
            );
            findings.push(finding.remedy(
                "The group may not survive the loss of another zone. Check this zone's machines.",
            ));
        }
    }
    findings
}
