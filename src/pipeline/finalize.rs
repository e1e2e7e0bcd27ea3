//! The final steps, which the groups of every source go through.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::apis::kubernetes::{NODE, STATUS_MAP};
use crate::model::{
    Broken, Gap, Group, IfBroken, MachineState, NodeListing, Snapshot, StatusField, StatusMap,
    Storage,
};
use crate::sources::Source;
use crate::time::{self, Time};

pub struct Finalizer<'a> {
    snapshot: &'a Snapshot,
    source: &'static dyn Source,
    now: Time,
    /// The objects that could not be decoded, by the name of their group.
    broken: BTreeMap<&'a str, Vec<&'a Broken>>,
}

impl<'a> Finalizer<'a> {
    pub fn new(snapshot: &'a Snapshot, source: &'static dyn Source, now: Time) -> Self {
        let mut broken: BTreeMap<&str, Vec<&Broken>> = BTreeMap::new();
        for object in snapshot.broken() {
            for owner in object
                .owners
                .iter()
                .filter(|owner| owner.source == source.name())
            {
                broken.entry(&owner.name).or_default().push(object);
            }
        }
        Self {
            snapshot,
            source,
            now,
            broken,
        }
    }

    pub fn finalize(&self, group: &mut Group<'a>) {
        self.attach_status_map(group);
        if let Storage::ConfigMap(Some(map)) = group.storage
            && map.format > StatusMap::FORMAT
        {
            group.mark_unknown(
                &[],
                format!(
                    "ConfigMap {} was written by a newer version of nodegroup-status",
                    map.name
                ),
            );
        }
        if !self.source.inputs().nodes.unknown_without.is_empty() {
            self.mark_missing_nodes(group);
        }
        let own: Vec<&Broken> = names_in_errors(group)
            .filter_map(|name| self.broken.get(name))
            .flatten()
            .copied()
            .collect();
        // The source has not seen these objects, so it may have asked for them to be added.
        for broken in own
            .iter()
            .filter(|broken| matches!(broken.kind.if_broken, IfBroken::SkipGroupNamedBy(_)))
        {
            group
                .missing_inputs
                .retain(|missing| missing.fields != broken.kind.unknown_without);
        }
        for broken in own {
            let fields = if *broken.kind == NODE {
                self.source.inputs().nodes.unknown_without
            } else {
                broken.kind.unknown_without
            };
            group.mark_unknown(fields, broken.message.clone());
        }
        group.failures.sort();
        self.sort_future_failures_first(group);
    }

    fn mark_missing_nodes(&self, group: &mut Group) {
        let without_nodes = self.source.inputs().nodes.unknown_without;
        let sign = match group.stored().nodes {
            Some(nodes @ 1..) => Some(format!("the group's stored status has nodes: {nodes}")),
            _ => None,
        };
        // A read-only group has no stored status of ours, so only its machines can show that it must have Nodes.
        let has_running_machine = group.is_read_only()
            && group
                .machines()
                .any(|machine| machine.state == MachineState::Running);
        let sign_of_any_node = sign
            .as_deref()
            .or(has_running_machine.then_some("the group has running machines"));
        group.mark_gap(
            without_nodes,
            self.snapshot
                .coverage
                .missing_reason(&NODE, sign_of_any_node),
        );
        let has_broken_node = self
            .broken
            .get(group.label())
            .into_iter()
            .flatten()
            .any(|broken| *broken.kind == NODE);
        if group.node_count() == 0
            && matches!(group.node_listing, NodeListing::Listed)
            && !has_broken_node
            && group.knows(StatusField::Nodes)
        {
            group.mark_gap(
                without_nodes,
                self.snapshot
                    .coverage
                    .partial_reason(&NODE, sign.as_deref()),
            );
        }
    }

    /// The last failure in the list counts as the newest. A failure with a time in the future is moved to the front, so
    /// that it cannot hide a current one.
    fn sort_future_failures_first(&self, group: &mut Group) {
        let is_in_future =
            |time: Option<Time>| time.is_some_and(|time| time::is_in_future(time, self.now));
        group
            .failures
            .sort_by_key(|failure| !is_in_future(failure.time));
    }

    fn attach_status_map(&self, group: &mut Group<'a>) {
        if let Storage::ConfigMap(map) = &mut group.storage
            && stores_status_maps(self.source)
        {
            *map = self
                .snapshot
                .get(&StatusMap::key(group.source, &group.name));
        }
    }

