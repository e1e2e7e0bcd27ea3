//! Machines and Nodes that are being removed, and what a removal that takes too long is waiting for.

use super::drain::list_pods;
use super::machines::{describe, first_quote, in_state};
use super::out_of_service::deleting_since;
use crate::model::{
    Command, DeletionStage, Finding, Group, MachineRow, MachineState, MarkMeaning, Member,
    MemberNode, Rank, Rule, Severity, Sign, Snapshot, StatusField, TimeLimits, Waiting,
};
use crate::time::{self, Time, is_overdue, lasting};

pub static DELETING: Rule = Rule {
    code: "Deleting",
    rank: Rank::Progress,
    meaning: "Machines or Nodes of the group are being removed.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Wait for the removal to finish.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[],
};

pub static DELETION_STUCK: Rule = Rule {
    code: "DeletionStuck",
    rank: Rank::Delay,
    meaning: "A machine or a Node has been deleting for too long.",
    severities: &[(
        Severity::Warning,
        "The deletion has taken longer than the time limit.",
    )],
    remedy: "Look for a pod that is not evicted. A PodDisruptionBudget is the usual reason. Forcing the \
        deletion skips the drain.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[(
        TimeLimits::DEFAULT.deletion,
        "for a drain and the deletion after it, unless the group's system or its spec allows longer; the finding states the limit that applies",
    )],
};

pub fn check(snapshot: &Snapshot, group: &Group, now: Time) -> Option<Finding> {
    let deleting = in_state(group, MachineState::Deleting);
    let mut details = Vec::new();
    for machine in &deleting {
        details.extend(describe(snapshot, machine, "deleting", now));
    }
    let members = if group.knows(StatusField::Nodes) {
        &group.members[..]
    } else {
        &[]
    };
    for member in members {
        details.extend(signs_of_removal(member, now));
    }
    if details.is_empty() {
        return None;
    }

    let limit = group.time_limits.deletion;
    let is_late = |member: &&Member| is_overdue(deleting_since(member), limit, now);
    let late_nodes = group.members.iter().filter(is_late).map(Member::local_node);
    if let Some(&machine) = deleting
        .iter()
        .find(|machine| is_overdue(machine.since, limit, now))
    {
        return Some(
            stuck_machine(group, machine)
                .details(details)
                .quoting_failure(first_quote(snapshot, &machine))
                .due_to(late_nodes)
                .since(machine.since),
        );
    }
    for member in members {
        let since = member.local_node().and_then(|node| node.deleting_since);
        if is_overdue(since, limit, now) {
            let message = format!(
                "Node {} has been terminating for more than {}",
                member.name(),
                time::spelled_out(limit)
            );
            let remedy = "The Node's controller drains it first. Find the pod that is not evicted, or read that controller's log. Forcing the deletion skips the drain.";
            return Some(
                DELETION_STUCK
                    .warning(message)
                    .details(details)
                    .due_to(late_nodes)
                    .since(since)
                    .remedy(remedy)
                    .command(list_pods(member)),
            );
        }
    }
    Some(
        DELETING
            .info("Some of the group's machines are being removed")
            .details(details),
    )
}

fn signs_of_removal(member: &Member, now: Time) -> Vec<String> {
    let Some(node) = member.local_node() else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    for mark in &node.marks {
        match (mark.meaning, &mark.sign) {
            (MarkMeaning::OwnsCordon | MarkMeaning::Reclaim | MarkMeaning::PoweredOff, _) => {}
            (_, Sign::Taint(taint)) => lines.push(format!("{}: has the taint {taint}", node.name)),
            (_, _) => lines.push(format!(
                "{}: marked for removal by {}",
                node.name, mark.controller
            )),
        }
    }
    if node.deleting_since.is_some() {
        lines.push(format!(
            "{}: the Node has been terminating{}",
            node.name,
            lasting(node.deleting_since, now)
        ));
    }
    lines
}

