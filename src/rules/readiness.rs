//! The nodes of a group that are NotReady or cordoned.

use super::out_of_service::{
    Absence, DOWN_TIMEOUT, EXCUSE_TIMEOUT, absent_for, earliest_readiness_change, first_reason,
    is_down, local_nodes, not_at_work, why_unusable, with_down_members,
};
use super::shortage::{self, CHECK_KUBELET, LIST_NODES};
use super::{cordons, powered_off};
use crate::model::{
    ConditionType, Finding, Group, Member, Node, Rank, Rule, Severity, Snapshot, StatusField,
    Waiting,
};
use crate::status::{GRACE, Report, is_in_grace, is_unusable, usable_nodes};
use crate::text::{agreeing, counted, part_of_nodes};
use crate::time::{self, Time, is_overdue};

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
            NotReady, or a node has been cordoned for longer than the time limit, or every node is cordoned.",
        ),
        (
            Severity::Info,
            "The nodes are updating, being removed or cordoned, within the time limit, or only a few have just \
            become NotReady.",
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
            EXCUSE_TIMEOUT,
            "for which an update, a removal or maintenance accounts for a NotReady or cordoned node",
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

pub fn check(snapshot: &Snapshot, report: &Report, now: Time) -> Vec<Finding> {
    let Report { group, status } = report;
    if !group.knows(StatusField::Nodes) {
        return Vec::from_iter(down_among_known_nodes(group, now));
    }
    let mut unusable: Vec<&Member> = group
        .members
        .iter()
        .filter(|member| is_unusable(member, now))
        .collect();
    unusable.sort_by_key(|member| !member.is_not_ready());
    let mut findings = Vec::new();
    if status.holds(&ConditionType::Ready) == Some(false) && shortage::shortfall(group, now) > 0 {
        findings.push(shortage::not_ready(snapshot, report, &unusable, now));
    } else {
        let powered_off = absent_for(Absence::PoweredOff, &unusable, group, now);
        findings.extend(powered_off::check(group, &powered_off, now));
        unusable.retain(|member| Absence::of(member, group, now) != Absence::PoweredOff);
        if unusable.is_empty() {
            findings.extend(counted_nodes_unusable(group, now));
        } else {
            let total = group.node_count() as usize - powered_off.len();
            findings.push(nodes_unusable(group, &unusable, total, now));
        }
    }
    findings.extend(nodes_in_grace(group, now));
    findings
}

/// A group that has no minimum, such as the masters, is Ready however many of its nodes are down. `total` is the
/// number of its nodes that are switched on.
fn nodes_unusable(group: &Group, unusable: &[&Member], total: usize, now: Time) -> Finding {
    let is_half = |members: &[&Member]| members.len() * 2 >= total;
    let down = absent_for(Absence::Down, unusable, group, now);
    let mut down_for_long = down.clone();
    down_for_long.retain(|member| is_overdue(member.readiness_changed(), DOWN_TIMEOUT, now));
    let in_maintenance = absent_for(Absence::Maintenance, unusable, group, now);
    let cordoned_since = |member: &&Member| member.local_node().and_then(Node::cordoned_since);
    // A managed upgrade cordons nodes without a mark, so a new cordon is no news. A cordon without a time may be old.
    let has_left_cordon = match in_maintenance.iter().filter_map(cordoned_since).min() {
        Some(since) => now - since > EXCUSE_TIMEOUT || in_maintenance.len() == total,
        None => is_half(&in_maintenance),
    } || !absent_for(Absence::OverdueWork, unusable, group, now).is_empty();
    let severity = if is_half(&down_for_long) {
        Severity::Error
    } else if !down_for_long.is_empty() || is_half(&down) || has_left_cordon {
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
        part_of_nodes(unusable.len(), group.node_count() as usize),
        agreeing(unusable.len(), "is", "are")
    );
    let finding = NODES_UNUSABLE
        .finding(severity, message)
        .details(unusable.iter().map(|member| why_unusable(member, now)))
        .quoting(first_reason(&down))
        .due_to(local_nodes(&not_at_work(unusable, group, now)))
        .since(earliest_readiness_change(&down));

    if let Some(member) = down_for_long.first().or(down.first()) {
        return finding
            .remedy(CHECK_KUBELET)
            .command(member.describe_command());
    }
    if has_left_cordon
        || in_maintenance
            .iter()
            .any(|member| member.update.is_drained_by_person)
    {
        return cordons::advise(finding, unusable, group, now);
    }
    finding.remedy(
        "Nothing needs to be done yet, because the group still has the nodes that it requires.",
    )
}

/// The input may lack some of the group's Nodes, but a Node that it shows to be down is down.
fn down_among_known_nodes(group: &Group, now: Time) -> Option<Finding> {
    let mut down: Vec<&Member> = group.members.iter().collect();
    down.retain(|member| {
        is_down(member, group, now) && is_overdue(member.readiness_changed(), DOWN_TIMEOUT, now)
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
        time::spelled_out(GRACE)
    );
    Some(NODES_IN_GRACE.info(message).details(names))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::model::{CountedNodes, NodeListing, UpdatePhase};
    use crate::status::report;

    fn check(report: &Report, now: Time) -> Vec<Finding> {
        super::check(&Snapshot::default(), report, now)
    }

    #[test]
    fn severity_and_command_for_nodes_that_cannot_run_pods() {
        const DESCRIBE: &str = "kubectl describe node n1";
        const UNCORDON: &str = "kubectl uncordon n1";
        for (nodes, required, expected, expected_command) in [
            (&["ready", "ready"][..], 2, "", ""),
            (&["ready", "new"], 2, "info NodesInGrace", ""),
            (&["ready", "new=6"], 2, "error NotReady", DESCRIBE),
            (&["ready"], 2, "error NotReady", ""),
            (&["ready", "cordoned"], 2, "warning NotReady", UNCORDON),
            (
                &["cordoned", "cordoned"],
                2,
                "error NotReady",
                "kubectl uncordon n0",
            ),
            (&["ready", "cordoned kured"], 2, "info NotReady", ""),
            (
                &["ready", "cordoned=31 kured"],
                2,
                "error NotReady",
                DESCRIBE,
            ),
            (&["ready", "cordoned tainted"], 2, "info NotReady", ""),
            (
                &["ready", "down", "cordoned kured", "ready"],
                3,
                "error NotReady",
                DESCRIBE,
            ),
            (&["ready", "down off"], 2, "error NotReady", ""),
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
            (&["ready", "cordoned=29"], 0, "info NodesUnusable", ""),
            (
                &["ready", "cordoned=31", "ready"],
                0,
                "warning NodesUnusable",
                UNCORDON,
            ),
            (
                &["age=40 version=v2", "cordoned=31 version=v1"],
                0,
                "warning NodesUnusable",
                DESCRIBE,
            ),
            (&["ready", "down=5 tainted"], 0, "info NodesUnusable", ""),
            (
                &["ready", "down=31 reclaimed"],
                0,
                "error NodesUnusable",
                DESCRIBE,
            ),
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
