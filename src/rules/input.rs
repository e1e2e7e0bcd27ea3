//! What the input as a whole lacks.

use crate::apis::kubernetes::NODE;
use crate::model::{
    Code, Concern, Extent, Finding, Group, InputError, Presence, Reference, Snapshot, StatusField,
};
use crate::status::Report;

pub fn groups_may_be_missing(errors: &[InputError]) -> Option<Finding> {
    Finding::warning(
        Code::InputIncomplete,
        "the input lacks something, so groups may be missing",
    )
    .details(errors.iter().map(|error| &error.gap.reason))
    .if_any()
}

/// Says where Nodes are counted as absent only because nothing shows otherwise.
pub fn nodes_may_be_missing(snapshot: &Snapshot, reports: &[Report]) -> Vec<Finding> {
    let note = |message| Finding::info(Code::NodesMayBeMissing, message);
    let coverage = &snapshot.coverage;
    let counted: Vec<(usize, &Group)> = reports
        .iter()
        .map(|report| &report.group)
        .enumerate()
        .filter(|(_, group)| group.knows(StatusField::Nodes) && !group.is_read_only())
        .collect();
    if coverage.presence(&NODE) == Presence::LeftOut
        && counted.iter().any(|(_, group)| group.expects_nodes())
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
    for (position, group) in counted {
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
                concerns: Concern::Groups(vec![position]),
                ..note(message)
            });
        }
    }
    messages
}

pub fn no_such_group(mut references: Vec<Reference>) -> Option<Finding> {
    references.sort_by_key(|reference| reference.kind != NODE.noun);
    let details = references
        .iter()
        .map(|reference| format!("{} {}: {}", reference.kind, reference.name, reference.group));
    Finding::info(
        Code::NoSuchGroup,
        "objects name a group that is not in the input",
    )
    .details(details)
    .concerning_no_group()
    .if_any()
}
