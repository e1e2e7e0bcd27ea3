//! Is the rollout moving, and if not, what holds it? This follows Deckhouse's update approver.

use chrono::TimeDelta;

use super::node_group::{GROUP_LABEL, NodeGroup, Rollout};
use super::update::{Approval, Marks};
use super::windows;
use crate::model::{Code, ConditionType, Finding, Node};
use crate::status::{Report, is_in_grace};
use crate::text::{counted, shell_word, some_names};
use crate::time::{self, Time};

/// For one node: the 10 minutes of a drain, and the 20 after which Deckhouse's own alert fires.
const NODE_TIMEOUT: TimeDelta = TimeDelta::minutes(30);

/// A rollout's nodes, by where they are in it.
#[derive(Default)]
struct Progress<'a> {
    approved: Vec<&'a Node>,
    waiting: Vec<&'a Node>,
    slots: usize,
}

pub fn findings(report: &Report, spec: &NodeGroup, now: Time) -> Vec<Finding> {
    let mut progress = Progress {
        slots: slots(&spec.rollout.max_concurrent, report.group.members.len()),
        ..Progress::default()
    };
    for node in report.group.nodes() {
        let marks = Marks::of(node);
        if marks.approved || marks.awaits_disruption() {
            progress.approved.push(node);
        } else if marks.waiting_for_approval {
            progress.waiting.push(node);
        }
    }
    if progress.approved.is_empty() && progress.waiting.is_empty() {
        return Vec::new();
    }
    let mut blockers = Vec::from_iter(held_disruption(report, spec, &progress.approved, now));
    if progress.approved.len() < progress.slots {
        blockers.extend(held_approval(report, &progress, now));
    } else if let (Some(cause), false) = (blockers.first_mut(), progress.waiting.is_empty()) {
        let queue = counted(progress.waiting.len(), "node");
        cause.details.push(format!(
            "behind it, {queue} cannot start updating (maxConcurrent is {})",
            progress.slots
        ));
    }
    if blockers.is_empty() {
        blockers.push(in_progress(report, &progress, now));
    }
    blockers
}

fn blocked(message: String) -> Finding {
    Finding::warning(Code::RolloutBlocked, message)
}

fn names(nodes: &[&Node]) -> String {
    some_names(nodes.iter().map(|node| node.name.as_str()))
}

fn held_disruption(
    report: &Report,
    spec: &NodeGroup,
    approved: &[&Node],
    now: Time,
) -> Option<Finding> {
    let mut held = approved
        .iter()
        .filter_map(|node| Some((node, disruption_blocker(node, &spec.rollout, now)?)));
    let (_, first) = held.next()?;
    let since = report
        .group
        .stored()
        .true_since(&ConditionType::WaitingForDisruptiveApproval);
    let mut finding = first.since(since);
    if let Some(since) = since {
        finding.details.push(format!(
            "a node has waited for at least {}",
            time::age(since, now)
        ));
    }
    finding
        .details
        .extend(held.map(|(node, _)| format!("{} waits too", node.name)));
    Some(finding)
}

/// In the order of the approver's own tests.
fn disruption_blocker(node: &Node, rollout: &Rollout, now: Time) -> Option<Finding> {
    let (marks, name) = (Marks::of(node), &node.name);
    let wants_disruption = marks.disruption_required || marks.rolling_update;
    if !wants_disruption || marks.disruption_approved || marks.draining_for_update {
        return None;
    }
    if rollout.approval == Approval::Manual {
        let finding = blocked(format!(
            "{name} waits for a person to approve its disruption (approvalMode is Manual)"
        ));
        return Some(with_approval(
            finding,
            "Approve it when the node may be restarted.",
            node,
            rollout,
        ));
    }
    if let Some(closed) = windows::why_closed(&rollout.windows, now) {
        let finding = blocked(format!(
            "{name} waits for a disruption window: {} UTC",
            windows::describe(&rollout.windows)
        ))
        .details(closed);
        if rollout.approval == Approval::RollingUpdate {
            return Some(
                finding.remedy(
                    "Its machine is replaced inside the window. Wait, or change the window.",
                ),
            );
        }
        return Some(with_approval(
            finding,
            "Wait for the window, or approve it by hand.",
            node,
            rollout,
        ));
    }
    if rollout.approval == Approval::Automatic
        && rollout.drains
        && node.cordoned
        && !marks.drained_for_update
    {
        let finding = blocked(format!(
            "{name} is cordoned, and Deckhouse approves no disruption of a node that it did not drain itself"
        ));
        let remedy =
            "Uncordon it once you know why it was cordoned. Deckhouse then drains it and goes on.";
        return Some(
            finding
                .remedy(remedy)
                .command(format!("kubectl uncordon {}", shell_word(name))),
        );
    }
    None
}

