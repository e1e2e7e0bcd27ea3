//! Faults in the input that may hide whole groups, so that no group can report them.

use super::unclaimed;
use crate::enrichers::ENRICHERS;
use crate::model::{Gap, InputError, Kind, Presence, Snapshot};
use crate::platforms::labels;
use crate::sources::Source;

pub fn all(sources: &[&dyn Source], snapshot: &Snapshot) -> Vec<InputError> {
    let mut errors = of_sources(sources, snapshot);
    add(
        &mut errors,
        labels::SOURCE,
        unclaimed::input_error(snapshot),
    );
    for enricher in ENRICHERS {
        add(
            &mut errors,
            enricher.name(),
            enricher.input_errors(snapshot),
        );
    }
    errors
}

pub fn of_sources(sources: &[&dyn Source], snapshot: &Snapshot) -> Vec<InputError> {
    let mut errors = Vec::new();
    for &source in sources {
        let mut gaps = source.input_errors(snapshot);
        if let Some(kind) = source.inputs().group_kind {
            if let Some(gap) = snapshot.coverage.missing_reason(kind, None) {
                gaps.push(gap);
            } else if snapshot.coverage.lacks_page(kind) {
                gaps.push(
                    format!(
                        "a page of the {} is missing; run `{}`",
                        kind.plural,
                        kind.command()
                    )
                    .into(),
                );
            }
        }
        if is_off_limits(source, sources, snapshot) {
            gaps.retain(|gap| !gap.is_forbidden());
        }
        add(&mut errors, source.name(), gaps);
    }
    errors
}

/// An error that several sources share is listed once.
fn add(errors: &mut Vec<InputError>, source: &'static str, gaps: impl IntoIterator<Item = Gap>) {
    for gap in gaps {
        match errors.iter_mut().find(|error| error.gap == gap) {
            Some(shared) => shared.sources.push(source),
            None => errors.push(InputError {
                sources: vec![source],
                gap,
            }),
        }
    }
}

/// Returns true for a read-only source that the user may not list, if another source has groups or the Nodes still
/// show this source's groups. For example, an account that reads Deckhouse's NodeGroups need not be allowed to list
/// Cluster API's objects in every namespace.
pub fn is_off_limits(source: &dyn Source, sources: &[&dyn Source], snapshot: &Snapshot) -> bool {
    let coverage = &snapshot.coverage;
    let mut kinds = source
        .inputs()
        .cluster_kinds
        .iter()
        .filter(|kind| !kind.is_evidence());
    let is_forbidden = kinds.any(
        |kind| matches!(coverage.presence(kind), Presence::Unknown(gap) if gap.is_forbidden()),
    );
    let has_groups = |other: &&dyn Source| {
        other
            .inputs()
            .group_kind
            .is_some_and(|kind| coverage.has_objects(kind))
    };
    let has_other_way = source.inputs().nodes.name_their_groups() || sources.iter().any(has_groups);
    source.hook().is_none() && is_forbidden && has_other_way
}

/// Returns true if the user may not list the source's objects, and no other source has listed objects of the same kinds.
/// For example, Deckhouse installs Cluster API for its own use. So if Deckhouse's MachineDeployments were listed, the
/// presence of that API is no sign of other groups.
pub fn may_hide_groups(source: &dyn Source, sources: &[&dyn Source], snapshot: &Snapshot) -> bool {
    let api = |kind: &'static Kind| kind.resource().map(|own| (own.groups, own.plural));
    let own_kinds = source.inputs().cluster_kinds;
    let others = sources.iter().filter(|other| other.name() != source.name());
    let mut listed = others
        .flat_map(|other| other.inputs().cluster_kinds)
        .filter(|kind| snapshot.coverage.is_listed(kind));
    is_off_limits(source, sources, snapshot)
        && !listed.any(|kind| own_kinds.iter().any(|own| api(own) == api(kind)))
}
