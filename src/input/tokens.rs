//! The punctuation of the arrays and objects that are too large to hand to serde_json whole.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::window::Window;
use crate::decode::{DecodeError, Json, Scanner};

/// Steps through an array or an object whose opening bracket is next.
pub struct Brackets {
    closer: u8,
    started: bool,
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
            started: false,
        })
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
        let key = match (Scanner {
            rest: window.rest(),
        })
        .plain_string()
        .and_then(|key| str::from_utf8(key).ok())
        {
            Some(key) => {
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

/// Moves past the next value, and decodes it if it is a `T`.
pub fn try_take<T: DeserializeOwned>(window: &mut Window) -> Result<Result<T, DecodeError>> {
    let dialect = window.dialect;
    let value = window.value()?;
    let (length, parsed) = (value.len(), Json::new(value, dialect).parse());
    window.advance(length);
    Ok(parsed)
}
