//! What has recently happened to a group. It shows a failure even after that failure has cleared.

use chrono::TimeDelta;
use serde::Serialize;

use crate::model::{Group, Readiness, Snapshot, Storage};
use crate::rules::events::events_about;
use crate::time::{self, Time};

const RECENT: TimeDelta = TimeDelta::hours(24);
const MAX_ENTRIES: usize = 12;

#[derive(Serialize)]
pub struct HistoryEntry {
    pub time: String,
    pub text: String,
}

/// Returns the newest entries, oldest first.
pub fn of_group(snapshot: &Snapshot, group: &Group, now: Time) -> Vec<HistoryEntry> {
    let mut entries: Vec<(Option<Time>, String)> = Vec::new();
    if let Storage::Object(object) = &group.storage {
        entries.extend(
            events_about(snapshot, object.kind, &group.name)
                .iter()
                .map(|event| (event.last_time, event.quote())),
        );
    }
    for condition in group.stored().conditions.iter().flatten() {
        entries.extend(condition.status.as_ref().map(|status| {
            (
                condition.since(),
                format!("{} became {status}", condition.r#type),
            )
        }));
    }
    for member in group.members_with_nodes() {
        let change = match member.readiness() {
            Some(Readiness::Ready) => "became Ready",
            Some(Readiness::NotReady) => "became NotReady",
            Some(Readiness::Unknown) | None => "stopped reporting its readiness",
        };
        entries.push((
            member.readiness_changed(),
            format!("{} {change}", member.name()),
        ));
        let Some(node) = member.local_node() else {
            continue;
        };
        let warnings = events_about(snapshot, "Node", &node.name)
            .into_iter()
            .filter(|event| event.is_warning);
        entries.extend(
            warnings.map(|event| (event.last_time, format!("{}: {}", node.name, event.quote()))),
        );
    }
    entries.retain(|(time, _)| time.is_some_and(|time| now - time < RECENT));
    entries.sort();
    let newest = entries.split_off(entries.len().saturating_sub(MAX_ENTRIES));
    newest
        .into_iter()
        .filter_map(|(time, text)| {
            Some(HistoryEntry {
                time: time::format(time?),
                text,
            })
        })
        .collect()
}
