//! Moves through JSON text eight bytes at a time.
//!
//! Nearly all of a kubectl dump is indentation and plain strings that we do not need. Only those, and the
//! brackets around them, are handled here. Escapes, numbers and deep nesting go to serde_json, which also
//! words every syntax error: this module just says None.

use serde::de::{DeserializeOwned, IgnoredAny};

const ONES: u64 = u64::MAX / 255;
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

    #[inline]
    pub fn eat_null(&mut self) -> bool {
        self.peek() == Some(b'n') && self.rest.strip_prefix(b"null").map(|rest| self.rest = rest).is_some()
    }

    /// The inside of the next string, if it has no escapes. Otherwise the scanner stays before it.
    #[inline(always)]
    pub fn plain_string(&mut self) -> Option<&'a [u8]> {
        self.peek().filter(|&first| first == b'"')?;
        let text = &self.rest[1..];
        let (inside, end) = text.split_at(plain_length(text));
        self.rest = end.strip_prefix(b"\"")?;
        Some(inside)
    }

    /// Inside an array or an object, moves to the next entry. False once `closer` is passed.
    #[inline(always)]
    pub fn next_entry(&mut self, closer: u8, is_first: bool) -> Option<bool> {
        if !is_first && self.eat(b',') {
            return Some(true);
        }
        if self.eat(closer) { Some(false) } else { is_first.then_some(true) }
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
                self.eat(b':').then_some(())?;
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
    Some((value, text.get(parser.into_iter::<IgnoredAny>().byte_offset()..)?))
}

#[inline(always)]
fn past_indentation(mut text: &[u8]) -> &[u8] {
    while let Some((&word, after)) = text.split_first_chunk() {
        let others = u64::from_le_bytes(word) ^ (ONES * u64::from(b' '));
        if others != 0 {
            return &text[others.trailing_zeros() as usize / 8..];
        }
        text = after;
    }
    text
}

/// How many bytes come before the first quote, backslash or control character.
#[inline(always)]
fn plain_length(text: &[u8]) -> usize {
    // Sets the top bit of the lowest byte that is below `bound`; higher bytes may be marked wrongly.
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word & (ONES << 7);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let (words, tail) = text.as_chunks();
    for (number, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let marks = equal(word, b'"') | equal(word, b'\\') | below(word, b' ');
        if marks != 0 {
            return number * 8 + marks.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|&&byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count()
}
