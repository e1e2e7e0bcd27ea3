//! Prunes an object to a list of fields while it is parsed, so that the other fields are never built in memory.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{Fields, Keep, Test};
use crate::decode::Str;

impl Fields {
    /// Prunes an object, or each object of an array.
    pub fn prune(&self, value: &Value) -> Value {
        self.deserialize(value).unwrap_or_default()
    }

    pub fn prune_text(&self, json: &[u8]) -> serde_json::Result<Value> {
        let mut parser = serde_json::Deserializer::from_slice(json);
        let value = self.deserialize(&mut parser)?;
        parser.end()?;
        Ok(value)
    }

    fn passes(&self, object: &Value) -> bool {
        let passes = |test: &Test| match *test {
            Test::OneOf(key, values) => object[key]
                .as_str()
                .is_some_and(|value| values.contains(&value)),
            Test::Lacks(key, words) => !object[key]
                .as_str()
                .is_some_and(|value| words.iter().any(|word| value.contains(word))),
            Test::Has(key, inner) => object[key].get(inner).is_some(),
        };
        self.tests.is_empty() || self.tests.iter().any(passes)
    }
}

impl<'de> DeserializeSeed<'de> for &Fields {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// The visitor returns null for a dropped value. A value of the wrong type keeps its type, for the decoder to report.
impl<'de> Visitor<'de> for &Fields {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(key) = members.next_key::<Str>()? {
            let value = match (self.keys.get(&*key), &self.each_key) {
                (Some(Keep::Part(part)), _) => members.next_value_seed(part)?,
                (Some(Keep::TextWithout(forbidden)), _) => match members.next_value()? {
                    Value::String(text) if text.contains(forbidden) => Value::Null,
                    value => value,
                },
                (None, Some(each)) => members.next_value_seed(&**each)?,
                _ if self.keeps_rest || self.named_key(&key).is_some() => members.next_value()?,
                _ => {
                    members.next_value::<IgnoredAny>()?;
                    Value::Null
                }
            };
            if !value.is_null() {
                kept.insert(key.to_string(), value);
            }
        }
        let kept = Value::Object(kept);
        Ok(if self.passes(&kept) {
            kept
        } else {
            Value::Null
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut kept = Vec::new();
        while let Some(entry) = entries.next_element_seed(self)? {
            if !entry.is_null() {
                kept.push(entry);
            }
        }
        Ok(Value::Array(kept))
    }

    /// A string in place of an object is emptied, because an older `openstack` client prints a whole map, including its
    /// secrets, as one string.
    fn visit_str<E: Error>(self, _: &str) -> Result<Value, E> {
        Ok("".into())
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::Field::{self, EachKey, Part, Prefixed, TextWithout, Values};
    use super::*;

    const READY: Field = Field::Matching(
        "list",
        Test::OneOf("type", &["Ready"]),
        &[Values(&["type"])],
    );
    const FROZEN: Field = Field::Matching(
        "list",
        Test::OneOf("type", &["Frozen"]),
        &[Values(&["type"])],
    );

    #[test]
    fn what_is_kept() {
        let conditions =
            json!({"list": [{"type": "Ready", "x": 1}, {"type": "Frozen"}, {"type": "Other"}]});
        let situations: [(&str, &[Field], Value, Value); 9] = [
            (
                "named keys",
                &[Values(&["a"])],
                json!({"a": {"b": 1}, "c": 2}),
                json!({"a": {"b": 1}}),
            ),
            (
                "a prefix",
                &[Prefixed("x/")],
                json!({"x/a": "", "y/a": ""}),
                json!({"x/a": ""}),
            ),
            (
                "through arrays",
                &[Part("a", &[Values(&["b"])])],
                json!({"a": [{"b": 1, "c": 2}]}),
                json!({"a": [{"b": 1}]}),
            ),
            (
                "any key",
                &[EachKey(&[Values(&["b"])])],
                json!({"a": {"b": 1, "c": 2}}),
                json!({"a": {"b": 1}}),
            ),
            (
                "a test",
                &[READY],
                conditions.clone(),
                json!({"list": [{"type": "Ready"}]}),
            ),
            (
                "either of two tests",
                &[READY, FROZEN],
                conditions,
                json!({"list": [{"type": "Ready"}, {"type": "Frozen"}]}),
            ),
            (
                "a text for a map",
                &[Part("a", &[])],
                json!({"a": "password=x"}),
                json!({"a": ""}),
            ),
            (
                "a forbidden text",
                &[TextWithout {
                    key: "a",
                    forbidden: "?",
                }],
                json!({"a": "x?y"}),
                json!({}),
            ),
            (
                "a harmless text",
                &[TextWithout {
                    key: "a",
                    forbidden: "?",
                }],
                json!({"a": "xy"}),
                json!({"a": "xy"}),
            ),
        ];
        for (situation, list, whole, expected) in situations {
            assert_eq!(Fields::of(list).prune(&whole), expected, "{situation}");
        }
    }
}
