//! Problems of single nodes, other than being NotReady.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::out_of_service::{EXCUSE_TIMEOUT, deleting_since};
use crate::model::{
    Finding, Group, Member, MemberNode, Node, Rank, Rule, Severity, Sign, StatusField, Waiting,
};
use crate::status::is_unusable;
use crate::text::{agreeing, counted, part_of_nodes};
use crate::time::{Time, is_overdue, lasting};

const STARTUP_TIMEOUT: TimeDelta = TimeDelta::minutes(10);

pub fn check(group: &Group, now: Time) -> Vec<Finding> {
    let mut findings = Vec::new();
    if group.knows(StatusField::Nodes) {
        findings.extend(unhealthy(group, now));
        findings.extend(spot_reclaim(group));
        findings.extend(forgotten_marks(group, now));
        findings.extend(version_skew(group));
    }
    findings
}

pub static NODES_UNHEALTHY: Rule = Rule {
    code: "NodesUnhealthy",
    rank: Rank::Failure,
    meaning: "Nodes are Ready, but have a problem that keeps pods from running on them.",
    severities: &[
        (
            Severity::Error,
            "No usable node of the group is free of problems.",
        ),
        (
            Severity::Warning,
            "A node has memory, disk or PID pressure, no network, a node-problem-detector condition, or \
            an `uninitialized` taint after the time limit.",
        ),
    ],
    remedy: "Fix the condition that is listed for each node. If a taint is listed, do not remove it by hand: the \
        controller that set it removes it when the node is initialized.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[(
        STARTUP_TIMEOUT,
        "for a new node to get its network and to lose its `uninitialized` taints",
    )],
};

fn unhealthy(group: &Group, now: Time) -> Option<Finding> {
    let (mut unhealthy, mut details, mut times) = (Vec::new(), Vec::new(), Vec::new());
    let mut has_healthy_node = false;
    for member in group.members_with_nodes() {
        let problems = problems(member, now);
        if problems.is_empty() {
            has_healthy_node |= !is_unusable(member, now);
            continue;
        }
        unhealthy.push(member);
        for (problem, since) in problems {
            details.push(format!("{}: {problem}", member.name()));
            times.extend(since);
        }
    }
    let command = unhealthy.first()?.describe_command();
    let severity = if has_healthy_node {
        Severity::Warning
    } else {
        Severity::Error
    };
    let message = format!(
        "{} {} a problem that keeps pods from running",
        part_of_nodes(unhealthy.len(), group.node_count() as usize),
        agreeing(unhealthy.len(), "is Ready, but has", "are Ready, but have")
    );
    Some(
        NODES_UNHEALTHY
            .finding(severity, message)
            .details(details)
            .since(times.into_iter().min())
            .command(command),
    )
}

/// Returns each problem of a Ready node that is not leaving, and when the problem began.
fn problems(member: &Member, now: Time) -> Vec<(String, Option<Time>)> {
    let is_in_service = member.is_ready() && !member.local_node().is_some_and(Node::is_leaving);
    let Some(node) = member.node.filter(|_| is_in_service) else {
        return Vec::new();
    };
    let is_starting = node
        .created()
        .is_some_and(|created| now - created <= STARTUP_TIMEOUT);
    let mut problems = Vec::new();
    for problem in node.problems() {
        if is_starting && problem.condition == "NetworkUnavailable" {
            continue;
        }
        let mut text = format!("{}{}", problem.condition, lasting(problem.since, now));
        if !problem.message.is_empty() {
            text += &format!(": {}", problem.message);
        }
        problems.push((text, problem.since));
    }
    if let MemberNode::Local(node) = node
        && is_overdue(node.created, STARTUP_TIMEOUT, now)
    {
        for taint in node
            .taints
            .iter()
            .filter(|taint| taint.key.ends_with("/uninitialized"))
        {
            problems.push((format!("still has the taint {}", taint.key), node.created));
        }
    }
    problems
}

pub static SPOT_RECLAIM: Rule = Rule {
    code: "SpotReclaim",
    rank: Rank::Obstacle,
    meaning: "The cloud is reclaiming spot or preemptible nodes.",
    severities: &[
        (
            Severity::Warning,
            "Several nodes, and more than half of the group, are being reclaimed.",
        ),
        (Severity::Info, "Fewer nodes are being reclaimed."),
    ],
    remedy: "The nodes are replaced if the cloud has capacity. To lose fewer at once, use more instance types \
        or zones.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[],
};

fn spot_reclaim(group: &Group) -> Option<Finding> {
    let reclaimed = group.node_names(|member| member.local_node().is_some_and(Node::is_reclaimed));
    if reclaimed.is_empty() {
        return None;
    }
    let total = group.node_count() as usize;
    let severity = if reclaimed.len() > 1 && reclaimed.len() * 2 > total {
        Severity::Warning
    } else {
        Severity::Info
    };
    let message = format!(
        "The cloud is reclaiming {} of {}",
        reclaimed.len(),
        counted(total, "node")
    );
    Some(
        SPOT_RECLAIM
            .finding(severity, message)
            .details(reclaimed)
            .with_default_remedy(),
    )
}

