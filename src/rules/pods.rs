//! Pods that wait for a group which cannot grow.

use std::collections::{BTreeMap, HashMap};

use chrono::TimeDelta;

use super::events::events_about;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::apis::kubernetes::POD;
use crate::model::EventMeaning;
use crate::model::Rank;
use crate::model::Rule;
use crate::model::Severity;
use crate::model::Waiting;
use crate::model::{ClusterEvent, Finding, Group, LabelRequirement, Pod, Snapshot, Unschedulable};
use crate::status::Report;
use crate::text::{counted, some_names};
use crate::time::{Time, is_overdue, lasting};

/// cluster-autoscaler repeats a refusal every few minutes for as long as the pod waits.
const REFUSAL_LIFETIME: TimeDelta = TimeDelta::minutes(15);
const UNSEEN_SCALER_TIMEOUT: TimeDelta = TimeDelta::minutes(5);

pub static PODS_PENDING: Rule = Rule {
    code: "PodsPending",
    rank: Rank::Delay,
    meaning: "Pods cannot be scheduled, and no node is being added for them.",
    severities: &[(
        Severity::Warning,
        "The pods select a group by one of its labels, and that group is at its maximum, is failing, \
            is in backoff or does not scale. Or they select no group, and cluster-autoscaler has refused \
            to add a node.",
    )],
    remedy: "Raise the limit that the message names, or lower what the pods request.",
    needs: &[&POD, &CLUSTER_EVENT],
    waiting: Waiting::MayClear,
    time_limits: &[
        (
            UNSEEN_SCALER_TIMEOUT,
            "for which pods may wait for a group that is known only by its Nodes",
        ),
        (
            REFUSAL_LIFETIME,
            "for which an Event of cluster-autoscaler counts if the input has no Pods",
        ),
    ],
};

pub fn finding(snapshot: &Snapshot, report: &Report, now: Time) -> Option<Finding> {
    let mut waiting: Vec<(&Pod, &Unschedulable)> = Vec::new();
    for pod in snapshot
        .with_prefix::<Pod>(&Pod::key_prefix(""))
        .filter(|pod| !pod.is_terminating)
    {
        if let Some(refusal) = pod.unschedulable.as_deref().filter(|refusal| {
            refusal
                .terms
                .iter()
                .any(|term| selects(term, &report.group))
        }) {
            waiting.push((pod, refusal));
        }
    }
    waiting.sort_by_key(|(_, refusal)| refusal.since);
    let (_, oldest) = waiting.first()?;
    // Something that we do not see, such as Karpenter, may be adding a node.
    if report.group.is_only_nodes() && !is_overdue(oldest.since, UNSEEN_SCALER_TIMEOUT, now) {
        return None;
    }
    let event = waiting.iter().find_map(|(pod, _)| {
        events_about(snapshot, "Pod", &pod.name)
            .into_iter()
            .find(|event| {
                event.meaning == EventMeaning::ScaleUpRefused && event.namespace == pod.namespace
            })
    });
    let (obstacle, remedy) = obstacle(report, event.map_or("", |event| &event.message))?;

    let names: Vec<String> = waiting
        .iter()
        .map(|(pod, _)| format!("{}/{}", pod.namespace, pod.name))
        .collect();
    let mut details = vec![format!(
        "pods: {}",
        some_names(names.iter().map(String::as_str))
    )];
    details.extend(event.map(|event| event.quote()));
    details.extend(Some(oldest.message.clone()).filter(|message| !message.is_empty()));
    let message = format!(
        "{} unschedulable{}, and the group {obstacle}",
        counted(waiting.len(), "pod"),
        lasting(oldest.since, now)
    );
    let finding = PODS_PENDING
        .warning(message)
        .details(details)
        .since(oldest.since)
        .remedy(remedy);
    // Deckhouse turns the autoscaler's status ConfigMap off, so there only this Event shows a backoff.
    let shows_backoff = event.is_some_and(|event| event.message.contains("in backoff"));
    Some(Finding {
        shows_backoff,
        ..finding
    })
}

