//! Finds the objects in a stream of JSON documents, however they are wrapped.
//!
//! An object is not known to be a wrapper until a key such as `items` turns up, and kubectl writes a List's
//! `kind` after its items. So an object is held in the window while its keys go by: a wrapper is let go and
//! streamed, and anything else is decoded once it ends.

use anyhow::{Result, bail};

use super::head::{Head, Implied};
use super::limits::{Exceeded, MAX_DEPTH, MAX_OBJECTS};
use super::sniff;
use super::tokens::{Brackets, leading_type, plain_entry, take};
use super::window::Window;
use crate::decode::{Dialect, Json};
use crate::kind::Kind;
use crate::snapshot::Record;
use crate::source::{self, Decoder};

/// What is counted over all the files of a run.
#[derive(Default)]
pub struct Tally {
    pub objects: usize,
    pub documents: usize,
    /// Top-level objects that are neither Kubernetes's nor any other format that we know.
    pub strangers: usize,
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
                self.window.advance(filler.map_err(|problem| self.window.error(problem))?);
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

    fn hold(&mut self, place: Place) -> Result<Vec<Record>> {
        let outer = self.held.replace(Vec::new());
        self.value(place)?;
        Ok(std::mem::replace(&mut self.held, outer).unwrap_or_default())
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
        Ok(())
    }

    fn object(&mut self, place: Place) -> Result<()> {
        if self.depth == 1 && self.tally.documents > 1 {
            self.count_object()?;
        }
        self.window.top_up()?;
        if let Place::Entry(_) = place
            && let Some((record, length)) = plain_entry(self.window.rest(), self.window.dialect)
        {
            self.window.advance(length);
            self.emit(record);
            return Ok(());
        }
        match (leading_type(self.window.rest()), place) {
            (Some((version, name)), _) if !name.ends_with("List") && name != "Status" => {
                let kind = Kind::matching(Some(version), Some(name)).next();
                return match kind {
                    Some(kind) => self.decode_next(source::decoder_of(kind)),
                    None => {
                        self.note_misplaced(place);
                        self.window.skip_value()
                    }
                };
            }
            (None, Place::Item(&Implied::Kind(kind))) => return self.decode_next(source::decoder_of(kind)),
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
        if head.streamed { self.close_wrapper(head) } else { self.close_object(head, place) }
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
                (decoder.record(object, dialect, self.file, self.tally.objects), object.len())
            }
        };
        self.window.advance(length);
        self.emit(record);
        Ok(())
    }

    /// `shell-operator hook snapshot -o yaml` prints each object as a string of JSON.
    fn quoted_object(&mut self, kind: Kind) -> Result<()> {
        let text: String = take(&mut self.window, kind.binding())?;
        if !text.trim_start().starts_with('{') {
            return Err(self
                .window
                .error(&format!("{}: expected an object, found a string", kind.binding())));
        }
        let mut records = Vec::new();
        let mut sink = |record| records.push(record);
        let window = Window::new(text.as_bytes(), Dialect::Json, text.len() * 2);
        let mut inner = Walker::new(window, self.file, self.tally, &mut sink);
        inner.depth = self.depth;
        let outcome = inner.value(Place::Entry(kind));
        drop(inner);
        outcome.map_err(|error| self.window.error(&format!("in a filter's result: {error:#}")))?;
        records.into_iter().for_each(|record| self.emit(record));
        Ok(())
    }

    /// Streams the member's value if it holds objects for us. False if the value is still unread.
    fn stream_member(&mut self, key: &str, head: &mut Head, place: Place) -> Result<bool> {
        if !head.may_be_wrapper() {
            return Ok(false);
        }
        let first = self.window.next_token()?;
        let binding = Kind::from_binding(key).filter(|_| matches!(place, Place::Document));
        let streams = match (key, place) {
            ("object" | "filterResult" | "filterresult" | "snapshot", Place::Entry(_)) => true,
            ("snapshots", Place::Document) => first == b'{',
            ("documents", Place::Document) => first == b'[',
            ("items", _) => first == b'[' && self.holds_objects()?,
            // A server's own document has `server_groups` too, but of strings.
            _ => binding.is_some() && (first == b'{' || first == b'[' && self.holds_objects()?),
        };
        if !streams {
            return Ok(false);
        }
        head.streamed = true;
        self.window.unpin();
        match (key, binding) {
            (_, Some(kind)) => {
                head.bindings.push(kind);
                self.value(Place::Entry(kind))?;
            }
            ("items", _) => {
                let before = self.tally.objects;
                self.value(Place::Item(&head.implied()))?;
                head.items = Some(self.tally.objects - before);
                head.last_item = self.last_kind;
            }
            ("snapshots", _) => {
                // Each context repeats the whole cluster, so only the last one counts.
                self.last_snapshots = Vec::new();
                self.last_snapshots = self.hold(Place::Document)?;
            }
            ("snapshot", _) if first == b'n' && self.window.dialect == Dialect::Yaml => {
                return Err(self.window.error("the input is cut short: `snapshot` has no value"));
            }
            ("snapshot" | "documents", _) => self.value(place)?,
            _ => {
                let held = self.hold_entry(first, place)?;
                let entry = head.entry.get_or_insert_default();
                // The whole object has more to tell than a filter's result.
                if entry.is_none() || key == "object" && held.is_some() {
                    *entry = held;
                }
            }
        }
        Ok(true)
    }

    fn hold_entry(&mut self, first: u8, place: Place) -> Result<Option<Vec<Record>>> {
        // Beside a whole object, the filter's result may be anything at all.
        let quoted_object = first == b'"' && self.window.look(1)?.is_some_and(|(_, byte)| byte == b'{');
        if first == b'{' || quoted_object {
            return self.hold(place).map(Some);
        }
        self.window.skip_value().map(|()| None)
    }

    fn holds_objects(&mut self) -> Result<bool> {
        Ok(self.window.look(1)?.is_some_and(|(_, byte)| matches!(byte, b'{' | b'[' | b'n')))
    }

    fn close_wrapper(&mut self, mut head: Head) -> Result<()> {
        self.tally.contexts += usize::from(head.is_context && head.streamed);
        if head.items.is_some() && !self.undecided.is_empty() {
            let undecided = std::mem::take(&mut self.undecided);
            match head.implied() {
                Implied::Kind(kind) => {
                    undecided.into_iter().filter(|row| row.0 == kind).for_each(|row| self.emit(row.1));
                }
                Implied::Foreign => {}
                _ => bail!("the list's items have no `kind`, and the list's own does not tell it"),
            }
        }
        let records = head.records(self.window.dialect).map_err(|problem| self.window.error(&problem))?;
        records.into_iter().for_each(|record| self.emit(record));
        Ok(())
    }

    /// Decodes an object that held nothing to stream.
    fn close_object(&mut self, head: Head, place: Place) -> Result<()> {
        let (dialect, file, index) = (self.window.dialect, self.file, self.tally.objects);
        let expected = if let Place::Entry(kind) = place { Some(kind) } else { None };
        let decoder = head.decoder(expected).map_err(|problem| self.window.error(&problem))?;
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
                let decode = |kind| (kind, source::decoder_of(kind).record(object, dialect, file, index));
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
