//! Nodes that are marked for removal, and nodes whose kubelets differ.

use std::collections::BTreeMap;

use super::out_of_service::{EXCUSE_TIMEOUT, deleting_since};
use crate::model::{Finding, Group, Node, Rank, Rule, Severity, Sign, StatusField, Waiting};
use crate::text::{agreeing, counted};
use crate::time::{Time, is_overdue, lasting};

pub fn check(group: &Group, now: Time) -> Vec<Finding> {
    let mut findings = Vec::new();
    if group.knows(StatusField::Nodes) {
        findings.extend(spot_reclaim(group));
        findings.extend(forgotten_marks(group, now));
        findings.extend(version_skew(group));
    }
    findings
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
    let (mut details, mut times, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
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
        nodes.push(node);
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
            .due_to(nodes)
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
