//! Facts that explain why a group's numbers do not add up. None of them is ever more than a note.

use super::shared::ROLLOUT_IN_PROGRESS;
use crate::model::{
    Finding, Group, MachineState, Member, Node, Rank, Readiness, Rule, Severity, StatusField,
    Update, UpdatePhase, Waiting,
};
use crate::status::Report;
use crate::text::{agreeing, counted};
use crate::time::{self, Time};

pub fn check(report: &Report, now: Time) -> Vec<Finding> {
    let group = &report.group;
    let mut findings = Vec::new();
    if group.knows(StatusField::Nodes) {
        findings.extend(outdated_nodes(group));
        findings.extend(rollout_seen_on_nodes(group));
        findings.extend(machines_without_node(group));
    }
    findings.extend(desired_raised(report));
    findings.extend(future_times(group, now));
    findings.extend(up_to_date_unknown(report));
    findings.extend(readiness_unknown(group));
    findings
}

pub static NODES_BEHIND: Rule = Rule {
    code: "NodesBehind",
    rank: Rank::Progress,
    meaning: "Some nodes are outdated or are being updated. Each is listed with its stage.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "If the list does not shrink, look for a `RolloutBlocked` finding.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

fn outdated_nodes(group: &Group) -> Option<Finding> {
    let mut details = Vec::new();
    for member in group.members_with_nodes() {
        let is_reclaimed = member.local_node().is_some_and(Node::is_reclaimed);
        if let Some(stage) = member.update_stage()
            && stage != Update::FINISHED
            && !is_reclaimed
        {
            details.push(format!("{}: {stage}", member.name()));
        }
    }
    let message = format!(
        "{} {} outdated or being updated",
        counted(details.len(), "node"),
        agreeing(details.len(), "is", "are")
    );
    NODES_BEHIND.info(message).details(details).if_any()
}

/// A controller whose own objects are not in the input may still mark the Nodes that it is going to replace.
fn rollout_seen_on_nodes(group: &Group) -> Option<Finding> {
    let is_marked = |member: &&Member| {
        member.up_to_date.is_none() && member.update.phase == UpdatePhase::Pending
    };
    let marked = group.members.iter().filter(is_marked).count();
    (marked > 0 && group.is_read_only() && !group.shows_machines()).then(|| {
        ROLLOUT_IN_PROGRESS.info(format!(
            "A rollout is in progress: {} {} still to be updated",
            counted(marked, "node"),
            agreeing(marked, "is", "are")
        ))
    })
}

pub static MACHINE_WITHOUT_NODE: Rule = Rule {
    code: "MachineWithoutNode",
    rank: Rank::Note,
    meaning: "Some of the group's machines have no Node.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Check that the machines have booted, and that their provider IDs match their Nodes'.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

fn machines_without_node(group: &Group) -> Option<Finding> {
    if !group.expects_nodes() || group.counted_nodes().is_some() {
        return None;
    }
    let mut details = Vec::new();
    for machine in group.machines() {
        if machine.member.node.is_none() && machine.state != MachineState::Deleting {
            details.push(format!("{}: {}", machine.name, machine.state));
        }
    }
    let message = format!(
        "{} {} no Node",
        counted(details.len(), "machine"),
        agreeing(details.len(), "has", "have")
    );
    MACHINE_WITHOUT_NODE.info(message).details(details).if_any()
}

pub static DESIRED_RAISED: Rule = Rule {
    code: "DesiredRaised",
    rank: Rank::Note,
    meaning: "The group's controller asks for fewer machines than the group's minimum, so `desired` shows the \
        minimum.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Check the replicas of the group's MachineDeployments, or run `nodegroup-status plan`.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

fn desired_raised(Report { group, status }: &Report) -> Option<Finding> {
    let (requested, desired) = (group.size?.requested, status.desired?);
    if i64::from(requested) >= desired {
        return None;
    }
    Some(DESIRED_RAISED.info(format!("The desired size shows the group's minimum of {desired}, although its controller asks for only {requested}")))
}

pub static FUTURE_TIME: Rule = Rule {
    code: "FutureTime",
    rank: Rank::Note,
    meaning: "A Node or a failure has a time in the future. Such a Node gets no grace period, and such a \
        failure counts as the oldest.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Check `--now`, and the clocks of the control plane.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[(time::MAX_CLOCK_DRIFT, "by which clocks may differ")],
};

fn future_times(group: &Group, now: Time) -> Option<Finding> {
    let of_nodes = group
        .members
        .iter()
        .map(|member| ("The creation of Node", member.name(), member.node_created()));
    let of_failures = group.failures.iter().map(|failure| {
        (
            "The failure of machine",
            failure.name.as_str(),
            failure.time,
        )
    });
    let mut details = Vec::new();
    for (what, name, time) in of_nodes.chain(of_failures) {
        if let Some(time) = time.filter(|&time| time::is_in_future(time, now)) {
            details.push(format!("{what} {name} is dated {}", time::format(time)));
        }
    }
    let message = "Some times are in the future. Such a Node gets no grace period, and such a failure counts as the oldest";
    FUTURE_TIME
        .info(message)
        .details(details)
        .with_default_remedy()
        .if_any()
}

pub static UP_TO_DATE_UNKNOWN: Rule = Rule {
    code: "UpToDateUnknown",
    rank: Rank::Note,
    meaning: "The input lacks the checksum, generation or size that shows which nodes are up to date.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Add what the finding names to the input.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

fn up_to_date_unknown(Report { group, status }: &Report) -> Option<Finding> {
    if status.up_to_date.is_some() || status.nodes.is_none() {
        return None;
    }
    UP_TO_DATE_UNKNOWN
        .info("The input does not show which nodes are up to date")
        .details(&group.up_to_date_hint)
        .if_any()
}

pub static READINESS_UNKNOWN: Rule = Rule {
    code: "ReadinessUnknown",
    rank: Rank::Note,
    meaning: "The group's Nodes are in another cluster, and its controller does not report whether all of them \
        are Ready.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Add the workload cluster's Nodes to the input.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

fn readiness_unknown(group: &Group) -> Option<Finding> {
    if group.ready_count().is_some() {
        return None;
    }
    let mut details = Vec::new();
    for node in group.members.iter().filter_map(|member| member.node) {
        match (node.readiness(), node.readiness_reason()) {
            (Readiness::Unknown, "") => details.push(node.name().to_owned()),
            (Readiness::Unknown, reason) => details.push(format!("{}: {reason}", node.name())),
            (Readiness::Ready | Readiness::NotReady, _) => {}
        }
    }
    let message = match details.len() {
        0 => "The group's controller does not report how many of its nodes are Ready".to_owned(),
        unknown => format!(
            "The group's controller cannot confirm that {} {} Ready",
            counted(unknown, "node"),
            agreeing(unknown, "is", "are")
        ),
    };
    Some(
        READINESS_UNKNOWN
            .info(message)
            .details(details)
            .with_default_remedy(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::model::{CountedNodes, NodeListing, Size};
    use crate::status::report;

    #[test]
    fn which_notes_a_group_of_one_node_gets() {
        type Change = fn(&mut Group);
        let situations: [(&str, Change, &str); 11] = [
            ("ready", |_| {}, ""),
            (
                "ready",
                |group| group.members[0].up_to_date = Some(false),
                "info NodesBehind",
            ),
            (
                "reclaimed",
                |group| group.members[0].up_to_date = Some(false),
                "",
            ),
            (
                "ready",
                |group| {
                    group
                        .members
                        .push(fixtures::machine(MachineState::Running, 1))
                },
                "info MachineWithoutNode",
            ),
            (
                "ready",
                |group| {
                    group
                        .members
                        .push(fixtures::machine(MachineState::Deleting, 1))
                },
                "",
            ),
            (
                "ready",
                |group| {
                    (group.node_listing, group.members[0].node) = (NodeListing::NeverJoin, None)
                },
                "",
            ),
            (
                "ready",
                |group| {
                    group.size = Some(Size {
                        requested: 0,
                        ..fixtures::size(1)
                    })
                },
                "info DesiredRaised",
            ),
            ("age=-5", |_| {}, ""),
            ("age=-6", |_| {}, "info FutureTime"),
            (
                "ready",
                |group| {
                    (group.members[0].up_to_date, group.up_to_date_hint) =
                        (None, Some("add it".into()))
                },
                "info UpToDateUnknown",
            ),
            (
                "ready",
                |group| {
                    group.node_listing = NodeListing::Counted(CountedNodes {
                        total: 1,
                        ready: None,
                        in_transition: 0,
                    })
                },
                "info ReadinessUnknown",
            ),
        ];
        for (number, (node, change, expected)) in situations.into_iter().enumerate() {
            let nodes = fixtures::nodes(&[node]);
            let mut group = fixtures::group(&nodes);
            change(&mut group);
            assert_eq!(
                summary(check(&report(group, NOW), NOW)),
                expected,
                "situation {number}"
            );
        }
    }
}