pub static LEFT_BEHIND: Rule = Rule {
    code: "LeftBehind",
    rank: Rank::Inconsistency,
    meaning: "A controller or the cloud has marked a node for removal, but the node is still there and accepts no \
        pods.",
    severities: &[(
        Severity::Warning,
        "The mark, or the cordon that came with it, is older than the time limit.",
    )],
    remedy: "Read the log of the controller that is named. If it is cluster-autoscaler, a restart makes it remove its taints.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[(
        EXCUSE_TIMEOUT,
        "from the mark until the machine is being deleted",
    )],
};

fn forgotten_marks(group: &Group, now: Time) -> Option<Finding> {
    let (mut details, mut times) = (Vec::new(), Vec::new());
    for member in &group.members {
        let is_deleting = member.is_machine_deleting() || deleting_since(member).is_some();
        let Some(node) = member.local_node().filter(|_| !is_deleting) else {
            continue;
        };
        let Some(mark) = node.marks.iter().find(|mark| mark.meaning.is_removal()) else {
            continue;
        };
        let since = node.leaving_since();
        if !is_overdue(since, EXCUSE_TIMEOUT, now) {
            continue;
        }
        let mut line = format!(
            "{}: marked by {}{}",
            node.name,
            mark.controller,
            lasting(since, now)
        );
        if let Sign::Taint(key) = mark.sign {
            line += &format!(", with the taint {key}");
        }
        details.push(line);
        times.extend(since);
    }
    let since = times.into_iter().min()?;
    let message = format!(
        "{} {} marked for removal, but {} not been removed",
        counted(details.len(), "node"),
        agreeing(details.len(), "is", "are"),
        agreeing(details.len(), "has", "have")
    );
    Some(
        LEFT_BEHIND
            .warning(message)
            .details(details)
            .since(Some(since)),
    )
}

pub static VERSION_SKEW: Rule = Rule {
    code: "VersionSkew",
    rank: Rank::Progress,
    meaning: "The group's nodes run different versions of the kubelet.",
    severities: &[
        (
            Severity::Warning,
            "The oldest and the newest are two or more minor versions apart.",
        ),
        (
            Severity::Info,
            "They are less far apart, as in any upgrade.",
        ),
    ],
    remedy: "Update the oldest nodes, one at a time, before you next upgrade the control plane.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

fn version_skew(group: &Group) -> Option<Finding> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for node in group.members.iter().filter_map(|member| member.node) {
        if !node.kubelet_version().is_empty() {
            *counts.entry(node.kubelet_version()).or_default() += 1;
        }
    }
    if counts.len() < 2 {
        return None;
    }
    let minors = counts
        .keys()
        .filter_map(|version| version.split('.').nth(1)?.parse::<u32>().ok());
    let spread = minors.clone().max().unwrap_or(0) - minors.min().unwrap_or(0);
    let finding = if spread < 2 {
        VERSION_SKEW.info(format!(
            "The group's nodes run {} different versions of the kubelet",
            counts.len()
        ))
    } else {
        VERSION_SKEW.warning(format!(
            "The group's kubelets are {spread} minor versions apart"
        ))
    };
    Some(
        finding.details(
            counts
                .iter()
                .map(|(version, &nodes)| format!("{version}: {}", counted(nodes, "node"))),
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};

    #[test]
    fn what_is_reported_about_nodes() {
        for (nodes, expected) in [
            (&["ready", "ready"][..], ""),
            (&["problem=DiskPressure", "ready"], "warning NodesUnhealthy"),
            (&["problem=DiskPressure", "down"], "error NodesUnhealthy"),
            (&["problem=DiskPressure down", "ready"], ""),
            (&["problem=DiskPressure terminating", "ready"], ""),
            (&["problem=NetworkUnavailable age=9", "ready"], ""),
            (
                &["problem=NetworkUnavailable age=11", "ready"],
                "warning NodesUnhealthy",
            ),
            (&["uninitialized age=9"], ""),
            (&["uninitialized age=11"], "error NodesUnhealthy"),
            (&["reclaimed", "ready"], "info SpotReclaim"),
            (&["reclaimed", "reclaimed", "ready"], "warning SpotReclaim"),
            (
                &["reclaimed cordoned=31"],
                "info SpotReclaim, warning LeftBehind",
            ),
            (&["tainted=29"], ""),
            (&["tainted=31"], "warning LeftBehind"),
            (&["version=v1.30.1", "version=v1.30.1", "ready"], ""),
            (&["version=v1.30.1", "version=v1.31.0"], "info VersionSkew"),
            (
                &["version=v1.29.9", "version=v1.31.0"],
                "warning VersionSkew",
            ),
            (&["version=dev", "version=v1.31.0"], "info VersionSkew"),
        ] {
            let built = fixtures::nodes(nodes);
            assert_eq!(
                summary(check(&fixtures::group(&built), NOW)),
                expected,
                "{nodes:?}"
            );
        }
    }
}
