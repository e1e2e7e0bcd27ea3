//! What the input lacks. These findings are about our data, and not about the cluster.

use std::collections::{BTreeSet, HashSet};

use crate::apis::kubernetes::NODE;
use crate::model::{
    Command, Concern, Extent, Finding, Gap, Group, InputError, Presence, Rank, ReadFailure,
    Reference, Rule, Severity, Snapshot, StatusField, Waiting,
};
use crate::status::Report;
use crate::text::{agreeing, counted, some_names};

pub static INPUT_INCOMPLETE: Rule = Rule {
    code: "InputIncomplete",
    rank: Rank::Inconsistency,
    meaning: "Something that a group's status depends on is missing from the input, cannot be read, or is stale. Such \
        a fault can also hide whole groups.",
    severities: &[
        (
            Severity::Warning,
            "Something is missing that should be there. A group with this finding alone is shown as unknown.",
        ),
        (
            Severity::Info,
            "The only thing missing is a Secret that `serve --without-secret` was told not to read.",
        ),
    ],
    remedy: "Add the objects that are missing from the input, or fix the problem that is quoted.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub fn status_is_incomplete(group: &Group) -> Option<Finding> {
    if !group.is_skipped() {
        return None;
    }
    let mut missing = group.missing_inputs.iter();
    let severity = if missing.all(|own| own.gap.cause == ReadFailure::Withheld) {
        Severity::Info
    } else {
        Severity::Warning
    };
    let finding = INPUT_INCOMPLETE.finding(
        severity,
        "Part of the group's status is unknown, because the input is incomplete",
    );
    Some(
        finding.quoted_details(
            group
                .missing_inputs
                .iter()
                .map(|missing| &missing.gap.reason),
        ),
    )
}

pub fn groups_may_be_missing(errors: &[InputError]) -> Option<Finding> {
    INPUT_INCOMPLETE
        .warning("Some groups may be missing, because the input is incomplete")
        .quoted_details(errors.iter().map(|error| &error.gap.reason))
        .if_any()
}

/// Reports a failed list of Nodes. Without Nodes, the groups that are known only by their labels are not there at all.
pub fn nodes_unread(snapshot: &Snapshot) -> Option<Finding> {
    let Presence::Unknown(gap) = snapshot.coverage.presence(&NODE) else {
        return None;
    };
    let finding = INPUT_INCOMPLETE.warning(format!("The cluster's Nodes could not be read: {gap}"));
    if !gap.is_forbidden() {
        return Some(finding);
    }
    let remedy = "Use an account that may list Nodes, or ask for that permission.";
    Some(
        finding
            .remedy(remedy)
            .command(Command::kubectl(&["auth", "can-i", "list", "nodes"])),
    )
}

/// Reports a source whose objects the cluster serves, but that the user may not list.
pub fn source_forbidden(source: &str) -> Finding {
    let message = format!(
        "The cluster may have {source} groups, but {}",
        Gap::FORBIDDEN_REASON
    );
    let remedy = "Use an account that may list their objects in every namespace, or select the groups that you can read with -g.";
    INPUT_INCOMPLETE
        .warning(message)
        .remedy(remedy)
        .concerning_no_group()
}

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

/// Reports where Nodes are counted as absent only because nothing shows that they exist. The default command prints
/// these messages on stderr, so each includes its own advice.
pub fn nodes_may_be_missing(snapshot: &Snapshot, reports: &[Report]) -> Vec<Finding> {
    let coverage = &snapshot.coverage;
    let is_counted =
        |report: &Report| report.group.knows(StatusField::Nodes) && !report.group.is_read_only();
    if coverage.presence(&NODE) == Presence::LeftOut
        && reports
            .iter()
            .any(|report| is_counted(report) && report.group.expects_nodes())
    {
        let message = format!(
            "The input has no Nodes, so none are counted. Add the output of `{}`, or pass --assume-complete if the cluster has none",
            NODE.command()
        );
        return vec![NODES_MAY_BE_MISSING.info(message)];
    }
    if coverage.assume_complete || coverage.extent(&NODE) == Some(Extent::Complete) {
        return Vec::new();
    }
    // A list that was made with a selector, or the last page of a list, looks just like a complete list.
    let mut findings = Vec::new();
    for (position, Report { group, .. }) in reports
        .iter()
        .enumerate()
        .filter(|(_, report)| is_counted(report))
    {
        let nodes = group.node_count();
        if let Some(stored) = group.stored().nodes
            && stored > nodes.into()
        {
            let message = format!(
                "The input has {} of group {}, but its stored status says {stored}. The input may be filtered, or be one page of a list. \
                 If it has every Node, pass --assume-complete",
                counted(nodes as usize, "Node"),
                group.name
            );
            findings.push(Finding {
                concerns: Concern::Groups(vec![position]),
                ..NODES_MAY_BE_MISSING.info(message)
            });
        }
    }
    findings
}

