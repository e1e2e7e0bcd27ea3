//! Is the rollout moving, and if not, what holds it? This follows Deckhouse's update approver.

use super::disruption::{self, Cost};
use super::node_group::NodeGroup;
use super::update::Marks;
use crate::model::{ConditionType, Finding, Member, Node, Snapshot};
use crate::rules;
use crate::rules::NODE_UPDATE_TIMEOUT;
use crate::status::{Report, is_in_grace};
use crate::text::{counted, some_names};
use crate::time::{self, Time};

/// A rollout's nodes, by where they are in it.
#[derive(Default)]
struct Progress<'a> {
    approved: Vec<&'a Node>,
    waiting: Vec<&'a Node>,
    slots: usize,
}

pub fn findings(snapshot: &Snapshot, report: &Report, spec: &NodeGroup, now: Time) -> Vec<Finding> {
    let mut progress = Progress {
        slots: slots(
            &spec.rollout.max_concurrent,
            report.group.node_count() as usize,
        ),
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
    let mut blockers = Vec::from_iter(held_disruption(
        snapshot,
        report,
        spec,
        &progress.approved,
        now,
    ));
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
    rules::ROLLOUT_BLOCKED.warning(message)
}

fn names(nodes: &[&Node]) -> String {
    some_names(nodes.iter().map(|node| node.name.as_str()))
}

fn held_disruption(
    snapshot: &Snapshot,
    report: &Report,
    spec: &NodeGroup,
    approved: &[&Node],
    now: Time,
) -> Option<Finding> {
    let blocker = |node, cost| disruption::blocker(node, &spec.rollout, cost, now);
    let mut held = approved
        .iter()
        .filter(|node| blocker(node, Cost::None).is_some());
    let node = held.next()?;
    let first = blocker(node, Cost::of(node, &report.group, snapshot.all(), now))?;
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
        .extend(held.map(|node| format!("{} waits too", node.name)));
    Some(finding)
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
    let is_in_the_way = |node: &&Node| !node.is_leaving() && !Marks::of(node).approved;
    let not_ready = group
        .members
        .iter()
        .filter(|member| member.is_not_ready() && !is_in_grace(member, now));
    let sick: Vec<&Node> = not_ready
        .filter_map(Member::local_node)
        .filter(is_in_the_way)
        .collect();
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
                .command(first.describe_command()),
        );
    }
    let (desired, ready) = status.desired.zip(status.ready)?;
    let is_slow = group
        .stored()
        .true_since(&ConditionType::Scaling)
        .is_some_and(|since| now - since > NODE_UPDATE_TIMEOUT);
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
    if let Some(since) = down_since.filter(|&since| now - since > NODE_UPDATE_TIMEOUT) {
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
        return rules::ROLLOUT_IN_PROGRESS.info(message).details(details);
    };
    // No object says when one node began. So the rollout gets a node's time for each round that it has done,
    // counted from the last approval of a disruption.
    let last_approval = stored
        .condition(&ConditionType::WaitingForDisruptiveApproval)
        .and_then(|condition| condition.since());
    let finished = (group.node_count() as usize) - progress.approved.len() - progress.waiting.len();
    let rounds = i32::try_from(finished / progress.slots + 1).unwrap_or(i32::MAX);
    let allowed = NODE_UPDATE_TIMEOUT
        .max(group.time_limits.deletion)
        .checked_mul(rounds);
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
    rules::ROLLOUT_IN_PROGRESS
        .info(format!(
            "a rollout has been in progress for {age}: {counts}"
        ))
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
