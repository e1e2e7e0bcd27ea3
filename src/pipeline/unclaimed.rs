//! Puts every Node that no source has claimed into a group, by its labels. These groups are read-only.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::apis::kubernetes::NODE;
use crate::model::{
    Broken, Gap, Group, InputError, MachineListing, MarkMeaning, Member, Node, Requirement,
    Snapshot, StatusField, Storage,
};
use crate::platforms::labels::{self, Membership};
use crate::sources::{self, SOURCES, Source};

/// What is unknown about Nodes that may belong to a group which the input hides.
const OWNER_FIELDS: &[StatusField] = &[
    StatusField::Desired,
    StatusField::Instances,
    StatusField::Failures,
];

/// `claimed` is the groups of the sources, and `source_errors` is what may have hidden others. A Node that names a
/// group of which nothing could be read is added to that group. The other unclaimed Nodes make the returned groups.
pub fn groups<'a>(
    snapshot: &'a Snapshot,
    claimed: &mut [Group<'a>],
    source_errors: &[InputError],
) -> Vec<Group<'a>> {
    let claimed_nodes: HashSet<&str> = claimed
        .iter()
        .flat_map(Group::nodes)
        .map(|node| node.name.as_str())
        .collect();
    let unreadable = unreadable_groups(claimed);
    // Two platforms may each have a pool of the same name, so the label is part of the key.
    let mut groups: BTreeMap<Membership, Group> = BTreeMap::new();
    for node in snapshot.all::<Node>() {
        if claimed_nodes.contains(node.name.as_str()) {
            continue;
        }
        let (membership, source) = membership_of(node, snapshot.group_label.as_deref());
        if let Some(source) = source
            && let Some(&position) = unreadable.get(&(source.name(), membership.group.to_owned()))
        {
            claimed[position].members.push(Member::of_node(node, None));
            continue;
        }
        let group = groups
            .entry(membership)
            .or_insert_with(|| new_group(membership, Some(node)));
        group.members.push(Member::of_node(node, None));
        if !node.is_leaving()
            && !node.has_mark(MarkMeaning::PoweredOff)
            && group.required.nodes == 0
        {
            group.required = Requirement::new(1, "");
        }
        if let Some(source) = source
            && !group.is_skipped()
        {
            group.mark_gap(OWNER_FIELDS, missing_group_objects(source, snapshot));
        }
    }

    for (membership, broken) in broken_nodes_of_no_group(snapshot, claimed) {
        let group = groups
            .entry(membership)
            .or_insert_with(|| new_group(membership, None));
        group.mark_unknown(&[StatusField::Nodes], broken.message.clone());
    }
    let mut groups: Vec<Group> = groups.into_values().collect();
    make_names_unique(&mut groups, claimed);
    // The label that would put a broken Node into one of these groups may be the very thing that is broken.
    let broken_node = snapshot
        .broken()
        .find(|broken| *broken.kind == NODE && read_only_owner(broken).is_none());
    for group in &mut groups {
        if group.is_skipped() && group.name != group.id() {
            // The group stands in for a source's group that the input does not show, so a timeline follows both as one.
            group.id = None;
        }
        if let Some(error) = source_errors.first()
            && !group.is_skipped()
        {
            let reason = format!(
                "the group's Nodes may belong to another group, which could not be read: {}",
                error.gap
            );
            group.mark_gap(OWNER_FIELDS, Some(Gap::new(error.gap.cause, reason)));
        }
        if claimed.is_empty() {
            group.mark_unknown(
                &[StatusField::Nodes],
                broken_node.map(|broken| broken.message.clone()),
            );
        }
    }
    groups
}

/// Returns the read-only source whose group an undecodable Node names, and the name of that group.
fn read_only_owner(broken: &Broken) -> Option<(&'static dyn Source, &str)> {
    let owner = broken.owners.first()?;
    let source = sources::by_name(owner.source).filter(|source| source.hook().is_none())?;
    Some((source, &owner.name))
}

