//! A group that has fewer usable nodes than it requires. How much that matters depends on why the nodes are missing.

use chrono::TimeDelta;

use super::cordons;
use super::machines::{self, in_state};
use super::out_of_service::{
    Absence, EXCUSE_TIMEOUT, absent_for, first_reason, is_starting_normally, local_nodes,
    not_at_work, why_unusable,
};
use super::powered_off::START_THE_VMS;
use super::progress;
use crate::model::{
    Finding, Group, MachineState, Member, Rank, Retry, Rule, Severity, Snapshot, Waiting,
};
use crate::status::{Report, usable_nodes};
use crate::text::{agreeing, counted, some_names};
use crate::time::{Time, is_overdue, is_within, lasting};

const REACTION_TIME: TimeDelta = TimeDelta::minutes(5);
pub const CHECK_KUBELET: &str = "Check the node's kubelet and its network.";
pub const LIST_NODES: &str =
    "The controller does not report which nodes those are. List the group's Nodes to find them.";

pub static NOT_READY: Rule = Rule {
    code: "NotReady",
    rank: Rank::Shortage,
    meaning: "The group has fewer Ready and schedulable nodes than it requires, so its `Ready` condition is \
        False.",
    severities: &[
        (
            Severity::Error,
            "A node is down or missing, or the work on it has exceeded its time limit, or every node is cordoned by hand.",
        ),
        (
            Severity::Warning,
            "The group lacks only the nodes that somebody has cordoned, and has other usable nodes.",
        ),
        (
            Severity::Info,
            "The group lacks only the nodes that are being updated, replaced or created. A group that has no usable \
            node gets half the usual time for a new machine.",
        ),
    ],
    remedy: "Repair or uncordon the nodes that are listed, or add the missing ones.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[
        (
            EXCUSE_TIMEOUT,
            "for which an update or a removal accounts for a NotReady or cordoned node",
        ),
        (
            REACTION_TIME,
            "for a controller to create the machines after the group's size has been raised",
        ),
    ],
};

/// Returns how many more usable nodes the group needs, without those that no controller is meant to create.
pub fn shortfall(group: &Group, now: Time) -> usize {
    enforced(group).saturating_sub(*usable_nodes(group, now).end()) as usize
}

fn enforced(group: &Group) -> u32 {
    group
        .required
        .nodes
        .saturating_sub(group.required.unenforced)
}

/// `unusable` is the members that are NotReady or cordoned.
pub fn not_ready(snapshot: &Snapshot, report: &Report, unusable: &[&Member], now: Time) -> Finding {
    let group = &report.group;
    let missing = enforced(group).saturating_sub(group.node_count()) as usize;
    let mut details = Vec::new();
    if missing > 0 {
        details.push(format!(
            "{} {} not exist",
            counted(missing, "required node"),
            agreeing(missing, "does", "do")
        ));
    }
    details.extend(unusable.iter().map(|member| why_unusable(member, now)));
    let mut finding = NOT_READY
        .finding(
            severity(snapshot, report, unusable, now),
            shortage(group, unusable, now),
        )
        .details(details);

    if missing == 0 {
        finding = finding.due_to(local_nodes(&not_at_work(unusable, group, now)));
    }

    let absent = |reason| absent_for(reason, unusable, group, now);
    let all_down = absent(Absence::Down);
    if let Some(down) = all_down.first() {
        return finding
            .quoting(first_reason(&all_down))
            .since(down.readiness_changed())
            .remedy(CHECK_KUBELET)
            .command(down.describe_command());
    }
    if !absent(Absence::PoweredOff).is_empty() {
        return finding.remedy(START_THE_VMS);
    }
    if missing > 0 {
        return advise_on_missing_nodes(snapshot, finding, group, missing, now);
    }
    if group.counted_nodes().is_some() {
        return finding.remedy(LIST_NODES);
    }
    cordons::advise(finding, unusable, group, now)
}

fn severity(snapshot: &Snapshot, report: &Report, unusable: &[&Member], now: Time) -> Severity {
    let group = &report.group;
    let at_work = absent_for(Absence::Work, unusable, group, now).len();
    let in_maintenance = absent_for(Absence::Maintenance, unusable, group, now).len();
    if at_work + in_maintenance < unusable.len() {
        return Severity::Error;
    }
    let has_usable_node = *usable_nodes(group, now).end() > 0;
    let coming = at_work + nodes_on_their_way(snapshot, report, has_usable_node, now);
    if shortfall(group, now) <= coming && in_maintenance == 0 {
        Severity::Info
    } else if shortfall(group, now) <= coming + in_maintenance && has_usable_node {
        Severity::Warning
    } else {
        Severity::Error
    }
}

/// Returns how many nodes the group's controller is creating, with no failure and within its time limit.
fn nodes_on_their_way(
    snapshot: &Snapshot,
    report: &Report,
    has_usable_node: bool,
    now: Time,
) -> usize {
    let group = &report.group;
    if !group.failures.is_empty() || progress::stalled_since(report, now).is_some() {
        return 0;
    }
    let limit = group.time_limits.creation / if has_usable_node { 1 } else { 2 };
    let desired = group.size.and_then(|size| size.desired).unwrap_or(0);
    let has_begun_within = |limit| is_within(progress::scaling_since(report, now), limit, now);
    if !group.shows_machines() {
        let is_in_time =
            has_begun_within(limit) || has_usable_node && group.scaling_since.is_some();
        return if is_in_time {
            desired.saturating_sub(group.node_count()) as usize
        } else {
            0
        };
    }
    let not_created = if has_begun_within(REACTION_TIME) {
        desired.saturating_sub(group.machine_count())
    } else {
        0
    };
    let starting = group.machines().filter(|&machine| {
        machine.member.node.is_none() && is_starting_normally(machine, group, now)
    });
    starting
        .filter(|machine| {
            !is_overdue(machine.since, limit, now)
                && machines::known_cause(snapshot, machine).is_none()
        })
        .count()
        + not_created as usize
}

