//! A group's status, in the shape of a NodeGroup's. It serves for the stored one and the computed one.
//!
//! Everything is optional because absent and 0 are different, and so are absent and `[]`.

use serde::{Deserialize, Serialize};

use crate::time::Stamp;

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deckhouse: Option<Handshake>,
    /// Another hook's field.
    #[serde(skip_serializing)]
    pub error: String,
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
        deckhouse: None,
        error: String::new(),
    };

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions
            .iter()
            .flatten()
            .find(|condition| condition.kind == kind)
    }

    /// The counts, under their names in the status.
    pub fn counts(&self) -> [(&'static str, Option<i64>); 7] {
        [
            ("nodes", self.nodes),
            ("ready", self.ready),
            ("upToDate", self.up_to_date),
            ("instances", self.instances),
            ("desired", self.desired),
            ("min", self.min),
            ("max", self.max),
        ]
    }
}

/// The CRD prunes any other field, and a pruned field would have us patch for ever.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    /// None where the input does not tell. Such a status is shown, but never written.
    pub status: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<String>,
}

impl Condition {
    pub fn holds(&self) -> Option<bool> {
        match self.status.as_deref()? {
            status if status.eq_ignore_ascii_case("True") => Some(true),
            status if status.eq_ignore_ascii_case("False") => Some(false),
            _ => None,
        }
    }

    pub fn is_true(&self) -> bool {
        self.holds() == Some(true)
    }

    pub fn text(&self) -> &str {
        self.message.as_deref().unwrap_or_default()
    }
}

pub fn verdict(holds: bool) -> Option<String> {
    Some(if holds { "True" } else { "False" }.into())
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Summary {
    pub ready: Option<String>,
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
    #[serde(skip_serializing_if = "Operation::is_empty")]
    pub last_operation: Operation,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Operation {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub last_update_time: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub state: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub r#type: String,
}

impl Operation {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Handshake {
    /// Another hook's field.
    #[serde(skip_serializing)]
    pub observed: Observed,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub processed: Option<Processed>,
    pub synced: Option<String>,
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