/// Returns the undecodable Nodes that would have been grouped by the label of a read-only source.
fn broken_nodes_of_no_group<'a>(
    snapshot: &'a Snapshot,
    claimed: &[Group],
) -> Vec<(Membership<'a>, &'a Broken)> {
    let mut nodes = Vec::new();
    let mut known = None;
    for broken in snapshot.broken().filter(|broken| *broken.kind == NODE) {
        let known: &HashSet<_> = known.get_or_insert_with(|| {
            claimed
                .iter()
                .map(|group| (group.source, group.label()))
                .collect()
        });
        if let Some((source, group)) = read_only_owner(broken)
            && !known.contains(&(source.name(), group))
            && let [[.., label]] = source.inputs().nodes.group_paths
        {
            nodes.push((
                Membership {
                    group,
                    label: Some(label),
                },
                broken,
            ));
        }
    }
    nodes
}

/// Returns the position of each group of which nothing is known, by its source and its name.
fn unreadable_groups(groups: &[Group]) -> HashMap<(&'static str, String), usize> {
    let mut positions = HashMap::new();
    for (position, group) in groups.iter().enumerate() {
        if group.members.is_empty() && !StatusField::ALL.iter().any(|&field| group.knows(field)) {
            positions.insert((group.source, group.name.clone()), position);
        }
    }
    positions
}

/// Gives a group its id as its name if its own name is taken. `groups` is sorted by name.
fn make_names_unique(groups: &mut [Group], claimed: &[Group]) {
    if groups.is_empty() {
        return;
    }
    let names_of_sources: HashSet<&str> =
        claimed.iter().flat_map(Group::name_and_aliases).collect();
    for namesakes in groups.chunk_by_mut(|one, other| one.name == other.name) {
        let is_name_of_source = names_of_sources.contains(namesakes[0].name.as_str());
        if !is_name_of_source && namesakes.len() == 1 {
            continue;
        }
        for group in namesakes {
            let id = group.id().to_owned();
            let short_name = std::mem::replace(&mut group.name, id);
            // A name that a source's group has must keep meaning only that group.
            if !is_name_of_source {
                group.aliases.push(short_name.into());
            }
        }
    }
}

pub fn input_error(snapshot: &Snapshot) -> Option<Gap> {
    let key = snapshot.group_label.as_ref()?;
    if snapshot.all::<Node>().any(|node| node.labels.has(key)) {
        return None;
    }
    Some(format!("no Node has the label {key:?}; if the input comes from `collect`, give --group-label to `collect` too, or it drops the label").into())
}

/// Returns the Node's group. If the Node names a group of a source, it also returns that source.
fn membership_of<'a>(
    node: &'a Node,
    users_label: Option<&'a str>,
) -> (Membership<'a>, Option<&'static dyn Source>) {
    if let Some(membership) = users_label.and_then(|key| Membership::by_label(node, key)) {
        return (membership, None);
    }
    for &source in SOURCES {
        for path in source.inputs().nodes.group_paths {
            let membership = match **path {
                ["metadata", "labels", key] => Membership::by_label(node, key),
                ["metadata", "annotations", key] => node
                    .annotations
                    .non_empty(key)
                    .map(|group| Membership { group, label: None }),
                _ => None,
            };
            if let Some(membership) = membership {
                return (membership, Some(source));
            }
        }
    }
    (labels::membership(node), None)
}

/// A group whose status we write into its own object cannot be judged from its Nodes alone.
fn missing_group_objects(source: &dyn Source, snapshot: &Snapshot) -> Option<Gap> {
    let kind = source.hook().and(source.inputs().group_kind_in_cluster())?;
    snapshot
        .coverage
        .missing_reason(kind, Some("these Nodes name a group"))
}

fn new_group<'a>(membership: Membership<'a>, first_node: Option<&'a Node>) -> Group<'a> {
    let mut group = Group::new(membership.group, labels::SOURCE);
    group.storage = Storage::Elsewhere(Box::default());
    group.machine_listing = MachineListing::Hidden;
    let id = format!(
        "{}={}",
        membership.label.unwrap_or("unlabelled"),
        membership.group
    );
    group.id = Some(id.into());
    group.may_stop_vms = first_node.is_some_and(labels::may_stop_vms);
    if let Some(key) = membership.label {
        group.role = key;
        group.picks_zones_freely = labels::picks_zones_freely(key);
        // A platform may have two labels for a pool's name, and a Pod may select either.
        let labels = first_node.into_iter().flat_map(|node| node.labels.iter());
        let synonyms = labels.filter(|&(other, value)| {
            value == membership.group && (other == key || labels::PLATFORM_LABELS.contains(&other))
        });
        group.node_labels = synonyms.map(|(key, value)| (key.into(), value)).collect();
    }
    group
}
