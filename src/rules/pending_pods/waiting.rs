//! The Pods that have no node, each with what the scheduler and the autoscalers say about it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::TimeDelta;

use crate::apis::kubernetes::POD;
use crate::model::{
    ClusterEvent, Command, EventMeaning, Needs, Offer, Pod, Provisioner, Snapshot, Unschedulable,
};
use crate::text::{non_empty, some_names};
use crate::time::{Time, is_overdue, is_within};

/// cluster-autoscaler repeats its Event every few minutes, for as long as the pod waits.
pub const REFUSAL_LIFETIME: TimeDelta = TimeDelta::minutes(15);

pub struct WaitingPod<'a> {
    namespace: &'a str,
    name: &'a str,
    pub since: Option<Time>,
    /// None if the Pod is known only from an Event.
    pub why: Option<&'a Unschedulable>,
    /// None if the Pod is known only from an Event.
    pub needs: Option<&'a Needs>,
    /// The newest Event of each reason for which an autoscaler has added no node. The newest of all comes first.
    pub refusals: Vec<&'a ClusterEvent>,
}

/// Returns the Pods, with the one that has waited longest first.
pub fn all(snapshot: &Snapshot, now: Time) -> Vec<WaitingPod<'_>> {
    let mut events: Vec<&ClusterEvent> = snapshot.with_prefix("Pod/").collect();
    events.retain(|event| event.meaning == EventMeaning::ScaleUpRefused);
    events.sort_by_key(|event| Reverse(event.last_time));
    let mut refusals: BTreeMap<(&str, &str), Vec<&ClusterEvent>> = BTreeMap::new();
    for event in events {
        let own = refusals.entry((&event.namespace, &event.name)).or_default();
        if own.iter().all(|newer| newer.reason != event.reason) {
            own.push(event);
        }
    }

    let mut pods = Vec::new();
    for pod in snapshot.with_prefix::<Pod>(&Pod::key_prefix("")) {
        if let Some(why) = pod
            .unschedulable
            .as_deref()
            .filter(|_| !pod.is_terminating())
        {
            let (namespace, name) = (&*pod.namespace, pod.name.as_str());
            let mut refusals = refusals.remove(&(namespace, name)).unwrap_or_default();
            // An older Event is about an earlier Pod of the same name, as a StatefulSet creates them.
            refusals.retain(|event| event.last_time.is_none() || event.last_time >= why.since);
            pods.push(WaitingPod {
                namespace,
                name,
                since: why.since,
                why: Some(why),
                needs: Some(&pod.needs),
                refusals,
            });
        }
    }
    // A debug archive has Events but no Pods.
    if snapshot.only::<Pod>().is_none() && !snapshot.coverage.has_whole_list(&POD) {
        for ((namespace, name), mut refusals) in refusals {
            refusals.retain(|event| !is_overdue(event.last_time, REFUSAL_LIFETIME, now));
            let since = refusals.iter().filter_map(|event| event.first_time).min();
            if !refusals.is_empty() {
                pods.push(WaitingPod {
                    namespace,
                    name,
                    since,
                    why: None,
                    needs: None,
                    refusals,
                });
            }
        }
    }
    pods.sort_by_key(|pod| pod.since);
    pods
}