/// The annotation means "this node has been drained", and bashible restarts the node on seeing it.
fn with_approval(finding: Finding, remedy: &str, node: &Node, rollout: &Rollout) -> Finding {
    let (marks, name) = (Marks::of(node), shell_word(&node.name));
    let approve =
        format!("kubectl annotate node {name} update.node.deckhouse.io/disruption-approved=");
    let is_control_plane =
        node.is_control_plane() || node.labels.get(GROUP_LABEL) == Some("master");
    let needs_drain = rollout.drains && !is_control_plane && !(marks.drained && node.cordoned);
    // Deckhouse uncordons only what it has drained itself.
    let stays_cordoned = needs_drain || node.cordoned && !marks.drained_for_update;
    let remedy = if stays_cordoned {
        format!("{remedy} When its update has finished, run `kubectl uncordon {name}`.")
    } else {
        remedy.into()
    };
    if needs_drain {
        return finding.remedy(remedy).command(format!(
            "kubectl drain {name} --ignore-daemonsets --delete-emptydir-data && {approve}"
        ));
    }
    finding.remedy(remedy).command(approve)
}

/// With a slot free, a Ready node is approved only while every node is Ready and none is still to come.
fn held_approval(
    Report { group, status }: &Report,
    progress: &Progress,
    now: Time,
) -> Option<Finding> {
    // A waiting node that is not Ready is approved first, whatever else holds.
    if progress.waiting.is_empty() || progress.waiting.iter().any(|node| !node.ready) {
        return None;
    }
    let queue = format!(
        "{} cannot start updating",
        counted(progress.waiting.len(), "node")
    );
    let waiting = [format!("waiting: {}", names(&progress.waiting))];
    let is_in_the_way = |node: &&Node| {
        !node.ready && !is_in_grace(node, now) && !node.is_leaving() && !Marks::of(node).approved
    };
    let sick: Vec<&Node> = group.nodes().filter(is_in_the_way).collect();
    if let Some(first) = sick.first() {
        let finding = blocked(format!(
            "{queue} until every node is Ready; not Ready: {}",
            names(&sick)
        ))
        .details(waiting);
        return Some(
            finding
                .since(first.ready_changed)
                .remedy("Repair that node.")
                .command(format!("kubectl describe node {}", shell_word(&first.name))),
        );
    }
    let (desired, ready) = status.desired.zip(status.ready)?;
    let is_slow = group
        .stored()
        .true_since(&ConditionType::Scaling)
        .is_some_and(|since| now - since > NODE_TIMEOUT);
    if desired <= ready || group.failures.is_empty() && !is_slow {
        return None;
    }
    Some(
        blocked(format!(
            "{queue} while desired ({desired}) is above ready ({ready})"
        ))
        .details(waiting)
        .remedy("Clear what holds the scale-up."),
    )
}

