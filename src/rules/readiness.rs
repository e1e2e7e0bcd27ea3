//! Whether a group has enough nodes that can run pods.

use chrono::TimeDelta;

use super::cordons;
use super::out_of_service::{
    RESTART_TIMEOUT, earliest_readiness_change, is_starting_normally, is_updating_or_leaving,
    why_unusable, with_down_members,
};
use crate::model::{
    ConditionType, Finding, Group, MachineState, Member, Rank, Rule, Severity, StatusField, Waiting,
};
use crate::status::{GRACE, Report, is_in_grace, is_unusable, usable_nodes};
use crate::text::{agreeing, counted, part_of_nodes};
use crate::time::{self, Time, is_overdue, lasting};

const DOWN_TIMEOUT: TimeDelta = TimeDelta::minutes(5);
const CHECK_KUBELET: &str = "Check the node's kubelet and its network.";
const LIST_NODES: &str =
    "The controller does not report which nodes those are. List the group's Nodes to find them.";

pub static NOT_READY: Rule = Rule {
    code: "NotReady",
    rank: Rank::Shortage,
    meaning: "The group has fewer Ready and schedulable nodes than it requires, so its `Ready` condition is \
        False.",
    severities: &[(Severity::Error, "The finding always has this severity.")],
    remedy: "Repair or uncordon the nodes that are listed, or add the missing ones.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static NODES_UNUSABLE: Rule = Rule {
    code: "NodesUnusable",
    rank: Rank::Shortage,
    meaning: "Some nodes are NotReady or cordoned. The group still has the number that it requires, or that number is \
        unknown.",
    severities: &[
        (
            Severity::Error,
            "At least half of the group's nodes have been NotReady for longer than the time limit.",
        ),
        (
            Severity::Warning,
            "One node has been NotReady for longer than the time limit, or at least half have just become \
            NotReady, or at least half are cordoned outside an update.",
        ),
        (
            Severity::Info,
            "The nodes are updating or being removed, or only a few are cordoned or have just become \
            NotReady.",
        ),
    ],
    remedy: "Check the kubelet and the network of each NotReady node.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[
        (
            DOWN_TIMEOUT,
            "for which a node may be NotReady, after which Kubernetes evicts its pods",
        ),
        (
            RESTART_TIMEOUT,
            "for which an update accounts for a NotReady node",
        ),
    ],
};

pub static NODES_IN_GRACE: Rule = Rule {
    code: "NodesInGrace",
    rank: Rank::Progress,
    meaning: "New nodes are not Ready yet, but count as usable during their grace period.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Wait for the nodes to become Ready.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[(GRACE, "from a Node's creation until it must be Ready")],
};

pub fn check(Report { group, status }: &Report, now: Time) -> Vec<Finding> {
    if !group.knows(StatusField::Nodes) {
        return Vec::from_iter(down_among_known_nodes(group, now));
    }
    let unusable: Vec<&Member> = group
        .members
        .iter()
        .filter(|member| is_unusable(member, now))
        .collect();
    let mut findings = Vec::new();
    if status.holds(&ConditionType::Ready) == Some(false) {
        findings.push(not_ready(group, &unusable, now));
    } else if !unusable.is_empty() {
        findings.push(nodes_unusable(group, &unusable, now));
    } else {
        findings.extend(counted_nodes_unusable(group, now));
    }
    findings.extend(nodes_in_grace(group, now));
    findings
}

fn not_ready(group: &Group, unusable: &[&Member], now: Time) -> Finding {
    let missing = group.required.nodes.saturating_sub(group.node_count()) as usize;
    let mut details = Vec::new();
    if missing > 0 {
        details.push(format!(
            "{} {} not exist",
            counted(missing, "required node"),
            agreeing(missing, "does", "do")
        ));
    }
    details.extend(unusable.iter().map(|member| why_unusable(member, now)));
    let finding = NOT_READY
        .error(shortage(group, unusable, now))
        .details(details);

    if let Some(down) = unusable.iter().find(|member| is_down(member, now)) {
        return finding
            .since(down.readiness_changed())
            .remedy(CHECK_KUBELET)
            .command(down.describe_command());
    }
    if missing > 0 {
        return advise_on_missing_nodes(finding, group, missing, now);
    }
    if group.counted_nodes().is_some() {
        return finding.remedy(LIST_NODES);
    }
    cordons::advise(finding, &left_cordoned(unusable, now))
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
    mut finding: Finding,
    group: &Group,
    missing: usize,
    now: Time,
) -> Finding {
    if !group.failures.is_empty() {
        return finding.remedy(
            "Fix the group's machine failure. Its controller then creates the missing nodes.",
        );
    }
    for machine in group
        .machines()
        .filter(|machine| machine.state == MachineState::Creating)
    {
        if let Some(reason) = machine.reasons.first() {
            finding.details.push(format!(
                "{} has been waiting{}: {}",
                machine.name,
                lasting(machine.since, now),
                reason.text
            ));
            let remedy = "The machine's Node has not registered. Fix what the machine is waiting for. If its VM exists, read the VM's bootstrap log.";
            return finding.since(machine.since).remedy(remedy);
        }
    }
    let starting = group
        .machines()
        .filter(|&machine| is_starting_normally(machine, group, now));
    if starting.count() >= missing {
        return finding
            .remedy("The missing machines are being created. Wait for their Nodes to register.");
    }
    if group.size.is_some() {
        return finding.remedy("Read the log of the controller that creates the group's machines. If the machines exist, read their bootstrap logs.");
    }
    finding.remedy("Add the missing nodes. Do not just lower the count in the group's spec, because that may remove nodes that work.")
}

