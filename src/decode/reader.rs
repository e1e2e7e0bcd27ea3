//! A serde deserializer over the scanner, and the one place where the spellings of Go, jq and hand-typed
//! YAML are evened out.
//!
//! With it, plain derived structs read null as the zero value, refuse an array in place of an object, and
//! report a wrong type by its field without quoting the value, which might be a secret.

use std::borrow::Cow;
use std::iter;

use serde::de::value::{BorrowedBytesDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use super::scanner::Scanner;
use super::{DecodeError, Dialect};

/// A few bytes of `{},` decode to a whole struct, so the size limit alone would not bound memory.
const MAX_ENTRIES: usize = 200_000;

type Result<T> = std::result::Result<T, DecodeError>;

pub struct Reader<'a> {
    pub scanner: Scanner<'a>,
    pub dialect: Dialect,
}

#[cold]
fn malformed() -> DecodeError {
    DecodeError::new("", "expected valid JSON in UTF-8")
}

#[cold]
fn too_long() -> DecodeError {
    DecodeError::new("", format!("more than the limit of {MAX_ENTRIES} entries"))
}

impl<'a> Reader<'a> {
    #[cold]
    fn mismatch(&mut self, wanted: &str) -> DecodeError {
        let found = match self.scanner.peek() {
            Some(b'"') => "a string",
            Some(b'{') => "an object",
            Some(b'[') => "an array",
            Some(b't' | b'f') => "a boolean",
            _ => "a number",
        };
        DecodeError::new("", format!("expected {wanted}, found {found}"))
    }

    fn whole_number(&mut self, wanted: &str) -> Result<i64> {
        if self.scanner.eat_null() {
            return Ok(0);
        }
        if !matches!(self.scanner.peek(), Some(b'-' | b'0'..=b'9')) {
            return Err(self.mismatch(wanted));
        }
        let number: Option<Number> = self.scanner.delegate();
        let whole = |number: Number| {
            number.as_i64().or(number
                .as_f64()
                .filter(|it| it.fract() == 0.0)
                .map(|it| it as i64))
        };
        number
            .and_then(whole)
            .ok_or_else(|| DecodeError::new("", format!("expected {wanted}, found another number")))
    }

