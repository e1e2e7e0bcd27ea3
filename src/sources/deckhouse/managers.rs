//! Reads from a NodeGroup's managed fields when its spec changed, and when Deckhouse last wrote its status.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::fields::Field::{self, Matching, Part, Values};
use crate::fields::Test;
use crate::model::Status;
use crate::time::{Stamp, Time};

/// The field managers under which Deckhouse writes the status. In order, they are: the Go hooks from 1.75.9 on, the Go
/// hooks before that, the Go hooks when they are chrooted, and the controller that replaces the hooks.
const STOCK_WRITERS: &[&str] = &[
    "deckhouse-hook",
    "deckhouse-controller",
    "caps-deckhouse-controller",
    "node-controller",
];

pub const FIELDS: Field = Part(
    "metadata",
    &[
        Matching(
            "managedFields",
            Test::Has("fieldsV1", "f:spec"),
            &[
                Values(&["time"]),
                Part(
                    "fieldsV1",
                    &[
                        Part("f:spec", &[]),
                        Part("f:metadata", &[Part("f:labels", &[])]),
                    ],
                ),
            ],
        ),
        Matching(
            "managedFields",
            Test::OneOf("manager", STOCK_WRITERS),
            &[
                Values(&["manager"]),
                Part("fieldsV1", &[Values(&["f:status"])]),
            ],
        ),
    ],
);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    manager: String,
    /// This time is updated by any change that the manager makes, to any field.
    time: Stamp,
    fields_v1: Owned,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owned {
    #[serde(rename = "f:spec")]
    spec: Option<IgnoredAny>,
    #[serde(rename = "f:metadata")]
    metadata: Value,
    #[serde(rename = "f:status")]
    status: Value,
}

impl Entry {
    fn owns_status_field(&self, pointer: &str) -> bool {
        self.fields_v1.status.pointer(pointer).is_some()
    }

    /// Returns when this manager last wrote a field that we write too.
    fn status_written(&self, stored: &Status) -> Option<Time> {
        // Deckhouse's other hooks have the same manager name, and keep writing after we take over the status. But only
        // the hook that writes the status sets the timestamp in `processed`, and it does so on every run.
        if self.owns_status_field("/f:deckhouse/f:observed") {
            let stamp = &stored
                .handshake
                .as_ref()?
                .processed
                .as_ref()?
                .last_timestamp;
            let is_own_stamp = self.owns_status_field("/f:deckhouse/f:processed/f:lastTimestamp");
            return Stamp::parse(stamp).ok()?.time().filter(|_| is_own_stamp);
        }
        let fields = self.fields_v1.status.as_object()?;
        let is_ours = |key: &String| OUR_FIELDS.contains(&key.trim_start_matches("f:"));
        self.time.time().filter(|_| {
            fields.keys().any(is_ours) || self.owns_status_field("/f:deckhouse/f:processed")
        })
    }
}

const OUR_FIELDS: &[&str] = &[
    "nodes",
    "ready",
    "upToDate",
    "instances",
    "desired",
    "min",
    "max",
    "lastMachineFailures",
    "conditions",
    "conditionSummary",
];

/// Returns the latest time at which the spec may have changed.
pub fn spec_touched(entries: &[Entry]) -> Option<Time> {
    let owners = entries
        .iter()
        .filter(|entry| entry.fields_v1.spec.is_some());
    owners.filter_map(|entry| entry.time.time()).max()
}

/// Like `spec_touched`, but ignores the managers that also own labels, because such a manager may have changed only a
/// label.
pub fn spec_written(entries: &[Entry]) -> Option<Time> {
    let owners = entries.iter().filter(|entry| {
        entry.fields_v1.spec.is_some() && entry.fields_v1.metadata.get("f:labels").is_none()
    });
    owners.filter_map(|entry| entry.time.time()).max()
}

/// Returns when one of Deckhouse's own writers last wrote the status, and that writer's name.
pub fn last_stock_write(entries: &[Entry], stored: &Status) -> Option<(Time, &'static str)> {
    let mut writes = Vec::new();
    for entry in entries {
        let manager = STOCK_WRITERS.iter().find(|&&name| name == entry.manager);
        writes.extend(entry.status_written(stored).zip(manager.copied()));
    }
    writes.into_iter().max()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::time;

    #[test]
    fn only_a_write_of_our_own_fields_by_a_stock_manager_counts() {
        let (entry_time, stamp) = ("2026-01-15T12:00:00Z", "2026-01-15T11:00:00Z");
        let stored: Status =
            serde_json::from_value(json!({"deckhouse": {"processed": {"lastTimestamp": stamp}}}))
                .unwrap();
        let beside_observed = |processed| json!({"f:nodes": {}, "f:deckhouse": {"f:observed": {}, "f:processed": processed}});
        for (manager, owned, expected) in [
            (
                "node-controller",
                json!({"f:conditions": {}}),
                Some(entry_time),
            ),
            ("shell-operator", json!({"f:conditions": {}}), None),
            ("deckhouse-controller", json!({"f:engine": {}}), None),
            (
                "deckhouse-hook",
                beside_observed(json!({"f:lastTimestamp": {}})),
                Some(stamp),
            ),
            ("deckhouse-hook", beside_observed(json!({".": {}})), None),
        ] {
            let entry =
                json!({"manager": manager, "time": entry_time, "fieldsV1": {"f:status": owned}});
            let found = last_stock_write(&[serde_json::from_value(entry).unwrap()], &stored);
            assert_eq!(
                found.map(|(when, _)| time::format(when)).as_deref(),
                expected,
                "{manager} {owned}"
            );
        }
    }
}