/// A group that has no minimum, such as the masters, is Ready however many of its nodes are down.
fn nodes_unusable(group: &Group, unusable: &[&Member], now: Time) -> Finding {
    let total = group.node_count() as usize;
    let is_half = |members: &[&Member]| members.len() * 2 >= total;
    let down: Vec<&Member> = unusable
        .iter()
        .copied()
        .filter(|member| is_down(member, now))
        .collect();
    let mut down_for_long = down.clone();
    down_for_long.retain(|member| is_overdue(member.readiness_changed(), DOWN_TIMEOUT, now));
    let cordoned = left_cordoned(unusable, now);
    let severity = if is_half(&down_for_long) {
        Severity::Error
    } else if !down_for_long.is_empty() || is_half(&down) || is_half(&cordoned) {
        Severity::Warning
    } else {
        Severity::Info
    };
    let state = if unusable.iter().all(|member| member.is_not_ready()) {
        "not Ready"
    } else if unusable.iter().all(|member| member.is_cordoned()) {
        "cordoned"
    } else {
        "not Ready or cordoned"
    };
    let message = format!(
        "{} {} {state}",
        part_of_nodes(unusable.len(), total),
        agreeing(unusable.len(), "is", "are")
    );
    let finding = NODES_UNUSABLE
        .finding(severity, message)
        .details(unusable.iter().map(|member| why_unusable(member, now)))
        .since(earliest_readiness_change(&down));

    if let Some(member) = down_for_long.first().or(down.first()) {
        return finding
            .remedy(CHECK_KUBELET)
            .command(member.describe_command());
    }
    if is_half(&cordoned)
        || cordoned
            .iter()
            .any(|member| member.update.is_drained_by_person)
    {
        return cordons::advise(finding, &cordoned);
    }
    finding.remedy(
        "Nothing needs to be done yet, because the group still has the nodes that it requires.",
    )
}

/// The input may lack some of the group's Nodes, but a Node that it shows to be down is down.
fn down_among_known_nodes(group: &Group, now: Time) -> Option<Finding> {
    let mut down: Vec<&Member> = group.members.iter().collect();
    down.retain(|member| {
        is_down(member, now) && is_overdue(member.readiness_changed(), DOWN_TIMEOUT, now)
    });
    let message = format!(
        "At least {} of the group {} not Ready",
        counted(down.len(), "node"),
        agreeing(down.len(), "is", "are")
    );
    with_down_members(NODES_UNUSABLE.warning(message), &down, now)
}

fn counted_nodes_unusable(group: &Group, now: Time) -> Option<Finding> {
    let total = group.counted_nodes()?.total;
    let unusable = total.saturating_sub(*usable_nodes(group, now).end()) as usize;
    if unusable == 0 {
        return None;
    }
    let message = format!(
        "The group's controller reports that {unusable} of {} {} not Ready",
        counted(total as usize, "node"),
        agreeing(unusable, "is", "are")
    );
    Some(NODES_UNUSABLE.warning(message).remedy(LIST_NODES))
}

fn nodes_in_grace(group: &Group, now: Time) -> Option<Finding> {
    let names = group.node_names(|member| is_in_grace(member, now));
    if names.is_empty() {
        return None;
    }
    let message = format!(
        "{} {} not Ready yet. A node counts as usable during its first {}",
        counted(names.len(), "new node"),
        agreeing(names.len(), "is", "are"),
        time::in_minutes(GRACE)
    );
    Some(NODES_IN_GRACE.info(message).details(names))
}

