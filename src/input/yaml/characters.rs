//! Feeds the YAML parser the characters of the input, less kubectl's warnings.

use std::cell::Cell;
use std::io::{self, BufRead, Read};
use std::rc::Rc;

use granit_parser::ErrorKind;

use crate::input::limits::{Exceeded, MAX_OBJECT_BYTES};
use crate::input::sniff;

pub struct Characters<R> {
    reader: R,
    line: String,
    offset: usize,
    /// Bytes read since the parser last gave an event. It buffers a scalar whole, so this needs a bound.
    pub pending: Rc<Cell<usize>>,
    /// The parser takes an error for the end of its input, and the caller finds it here.
    pub failure: Rc<Cell<Option<io::Error>>>,
}

impl<R: BufRead> Characters<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            line: String::new(),
            offset: 0,
            pending: Rc::default(),
            failure: Rc::default(),
        }
    }

    fn read_line(&mut self) -> io::Result<()> {
        self.line.clear();
        self.offset = 0;
        let length = (&mut self.reader)
            .take(MAX_OBJECT_BYTES as u64 + 1)
            .read_line(&mut self.line)?;
        self.pending.set(self.pending.get() + length);
        if self.pending.get() > MAX_OBJECT_BYTES {
            return Err(Exceeded::ObjectSize.into());
        }
        if sniff::is_noise(self.line.as_bytes()) {
            self.line = "\n".into();
        }
        Ok(())
    }
}

impl<R: BufRead> Iterator for Characters<R> {
    type Item = Result<char, ErrorKind>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.offset == self.line.len()
            && let Err(error) = self.read_line()
        {
            self.line.clear();
            self.failure.set(Some(error));
        }
        let character = self.line[self.offset..].chars().next()?;
        self.offset += character.len_utf8();
        Some(Ok(character))
    }
}
