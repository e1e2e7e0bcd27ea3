//! A group's status, in the shape of a NodeGroup's. The same type holds the stored status and the computed one.
//!
//! Every field is optional, because an absent field differs from 0 and from `[]`.

use serde::{Deserialize, Serialize};

use crate::time::{Stamp, Time};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub nodes: Option<i64>,
    pub ready: Option<i64>,
    pub up_to_date: Option<i64>,
    pub instances: Option<i64>,
    pub desired: Option<i64>,
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub last_machine_failures: Option<Vec<FailureEntry>>,
    pub conditions: Option<Vec<Condition>>,
    pub condition_summary: Option<Summary>,
    #[serde(rename = "deckhouse", skip_serializing_if = "Option::is_none")]
    pub handshake: Option<Handshake>,
    /// Other hooks write `error` and `engine`. We only read them.
    #[serde(skip_serializing)]
    pub error: String,
    #[serde(skip_serializing)]
    pub engine: String,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "camelCase")]
pub enum Count {
    Nodes,
    Ready,
    UpToDate,
    Instances,
    Desired,
    Min,
    Max,
}

impl Count {
    /// The stages that a new node goes through, in order. A table of groups has a column for each.
    pub const STAGES: [Self; 5] = [
        Self::Desired,
        Self::Instances,
        Self::Nodes,
        Self::Ready,
        Self::UpToDate,
    ];
}

/// A part of the status that can be unknown while the rest is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatusField {
    Nodes,
    UpToDate,
    Instances,
    Desired,
    Limits,
    Failures,
}

impl StatusField {
    pub const ALL: &[Self] = &[
        Self::Nodes,
        Self::UpToDate,
        Self::Instances,
        Self::Desired,
        Self::Limits,
        Self::Failures,
    ];
}

impl Status {
    pub const EMPTY: Self = Self {
        nodes: None,
        ready: None,
        up_to_date: None,
        instances: None,
        desired: None,
        min: None,
        max: None,
        last_machine_failures: None,
        conditions: None,
        condition_summary: None,
        handshake: None,
        error: String::new(),
        engine: String::new(),
    };

    pub fn count(&self, count: Count) -> Option<i64> {
        match count {
            Count::Nodes => self.nodes,
            Count::Ready => self.ready,
            Count::UpToDate => self.up_to_date,
            Count::Instances => self.instances,
            Count::Desired => self.desired,
            Count::Min => self.min,
            Count::Max => self.max,
        }
    }

    /// Returns a stored count. node-controller omits the counts that are 0, so an absent count is 0 if the status has
    /// been written at all, which its conditions show.
    pub fn stored_count(&self, count: Count) -> Option<i64> {
        self.count(count).or(self.conditions.as_ref().map(|_| 0))
    }

    pub fn condition(&self, wanted: &ConditionType) -> Option<&Condition> {
        self.conditions
            .iter()
            .flatten()
            .find(|condition| condition.r#type == *wanted)
    }

    pub fn true_since(&self, wanted: &ConditionType) -> Option<Time> {
        self.condition(wanted)
            .filter(|condition| condition.is_true())?
            .since()
    }

    /// Returns whether the condition is True, or None if it is absent or unknown.
    pub fn holds(&self, wanted: &ConditionType) -> Option<bool> {
        self.condition(wanted)?.holds()
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, strum::Display, strum::EnumString)]
#[serde(from = "String", into = "String")]
pub enum ConditionType {
    Ready,
    Updating,
    WaitingForDisruptiveApproval,
    Error,
    Scaling,
    /// A condition type that another writer owns.
    #[strum(default)]
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, strum::Display, strum::EnumString)]
#[serde(from = "String", into = "String")]
pub enum ConditionStatus {
    True,
    False,
    /// `Unknown`, or whatever a person typed.
    #[strum(default)]
    Other(String),
}

impl Default for ConditionType {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

impl From<String> for ConditionType {
    fn from(text: String) -> Self {
        text.parse().unwrap_or(Self::Other(text))
    }
}

impl From<ConditionType> for String {
    fn from(condition_type: ConditionType) -> Self {
        condition_type.to_string()
    }
}

impl From<String> for ConditionStatus {
    fn from(text: String) -> Self {
        text.parse().unwrap_or(Self::Other(text))
    }
}

impl From<ConditionStatus> for String {
    fn from(status: ConditionStatus) -> Self {
        status.to_string()
    }
}

impl From<bool> for ConditionStatus {
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

/// This struct has only the fields in the CRD. The API server prunes any other field, so we would patch it forever.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: ConditionType,
    /// None if the input is not enough to determine the status. Such a condition is shown, but never written.
    pub status: Option<ConditionStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<String>,
    /// `reason` and `observedGeneration` are kept only on another writer's condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}

impl Condition {
    pub fn holds(&self) -> Option<bool> {
        match self.status.as_ref()? {
            ConditionStatus::True => Some(true),
            ConditionStatus::False => Some(false),
            // Hand-written YAML often has `true`.
            ConditionStatus::Other(text) => text.to_ascii_lowercase().parse().ok(),
        }
    }

    pub fn since(&self) -> Option<Time> {
        Stamp::parse(self.last_transition_time.as_deref()?)
            .ok()?
            .time()
    }

    pub fn is_ours(&self) -> bool {
        !matches!(self.r#type, ConditionType::Other(_))
    }

    pub fn is_true(&self) -> bool {
        self.holds() == Some(true)
    }

    pub fn text(&self) -> &str {
        self.message.as_deref().unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Summary {
    pub ready: Option<ConditionStatus>,
    pub status_message: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FailureEntry {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(rename = "providerID", skip_serializing_if = "String::is_empty")]
    pub provider_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub owner_ref: String,
    #[serde(skip_serializing_if = "LastOperation::is_empty")]
    pub last_operation: LastOperation,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LastOperation {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub last_update_time: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub state: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub r#type: String,
}

impl LastOperation {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The fields through which a group's controller and this hook report which spec each has seen.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Handshake {
    /// Another hook writes this field.
    #[serde(skip_serializing)]
    pub observed: Observed,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub processed: Option<Processed>,
    pub synced: Option<ConditionStatus>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Observed {
    pub check_sum: String,
    pub last_timestamp: Stamp,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Processed {
    pub check_sum: String,
    pub last_timestamp: String,
}

/// The ConfigMap that stores the status of a group that has no Kubernetes object of its own.
#[derive(Debug)]
pub struct StatusMap {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub source: String,
    pub group: String,
    pub format: u32,
    pub stored: Status,
}

impl StatusMap {
    /// The format version of the ConfigMap's `data`.
    pub const FORMAT: u32 = 1;
    /// This label lets each hook watch only its own ConfigMaps.
    pub const SOURCE_LABEL: &str = "nodegroup-status/source";

    /// Returns the ConfigMap's key in a snapshot.
    pub fn key(source: &str, group: &str) -> String {
        format!("{source}/{group}")
    }
}

/// An Event that we have written already.
#[derive(Debug)]
pub struct OwnEvent;

impl OwnEvent {
    /// Returns the Event's key in a snapshot.
    pub fn key(namespace: &str, name: &str) -> String {
        format!("{namespace}/{name}")
    }
}

/// This label, with the value `OWN_NAME`, marks the Events and ConfigMaps that we write.
pub const MANAGED_BY_LABEL: &str = "app.kubernetes.io/managed-by";
pub const OWN_NAME: &str = "nodegroup-status";
