//! Decoding one object from JSON text into a small struct that names only the fields we need.

mod lenient;
mod pool;

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use lenient::{Context, Lenient};
pub use pool::{Pool, shared};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Json,
    /// JSON made from YAML, where an unquoted `123` or `true` may have been meant as text.
    Yaml,
}

/// The path of a field, and what is wrong with it. An error never quotes the input, which may be a secret.
#[derive(Clone, Debug, PartialEq)]
pub struct DecodeError {
    field: String,
    problem: String,
}

impl DecodeError {
    pub fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            problem: problem.into(),
        }
    }

    pub fn under(self, parent: &str) -> Self {
        Self {
            field: join_path(parent, &self.field),
            ..self
        }
    }
}

fn join_path(parent: &str, field: &str) -> String {
    if field.is_empty() || field.starts_with('[') {
        format!("{parent}{field}")
    } else {
        format!("{parent}.{field}")
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.field.is_empty() {
            write!(f, "{}: ", self.field)?;
        }
        f.write_str(&self.problem)
    }
}

impl std::error::Error for DecodeError {}

/// Returns serde_json's message without its position, which is relative to the object and not to the file.
pub fn problem_of(error: &serde_json::Error) -> String {
    let text = error.to_string();
    match text.rsplit_once(" at line ") {
        Some((problem, _position)) => problem.to_owned(),
        None => text,
    }
}

/// The JSON text of a value whose type varies, or that only some objects need decoded.
pub type Raw<'a> = &'a RawValue;

/// Returns the text of a field that may be a number or a string, such as a quantity.
pub fn unquoted(raw: Raw<'_>) -> &str {
    raw.get().trim_matches('"')
}

/// A string that borrows from the input unless it has escapes.
#[derive(Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(transparent)]
pub struct Str<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::ops::Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for Str<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

/// JSON text that starts with the value to decode. More text may follow the value.
pub struct Json<'a> {
    bytes: &'a [u8],
    dialect: Dialect,
    length: Cell<usize>,
}

impl<'a> Json<'a> {
    pub fn new(bytes: &'a [u8], dialect: Dialect) -> Self {
        Self {
            bytes,
            dialect,
            length: Cell::new(0),
        }
    }

    pub fn parse<T: Deserialize<'a>>(&self) -> Result<T, DecodeError> {
        let mut parser = serde_json::Deserializer::from_slice(self.bytes);
        let context = Context::new(self.dialect);
        match T::deserialize(Lenient::new(&mut parser, &context)) {
            Ok(value) => {
                self.length
                    .set(parser.into_iter::<IgnoredAny>().byte_offset());
                Ok(value)
            }
            Err(error) => Err(DecodeError::new(
                context.into_failed_field(),
                problem_of(&error),
            )),
        }
    }

    /// Returns the value's length in bytes. The length is known only after `parse` has succeeded.
    pub fn length(&self) -> usize {
        self.length.get()
    }

    /// Wraps a nested value that `parse` left undecoded, so that it can be decoded in the same dialect.
    pub fn part(&self, raw: Raw<'a>) -> Self {
        Self::new(raw.get().as_bytes(), self.dialect)
    }

    /// Returns the non-empty string at `path`, even if the rest of the object cannot be decoded.
    pub fn text_at(&self, path: &[&str]) -> Option<String> {
        let Some((key, rest)) = path.split_first() else {
            return crate::text::non_empty(self.parse().ok()?);
        };
        let members: BTreeMap<Str, Raw> = self.parse().ok()?;
        self.part(members.get(&Str((*key).into()))?).text_at(rest)
    }
}

/// Fails if `text` is empty. This is for a field without which the object is useless, such as its name.
pub fn required(text: String, field: &str) -> Result<String, DecodeError> {
    if text.is_empty() {
        return Err(DecodeError::new(field, "expected a string, found nothing"));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Sample {
        name: String,
        count: u32,
        size: u64,
        on: bool,
        color: Option<Color>,
        parts: Vec<Sample>,
    }

    #[derive(Debug, Deserialize, PartialEq)]
    enum Color {
        Red,
        Blue,
    }

    fn parse(text: &str, dialect: Dialect) -> Result<Sample, String> {
        Json::new(text.as_bytes(), dialect)
            .parse()
            .map_err(|error: DecodeError| error.to_string())
    }

    #[test]
    fn null_is_the_zero_value() {
        let nulls = r#"{"name": null, "count": null, "size": null, "on": null, "color": null, "parts": null}"#;
        assert_eq!(parse(nulls, Dialect::Json), Ok(Sample::default()));
    }

    #[test]
    fn wide_numbers_and_enums_are_read() {
        let sample = parse(r#"{"size": 5000000000, "color": "Blue"}"#, Dialect::Json).unwrap();
        assert_eq!(
            (sample.size, sample.color),
            (5_000_000_000, Some(Color::Blue))
        );
    }

    #[test]
    fn an_error_names_the_field_and_not_the_value() {
        for (text, expected) in [
            (
                r#"{"parts": [{}, {"count": "hunter2"}]}"#,
                "parts[1].count: expected a whole number of 0 or more, found a string",
            ),
            (
                r#"{"size": "hunter2"}"#,
                "size: expected a whole number of 0 or more, found a string",
            ),
            (
                r#"{"color": "hunter2"}"#,
                "color: expected one of Red, Blue",
            ),
            ("[]", "expected an object, found an array"),
        ] {
            assert_eq!(parse(text, Dialect::Json).unwrap_err(), expected);
        }
    }

    #[test]
    fn only_yaml_may_leave_the_quotes_off() {
        assert_eq!(parse(r#"{"name": 12}"#, Dialect::Yaml).unwrap().name, "12");
        assert!(parse(r#"{"name": 12}"#, Dialect::Json).is_err());
    }
}
