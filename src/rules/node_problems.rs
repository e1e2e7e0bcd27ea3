//! Nodes that are Ready, but whose conditions or taints show that something is wrong with them.

use chrono::TimeDelta;

use super::out_of_service::EXCUSE_TIMEOUT;
use super::peers::{NEW_NODE_AGE, Peers, TaintDifference};
use super::startup::{self, SETTLING_TIME, TIME_WHILE_PODS_WAIT};
use crate::model::{
    Finding, Group, Harm, Member, MemberNode, Node, NodeCondition, Rank, Rule, Severity,
    StatusField, Taint, TaintRole, Waiting,
};
use crate::status::is_unusable;
use crate::text::{agreeing, part_of_nodes};
use crate::time::{Time, is_overdue, is_within, lasting};

/// Calico sets `NetworkUnavailable` whenever its pod stops, as it does on every node in an upgrade.
const AGENT_RESTART_TIME: TimeDelta = TimeDelta::minutes(3);

pub static NODES_UNHEALTHY: Rule = Rule {
    code: "NodesUnhealthy",
    rank: Rank::Failure,
    meaning: "Nodes are Ready, but a condition or a taint shows that they have a problem.",
    severities: &[
        (
            Severity::Error,
            "More than half of the group's nodes, or all its usable nodes, have a problem that keeps pods from \
            running, such as disk pressure, no network, or a start-up taint after the time limit.",
        ),
        (
            Severity::Warning,
            "Fewer nodes have such a problem. Or a node has a lesser problem, such as a wrong clock, or differs from \
            its peers in a condition or a new taint that we do not know.",
        ),
    ],
    remedy: "Fix the condition that is listed for each node. The agent that reports it may say more in its log.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[
        (
            SETTLING_TIME,
            "for a new node to get its network, to lose its start-up taints, and to match its peers",
        ),
        (
            TIME_WHILE_PODS_WAIT,
            "from when a new node is Ready until it must be fit for pods, if pods have long been waiting for its group",
        ),
        (
            AGENT_RESTART_TIME,
            "for a node's network or agent to come back after a restart",
        ),
        (NEW_NODE_AGE, "for which a node or a taint counts as new"),
    ],
};

pub static NODES_DIFFER: Rule = Rule {
    code: "NodesDiffer",
    rank: Rank::Note,
    meaning: "Some nodes have a taint that we do not know, and that the group's other nodes lack. Neither the nodes \
        nor the taint are known to be new, so it is probably meant to be there.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Check that somebody meant to reserve these nodes.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

struct Problem {
    text: String,
    since: Option<Time>,
    /// None for a difference that is only worth a note.
    harm: Option<Harm>,
    is_taint: bool,
}

impl Problem {
    fn as_sentence(&self) -> String {
        let subject = if self.is_taint { "A node " } else { "" };
        format!("{subject}{}", self.text)
    }
}

/// What is needed to judge one of a group's nodes.
struct Judge<'a> {
    peers: Peers<'a>,
    is_waited_for: bool,
    now: Time,
}

/// `is_waited_for` says whether pods have long been waiting for this group.
pub fn check(group: &Group, is_waited_for: bool, now: Time) -> Vec<Finding> {
    if !group.knows(StatusField::Nodes) {
        return Vec::new();
    }
    let ready = group.members.iter().filter(|member| member.is_ready());
    let in_service = ready.clone().filter(|member| !member.is_leaving());
    let nodes: Vec<&Node> = in_service.filter_map(Member::local_node).collect();
    let judge = Judge {
        peers: Peers::of(&nodes),
        is_waited_for,
        now,
    };
    let (mut unhealthy, mut differences) = (Vec::new(), Vec::new());
    for member in ready.filter(|member| !has_timed_removal(member)) {
        let (problems, notes): (Vec<Problem>, Vec<Problem>) = judge
            .problems(member)
            .into_iter()
            .partition(|problem| problem.harm.is_some());
        differences.extend(
            notes
                .iter()
                .map(|note| format!("{}: {}", member.name(), note.text)),
        );
        if !problems.is_empty() {
            unhealthy.push((member, problems));
        }
    }
    let mut findings = Vec::from_iter(nodes_unhealthy(group, unhealthy, now));
    let note = NODES_DIFFER.info("Some nodes have a taint that the group's other nodes lack");
    findings.extend(note.details(differences).with_default_remedy().if_any());
    findings
}

/// Whether the member is leaving, and the input shows since when. Other rules report a removal that takes too long.
fn has_timed_removal(member: &Member) -> bool {
    let marked_since = member.local_node().and_then(Node::leaving_since);
    member.is_leaving() && (member.is_machine_deleting() || marked_since.is_some())
}

