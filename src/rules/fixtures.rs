//! Pods, budgets and Events for the tables of situations.

use crate::apis::kubernetes::{BUDGET, CLUSTER_EVENT, POD};
use crate::model::fixtures::minutes_ago;
use crate::model::{
    ClusterEvent, DisruptionBudget, EventMeaning, LabelRequirement, Object, Pod, Record, Snapshot,
    Tags, Unschedulable,
};

pub fn pod() -> Pod {
    Pod {
        namespace: "shop".into(),
        name: "web".into(),
        labels: Tags::default(),
        is_terminating: false,
        is_node_agent: false,
        is_pending: false,
        is_unready: false,
        opts_out_of_disruption: false,
        requested_cpus: 0.0,
        requested_memory_mb: 0.0,
        unschedulable: None,
        stall: None,
    }
}

/// `pool` is the value of the label `pool` that the Pod selects, if it selects one.
pub fn unschedulable(pool: Option<&str>, minutes: i64) -> Unschedulable {
    let selector = pool.map(|name| ("pool".to_owned(), name.to_owned()));
    Unschedulable {
        since: minutes_ago(minutes),
        message: Some("0/1 nodes are available: 1 Insufficient cpu.".into()),
        terms: vec![LabelRequirement::of_labels(selector.into_iter().collect())],
        is_pinned: false,
        is_preempting: false,
        demands: None,
    }
}

pub fn add_pending_pod(snapshot: &mut Snapshot, name: &str, why: Unschedulable) {
    add_pod(
        snapshot,
        "",
        Pod {
            name: name.into(),
            unschedulable: Some(Box::new(why)),
            ..pod()
        },
    );
}

pub fn add_pod(snapshot: &mut Snapshot, node: &str, pod: Pod) {
    let key = format!("{}{}/{}", Pod::key_prefix(node), pod.namespace, pod.name);
    snapshot.add(Record::Object(&POD, Object::new(key, pod)));
}

/// Returns a budget that selects every Pod in the namespace.
pub fn budget(name: &str, disruptions_allowed: i64) -> DisruptionBudget {
    DisruptionBudget {
        namespace: "shop".into(),
        name: name.into(),
        selector: Some(Vec::new()),
        disruptions_allowed: Some(disruptions_allowed),
        ..DisruptionBudget::default()
    }
}

pub fn add_budget(snapshot: &mut Snapshot, budget: DisruptionBudget) {
    snapshot.add(Record::Object(
        &BUDGET,
        Object::new(budget.name.clone(), budget),
    ));
}

/// Returns a Warning that occurred once, some minutes ago.
pub fn event(meaning: EventMeaning, message: &str, minutes: i64) -> ClusterEvent {
    ClusterEvent {
        namespace: "shop".into(),
        name: String::new(),
        reason: "Reason".into(),
        meaning,
        message: message.into(),
        is_warning: true,
        count: None,
        first_time: minutes_ago(minutes),
        last_time: minutes_ago(minutes),
    }
}

pub fn add_event(snapshot: &mut Snapshot, kind: &str, name: &str, event: ClusterEvent) {
    let key = format!(
        "{}{}",
        ClusterEvent::key_prefix(kind, name),
        snapshot.object_count()
    );
    let event = ClusterEvent {
        name: name.into(),
        ..event
    };
    snapshot.add(Record::Object(&CLUSTER_EVENT, Object::new(key, event)));
}
