//! Turns YAML into JSON as it is read, so that one reader serves both and memory stays flat.
//!
//! The JSON keeps the YAML's line numbers. A bare scalar stays text unless JSON would spell it the same
//! way, so a checksum such as `0123` or `12e4567` comes through intact.

mod characters;

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, BufRead, Read};
use std::rc::Rc;

use granit_parser::{Event, FallibleBufferedInput, Parser, ScalarStyle, ScanError};
use serde_json::value::RawValue;

use super::limits::{Exceeded, MAX_ALIAS_BYTES, MAX_DEPTH, MAX_KEYS, MAX_OBJECT_BYTES};
use super::sniff::STRAY_LINE;
use characters::Characters;

/// A node whose JSON is still being written.
struct Open {
    /// Where the node's JSON starts in the output.
    start: usize,
    anchor: usize,
    has_entries: bool,
    mapping: Option<Mapping>,
}

#[derive(Default)]
struct Mapping {
    keys: HashSet<String>,
    next: Next,
    /// Whether the current key is `labels` or `annotations`.
    at_tags: bool,
    /// Members brought in by `<<`, which the mapping's own keys override.
    merged: BTreeMap<String, Box<RawValue>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Next {
    #[default]
    Key,
    Value,
    Merge,
}

pub struct YamlAsJson<R: BufRead> {
    parser: Parser<'static, FallibleBufferedInput<Characters<R>>>,
    pending: Rc<Cell<usize>>,
    failure: Rc<Cell<Option<io::Error>>>,
    has_indented_separator: Rc<Cell<bool>>,
    open_keys: usize,
    json: Vec<u8>,
    handed_out: usize,
    line: usize,
    open: Vec<Open>,
    anchors: HashMap<usize, Vec<u8>>,
    alias_bytes: usize,
}

impl<R: BufRead> YamlAsJson<R> {
    pub fn new(reader: R) -> Self {
        let characters = Characters::new(reader);
        let (pending, failure) = (
            Rc::clone(&characters.pending),
            Rc::clone(&characters.failure),
        );
        let has_indented_separator = Rc::clone(&characters.has_indented_separator);
        let parser = Parser::new_from_fallible_iter(characters);
        let (json, open, anchors) = Default::default();
        Self {
            parser,
            pending,
            failure,
            has_indented_separator,
            open_keys: 0,
            json,
            handed_out: 0,
            line: 1,
            open,
            anchors,
            alias_bytes: 0,
        }
    }

    fn error(&self, problem: &str) -> io::Error {
        self.with_hint(io::Error::other(format!("line {}: {problem}", self.line)))
    }

    fn with_hint(&self, error: io::Error) -> io::Error {
        if !self.has_indented_separator.get() {
            return error;
        }
        io::Error::other(format!(
            "{error}; an indented `---` does not separate documents"
        ))
    }

    /// Whether some of the output must stay in the buffer, because an open anchor will copy it or a `<<` will remove
    /// it.
    fn is_recording(&self) -> bool {
        let merging = |node: &Open| {
            node.mapping
                .as_ref()
                .is_some_and(|mapping| mapping.next == Next::Merge)
        };
        self.open
            .iter()
            .any(|node| node.anchor != 0 || merging(node))
    }

    /// Converts one event. Returns false at the end of the stream.
    fn step(&mut self) -> io::Result<bool> {
        let next = self.parser.next_event();
        self.pending.set(0);
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let Some(next) = next else { return Ok(false) };
        let (event, span) = next.map_err(|error| self.with_hint(syntax_error(&error)))?;
        if event.is_node() && span.start.line() > self.line {
            self.json
                .resize(self.json.len() + span.start.line() - self.line, b'\n');
            self.line = span.start.line();
        }
        let wants_key = self
            .mapping()
            .is_some_and(|mapping| mapping.next == Next::Key);
        match event {
            Event::Scalar { value, style, .. } if wants_key => {
                self.key(value.into_owned(), style)?
            }
            _ if wants_key && event.is_node() => return Err(self.error("expected a plain key")),
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let is_bare = matches!(style, ScalarStyle::Plain { .. })
                    && tag.is_none_or(|tag| tag.suffix() != "str");
                // The parser reports a missing value as `~`.
                let value = if is_bare && value == "~" { "" } else { &*value };
                let is_text = !is_bare || value.is_empty() && self.is_in_tags();
                let literal = if is_text { None } else { json_literal(value) };
                if self.open.is_empty() && literal == Some("null") {
                    return Ok(true);
                }
                let start = self.begin_value();
                match literal {
                    Some(literal) => self.json.extend(literal.as_bytes()),
                    None => serde_json::to_writer(&mut self.json, value)?,
                }
                self.end_value(start, anchor_id)?;
            }
            Event::Alias { anchor_id, .. } => {
                let start = self.begin_value();
                let json = self.anchors.get(&anchor_id).ok_or(Exceeded::Aliases)?;
                self.json.extend(json);
                self.charge(json.len())?;
                self.end_value(start, 0)?;
            }
            Event::SequenceStart { anchor_id, .. } => self.begin_collection(anchor_id, None)?,
            Event::MappingStart { anchor_id, .. } => {
                self.begin_collection(anchor_id, Some(Mapping::default()))?
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end_collection()?,
            _ => {}
        }
        Ok(true)
    }

    fn mapping(&mut self) -> Option<&mut Mapping> {
        self.open.last_mut()?.mapping.as_mut()
    }