fn nodes_unhealthy(
    group: &Group,
    mut unhealthy: Vec<(&Member, Vec<Problem>)>,
    now: Time,
) -> Option<Finding> {
    let stops_pods = |problems: &[Problem]| {
        problems
            .iter()
            .any(|problem| problem.harm == Some(Harm::StopsPods))
    };
    unhealthy.sort_by_key(|(_, problems)| !stops_pods(problems));
    let (first, first_problems) = unhealthy.first()?;
    let stopped = &unhealthy[..unhealthy.partition_point(|(_, problems)| stops_pods(problems))];
    let usable = group
        .members_with_nodes()
        .filter(|member| !is_unusable(member, now))
        .count();
    let stopped_usable = stopped
        .iter()
        .filter(|(member, _)| !is_unusable(member, now))
        .count();
    let total = group.node_count() as usize;
    let is_error = stopped.len() * 2 > total || !stopped.is_empty() && stopped_usable == usable;
    let mut message = format!(
        "{} {} a problem",
        part_of_nodes(unhealthy.len(), total),
        agreeing(unhealthy.len(), "is Ready, but has", "are Ready, but have")
    );
    if stopped.len() == unhealthy.len() {
        message += " that keeps pods from running";
    }
    let (mut details, mut times) = (Vec::new(), Vec::new());
    for (member, problems) in &unhealthy {
        for problem in problems {
            details.push(format!("{}: {}", member.name(), problem.text));
            times.extend(problem.since);
        }
    }
    let severity = if is_error {
        Severity::Error
    } else {
        Severity::Warning
    };
    let finding = NODES_UNHEALTHY
        .finding(severity, message)
        .details(details)
        .quoting(
            first_problems
                .first()
                .map(Problem::as_sentence)
                .unwrap_or_default(),
        )
        .since(times.into_iter().min())
        .due_to(unhealthy.iter().map(|(member, _)| member.local_node()))
        .command(first.describe_command());
    if first_problems.iter().all(|problem| problem.is_taint) {
        return Some(finding.remedy(
            "Find the agent or the controller that should remove the taint, and read its log. Do not remove the taint by hand, because the node may not be fit for pods.",
        ));
    }
    Some(finding)
}

