//! The systems that own node groups. Each is one folder, and one row of `SOURCES`.

mod deckhouse_machines;
mod finalize;
mod input_findings;
pub mod plan;
#[cfg(test)]
mod reader_tests;
mod source;

mod autoscaler;
mod cluster_api;
mod deckhouse;
pub mod kops;
mod label;
pub mod magnum;
pub mod vsphere;

pub use input_findings::{assumptions, input_errors};
pub use source::{Binding, HookSpec, Source, Switch};

use crate::apis::kubernetes::{self, BUDGET, CLUSTER_EVENT, EVENT, NODE, POD, STATUS_MAP};
use crate::explain::{Subject, TimeSource};
use crate::fields::Fields;
use crate::input::Catalog;
use crate::model::{Finding, Group, IfBroken, Kind, Snapshot, StatusMap, Storage};
use crate::status::{Report, report};
use crate::time::Time;
use finalize::Finalizer;
use input_findings::{input_findings, not_examined, unseen_sources};

/// A source may build on the groups of those before it.
pub static SOURCES: &[&Source] = &[
    &deckhouse::SOURCE,
    &magnum::SOURCE,
    &kops::SOURCE,
    &vsphere::SOURCE,
    &cluster_api::SOURCE,
    &label::SOURCE,
    &autoscaler::SOURCE,
];

pub fn by_name(name: &str) -> Option<&'static Source> {
    SOURCES.iter().copied().find(|source| source.name == name)
}

/// Whether the kind is that of a source for whose groups nothing is written.
pub fn is_read_only(kind: &Kind) -> bool {
    SOURCES
        .iter()
        .any(|source| source.hook.is_none() && source.cluster_kinds.contains(&kind))
}

/// The evidence that every source shares.
pub static EVIDENCE: [&Kind; 3] = [&CLUSTER_EVENT, &POD, &BUDGET];

/// Those whose groups' status we keep.
pub fn with_hook() -> Vec<&'static Source> {
    SOURCES
        .iter()
        .copied()
        .filter(|source| source.hook.is_some())
        .collect()
}

/// Every kind that the status of these sources' groups depends on.
pub fn catalog(sources: &[&Source], group_label: Option<&str>) -> Catalog {
    let mut catalog = Catalog::default();
    for kind in [&NODE, &EVENT, &STATUS_MAP] {
        catalog.entry_mut(kind);
    }
    if let Some(key) = group_label {
        catalog
            .entry_mut(&NODE)
            .fields
            .add_path(&["metadata", "labels", key]);
        catalog.group_label = Some(key.into());
    }
    for source in sources {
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

/// The kinds of every source, and what only `explain` reads.
pub fn catalog_with_evidence(group_label: Option<&str>) -> Catalog {
    let mut catalog = catalog(SOURCES, group_label);
    for &kind in EVIDENCE
        .iter()
        .chain(SOURCES.iter().flat_map(|source| source.evidence_kinds))
    {
        catalog.entry_mut(kind);
    }
    catalog
        .entry_mut(&NODE)
        .fields
        .add(kubernetes::CORDON_FIELDS);
    for &(kind, fields) in SOURCES.iter().flat_map(|source| source.evidence_fields) {
        catalog.entry_mut(kind).fields.add(fields);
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

/// These sources' groups, sorted by name.
pub fn groups<'a>(
    sources: &[&'static Source],
    snapshot: &'a Snapshot,
    now: Time,
) -> Vec<Group<'a>> {
    let mut all = Vec::new();
    for (position, source) in sources.iter().enumerate() {
        if source.is_last_resort
            && !(all.is_empty() && input_errors(&sources[..position], snapshot).is_empty())
        {
            continue;
        }
        let finalizer = Finalizer::new(snapshot, source, now);
        let mut groups = (source.groups)(snapshot, now);
        for group in &mut groups {
            finalizer.finalize(group);
            deckhouse::update::mark_members(group);
        }
        groups.extend(finalizer.unaccounted_groups(&groups));
        all.append(&mut groups);
        (source.extend_groups)(snapshot, &mut all, now);
    }
    finalize::lengthen_shared_names(&mut all);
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

pub fn cluster_findings(
    sources: &[&Source],
    snapshot: &Snapshot,
    reports: &[Report],
    now: Time,
) -> Vec<Finding> {
    sources
        .iter()
        .flat_map(|source| (source.diagnose_cluster)(snapshot, reports, now))
        .collect()
}

pub fn subject<'a>(
    snapshot: &'a Snapshot,
    reports: &'a [Report<'a>],
    now: Time,
    time_source: TimeSource,
) -> Subject<'a> {
    let mut findings = cluster_findings(SOURCES, snapshot, reports, now);
    findings.extend(input_findings(
        snapshot,
        SOURCES,
        &input_errors(SOURCES, snapshot),
        reports,
    ));
    Subject {
        snapshot,
        reports,
        findings,
        not_examined: not_examined(snapshot, SOURCES, reports),
        unseen_sources: unseen_sources(snapshot, SOURCES),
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