impl WaitingPod<'_> {
    pub fn is(&self, pod: &Pod) -> bool {
        *pod.namespace == *self.namespace && pod.name == self.name
    }

    /// A Pod whose wait has no known start counts as having waited long.
    pub fn has_waited(&self, limit: TimeDelta, now: Time) -> bool {
        !is_within(self.since, limit, now)
    }

    pub fn refusal_says(&self, words: &str) -> bool {
        self.refusals
            .first()
            .is_some_and(|event| event.message.contains(words))
    }

    /// Returns None for a Pod that is known only from an Event.
    pub fn offer_of(&self, provisioner: &dyn Provisioner) -> Option<Offer> {
        if !self.needs_node() {
            return Some(Offer::Unsuitable);
        }
        Some(provisioner.offer(self.needs?, &self.refusals))
    }

    /// Whether one more node could help the Pod at all.
    pub fn needs_node(&self) -> bool {
        !self.waits_for_claim() && !self.is_unseen_by_scheduler() && !self.is_pinned()
    }

    pub fn is_unseen_by_scheduler(&self) -> bool {
        self.why.is_some_and(|why| why.message.is_none())
    }

    fn scheduler_message(&self) -> &str {
        self.why
            .and_then(|why| why.message.as_deref())
            .unwrap_or_default()
    }

    /// Whether the Pod waits for a volume claim or a resource claim, which no node can help with.
    pub fn waits_for_claim(&self) -> bool {
        let message = self.scheduler_message().to_ascii_lowercase();
        message.contains("persistentvolumeclaim") || message.contains("resourceclaim")
    }

    /// Returns a resource such as `nvidia.com/gpu`, if the scheduler has found too little of it on a node.
    pub fn lacking_extended_resource(&self) -> Option<&str> {
        let clauses = self.scheduler_message().split("Insufficient ").skip(1);
        let names = clauses.filter_map(|clause| clause.split([',', ' ']).next());
        names
            .map(|name| name.trim_end_matches('.'))
            .find(|name| name.contains('/'))
    }

    pub fn is_kept_off_cordoned_nodes(&self) -> bool {
        self.scheduler_message().contains("were unschedulable")
    }

    pub fn is_pinned(&self) -> bool {
        self.why.is_some_and(|why| why.is_pinned)
    }

    /// Whether the scheduler has ruled out every node for a reason such as its labels or taints, and no node because of
    /// the Pods that already run on it.
    pub fn suits_no_node(&self) -> bool {
        const OF_OTHER_PODS: [&str; 8] = [
            "Insufficient ",
            "Too many pods",
            "pod affinity",
            "anti-affinity",
            "topology spread",
            "free ports",
            "max volume count",
            "cannot allocate all claims",
        ];
        let message = self.scheduler_message();
        message.contains(" node(s) ") && !OF_OTHER_PODS.iter().any(|words| message.contains(words))
    }

    /// Returns a text that is equal for Pods that wait for the same reasons, whatever the numbers and quoted names.
    pub fn reason(&self) -> String {
        let text = match (self.why, self.refusals.first()) {
            (None, Some(event)) => &event.message,
            _ => self.scheduler_message(),
        };
        let unquoted: String = text.split('"').step_by(2).collect();
        let mut clauses: Vec<String> = unquoted
            .split([',', ':'])
            .map(|clause| clause.chars().filter(char::is_ascii_alphabetic).collect())
            .collect();
        clauses.sort();
        clauses.join(",")
    }
}

/// Names the Pods, and quotes the scheduler and the autoscalers about one of them.
pub fn details(pods: &[&WaitingPod], now: Time) -> Vec<String> {
    let names: Vec<String> = pods
        .iter()
        .map(|pod| format!("{}/{}", pod.namespace, pod.name))
        .collect();
    let mut details = vec![format!(
        "Pods: {}",
        some_names(names.iter().map(String::as_str))
    )];
    if let Some(pod) = pods
        .iter()
        .find(|pod| !pod.refusals.is_empty())
        .or(pods.first())
    {
        details.extend(non_empty(pod.scheduler_message().to_owned()));
        details.extend(pod.refusals.iter().map(|event| event.dated_quote(now)));
    }
    details
}

/// Returns what an autoscaler says about the Pods, or else what the scheduler says.
pub fn quote(pods: &[&WaitingPod]) -> String {
    match pods.iter().find_map(|pod| pod.refusals.first()) {
        Some(refusal) => refusal.quote(),
        None => pods
            .first()
            .map_or("", |pod| pod.scheduler_message())
            .into(),
    }
}

pub fn describe_command(pod: &WaitingPod) -> Command {
    Command::describe("pod", pod.namespace, pod.name)
}
