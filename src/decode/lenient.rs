//! The one place where the spellings of Go, jq and hand-typed YAML are evened out.
//!
//! Wrapped in [`Lenient`], plain derived structs read null as the zero value, refuse an array in place of
//! an object, and report a wrong type without quoting the value, which might be a secret.

use std::{fmt, iter};

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// A few bytes of `{},` decode to a whole struct, so the size limit alone would not bound memory.
const MAX_LIST_ENTRIES: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Json,
    /// JSON made from YAML, where an unquoted `123` or `true` may have been meant as text.
    Yaml,
}

/// Wraps a deserializer, and whatever it hands out for nested values.
pub struct Lenient<T>(pub T, pub Dialect);

#[derive(Clone, Copy, PartialEq)]
enum Want {
    Flag,
    Count,
    Integer,
    Text,
    List,
    Object,
}

macro_rules! coerce {
    ($($method:ident => $want:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.0.deserialize_any(Coerce { visitor, want: Want::$want, dialect: self.1 })
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Lenient<D> {
    type Error = D::Error;

    coerce!(
        deserialize_bool => Flag, deserialize_u32 => Count, deserialize_i64 => Integer,
        deserialize_str => Text, deserialize_string => Text, deserialize_seq => List,
        deserialize_map => Object
    );

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_option(Lenient(visitor, self.1))
    }

    // serde_json recognises `RawValue` by the name given here.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.0.deserialize_newtype_struct(name, visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_ignored_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 u8 u16 u64 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct enum identifier
    }
}

/// As a visitor, it serves `Option` alone.
impl<'de, V: Visitor<'de>> Visitor<'de> for Lenient<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit_none<E: Error>(self) -> Result<V::Value, E> {
        self.0.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        self.0.visit_some(Lenient(deserializer, self.1))
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Lenient<S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(Lenient(deserializer, self.1))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Lenient<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        self.0.next_key_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(Lenient(seed, self.1))
    }
}

struct Entries<A> {
    access: A,
    dialect: Dialect,
    taken: usize,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Entries<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        if self.taken > MAX_LIST_ENTRIES {
            return Err(Error::custom(format_args!("more than the limit of {MAX_LIST_ENTRIES} entries")));
        }
        self.taken += 1;
        self.access.next_element_seed(Lenient(seed, self.dialect))
    }
}

struct Coerce<V> {
    visitor: V,
    want: Want,
    dialect: Dialect,
}

impl<V> Coerce<V> {
    fn wanted(&self) -> &'static str {
        match self.want {
            Want::Flag => "true or false",
            Want::Count => "a whole number of 0 or more",
            Want::Integer => "a whole number",
            Want::Text => "a string",
            Want::List => "an array",
            Want::Object => "an object",
        }
    }

    fn mismatch<T, E: Error>(&self, found: &str) -> Result<T, E> {
        Err(E::custom(format_args!("expected {}, found {found}", self.wanted())))
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Coerce<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.wanted())
    }

    fn visit_unit<E: Error>(self) -> Result<V::Value, E> {
        match self.want {
            Want::Flag => self.visitor.visit_bool(false),
            Want::Count | Want::Integer => self.visitor.visit_u64(0),
            Want::Text => self.visitor.visit_borrowed_str(""),
            Want::List => self.visitor.visit_seq(SeqDeserializer::new(iter::empty::<()>())),
            Want::Object => self.visitor.visit_map(MapDeserializer::new(iter::empty::<((), ())>())),
        }
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<V::Value, E> {
        match (self.want, self.dialect) {
            (Want::Flag, _) => self.visitor.visit_bool(value),
            (Want::Text, Dialect::Yaml) => self.visitor.visit_string(value.to_string()),
            _ => self.mismatch("a boolean"),
        }
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<V::Value, E> {
        match (self.want, self.dialect) {
            (Want::Integer, _) => self.visitor.visit_i64(value),
            (Want::Count, _) if value < 0 => self.mismatch("a negative number"),
            // Counts end up in int32 fields.
            (Want::Count, _) => self.visitor.visit_i64(value.min(i32::MAX.into())),
            (Want::Text, Dialect::Yaml) => self.visitor.visit_string(value.to_string()),
            _ => self.mismatch("a number"),
        }
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<V::Value, E> {
        self.visit_i64(i64::try_from(value).unwrap_or(i64::MAX))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<V::Value, E> {
        if value.fract() == 0.0 { self.visit_i64(value as i64) } else { self.mismatch("a fraction") }
    }

    fn visit_borrowed_str<E: Error>(self, value: &'de str) -> Result<V::Value, E> {
        if self.want == Want::Text { self.visitor.visit_borrowed_str(value) } else { self.visit_str(value) }
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<V::Value, E> {
        match (self.want, self.dialect, value) {
            (Want::Text, ..) => self.visitor.visit_str(value),
            // These stay text on their way from YAML, because a condition's status needs its capital.
            (Want::Flag, Dialect::Yaml, "True" | "TRUE") => self.visitor.visit_bool(true),
            (Want::Flag, Dialect::Yaml, "False" | "FALSE") => self.visitor.visit_bool(false),
            _ => self.mismatch("a string"),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        if self.want != Want::List {
            return self.mismatch("an array");
        }
        self.visitor.visit_seq(Entries { access, dialect: self.dialect, taken: 0 })
    }

    fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        if self.want != Want::Object {
            return self.mismatch("an object");
        }
        self.visitor.visit_map(Lenient(access, self.dialect))
    }
}
