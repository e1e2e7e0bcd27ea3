//! Steps through the arrays and objects that are too large to hand to serde_json whole.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::window::Window;
use crate::decode::{DecodeError, Json};

/// An array or an object whose opening bracket has been read.
pub struct Brackets {
    closer: u8,
    has_entries: bool,
}

impl Brackets {
    pub fn open(window: &mut Window) -> Result<Self> {
        let closer = if window.next_token()? == b'{' {
            b'}'
        } else {
            b']'
        };
        window.advance(1);
        Ok(Self {
            closer,
            has_entries: false,
        })
    }

    /// Moves to the next entry. Returns false after reading the closing bracket.
    pub fn next_entry(&mut self, window: &mut Window) -> Result<bool> {
        if window.eat(self.closer)? {
            return Ok(false);
        }
        if self.has_entries && !window.eat(b',')? {
            return Err(window.error(&format!("expected `,` or `{}`", char::from(self.closer))));
        }
        self.has_entries = true;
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
        let key = take(window, "a key")?;
        if !window.eat(b':')? {
            return Err(window.error("expected `:`"));
        }
        Ok(Some(key))
    }
}

/// Moves past the next value, which must be a `T`.
pub fn take<T: DeserializeOwned>(window: &mut Window, field: &str) -> Result<T> {
    let (decoded, length) = decode_next(window)?;
    let value = decoded.map_err(|error| window.error(&format!("{field}: {error}")))?;
    window.advance(length);
    Ok(value)
}

/// Moves past the next value, and decodes it if it is a `T`.
pub fn try_take<T: DeserializeOwned>(window: &mut Window) -> Result<Result<T, DecodeError>> {
    let (decoded, length) = decode_next(window)?;
    window.advance(length);
    Ok(decoded)
}

fn decode_next<T: DeserializeOwned>(
    window: &mut Window,
) -> Result<(Result<T, DecodeError>, usize)> {
    let dialect = window.dialect;
    // A string that decodes has ended inside the window, so there is no need to find its end first.
    if window.next_token()? == b'"' {
        let json = Json::new(window.rest(), dialect);
        if let Ok(decoded) = json.parse() {
            return Ok((Ok(decoded), json.length()));
        }
    }
    let value = window.value()?;
    Ok((Json::new(value, dialect).parse(), value.len()))
}
