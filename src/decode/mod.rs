//! Decoding one object from JSON text into a small struct that names only the fields we need.

mod reader;
mod scanner;

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

use reader::Reader;
pub use scanner::Scanner;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Json,
    /// JSON made from YAML, where an unquoted `123` or `true` may have been meant as text.
    Yaml,
}

/// A field and its problem. It never quotes the input. Boxed, since every decoding step returns one.
#[derive(Clone, Debug, PartialEq)]
pub struct DecodeError(Box<(String, String)>);

impl DecodeError {
    pub fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self(Box::new((field.into(), problem.into())))
    }

    #[cold]
    pub fn under(mut self, parent: &str) -> Self {
        let field = &mut self.0.0;
        *field = format!(
            "{parent}{}{field}",
            if field.is_empty() || field.starts_with('[') {
                ""
            } else {
                "."
            }
        );
        self
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (field, problem) = &*self.0;
        if field.is_empty() {
            f.write_str(problem)
        } else {
            write!(f, "{field}: {problem}")
        }
    }
}

impl std::error::Error for DecodeError {}

impl serde::de::Error for DecodeError {
    fn custom<T: fmt::Display>(problem: T) -> Self {
        Self::new("", problem.to_string())
    }
}

/// The JSON text of a value whose type varies, or that only some objects need decoded.
#[derive(Clone, Copy, Deserialize)]
#[serde(transparent)]
pub struct Raw<'a>(pub &'a [u8]);

impl<'a> Raw<'a> {
    /// For a field that may be a number or a string, such as a quantity.
    pub fn unquoted(self) -> &'a str {
        str::from_utf8(self.0).unwrap_or_default().trim_matches('"')
    }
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
        let mut reader = Reader {
            scanner: Scanner { rest: self.bytes },
            dialect: self.dialect,
        };
        let value = T::deserialize(&mut reader);
        self.length
            .set(self.bytes.len() - reader.scanner.rest.len());
        value
    }

    /// How many bytes the value took, once it has been parsed.
    pub fn length(&self) -> usize {
        self.length.get()
    }

    /// A part that was set aside while parsing this value.
    pub fn part(&self, raw: Raw<'a>) -> Self {
        Self::new(raw.0, self.dialect)
    }

    /// The non-empty text at `path`, however broken the rest of the object is.
    pub fn text_at(&self, path: &[&str]) -> Option<String> {
        let Some((key, rest)) = path.split_first() else {
            return self.parse().ok().and_then(crate::text::non_empty);
        };
        let members: BTreeMap<Str, Raw> = self.parse().ok()?;
        self.part(*members.get(&Str((*key).into()))?).text_at(rest)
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
        Json::new(text.as_bytes(), dialect)
            .parse()
            .map_err(|error: DecodeError| error.to_string())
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
        assert_eq!(
            parse("[]", Dialect::Json).unwrap_err(),
            "expected an object, found an array"
        );
    }

    #[test]
    fn only_yaml_may_leave_the_quotes_off() {
        assert_eq!(parse(r#"{"name": 12}"#, Dialect::Yaml).unwrap().name, "12");
        assert!(parse(r#"{"name": 12}"#, Dialect::Json).is_err());
    }
}
