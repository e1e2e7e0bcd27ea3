//! The punctuation of the arrays and objects that are too large to hand to serde_json whole.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::window::{Window, is_space};
use crate::decode::Json;

/// Steps through an array or an object whose opening bracket is next.
pub struct Brackets {
    closer: u8,
    started: bool,
}

impl Brackets {
    pub fn open(window: &mut Window) -> Result<Self> {
        let closer = if window.next_token()? == b'{' { b'}' } else { b']' };
        window.advance(1);
        Ok(Self { closer, started: false })
    }

    /// Moves to the next entry. False once the closing bracket is passed.
    pub fn next_entry(&mut self, window: &mut Window) -> Result<bool> {
        if window.eat(self.closer)? {
            return Ok(false);
        }
        if std::mem::replace(&mut self.started, true) && !window.eat(b',')? {
            return Err(window.error(&format!("expected `,` or `{}`", char::from(self.closer))));
        }
        Ok(true)
    }

    /// Moves to the next member's value, and returns its key.
    pub fn next_key(&mut self, window: &mut Window) -> Result<Option<String>> {
        if !self.next_entry(window)? {
            return Ok(None);
        }
        if window.next_token()? != b'"' {
            return Err(window.error("expected a key in double quotes"));
        }
        let key = match plain_string(window.rest()) {
            Some((key, _)) => {
                let key = key.to_owned();
                window.advance(key.len() + 2);
                key
            }
            None => take(window, "a key")?,
        };
        if !window.eat(b':')? {
            return Err(window.error("expected `:`"));
        }
        Ok(Some(key))
    }
}

/// Decodes the next value, which must be a `T`.
pub fn take<T: DeserializeOwned>(window: &mut Window, field: &str) -> Result<T> {
    let dialect = window.dialect;
    let value = window.value()?;
    let (length, parsed) = (value.len(), Json::new(value, dialect).parse());
    let parsed = parsed.map_err(|error| window.error(&format!("{field}: {error}")))?;
    window.advance(length);
    Ok(parsed)
}

/// Decodes the next value, or passes over it if it is not a `T`.
pub fn take_if<T: DeserializeOwned>(window: &mut Window) -> Result<Option<T>> {
    let dialect = window.dialect;
    let value = window.value()?;
    let (length, parsed) = (value.len(), Json::hasty(value, dialect).parse().ok());
    window.advance(length);
    Ok(parsed)
}

/// The `apiVersion` and `kind` of an object that starts with those two keys, as nearly all do.
/// Knowing them up front lets the object be parsed once.
pub fn leading_type(object: &[u8]) -> Option<(&str, &str)> {
    let (first, rest) = plain_member(object.strip_prefix(b"{")?)?;
    let (second, _) = plain_member(skip_space(rest).strip_prefix(b",")?)?;
    match (first, second) {
        (("apiVersion", version), ("kind", kind)) | (("kind", kind), ("apiVersion", version)) => {
            (!version.is_empty() && !kind.is_empty()).then_some((version, kind))
        }
        _ => None,
    }
}

fn plain_member(text: &[u8]) -> Option<((&str, &str), &[u8])> {
    let (key, rest) = plain_string(skip_space(text))?;
    let (value, rest) = plain_string(skip_space(skip_space(rest).strip_prefix(b":")?))?;
    Some(((key, value), rest))
}

/// A string without escapes, and what follows it.
fn plain_string(text: &[u8]) -> Option<(&str, &[u8])> {
    let text = text.strip_prefix(b"\"")?;
    let (inside, rest) = text.split_at(text.iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..0x20))?);
    Some((str::from_utf8(inside).ok()?, rest.strip_prefix(b"\"")?))
}

fn skip_space(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| is_space(byte)).count()..]
}
