//! The wrappers that objects come in: lists, binding contexts, snapshot maps and their entries.

use anyhow::{Result, bail};
use serde::Deserialize;

use super::{Place, Reading, Walker};
use crate::decode::{Dialect, Json, Raw};
use crate::input::catalog::Entry;
use crate::input::cut_short::CutShort;
use crate::input::head::{BindingEntry, Head, ItemType};
use crate::input::tokens::take;
use crate::input::window::Window;
use crate::model::{OWN_NAME, Record};

impl Walker<'_> {
    /// Returns the records of the next value instead of emitting them.
    fn hold(&mut self, place: Place) -> Result<Vec<Record>> {
        let outer = self.held.replace(Vec::new());
        self.value(place)?;
        Ok(std::mem::replace(&mut self.held, outer).unwrap_or_default())
    }

    /// `shell-operator hook snapshot -o yaml` prints each object as a string of JSON.
    pub(super) fn quoted_object(&mut self, entry: &Entry) -> Result<()> {
        let binding = entry.kind.binding;
        let text: String = take(&mut self.window, binding)?;
        if !text.trim_start().starts_with('{') {
            return Err(self
                .window
                .error(&format!("{binding}: expected an object, found a string")));
        }
        let records = self.records_of(&text, Dialect::Json, Place::Entry(entry));
        let records = records.map_err(|error| {
            self.window
                .error(&format!("in a filter's result: {error:#}"))
        })?;
        self.emit_all(records);
        Ok(())
    }

    fn records_of(&mut self, text: &str, dialect: Dialect, place: Place) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        let Reading {
            file,
            catalog,
            totals,
            ..
        } = &mut self.reading;
        let reading = Reading {
            file,
            catalog,
            totals,
            sink: &mut |record| records.push(record),
        };
        let window = Window::new(text.as_bytes(), dialect, text.len() * 2);
        Walker {
            depth: self.depth,
            ..Walker::new(window, reading)
        }
        .value(place)?;
        Ok(records)
    }

    /// Applies one event from the output of `kubectl get --watch --output-watch-events`.
    pub(super) fn watch_event(&mut self, event_type: &str, event: &[u8]) -> Result<()> {
        #[derive(Deserialize)]
        struct Event<'a> {
            #[serde(borrow)]
            object: Raw<'a>,
        }
        if event_type == "BOOKMARK" {
            return Ok(());
        }
        let Event { object } = Json::new(event, Dialect::Json).parse()?;
        let records = self.records_of(object.get(), self.window.dialect, Place::Document);
        for record in
            records.map_err(|error| self.window.error(&format!("in a watch event: {error:#}")))?
        {
            match &record {
                Record::Object(kind, object) => self.emit(Record::Remove(kind, object.key.clone())),
                Record::Broken(broken) => {
                    self.emit(Record::Remove(broken.kind, broken.name.clone()))
                }
                _ => {}
            }
            if event_type != "DELETED" {
                self.emit(record);
            }
        }
        Ok(())
    }

    /// Reads one hook's entry in addon-operator's dump of a module's snapshots, whose keys are the hooks' paths.
    /// Returns true if the value has been read.
    fn stream_hook(&mut self, path: &str, head: &mut Head) -> Result<bool> {
        head.has_go_hook |= path.ends_with(".go");
        let is_ours = path.contains(OWN_NAME) || path.ends_with("/deckhouse.sh");
        if !is_ours || path.ends_with(".go") {
            return Ok(false);
        }
        if std::mem::replace(&mut head.has_own_hook, true) {
            return Err(self.window.error(
                "these are the snapshots of several hooks, whose filters differ; keep only one hook's snapshots",
            ));
        }
        head.was_streamed = true;
        self.window.unpin();
        self.value(Place::Document)?;
        Ok(true)
    }

    /// Streams the member's value if it contains objects that we read. Returns false if the value is still unread.
    pub(super) fn stream_member(
        &mut self,
        key: &str,
        head: &mut Head,
        place: Place,
    ) -> Result<bool> {
        if self.depth == 1
            && head.kind.is_none()
            && key.contains('/')
            && self.window.next_token()? == b'{'
        {
            return self.stream_hook(key, head);
        }
        if !head.may_be_wrapper() || !self.holds_objects(key, place)? {
            return Ok(false);
        }
        head.was_streamed = true;
        self.window.unpin();
        let catalog = self.reading.catalog;
        match key {
            "items" => {
                let before = self.reading.totals.objects;
                self.value(Place::Item(&head.item_type(catalog)))?;
                head.items = Some(self.reading.totals.objects - before);
                head.last_item = self.last_kind;
            }
            "snapshots" => {
                // Each context repeats the whole cluster, so only the last one counts.
                self.last_snapshots.clear();
                self.last_snapshots = self.hold(Place::Document)?;
            }
            "snapshot"
                if self.window.dialect == Dialect::Yaml && self.window.next_token()? == b'n' =>
            {
                return Err(self.window.cut_short_here(CutShort::BeforeSnapshot));
            }
            "snapshot" | "documents" => self.value(place)?,
            "object" | "filterResult" | "filterresult" => {
                self.read_binding_entry(key, head, place)?
            }
            binding => {
                let Some(entry) = catalog.by_binding(binding) else {
                    return Ok(false);
                };
                head.bindings.push(entry.kind);
                self.value(Place::Entry(entry))?;
            }
        }
        Ok(true)
    }

    fn holds_objects(&mut self, key: &str, place: Place) -> Result<bool> {
        let first = self.window.next_token()?;
        let is_array_of_objects =
            first == b'[' && matches!(self.window.token_after_bracket()?, Some(b'{' | b'[' | b'n'));
        Ok(match (key, place) {
            ("items", _) => is_array_of_objects,
            ("object" | "filterResult" | "filterresult" | "snapshot", Place::Entry(_)) => true,
            ("snapshots", Place::Document) => first == b'{',
            ("documents", Place::Document) => first == b'[',
            // An OpenStack server also has the key `server_groups`, but there it is an array of strings.
            (_, Place::Document) => {
                (first == b'{' || is_array_of_objects)
                    && self.reading.catalog.by_binding(key).is_some()
            }
            (_, Place::Item(_) | Place::Entry(_)) => false,
        })
    }

    fn read_binding_entry(&mut self, key: &str, head: &mut Head, place: Place) -> Result<()> {
        let is_object = match self.window.next_token()? {
            b'{' => true,
            b'"' => self.window.token_after_bracket()? == Some(b'{'),
            _ => false,
        };
        if !is_object {
            // Beside a whole object, the filter's result may be anything at all.
            if matches!(head.entry, BindingEntry::None) {
                head.entry = BindingEntry::NoObject;
            }
            return self.window.skip_value();
        }
        let records = self.hold(place)?;
        // Prefer the whole object, because it has more fields than the filter's result.
        if key == "object" {
            head.entry = BindingEntry::Whole(records);
        } else if matches!(head.entry, BindingEntry::None | BindingEntry::NoObject) {
            head.entry = BindingEntry::Filtered(records);
        }
        Ok(())
    }

    pub(super) fn close_wrapper(&mut self, head: Head) -> Result<()> {
        let catalog = self.reading.catalog;
        if head.is_context && head.was_streamed {
            self.reading.totals.contexts += 1;
        }
        if matches!(head.entry, BindingEntry::Filtered(_)) {
            (self.reading.sink)(Record::FilterResult);
        }
        if head.items.is_some() && std::mem::take(&mut self.has_undecided_items) {
            let undecided = std::mem::take(&mut self.undecided);
            let entries = match head.item_type(catalog) {
                ItemType::Ours(entries) => entries,
                ItemType::Foreign => Vec::new(),
                ItemType::Mixed | ItemType::NotYetKnown { .. } => {
                    bail!(
                        "the list's items have no `kind`, and the list's `kind` does not say what they are; add `kind` to each item"
                    )
                }
            };
            for (kind, record) in undecided {
                if entries.iter().any(|entry| entry.kind == kind) {
                    self.emit(record);
                }
            }
        }
        if self.window.dialect == Dialect::Yaml && head.is_list_without_kind(catalog) {
            return Err(self.window.cut_short_here(CutShort::BeforeListKind));
        }
        let records = head
            .into_records(catalog)
            .map_err(|problem| self.window.error(&problem))?;
        self.emit_all(records);
        Ok(())
    }
}
