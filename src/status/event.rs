//! Builds the Event for a group's failure. We keep no state, so only the Event's name prevents duplicates.

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta};
use k8s_openapi::jiff::Timestamp;

use crate::failure::{Failure, MASK, PLACEHOLDER, redact};
use crate::model::{Group, MANAGED_BY_LABEL, OWN_NAME, Storage};
use crate::text::{cut, digest, name_part, non_empty};
use crate::time::Time;

/// The API server rejects a longer note.
const MAX_NOTE_BYTES: usize = 1024;
/// A failure that keeps recurring gets one Event in this many seconds.
const PERIOD: i64 = 300;

/// Returns the group's Event, if it needs one. `namespace` is used if the group's status ConfigMap has no namespace.
pub fn event(group: &Group, namespace: &str, now: Time) -> Option<Event> {
    let cause = super::cause(&group.failures);
    let note = non_empty(super::error_text(group, cause, " "))?;
    let (regarding, reporter) = match &group.storage {
        Storage::Object(object) => (
            reference(object.api_version, object.kind, &group.name, object.uid),
            group.source,
        ),
        Storage::ConfigMap(Some(map)) if !map.uid.is_empty() => {
            let namespace = non_empty(map.namespace.clone()).or(Some(namespace.into()));
            (
                ObjectReference {
                    namespace,
                    ..reference("v1", "ConfigMap", &map.name, &map.uid)
                },
                OWN_NAME,
            )
        }
        // An Event refers to its object by uid, so there is no Event until the ConfigMap exists.
        Storage::ConfigMap(_) | Storage::Elsewhere(_) => return None,
    };
    let fingerprint = fingerprint(regarding.uid.as_deref().unwrap_or_default(), cause, &note);
    let name = format!("ng-{}-{fingerprint}", name_part(&group.name, 233));
    // The API server accepts an Event about a cluster-scoped object only in `default`.
    let namespace = regarding
        .namespace
        .clone()
        .unwrap_or_else(|| "default".into());
    let (severity, reason) = if note == PLACEHOLDER {
        ("Normal", "MachineCreating")
    } else {
        ("Warning", "MachineFailed")
    };
    Some(Event {
        metadata: own_metadata(name, namespace),
        type_: Some(severity.into()),
        reason: Some(reason.into()),
        note: Some(cut(&redact(&note), MAX_NOTE_BYTES).into()),
        regarding: Some(regarding),
        action: Some("Binding".into()),
        reporting_controller: Some(reporter.into()),
        reporting_instance: Some(reporter.into()),
        event_time: Timestamp::from_microsecond(now.timestamp_micros())
            .ok()
            .map(MicroTime),
        ..Event::default()
    })
}

fn reference(api_version: &str, kind: &str, name: &str, uid: &str) -> ObjectReference {
    ObjectReference {
        api_version: Some(api_version.into()),
        kind: Some(kind.into()),
        name: Some(name.into()),
        uid: non_empty(uid.into()),
        ..ObjectReference::default()
    }
}

/// Returns the metadata for an object that we write, with our `managed-by` label.
pub fn own_metadata(name: String, namespace: String) -> ObjectMeta {
    ObjectMeta {
        name: Some(name),
        namespace: Some(namespace),
        labels: Some([(MANAGED_BY_LABEL.into(), OWN_NAME.into())].into()),
        ..ObjectMeta::default()
    }
}

/// Returns the hash in an Event's name. The result must never change, or an upgrade would repeat every Event. That is
/// why this function drops words by its own rule, and does not call `redact`.
fn fingerprint(uid: &str, cause: Option<&Failure>, note: &str) -> String {
    let period = match cause.and_then(|cause| cause.time) {
        Some(time) => time.timestamp().div_euclid(PERIOD).to_string(),
        None => String::new(),
    };
    let anonymous = without_name(note, cause.map_or("", |cause| &cause.name));
    let mut words: Vec<&str> = anonymous.split_whitespace().collect();
    // A credential nearly always has a digit. Dropping such words and masked words gives the same Event name for a
    // collected snapshot, in which credentials are masked, as for the live objects.
    words.retain(|word| {
        !word.contains(|character: char| character.is_ascii_digit()) && !word.contains(MASK)
    });
    digest(&[uid, &period, &words.join(" ")])
}

/// Removes `name` only where it is a whole word, so that a machine called `a` does not take letters out of other words.
fn without_name(note: &str, name: &str) -> String {
    let mut kept = String::new();
    let mut from = 0;
    for (start, found) in note.match_indices(name) {
        let end = start + found.len();
        if !note[..start].ends_with(char::is_alphanumeric)
            && !note[end..].starts_with(char::is_alphanumeric)
        {
            kept += &note[from..start];
            from = end;
        }
    }
    kept + &note[from..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failure::Operation;
    use crate::model::fixtures::minutes_ago;

    #[test]
    fn which_failures_share_an_event() {
        let name = |machine: &str, text: &str, minutes| {
            fingerprint(
                "uid",
                Some(&Failure::new(
                    machine,
                    Operation::Create,
                    text,
                    minutes_ago(minutes),
                )),
                text,
            )
        };
        let first = name("alpha", "alpha: quota of 40 is used", 2);
        for (situation, other, is_same) in [
            (
                "another machine",
                name("beta", "beta: quota of 40 is used", 2),
                true,
            ),
            (
                "another number",
                name("alpha", "alpha: quota of 50 is used", 2),
                true,
            ),
            (
                "the same period",
                name("alpha", "alpha: quota of 40 is used", 4),
                true,
            ),
            (
                "an earlier period",
                name("alpha", "alpha: quota of 40 is used", 6),
                false,
            ),
            (
                "a credential",
                name("alpha", "alpha: quota of 40 is used token=a1", 2),
                true,
            ),
            (
                "a masked one",
                name("alpha", "alpha: quota of 40 is used token=***", 2),
                true,
            ),
            ("another cause", name("alpha", "alpha: no host", 2), false),
        ] {
            assert_eq!(first == other, is_same, "{situation}");
        }
    }
}
