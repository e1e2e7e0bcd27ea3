//! Handles, in one place, the different ways in which Go, jq and hand-written YAML spell the same value.
//!
//! Wrapped in [`Lenient`], serde_json reads null as the zero value, refuses an array in place of an object,
//! and reports a wrong type by its field without quoting the value.

use std::borrow::Cow;
use std::cell::RefCell;
use std::{fmt, iter};

use serde::de::value::{
    BorrowedStrDeserializer, MapDeserializer, SeqDeserializer, StrDeserializer,
};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{Dialect, Str, join_path};

/// The most entries in one array or map. The three bytes `{},` decode to a whole struct, so the limit on an object's
/// size alone would not bound memory.
const MAX_ENTRIES: usize = 200_000;

/// The state that all the wrappers of one parse share.
pub struct Context {
    dialect: Dialect,
    /// The path of the field that failed. It is built from the innermost key outwards, as the error propagates.
    failed_field: RefCell<String>,
}

impl Context {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            failed_field: RefCell::default(),
        }
    }

    pub fn into_failed_field(self) -> String {
        self.failed_field.into_inner()
    }

    #[cold]
    fn note_failure_in(&self, parent: &str) {
        self.failed_field
            .replace_with(|field| join_path(parent, field));
    }
}

/// Wraps a deserializer, a seed or an `Option`'s visitor.
pub struct Lenient<'c, T> {
    inner: T,
    context: &'c Context,
}

impl<'c, T> Lenient<'c, T> {
    pub fn new(inner: T, context: &'c Context) -> Self {
        Self { inner, context }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Boolean,
    /// A count saturates at `i32::MAX`, because counts are written to int32 fields.
    Count,
    Unsigned,
    Signed,
    Text,
    Variant(&'static [&'static str]),
    Array,
    Struct,
    Map,
}