impl Judge<'_> {
    fn problems(&self, member: &Member) -> Vec<Problem> {
        let mut problems = Vec::new();
        let Some(node) = member.node else {
            return problems;
        };
        for condition in node.conditions() {
            problems.extend(self.of_condition(node, condition));
        }
        if let MemberNode::Local(node) = node {
            for taint in node.taints.iter().filter(|taint| taint.repels_pods()) {
                problems.extend(self.of_taint(node, taint));
            }
        }
        // Some marks, such as Karpenter's taint, have no time. Such a mark must not hide an old condition for good.
        if member.is_leaving() {
            problems.retain(|problem| {
                !problem.is_taint && is_overdue(problem.since, EXCUSE_TIMEOUT, self.now)
            });
        }
        problems
    }

    fn is_late(&self, since: Time, node: MemberNode) -> bool {
        startup::is_late(
            since,
            node.readiness_changed(),
            self.is_waited_for,
            self.now,
        )
    }

    fn of_condition(&self, node: MemberNode, condition: &NodeCondition) -> Option<Problem> {
        // A condition such as `NetworkingReady` is False on every node until its agent has started.
        let is_part_of_start = !condition.is_true || condition.name == "NetworkUnavailable";
        let is_starting = node
            .created()
            .is_some_and(|created| !self.is_late(created, node));
        let may_be_restarting = is_within(condition.since, AGENT_RESTART_TIME, self.now);
        if is_part_of_start && (is_starting || may_be_restarting) {
            return None;
        }
        let mut text = condition.name.clone();
        if !condition.is_true || condition.harm.is_none() {
            text += if condition.is_true {
                " has been True"
            } else {
                " has been False"
            };
        }
        text += &lasting(condition.since, self.now);
        if condition.harm.is_none() {
            let changed = node.created().max(condition.since);
            let is_new = is_within(changed, SETTLING_TIME, self.now);
            if is_new || !self.peers.is_odd(condition) {
                return None;
            }
            text += ", unlike on the other nodes";
        }
        if !condition.message.is_empty() {
            text += &format!(": {}", condition.message);
        }
        Some(Problem {
            text,
            since: condition.since,
            harm: condition.harm.or(Some(Harm::Suspect)),
            is_taint: false,
        })
    }

    fn of_taint(&self, node: &Node, taint: &Taint) -> Option<Problem> {
        let mut since = taint.added.or(node.created);
        // The node controller needs a moment to remove its taints from a node that has just become Ready.
        if taint.is_built_in() {
            since = since.max(node.ready_changed);
        }
        let (text, harm) = match (taint.role, self.peers.difference(node, taint, self.now)) {
            (TaintRole::Startup, _) => (
                format!("still has the start-up taint {taint}"),
                Some(Harm::StopsPods),
            ),
            (TaintRole::Fault(harm), _) => (format!("has the taint {taint}"), Some(harm)),
            (TaintRole::Unknown, TaintDifference::Added) => (
                format!("has had the taint {taint}{}", lasting(since, self.now)),
                Some(Harm::Suspect),
            ),
            (TaintRole::Unknown, TaintDifference::New) => (
                format!("keeps the taint {taint}, which other nodes of the group lack"),
                Some(Harm::Suspect),
            ),
            (TaintRole::Unknown, TaintDifference::Old) => (format!("has the taint {taint}"), None),
            (TaintRole::Unknown, TaintDifference::None) | (TaintRole::Expected, _) => return None,
        };
        self.is_late(since?, MemberNode::Local(node))
            .then_some(Problem {
                text,
                since,
                harm,
                is_taint: true,
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};

    const WARNING: &str = "warning NodesUnhealthy";
    const ERROR: &str = "error NodesUnhealthy";

    #[test]
    fn severity_follows_the_harm_and_the_number_of_nodes() {
        for (nodes, expected) in [
            (&["ready", "ready"][..], ""),
            (&["problem=DiskPressure", "ready"], WARNING),
            (&["problem=DiskPressure", "down"], ERROR),
            (
                &["problem=DiskPressure", "problem=PIDPressure", "ready"],
                ERROR,
            ),
            (&["suspect=NTPProblem", "suspect=NTPProblem"], WARNING),
            (&["problem=DiskPressure down", "ready"], ""),
            (&["problem=DiskPressure terminating", "ready"], ""),
            (&["problem=NetworkUnavailable age=9", "ready"], ""),
            (&["problem=NetworkUnavailable age=11", "ready"], WARNING),
            (&["problem=NetworkUnavailable lasting=2"], ""),
            (&["problem=DiskPressure lasting=2"], ERROR),
            (&["problem=DiskPressure lasting=29 disrupted"], ""),
            (&["problem=DiskPressure lasting=31 disrupted"], ERROR),
            (&["problem=DiskPressure lasting=31 tainted"], ""),
        ] {
            let built = fixtures::nodes(nodes);
            assert_eq!(
                summary(check(&fixtures::group(&built), false, NOW)),
                expected,
                "{nodes:?}"
            );
        }
    }

    #[test]
    fn a_start_up_taint_has_less_time_while_pods_wait() {
        for (node, is_waited_for, expected) in [
            ("uninitialized age=9", false, ""),
            ("uninitialized age=11", false, ERROR),
            ("uninitialized age=4", true, ""),
            ("uninitialized age=6", true, ERROR),
        ] {
            let nodes = fixtures::nodes(&[node]);
            assert_eq!(
                summary(check(&fixtures::group(&nodes), is_waited_for, NOW)),
                expected,
                "{node}"
            );
        }
    }

    #[test]
    fn what_we_do_not_know_is_compared_with_the_peers() {
        // The nodes are 60 minutes old, so `odd=60` has been True since the node started.
        for (nodes, expected, expected_nodes) in [
            (&["odd=30", "odd=30", "odd=30"][..], "", ""),
            (&["odd=30", "even=60", "even=60"], WARNING, "n0"),
            (&["odd=9", "even=60", "even=60"], "", ""),
            (&["odd=60", "even=60", "even=60"], WARNING, "n0"),
            (&["odd=60", "even=30", "even=30"], WARNING, "n1 n2"),
            (&["odd=60", "even=30"], WARNING, "n1"),
            (&["odd=30", "ready"], WARNING, "n0"),
            (&["even=60", "ready", "ready"], "", ""),
            (&["taint", "taint"], "", ""),
            (&["taint=60", "taint=60"], "", ""),
            (&["taint=30", "taint=30"], WARNING, "n0 n1"),
            (&["taint age=9", "ready"], "", ""),
            (&["taint age=11", "taint age=20", "ready"], WARNING, "n0 n1"),
            (&["taint age=90", "ready"], "info NodesDiffer", "n0"),
            (&["taint age=20000", "age=30000"], "info NodesDiffer", "n0"),
        ] {
            let built = fixtures::nodes(nodes);
            let findings = check(&fixtures::group(&built), false, NOW);
            let details = findings.iter().flat_map(|finding| &finding.details);
            let named = Vec::from_iter(details.map(|line| &line[..2])).join(" ");
            assert_eq!(
                (&*summary(findings), &*named),
                (expected, expected_nodes),
                "{nodes:?}"
            );
        }
    }
}