/// cluster-autoscaler's newest refusal for each pod that still waits, with the pod's terms if the input has them.
fn refusals(snapshot: &Snapshot, now: Time) -> Vec<(&ClusterEvent, &[Vec<LabelRequirement>])> {
    let mut newest: BTreeMap<(&str, &str), &ClusterEvent> = BTreeMap::new();
    for event in snapshot
        .with_prefix::<ClusterEvent>("Pod/")
        .filter(|event| event.meaning == EventMeaning::ScaleUpRefused)
    {
        let known = newest
            .entry((&event.namespace, &event.name))
            .or_insert(event);
        if event.last_time > known.last_time {
            *known = event;
        }
    }
    if newest.is_empty() {
        return Vec::new();
    }
    let mut waiting: HashMap<(&str, &str), &Unschedulable> = HashMap::new();
    for pod in snapshot
        .with_prefix::<Pod>(&Pod::key_prefix(""))
        .filter(|pod| !pod.is_terminating)
    {
        waiting.extend(
            pod.unschedulable
                .as_deref()
                .map(|why| ((&*pod.namespace, &*pod.name), why)),
        );
    }
    let has_pods = snapshot.only::<Pod>().is_some();
    let mut refusals = Vec::new();
    for (pod, event) in newest {
        match waiting.get(&pod) {
            Some(why) => refusals.push((event, &why.terms[..])),
            None if has_pods || is_overdue(event.last_time, REFUSAL_LIFETIME, now) => {}
            None => refusals.push((event, &[][..])),
        }
    }
    refusals
}

/// A refusal names no group, so it counts for each one that the pod does not rule out. A pod that asks for the
/// group has a finding of its own.
pub fn refusal_for_max_size<'a>(
    snapshot: &'a Snapshot,
    group: &Group,
    now: Time,
) -> Option<&'a ClusterEvent> {
    let could_run_here = |term: &Vec<LabelRequirement>| {
        !term.iter().any(|requirement| {
            group
                .node_labels
                .iter()
                .any(|(key, _)| *key == requirement.key)
        })
    };
    let (refusal, _) = refusals(snapshot, now).into_iter().find(|(event, terms)| {
        event.message.contains("max node group size reached") && terms.iter().all(could_run_here)
    })?;
    Some(refusal)
}

/// The refused pods that ask for no group, told once for the cluster.
pub fn of_no_group(snapshot: &Snapshot, reports: &[Report], now: Time) -> Option<Finding> {
    let mut refused = Vec::new();
    for (event, terms) in refusals(snapshot, now) {
        if !terms
            .iter()
            .any(|term| reports.iter().any(|report| selects(term, &report.group)))
        {
            refused.push(event);
        }
    }
    let newest = refused.iter().max_by_key(|event| event.last_time)?;
    let names: Vec<String> = refused
        .iter()
        .map(|event| format!("{}/{}", event.namespace, event.name))
        .collect();
    let message = format!(
        "cluster-autoscaler adds no node for {}",
        counted(refused.len(), "pod")
    );
    let finding = PODS_PENDING
        .warning(message)
        .details([
            format!("pods: {}", some_names(names.iter().map(String::as_str))),
            newest.dated_quote(now),
        ])
        .concerning_no_group()
        .since(refused.iter().filter_map(|event| event.first_time).min());
    Some(finding.remedy("Each number in the message counts node groups. Lift the limit, or change what the pods ask for."))
}

/// Whether the term asks for this group by one of its labels. What it asks of other labels is unknown.
fn selects(term: &[LabelRequirement], group: &Group) -> bool {
    let mut asks_for_it = false;
    for requirement in term {
        let Some((_, value)) = group
            .node_labels
            .iter()
            .find(|(key, _)| *key == requirement.key)
        else {
            continue;
        };
        if !requirement.is_met_by(Some(value)) {
            return false;
        }
        // Every group has the label that names it, so only its value tells.
        asks_for_it |= requirement.operator == "In"
            || requirement.operator == "Exists" && *value != group.label();
    }
    asks_for_it
}

/// None while the group grows, or still may.
fn obstacle(
    Report { group, status }: &Report,
    autoscaler_says: &str,
) -> Option<(String, &'static str)> {
    if !group.failures.is_empty() {
        return Some((
            "fails to create machines".into(),
            "Clear the machine failure.",
        ));
    }
    if status.ready.is_some() && status.desired > status.ready {
        return None;
    }
    if let Some(max) = status.max.filter(|&max| status.desired >= Some(max)) {
        return Some((
            format!("is at its max of {max}"),
            "Raise the group's maximum, or lower what the pods request.",
        ));
    }
    if autoscaler_says.contains("backoff") || autoscaler_says.contains("max ") {
        return Some((
            "is held back by cluster-autoscaler".into(),
            "Read cluster-autoscaler's log for the limit or the failure behind it.",
        ));
    }
    if group.is_only_nodes() {
        return Some((
            "has no room for them".into(),
            "Add nodes, or read the log of whatever scales the group.",
        ));
    }
    group.size.is_none().then(|| {
        (
            "does not grow by itself".into(),
            "Add nodes, or lower what the pods request.",
        )
    })
}
