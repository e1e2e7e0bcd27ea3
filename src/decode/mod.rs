//! Decoding one object from JSON text into a small struct that names only the fields we need.

mod lenient;

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

pub use lenient::Dialect;
use lenient::Lenient;

/// Says where and what, but never quotes the input.
#[derive(Clone, Debug, PartialEq)]
pub struct DecodeError {
    field: String,
    problem: String,
}

impl DecodeError {
    pub fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { field: field.into(), problem: problem.into() }
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.field.as_str() {
            "" | "." => f.write_str(&self.problem),
            field => write!(f, "{field}: {}", self.problem),
        }
    }
}

impl std::error::Error for DecodeError {}

/// serde_json's message without its position, which is relative to the object and not to the file.
pub fn problem_of(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(problem, _)| problem).to_owned()
}

/// A string that borrows from the input unless it has escapes.
#[derive(Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(transparent)]
pub struct Str<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Str<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.0 == text
    }

    /// A condition's status, in whatever case YAML or a person left it.
    pub fn is_true(&self) -> bool {
        self.0.eq_ignore_ascii_case("True")
    }

    pub fn is_false(&self) -> bool {
        self.0.eq_ignore_ascii_case("False")
    }
}

/// JSON text that starts with the value to decode. More may follow it.
pub struct Json<'a> {
    bytes: &'a [u8],
    dialect: Dialect,
    names_fields: bool,
    length: Cell<usize>,
}

impl<'a> Json<'a> {
    pub fn new(bytes: &'a [u8], dialect: Dialect) -> Self {
        Self { names_fields: true, ..Self::hasty(bytes, dialect) }
    }

    /// Faster, but its errors do not name the field.
    pub fn hasty(bytes: &'a [u8], dialect: Dialect) -> Self {
        Self { bytes, dialect, names_fields: false, length: Cell::new(0) }
    }

    pub fn parse<T: Deserialize<'a>>(&self) -> Result<T, DecodeError> {
        let mut parser = serde_json::Deserializer::from_slice(self.bytes);
        let value = if self.names_fields {
            let mut track = serde_path_to_error::Track::new();
            let tracked = serde_path_to_error::Deserializer::new(&mut parser, &mut track);
            T::deserialize(Lenient(tracked, self.dialect))
                .map_err(|error| DecodeError::new(track.path().to_string(), problem_of(&error)))?
        } else {
            T::deserialize(Lenient(&mut parser, self.dialect))
                .map_err(|error| DecodeError::new("", problem_of(&error)))?
        };
        self.length.set(parser.into_iter::<IgnoredAny>().byte_offset());
        Ok(value)
    }

    /// How many bytes the value took, once it has been parsed.
    pub fn length(&self) -> usize {
        self.length.get()
    }

    /// A part that was set aside while parsing this value.
    pub fn part(&self, raw: &'a RawValue) -> Self {
        Self::new(raw.get().as_bytes(), self.dialect)
    }

    /// The non-empty text at `path`, however broken the rest of the object is.
    pub fn text_at(&self, path: &[&str]) -> Option<String> {
        let Some((key, rest)) = path.split_first() else {
            return self.parse().ok().and_then(crate::text::non_empty);
        };
        let members: BTreeMap<Str, &RawValue> = self.parse().ok()?;
        self.part(members.get(&Str((*key).into()))?).text_at(rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Sample {
        name: String,
        count: u32,
        on: bool,
        parts: Vec<Sample>,
    }

    fn parse(text: &str, dialect: Dialect) -> Result<Sample, String> {
        Json::new(text.as_bytes(), dialect).parse().map_err(|error: DecodeError| error.to_string())
    }

    #[test]
    fn null_is_the_zero_value() {
        let nulls = r#"{"name": null, "count": null, "on": null, "parts": null}"#;
        assert_eq!(parse(nulls, Dialect::Json), Ok(Sample::default()));
    }

    #[test]
    fn an_error_names_the_field_and_not_the_value() {
        assert_eq!(
            parse(r#"{"parts": [{}, {"count": "hunter2"}]}"#, Dialect::Json).unwrap_err(),
            "parts[1].count: expected a whole number of 0 or more, found a string"
        );
    }

    #[test]
    fn an_array_is_not_an_object() {
        assert_eq!(parse("[]", Dialect::Json).unwrap_err(), "expected an object, found an array");
    }

    #[test]
    fn only_yaml_may_leave_the_quotes_off() {
        assert_eq!(parse(r#"{"name": 12}"#, Dialect::Yaml).unwrap().name, "12");
        assert!(parse(r#"{"name": 12}"#, Dialect::Json).is_err());
    }
}
