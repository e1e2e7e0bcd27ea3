//! What an object's own keys say about it: its type, or that it is a list, a page or a snapshot map.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::tokens::{take, try_take};
use super::window::Window;
use crate::decode::{DecodeError, Dialect};
use crate::kind::Kind;
use crate::snapshot::{FORMAT_VERSION, Page, Record};
use crate::source::{self, Decoder};
use crate::text::non_empty;
use crate::time::Stamp;

/// What a list says about items that have no `kind` of their own.
pub enum Implied {
    Kind(Kind),
    /// A typed list of something that we do not read.
    Foreign,
    /// A plain `List`.
    Nothing,
    /// The list's `kind` has not come yet; its `apiVersion` may have.
    NotYet(Option<String>),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListMeta {
    r#continue: String,
    remaining_item_count: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Link {
    rel: String,
}

#[derive(Default)]
pub struct Head {
    api_version: Option<String>,
    pub kind: Option<String>,
    pub has_keys: bool,
    pub has_metadata: bool,
    /// The keys that tell one document without a `kind` from another.
    telling_keys: Vec<&'static str>,

    pub streamed: bool,
    pub items: Option<usize>,
    pub bindings: Vec<Kind>,
    pub last_item: Option<Kind>,
    /// For a snapshot's entry, what its `object` or `filterResult` held, if either was an object.
    pub entry: Option<Option<Vec<Record>>>,
    /// Whether `entry` is from `object`.
    pub is_whole_object: bool,
    /// A key that should hold objects and does not. That is an error only in a wrapper.
    misfilled: Option<String>,
    /// Why we cannot tell whether a wrapper is complete.
    unreadable: Option<DecodeError>,
    pub is_context: bool,
    next_page: bool,
    remaining: u32,
    /// What `collect` says about its own work.
    remarks: Vec<Record>,
}

impl Head {
    pub fn may_be_wrapper(&self) -> bool {
        self.kind.as_ref().is_none_or(|kind| kind.ends_with("List"))
    }

    pub fn is_empty_wrapper(&self) -> bool {
        let is_list = self.kind.is_some() || self.items.is_some() || self.misfilled.is_some();
        let is_map = !self.bindings.is_empty() || !self.remarks.is_empty() || self.is_context;
        self.may_be_wrapper() && (is_list || is_map)
    }

    /// Reads a member that was not streamed.
    pub fn note(&mut self, key: &str, window: &mut Window) -> Result<()> {
        self.has_keys = true;
        let first = window.next_token()?;
        if let Some(key) =
            source::telling_key(key, first).filter(|key| !self.telling_keys.contains(key))
        {
            self.telling_keys.push(key);
        }
        match key {
            "apiVersion" if self.api_version.is_none() => {
                self.api_version = non_empty(take(window, key)?)
            }
            "kind" if self.kind.is_none() => self.kind = non_empty(take(window, key)?),
            "metadata" => {
                let list: ListMeta = self.wrapper_member(key, window)?;
                self.has_metadata = true;
                self.next_page |= !list.r#continue.is_empty();
                self.remaining = list.remaining_item_count;
            }
            _ if !self.may_be_wrapper() => window.skip_value()?,
            "next" => self.next_page |= !self.wrapper_member::<String>(key, window)?.is_empty(),
            "servers_links" => {
                self.next_page |= take::<Vec<Link>>(window, key)?
                    .iter()
                    .any(|link| link.rel == "next");
            }
            "binding" => self.is_context = try_take::<String>(window)?.is_ok(),
            "formatVersion" => {
                let version: u32 = take(window, key)?;
                if version > FORMAT_VERSION {
                    return Err(
                        window.error(&format!("format {version} needs a newer nodegroup-status"))
                    );
                }
            }
            "collectedAt" => self
                .remarks
                .extend(take::<Stamp>(window, key)?.0.map(Record::CollectedAt)),
            "unknown" => {
                let reasons: BTreeMap<String, String> = self.wrapper_member(key, window)?;
                let unknown =
                    |(key, why): (String, _)| Some(Record::Unknown(Kind::from_binding(&key)?, why));
                self.remarks.extend(reasons.into_iter().filter_map(unknown));
            }
            _ => self.note_possible_container(key, window)?,
        }
        Ok(())
    }

    /// Other objects may use the same key for something else, so a fault waits until this one proves a wrapper.
    fn wrapper_member<T: DeserializeOwned + Default>(
        &mut self,
        key: &str,
        window: &mut Window,
    ) -> Result<T> {
        Ok(try_take(window)?.unwrap_or_else(|error| {
            self.unreadable = Some(error.under(key));
            T::default()
        }))
    }

    fn note_possible_container(&mut self, key: &str, window: &mut Window) -> Result<()> {
        let binding = Kind::from_binding(key);
        if binding.is_none() && key != "items" {
            return window.skip_value();
        }
        // Go writes null for an empty list, but YAML that is cut after a key reads as null too.
        if binding.is_some() && window.dialect == Dialect::Yaml && window.next_token()? == b'n' {
            return window.skip_value();
        }
        let is_empty = try_take::<Vec<bool>>(window)?.is_ok_and(|entries| entries.is_empty());
        match binding {
            _ if !is_empty => self.misfilled = Some(key.to_owned()),
            Some(kind) if self.bindings.contains(&kind) => {}
            Some(kind) => self.bindings.push(kind),
            None => self.items = Some(0),
        }
        Ok(())
    }

    pub fn implied(&self) -> Implied {
        match self
            .kind
            .as_deref()
            .and_then(|kind| kind.strip_suffix("List"))
        {
            None => Implied::NotYet(self.api_version.clone()),
            Some("") => Implied::Nothing,
            Some(name) => {
                match *Kind::matching(self.api_version.as_deref(), Some(name)).collect::<Vec<_>>() {
                    [] => Implied::Foreign,
                    [kind] => Implied::Kind(kind),
                    _ => Implied::NotYet(None),
                }
            }
        }
    }

    /// The decoder for this object, if it is one of ours. `expected` is the kind of the binding it is under.
    pub fn decoder(&self, expected: Option<Kind>) -> Result<Option<Decoder>, String> {
        let Some(name) = self.kind.as_deref() else {
            return Ok(match expected {
                Some(kind) => (!self.is_empty_wrapper()).then(|| source::decoder_of(kind)),
                None => source::decoder_by_keys(&self.telling_keys),
            });
        };
        if name == "Status"
            && self
                .api_version
                .as_deref()
                .is_none_or(|version| version == "v1")
        {
            return Err(
                "this is an error reply of the Kubernetes API, not the objects asked for".into(),
            );
        }
        let mut kinds: Vec<Kind> =
            Kind::matching(self.api_version.as_deref(), Some(name)).collect();
        kinds.dedup();
        match (kinds.as_slice(), expected) {
            ([], _) => Ok(None),
            ([kind], _) => Ok(Some(source::decoder_of(*kind))),
            (_, Some(kind)) if kinds.contains(&kind) => Ok(Some(source::decoder_of(kind))),
            _ => Err(format!(
                "the {name} that ends here needs an `apiVersion`: two APIs have that kind"
            )),
        }
    }

    /// What a wrapper itself has to say, once all its keys are known.
    pub fn records(&mut self, dialect: Dialect) -> Result<Vec<Record>, String> {
        if let Some(key) = &self.misfilled {
            return Err(format!("{key}: expected an array of objects"));
        }
        if let Some(error) = &self.unreadable {
            return Err(error.to_string());
        }
        if let Some(entry) = self.entry.take() {
            return entry.ok_or_else(|| "expected an object in `object` or `filterResult`".into());
        }
        let mut records = std::mem::take(&mut self.remarks);
        let more = self.next_page;
        for &kind in &self.bindings {
            records.push(Record::Page(Page {
                more,
                ..Page::last(kind)
            }));
        }
        let Some(items) = self.items else {
            return Ok(records);
        };
        let (kind, is_typed) = match self.implied() {
            Implied::Kind(kind) => (Some(kind), true),
            Implied::Foreign => return Ok(records),
            // YAML has no closing bracket, but kubectl writes a list's kind last.
            Implied::NotYet(Some(_)) if dialect == Dialect::Yaml => {
                return Err("the input is cut short: the list ends before its `kind: List`".into());
            }
            Implied::Nothing | Implied::NotYet(_) => (self.last_item, false),
        };
        // Some Secrets, or some ConfigMaps, say nothing about the ones that we look for.
        if !(is_typed && matches!(kind, Some(Kind::ZoneSecret | Kind::StatusMap))) {
            records.push(Record::Page(Page {
                kind,
                is_typed,
                more,
                items,
                remaining: self.remaining as usize,
            }));
        }
        Ok(records)
    }
}