    #[inline]
    fn text(&mut self) -> Result<Cow<'a, str>> {
        let bytes = match self.scanner.plain_string() {
            Some(bytes) => bytes,
            None if self.scanner.eat_null() => b"",
            None => match (self.scanner.peek(), self.dialect) {
                (Some(b'"'), _) => {
                    return self
                        .scanner
                        .delegate()
                        .map(Cow::Owned)
                        .ok_or_else(malformed);
                }
                (Some(b'{' | b'['), _) | (_, Dialect::Json) => {
                    return Err(self.mismatch("a string"));
                }
                (_, Dialect::Yaml) => self.scanner.value().ok_or_else(malformed)?,
            },
        };
        str::from_utf8(bytes)
            .map(Cow::Borrowed)
            .map_err(|_| malformed())
    }

    fn entries(&mut self, names_fields: bool) -> Entries<'_, 'a> {
        Entries {
            reader: self,
            taken: 0,
            key: Cow::Borrowed(b""),
            names_fields,
        }
    }

    #[inline]
    fn object<V: Visitor<'a>>(&mut self, visitor: V, is_struct: bool) -> Result<V::Value> {
        if self.scanner.eat(b'{') {
            visitor.visit_map(self.entries(is_struct))
        } else if self.scanner.eat_null() {
            visitor.visit_map(MapDeserializer::new(iter::empty::<((), ())>()))
        } else {
            Err(self.mismatch("an object"))
        }
    }
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = DecodeError;

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let mut ahead = self.scanner;
        // The capitalised ones stay text on their way from YAML, because a condition's status needs that.
        let flag = match (ahead.value().ok_or_else(malformed)?, self.dialect) {
            (b"true", _) | (br#""True""# | br#""TRUE""#, Dialect::Yaml) => true,
            (b"false" | b"null", _) | (br#""False""# | br#""FALSE""#, Dialect::Yaml) => false,
            _ => return Err(self.mismatch("true or false")),
        };
        self.scanner = ahead;
        visitor.visit_bool(flag)
    }

    /// A count. These end up in int32 fields, so they saturate there.
    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        const WANTED: &str = "a whole number of 0 or more";
        match self.whole_number(WANTED)? {
            ..0 => Err(DecodeError::new(
                "",
                format!("expected {WANTED}, found a negative number"),
            )),
            count => visitor.visit_i64(count.min(i32::MAX.into())),
        }
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_i64(self.whole_number("a whole number")?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.text()? {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    /// The value's own JSON text, for `Raw`.
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_bytes(self.scanner.value().ok_or_else(malformed)?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.scanner.eat_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.scanner.eat(b'[') {
            visitor.visit_seq(self.entries(false))
        } else if self.scanner.eat_null() {
            visitor.visit_seq(SeqDeserializer::new(iter::empty::<()>()))
        } else {
            Err(self.mismatch("an array"))
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.object(visitor, false)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        self.object(visitor, true)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.scanner.value().ok_or_else(malformed)?;
        visitor.visit_unit()
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        Err(DecodeError::new(
            "",
            "no decoder reads a field of this type",
        ))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 u8 u16 u64 f32 f64 char byte_buf unit unit_struct newtype_struct tuple tuple_struct enum identifier
    }
}

/// The inside of an array or an object.
struct Entries<'r, 'a> {
    reader: &'r mut Reader<'a>,
    taken: usize,
    key: Cow<'a, [u8]>,
    /// A struct's keys are only compared, so they need no check for UTF-8.
    names_fields: bool,
}

impl Entries<'_, '_> {
    #[inline(always)]
    fn advance(&mut self, scanner: &mut Scanner, closer: u8) -> Result<bool> {
        let has_more = scanner
            .next_entry(closer, self.taken == 0)
            .ok_or_else(malformed)?;
        self.taken += 1;
        if has_more && self.taken > MAX_ENTRIES && !self.names_fields {
            return Err(too_long());
        }
        Ok(has_more)
    }

    /// Kept apart from the generic code around it, so that all structs share one copy.
    #[inline(never)]
    fn read_key(&mut self) -> Result<bool> {
        // A copy stays in registers.
        let mut scanner = self.reader.scanner;
        let has_more = self.advance(&mut scanner, b'}')?;
        if has_more {
            self.key = match scanner.plain_string() {
                Some(key) => Cow::Borrowed(key),
                None => Cow::Owned(
                    scanner
                        .delegate::<String>()
                        .ok_or_else(malformed)?
                        .into_bytes(),
                ),
            };
            scanner.colon().ok_or_else(malformed)?;
        }
        self.reader.scanner = scanner;
        Ok(has_more)
    }
}

impl<'de> SeqAccess<'de> for Entries<'_, 'de> {
    type Error = DecodeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let mut scanner = self.reader.scanner;
        let has_more = self.advance(&mut scanner, b']')?;
        self.reader.scanner = scanner;
        if !has_more {
            return Ok(None);
        }
        seed.deserialize(&mut *self.reader)
            .map(Some)
            .map_err(|error| error.under(&format!("[{}]", self.taken - 1)))
    }
}

impl<'de> MapAccess<'de> for Entries<'_, 'de> {
    type Error = DecodeError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        if !self.read_key()? {
            return Ok(None);
        }
        match &self.key {
            Cow::Borrowed(key) if self.names_fields || key.is_ascii() => seed
                .deserialize(BorrowedBytesDeserializer::new(key))
                .map(Some),
            key => seed
                .deserialize(
                    String::from_utf8_lossy(key)
                        .into_owned()
                        .into_deserializer(),
                )
                .map(Some),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(&mut *self.reader)
            .map_err(|error| error.under(&String::from_utf8_lossy(&self.key)))
    }
}
