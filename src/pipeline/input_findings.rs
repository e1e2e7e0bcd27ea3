//! What `explain` says about the input as a whole.

use std::collections::HashSet;

use super::{catalog, unclaimed};
use crate::apis::kubernetes::{CLUSTER_EVENT, NODE, POD};
use crate::enrichers::ENRICHERS;
use crate::model::{
    Code, Extent, Finding, Gap, Group, InputError, Presence, Snapshot, StatusField,
};
use crate::sources::Source;
use crate::status::Report;

pub fn input_findings(
    snapshot: &Snapshot,
    sources: &[&dyn Source],
    errors: &[InputError],
    reports: &[Report],
) -> Vec<Finding> {
    let incomplete = Finding::warning(
        Code::InputIncomplete,
        "the input lacks something, so groups may be missing",
    )
    .details(errors.iter().map(|error| &error.gap.reason));
    let assumed = assumptions(snapshot, reports);
    let no_such_group = Finding::info(
        Code::NoSuchGroup,
        "objects name a group that is not in the input",
    )
    .details(objects_without_group(snapshot, sources, reports));
    incomplete
        .if_any()
        .into_iter()
        .chain(assumed)
        .chain(no_such_group.if_any())
        .collect()
}

/// Says where Nodes are counted as absent only because nothing shows otherwise.
pub fn assumptions(snapshot: &Snapshot, reports: &[Report]) -> Vec<Finding> {
    let note = |message| Finding::info(Code::MachineWithoutNode, message);
    let coverage = &snapshot.coverage;
    let counted: Vec<&Group> = reports
        .iter()
        .map(|report| &report.group)
        .filter(|group| group.knows(StatusField::Nodes) && !group.is_read_only())
        .collect();
    if coverage.presence(&NODE) == Presence::LeftOut
        && counted.iter().any(|group| group.expects_nodes())
    {
        return vec![note(format!(
            "the input has no Nodes, so none are counted; add the output of `{}`, or --assume-complete if the cluster has none",
            NODE.command()
        ))];
    }
    // A list that was made with a selector, and the last page of a list, look just like a whole one.
    if coverage.assume_complete || coverage.extent(&NODE) == Some(Extent::Vouched) {
        return Vec::new();
    }
    let mut messages = Vec::new();
    for group in counted {
        if let Some(stored) = group
            .stored()
            .nodes
            .filter(|&stored| stored > group.node_count().into())
        {
            let (name, nodes) = (&group.name, group.node_count());
            let message = format!(
                "{name} falls from {stored} nodes to {nodes}; the input may be filtered, or one page of a list; \
                 if it has every Node, add --assume-complete"
            );
            messages.push(Finding {
                groups: vec![name.clone()],
                ..note(message)
            });
        }
    }
    messages
}

fn objects_without_group(
    snapshot: &Snapshot,
    sources: &[&dyn Source],
    reports: &[Report],
) -> Vec<String> {
    // Groups that are known by a label have taken in every Node.
    let has_last_resort = reports
        .iter()
        .any(|report| report.group.source == unclaimed::NAME);
    if !snapshot.selected_groups.is_empty() || has_last_resort {
        return Vec::new();
    }
    let mut known: HashSet<(&str, &str)> = HashSet::new();
    for Report { group, .. } in reports {
        known.insert((group.source, &group.name));
        known.extend(group.aliases.iter().map(|alias| (group.source, &**alias)));
    }
    let mut references = Vec::new();
    for source in sources {
        let own = source.references(snapshot).into_iter();
        references
            .extend(own.filter(|reference| !known.contains(&(source.name(), reference.group))));
    }
    references.sort_by_key(|reference| reference.kind != NODE.noun);
    references
        .iter()
        .map(|reference| format!("{} {}: {}", reference.kind, reference.name, reference.group))
        .collect()
}

