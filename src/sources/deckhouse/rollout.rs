//! Whether a rollout is moving, and what blocks it if not. The checks follow the logic of Deckhouse's update approver.

use super::disruption::{self, Cost};
use super::node_group::NodeGroup;
use super::update::Marks;
use super::{agent, windows};
use crate::model::{ConditionType, Finding, Member, Node, Snapshot};
use crate::rules;
use crate::rules::NODE_UPDATE_TIMEOUT;
use crate::status::{Report, is_in_grace};
use crate::text::{agreeing, counted, some_names};
use crate::time::{self, Time};

/// The nodes of a rollout that have not finished.
#[derive(Default)]
struct Progress<'a> {
    approved: Vec<&'a Node>,
    waiting: Vec<&'a Node>,
    /// How many nodes may update at once.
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
        return Vec::from_iter(agent::update_never_starts(snapshot, report, now));
    }
    if progress.slots == 0 && !progress.waiting.is_empty() {
        let message = format!(
            "{} cannot start updating, because spec.update.maxConcurrent is 0",
            counted(progress.waiting.len(), "node")
        );
        let remedy =
            "Find out who stopped the group's updates, and why, before you raise maxConcurrent.";
        return vec![
            blocked(message)
                .details([format!("Waiting: {}", names(&progress.waiting))])
                .remedy(remedy),
        ];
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
        let queue = counted(progress.waiting.len(), "other node");
        cause.details.push(format!(
            "{queue} cannot start updating until this one is done (maxConcurrent is {})",
            progress.slots
        ));
    }
    if blockers.is_empty() {
        let mut finding = in_progress(report, &progress, now);
        if progress
            .approved
            .iter()
            .any(|node| Marks::of(node).awaits_disruption())
        {
            finding
                .details
                .extend(windows::notes(&spec.rollout.windows));
        }
        blockers.push(finding);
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
    let all_held = std::iter::once(node).chain(held.clone());
    let mut finding = first.since(since).due_to(all_held.copied());
    if let Some(since) = since {
        finding.details.push(format!(
            "The group has been waiting for an approval for at least {}",
            time::age(since, now)
        ));
    }
    finding
        .details
        .extend(held.map(|node| format!("{} is waiting too", node.name)));
    Some(finding)
}

/// Even if `maxConcurrent` allows another update, Deckhouse approves a Ready node only while every node of the group
/// is Ready and no desired node is missing.
fn held_approval(
    Report { group, status }: &Report,
    progress: &Progress,
    now: Time,
) -> Option<Finding> {
    // Deckhouse approves a waiting node that is not Ready regardless, so such a rollout is not blocked.
    if progress.waiting.is_empty() || progress.waiting.iter().any(|node| !node.ready) {
        return None;
    }
    let queue = format!(
        "{} cannot start updating",
        counted(progress.waiting.len(), "node")
    );
    let waiting = [format!("Waiting: {}", names(&progress.waiting))];
    let is_in_the_way = |node: &&Node| !node.is_leaving() && !Marks::of(node).approved;
    let not_ready = group
        .members
        .iter()
        .filter(|member| member.is_not_ready() && !is_in_grace(member, now));
    let unready: Vec<&Node> = not_ready
        .filter_map(Member::local_node)
        .filter(is_in_the_way)
        .collect();
    if let Some(first) = unready.first() {
        let finding = blocked(format!(
            "{queue} until every node of the group is Ready, and {} {} not",
            names(&unready),
            agreeing(unready.len(), "is", "are")
        ))
        .details(waiting);
        return Some(
            finding
                .due_to(unready.iter().copied())
                .since(first.ready_changed)
                .remedy(format!(
                    "Repair {}. The rollout then continues by itself.",
                    first.name
                ))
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
            "{queue} while only {ready} of {desired} desired nodes are Ready"
        ))
        .details(waiting)
        .remedy(
            "Fix what keeps the missing nodes from joining. The rollout then continues by itself.",
        ),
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
        .map(|node| format!("Updating: {}", node.name));
    let stuck = |message, since| {
        blocked(message)
            .details(details.clone())
            .since(since)
            .remedy("Read the log of bashible, Deckhouse's agent, on the node with `journalctl -u bashible`.")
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
                "A node that is updating has been NotReady for {} ({counts})",
                time::age(since, now)
            ),
            Some(since),
        );
    }
    let stored = group.stored();
    let Some(started) = stored.true_since(&ConditionType::Updating) else {
        let message =
            format!("A rollout is in progress ({counts}). The input does not show when it began");
        return rules::ROLLOUT_IN_PROGRESS.info(message).details(details);
    };
    // No object records when a single node began to update. So the rollout may take one time limit for each round
    // of nodes, counted from the last approval of a disruption. With 4 nodes done and maxConcurrent 2, that is 3 limits.
    let last_approval = stored
        .condition(&ConditionType::WaitingForDisruptiveApproval)
        .and_then(|condition| condition.since());
    let finished = (group.node_count() as usize) - progress.approved.len() - progress.waiting.len();
    let rounds = i32::try_from(finished / progress.slots.max(1) + 1).unwrap_or(i32::MAX);
    let allowed = NODE_UPDATE_TIMEOUT
        .max(group.time_limits.deletion)
        .checked_mul(rounds);
    let age = time::age(started, now);
    if allowed.is_some_and(|allowed| now - last_approval.unwrap_or(started).max(started) > allowed)
    {
        return stuck(
            format!(
                "The rollout has been running for at least {age}, which is too long for its progress ({counts})"
            ),
            Some(started),
        );
    }
    rules::ROLLOUT_IN_PROGRESS
        .info(format!(
            "A rollout has been in progress for {age} ({counts})"
        ))
        .details(details)
        .since(Some(started))
}

