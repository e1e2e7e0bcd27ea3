//! The parts that Kubernetes objects have in common.

use chrono::TimeDelta;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::decode::{DecodeError, Raw, Str, required, unquoted};
use crate::failure::{classify, quotable};
use crate::fields::Field::{self, Part, Values};
use crate::model::Reason;
use crate::time::{Stamp, Time};

pub const TYPE: Field = Values(&["apiVersion", "kind"]);
pub const CONDITION_KEYS: &[&str] = &[
    "type",
    "status",
    "severity",
    "reason",
    "message",
    "lastTransitionTime",
];
pub const NAME: Field = Part("metadata", &[Values(&["name", "namespace"])]);
pub const LIFETIME: Field = Part(
    "metadata",
    &[Values(&["creationTimestamp", "deletionTimestamp"])],
);

/// The three parts that most Kubernetes objects have. Each kind names the fields that we read of each part.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Document<Metadata: Default, Spec: Default, Status: Default> {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
}

/// A reference to another object, of which we read only the name.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NameRef {
    pub name: String,
}

/// `Labels` and `Annotations` are structs that name the few keys a decoder wants.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta<'a, Labels: Default = IgnoredAny, Annotations: Default = IgnoredAny> {
    name: String,
    #[serde(borrow)]
    pub namespace: Str<'a>,
    pub uid: String,
    pub generation: Option<i64>,
    pub creation_timestamp: Stamp,
    pub deletion_timestamp: Stamp,
    pub labels: Labels,
    pub annotations: Annotations,
    pub owner_references: Vec<OwnerReference<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OwnerReference<'a> {
    #[serde(borrow)]
    pub kind: Str<'a>,
    pub name: Str<'a>,
    pub uid: Str<'a>,
    pub controller: bool,
}

impl<Labels: Default, Annotations: Default> Meta<'_, Labels, Annotations> {
    pub fn take_name(&mut self) -> Result<String, DecodeError> {
        required(std::mem::take(&mut self.name), "metadata.name")
    }

    /// Whether the object is in `namespace`. A hand-written object may have no namespace, and then matches any.
    pub fn is_in(&self, namespace: &str) -> bool {
        self.namespace.is_empty() || self.namespace == namespace
    }

    /// `observed` is the generation in the object's status. A status without one proves nothing.
    pub fn is_newer_than(&self, observed: Option<i64>) -> bool {
        observed.is_some() && self.generation > observed
    }

    /// Returns the name of the object's owner of this kind, or an empty string if it has none.
    pub fn owner_name(&self, kind: &str) -> String {
        let owner = self
            .owner_references
            .iter()
            .find(|owner| owner.kind == kind);
        owner
            .map(|owner| owner.name.to_string())
            .unwrap_or_default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition<'a> {
    #[serde(borrow)]
    pub r#type: Str<'a>,
    status: Str<'a>,
    pub severity: Str<'a>,
    pub reason: Str<'a>,
    pub message: Str<'a>,
    // The times are parsed on demand, because most conditions are ignored.
    last_transition_time: Str<'a>,
    last_heartbeat_time: Str<'a>,
    // Few kinds have these two, so a wrong type in any other must not matter.
    last_update_time: Option<Raw<'a>>,
    observed_generation: Option<Raw<'a>>,
}

impl Condition<'_> {
    /// The comparison ignores case, because hand-written YAML often has `true`.
    pub fn is_true(&self) -> bool {
        self.status.eq_ignore_ascii_case("True")
    }

    pub fn is_false(&self) -> bool {
        self.status.eq_ignore_ascii_case("False")
    }

    pub fn changed(&self) -> Result<Option<Time>, DecodeError> {
        parse_time(&self.last_transition_time, "lastTransitionTime")
    }

    pub fn heartbeat(&self) -> Result<Option<Time>, DecodeError> {
        parse_time(&self.last_heartbeat_time, "lastHeartbeatTime")
    }

    pub fn updated(&self) -> Option<Time> {
        Stamp::parse(unquoted(self.last_update_time?)).ok()?.time()
    }

    pub fn observed_generation(&self) -> Option<i64> {
        unquoted(self.observed_generation?).parse().ok()
    }

    /// Whether the condition is False because of a failure, and not because of a normal wait. The reason and the
    /// message count too, because newer providers write no severity.
    pub fn is_failure(&self) -> bool {
        let has_failing_reason = ["Fail", "Error", "Invalid"]
            .iter()
            .any(|word| self.reason.contains(word));
        self.is_false()
            && (self.severity == "Error"
                || has_failing_reason
                || self.severity != "Info" && classify(&self.message).names_a_cause())
    }

    /// Returns None if the condition is True, or has neither a message nor a reason.
    pub fn as_reason(&self) -> Result<Option<Reason>, DecodeError> {
        if self.is_true() || self.explanation().is_empty() {
            return Ok(None);
        }
        self.quote().map(Some)
    }

    pub fn quote(&self) -> Result<Reason, DecodeError> {
        Ok(Reason {
            text: quotable(self.explanation()),
            is_failure: self.is_failure(),
            since: self.changed()?,
        })
    }

    pub fn explanation(&self) -> &str {
        if self.message.is_empty() {
            &self.reason
        } else {
            &self.message
        }
    }
}

pub fn condition<'c, 'a>(conditions: &'c [Condition<'a>], name: &str) -> Option<&'c Condition<'a>> {
    conditions.iter().find(|condition| condition.r#type == name)
}

/// Parses a duration as Go writes it, such as `1h30m0s`. An empty text gives None. `field` names it in an error.
pub fn duration(text: &str, field: &str) -> Result<Option<TimeDelta>, DecodeError> {
    if text.is_empty() {
        return Ok(None);
    }
    // Go cannot represent more than 292 years, and the bound keeps the sums of durations and times from overflowing.
    let parsed = humantime::parse_duration(text).ok();
    match parsed.and_then(|duration| i64::try_from(duration.as_nanos()).ok()) {
        Some(nanoseconds) => Ok(Some(TimeDelta::nanoseconds(nanoseconds))),
        None => Err(DecodeError::new(field, "expected a duration such as 1h30m")),
    }
}

/// Returns since when the condition has been True, or None if it is absent or has another status.
pub fn true_since(condition: Option<&Condition>) -> Result<Option<Time>, DecodeError> {
    condition
        .filter(|condition| condition.is_true())
        .map_or(Ok(None), Condition::changed)
}

/// Returns since when the condition has been False, or None if it is absent or has another status.
pub fn false_since(condition: Option<&Condition>) -> Result<Option<Time>, DecodeError> {
    condition
        .filter(|condition| condition.is_false())
        .map_or(Ok(None), Condition::changed)
}

fn parse_time(text: &str, field: &str) -> Result<Option<Time>, DecodeError> {
    match Stamp::parse(text) {
        Ok(stamp) => Ok(stamp.time()),
        Err(problem) => Err(DecodeError::new(
            format!("status.conditions[].{field}"),
            problem,
        )),
    }
}
