//! The wrappers that objects come in: lists, binding contexts, snapshot maps and their entries.

use anyhow::{Result, bail};

use super::{Place, Walker};
use crate::decode::Dialect;
use crate::input::head::{Head, Implied};
use crate::input::tokens::take;
use crate::input::window::Window;
use crate::kind::Kind;
use crate::snapshot::Record;

impl Walker<'_> {
    fn hold(&mut self, place: Place) -> Result<Vec<Record>> {
        let outer = self.held.replace(Vec::new());
        self.value(place)?;
        Ok(std::mem::replace(&mut self.held, outer).unwrap_or_default())
    }

    /// `shell-operator hook snapshot -o yaml` prints each object as a string of JSON.
    pub(super) fn quoted_object(&mut self, kind: Kind) -> Result<()> {
        let text: String = take(&mut self.window, kind.binding())?;
        if !text.trim_start().starts_with('{') {
            return Err(self.window.error(&format!(
                "{}: expected an object, found a string",
                kind.binding()
            )));
        }
        let mut records = Vec::new();
        let mut sink = |record| records.push(record);
        let window = Window::new(text.as_bytes(), Dialect::Json, text.len() * 2);
        let mut inner = Walker::new(window, self.file, self.tally, &mut sink);
        inner.depth = self.depth;
        let outcome = inner.value(Place::Entry(kind));
        drop(inner);
        outcome.map_err(|error| {
            self.window
                .error(&format!("in a filter's result: {error:#}"))
        })?;
        records.into_iter().for_each(|record| self.emit(record));
        Ok(())
    }

    /// Streams the member's value if it holds objects for us. False if the value is still unread.
    pub(super) fn stream_member(
        &mut self,
        key: &str,
        head: &mut Head,
        place: Place,
    ) -> Result<bool> {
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
                return Err(self
                    .window
                    .error("the input is cut short: `snapshot` has no value"));
            }
            ("snapshot" | "documents", _) => self.value(place)?,
            _ => {
                let held = self.hold_entry(first, place)?;
                let entry = head.entry.get_or_insert_default();
                // The whole object has more to tell than a filter's result.
                if entry.is_none() || key == "object" && held.is_some() {
                    *entry = held;
                    head.is_whole_object = key == "object";
                }
            }
        }
        Ok(true)
    }

    fn hold_entry(&mut self, first: u8, place: Place) -> Result<Option<Vec<Record>>> {
        // Beside a whole object, the filter's result may be anything at all.
        let quoted_object =
            first == b'"' && self.window.look(1)?.is_some_and(|(_, byte)| byte == b'{');
        if first == b'{' || quoted_object {
            return self.hold(place).map(Some);
        }
        self.window.skip_value().map(|()| None)
    }

    fn holds_objects(&mut self) -> Result<bool> {
        Ok(self
            .window
            .look(1)?
            .is_some_and(|(_, byte)| matches!(byte, b'{' | b'[' | b'n')))
    }

    pub(super) fn close_wrapper(&mut self, mut head: Head) -> Result<()> {
        self.tally.contexts += usize::from(head.is_context && head.streamed);
        self.tally.has_filter_results |= head.entry.is_some() && !head.is_whole_object;
        if head.items.is_some() && !self.undecided.is_empty() {
            let undecided = std::mem::take(&mut self.undecided);
            match head.implied() {
                Implied::Kind(kind) => {
                    undecided
                        .into_iter()
                        .filter(|row| row.0 == kind)
                        .for_each(|row| self.emit(row.1));
                }
                Implied::Foreign => {}
                _ => bail!("the list's items have no `kind`, and the list's own does not tell it"),
            }
        }
        let records = head
            .records(self.window.dialect)
            .map_err(|problem| self.window.error(&problem))?;
        records.into_iter().for_each(|record| self.emit(record));
        Ok(())
    }
}
