//! The parts that Kubernetes objects have in common.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::decode::{DecodeError, Str};
use crate::time::{Stamp, Time};

/// `Labels` and `Annotations` are structs that name the few keys a decoder wants.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta<'a, Labels: Default = IgnoredAny, Annotations: Default = IgnoredAny> {
    name: String,
    #[serde(borrow)]
    pub namespace: Str<'a>,
    pub uid: Str<'a>,
    pub generation: Option<i64>,
    pub creation_timestamp: Stamp,
    pub deletion_timestamp: Stamp,
    pub labels: Labels,
    pub annotations: Annotations,
    owner_references: Vec<Owner<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Owner<'a> {
    #[serde(borrow)]
    kind: Str<'a>,
    pub name: Str<'a>,
    pub uid: Str<'a>,
}

impl<'a, Labels: Default, Annotations: Default> Meta<'a, Labels, Annotations> {
    pub fn take_name(&mut self) -> Result<String, DecodeError> {
        required(std::mem::take(&mut self.name), "metadata.name")
    }

    /// An object written by hand may have no namespace.
    pub fn is_in(&self, namespace: &str) -> bool {
        self.namespace.is("") || self.namespace.is(namespace)
    }

    pub fn owner(&self, kind: &str) -> Option<&Owner<'a>> {
        self.owner_references
            .iter()
            .find(|owner| owner.kind.is(kind))
    }

    pub fn machine_set(&self) -> String {
        self.owner("MachineSet")
            .map(|owner| owner.name.0.to_string())
            .unwrap_or_default()
    }
}

pub fn required(text: String, field: &str) -> Result<String, DecodeError> {
    crate::text::non_empty(text)
        .ok_or_else(|| DecodeError::new(field, "expected a string, found nothing"))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition<'a> {
    #[serde(borrow)]
    pub r#type: Str<'a>,
    pub status: Str<'a>,
    pub severity: Str<'a>,
    pub reason: Str<'a>,
    pub message: Str<'a>,
    // Left as text, since most conditions are passed over.
    last_transition_time: Str<'a>,
    last_heartbeat_time: Str<'a>,
}

impl Condition<'_> {
    pub fn changed(&self) -> Result<Option<Time>, DecodeError> {
        time_in(&self.last_transition_time, "lastTransitionTime")
    }

    pub fn heartbeat(&self) -> Result<Option<Time>, DecodeError> {
        time_in(&self.last_heartbeat_time, "lastHeartbeatTime")
    }

    pub fn explanation(&self) -> &str {
        if self.message.is("") {
            &self.reason.0
        } else {
            &self.message.0
        }
    }
}

fn time_in(text: &Str, field: &str) -> Result<Option<Time>, DecodeError> {
    let error = |problem| DecodeError::new(format!("status.conditions[].{field}"), problem);
    Stamp::parse(&text.0).map(|stamp| stamp.0).map_err(error)
}
