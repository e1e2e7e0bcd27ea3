//! One object of a list or of a watch event, in the form in which the store keeps it.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::repeats;
use super::request::Endpoint;
use crate::apis::collection::{ClientError, to_line};
use crate::apis::kubernetes::{CLUSTER_EVENT, NODE, POD, hide_containers};

use crate::input::Catalog;
use crate::model::{Kind, Object, Record};

pub struct Item {
    /// None if the kind's decoder has no use for the object.
    pub record: Option<Record>,
    /// The object as a line of a collected snapshot.
    pub line: Option<Arc<str>>,
    /// The API server raises this number when the object's spec changes.
    pub(super) generation: i64,
    /// A hash of the fields that we read, for a kind whose other fields keep changing.
    pub(super) digest: Option<u64>,
}

impl Item {
    pub(super) fn is_used(&self) -> bool {
        self.record.is_some() || self.line.is_some()
    }
}

/// Whether items keep their JSON, which only `collect` and `watch --record` need.
#[derive(Clone, Copy, PartialEq)]
pub enum Text {
    Kept,
    Dropped,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    name: String,
    namespace: String,
    pub resource_version: String,
    generation: i64,
}

impl Metadata {
    pub fn of(object: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct WithMetadata {
            metadata: Metadata,
        }
        Some(
            serde_json::from_slice::<WithMetadata>(object)
                .ok()?
                .metadata,
        )
    }

    /// Returns what identifies the object within its kind. For an object without a namespace, that is its name.
    pub fn id(&self) -> String {
        if self.namespace.is_empty() {
            return self.name.clone();
        }
        Object::namespaced_key(&self.namespace, &self.name)
    }
}

pub struct ItemDecoder {
    pub catalog: Arc<Catalog>,
    pub text: Text,
    /// Whether later versions of the objects will follow.
    pub is_watching: bool,
}

impl ItemDecoder {
    pub fn digest(&self, kind: &Kind, object: &[u8]) -> Option<u64> {
        let entry = self
            .catalog
            .by_binding(kind.binding)
            .filter(|_| self.is_watching && *kind == NODE)?;
        repeats::digest(&entry.interests.fields, object)
    }

    /// `digest` is what `Self::digest` has returned for the object.
    pub fn decode(
        &self,
        kind: &'static Kind,
        endpoint: &Endpoint,
        metadata: &Metadata,
        object: &[u8],
        digest: Option<u64>,
    ) -> Result<Item, ClientError> {
        let entry = self
            .catalog
            .by_binding(kind.binding)
            .ok_or_else(|| not_valid(kind))?;
        let record = entry.read_object("the cluster", object);
        // An Event that no rule reads may hold a tenant's secrets.
        let is_foreign_event = *kind == CLUSTER_EVENT && record.is_none();
        let mut line = None;
        if self.text == Text::Kept && !is_foreign_event {
            let pruned = entry
                .interests
                .fields
                .prune_text(object)
                .ok()
                .filter(Value::is_object);
            let mut pruned = pruned.ok_or_else(|| not_valid(kind))?;
            // The API server leaves the type out of a list's items.
            pruned["apiVersion"] = endpoint.api_version.as_str().into();
            pruned["kind"] = endpoint.kind.as_str().into();
            if *kind == POD {
                hide_containers(&mut pruned, object);
            }
            line = Some(to_line(pruned));
        }
        Ok(Item {
            record,
            line,
            generation: metadata.generation,
            digest,
        })
    }
}

pub fn not_valid(kind: &Kind) -> ClientError {
    ClientError::new(format!(
        "the server's reply is not valid JSON for {}",
        kind.plural
    ))
}
