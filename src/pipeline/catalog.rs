//! Builds the table of kinds that the reader needs, from what the sources and the enrichers declare.

use crate::apis::kubernetes::{
    BUDGET, CLUSTER_EVENT, EVENT, NODE, NODE_ROOM, NODE_UID, POD, STATUS_MAP, VOLUME, VOLUME_CLAIM,
};
use crate::enrichers::ENRICHERS;
use crate::fields::Fields;
use crate::input::Catalog;
use crate::model::{IfBroken, Kind, MarkMeaning, NodeMark};
use crate::platforms;
use crate::sources::{Inputs, SOURCES, Source};

/// The kinds of evidence that the general rules read.
pub static SHARED_EVIDENCE: [&Kind; 3] = [&CLUSTER_EVENT, &POD, &BUDGET];

/// The kinds that tie a Pod to a zone or to a node.
pub static VOLUME_KINDS: [&Kind; 2] = [&VOLUME_CLAIM, &VOLUME];

/// Returns what every source, every enricher and the platforms without a source read.
pub fn all_inputs() -> impl Iterator<Item = &'static Inputs> {
    let of_sources = SOURCES.iter().map(|source| source.inputs());
    let of_enrichers = ENRICHERS.iter().map(|enricher| enricher.inputs());
    of_sources.chain(of_enrichers).chain([&platforms::INPUTS])
}

/// Returns the kinds that the status of these sources' groups depends on.
pub fn for_status(sources: &[&dyn Source], group_label: Option<&str>) -> Catalog {
    let mut catalog = Catalog::default();
    for kind in [&NODE, &EVENT, &STATUS_MAP] {
        catalog.entry_mut(kind);
    }
    let nodes = &mut catalog.entry_mut(&NODE).interests;
    nodes.node_marks.extend(all_marks());
    nodes.taints = platforms::TAINTS;
    nodes.fields.add(&[NODE_UID]);
    add_fields_for_every_hook(&mut nodes.fields);
    if let Some(key) = group_label {
        nodes.fields.add_path(&["metadata", "labels", key]);
        catalog.group_label = Some(key.into());
    }
    catalog.archive_folders = all_inputs()
        .flat_map(|inputs| inputs.archive_folders)
        .copied()
        .collect();
    for source in sources {
        add_inputs(&mut catalog, source.name(), source.inputs());
    }
    // A machine may have a copy of its Node's conditions.
    let of_sources = sources
        .iter()
        .flat_map(|source| source.inputs().cluster_kinds);
    for &kind in of_sources.chain([&&NODE]) {
        catalog.entry_mut(kind).interests.node_conditions = platforms::CONDITIONS;
    }
    catalog
}

/// Returns every kind that any command reads.
pub fn with_evidence(group_label: Option<&str>) -> Catalog {
    let mut catalog = for_status(SOURCES, group_label);
    catalog.unread_apis = platforms::UNREAD_APIS;
    catalog
        .entry_mut(&NODE)
        .interests
        .fields
        .add(platforms::INPUTS.nodes.fields);
    for enricher in ENRICHERS {
        add_inputs(&mut catalog, enricher.name(), enricher.inputs());
    }
    for kind in SHARED_EVIDENCE {
        catalog.entry_mut(kind);
    }
    for mark in all_marks() {
        mark.add_field_to(&mut catalog.entry_mut(&NODE).interests.fields);
    }
    for inputs in all_inputs() {
        catalog
            .entry_mut(&CLUSTER_EVENT)
            .interests
            .events
            .extend(inputs.evidence.events);
        for kind in inputs.evidence.kinds {
            catalog.entry_mut(kind);
        }
        for (kind, fields) in inputs.evidence.fields {
            catalog.entry_mut(kind).interests.fields.add(fields);
        }
        let members = inputs.archive_members.iter();
        catalog
            .archive_members
            .extend(members.filter(|member| member.kind.is_evidence()));
    }
    catalog
}

/// Returns what `with_evidence` does, and all that decides where a Pod can run.
pub fn with_scheduling(group_label: Option<&str>) -> Catalog {
    let mut catalog = with_evidence(group_label);
    let nodes = &mut catalog.entry_mut(&NODE).interests;
    nodes.keeps_node_room = true;
    nodes.fields.add(NODE_ROOM);
    for kind in VOLUME_KINDS {
        catalog.entry_mut(kind);
    }
    catalog
}

/// Returns what one source's hook needs of a kind. The operator keeps all of it in memory.
pub fn hook_fields(source: &dyn Source, kind: &'static Kind) -> Fields {
    let mut fields = Fields::of(kind.fields);
    if *kind == NODE {
        fields.add(source.inputs().nodes.fields);
        add_fields_for_every_hook(&mut fields);
        if source.planner().is_some() {
            fields.add(&[NODE_UID]);
        }
    }
    fields
}

fn all_marks() -> impl Iterator<Item = &'static NodeMark> {
    all_inputs().flat_map(|inputs| inputs.nodes.marks)
}

fn add_fields_for_every_hook(node_fields: &mut Fields) {
    for inputs in all_inputs() {
        node_fields.add(inputs.nodes.fields_for_every_hook);
    }
    // The owner of a cordon changes only the advice. Whether a Node is leaving also changes the metrics.
    for mark in all_marks().filter(|mark| mark.meaning != MarkMeaning::OwnsCordon) {
        mark.add_field_to(node_fields);
    }
}

fn add_inputs(catalog: &mut Catalog, source: &'static str, inputs: &'static Inputs) {
    let nodes = catalog.entry_mut(&NODE);
    nodes.interests.fields.add(inputs.nodes.fields);
    for &path in inputs.nodes.group_paths {
        nodes.group_paths.push((source, path));
    }
    nodes
        .group_namers
        .extend(inputs.nodes.group_namer.map(|namer| (source, namer)));
    for &kind in inputs.cluster_kinds.iter().chain(inputs.other_kinds) {
        let entry = catalog.entry_mut(kind);
        match kind.if_broken {
            IfBroken::SkipGroupAt(paths) => entry
                .group_paths
                .extend(paths.iter().map(|&path| (source, path))),
            IfBroken::SkipGroupNamedBy(namer) => entry.group_namers.push((source, namer)),
            IfBroken::Ignore | IfBroken::Warn | IfBroken::FailRun => {}
        }
    }
    let members = inputs.archive_members.iter();
    catalog
        .archive_members
        .extend(members.filter(|member| !member.kind.is_evidence()));
}
