//! Finds the Events that other controllers have written about an object.

use std::cmp::Reverse;

use crate::model::{ClusterEvent, Snapshot};

/// Returns the Events, newest first.
pub fn events_about<'a>(snapshot: &'a Snapshot, kind: &str, name: &str) -> Vec<&'a ClusterEvent> {
    if snapshot.only::<ClusterEvent>().is_none() {
        return Vec::new();
    }
    let mut events: Vec<&ClusterEvent> = snapshot
        .with_prefix(&ClusterEvent::key_prefix(kind, name))
        .collect();
    events.sort_by_key(|event| Reverse(event.last_time));
    events
}
