//! Finds the objects in a stream of JSON documents, however they are wrapped.
//!
//! We do not know that an object is a wrapper until we see a key such as `items`, and kubectl writes a List's `kind`
//! after its items. So an object stays pinned in the window while we scan its keys. A wrapper is then unpinned and
//! streamed, and any other object is decoded as soon as its type is known.

mod wrappers;

use anyhow::{Result, bail};

use super::catalog::{Catalog, Entry, Position, Reader};
use super::head::{Head, ItemType};
use super::limits::{Exceeded, MAX_DEPTH, MAX_KEPT, MAX_OBJECTS};
use super::sniff;
use super::tokens::Brackets;
use super::window::Window;
use crate::decode::Json;
use crate::model::{Kind, Record};

/// Counters that cover all the files of a run.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub objects: usize,
    pub documents: usize,
    /// The number of top-level objects that are neither Kubernetes objects nor in any other format that we know.
    pub unrecognized: usize,
    /// The number of binding contexts that had snapshots.
    contexts: usize,
}

/// What is needed to read one file.
pub struct Reading<'a> {
    pub file: &'a str,
    pub catalog: &'a Catalog,
    pub totals: &'a mut Totals,
    pub sink: &'a mut dyn FnMut(Record),
}

/// Where a value is in the document, which determines what it may be.
#[derive(Clone, Copy)]
enum Place<'a> {
    Document,
    /// In `items`.
    Item(&'a ItemType<'a>),
    /// Under a binding's name.
    Entry(&'a Entry),
}

pub struct Walker<'a> {
    window: Window<'a>,
    reading: Reading<'a>,
    depth: usize,
    /// While this is set, records are buffered here, because a later part of the document may replace them.
    held: Option<Vec<Record>>,
    last_snapshots: Vec<Record>,
    last_kind: Option<&'static Kind>,
    /// Items without a `kind`. Each is decoded as every possible kind, until the list's own `kind` settles which is
    /// right.
    undecided: Vec<(&'static Kind, Record)>,
    has_undecided_items: bool,
}

impl<'a> Walker<'a> {
    pub fn new(window: Window<'a>, reading: Reading<'a>) -> Self {
        Self {
            window,
            reading,
            depth: 0,
            held: None,
            last_snapshots: Vec::new(),
            last_kind: None,
            undecided: Vec::new(),
            has_undecided_items: false,
        }
    }

    /// `expected` is the kind of the objects that do not state their own.
    pub fn run(mut self, expected: Option<&Entry>) -> Result<()> {
        while let Some(first) = self.window.peek()? {
            if first == b'{' || first == b'[' && !self.is_at_prompt()? {
                self.document(expected.map_or(Place::Document, Place::Entry))?;
            } else if sniff::starts_logs(self.window.line()?) {
                self.skip_logs()?;
            } else {
                let filler = sniff::filler_length(self.window.line()?);
                self.window
                    .advance(filler.map_err(|problem| self.window.error(problem))?);
            }
        }
        Ok(())
    }

    /// Whether the `[` that comes next starts a shell prompt, such as `[root@master ~]# kubectl get nodes`.
    fn is_at_prompt(&mut self) -> Result<bool> {
        Ok(self
            .window
            .token_after_bracket()?
            .is_some_and(|byte| byte.is_ascii_alphabetic())
            && sniff::is_noise(self.window.line()?))
    }

    fn skip_logs(&mut self) -> Result<()> {
        loop {
            let line = self.window.line()?;
            let (length, is_last) = (line.len(), sniff::ends_logs(line));
            self.window.advance(length);
            if is_last || length == 0 {
                return Ok(());
            }
        }
    }

    fn document(&mut self, place: Place) -> Result<()> {
        self.reading.totals.documents += 1;
        if self.window.token_after_bracket()? == Some(b']') {
            self.emit(Record::EmptyList);
        }
        let earlier_contexts = self.reading.totals.contexts;
        self.value(place)?;
        let snapshots = std::mem::take(&mut self.last_snapshots);
        if earlier_contexts > 0 && self.reading.totals.contexts > earlier_contexts {
            for record in &snapshots {
                if let Record::Page(page) = record
                    && let Some(kind) = page.kind
                {
                    self.emit(Record::Forget(kind));
                }
            }
        }
        self.emit_all(snapshots);
        Ok(())
    }

    fn emit(&mut self, record: Record) {
        self.last_kind = if let Record::Object(kind, _) = record {
            Some(kind)
        } else {
            None
        };
        match &mut self.held {
            Some(held) => held.push(record),
            None => (self.reading.sink)(record),
        }
    }

    /// `record` is None if the reader has skipped the object. A skipped object is not buffered, so it takes no memory.
    fn emit_read(&mut self, record: Option<Record>, reader: &Reader) {
        match record {
            Some(record) => self.emit(record),
            None if self.held.is_none() => self.emit_all(reader.record_of_skipped_object()),
            None => {}
        }
    }