    /// Whether we are inside `labels` or `annotations`. There a key with no value gets an empty string and not null, so
    /// that it still counts as present.
    fn is_in_tags(&self) -> bool {
        matches!(&self.open[..], [.., Open { mapping: Some(parent), .. }, _] if parent.at_tags)
    }

    fn charge(&mut self, bytes: usize) -> Result<(), Exceeded> {
        self.alias_bytes += bytes;
        if self.alias_bytes > MAX_ALIAS_BYTES {
            Err(Exceeded::Aliases)
        } else {
            Ok(())
        }
    }

    fn separate(&mut self) {
        if self
            .open
            .last_mut()
            .is_some_and(|node| std::mem::replace(&mut node.has_entries, true))
        {
            self.json.push(b',');
        }
    }

    fn write_key(&mut self, key: &str) -> io::Result<()> {
        self.separate();
        serde_json::to_writer(&mut self.json, key)?;
        self.json.push(b':');
        Ok(())
    }

    fn key(&mut self, key: String, style: ScalarStyle) -> io::Result<()> {
        let is_merge = key == "<<" && matches!(style, ScalarStyle::Plain { .. });
        if !is_merge {
            self.write_key(&key)?;
            self.open_keys += 1 + key.len() / 128;
        }
        if self.open_keys > MAX_KEYS {
            return Err(Exceeded::Keys.into());
        }
        let Some(mapping) = self.mapping() else {
            return Ok(());
        };
        mapping.at_tags = matches!(&*key, "labels" | "annotations");
        mapping.next = if is_merge { Next::Merge } else { Next::Value };
        if !is_merge && !mapping.keys.insert(key) {
            return Err(
                self.error("this key appears twice; if files were joined, put `---` between them")
            );
        }
        Ok(())
    }

    fn begin_value(&mut self) -> usize {
        if self.mapping().is_none() {
            self.separate();
        }
        self.json.len()
    }

    fn end_value(&mut self, start: usize, anchor: usize) -> io::Result<()> {
        if anchor != 0 {
            // Count 64 bytes of overhead for each anchor, or a huge number of tiny anchors would stay under the limit.
            self.charge(self.json.len() - start + 64)?;
            self.anchors.insert(
                anchor,
                self.json[start..]
                    .iter()
                    .copied()
                    .filter(|&byte| byte != b'\n')
                    .collect(),
            );
        }
        if self
            .mapping()
            .is_some_and(|mapping| std::mem::take(&mut mapping.next) == Next::Merge)
        {
            let value = self.json.split_off(start);
            let sources: Vec<BTreeMap<String, Box<RawValue>>> = serde_json::from_slice(&value)
                .or_else(|_| serde_json::from_slice(&value).map(|source| vec![source]))
                .map_err(|_| self.error("`<<` needs a mapping or a list of them"))?;
            if let Some(mapping) = self.mapping() {
                mapping.merged.extend(sources.into_iter().rev().flatten());
            }
        }
        Ok(())
    }

    fn begin_collection(&mut self, anchor: usize, mapping: Option<Mapping>) -> io::Result<()> {
        if self.open.len() >= MAX_DEPTH {
            return Err(Exceeded::Depth.into());
        }
        let start = self.begin_value();
        self.json.push(if mapping.is_some() { b'{' } else { b'[' });
        self.open.push(Open {
            start,
            anchor,
            has_entries: false,
            mapping,
        });
        Ok(())
    }

    fn end_collection(&mut self) -> io::Result<()> {
        if let Some(Mapping { keys, merged, .. }) = self.mapping().map(std::mem::take) {
            self.open_keys -= keys.iter().map(|key| 1 + key.len() / 128).sum::<usize>();
            for (key, value) in merged.iter().filter(|(key, _)| !keys.contains(*key)) {
                self.write_key(key)?;
                self.json.extend(value.get().as_bytes());
            }
        }
        let Some(node) = self.open.pop() else {
            return Ok(());
        };
        self.json
            .push(if node.mapping.is_some() { b'}' } else { b']' });
        self.end_value(node.start, node.anchor)
    }
}

impl<R: BufRead> Read for YamlAsJson<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.handed_out == self.json.len() {
            self.json.clear();
            self.handed_out = 0;
            while (self.json.len() < 4096 || self.is_recording()) && self.step()? {
                if self.json.len() > MAX_OBJECT_BYTES + MAX_ALIAS_BYTES {
                    return Err(Exceeded::ObjectSize.into());
                }
            }
        }
        let length = (&self.json[self.handed_out..]).read(buffer)?;
        self.handed_out += length;
        Ok(length)
    }
}

fn json_literal(bare: &str) -> Option<&str> {
    match bare {
        "" | "null" | "Null" | "NULL" => Some("null"),
        "true" | "false" => Some(bare),
        _ => bare
            .parse::<i64>()
            .is_ok_and(|number| number.to_string() == bare)
            .then_some(bare),
    }
}

fn syntax_error(error: &ScanError) -> io::Error {
    // Some of the parser's messages go on to quote the input.
    let info = error.info();
    let problem = info.split(": ").next().unwrap_or_default();
    if problem.contains("recursion") {
        return Exceeded::Depth.into();
    }
    let (line, column) = (error.marker().line(), error.marker().col() + 1);
    // A line that starts at the margin, and is neither a key nor an item, belongs to nothing before it.
    if column == 1 && problem.starts_with("simple key expected") {
        return io::Error::other(format!("line {line}: {STRAY_LINE}"));
    }
    io::Error::other(format!(
        "line {line}, column {column}: not valid YAML: {problem}"
    ))
}
