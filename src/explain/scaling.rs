//! Where is the scale-up stuck, and why won't this node go?

use std::collections::HashSet;

use chrono::TimeDelta;

use super::lasting;
use crate::failure::unwrapped;
use crate::finding::{Code, Finding};
use crate::group::{Facet, Group, Instance, State};
use crate::kind::MACHINE_NAMESPACE;
use crate::status::{Report, SCALING};
use crate::text::{counted, shell_word};
use crate::time::Time;

/// Deckhouse's timeouts, which serve as a fair measure for the other sources too.
const CREATION_TIMEOUT: TimeDelta = TimeDelta::minutes(20);
const DRAIN_TIMEOUT: TimeDelta = TimeDelta::minutes(10);

pub fn findings(report: &Report, now: Time) -> Vec<Finding> {
    let group = &report.group;
    let frozen = group.pools.iter().filter_map(|pool| {
        let message = format!(
            "MachineDeployment {} is frozen, so MCM does not scale it",
            pool.name
        );
        let command = format!(
            "kubectl describe machinedeployments.machine.sapcloud.io -n {MACHINE_NAMESPACE} {}",
            shell_word(&pool.name)
        );
        let finding = Finding::warning(Code::Frozen, message)
            .details(Some(pool.freeze_note.as_ref()?).filter(|it| !it.is_empty()));
        Some(
            finding
                .remedy("MCM thaws it once surplus machines are gone and the API server answers.")
                .command(command),
        )
    });
    frozen
        .chain(growing(report, now))
        .chain(at_max(report))
        .chain(leaving(group, now))
        .collect()
}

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
    let reason = instance
        .error
        .as_ref()
        .map(|error| format!(": {}", unwrapped(&error.description)));
    format!(
        "{}: {doing}{}{}",
        instance.name,
        lasting(instance.since, now),
        reason.unwrap_or_default()
    )
}

fn is_overdue(instances: &[&Instance], timeout: TimeDelta, now: Time) -> bool {
    instances
        .iter()
        .any(|instance| instance.since.is_some_and(|since| now - since > timeout))
}

fn growing(Report { group, status, .. }: &Report, now: Time) -> Option<Finding> {
    status.nodes?;
    status
        .condition(SCALING)
        .filter(|scaling| scaling.holds() != Some(false))?;
    let pending = in_state(group, State::Creating);
    let unborn = usize::try_from(status.desired.unwrap_or(0) - status.instances?).unwrap_or(0);
    // A failure that the status lists has a finding of its own.
    let listed: HashSet<&str> = group
        .failures
        .iter()
        .map(|failure| failure.name.as_str())
        .collect();
    let (failed, unexplained): (Vec<&Instance>, Vec<_>) = pending
        .iter()
        .partition(|it| it.error.is_some() && listed.contains(&*it.name));
    let mut details: Vec<_> = unexplained
        .iter()
        .map(|it| describe(it, "pending", now))
        .collect();
    details.extend(
        failed
            .iter()
            .map(|it| format!("{}: pending{}", it.name, lasting(it.since, now))),
    );
    details.extend((unborn > 0).then(|| format!("{} not created yet", counted(unborn, "machine"))));

    let is_stuck = is_overdue(&unexplained, CREATION_TIMEOUT, now)
        || unexplained.iter().any(|it| it.error.is_some());
    let oldest = pending
        .first()
        .and_then(|it| it.since)
        .map(|since| format!("; the oldest has waited {}", crate::time::age(since, now)));
    let message = format!(
        "{} still to come{}",
        counted(pending.len() + unborn, "machine"),
        oldest.unwrap_or_default()
    );
    let finding = match is_stuck {
        true => Finding::warning(Code::ScaleUpStuck, message).remedy(
            "Creation should take under 20 minutes. Read the machine's cloud-init log, and its controller's.",
        ),
        false => Finding::info(Code::ScalingUp, message),
    };
    finding.details(details).if_any()
}

fn at_max(Report { status, .. }: &Report) -> Option<Finding> {
    let max = status
        .max
        .filter(|&max| status.desired >= Some(max) && status.min < Some(max))?;
    Some(Finding::info(
        Code::AtMax,
        format!("the group is at its max of {max}, so it cannot grow"),
    ))
}

fn leaving(group: &Group, now: Time) -> Option<Finding> {
    let deleting = in_state(group, State::Deleting);
    let mut details: Vec<_> = deleting
        .iter()
        .map(|it| describe(it, "deleting", now))
        .collect();
    let nodes = || group.nodes().filter(|_| group.knows(Facet::Nodes));
    details.extend(
        nodes()
            .filter(|it| it.doomed)
            .map(|it| format!("{}: has the taint ToBeDeletedByClusterAutoscaler", it.name)),
    );
    let terminating = nodes().filter(|node| node.deleting_since.is_some());
    details.extend(terminating.clone().map(|it| {
        format!(
            "{}: its Node is terminating{}",
            it.name,
            lasting(it.deleting_since, now)
        )
    }));

    let has_old_node = terminating
        .filter_map(|node| node.deleting_since)
        .any(|since| now - since > DRAIN_TIMEOUT);
    if !is_overdue(&deleting, DRAIN_TIMEOUT, now) && !has_old_node {
        return Finding::info(Code::Deleting, "machines are on their way out")
            .details(details)
            .if_any();
    }
    if let Some(advice) = &group.undrained_deletion
        && is_overdue(&deleting, DRAIN_TIMEOUT, now)
    {
        let finding = Finding::warning(Code::DeletionStuck, "a deletion has taken over 10 minutes");
        return Some(
            finding
                .details(details)
                .remedy(advice.remedy)
                .command(advice.command.clone()),
        );
    }
    if group.undrained_deletion.is_some() {
        let finding = Finding::warning(
            Code::DeletionStuck,
            "a Node has been terminating for over 10 minutes",
        );
        return Some(
            finding
                .details(details)
                .remedy("Look at the Node's finalizers."),
        );
    }
    let node = deleting.iter().find_map(|instance| instance.node);
    let finding = Finding::warning(
        Code::DeletionStuck,
        "a deletion has outlasted the 10 minutes that a drain may take",
    )
    .details(details)
    .remedy("Look for a pod that will not leave, a PodDisruptionBudget or a finalizer.")
    .command(node.map(|it| {
        format!(
            "kubectl get pods -A --field-selector {}",
            shell_word(&format!("spec.nodeName={}", it.name))
        )
    }));
    Some(finding)
}