/// Returns how many nodes may update at once. A percentage is rounded down, but never to 0.
fn slots(max_concurrent: &str, nodes: usize) -> usize {
    let slots = match max_concurrent.strip_suffix('%') {
        Some(percent) => percent
            .parse()
            .map(|percent: usize| (nodes.saturating_mul(percent) / 100).max(1)),
        None => max_concurrent.parse(),
    };
    slots.unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::decode::{Dialect, Json};
    use crate::model::Storage;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::sources::deckhouse::node_group::decode;
    use crate::status::report;

    #[test]
    fn only_the_number_0_stops_all_updates() {
        let found = ["0", "0%", "10%", "50%", "3", "many"].map(|setting| slots(setting, 5));
        assert_eq!(found, [0, 1, 1, 2, 3, 1]);
    }

    #[test]
    fn when_a_rollout_of_two_nodes_is_blocked() {
        const WAITING: &str = "waiting-for-approval";
        for (nodes, marks, minutes, expected) in [
            (["ready", "ready"], ["", ""], 10, ""),
            (
                ["ready", "ready"],
                ["approved", WAITING],
                30,
                "info RolloutInProgress",
            ),
            (
                ["ready", "ready"],
                ["approved", WAITING],
                31,
                "warning RolloutBlocked",
            ),
            (
                ["ready", "ready"],
                ["approved", ""],
                31,
                "info RolloutInProgress",
            ),
            (
                ["down=31", "ready"],
                ["approved", ""],
                31,
                "warning RolloutBlocked",
            ),
            (
                ["ready", "down"],
                [WAITING, ""],
                1,
                "warning RolloutBlocked",
            ),
            (["ready", "new"], [WAITING, ""], 1, "info RolloutInProgress"),
            (["down", "down"], [WAITING, ""], 1, "info RolloutInProgress"),
        ] {
            let mut built = fixtures::nodes(&nodes);
            for (node, mark) in built
                .iter_mut()
                .zip(marks)
                .filter(|(_, mark)| !mark.is_empty())
            {
                node.annotations = [(format!("update.node.deckhouse.io/{mark}"), "")]
                    .into_iter()
                    .collect();
            }
            let since = fixtures::minutes_ago(minutes).map(time::format);
            let stored = fixtures::status_map(&json!({"conditions": [{"type": "Updating", "status": "True", "lastTransitionTime": since}]}).to_string());
            let mut group = fixtures::group(&built);
            group.storage = Storage::ConfigMap(Some(&stored));
            let spec = br#"{"metadata": {"name": "pool"}, "spec": {"nodeType": "Static"}}"#;
            let spec = decode(&Json::new(spec, Dialect::Json)).unwrap().unwrap();
            let found = findings(
                &Snapshot::default(),
                &report(group, NOW),
                spec.value().unwrap(),
                NOW,
            );
            assert_eq!(summary(found), expected, "{nodes:?} {marks:?} {minutes}");
        }
    }
}
