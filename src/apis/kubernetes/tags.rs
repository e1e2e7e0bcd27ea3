//! The labels or annotations of an object. A value is decoded only when a source asks for it.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::decode::{DecodeError, Json, Raw, Str, shared, unquoted};
use crate::fields::Fields;
use crate::model::Tags;

#[derive(Default)]
pub struct RawTags<'a>(Vec<(Str<'a>, Raw<'a>)>);

/// The labels or the annotations, with what is needed to decode a value and to name it in an error.
pub struct TagReader<'t, 'a> {
    tags: &'t RawTags<'a>,
    json: &'t Json<'a>,
    field: &'static str,
}

impl<'a> RawTags<'a> {
    /// Returns every label. A valid label has no character that JSON escapes, so its value needs no decoding.
    pub fn all(&self) -> Tags {
        let present = self.0.iter().filter(|(_, raw)| raw.get() != "null");
        present
            .map(|(key, raw)| (shared(key), shared(unquoted(raw))))
            .collect()
    }

    pub fn as_labels<'t>(&'t self, json: &'t Json<'a>) -> TagReader<'t, 'a> {
        TagReader {
            tags: self,
            json,
            field: "labels",
        }
    }

    pub fn as_annotations<'t>(&'t self, json: &'t Json<'a>) -> TagReader<'t, 'a> {
        TagReader {
            tags: self,
            json,
            field: "annotations",
        }
    }
}

impl<'a> TagReader<'_, 'a> {
    pub fn get(&self, key: &str) -> Result<Option<String>, DecodeError> {
        match self.tags.0.iter().rfind(|(own, _)| *own == key) {
            Some((_, raw)) => self.decode(key, raw),
            None => Ok(None),
        }
    }

    /// Returns an empty string if the object does not have the key.
    pub fn text(&self, key: &str) -> Result<String, DecodeError> {
        Ok(self.get(key)?.unwrap_or_default())
    }

    /// Decodes the entries that `fields` lists under `metadata`, and drops the others.
    pub fn keep(&self, fields: &Fields) -> Result<Tags, DecodeError> {
        let Some(wanted) = fields
            .part("metadata")
            .and_then(|metadata| metadata.part(self.field))
        else {
            return Ok(Tags::default());
        };
        let mut tags = Vec::new();
        for (key, raw) in &self.tags.0 {
            if let Some(key) = wanted.named_key(key)
                && let Some(value) = self.decode::<Str>(&key, raw)?
            {
                tags.push((key, shared(&value)));
            }
        }
        Ok(tags.into_iter().collect())
    }

    fn decode<T: Deserialize<'a>>(
        &self,
        key: &str,
        raw: Raw<'a>,
    ) -> Result<Option<T>, DecodeError> {
        let value = self.json.part(raw).parse();
        value.map_err(|error| error.under(&format!("metadata.{}.{key}", self.field)))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for RawTags<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for RawTags<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
