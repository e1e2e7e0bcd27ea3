//! Where is the scale-up stuck, and why won't this node go?

use std::collections::HashSet;

use chrono::TimeDelta;

use crate::failure::unwrapped;
use crate::model::{Code, ConditionType, Finding, Group, Instance, State, StatusField};
use crate::status::Report;
use crate::text::{counted, shell_word};
use crate::time::{self, Time, lasting};

/// Deckhouse's timeouts, which serve as a fair measure for the other sources too.
const CREATION_TIMEOUT: TimeDelta = TimeDelta::minutes(20);
const DRAIN_TIMEOUT: TimeDelta = TimeDelta::minutes(10);

pub fn findings(report: &Report, now: Time) -> Vec<Finding> {
    [
        growing(report, now),
        at_max(report),
        leaving(&report.group, now),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Oldest first.
fn in_state<'a>(group: &'a Group, state: State) -> Vec<&'a Instance<'a>> {
    let mut instances: Vec<_> = group
        .instances
        .iter()
        .filter(|instance| instance.state == state)
        .collect();
    instances.sort_by_key(|instance| (instance.since.is_none(), instance.since));
    instances
}

fn describe(instance: &Instance, doing: &str, now: Time) -> String {
    let description = format!("{}: {doing}{}", instance.name, lasting(instance.since, now));
    match &instance.error {
        Some(error) => format!("{description}: {}", unwrapped(&error.description)),
        None => description,
    }
}

fn is_overdue(since: Option<Time>, timeout: TimeDelta, now: Time) -> bool {
    since.is_some_and(|since| now - since > timeout)
}

fn growing(Report { group, status }: &Report, now: Time) -> Option<Finding> {
    if status.nodes.is_none() || status.condition(&ConditionType::Scaling)?.holds() == Some(false) {
        return None;
    }
    let pending = in_state(group, State::Creating);
    let not_created = usize::try_from(status.desired.unwrap_or(0) - status.instances?).unwrap_or(0);
    // A failure that the status lists has a finding of its own.
    let listed: HashSet<&str> = group
        .failures
        .iter()
        .map(|failure| failure.name.as_str())
        .collect();
    let (failed, unexplained): (Vec<&Instance>, Vec<&Instance>) = pending
        .iter()
        .partition(|instance| instance.error.is_some() && listed.contains(&*instance.name));

    let mut details: Vec<String> = unexplained
        .iter()
        .map(|instance| describe(instance, "pending", now))
        .collect();
    for instance in failed {
        details.push(format!(
            "{}: pending{}",
            instance.name,
            lasting(instance.since, now)
        ));
    }
    if not_created > 0 {
        details.push(format!(
            "{} not created yet",
            counted(not_created, "machine")
        ));
    }
    let mut message = format!(
        "{} still to come",
        counted(pending.len() + not_created, "machine")
    );
    if let Some(since) = pending.first().and_then(|oldest| oldest.since) {
        message += &format!("; the oldest has waited {}", time::age(since, now));
    }
    let is_stuck = |instance: &&Instance| {
        instance.error.is_some() || is_overdue(instance.since, CREATION_TIMEOUT, now)
    };
    if !unexplained.iter().any(is_stuck) {
        return Finding::info(Code::ScalingUp, message)
            .details(details)
            .if_any();
    }
    let remedy = "Creation should take under 20 minutes. Read the machine's cloud-init log, and its controller's.";
    Some(
        Finding::warning(Code::ScaleUpStuck, message)
            .details(details)
            .remedy(remedy),
    )
}

fn at_max(Report { status, .. }: &Report) -> Option<Finding> {
    let max = status.max?;
    if status.desired < Some(max) || status.min >= Some(max) {
        return None;
    }
    Some(Finding::info(
        Code::AtMax,
        format!("the group is at its max of {max}, so it cannot grow"),
    ))
}

fn leaving(group: &Group, now: Time) -> Option<Finding> {
    let deleting = in_state(group, State::Deleting);
    let mut details: Vec<String> = deleting
        .iter()
        .map(|instance| describe(instance, "deleting", now))
        .collect();
    let mut has_overdue_node = false;
    if group.knows(StatusField::Nodes) {
        for node in group.nodes().filter(|node| node.is_to_be_deleted()) {
            details.push(format!(
                "{}: has the taint ToBeDeletedByClusterAutoscaler",
                node.name
            ));
        }
        for node in group.nodes().filter(|node| node.deleting_since.is_some()) {
            details.push(format!(
                "{}: its Node is terminating{}",
                node.name,
                lasting(node.deleting_since, now)
            ));
            has_overdue_node |= is_overdue(node.deleting_since, DRAIN_TIMEOUT, now);
        }
    }
    let has_overdue_machine = deleting
        .iter()
        .any(|instance| is_overdue(instance.since, DRAIN_TIMEOUT, now));
    if !has_overdue_machine && !has_overdue_node {
        return Finding::info(Code::Deleting, "machines are on their way out")
            .details(details)
            .if_any();
    }
    let stuck = |message| Finding::warning(Code::DeletionStuck, message).details(details);
    Some(match &group.undrained_deletion {
        Some(advice) if has_overdue_machine => stuck("a deletion has taken over 10 minutes")
            .remedy(advice.remedy)
            .command(advice.command.clone()),
        Some(_) => stuck("a Node has been terminating for over 10 minutes")
            .remedy("Look at the Node's finalizers."),
        None => {
            let node = deleting.iter().find_map(|instance| instance.node);
            let selector = node.map(|node| format!("spec.nodeName={}", node.name));
            stuck("a deletion has outlasted the 10 minutes that a drain may take")
                .remedy("Look for a pod that will not leave, a PodDisruptionBudget or a finalizer.")
                .command(selector.map(|selector| {
                    format!(
                        "kubectl get pods -A --field-selector {}",
                        shell_word(&selector)
                    )
                }))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, minutes_ago};
    use crate::model::{ReachedBy, Size};
    use crate::status::report;

    #[test]
    fn work_in_progress_becomes_a_warning_at_its_limit() {
        for (state, minutes, expected) in [
            (State::Running, 90, vec![]),
            (State::Creating, 20, vec![Code::ScalingUp]),
            (State::Creating, 21, vec![Code::ScaleUpStuck]),
            (State::Deleting, 10, vec![Code::Deleting]),
            (State::Deleting, 11, vec![Code::DeletionStuck]),
        ] {
            let mut group = fixtures::group(&[]);
            group.size = Some(Size {
                reached_by: ReachedBy::Instances,
                ..fixtures::size(1)
            });
            group.instances.push(Instance {
                state,
                since: minutes_ago(minutes),
                ..Instance::default()
            });
            let codes: Vec<Code> = findings(&report(group, NOW), NOW)
                .iter()
                .map(|finding| finding.code)
                .collect();
            assert_eq!(codes, expected, "{state} for {minutes} minutes");
        }
    }
}
