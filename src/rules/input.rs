//! What the input as a whole lacks.

use crate::apis::kubernetes::NODE;
use crate::model::Rank;
use crate::model::Rule;
use crate::model::Severity;
use crate::model::Waiting;
use crate::model::{
    Concern, Extent, Finding, Group, InputError, Presence, Reference, Snapshot, StatusField,
};
use crate::status::Report;

pub static INPUT_INCOMPLETE: Rule = Rule {
    code: "InputIncomplete",
    rank: Rank::Inconsistency,
    meaning: "The input lacks something that a group's status depends on, or that could hide whole groups.",
    severities: &[(
        Severity::Warning,
        "Always. A group with this finding alone is shown as unknown.",
    )],
    remedy: "Add the missing objects to the input, or fix what kept them from being read.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static NODES_MAY_BE_MISSING: Rule = Rule {
    code: "NodesMayBeMissing",
    rank: Rank::Note,
    meaning: "The input may lack some Nodes, so the counts of nodes may be too low.",
    severities: &[(
        Severity::Info,
        "The input has no Nodes at all, or has fewer than the stored status or cluster-autoscaler \
            counts.",
    )],
    remedy: "Check that the input has every Node of the cluster.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub static NO_SUCH_GROUP: Rule = Rule {
    code: "NoSuchGroup",
    rank: Rank::Note,
    meaning: "Objects name a group that is not in the input. Such Nodes are still examined, in a read-only \
        group.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "Add the group to the input, or correct the objects' labels.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub fn groups_may_be_missing(errors: &[InputError]) -> Option<Finding> {
    INPUT_INCOMPLETE
        .warning("the input lacks something, so groups may be missing")
        .details(errors.iter().map(|error| &error.gap.reason))
        .if_any()
}

/// Says where Nodes are counted as absent only because nothing shows otherwise.
pub fn nodes_may_be_missing(snapshot: &Snapshot, reports: &[Report]) -> Vec<Finding> {
    let note = |message| NODES_MAY_BE_MISSING.info(message);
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
    if coverage.assume_complete || coverage.extent(&NODE) == Some(Extent::Complete) {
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
    NO_SUCH_GROUP
        .info("objects name a group that is not in the input")
        .details(details)
        .concerning_no_group()
        .if_any()
}
