//! Pods that cannot be scheduled, and for which no node is being added.

use std::collections::{BTreeMap, HashMap};

use chrono::TimeDelta;

use super::events::events_about;
use crate::apis::kubernetes::{CLUSTER_EVENT, POD};
use crate::model::{
    ClusterEvent, EventMeaning, Finding, Group, LabelRequirement, Pod, Rank, Rule, Severity,
    Snapshot, Unschedulable, Waiting,
};
use crate::status::Report;
use crate::text::{agreeing, counted, some_names};
use crate::time::{Time, is_overdue, lasting};

/// cluster-autoscaler repeats its Event every few minutes, for as long as the pod waits.
const REFUSAL_LIFETIME: TimeDelta = TimeDelta::minutes(15);
/// A controller that we cannot see, such as Karpenter, gets this long to add a node.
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

/// Reports the pods that select this group, if the group will not grow for them.
pub fn check_group(snapshot: &Snapshot, report: &Report, now: Time) -> Option<Finding> {
    let group = &report.group;
    let mut waiting = unschedulable_pods(snapshot);
    waiting.retain(|(_, why)| why.terms.iter().any(|term| selects(term, group)));
    waiting.sort_by_key(|(_, why)| why.since);
    let (_, oldest) = waiting.first()?;
    if group.is_only_nodes() && !is_overdue(oldest.since, UNSEEN_SCALER_TIMEOUT, now) {
        return None;
    }
    let refusal = waiting
        .iter()
        .find_map(|(pod, _)| newest_refusal(snapshot, pod));
    let (obstacle, remedy) = obstacle(report, refusal.map_or("", |event| &event.message))?;

    let mut details = vec![list_pods(
        waiting.iter().map(|(pod, _)| (&pod.namespace, &pod.name)),
    )];
    details.extend(refusal.map(ClusterEvent::quote));
    details.extend(Some(oldest.message.clone()).filter(|message| !message.is_empty()));
    let message = format!(
        "{} this group and {} been unschedulable{}, but the group {obstacle}",
        counted(waiting.len(), "pod") + agreeing(waiting.len(), " selects", " select"),
        agreeing(waiting.len(), "has", "have"),
        lasting(oldest.since, now)
    );
    let finding = PODS_PENDING
        .warning(message)
        .details(details)
        .since(oldest.since)
        .remedy(remedy);
    // Deckhouse turns the autoscaler's status ConfigMap off, so there only this Event shows a backoff.
    let shows_backoff = refusal.is_some_and(|event| event.message.contains("in backoff"));
    Some(Finding {
        shows_backoff,
        ..finding
    })
}

/// Reports the pods that select no group, and that cluster-autoscaler has refused.
pub fn check_cluster(snapshot: &Snapshot, reports: &[Report], now: Time) -> Option<Finding> {
    let selects_a_group =
        |term: &Vec<LabelRequirement>| reports.iter().any(|report| selects(term, &report.group));
    let mut refused = Vec::new();
    for (event, terms) in refusals(snapshot, now) {
        if !terms.iter().any(selects_a_group) {
            refused.push(event);
        }
    }
    let newest = refused.iter().max_by_key(|event| event.last_time)?;
    let message = format!(
        "cluster-autoscaler will not add a node for {}",
        counted(refused.len(), "pending pod")
    );
    let remedy = "The Event lists how many node groups were ruled out for each reason. Raise the limit that it names, or change what the pods request.";
    let finding = PODS_PENDING
        .warning(message)
        .details([
            list_pods(refused.iter().map(|event| (&event.namespace, &event.name))),
            newest.dated_quote(now),
        ])
        .since(refused.iter().filter_map(|event| event.first_time).min());
    Some(finding.remedy(remedy).concerning_no_group())
}

/// Returns an Event in which cluster-autoscaler refuses a pod because groups are at their maximum. The Event names
/// no group, so it counts for every group that the pod could run on. A pod that selects a group by one of its labels
/// is left to `check_group`.
pub fn refusal_for_max_size<'a>(
    snapshot: &'a Snapshot,
    group: &Group,
    now: Time,
) -> Option<&'a ClusterEvent> {
    let ignores_group_labels = |term: &Vec<LabelRequirement>| {
        term.iter()
            .all(|requirement| label_of(group, &requirement.key).is_none())
    };
    for (event, terms) in refusals(snapshot, now) {
        if event.message.contains("max node group size reached")
            && terms.iter().all(ignores_group_labels)
        {
            return Some(event);
        }
    }
    None
}

fn unschedulable_pods(snapshot: &Snapshot) -> Vec<(&Pod, &Unschedulable)> {
    let unscheduled = snapshot.with_prefix::<Pod>(&Pod::key_prefix(""));
    unscheduled
        .filter(|pod| !pod.is_terminating)
        .filter_map(|pod| Some((pod, pod.unschedulable.as_deref()?)))
        .collect()
}

fn newest_refusal<'a>(snapshot: &'a Snapshot, pod: &Pod) -> Option<&'a ClusterEvent> {
    let mut events = events_about(snapshot, "Pod", &pod.name).into_iter();
    events.find(|event| {
        event.meaning == EventMeaning::ScaleUpRefused && event.namespace == pod.namespace
    })
}

/// Returns the newest refusal for each pod that still waits, with the pod's node selector terms if the input has them.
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
    for (pod, why) in unschedulable_pods(snapshot) {
        waiting.insert((&pod.namespace, &pod.name), why);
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

fn list_pods<'a>(namespaces_and_names: impl Iterator<Item = (&'a String, &'a String)>) -> String {
    let names: Vec<String> = namespaces_and_names
        .map(|(namespace, name)| format!("{namespace}/{name}"))
        .collect();
    format!("Pods: {}", some_names(names.iter().map(String::as_str)))
}

