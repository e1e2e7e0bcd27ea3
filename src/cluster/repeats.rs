//! Recognizes a new version of a Node that changes nothing we read.
//!
//! Each kubelet rewrites its heartbeat every 5 minutes. With 5,000 nodes, that would be 17 needless readings a second.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::fields::Fields;

/// The digest of the last version of each object, by its id.
#[derive(Default)]
pub struct Repeats(HashMap<String, u64>);

impl Repeats {
    pub fn new<'a>(digests: impl Iterator<Item = (&'a String, Option<u64>)>) -> Self {
        Self(
            digests
                .filter_map(|(id, digest)| Some((id.clone(), digest?)))
                .collect(),
        )
    }

    pub fn is_repeat(&self, id: &str, digest: Option<u64>) -> bool {
        digest.is_some() && self.0.get(id).copied() == digest
    }

    /// `digest` is None for an object that is gone, or that has no digest.
    pub fn record(&mut self, id: String, digest: Option<u64>) {
        match digest {
            Some(digest) => self.0.insert(id, digest),
            None => self.0.remove(&id),
        };
    }
}

/// Returns a hash of these fields of the object.
pub fn digest(fields: &Fields, object: &[u8]) -> Option<u64> {
    let mut pruned = fields.prune_text(object).ok()?;
    // An object has its type in a watch event, but not in a list.
    pruned
        .as_object_mut()?
        .retain(|key, _| key != "apiVersion" && key != "kind");
    let mut hasher = DefaultHasher::new();
    pruned.hash(&mut hasher);
    Some(hasher.finish())
}
