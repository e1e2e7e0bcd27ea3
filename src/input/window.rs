//! A sliding window over JSON text.
//!
//! serde_json is several times faster on a slice than on a reader, but a whole dump is too large to hold.
//! The window keeps just the value being read in memory, and hands serde_json that slice.

use std::io::{ErrorKind, Read};

use anyhow::{Error, Result, anyhow, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::cut_short::CutShort;
use super::limits::{Exceeded, MAX_OBJECT_BYTES};
use crate::decode::{Dialect, problem_of};

/// Large enough to make refills rare, small enough to stay in the processor's cache.
pub const DEFAULT_SIZE: usize = 256 << 10;

pub struct Window<'r> {
    reader: Box<dyn Read + 'r>,
    pub dialect: Dialect,
    buffer: Vec<u8>,
    position: usize,
    filled: usize,
    exhausted: bool,
    /// The start of a value that must stay in the buffer while we scan it.
    pin: Option<usize>,
    /// Where the buffer's first byte is in the file.
    origin: Place,
}

/// A position in the file. The line and the column both count from 0.
#[derive(Clone, Copy, Default)]
struct Place {
    line: usize,
    column: usize,
}

impl<'r> Window<'r> {
    pub fn new(reader: impl Read + 'r, dialect: Dialect, size: usize) -> Self {
        let (reader, buffer) = (Box::new(reader), vec![0; size.max(1)]);
        Self {
            reader,
            dialect,
            buffer,
            position: 0,
            filled: 0,
            exhausted: false,
            pin: None,
            origin: Place::default(),
        }
    }

    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.position..self.filled]
    }

    pub fn advance(&mut self, bytes: usize) {
        self.position += bytes;
    }

    pub fn pin(&mut self) {
        self.pin = Some(self.position);
    }

    /// Releases the pin, and returns what was read since it was set.
    pub fn unpin(&mut self) -> &[u8] {
        &self.buffer[self.pin.take().unwrap_or(self.position)..self.position]
    }

    /// Releases the pin, and goes back to it.
    pub fn return_to_pin(&mut self) {
        self.position = self.pin.take().unwrap_or(self.position);
    }

    /// Reads more input, and grows the buffer if it is mostly in use. Returns false at the end of the input.
    fn refill(&mut self) -> Result<bool> {
        if self.exhausted {
            return Ok(false);
        }
        let start = self.pin.unwrap_or(self.position);
        if self.filled - start > MAX_OBJECT_BYTES {
            return Err(self.exceeded(Exceeded::ObjectSize));
        }
        self.origin = self.place_of(start);
        self.buffer.copy_within(start..self.filled, 0);
        self.position -= start;
        self.filled -= start;
        self.pin = self.pin.map(|_| 0);
        // Doubling the buffer and filling it completely keep the total cost of retrying a large value linear.
        if self.filled > self.buffer.len() / 2 {
            self.buffer
                .resize((self.buffer.len() * 2).min(MAX_OBJECT_BYTES + 1), 0);
        }
        let before = self.filled;
        while self.filled < self.buffer.len() && !self.exhausted {
            match self.reader.read(&mut self.buffer[self.filled..]) {
                Ok(0) => self.exhausted = true,
                Ok(length) => self.filled += length,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    bail!(CutShort::Stream)
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(self.filled > before)
    }

    /// Refills early, so that few objects are cut by the window's edge and parsed twice.
    pub fn top_up(&mut self) -> Result<()> {
        while self.rest().len() < self.buffer.len() / 8 && self.refill()? {}
        Ok(())
    }

    /// Returns the offset and the value of the first byte from `offset` on that is not white space.
    fn next_non_space(&mut self, mut offset: usize) -> Result<Option<(usize, u8)>> {
        loop {
            for &byte in self.rest().get(offset..).unwrap_or_default() {
                if !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                    return Ok(Some((offset, byte)));
                }
                offset += 1;
            }
            if !self.refill()? {
                return Ok(None);
            }
        }
    }

    /// Returns the first byte after the next bracket or quote, ignoring white space.
    pub fn token_after_bracket(&mut self) -> Result<Option<u8>> {
        Ok(self.next_non_space(1)?.map(|(_, byte)| byte))
    }

    /// Moves to the next token, and returns its first byte.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        let Some((offset, byte)) = self.next_non_space(0)? else {
            return Ok(None);
        };
        self.advance(offset);
        Ok(Some(byte))
    }

    /// Works like `peek`, but the end of the input is an error. This is for use inside a value.
    pub fn next_token(&mut self) -> Result<u8> {
        self.peek()?.ok_or_else(|| self.cut_short())
    }

    pub fn eat(&mut self, token: u8) -> Result<bool> {
        let found = self.next_token()? == token;
        self.advance(found.into());
        Ok(found)
    }

    /// Returns the rest of the current line, with its line ending.
    pub fn line(&mut self) -> Result<&[u8]> {
        while !self.rest().contains(&b'\n') && self.refill()? {}
        Ok(self
            .rest()
            .split_inclusive(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default())
    }

    /// Returns the whole next value after checking its syntax, and does not move past it.
    pub fn value(&mut self) -> Result<&[u8]> {
        self.next_token()?;
        loop {
            let mut parser = serde_json::Deserializer::from_slice(self.rest());
            let (end, error) = match IgnoredAny::deserialize(&mut parser) {
                Err(error) => (offset_of(&error, self.rest()), Some(error)),
                Ok(_) => (parser.into_iter::<IgnoredAny>().byte_offset(), None),
            };
            // A value that reaches the window's edge may continue: `12` may become `123`, and `1.` may become `1.5`.
            let at_edge =
                end >= self.rest().len() || error.as_ref().is_some_and(|error| error.is_eof());
            if at_edge && self.refill()? {
                continue;
            }
            return match error {
                None => Ok(&self.rest()[..end]),
                Some(error) if error.is_eof() || at_edge && ends_in_number(self.rest()) => {
                    Err(self.cut_short())
                }
                Some(error) => Err(self.error_at(end.saturating_sub(1), &problem_of(&error))),
            };
        }
    }

    pub fn skip_value(&mut self) -> Result<()> {
        let length = self.value()?.len();
        self.advance(length);
        Ok(())
    }

    fn place_of(&self, end: usize) -> Place {
        let passed = &self.buffer[..end];
        let line = self.origin.line + memchr::memchr_iter(b'\n', passed).count();
        match memchr::memrchr(b'\n', passed) {
            Some(line_end) => Place {
                line,
                column: end - line_end - 1,
            },
            None => Place {
                line,
                column: self.origin.column + end,
            },
        }
    }

    fn describe_place(&self, offset: usize) -> String {
        let Place { line, column } = self.place_of((self.position + offset).min(self.filled));
        match self.dialect {
            Dialect::Json => format!("line {}, column {}", line + 1, column + 1),
            Dialect::Yaml => format!("line {}", line + 1),
        }
    }

    fn error_at(&self, offset: usize, problem: &str) -> Error {
        anyhow!("{}: {problem}", self.describe_place(offset))
    }

    pub fn error(&self, problem: &str) -> Error {
        self.error_at(0, problem)
    }

    pub fn exceeded(&self, limit: Exceeded) -> Error {
        Error::new(limit).context(self.describe_place(0))
    }

    pub fn cut_short_here(&self, problem: CutShort) -> Error {
        Error::new(problem).context(self.describe_place(0))
    }

    fn cut_short(&self) -> Error {
        Error::new(CutShort::InsideDocument).context(self.describe_place(self.rest().len()))
    }
}

/// serde_json reports a number that is truncated after its sign, point or exponent as invalid, not as incomplete.
fn ends_in_number(text: &[u8]) -> bool {
    matches!(text.last(), Some(b'-' | b'+' | b'.' | b'e' | b'E'))
}

/// Converts the line and column of a serde_json error to the number of bytes that it had read.
fn offset_of(error: &serde_json::Error, text: &[u8]) -> usize {
    let line_start = match error.line().checked_sub(2) {
        Some(line_ends) => memchr::memchr_iter(b'\n', text)
            .nth(line_ends)
            .map_or(0, |end| end + 1),
        None => 0,
    };
    line_start + error.column()
}
