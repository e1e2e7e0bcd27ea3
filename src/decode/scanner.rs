//! Moves through JSON text sixteen bytes at a time.
//!
//! Nearly all of a kubectl dump is indentation and plain strings that we do not need. Only those, and the
//! brackets around them, are handled here. Escapes, fractions and deep nesting go to serde_json, which also
//! words every syntax error: this module just says None.

use serde::de::{DeserializeOwned, IgnoredAny};
use wide::u8x16;

/// Past this depth serde_json takes over, as it skips without recursing.
const MAX_RECURSION: usize = 32;

#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    /// Moves to the next token, and returns its first byte.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            let (&byte, after) = self.rest.split_first()?;
            match byte {
                b'!'.. => return Some(byte),
                b'\n' => self.rest = past_indentation(after),
                b' ' | b'\r' | b'\t' => self.rest = after,
                _ => return Some(byte),
            }
        }
    }

    #[inline(always)]
    pub fn eat(&mut self, token: u8) -> bool {
        let is_next = self.peek() == Some(token);
        if is_next {
            self.rest = &self.rest[1..];
        }
        is_next
    }

    #[inline(always)]
    pub fn colon(&mut self) -> Option<()> {
        match self.rest {
            [b':', b' ', rest @ ..] => self.rest = rest,
            _ => self.eat(b':').then_some(())?,
        }
        Some(())
    }

    #[inline]
    pub fn eat_null(&mut self) -> bool {
        self.peek() == Some(b'n')
            && self
                .rest
                .strip_prefix(b"null")
                .map(|rest| self.rest = rest)
                .is_some()
    }

    #[inline(always)]
    fn eat_whole_number(&mut self) -> bool {
        let rest = &self.rest[self
            .rest
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count()..];
        let is_whole = !matches!(rest, [b'.' | b'e' | b'E', ..]);
        if is_whole {
            self.rest = rest;
        }
        is_whole
    }

    /// The inside of the next string, if it has no escapes. Otherwise the scanner stays before it.
    #[inline(always)]
    pub fn plain_string(&mut self) -> Option<&'a [u8]> {
        self.peek().filter(|&first| first == b'"')?;
        let (inside, end) = split_plain(&self.rest[1..]);
        self.rest = end.strip_prefix(b"\"")?;
        Some(inside)
    }

    /// Inside an array or an object, moves to the next entry. False once `closer` is passed.
    #[inline(always)]
    pub fn next_entry(&mut self, closer: u8, is_first: bool) -> Option<bool> {
        if let (false, [b',', b'\n', rest @ ..]) = (is_first, self.rest) {
            self.rest = past_indentation(rest);
            return Some(true);
        }
        if !is_first && self.eat(b',') {
            return Some(true);
        }
        if self.eat(closer) {
            Some(false)
        } else {
            is_first.then_some(true)
        }
    }

    #[inline(always)]
    pub fn delegate<T: DeserializeOwned>(&mut self) -> Option<T> {
        let (value, rest) = parse_first(self.rest)?;
        self.rest = rest;
        Some(value)
    }

    /// Moves past the next value, checking its syntax, and returns its text.
    #[inline]
    pub fn value(&mut self) -> Option<&'a [u8]> {
        self.peek()?;
        let start = self.rest;
        self.skip(0)?;
        start.get(..start.len() - self.rest.len())
    }

    #[inline(always)]
    fn skip(&mut self, depth: usize) -> Option<()> {
        match self.peek()? {
            b'"' if self.plain_string().is_some() => Some(()),
            b'n' if self.eat_null() => Some(()),
            b'1'..=b'9' if self.eat_whole_number() => Some(()),
            opener @ (b'{' | b'[') if depth < MAX_RECURSION => {
                *self = self.past_collection(opener == b'{', depth + 1)?;
                Some(())
            }
            _ => self.delegate().map(|IgnoredAny| ()),
        }
    }

    fn past_collection(mut self, is_object: bool, depth: usize) -> Option<Self> {
        self.rest = &self.rest[1..];
        let mut is_first = true;
        while self.next_entry(if is_object { b'}' } else { b']' }, is_first)? {
            is_first = false;
            if is_object {
                self.peek().filter(|&first| first == b'"')?;
                self.skip(depth)?;
                self.colon()?;
            }
            self.skip(depth)?;
        }
        Some(self)
    }
}

#[inline(never)]
fn parse_first<T: DeserializeOwned>(text: &[u8]) -> Option<(T, &[u8])> {
    let mut parser = serde_json::Deserializer::from_slice(text);
    let value = T::deserialize(&mut parser).ok()?;
    Some((
        value,
        text.get(parser.into_iter::<IgnoredAny>().byte_offset()..)?,
    ))
}

#[inline(always)]
fn past_indentation(mut text: &[u8]) -> &[u8] {
    while let Some((&block, after)) = text.split_first_chunk() {
        let spaces = u8x16::from(block)
            .simd_eq(u8x16::splat(b' '))
            .to_bitmask()
            .trailing_ones() as usize;
        if spaces < block.len() {
            return &text[spaces..];
        }
        text = after;
    }
    text
}

/// Cuts before the first quote, backslash or control character.
#[inline(always)]
fn split_plain(text: &[u8]) -> (&[u8], &[u8]) {
    let mut length = 0;
    while let Some(&block) = text[length..].first_chunk() {
        let bytes = u8x16::from(block);
        let is_control = bytes.min(u8x16::splat(b' ' - 1)).simd_eq(bytes);
        let ends =
            (bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\')) | is_control)
                .to_bitmask();
        if ends != 0 {
            return text.split_at(length + ends.trailing_zeros() as usize);
        }
        length += block.len();
    }
    text.split_at(
        length
            + text[length..]
                .iter()
                .take_while(|&&byte| !matches!(byte, b'"' | b'\\' | ..b' '))
                .count(),
    )
}