fn shortage(group: &Group, unusable: &[&Member], now: Time) -> String {
    let (usable, required) = (
        *usable_nodes(group, now).end() as usize,
        group.required.nodes,
    );
    let sentence = match (unusable, required, usable) {
        ([only], 1, _) if group.node_count() == 1 && only.is_not_ready() => {
            "The group's only node is not Ready".into()
        }
        ([_], 1, _) if group.node_count() == 1 => "The group's only node is cordoned".into(),
        (_, 1, _) => "The group needs 1 node that is Ready and schedulable, and has none".into(),
        (_, _, 0) => format!("None of the {required} required nodes is Ready and schedulable"),
        _ => format!(
            "Only {usable} of {required} required nodes {} Ready and schedulable",
            agreeing(usable, "is", "are")
        ),
    };
    if group.required.basis.is_empty() {
        return sentence;
    }
    format!("{sentence} ({})", group.required.basis)
}

fn advise_on_missing_nodes(
    snapshot: &Snapshot,
    mut finding: Finding,
    group: &Group,
    missing: usize,
    now: Time,
) -> Finding {
    let to_delete = group
        .machines()
        .filter(|machine| machine.retry == Some(Retry::AfterDeletion));
    if let names @ [_, ..] = &Vec::from_iter(to_delete.map(|row| &*row.machine.name))[..] {
        return finding.remedy(format!(
            "Fix the group's machine failure, and then delete {}. The controller does not retry a failed machine, but replaces a deleted one.",
            some_names(names.iter().copied())
        ));
    }
    if !group.failures.is_empty() {
        return finding.remedy(
            "Fix the group's machine failure. Its controller then creates the missing nodes.",
        );
    }
    if finding.severity != Severity::Error {
        return finding
            .remedy("The missing machines are being created. Wait for their Nodes to register.");
    }
    if let Some(machine) = in_state(group, MachineState::Creating).first() {
        let mut line = format!(
            "{} has been waiting{}",
            machine.name,
            lasting(machine.since, now)
        );
        if let Some(reason) = machine.reasons.first() {
            line += &format!(": {}", reason.text);
            finding = finding.quoting(&reason.text);
        }
        finding.details.push(line);
        return machines::advise_on_stage(snapshot, finding.since(machine.since), machine);
    }
    if group.size.is_some() {
        return finding.remedy("Read the log of the controller that creates the group's machines. If the machines exist, read their bootstrap logs.");
    }
    let remedy = format!(
        "Add the missing {}. Do not just lower the count in the group's spec, because that may remove nodes that work.",
        agreeing(missing, "node", "nodes")
    );
    finding.remedy(remedy)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, minutes_ago};

    fn finding(group: Group) -> Finding {
        let report = crate::status::report(group, NOW);
        let unusable: Vec<&Member> = report
            .group
            .members
            .iter()
            .filter(|member| crate::status::is_unusable(member, NOW))
            .collect();
        not_ready(&Snapshot::default(), &report, &unusable, NOW)
    }

    #[test]
    fn a_machine_that_is_starting_accounts_for_a_missing_node_only_for_a_while() {
        use Severity::{Error, Info, Warning};
        for (nodes, machine_minutes, scaling_minutes, expected) in [
            (&["ready"][..], 19, None, Info),
            (&["ready"], 21, None, Error),
            (&[], 9, None, Info),
            (&[], 11, None, Error),
            (&["ready"], 1, Some(19), Info),
            // The controller has replaced the machine, so that the machine looks new.
            (&["ready"], 1, Some(21), Error),
            (&["age=5"], 1, Some(50), Info),
            (&["ready", "cordoned"], 1, None, Warning),
            (&["ready", "down"], 1, None, Error),
        ] {
            let built = fixtures::nodes(nodes);
            let mut group = fixtures::group(&built);
            group.required.nodes = group.node_count() + 1;
            group.size = Some(fixtures::size(group.required.nodes));
            group.scaling_since = scaling_minutes.and_then(minutes_ago);
            group
                .members
                .push(fixtures::machine(MachineState::Creating, machine_minutes));
            assert_eq!(
                finding(group).severity,
                expected,
                "{nodes:?} {machine_minutes} {scaling_minutes:?}"
            );
        }
    }

    #[test]
    fn the_sentence_about_a_shortage() {
        for (nodes, required, expected) in [
            (&["down"][..], 1, "The group's only node is not Ready"),
            (&["cordoned"], 1, "The group's only node is cordoned"),
            (
                &[],
                1,
                "The group needs 1 node that is Ready and schedulable, and has none",
            ),
            (
                &["down", "down"],
                2,
                "None of the 2 required nodes is Ready and schedulable",
            ),
            (
                &["ready", "down"],
                2,
                "Only 1 of 2 required nodes is Ready and schedulable",
            ),
            (
                &["ready", "ready"],
                3,
                "Only 2 of 3 required nodes are Ready and schedulable",
            ),
        ] {
            let built = fixtures::nodes(nodes);
            let mut group = fixtures::group(&built);
            group.required.nodes = required;
            assert_eq!(finding(group).message, expected);
        }
    }
}