    /// Returns a skipped group for each group that is known only from an object that could not be decoded, or from a
    /// stored status that nothing else in the input matches.
    pub fn unaccounted_groups<'g>(
        &self,
        found: impl IntoIterator<Item = &'g Group<'g>>,
    ) -> Vec<Group<'a>> {
        let found: Vec<&Group> = found.into_iter().collect();
        let labels: HashSet<&str> = found
            .iter()
            .flat_map(|group| names_in_errors(group))
            .collect();
        let mut reasons: BTreeMap<&str, Gap> = BTreeMap::new();
        for (&name, objects) in self
            .broken
            .iter()
            .filter(|(name, _)| !labels.contains(*name))
        {
            let shows_group = |object: &&&Broken| {
                matches!(object.kind.if_broken, IfBroken::SkipGroupNamedBy(_))
                    || Some(object.kind) == self.source.inputs().group_kind && object.name == name
            };
            if let Some(own) = objects.iter().find(shows_group) {
                reasons.insert(name, own.message.clone().into());
            }
        }
        if !lists_every_group(self.source, self.snapshot) {
            let kind = self.source.inputs().group_kind.unwrap_or(&NODE);
            let reason = self
                .snapshot
                .coverage
                .missing_reason(kind, Some("the group has a stored status"));
            let reason = reason.unwrap_or_else(|| {
                "the group has a stored status, but is not in the input"
                    .to_owned()
                    .into()
            });
            for map in status_maps_without_group(self.snapshot, self.source, found) {
                reasons.entry(&map.group).or_insert_with(|| reason.clone());
            }
        }
        let mut groups = Vec::new();
        for (name, reason) in reasons {
            let mut group = Group::new(name, self.source.name());
            if self.source.hook().is_none() {
                if let Some((namespace, name)) = name.split_once('/') {
                    group = Group::in_namespace(namespace, name, self.source.name());
                }
                group.storage = Storage::Elsewhere(Box::default());
            }
            self.attach_status_map(&mut group);
            group.mark_gap(StatusField::ALL, Some(reason));
            groups.push(group);
        }
        groups
    }
}

/// Returns the names by which an undecodable object may refer to the group. In a namespace, it may name one of its parts.
fn names_in_errors<'g>(group: &'g Group) -> impl Iterator<Item = &'g str> {
    let others = group.aliases.iter().skip(1).map(|alias| &**alias);
    std::iter::once(group.label()).chain(others.filter(|alias| alias.contains('/')))
}

pub fn stores_status_maps(source: &dyn Source) -> bool {
    source.hook().is_some_and(|hook| hook.watches(&STATUS_MAP))
}

fn lists_every_group(source: &dyn Source, snapshot: &Snapshot) -> bool {
    source
        .hook()
        .is_some_and(|hook| (hook.lists_every_group)(snapshot))
}

/// Returns the status ConfigMaps of this source's groups that are certainly gone.
pub fn retired_status_maps<'a, 'g>(
    snapshot: &'a Snapshot,
    source: &dyn Source,
    groups: impl IntoIterator<Item = &'g Group<'g>>,
) -> Vec<&'a StatusMap> {
    if !lists_every_group(source, snapshot) || !snapshot.selected_groups.is_empty() {
        return Vec::new();
    }
    let mut maps = status_maps_without_group(snapshot, source, groups);
    maps.retain(|map| map.format <= StatusMap::FORMAT);
    maps
}

fn status_maps_without_group<'a, 'g>(
    snapshot: &'a Snapshot,
    source: &dyn Source,
    groups: impl IntoIterator<Item = &'g Group<'g>>,
) -> Vec<&'a StatusMap> {
    if !stores_status_maps(source) {
        return Vec::new();
    }
    let own = groups
        .into_iter()
        .filter(|group| group.source == source.name());
    let names: HashSet<&str> = own.map(|group| group.name.as_str()).collect();
    snapshot
        .all::<StatusMap>()
        .filter(|map| map.source == source.name() && !names.contains(&*map.group))
        .collect()
}

/// Renames a namespaced group to its long name if another group has the same short name.
pub fn lengthen_shared_names(groups: &mut [Group]) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for group in groups.iter() {
        *uses.entry(group.name.clone()).or_default() += 1;
    }
    for group in groups.iter_mut().filter(|group| uses[&group.name] > 1) {
        group.name = group.long_name().to_owned();
    }
}
