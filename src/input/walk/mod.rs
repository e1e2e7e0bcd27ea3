//! Finds the objects in a stream of JSON documents, however they are wrapped.
//!
//! An object is not known to be a wrapper until a key such as `items` turns up, and kubectl writes a List's
//! `kind` after its items. So an object is held in the window while its keys go by: a wrapper is let go and
//! streamed, and anything else is decoded once it ends.

mod shortcuts;
mod wrappers;

use anyhow::Result;

use super::head::{Head, Implied};
use super::limits::{Exceeded, MAX_DEPTH, MAX_KEPT, MAX_OBJECTS};
use super::sniff;
use super::tokens::Brackets;
use super::window::Window;
use crate::decode::Json;
use crate::kind::Kind;
use crate::snapshot::Record;
use crate::source::{self, Decoder};
use shortcuts::{LeadingType, PlainEntries};

/// What is counted over all the files of a run.
#[derive(Default)]
pub struct Tally {
    pub objects: usize,
    pub documents: usize,
    /// Top-level objects that are neither Kubernetes's nor any other format that we know.
    pub strangers: usize,
    pub has_filter_results: bool,
    /// Binding contexts that had snapshots.
    contexts: usize,
}

/// Where a value stands, which decides what it may be.
#[derive(Clone, Copy)]
enum Place<'a> {
    Document,
    /// In `items`.
    Item(&'a Implied),
    /// Under a binding's name.
    Entry(Kind),
}

pub struct Walker<'a> {
    window: Window<'a>,
    file: &'a str,
    tally: &'a mut Tally,
    sink: &'a mut dyn FnMut(Record),
    depth: usize,
    plain_entries: PlainEntries,
    /// Diverts records that a later part of the document may replace.
    held: Option<Vec<Record>>,
    last_snapshots: Vec<Record>,
    last_kind: Option<Kind>,
    /// Items without a `kind`, decoded as everything that their list may turn out to hold.
    undecided: Vec<(Kind, Record)>,
}

impl<'a> Walker<'a> {
    pub fn new(
        window: Window<'a>,
        file: &'a str,
        tally: &'a mut Tally,
        sink: &'a mut dyn FnMut(Record),
    ) -> Self {
        Self {
            window,
            file,
            tally,
            sink,
            depth: 0,
            plain_entries: PlainEntries::default(),
            held: None,
            last_snapshots: vec![],
            last_kind: None,
            undecided: vec![],
        }
    }

    pub fn run(mut self) -> Result<()> {
        while let Some(first) = self.window.peek()? {
            if !matches!(first, b'{' | b'[') {
                let filler = sniff::filler_length(self.window.line()?);
                self.window
                    .advance(filler.map_err(|problem| self.window.error(problem))?);
                continue;
            }
            self.tally.documents += 1;
            if self.window.look(1)?.is_some_and(|(_, byte)| byte == b']') {
                self.emit(Record::EmptyList);
            }
            let earlier_contexts = self.tally.contexts;
            self.value(Place::Document)?;
            let snapshots = std::mem::take(&mut self.last_snapshots);
            if earlier_contexts > 0 && self.tally.contexts > earlier_contexts {
                snapshots
                    .iter()
                    .filter_map(Record::listed_kind)
                    .map(Record::Forget)
                    .for_each(&mut *self.sink);
            }
            snapshots.into_iter().for_each(&mut *self.sink);
        }
        Ok(())
    }

    fn emit(&mut self, record: Record) {
        self.last_kind = record.identity().map(|identity| identity.0);
        match (&mut self.held, record) {
            (_, Record::Nothing) => {}
            (Some(held), record) => held.push(record),
            (None, record) => (self.sink)(record),
        }
    }