fn stuck_machine(group: &Group, machine: MachineRow) -> Finding {
    let limit = time::spelled_out(group.time_limits.deletion);
    let stuck = |ending: &str| {
        DELETION_STUCK.warning(format!(
            "The deletion of machine {} has taken more than {limit}{ending}",
            machine.name
        ))
    };
    if let Some(advice) = &group.undrained_deletion {
        return stuck("")
            .remedy(advice.remedy)
            .command(advice.command.clone());
    }
    if machine
        .error
        .as_ref()
        .is_some_and(|error| error.class().needs_a_person())
    {
        return stuck("")
            .remedy(
                "Fix the machine's error first. Removing its finalizer would leave the VM running.",
            )
            .command(machine.command.clone());
    }
    match machine.deletion_stage {
        Some(DeletionStage::Lookup) => stuck(", and is waiting for the cloud to report the VM's state")
            .remedy("The drain has not begun. Read the log of the provider's controller.")
            .command(machine.command.clone()),
        Some(DeletionStage::Cleanup) => stuck(", although its VM is gone")
            .remedy("Look for a finalizer on the Node or the Machine, and read the log of the controller that owns it.")
            .command(machine.command.clone()),
        Some(DeletionStage::Hook) => stuck(", and is waiting for a deletion hook")
            .remedy("Find the controller that owns the Machine's deletion hook, and read its log."),
        Some(DeletionStage::Volumes) => {
            let command = match machine.member.node {
                Some(MemberNode::Remote(node)) => node.describe_command.clone(),
                Some(MemberNode::Local(_)) | None => Command::kubectl(&["get", "volumeattachments"]),
            };
            stuck(", and is waiting for volumes to detach").remedy("Read the CSI driver's log. Detaching a volume by force can corrupt it.").command(command)
        }
        Some(DeletionStage::Provider) => stuck(", and is waiting for the cloud to delete the VM")
            .remedy("The drain has finished. Find the VM in the cloud's console, and read the log of the provider's controller.")
            .command(machine.command.clone()),
        Some(DeletionStage::Drain) => stuck(", and is waiting for the drain").command(list_pods(machine.member)),
        None => stuck("").command(list_pods(machine.member)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};

    #[test]
    fn a_node_that_is_leaving() {
        for (node, expected) in [
            ("ready", ""),
            ("cordoned kured", ""),
            ("tainted=30", "info Deleting"),
            ("disrupted", "info Deleting"),
            ("terminating=10", "info Deleting"),
            ("terminating=11", "warning DeletionStuck"),
        ] {
            let nodes = fixtures::nodes(&[node]);
            assert_eq!(
                summary(check(&Snapshot::default(), &fixtures::group(&nodes), NOW)),
                expected,
                "{node}"
            );
        }
    }

    #[test]
    fn the_advice_for_a_stuck_machine_follows_its_stage() {
        for (minutes, stage, expected, word_in_remedy) in [
            (10, Some(DeletionStage::Drain), "info Deleting", ""),
            (
                11,
                Some(DeletionStage::Drain),
                "warning DeletionStuck",
                "PodDisruptionBudget",
            ),
            (11, None, "warning DeletionStuck", "PodDisruptionBudget"),
            (
                11,
                Some(DeletionStage::Hook),
                "warning DeletionStuck",
                "hook",
            ),
            (
                11,
                Some(DeletionStage::Volumes),
                "warning DeletionStuck",
                "CSI",
            ),
            (
                11,
                Some(DeletionStage::Provider),
                "warning DeletionStuck",
                "console",
            ),
        ] {
            let mut group = fixtures::group(&[]);
            group
                .members
                .push(fixtures::machine(MachineState::Deleting, minutes));
            group.members[0].machine.as_mut().unwrap().deletion_stage = stage;
            let finding = check(&Snapshot::default(), &group, NOW).unwrap();
            assert!(
                finding
                    .remedy
                    .as_deref()
                    .unwrap_or_default()
                    .contains(word_in_remedy),
                "{finding:?}"
            );
            assert_eq!(summary([finding]), expected, "{stage:?}");
        }
    }
}
