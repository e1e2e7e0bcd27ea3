//! The first stages of the pipeline: the sources find their groups, the unclaimed Nodes get groups of their own, and
//! the enrichers add what they know.

use super::finalize::{self, Finalizer};
use super::{input_errors, overlap, unclaimed};
use crate::enrichers::ENRICHERS;
use crate::model::{Group, Snapshot, Storage};
use crate::sources::{SOURCES, Source};
use crate::time::Time;

/// Returns the groups, sorted by name.
pub fn groups<'a>(
    sources: &[&'static dyn Source],
    snapshot: &'a Snapshot,
    now: Time,
) -> Vec<Group<'a>> {
    let mut groups = Vec::new();
    for &source in sources {
        let finalizer = Finalizer::new(snapshot, source, now);
        let mut own = source.discover(snapshot, now);
        for group in &mut own {
            finalizer.finalize(group);
        }
        own.extend(finalizer.unaccounted_groups(&own));
        groups.append(&mut own);
    }
    overlap::drop_copies(&mut groups);
    overlap::keep_nodes_in_one_group(&mut groups);
    let source_errors = input_errors::of_sources(sources, snapshot);
    let by_label = unclaimed::groups(snapshot, &mut groups, &source_errors);
    groups.extend(by_label);
    for group in &mut groups {
        add_recorded_updates(group);
        let first = group.nodes().next();
        if let (None, Some(node)) = (group.autoscaler, first) {
            group.autoscaler = SOURCES.iter().find_map(|source| source.autoscaler_of(node));
        }
        group.members.shrink_to_fit();
    }
    for enricher in ENRICHERS {
        enricher.enrich(snapshot, &mut groups, now);
    }
    finalize::lengthen_shared_names(&mut groups);
    if !snapshot.selected_groups.is_empty() {
        // The lists were made for the selected groups alone. Any other group would lack most of its objects.
        groups.retain(|group| {
            snapshot.selected_groups.contains(&group.name)
                && matches!(group.storage, Storage::Object(_))
        });
    }
    groups.sort_by(|one, other| one.name.cmp(&other.name));
    groups
}

/// One system may update the nodes that another creates. A member whose own source has named its stage keeps it.
fn add_recorded_updates(group: &mut Group) {
    for member in &mut group.members {
        let Some(node) = member
            .local_node()
            .filter(|_| member.update.stage.is_none())
        else {
            continue;
        };
        if let Some(update) = SOURCES
            .iter()
            .find_map(|source| source.update_recorded_on(node))
        {
            member.update = update;
        }
    }
}