    fn emit_all(&mut self, records: impl IntoIterator<Item = Record>) {
        for record in records {
            self.emit(record);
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
                let mut kinds = Vec::new();
                self.emit(Record::ListStart);
                while array.next_entry(&mut self.window)? {
                    self.count_object()?;
                    self.value(place)?;
                    kinds.extend(self.last_kind.filter(|kind| !kinds.contains(kind)));
                }
                let last_kind = self.last_kind;
                self.emit_all(kinds.into_iter().map(Record::InList));
                self.last_kind = last_kind;
            }
            (b'n', _) => self.window.skip_value()?,
            (b'"', Place::Entry(entry)) => self.quoted_object(entry)?,
            _ => {
                self.window.value()?;
                return Err(self.window.error("expected an object"));
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn count_object(&mut self) -> Result<()> {
        let totals = &mut self.reading.totals;
        totals.objects += 1;
        if totals.objects.max(totals.documents) > MAX_OBJECTS {
            return Err(self.window.exceeded(Exceeded::Objects));
        }
        if self.held.as_ref().map_or(0, Vec::len) + self.undecided.len() > MAX_KEPT {
            return Err(self.window.exceeded(Exceeded::Kept));
        }
        Ok(())
    }

    fn object(&mut self, place: Place) -> Result<()> {
        if self.depth == 1 && self.reading.totals.documents > 1 {
            self.count_object()?;
        }
        self.window.top_up()?;
        if let Place::Entry(entry) = place
            && entry.kind.resource().is_none()
        {
            return self.decode_next(&Reader::of(vec![entry])).map(drop);
        }
        let mut head = Head::default();
        self.window.pin();
        let mut members = Brackets::open(&mut self.window)?;
        while let Some(key) = members.next_key(&mut self.window)? {
            // The API server leaves the type out of a typed list's items, or else writes it first.
            if let Place::Item(ItemType::Ours(entries)) = place
                && !matches!(key.as_str(), "apiVersion" | "kind")
            {
                self.window.return_to_pin();
                return self.decode_next(&Reader::of(entries.clone())).map(drop);
            }
            if !self.stream_member(&key, &mut head, place)? {
                head.read_member(&key, &mut self.window, self.reading.catalog)?;
            }
            if head.is_typed_object() {
                self.window.return_to_pin();
                return self.typed_object(&head, place);
            }
        }
        if head.was_streamed {
            self.close_wrapper(head)
        } else {
            self.close_object(head, place)
        }
    }

    fn typed_object(&mut self, head: &Head, place: Place) -> Result<()> {
        let catalog = self.reading.catalog;
        let is_decoded = match head
            .reader(catalog, None)
            .map_err(|problem| self.window.error(&problem))?
        {
            Some(reader) => self.decode_next(&reader)?,
            None => {
                self.warn_if_misplaced(place);
                self.window.skip_value()?;
                false
            }
        };
        if !is_decoded {
            self.emit_all(head.omission(catalog));
        }
        Ok(())
    }

    /// A kind that we do not read is normal in a List, but under a binding it is probably a mistake.
    fn warn_if_misplaced(&mut self, place: Place) {
        if let Place::Entry(entry) = place {
            let (file, binding) = (self.reading.file, entry.kind.binding);
            self.emit(Record::Warning(format!(
                "{file}: ignored an object of the wrong kind in `{binding}`"
            )));
        }
    }

    fn position(&self) -> Position<'a> {
        Position {
            file: self.reading.file,
            number: self.reading.totals.objects,
        }
    }

    /// Decodes straight from the window. Only if that fails do we find the object's end and decode it again. Returns
    /// false if the reader has no use for the object.
    fn decode_next(&mut self, reader: &Reader) -> Result<bool> {
        let (dialect, position) = (self.window.dialect, self.position());
        let json = Json::new(self.window.rest(), dialect);
        let (record, length) = match reader.try_read(&json) {
            Ok(record) => (record, json.length()),
            Err(()) => {
                let object = self.window.value()?;
                (reader.read(object, dialect, &position), object.len())
            }
        };
        self.window.advance(length);
        self.last_kind = None;
        let is_decoded = record.is_some();
        self.emit_read(record, reader);
        Ok(is_decoded)
    }

    /// Decodes an object whose keys have all been read, without finding its full type or any member to stream.
    fn close_object(&mut self, head: Head, place: Place) -> Result<()> {
        let (catalog, dialect, position) =
            (self.reading.catalog, self.window.dialect, self.position());
        let expected = if let Place::Entry(entry) = place {
            Some(entry)
        } else {
            None
        };
        let reader = head
            .reader(catalog, expected)
            .map_err(|problem| self.window.error(&problem))?;
        let object = self.window.unpin();
        if let Some(reader) = reader {
            let record = reader.read(object, dialect, &position);
            if record.is_none() && reader.is_for_file() && self.depth == 1 {
                self.reading.totals.unrecognized += 1;
            }
            self.emit_read(record, &reader);
            return Ok(());
        }
        if head.has_object
            && matches!(
                head.event_type.as_str(),
                "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK" | "ERROR"
            )
        {
            let event = object.to_vec();
            return self.watch_event(&head.event_type, &event);
        }
        if head.has_go_hook {
            bail!(
                "these are the snapshots of a Go hook, whose filters reshape the objects; use `nodegroup-status collect`"
            );
        }
        if head.is_empty_wrapper() {
            return self.close_wrapper(head);
        }
        if head.kind.is_some() {
            self.warn_if_misplaced(place);
            return Ok(());
        }
        match place {
            Place::Item(ItemType::Foreign) => {}
            Place::Item(ItemType::NotYetKnown { api_version }) if head.has_metadata => {
                for entry in catalog.by_type(api_version.as_deref(), None) {
                    self.has_undecided_items = true;
                    if let Some(record) = Reader::of(vec![entry]).read(object, dialect, &position) {
                        self.undecided.push((entry.kind, record));
                    }
                }
            }
            _ if head.has_metadata => {
                return Err(self.window.error("the object that ends here has no `kind`"));
            }
            Place::Document if self.depth <= 2 && head.has_keys => {
                self.reading.totals.unrecognized += 1
            }
            _ => {}
        }
        Ok(())
    }
}
