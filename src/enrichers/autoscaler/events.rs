//! The Events that show why a scale-up failed. cluster-autoscaler's status may only say `Backoff`, and does not show
//! even that while another scale-up is under way.

use std::collections::BTreeMap;

use crate::apis::collection::ListQuery;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::model::{ClusterEvent, EventKind, EventMeaning, Kind, Pod, Snapshot};

pub static EVENTS: &[EventKind] = &[
    // cluster-autoscaler writes these Events about its own status ConfigMap.
    EventKind::about("", "ConfigMap").with_reasons(
        &[
            "FailedToScaleUpGroup",
            "ScaleUpFailed",
            "ScaleUpTimedOut",
            "ClusterUnhealthy",
            "MaxNodesTotalReached",
        ],
        EventMeaning::Other,
    ),
    // Only GKE's autoscaler writes `FailedScaleUp`.
    EventKind::about("", "Pod").with_reasons(
        &["NotTriggerScaleUp", "FailedScaleUp"],
        EventMeaning::ScaleUpRefused,
    ),
    EventKind::about("", "Node").with_reasons(&["ScaleDownFailed"], EventMeaning::DrainFailed),
];

/// `collect` lists only Warning Events by default, and `NotTriggerScaleUp` is a Normal one.
pub fn queries(snapshot: &Snapshot) -> Vec<(&'static Kind, ListQuery)> {
    if snapshot.only::<Pod>().is_none() {
        return Vec::new();
    }
    vec![(
        &CLUSTER_EVENT,
        ListQuery::by_field("reason=NotTriggerScaleUp"),
    )]
}

/// The newest Event about a failed scale-up, for each of cluster-autoscaler's group ids.
pub type FailedScaleUps<'a> = BTreeMap<&'a str, &'a ClusterEvent>;

pub fn failed_scale_ups(snapshot: &Snapshot) -> FailedScaleUps<'_> {
    let mut events: Vec<&ClusterEvent> = snapshot.with_prefix("ConfigMap/").collect();
    events.sort_by_key(|event| event.last_time);
    events
        .into_iter()
        .filter_map(|event| Some((group_id(event)?, event)))
        .collect()
}

pub fn newest<'a>(snapshot: &'a Snapshot, reason: &str) -> Option<&'a ClusterEvent> {
    let events = snapshot.with_prefix::<ClusterEvent>("ConfigMap/");
    events
        .filter(|event| event.reason == reason)
        .max_by_key(|event| event.last_time)
}

fn group_id(event: &ClusterEvent) -> Option<&str> {
    // An id may be a URL, so a bare colon does not end it.
    let end = match event.reason.as_str() {
        "FailedToScaleUpGroup" => ": ",
        "ScaleUpFailed" => " due to ",
        "ScaleUpTimedOut" => " failed to register",
        _ => return None,
    };
    let (_, rest) = event.message.split_once(" group ")?;
    Some(rest.split_once(end)?.0)
}