fn is_down(member: &Member, now: Time) -> bool {
    member.is_not_ready() && !is_updating_or_leaving(member, now)
}

/// Returns the cordoned members that no update or removal accounts for.
fn left_cordoned<'a, 'm>(unusable: &[&'a Member<'m>], now: Time) -> Vec<&'a Member<'m>> {
    let mut cordoned = unusable.to_vec();
    cordoned.retain(|member| member.is_cordoned() && !is_updating_or_leaving(member, now));
    cordoned
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::model::{CountedNodes, NodeListing, UpdatePhase};
    use crate::status::report;

    #[test]
    fn severity_and_command_for_nodes_that_cannot_run_pods() {
        const DESCRIBE: &str = "kubectl describe node n1";
        const UNCORDON: &str = "kubectl uncordon n1";
        for (nodes, required, expected, expected_command) in [
            (&["ready", "ready"][..], 2, "", ""),
            (&["ready", "new"], 2, "info NodesInGrace", ""),
            (&["ready", "new=6"], 2, "error NotReady", DESCRIBE),
            (&["ready"], 2, "error NotReady", ""),
            (&["ready", "cordoned"], 2, "error NotReady", UNCORDON),
            (&["ready", "cordoned kured"], 2, "error NotReady", DESCRIBE),
            (&["ready", "cordoned tainted"], 2, "error NotReady", ""),
            (&["ready", "down"], 0, "error NodesUnusable", DESCRIBE),
            (&["ready", "down=4"], 0, "warning NodesUnusable", DESCRIBE),
            (
                &["ready", "down=6", "ready"],
                0,
                "warning NodesUnusable",
                DESCRIBE,
            ),
            (
                &["ready", "down=4", "ready"],
                0,
                "info NodesUnusable",
                DESCRIBE,
            ),
            (&["ready", "cordoned"], 0, "warning NodesUnusable", UNCORDON),
            (&["ready", "ready", "cordoned"], 0, "info NodesUnusable", ""),
            (&["ready", "down tainted"], 0, "info NodesUnusable", ""),
        ] {
            let built = fixtures::nodes(nodes);
            let mut group = fixtures::group(&built);
            group.required.nodes = required;
            let findings = check(&report(group, NOW), NOW);
            let command = findings
                .iter()
                .find_map(|finding| Some(finding.command.as_ref()?.to_string()));
            assert_eq!(
                (&*summary(findings), &*command.unwrap_or_default()),
                (expected, expected_command),
                "{nodes:?}"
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
            assert_eq!(check(&report(group, NOW), NOW)[0].message, expected);
        }
    }

    #[test]
    fn an_update_accounts_for_a_dead_node_only_for_a_while() {
        for (node, awaits_disruption, expected) in [
            ("down=29", false, "info NodesUnusable"),
            ("down=31", false, "error NodesUnusable"),
            ("down=29", true, "error NodesUnusable"),
        ] {
            let nodes = fixtures::nodes(&["ready", node]);
            let mut group = fixtures::group(&nodes);
            group.members[1].update.phase = UpdatePhase::Active;
            group.members[1].update.awaits_disruption = awaits_disruption;
            assert_eq!(summary(check(&report(group, NOW), NOW)), expected, "{node}");
        }
    }

    #[test]
    fn a_group_whose_nodes_are_partly_unknown() {
        for (nodes, expected) in [
            (&[][..], ""),
            (&["ready", "cordoned", "down=4"], ""),
            (&["down=6"], "warning NodesUnusable"),
        ] {
            let built = fixtures::nodes(nodes);
            let mut group = fixtures::group(&built);
            group.required.nodes = 3;
            group.mark_unknown(&[StatusField::Nodes], "one Node is broken".to_owned());
            assert_eq!(
                summary(check(&report(group, NOW), NOW)),
                expected,
                "{nodes:?}"
            );
        }
    }

    #[test]
    fn nodes_that_their_controller_only_counts() {
        for (ready, in_transition, expected) in [
            (Some(3), 0, ""),
            (Some(2), 1, ""),
            (None, 0, ""),
            (Some(2), 0, "warning NodesUnusable"),
            (Some(0), 0, "error NotReady"),
        ] {
            let mut group = fixtures::group(&[]);
            group.node_listing = NodeListing::Counted(CountedNodes {
                total: 3,
                ready,
                in_transition,
            });
            group.required.nodes = 1;
            assert_eq!(
                summary(check(&report(group, NOW), NOW)),
                expected,
                "{ready:?}"
            );
        }
    }
}