fn label_of<'a>(group: &Group<'a>, key: &str) -> Option<&'a str> {
    let (_, value) = group.node_labels.iter().find(|(own, _)| own == key)?;
    Some(value)
}

/// Returns true if the term asks for one of the group's labels, and rules none of them out. We do not know whether
/// the group's Nodes meet the term's requirements on other labels.
fn selects(term: &[LabelRequirement], group: &Group) -> bool {
    let mut asks_for_it = false;
    for requirement in term {
        let Some(value) = label_of(group, &requirement.key) else {
            continue;
        };
        if !requirement.is_met_by(Some(value)) {
            return false;
        }
        // Every group has the label that holds the group's name, so `Exists` on that label singles out no group.
        asks_for_it |= requirement.operator == "In"
            || requirement.operator == "Exists" && value != group.label();
    }
    asks_for_it
}

/// Returns why the group does not grow, and the remedy. Returns None while the group is growing, or still may grow.
fn obstacle(Report { group, status }: &Report, refusal: &str) -> Option<(String, &'static str)> {
    if !group.failures.is_empty() {
        return Some((
            "cannot create machines".into(),
            "Fix the group's machine failure.",
        ));
    }
    if status.ready.is_some() && status.desired > status.ready {
        return None;
    }
    if let Some(max) = status.max.filter(|&max| status.desired >= Some(max)) {
        return Some((
            format!("is at its maximum size of {max}"),
            "Raise the group's maximum, or lower what the pods request.",
        ));
    }
    if refusal.contains("backoff") || refusal.contains("max ") {
        return Some((
            "is not being scaled up by cluster-autoscaler".into(),
            "Read the log of cluster-autoscaler, to find the limit or the failure that stops it.",
        ));
    }
    if group.is_only_nodes() {
        return Some((
            "has no room left".into(),
            "Add nodes, or read the log of the controller that scales the group.",
        ));
    }
    if group.size.is_none() {
        return Some((
            "does not scale automatically".into(),
            "Add nodes, or lower what the pods request.",
        ));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::model::{MachineListing, Size};
    use crate::rules::fixtures::{add_event, add_pod, event, pending_pod};
    use crate::status::report;

    #[test]
    fn a_pending_pod_counts_against_the_group_that_it_selects_if_that_group_cannot_grow() {
        type Change = fn(&mut Group);
        let at_max: Change = |group| {
            group.size = Some(Size {
                max: Some(1),
                ..fixtures::size(1)
            })
        };
        let may_grow: Change = |group| {
            group.size = Some(Size {
                max: Some(5),
                ..fixtures::size(1)
            })
        };
        let growing: Change = |group| {
            group.size = Some(Size {
                max: Some(2),
                ..fixtures::size(2)
            })
        };
        let only_nodes: Change = |group| group.machine_listing = MachineListing::Hidden;
        let is_static: Change = |_| {};
        for (situation, pool, minutes, change, refusal, is_reported) in [
            ("at its maximum", Some("pool"), 1, at_max, "", true),
            (
                "the pod wants another group",
                Some("other"),
                1,
                at_max,
                "",
                false,
            ),
            ("the pod wants any group", None, 1, at_max, "", false),
            ("it may still grow", Some("pool"), 1, may_grow, "", false),
            (
                "it is in backoff",
                Some("pool"),
                1,
                may_grow,
                "1 in backoff after failed scale-up",
                true,
            ),
            ("it is growing", Some("pool"), 1, growing, "", false),
            ("it is static", Some("pool"), 1, is_static, "", true),
            (
                "an unseen scaler has time left",
                Some("pool"),
                5,
                only_nodes,
                "",
                false,
            ),
            (
                "an unseen scaler has had its time",
                Some("pool"),
                6,
                only_nodes,
                "",
                true,
            ),
        ] {
            let mut snapshot = Snapshot::default();
            add_pod(&mut snapshot, "", pending_pod(pool, minutes));
            add_event(
                &mut snapshot,
                "Pod",
                "web",
                event(EventMeaning::ScaleUpRefused, refusal, 1),
            );
            let nodes = fixtures::nodes(&["ready"]);
            let mut group = fixtures::group(&nodes);
            group.node_labels.push(("pool".into(), "pool"));
            change(&mut group);
            let finding = check_group(&snapshot, &report(group, NOW), NOW);
            assert_eq!(
                finding.map(|finding| finding.shows_backoff),
                is_reported.then_some(!refusal.is_empty()),
                "{situation}"
            );
        }
    }

    #[test]
    fn a_refused_pod_that_selects_no_group_is_reported_for_the_cluster() {
        for (pod, event_minutes, expected) in [
            (Some(pending_pod(None, 30)), 20, "warning PodsPending"),
            (
                Some(pending_pod(Some("gone"), 30)),
                1,
                "warning PodsPending",
            ),
            (Some(pending_pod(Some("pool"), 30)), 1, ""),
            (Some(crate::rules::fixtures::pod()), 1, ""),
            (None, 15, "warning PodsPending"),
            (None, 16, ""),
        ] {
            let situation = format!("{pod:?}");
            let mut snapshot = Snapshot::default();
            if let Some(pod) = pod {
                add_pod(&mut snapshot, "", pod);
            }
            add_event(
                &mut snapshot,
                "Pod",
                "web",
                event(EventMeaning::ScaleUpRefused, "no room", event_minutes),
            );
            let mut group = fixtures::group(&[]);
            group.node_labels.push(("pool".into(), "pool"));
            assert_eq!(
                summary(check_cluster(&snapshot, &[report(group, NOW)], NOW)),
                expected,
                "{situation}"
            );
        }
    }
}
