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
        opts_out_of_disruption: false,
        unschedulable: None,
    }
}

/// `pool` is the value of the label `pool` that the Pod selects, if it selects one.
pub fn pending_pod(pool: Option<&str>, minutes: i64) -> Pod {
    let selector = pool.map(|name| ("pool".to_owned(), name.to_owned()));
    let terms = vec![LabelRequirement::of_labels(selector.into_iter().collect())];
    let unschedulable = Unschedulable {
        since: minutes_ago(minutes),
        message: String::new(),
        terms,
    };
    Pod {
        unschedulable: Some(Box::new(unschedulable)),
        ..pod()
    }
}

pub fn add_pod(snapshot: &mut Snapshot, node: &str, pod: Pod) {
    let key = format!("{}shop/web", Pod::key_prefix(node));
    snapshot.add(Record::Object(&POD, Object::new(key, pod)));
}

/// Adds a budget that selects every Pod in the namespace.
pub fn add_budget(snapshot: &mut Snapshot, disruptions_allowed: i64) {
    let budget = DisruptionBudget {
        namespace: "shop".into(),
        name: "all".into(),
        selector: Some(Vec::new()),
        disruptions_allowed: Some(disruptions_allowed),
    };
    snapshot.add(Record::Object(&BUDGET, Object::new("shop/all", budget)));
}

pub fn add_event(
    snapshot: &mut Snapshot,
    (kind, name): (&str, &str),
    meaning: EventMeaning,
    message: &str,
    minutes: i64,
) {
    let event = ClusterEvent {
        namespace: "shop".into(),
        name: name.into(),
        reason: "Reason".into(),
        meaning,
        message: message.into(),
        is_warning: true,
        first_time: minutes_ago(minutes),
        last_time: minutes_ago(minutes),
    };
    snapshot.add(Record::Object(
        &CLUSTER_EVENT,
        Object::new(ClusterEvent::key_prefix(kind, name), event),
    ));
}