    fn value(&mut self, place: Place) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.window.exceeded(Exceeded::Depth));
        }
        match (self.window.next_token()?, place) {
            (b'{', _) => self.object(place)?,
            (b'[', _) => {
                let mut array = Brackets::open(&mut self.window)?;
                while array.next_entry(&mut self.window)? {
                    self.count_object()?;
                    self.value(place)?;
                }
            }
            (b'n', _) => self.window.skip_value()?,
            (b'"', Place::Entry(kind)) => self.quoted_object(kind)?,
            _ => {
                self.window.value()?;
                return Err(self.window.error("expected an object"));
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn count_object(&mut self) -> Result<()> {
        self.tally.objects += 1;
        if self.tally.objects.max(self.tally.documents) > MAX_OBJECTS {
            return Err(self.window.exceeded(Exceeded::Objects));
        }
        if self.held.as_ref().map_or(0, Vec::len) + self.undecided.len() > MAX_KEPT {
            return Err(self.window.exceeded(Exceeded::Kept));
        }
        Ok(())
    }

    fn object(&mut self, place: Place) -> Result<()> {
        if self.depth == 1 && self.tally.documents > 1 {
            self.count_object()?;
        }
        self.window.top_up()?;
        if let Place::Entry(_) = place
            && let Some((record, length)) = self
                .plain_entries
                .decode(self.window.rest(), self.window.dialect)
        {
            self.tally.has_filter_results = true;
            self.window.advance(length);
            self.emit(record);
            return Ok(());
        }
        match (LeadingType::of(self.window.rest()), place) {
            (Some(leading), _) if !leading.kind.ends_with("List") && leading.kind != "Status" => {
                return match leading.decoder() {
                    Some(decoder) => self.decode_next(decoder),
                    None => {
                        self.note_misplaced(place);
                        self.window.skip_value()
                    }
                };
            }
            (None, Place::Item(&Implied::Kind(kind))) => {
                return self.decode_next(source::decoder_of(kind));
            }
            (None, Place::Entry(kind)) if kind.type_name().is_none() => {
                return self.decode_next(source::decoder_of(kind));
            }
            _ => {}
        }
        let mut head = Head::default();
        self.window.pin();
        let mut members = Brackets::open(&mut self.window)?;
        while let Some(key) = members.next_key(&mut self.window)? {
            if !self.stream_member(&key, &mut head, place)? {
                head.note(&key, &mut self.window)?;
            }
        }
        if head.streamed {
            self.close_wrapper(head)
        } else {
            self.close_object(head, place)
        }
    }

    /// A kind that we do not read is ordinary in a List, but under a binding it is likely a slip.
    fn note_misplaced(&mut self, place: Place) {
        if let Place::Entry(kind) = place {
            self.emit(Record::Notice(format!(
                "{}: passed over an object of another kind in `{}`",
                self.file,
                kind.binding()
            )));
        }
    }

    /// Decodes straight from the window. Only a failure pays for finding the object's end first.
    fn decode_next(&mut self, decoder: Decoder) -> Result<()> {
        let dialect = self.window.dialect;
        let json = Json::new(self.window.rest(), dialect);
        let (record, length) = match (decoder.decode)(&json) {
            Ok(record) => (record, json.length()),
            Err(_) => {
                let object = self.window.value()?;
                (
                    decoder.record(object, dialect, self.file, self.tally.objects),
                    object.len(),
                )
            }
        };
        self.window.advance(length);
        self.emit(record);
        Ok(())
    }

    /// Decodes an object that held nothing to stream.
    fn close_object(&mut self, head: Head, place: Place) -> Result<()> {
        let (dialect, file, index) = (self.window.dialect, self.file, self.tally.objects);
        let expected = if let Place::Entry(kind) = place {
            Some(kind)
        } else {
            None
        };
        let decoder = head
            .decoder(expected)
            .map_err(|problem| self.window.error(&problem))?;
        let object = self.window.unpin();
        if let Some(decoder) = decoder {
            let record = decoder.record(object, dialect, file, index);
            self.emit(record);
            return Ok(());
        }
        if head.is_empty_wrapper() {
            return self.close_wrapper(head);
        }
        match place {
            _ if head.kind.is_some() => self.note_misplaced(place),
            Place::Item(Implied::Foreign) => {}
            Place::Item(Implied::NotYet(version)) if head.has_metadata => {
                let kinds = Kind::matching(version.as_deref(), None);
                let decode = |kind| {
                    (
                        kind,
                        source::decoder_of(kind).record(object, dialect, file, index),
                    )
                };
                self.undecided.extend(kinds.map(decode));
            }
            _ if head.has_metadata => {
                return Err(self.window.error("the object that ends here has no `kind`"));
            }
            Place::Document if self.depth <= 2 && head.has_keys => self.tally.strangers += 1,
            _ => {}
        }
        Ok(())
    }
}
