//! The Events of Karpenter that we read.

use chrono::TimeDelta;

use super::claim::NodeClaim;
use super::names::API_GROUP;
use super::{launch, refusal};
use crate::apis::collection::ListQuery;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::model::EventMeaning::{DrainWaiting, Routine, ScaleUpRefused};
use crate::model::{ClusterEvent, EventKind, Kind, Member, Snapshot};
use crate::rules::events::events_about;
use crate::time::{Time, is_overdue};

pub const NO_INSTANCE_TYPES: &str = "NoCompatibleInstanceTypes";
const DISRUPTION_BLOCKED: &str = "DisruptionBlocked";
/// Karpenter repeats an Event every few minutes, for as long as its cause lasts.
const LIFETIME: TimeDelta = TimeDelta::minutes(15);

pub static EVENTS: &[EventKind] = &[
    EventKind::about(API_GROUP, "NodePool"),
    EventKind::about(API_GROUP, "NodePool").with_reasons(&[NO_INSTANCE_TYPES], Routine),
    EventKind::about(API_GROUP, "NodeClaim"),
    EventKind::about(API_GROUP, "NodeClaim").with_reasons(launch::GIVEN_UP, Routine),
    EventKind::about("", "Node").with_reasons(&["FailedDraining"], DrainWaiting),
    // This Event comes in every scale-up, while the pod's node starts.
    EventKind::about("", "Pod")
        .with_reasons(&["FailedScheduling"], Routine)
        .starting_with("Failed to schedule pod, would schedule against"),
    // The scheduler's own `FailedScheduling` only repeats the Pod's condition.
    EventKind::about("", "Pod")
        .with_reasons(&["FailedScheduling"], ScaleUpRefused)
        .starting_with(refusal::START)
        .condensed_by(refusal::condense),
];

/// `collect` lists only Warning Events by default, and `DisruptionBlocked` is a Normal one.
pub fn queries(snapshot: &Snapshot) -> Vec<(&'static Kind, ListQuery)> {
    let mut claims = snapshot.all::<NodeClaim>();
    if !claims.any(|claim| claim.drift.is_some() || claim.is_consolidatable) {
        return Vec::new();
    }
    let selector = format!("reason={DISRUPTION_BLOCKED},involvedObject.kind=NodeClaim");
    vec![(&CLUSTER_EVENT, ListQuery::by_field(&selector))]
}

/// Returns the newest Event with this reason about an object, unless it has stopped coming.
pub fn current<'a>(
    snapshot: &'a Snapshot,
    kind: &str,
    name: &str,
    reason: &str,
    now: Time,
) -> Option<&'a ClusterEvent> {
    let mut events = events_about(snapshot, kind, name).into_iter();
    events
        .find(|event| event.reason == reason)
        .filter(|event| !is_overdue(event.last_time, LIFETIME, now))
}

/// Returns why Karpenter has last refused to disrupt the member. It writes the same Event on the NodeClaim and the Node.
pub fn disruption_blocker<'a>(
    snapshot: &'a Snapshot,
    member: &Member,
    now: Time,
) -> Option<&'a ClusterEvent> {
    // An Event with one of the phrases below reports a temporary obstacle, and it stays after that obstacle is gone.
    const PASSING: [&str; 5] = [
        "isn't initialized",
        "associated node",
        "is nominated",
        "against uninitialized",
        "marked for deletion",
    ];
    let claim = &member.machine.as_ref()?.name;
    let event = current(snapshot, "NodeClaim", claim, DISRUPTION_BLOCKED, now)
        .or_else(|| current(snapshot, "Node", member.name(), DISRUPTION_BLOCKED, now))?;
    (!PASSING.iter().any(|words| event.message.contains(words))).then_some(event)
}
