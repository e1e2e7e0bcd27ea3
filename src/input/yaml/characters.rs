//! Feeds the input's characters to the YAML parser, without kubectl's warnings.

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
    /// The first line's indentation. It is removed from every line, because pasted text is often indented as a whole.
    margin: Option<usize>,
    is_in_logs: bool,
    /// Whether some `---` was indented. If the text then fails to parse, that is the likely cause.
    pub has_indented_separator: Rc<Cell<bool>>,
    /// The bytes read since the parser's last event. The parser buffers a whole scalar, so this needs a limit.
    pub pending: Rc<Cell<usize>>,
    /// A read error is stored here for the caller, because the parser sees it only as the end of its input.
    pub failure: Rc<Cell<Option<io::Error>>>,
}

impl<R: BufRead> Characters<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            line: String::new(),
            offset: 0,
            margin: None,
            is_in_logs: false,
            has_indented_separator: Rc::default(),
            pending: Rc::default(),
            failure: Rc::default(),
        }
    }

    fn read_line(&mut self) -> io::Result<()> {
        let mut line = std::mem::take(&mut self.line).into_bytes();
        line.clear();
        self.offset = 0;
        let length = (&mut self.reader)
            .take(MAX_OBJECT_BYTES as u64 + 1)
            .read_until(b'\n', &mut line)?;
        if length > 0 && (self.is_in_logs || sniff::starts_logs(&line)) {
            self.is_in_logs = !sniff::ends_logs(&line);
            self.line = "\n".into();
            return Ok(());
        }
        self.line = String::from_utf8(line).map_err(|_| {
            io::Error::new(
                io::ErrorKind::InvalidData,
                "stream did not contain valid UTF-8",
            )
        })?;
        self.pending.set(self.pending.get() + length);
        if self.pending.get() > MAX_OBJECT_BYTES {
            return Err(Exceeded::ObjectSize.into());
        }
        if sniff::is_noise(self.line.as_bytes()) {
            self.line = "\n".into();
        }
        let text = self.line.trim();
        if !text.is_empty() && !text.starts_with('#') {
            let indent = indentation(&self.line);
            self.offset = indent.min(*self.margin.get_or_insert(indent));
            if text == "---" && indent > self.offset {
                self.has_indented_separator.set(true);
            }
        }
        if self.line.contains(UNICODE_BREAKS) {
            self.line = without_indentation_after_breaks(&self.line);
        }
        Ok(())
    }
}

/// YAML 1.1, which kubectl writes, treats these characters as line breaks and indents what follows. YAML 1.2 does not.
const UNICODE_BREAKS: [char; 2] = ['\u{2028}', '\u{2029}'];

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn without_indentation_after_breaks(line: &str) -> String {
    let mut parts = line.split_inclusive(UNICODE_BREAKS);
    let mut joined = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        // A part that is indented less than its line is the next key, and not more of the same text.
        if (1..indentation(line)).contains(&indentation(part)) {
            joined.push('\n');
            joined.push_str(part);
        } else {
            joined.push_str(part.trim_start_matches(' '));
        }
    }
    joined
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