pub static NO_SUCH_GROUP: Rule = Rule {
    code: "NoSuchGroup",
    rank: Rank::Note,
    meaning: "Nodes or machines name a group that is not in the input. The Nodes are still examined, in a \
        read-only group.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Add the group to the input, or correct the objects' labels.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub fn no_such_group(mut references: Vec<Reference>, reports: &[Report]) -> Option<Finding> {
    if references.is_empty() {
        return None;
    }
    references.sort_by_key(|reference| reference.kind != NODE.noun);
    let missing: BTreeSet<&str> = references.iter().map(|reference| reference.group).collect();
    let message = format!(
        "{} {} {} that {} not in the input: {}",
        counted(references.len(), "object"),
        agreeing(references.len(), "names", "name"),
        agreeing(missing.len(), "a group", "groups"),
        agreeing(missing.len(), "is", "are"),
        some_names(missing)
    );
    let details = references
        .iter()
        .map(|Reference { kind, name, group }| format!("{kind} {name} names the group {group}"));
    let mut finding = NO_SUCH_GROUP
        .info(message)
        .details(details)
        .with_default_remedy()
        .concerning_no_group();

    // The finding concerns the groups by label in which those Nodes are examined instead.
    let mut nodes = HashSet::new();
    for reference in references
        .iter()
        .filter(|reference| reference.kind == NODE.noun)
    {
        nodes.insert(reference.name);
    }
    let mut positions = Vec::new();
    for (position, Report { group, .. }) in reports.iter().enumerate() {
        if group.nodes().any(|node| nodes.contains(node.name.as_str())) {
            positions.push(position);
        }
    }
    if !positions.is_empty() {
        finding.concerns = Concern::Groups(positions);
    }
    Some(finding)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::model::{ListPage, Record, Storage};
    use crate::status::report;

    #[test]
    fn nodes_may_be_missing_unless_the_list_is_known_to_be_complete() {
        for (extent, stored_nodes, expected) in [
            (None, 0, Some(Concern::AnyGroup)),
            (Some(Extent::Typed), 1, None),
            (Some(Extent::Typed), 2, Some(Concern::Groups(vec![0]))),
            (Some(Extent::Complete), 2, None),
        ] {
            let mut snapshot = Snapshot::default();
            if let Some(extent) = extent {
                snapshot.add(Record::Page(ListPage::last(&NODE, extent)));
            }
            let stored = fixtures::status_map(&format!(r#"{{"nodes": {stored_nodes}}}"#));
            let nodes = fixtures::nodes(&["ready"]);
            let mut group = fixtures::group(&nodes);
            group.storage = Storage::ConfigMap(Some(&stored));
            let finding = nodes_may_be_missing(&snapshot, &[report(group, NOW)]).pop();
            assert_eq!(
                finding.map(|finding| finding.concerns),
                expected,
                "{extent:?} {stored_nodes}"
            );
        }
    }

    #[test]
    fn a_group_is_incomplete_once_any_field_is_unknown() {
        for (reason, expected) in [
            (None, ""),
            (Some("no Machines".to_owned()), "warning InputIncomplete"),
        ] {
            let mut group = fixtures::group(&[]);
            group.mark_unknown(&[StatusField::Instances], reason);
            assert_eq!(summary(status_is_incomplete(&group)), expected);
        }
    }

    #[test]
    fn nodes_are_listed_first_among_the_objects_without_a_group() {
        let reference = |kind| Reference {
            kind,
            name: "a",
            group: "gone",
        };
        assert!(no_such_group(Vec::new(), &[]).is_none());
        assert_eq!(
            no_such_group(vec![reference("Machine"), reference("Node")], &[])
                .unwrap()
                .details,
            [
                "Node a names the group gone",
                "Machine a names the group gone"
            ]
        );
    }
}