macro_rules! coerce {
    ($($method:ident => $wanted:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.inner.deserialize_any(Coerce { visitor, wanted: Wanted::$wanted, context: self.context })
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Lenient<'_, D> {
    type Error = D::Error;

    coerce!(
        deserialize_bool => Boolean, deserialize_u32 => Count, deserialize_u64 => Unsigned,
        deserialize_i32 => Signed, deserialize_i64 => Signed, deserialize_str => Text,
        deserialize_string => Text, deserialize_seq => Array, deserialize_map => Map
    );

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_any(Coerce {
            visitor,
            wanted: Wanted::Struct,
            context: self.context,
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_any(Coerce {
            visitor,
            wanted: Wanted::Variant(variants),
            context: self.context,
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner
            .deserialize_option(Lenient::new(visitor, self.context))
    }

    // serde_json recognises `RawValue` by this name.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_newtype_struct(name, visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_ignored_any(visitor)
    }

    /// Replaces serde's own message for a wrong type, because that message would quote the value.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner
            .deserialize_any(visitor)
            .map_err(|_| Error::custom("expected a value of another type"))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 u8 u16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Lenient<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.inner.expecting(f)
    }

    fn visit_none<E: Error>(self) -> Result<V::Value, E> {
        self.inner.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        self.inner
            .visit_some(Lenient::new(deserializer, self.context))
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Lenient<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.inner
            .deserialize(Lenient::new(deserializer, self.context))
    }
}

/// The entries of an array or an object.
struct Entries<'c, 'de, A> {
    access: A,
    context: &'c Context,
    taken: usize,
    limit: usize,
    key: Cow<'de, str>,
}

impl<A> Entries<'_, '_, A> {
    fn count<E: Error>(&mut self) -> Result<(), E> {
        if self.taken > self.limit {
            return Err(E::custom(format_args!(
                "more than the limit of {MAX_ENTRIES} entries"
            )));
        }
        self.taken += 1;
        Ok(())
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Entries<'_, 'de, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.count()?;
        let element = self
            .access
            .next_element_seed(Lenient::new(seed, self.context));
        element.inspect_err(|_| {
            self.context
                .note_failure_in(&format!("[{}]", self.taken - 1))
        })
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Entries<'_, 'de, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        self.count()?;
        let Some(Str(key)) = self.access.next_key()? else {
            return Ok(None);
        };
        self.key = key;
        match &self.key {
            Cow::Borrowed(key) => seed
                .deserialize(BorrowedStrDeserializer::new(key))
                .map(Some),
            Cow::Owned(key) => seed.deserialize(StrDeserializer::new(key)).map(Some),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        let value = self
            .access
            .next_value_seed(Lenient::new(seed, self.context));
        value.inspect_err(|_| self.context.note_failure_in(&self.key))
    }
}

/// Converts the value in the input to the type that `visitor` wants, or reports a mismatch.
struct Coerce<'c, V> {
    visitor: V,
    wanted: Wanted,
    context: &'c Context,
}

#[cold]
fn mismatch<E: Error>(wanted: Wanted, found: &str) -> E {
    let wanted = match wanted {
        Wanted::Boolean => "true or false",
        Wanted::Count | Wanted::Unsigned => "a whole number of 0 or more",
        Wanted::Signed => "a whole number",
        Wanted::Text => "a string",
        Wanted::Array => "an array",
        Wanted::Struct | Wanted::Map => "an object",
        Wanted::Variant(variants) => {
            return E::custom(format_args!("expected one of {}", variants.join(", ")));
        }
    };
    E::custom(format_args!("expected {wanted}, found {found}"))
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Coerce<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.visitor.expecting(f)
    }

    fn visit_unit<E: Error>(self) -> Result<V::Value, E> {
        match self.wanted {
            Wanted::Boolean => self.visitor.visit_bool(false),
            Wanted::Count | Wanted::Unsigned | Wanted::Signed => self.visitor.visit_u64(0),
            Wanted::Text => self.visitor.visit_borrowed_str(""),
            Wanted::Array => self
                .visitor
                .visit_seq(SeqDeserializer::new(iter::empty::<()>())),
            Wanted::Struct | Wanted::Map => self
                .visitor
                .visit_map(MapDeserializer::new(iter::empty::<((), ())>())),
            Wanted::Variant(_) => Err(mismatch(self.wanted, "null")),
        }
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<V::Value, E> {
        match (self.wanted, self.context.dialect) {
            (Wanted::Boolean, _) => self.visitor.visit_bool(value),
            (Wanted::Text, Dialect::Yaml) => self.visitor.visit_string(value.to_string()),
            _ => Err(mismatch(self.wanted, "a boolean")),
        }
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<V::Value, E> {
        match (self.wanted, self.context.dialect) {
            (Wanted::Count | Wanted::Unsigned, _) if value < 0 => {
                Err(mismatch(self.wanted, "a negative number"))
            }
            (Wanted::Count, _) => self.visitor.visit_i64(value.min(i32::MAX.into())),
            (Wanted::Signed | Wanted::Unsigned, _) => self
                .visitor
                .visit_i64(value)
                .map_err(|_: E| mismatch(self.wanted, "another number")),
            (Wanted::Text, Dialect::Yaml) => self.visitor.visit_string(value.to_string()),
            _ => Err(mismatch(self.wanted, "a number")),
        }
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<V::Value, E> {
        self.visit_i64(i64::try_from(value).unwrap_or(i64::MAX))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<V::Value, E> {
        let wants_number = matches!(
            self.wanted,
            Wanted::Count | Wanted::Unsigned | Wanted::Signed
        );
        if wants_number && value.fract() != 0.0 {
            return Err(mismatch(self.wanted, "another number"));
        }
        self.visit_i64(value as i64)
    }

    fn visit_borrowed_str<E: Error>(self, value: &'de str) -> Result<V::Value, E> {
        if self.wanted == Wanted::Text {
            self.visitor.visit_borrowed_str(value)
        } else {
            self.visit_str(value)
        }
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<V::Value, E> {
        match (self.wanted, self.context.dialect, value) {
            (Wanted::Text, ..) => self.visitor.visit_str(value),
            (Wanted::Variant(variants), ..) if variants.contains(&value) => {
                self.visitor.visit_enum(StrDeserializer::new(value))
            }
            // The YAML transcoder leaves these words as strings, because a condition's status needs its capital.
            (Wanted::Boolean, Dialect::Yaml, "True" | "TRUE") => self.visitor.visit_bool(true),
            (Wanted::Boolean, Dialect::Yaml, "False" | "FALSE") => self.visitor.visit_bool(false),
            _ => Err(mismatch(self.wanted, "a string")),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        if self.wanted != Wanted::Array {
            return Err(mismatch(self.wanted, "an array"));
        }
        self.visitor.visit_seq(Entries {
            access,
            context: self.context,
            taken: 0,
            limit: MAX_ENTRIES,
            key: "".into(),
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let limit = match self.wanted {
            Wanted::Map => MAX_ENTRIES,
            // A struct drops unknown keys, so they take no memory and need no limit.
            Wanted::Struct => usize::MAX,
            _ => return Err(mismatch(self.wanted, "an object")),
        };
        self.visitor.visit_map(Entries {
            access,
            context: self.context,
            taken: 0,
            limit,
            key: "".into(),
        })
    }
}
