//! The Events of Kubernetes itself, of the nodes' agents and of Karpenter.

use crate::apis::collection::ListQuery;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::model::EventMeaning::{DrainWaiting, ScaleUpRefused};
use crate::model::{EventKind, Kind, Pod, Snapshot};

pub static EVENTS: &[EventKind] = &[
    EventKind::about("", "Node"),
    // Karpenter writes the next two Events. The scheduler's own `FailedScheduling` only repeats the Pod's condition.
    EventKind::about("", "Node").with_reasons(&["FailedDraining"], DrainWaiting),
    EventKind::about("", "Pod")
        .with_reasons(&["FailedScheduling"], ScaleUpRefused)
        .starting_with("Failed to schedule pod"),
];

/// Asks for the Events that `collect` leaves out of its first list.
pub fn queries(snapshot: &Snapshot) -> Vec<(&'static Kind, ListQuery)> {
    let mut selectors = Vec::new();
    if snapshot.only::<Pod>().is_some() {
        selectors.push("reason=FailedScheduling,source!=default-scheduler");
    }
    let query = |selector| (&CLUSTER_EVENT, ListQuery::by_field(selector));
    selectors.into_iter().map(query).collect()
}
