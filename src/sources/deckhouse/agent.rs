//! The faults of bashible, Deckhouse's agent on each node: a step that fails, or an agent that does nothing at all.

use chrono::TimeDelta;

use super::evidence::{FailedStep, INSTANCE, Instance};
use super::secrets::Checksums;
use super::update::Marks;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::model::{Finding, Group, Member, Node, Rank, Rule, Severity, Snapshot, Waiting};
use crate::rules;
use crate::rules::events::events_about;
use crate::status::Report;
use crate::text::{agreeing, counted, some_names};
use crate::time::{Time, is_overdue, lasting};

/// bashible runs every minute, but one of its steps may take several.
const AGENT_TIMEOUT: TimeDelta = TimeDelta::minutes(10);
const CHECK_AGENT: &str = "Check on the node that bashible, Deckhouse's agent, runs and can reach the API server, with `systemctl status bashible.timer` and `journalctl -u bashible`.";

pub static UPDATE_FAILING: Rule = Rule {
    code: "UpdateFailing",
    rank: Rank::Obstacle,
    meaning: "A step of bashible, Deckhouse's agent on each node, keeps failing, or bashible has stopped reporting.",
    severities: &[(
        Severity::Warning,
        "The node's Instance or its Events report the failure, or its Instance has had no heartbeat for longer than the time limit.",
    )],
    remedy: "bashible retries the step, and the rollout waits. Read its log on the node with `journalctl -u \
        bashible`.",
    needs: &[&CLUSTER_EVENT, &INSTANCE],
    waiting: Waiting::MayClear,
    time_limits: &[(
        AGENT_TIMEOUT,
        "for bashible to report again, and to ask for an update that a node needs",
    )],
};

pub fn failing_steps(snapshot: &Snapshot, group: &Group, now: Time) -> Option<Finding> {
    let failing: Vec<_> = group
        .members_with_nodes()
        .filter_map(|member| Some((member.local_node()?, failed_step(snapshot, member)?)))
        .collect();
    let (first, first_step) = failing.first()?;
    let since = failing.iter().filter_map(|(_, step)| step.since).min();
    let message = format!(
        "A step of bashible, Deckhouse's node agent, has been failing on {}{}",
        counted(failing.len(), "node"),
        lasting(since, now)
    );
    let finding = UPDATE_FAILING
        .warning(message)
        .details(
            failing
                .iter()
                .map(|(node, step)| format!("{}: {}", node.name, step.message)),
        )
        .quoting(&first_step.message)
        .due_to(failing.iter().map(|&(node, _)| node))
        .since(since);
    Some(finding.command(first.describe_command()))
}

fn failed_step(snapshot: &Snapshot, member: &Member) -> Option<FailedStep> {
    let node = member.local_node()?;
    if let Some(step) = snapshot
        .get::<Instance>(&node.name)
        .and_then(|own| own.failed_step.clone())
    {
        return Some(step);
    }
    // An Event stays for an hour after its cause is gone, so it counts only for a node that still needs an update.
    if member.up_to_date != Some(false) && !Marks::of(node).approved && node.ready {
        return None;
    }
    let events = events_about(snapshot, "Node", &node.name);
    let since_last_success = events
        .iter()
        .take_while(|event| !event.message.starts_with("finish steps update"));
    let failures: Vec<_> = since_last_success
        .filter(|event| event.reason == "BashibleStepFailed")
        .collect();
    Some(FailedStep {
        message: failures.first()?.quote(),
        since: failures.iter().filter_map(|event| event.first_time).min(),
    })
}

/// Reports the Ready nodes whose Instance says that bashible has stopped sending heartbeats.
pub fn silent(snapshot: &Snapshot, group: &Group, now: Time) -> Option<Finding> {
    snapshot.only::<Instance>()?;
    let mut silent = Vec::new();
    for node in group
        .nodes()
        .filter(|node| node.ready && !node.is_leaving())
    {
        let since = snapshot
            .get::<Instance>(&node.name)
            .and_then(|own| own.silent_since);
        if is_overdue(since, AGENT_TIMEOUT, now) {
            silent.push((node, since));
        }
    }
    let (first, _) = silent.first()?;
    let message = format!(
        "bashible, Deckhouse's node agent, has stopped reporting on {}",
        counted(silent.len(), "node")
    );
    let details = silent
        .iter()
        .map(|(node, since)| format!("{}: no heartbeat{}", node.name, lasting(*since, now)));
    let since = silent.iter().filter_map(|(_, since)| *since).min();
    Some(
        UPDATE_FAILING
            .warning(message)
            .details(details)
            .due_to(silent.iter().map(|&(node, _)| node))
            .since(since)
            .remedy(CHECK_AGENT)
            .command(first.describe_command()),
    )
}

/// Reports the outdated nodes of a group in which no node is updating or waiting for its turn.
pub fn update_never_starts(
    snapshot: &Snapshot,
    Report { group, status }: &Report,
    now: Time,
) -> Option<Finding> {
    // The Secret's last change is the latest time at which the nodes can have become outdated. Without it, a stored
    // count that is still too high shows that they have only just become so.
    let changed = snapshot.only::<Checksums>()?.changed;
    let is_new = changed.map_or(group.stored().up_to_date > status.up_to_date, |changed| {
        now - changed <= AGENT_TIMEOUT
    });
    let is_settled = |node: &&Node| is_overdue(node.created, group.time_limits.creation, now);
    let outdated = group.members.iter().filter(|member| {
        member.up_to_date == Some(false)
            && member.is_ready()
            && !member.is_leaving()
            && !member.update.is_active()
    });
    let nodes: Vec<&Node> = outdated
        .filter_map(Member::local_node)
        .filter(is_settled)
        .collect();
    let first = nodes.first()?;
    let subject = format!(
        "{} {} outdated",
        counted(nodes.len(), "node"),
        agreeing(nodes.len(), "is", "are")
    );
    if is_new {
        return Some(
            rules::ROLLOUT_IN_PROGRESS
                .info(format!("{subject}, and the rollout is about to start")),
        );
    }
    let mut finding = rules::ROLLOUT_BLOCKED
        .warning(format!("{subject}, but no node has asked for its update"))
        .details([format!(
            "Outdated: {}",
            some_names(nodes.iter().map(|node| node.name.as_str()))
        )]);
    if changed.is_none() {
        finding.details.push(
            "The input does not show when the configuration changed. A node may take a few minutes to notice a change."
                .into(),
        );
    }
    Some(
        finding
            .since(changed)
            .remedy(CHECK_AGENT)
            .command(first.describe_command()),
    )
}
