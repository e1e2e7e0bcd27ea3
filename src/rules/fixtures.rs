//! Pods, budgets and Events for the tables of situations.

use crate::apis::kubernetes::{BUDGET, CLUSTER_EVENT, POD};
use crate::model::fixtures::minutes_ago;
use crate::model::{
    ClusterEvent, DisruptionBudget, EventMeaning, LabelRequirement, Needs, Object, Pod, Record,
    Snapshot, Unschedulable,
};

pub fn pod() -> Pod {
    Pod {
        namespace: "shop".into(),
        name: "web".into(),
        ..Pod::default()
    }
}

/// `pool` is the value of the label `pool` that the Pod selects, if it selects one.
pub fn unschedulable(pool: Option<&str>, minutes: i64) -> (Unschedulable, Needs) {
    let selector = pool.map(|name| ("pool".to_owned(), name.to_owned()));
    let why = Unschedulable {
        since: minutes_ago(minutes),
        message: Some("0/1 nodes are available: 1 Insufficient cpu.".into()),
        ..Unschedulable::default()
    };
    let needs = Needs {
        terms: vec![LabelRequirement::of_labels(selector.into_iter().collect())],
        ..Needs::default()
    };
    (why, needs)
}

pub fn add_pending_pod(snapshot: &mut Snapshot, name: &str, (why, needs): (Unschedulable, Needs)) {
    add_pod(
        snapshot,
        "",
        Pod {
            name: name.into(),
            unschedulable: Some(Box::new(why)),
            needs: needs.into(),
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
        snapshot.object_count(|_| true)
    );
    let event = ClusterEvent {
        name: name.into(),
        ..event
    };
    snapshot.add(Record::Object(&CLUSTER_EVENT, Object::new(key, event)));
}
