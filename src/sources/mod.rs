//! The systems that own node groups. Each is one folder, and one row of `SOURCES`.

pub mod collection;
mod finalize;
mod input_findings;
pub mod kubernetes;
mod openstack;
pub mod plan;
#[cfg(test)]
mod reader_tests;
mod source;

mod deckhouse;
pub mod kops;
pub mod magnum;
pub mod vsphere;

pub use input_findings::assumptions;
pub use source::{HookSpec, Source, Switch};

use crate::explain::{Subject, TimeSource};
use crate::fields::Fields;
use crate::input::Catalog;
use crate::model::{Group, IfBroken, InputError, Kind, Snapshot, StatusMap, Storage};
use crate::status::{Report, report};
use crate::time::Time;
use finalize::Finalizer;
use input_findings::{input_findings, not_examined};
use kubernetes::{BUDGET, CLUSTER_EVENT, EVENT, NODE, POD, STATUS_MAP};

pub static SOURCES: &[&Source] = &[
    &deckhouse::SOURCE,
    &magnum::SOURCE,
    &kops::SOURCE,
    &vsphere::SOURCE,
];

pub fn by_name(name: &str) -> Option<&'static Source> {
    SOURCES.iter().copied().find(|source| source.name == name)
}

/// The evidence that every source shares.
pub static EVIDENCE: [&Kind; 3] = [&CLUSTER_EVENT, &POD, &BUDGET];

/// Every kind that a status or a plan depends on.
pub fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    for kind in [&NODE, &EVENT, &STATUS_MAP] {
        catalog.entry_mut(kind);
    }
    for source in SOURCES {
        let nodes = catalog.entry_mut(&NODE);
        nodes.fields.add(source.nodes.fields);
        nodes.group_paths.extend(
            source
                .nodes
                .group_paths
                .iter()
                .map(|&path| (source.name, path)),
        );
        for &kind in source.cluster_kinds.iter().chain(source.other_kinds) {
            let entry = catalog.entry_mut(kind);
            if let IfBroken::SkipGroupAt(paths) = kind.if_broken {
                entry
                    .group_paths
                    .extend(paths.iter().map(|&path| (source.name, path)));
            }
        }
        catalog.archive_members.extend(
            source
                .archive_members
                .iter()
                .filter(|member| !member.kind.is_evidence()),
        );
    }
    catalog
}

/// The same, and what only `explain` reads.
pub fn catalog_with_evidence() -> Catalog {
    let mut catalog = catalog();
    for &kind in EVIDENCE
        .iter()
        .chain(SOURCES.iter().flat_map(|source| source.evidence_kinds))
    {
        catalog.entry_mut(kind);
    }
    let members = SOURCES.iter().flat_map(|source| source.archive_members);
    catalog
        .archive_members
        .extend(members.filter(|member| member.kind.is_evidence()));
    catalog
}

/// What one source's hook needs of a kind. The operator keeps all of it in memory.
pub fn hook_fields(source: &Source, kind: &'static Kind) -> Fields {
    let mut fields = Fields::of(kind.fields);
    if *kind == NODE {
        fields.add(source.nodes.fields);
        fields.add(deckhouse::update::NODE_FIELDS);
    }
    fields
}

/// Every group in the snapshot, sorted by name.
pub fn groups(snapshot: &Snapshot, now: Time) -> Vec<Group<'_>> {
    let mut all = Vec::new();
    for source in SOURCES {
        let finalizer = Finalizer::new(snapshot, source, now);
        let mut groups = (source.groups)(snapshot, now);
        for group in &mut groups {
            finalizer.finalize(group);
            deckhouse::update::mark_members(group);
        }
        groups.extend(finalizer.unaccounted_groups(&groups));
        all.append(&mut groups);
    }
    if !snapshot.selected_groups.is_empty() {
        // The lists were made for these alone. Any other group has only the Nodes that it shares with them.
        all.retain(|group| {
            snapshot.selected_groups.contains(&group.name)
                && matches!(group.storage, Storage::Object(_))
        });
    }
    all.sort_by(|one, other| one.name.cmp(&other.name));
    all
}

/// Every group's status, with its source's own findings added to the group's.
pub fn diagnosed_reports<'a>(
    snapshot: &Snapshot,
    groups: Vec<Group<'a>>,
    now: Time,
) -> Vec<Report<'a>> {
    let mut reports: Vec<Report> = groups.into_iter().map(|group| report(group, now)).collect();
    for source in SOURCES {
        for report in reports
            .iter_mut()
            .filter(|report| report.group.source == source.name)
        {
            let findings = (source.diagnose)(snapshot, report, now);
            report.group.findings.extend(findings);
        }
    }
    reports
}

pub fn subject<'a>(
    snapshot: &'a Snapshot,
    reports: &'a [Report<'a>],
    now: Time,
    time_source: TimeSource,
) -> Subject<'a> {
    let findings = input_findings(snapshot, SOURCES, &input_errors(snapshot), reports);
    Subject {
        snapshot,
        reports,
        findings,
        not_examined: not_examined(snapshot, SOURCES),
        now,
        time_source,
    }
}

/// The status ConfigMaps of this source's groups that are certainly gone.
pub fn retired_status_maps<'a>(
    snapshot: &'a Snapshot,
    source: &Source,
    groups: &[Group],
) -> Vec<&'a StatusMap> {
    if !(source.lists_every_group)(snapshot) || !snapshot.selected_groups.is_empty() {
        return Vec::new();
    }
    let mut maps = finalize::status_maps_without_group(snapshot, source, groups);
    maps.retain(|map| map.format <= StatusMap::FORMAT);
    maps
}

/// Faults in the input that may hide whole groups, so that no group can report them.
pub fn input_errors(snapshot: &Snapshot) -> Vec<InputError> {
    let mut errors: Vec<InputError> = Vec::new();
    for source in SOURCES {
        let mut messages = (source.input_errors)(snapshot);
        if let Some(kind) = source.group_kind {
            if let Some(reason) = snapshot.coverage.missing_reason(kind, None) {
                messages.push(reason);
            } else if snapshot.coverage.lacks_page(kind) {
                messages.push(format!(
                    "a page of the {} is missing; run `{}`",
                    kind.plural,
                    kind.command()
                ));
            }
        }
        for message in messages {
            match errors.iter_mut().find(|error| error.message == message) {
                Some(shared) => shared.sources.push(source.name),
                None => errors.push(InputError {
                    sources: vec![source.name],
                    message,
                }),
            }
        }
    }
    errors
}
