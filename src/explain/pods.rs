//! Pods that wait for a group which cannot grow.

use super::events::events_about;
use crate::model::{Code, Finding, Group, LabelRequirement, Pod, Snapshot, Unschedulable};
use crate::status::Report;
use crate::text::{counted, some_names};
use crate::time::{Time, lasting};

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
    let event = waiting.iter().find_map(|(pod, _)| {
        events_about(snapshot, "Pod", &pod.name)
            .into_iter()
            .find(|event| event.namespace == pod.namespace)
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
    Some(
        Finding::warning(Code::PodsPending, message)
            .details(details)
            .since(oldest.since)
            .remedy(remedy),
    )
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
    if status.desired > status.ready {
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
    group.size.is_none().then(|| {
        (
            "does not grow by itself".into(),
            "Add nodes, or lower what the pods request.",
        )
    })
}
