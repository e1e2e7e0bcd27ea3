//! Nodes that are Ready and still of no use, or that something has marked.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use crate::model::Rank;
use crate::model::Rule;
use crate::model::Waiting;
use crate::model::{Finding, Group, Node, Severity, StatusField};
use crate::model::{Member, MemberNode};
use crate::status::is_unusable;
use crate::text::counted;
use crate::time::{Time, is_overdue, lasting};

/// How long a new node may take to get its network and its cloud's labels.
const STARTUP_TIMEOUT: TimeDelta = TimeDelta::minutes(10);
const AUTOSCALER_TAINT_TIMEOUT: TimeDelta = TimeDelta::minutes(30);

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
    remedy: "Fix what the condition names. Do not remove a taint by hand: the controller that set it removes \
        it when the node is initialized.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[(
        STARTUP_TIMEOUT,
        "for a new node to get its network and to lose its `uninitialized` taints",
    )],
};

pub static SPOT_RECLAIM: Rule = Rule {
    code: "SpotReclaim",
    rank: Rank::Obstacle,
    meaning: "The cloud is reclaiming spot or preemptible nodes.",
    severities: &[
        (
            Severity::Warning,
            "At least half of the group's nodes are being reclaimed.",
        ),
        (Severity::Info, "Fewer than half are being reclaimed."),
    ],
    remedy: "The nodes are replaced if the cloud has capacity. To lose fewer at once, use more instance types \
        or zones.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[],
};

pub static LEFT_BEHIND: Rule = Rule {
    code: "LeftBehind",
    rank: Rank::Inconsistency,
    meaning: "cluster-autoscaler has tainted a node for removal, but has not removed it. The node accepts no \
        pods.",
    severities: &[(Severity::Warning, "The taint is older than the time limit.")],
    remedy: "Read the log of cluster-autoscaler. It removes its own taints when it restarts.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[(
        AUTOSCALER_TAINT_TIMEOUT,
        "from the taint until the machine is being deleted",
    )],
};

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

pub fn findings(group: &Group, now: Time) -> Vec<Finding> {
    if !group.knows(StatusField::Nodes) {
        return Vec::new();
    }
    [
        unhealthy(group, now),
        spot_reclaim(group),
        forgotten_taints(group, now),
        version_skew(group),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Each with the time at which it began.
fn problems(node: MemberNode, now: Time) -> Vec<(String, Option<Time>)> {
    let is_starting = node
        .created()
        .is_some_and(|created| now - created <= STARTUP_TIMEOUT);
    let mut problems = Vec::new();
    for problem in node
        .problems()
        .iter()
        .filter(|problem| !is_starting || problem.condition != "NetworkUnavailable")
    {
        let text = format!("{}{}", problem.condition, lasting(problem.since, now));
        problems.push((
            if problem.message.is_empty() {
                text
            } else {
                format!("{text}: {}", problem.message)
            },
            problem.since,
        ));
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

fn unhealthy(group: &Group, now: Time) -> Option<Finding> {
    let (mut sick, mut details, mut times, mut has_sound_node) =
        (Vec::new(), Vec::new(), Vec::new(), false);
    for member in group.members_with_nodes() {
        let problems = match member.node {
            Some(node)
                if member.is_ready() && !member.local_node().is_some_and(Node::is_leaving) =>
            {
                problems(node, now)
            }
            _ => Vec::new(),
        };
        if problems.is_empty() {
            has_sound_node |= !is_unusable(member, now);
            continue;
        }
        sick.push(member);
        for (problem, since) in problems {
            details.push(format!("{}: {problem}", member.name()));
            times.extend(since);
        }
    }
    let command = sick.first()?.describe_command();
    let severity = if has_sound_node {
        Severity::Warning
    } else {
        Severity::Error
    };
    let message = format!(
        "{} of {} Ready, but unfit for pods",
        sick.len(),
        counted(group.node_count() as usize, "node")
    );
    let finding = NODES_UNHEALTHY
        .finding(severity, message)
        .details(details)
        .since(times.into_iter().min());
    Some(finding.remedy("Repair what the condition names. Leave a taint to the controller that it is named after, which lifts it when the node is fit.").command(command))
}

fn spot_reclaim(group: &Group) -> Option<Finding> {
    let reclaimed = group.node_names(|member| member.local_node().is_some_and(Node::is_reclaimed));
    let severity = if reclaimed.len() * 2 >= (group.node_count() as usize) {
        Severity::Warning
    } else {
        Severity::Info
    };
    let message = format!(
        "the cloud is taking back {} of {}",
        reclaimed.len(),
        counted(group.node_count() as usize, "node")
    );
    SPOT_RECLAIM.finding(severity, message)
        .details(reclaimed)
        .remedy("They are replaced if the cloud has room. Spread the load over more instance types or zones.")
        .if_any()
}

fn forgotten_taints(group: &Group, now: Time) -> Option<Finding> {
    let (mut details, mut times) = (Vec::new(), Vec::new());
    for node in group
        .members
        .iter()
        .filter(|member| !member.is_machine_deleting())
        .filter_map(Member::local_node)
    {
        let Some(since) = node
            .to_be_deleted_since()
            .filter(|&since| now - since > AUTOSCALER_TAINT_TIMEOUT)
        else {
            continue;
        };
        {
            details.push(format!(
                "{}: tainted{}",
                node.name,
                lasting(Some(since), now)
            ));
            times.push(since);
        }
    }
    LEFT_BEHIND.warning(format!("nodes have the taint {}, but nothing removes them", Node::TO_BE_DELETED_TAINT))
        .details(details)
        .since(times.into_iter().min())
        .remedy("They take no pods. Read cluster-autoscaler's log; it lifts its own taints when it restarts.")
        .if_any()
}

fn version_skew(group: &Group) -> Option<Finding> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for node in group
        .members
        .iter()
        .filter_map(|member| member.node)
        .filter(|node| !node.kubelet_version().is_empty())
    {
        *counts.entry(node.kubelet_version()).or_default() += 1;
    }
    if counts.len() < 2 {
        return None;
    }
    let minors: Vec<u32> = counts
        .keys()
        .filter_map(|version| version.split('.').nth(1)?.parse().ok())
        .collect();
    let spread = minors
        .iter()
        .max()
        .zip(minors.iter().min())
        .map_or(0, |(newest, oldest)| newest - oldest);
    let details = counts
        .iter()
        .map(|(version, &nodes)| format!("{version}: {}", counted(nodes, "node")));
    if spread < 2 {
        return Some(
            VERSION_SKEW
                .info("its kubelets have different versions")
                .details(details),
        );
    }
    let finding = VERSION_SKEW.warning(format!("its kubelets are {spread} minor versions apart"));
    Some(finding.details(details).remedy(
        "Update the oldest nodes, one at a time, before the next upgrade of the control plane.",
    ))
}