/// The evidence that the input does not have, each with any reason.
pub fn not_examined(
    snapshot: &Snapshot,
    sources: &[&dyn Source],
    reports: &[Report],
) -> Vec<String> {
    let mut kinds = Vec::new();
    if snapshot.coverage.presence(&NODE) == Presence::LeftOut
        && reports.iter().any(|report| !report.group.is_read_only())
    {
        kinds.push(NODE.plural.into());
    }
    for source in sources
        .iter()
        .filter(|&&source| is_off_limits(source, sources, snapshot))
    {
        kinds.push(format!(
            "{} groups ({})",
            source.name(),
            Gap::FORBIDDEN_REASON
        ));
    }
    let of_sources = catalog::all_inputs()
        .flat_map(|inputs| inputs.evidence.kinds.iter().chain(inputs.cluster_kinds));
    let of_sources = of_sources.filter(|kind| kind.is_evidence());
    for &kind in catalog::SHARED_EVIDENCE.iter().chain(of_sources) {
        let coverage = &snapshot.coverage;
        match coverage.presence(kind) {
            Presence::Unknown(reason) => kinds.push(format!("{} ({reason})", kind.plural)),
            _ if (*kind == CLUSTER_EVENT || *kind == POD) && !coverage.mentions(kind) => {
                kinds.push(kind.plural.into())
            }
            Presence::Listed | Presence::LeftOut => {}
        }
    }
    kinds
}

/// Faults in the input that may hide whole groups, so that no group can report them.
pub fn input_errors(sources: &[&dyn Source], snapshot: &Snapshot) -> Vec<InputError> {
    let mut errors: Vec<InputError> = Vec::new();
    for source in sources {
        let mut messages = source.input_errors(snapshot);
        if let Some(kind) = source.inputs().group_kind {
            if let Some(reason) = snapshot.coverage.missing_reason(kind, None) {
                messages.push(reason);
            } else if snapshot.coverage.lacks_page(kind) {
                messages.push(
                    format!(
                        "a page of the {} is missing; run `{}`",
                        kind.plural,
                        kind.command()
                    )
                    .into(),
                );
            }
        }
        if is_off_limits(*source, sources, snapshot) {
            messages.retain(|message| !message.is_forbidden());
        }
        for message in messages {
            match errors.iter_mut().find(|error| error.gap == message) {
                Some(shared) => shared.sources.push(source.name()),
                None => errors.push(InputError {
                    sources: vec![source.name()],
                    gap: message,
                }),
            }
        }
    }
    if let Some(key) = &snapshot.group_label
        && !snapshot
            .all::<crate::model::Node>()
            .any(|node| node.labels.has(key))
    {
        errors.push(InputError { sources: vec![unclaimed::NAME], gap: format!("no Node has the label {key:?}; `collect` keeps it only if it is given --group-label too").into() });
    }
    for enricher in ENRICHERS {
        errors.extend(
            enricher
                .input_errors(snapshot)
                .into_iter()
                .map(|gap| InputError {
                    sources: vec![enricher.name()],
                    gap,
                }),
        );
    }
    errors
}

/// Whoever runs us for their own groups need not be allowed to list a read-only source's as well.
fn is_off_limits(source: &dyn Source, sources: &[&dyn Source], snapshot: &Snapshot) -> bool {
    let coverage = &snapshot.coverage;
    let is_forbidden = source.inputs().cluster_kinds.iter().any(|kind| {
        !kind.is_evidence()
            && matches!(coverage.presence(kind), Presence::Unknown(gap) if gap.is_forbidden())
    });
    let has_groups = |other: &&dyn Source| {
        other
            .inputs()
            .group_kind
            .is_some_and(|kind| coverage.has_objects(kind))
    };
    source.hook().is_none() && is_forbidden && sources.iter().any(has_groups)
}

/// The sources of which the input says nothing, so that having no group of theirs proves nothing.
pub fn unseen_sources(snapshot: &Snapshot, sources: &[&dyn Source]) -> Vec<&'static str> {
    let is_seen = |source: &&&dyn Source| {
        snapshot
            .coverage
            .is_listed(source.inputs().group_kind.unwrap_or(&NODE))
    };
    sources
        .iter()
        .filter(|source| !is_seen(source))
        .map(|source| source.name())
        .chain(
            [unclaimed::NAME, "autoscaler"]
                .into_iter()
                .filter(|_| !snapshot.coverage.is_listed(&NODE)),
        )
        .collect()
}