fn in_progress(Report { group, status }: &Report, progress: &Progress, now: Time) -> Finding {
    let mut counts = format!(
        "{} updating, {} waiting",
        progress.approved.len(),
        progress.waiting.len()
    );
    if let Some(done) = status.up_to_date {
        counts = format!("{done} up to date, {counts}");
    }
    let details = progress
        .approved
        .iter()
        .map(|node| format!("updating: {}", node.name));
    let stuck = |message, since| {
        blocked(message)
            .details(details.clone())
            .since(since)
            .remedy("Read bashible's log on the node: journalctl -u bashible.")
    };
    let down_since = progress
        .approved
        .iter()
        .filter(|node| !node.ready)
        .filter_map(|node| node.ready_changed)
        .min();
    if let Some(since) = down_since.filter(|&since| now - since > NODE_TIMEOUT) {
        return stuck(
            format!(
                "a node that is updating has been NotReady for {}: {counts}",
                time::age(since, now)
            ),
            Some(since),
        );
    }
    let stored = group.stored();
    let Some(started) = stored.true_since(&ConditionType::Updating) else {
        let message =
            format!("a rollout is in progress, and the input does not tell for how long: {counts}");
        return Finding::info(Code::RolloutInProgress, message).details(details);
    };
    // No object says when one node began. So the rollout gets a node's time for each round that it has done,
    // counted from the last approval of a disruption.
    let last_approval = stored
        .condition(&ConditionType::WaitingForDisruptiveApproval)
        .and_then(|condition| condition.since());
    let finished = group.members.len() - progress.approved.len() - progress.waiting.len();
    let rounds = i32::try_from(finished / progress.slots + 1).unwrap_or(i32::MAX);
    let allowed = NODE_TIMEOUT.max(group.drain_timeout).checked_mul(rounds);
    let age = time::age(started, now);
    if allowed.is_some_and(|allowed| now - last_approval.unwrap_or(started).max(started) > allowed)
    {
        return stuck(
            format!(
                "the rollout has run for at least {age}, which is too long for what it has done: {counts}"
            ),
            Some(started),
        );
    }
    Finding::info(
        Code::RolloutInProgress,
        format!("a rollout has been in progress for {age}: {counts}"),
    )
    .details(details)
    .since(Some(started))
}

/// A percentage is rounded down, but one node may always update.
fn slots(max_concurrent: &str, nodes: usize) -> usize {
    let slots = match max_concurrent.strip_suffix('%') {
        Some(percent) => percent
            .parse()
            .map(|percent: usize| nodes.saturating_mul(percent) / 100),
        None => max_concurrent.parse(),
    };
    slots.unwrap_or(1).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW};

    #[test]
    fn the_command_for_a_node_that_needs_a_disruption() {
        use Approval::{Automatic, Manual, RollingUpdate};
        const APPROVE: &str =
            "kubectl annotate node n0 update.node.deckhouse.io/disruption-approved=";
        let drain_and_approve =
            format!("kubectl drain n0 --ignore-daemonsets --delete-emptydir-data && {APPROVE}");
        for (node, annotation, approval, drains, expected) in [
            (
                "ready",
                ("approved", ""),
                Manual,
                true,
                Some(drain_and_approve.as_str()),
            ),
            (
                "cordoned",
                ("approved", ""),
                Manual,
                true,
                Some(&drain_and_approve),
            ),
            (
                "ready",
                ("drained", "user"),
                Manual,
                true,
                Some(&drain_and_approve),
            ),
            (
                "cordoned",
                ("draining", "user"),
                Manual,
                true,
                Some(&drain_and_approve),
            ),
            ("cordoned", ("drained", "user"), Manual, true, Some(APPROVE)),
            (
                "control-plane",
                ("approved", ""),
                Manual,
                true,
                Some(APPROVE),
            ),
            ("ready", ("approved", ""), Manual, false, Some(APPROVE)),
            ("ready", ("disruption-approved", ""), Manual, true, None),
            ("ready", ("approved", ""), Automatic, true, None),
            ("cordoned", ("draining", "bashible"), Automatic, true, None),
            ("cordoned", ("drained", "bashible"), Automatic, true, None),
            (
                "cordoned",
                ("drained", "user"),
                Automatic,
                true,
                Some("kubectl uncordon n0"),
            ),
            ("cordoned", ("approved", ""), Automatic, false, None),
            (
                "cordoned",
                ("rolling-update", ""),
                RollingUpdate,
                true,
                None,
            ),
        ] {
            let mut built = fixtures::nodes(&[node]).remove(0);
            let marks = [annotation, ("disruption-required", "")];
            built.annotations = marks
                .map(|(key, value)| (format!("update.node.deckhouse.io/{key}"), value))
                .into_iter()
                .collect();
            let rollout = Rollout {
                max_concurrent: "1".into(),
                approval,
                drains,
                windows: Vec::new(),
            };
            let command =
                disruption_blocker(&built, &rollout, NOW).and_then(|finding| finding.command);
            assert_eq!(
                command.as_deref(),
                expected,
                "{node} {annotation:?} {approval:?}"
            );
        }
    }
}
