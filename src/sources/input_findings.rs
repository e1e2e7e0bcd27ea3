//! What `explain` says about the input as a whole.

use std::collections::HashSet;

use super::kubernetes::NODE;
use super::source::Source;
use crate::model::{Code, Finding, InputError, Presence, Snapshot, StatusField};
use crate::status::Report;

pub fn input_findings(
    snapshot: &Snapshot,
    sources: &[&Source],
    errors: &[InputError],
    reports: &[Report],
) -> Vec<Finding> {
    let incomplete = Finding::warning(
        Code::InputIncomplete,
        "the input lacks something, so groups may be missing",
    )
    .details(errors.iter().map(|error| &error.message));
    let no_nodes = assumption_about_nodes(snapshot, reports)
        .map(|message| Finding::info(Code::MachineWithoutNode, message));
    let no_such_group = Finding::info(
        Code::NoSuchGroup,
        "objects name a group that is not in the input",
    )
    .details(objects_without_group(snapshot, sources, reports));
    [incomplete.if_any(), no_nodes, no_such_group.if_any()]
        .into_iter()
        .flatten()
        .collect()
}

/// Says so when Nodes are counted as none only because nothing shows otherwise.
pub fn assumption_about_nodes(snapshot: &Snapshot, reports: &[Report]) -> Option<String> {
    let has_instances = reports
        .iter()
        .any(|Report { group, .. }| !group.instances.is_empty() && group.knows(StatusField::Nodes));
    if !has_instances || snapshot.coverage.presence(&NODE) != Presence::LeftOut {
        return None;
    }
    Some(format!(
        "the input has no Nodes, so none are counted; add the output of `{}`",
        NODE.command()
    ))
}

fn objects_without_group(
    snapshot: &Snapshot,
    sources: &[&Source],
    reports: &[Report],
) -> Vec<String> {
    let mut known: HashSet<(&str, &str)> = HashSet::new();
    for Report { group, .. } in reports {
        known.insert((group.source, &group.name));
        known.extend(group.aliases.iter().map(|&alias| (group.source, alias)));
    }
    let mut references = Vec::new();
    for source in sources {
        let own = (source.references)(snapshot).into_iter();
        references.extend(own.filter(|reference| !known.contains(&(source.name, reference.group))));
    }
    references.sort_by_key(|reference| reference.kind != NODE.noun);
    references
        .iter()
        .map(|reference| format!("{} {}: {}", reference.kind, reference.name, reference.group))
        .collect()
}
