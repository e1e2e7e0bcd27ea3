//! What an object's own keys say about it: its type, or that it is a list, a page or a snapshot map.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::catalog::{Catalog, Entry, Reader, are_one_resource};
use super::tokens::{take, try_take};
use super::window::Window;
use crate::decode::{DecodeError, Dialect};
use crate::failure::quotable;
use crate::model::{Cluster, Extent, Gap, Kind, ListPage, ListedPods, Record, Scope};
use crate::text::{cut, non_empty};
use crate::time::Stamp;

/// The newest version of a snapshot map that we read, and the one that `collect` writes.
pub const FORMAT_VERSION: u32 = 1;

/// What a list's type implies about items that have no `kind` of their own.
pub enum ItemType<'a> {
    Ours(Vec<&'a Entry>),
    /// A typed list of something that we do not read.
    Foreign,
    /// A plain `List`.
    Mixed,
    /// The list's `kind` has not been read yet.
    NotYetKnown {
        api_version: Option<String>,
    },
}

/// What the `object` and `filterResult` of a binding's entry hold.
#[derive(Default)]
pub enum BindingEntry {
    /// The entry has neither key.
    #[default]
    None,
    NoObject,
    Filtered(Vec<Record>),
    Whole(Vec<Record>),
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
    /// The keys that identify a document which has no `kind`.
    shape_keys: Vec<&'static str>,

    /// Whether some member contained objects, which have already been emitted.
    pub was_streamed: bool,
    pub items: Option<usize>,
    pub bindings: Vec<&'static Kind>,
    pub last_item: Option<&'static Kind>,
    pub entry: BindingEntry,
    pub is_context: bool,
    /// A watch event is recognized by its `type` together with an `object`.
    pub event_type: String,
    pub has_object: bool,
    /// Whether the object is addon-operator's dump of a module's snapshots, and has an entry for our hook.
    pub has_own_hook: bool,
    /// Whether the object is addon-operator's dump of a module's snapshots, and has an entry for a Go hook.
    pub has_go_hook: bool,
    /// A key that should contain objects but does not. This is an error only if the object turns out to be a wrapper.
    key_without_objects: Option<String>,
    /// The error that keeps us from determining whether a wrapper is complete.
    unreadable: Option<DecodeError>,
    /// The continuation token or link for the next page.
    next_page: String,
    remaining_items: u32,
    /// The metadata that `collect` or an operator has added, such as the collection time or the binding's name.
    collect_records: Vec<Record>,
    cluster_records: Vec<Record>,
    has_format_version: bool,
    listed_pods: Option<ListedPods>,
}

/// Normalizes a hand-written list kind, such as `list` or `nodelist`, so that it ends in `List`.
fn respelled_list(kind: String, catalog: &Catalog) -> String {
    match kind.trim().to_ascii_lowercase().strip_suffix("list") {
        Some(item) if item.is_empty() || !catalog.by_type(None, Some(item)).is_empty() => {
            format!("{item}List")
        }
        _ => kind,
    }
}

impl Head {
    pub fn may_be_wrapper(&self) -> bool {
        self.kind.as_ref().is_none_or(|kind| kind.ends_with("List"))
    }

    /// Whether the object's type is known, so that it can be passed straight to a decoder.
    pub fn is_typed_object(&self) -> bool {
        self.api_version.is_some()
            && !self.may_be_wrapper()
            && !self.was_streamed
            && !self.is_api_error()
    }

    fn is_api_error(&self) -> bool {
        self.kind.as_deref() == Some("Status")
            && self
                .api_version
                .as_deref()
                .is_none_or(|version| version == "v1")
    }

    pub fn is_empty_wrapper(&self) -> bool {
        let is_list =
            self.kind.is_some() || self.items.is_some() || self.key_without_objects.is_some();
        let is_map =
            !self.bindings.is_empty() || !self.collect_records.is_empty() || self.is_context;
        self.may_be_wrapper() && (is_list || is_map)
    }

    /// Reads a member that was not streamed.
    pub fn read_member(&mut self, key: &str, window: &mut Window, catalog: &Catalog) -> Result<()> {
        self.has_keys = true;
        match key {
            "apiVersion" if self.api_version.is_none() => {
                self.api_version = non_empty(take(window, key)?)
            }
            "kind" if self.kind.is_none() => {
                self.kind = non_empty(take(window, key)?).map(|kind| respelled_list(kind, catalog))
            }
            "metadata" => {
                let list: ListMeta = self.wrapper_member(key, window)?;
                self.has_metadata = true;
                self.next_page += &list.r#continue;
                self.remaining_items = list.remaining_item_count;
                self.note_shape_key(catalog, key, b'{');
            }
            _ if self.may_be_wrapper() => {
                self.note_shape_key(catalog, key, window.next_token()?);
                self.read_wrapper_member(key, window, catalog)?;
            }
            _ => window.skip_value()?,
        }
        Ok(())
    }

    fn note_shape_key(&mut self, catalog: &Catalog, key: &str, first: u8) {
        if let Some(key) = catalog.shape_key(key, first)
            && !self.shape_keys.contains(&key)
        {
            self.shape_keys.push(key);
        }
    }

    fn read_wrapper_member(
        &mut self,
        key: &str,
        window: &mut Window,
        catalog: &Catalog,
    ) -> Result<()> {
        match key {
            "next" => {
                let next: String = self.wrapper_member(key, window)?;
                self.next_page += &next;
            }
            "servers_links" => {
                let links: Vec<Link> = take(window, key)?;
                if links.iter().any(|link| link.rel == "next") {
                    self.next_page += key;
                }
            }
            "type" => self.event_type = try_take(window)?.unwrap_or_default(),
            "object" => {
                self.has_object = window.next_token()? == b'{';
                window.skip_value()?;
            }
            "binding" => {
                if let Ok(name) = try_take::<String>(window)? {
                    self.is_context = true;
                    self.collect_records
                        .push(Record::Binding(cut(&name, 64).into()));
                }
            }
            "formatVersion" => {
                let version: u32 = take(window, key)?;
                self.has_format_version = true;
                if version > FORMAT_VERSION {
                    return Err(
                        window.error(&format!("format {version} needs a newer nodegroup-status"))
                    );
                }
            }
            "collectedAt" => {
                let stamp: Stamp = take(window, key)?;
                self.collect_records
                    .extend(stamp.time().map(Record::CollectedAt));
            }
            // Other documents have these keys too, so they count only in what `collect` wrote.
            "cluster" => {
                let cluster = try_take::<Cluster>(window)?.unwrap_or_default();
                self.cluster_records.extend(
                    (!cluster.name().is_empty() || cluster.access.is_some())
                        .then_some(Record::Cluster(cluster)),
                );
            }
            "selectedGroups" => self
                .cluster_records
                .extend(try_take(window)?.ok().map(Record::SelectedGroups)),
            "selectedNamespace" => self
                .cluster_records
                .extend(try_take(window)?.ok().map(Record::SelectedNamespace)),
            "listedPods" => self.listed_pods = try_take(window)?.ok(),
            "gapSince" => {
                let stamp = try_take::<Stamp>(window)?.unwrap_or_default();
                self.cluster_records
                    .extend(stamp.time().map(Record::GapSince));
            }
            "omitted" => {
                let omissions = try_take::<Vec<String>>(window)?.unwrap_or_default();
                let records = omissions
                    .iter()
                    .map(|what| Record::Omission(quotable(cut(what, 200))));
                self.cluster_records.extend(records);
            }
            "unknown" => {
                let reasons: BTreeMap<String, String> = self.wrapper_member(key, window)?;
                for (binding, reason) in reasons {
                    if let Some(entry) = catalog.by_binding(&binding) {
                        self.collect_records
                            .push(Record::Unknown(entry.kind, Gap::from_stored(reason)));
                    }
                }
            }
            _ => self.read_empty_container(key, window, catalog)?,
        }
        Ok(())
    }

    /// Decodes a member that a wrapper may have. Other objects may use the same key for something else, so an error is
    /// reported only if this object turns out to be a wrapper.
    fn wrapper_member<T: DeserializeOwned + Default>(
        &mut self,
        key: &str,
        window: &mut Window,
    ) -> Result<T> {
        match try_take(window)? {
            Ok(value) => Ok(value),
            Err(error) => {
                self.unreadable = Some(error.under(key));
                Ok(T::default())
            }
        }
    }

    /// Reads any other member. `items` or a binding's key reaches this function only if it contains no objects.
    fn read_empty_container(
        &mut self,
        key: &str,
        window: &mut Window,
        catalog: &Catalog,
    ) -> Result<()> {
        let binding = catalog.by_binding(key).map(|entry| entry.kind);
        if binding.is_none() && key != "items" {
            return window.skip_value();
        }
        // Go writes null for an empty list, but YAML that is truncated after a key reads as null too.
        if binding.is_some() && window.dialect == Dialect::Yaml && window.next_token()? == b'n' {
            return window.skip_value();
        }
        if !try_take::<Vec<bool>>(window)?.is_ok_and(|entries| entries.is_empty()) {
            self.key_without_objects = Some(key.to_owned());
            return Ok(());
        }
        match binding {
            Some(kind) if self.bindings.contains(&kind) => {}
            Some(kind) => self.bindings.push(kind),
            None => self.items = Some(0),
        }
        Ok(())
    }

    pub fn item_type<'a>(&self, catalog: &'a Catalog) -> ItemType<'a> {
        let Some(name) = self
            .kind
            .as_deref()
            .and_then(|kind| kind.strip_suffix("List"))
        else {
            return ItemType::NotYetKnown {
                api_version: self.api_version.clone(),
            };
        };
        if name.is_empty() {
            return ItemType::Mixed;
        }
        let entries = catalog.by_type(self.api_version.as_deref(), Some(name));
        if entries.is_empty() {
            ItemType::Foreign
        } else if are_one_resource(&entries) {
            ItemType::Ours(entries)
        } else {
            ItemType::NotYetKnown { api_version: None }
        }
    }

    /// Returns the reader for this object, or None if we do not read its kind. `expected` is the kind of the binding
    /// that the object is under.
    pub fn reader<'a>(
        &self,
        catalog: &'a Catalog,
        expected: Option<&'a Entry>,
    ) -> Result<Option<Reader<'a>>, String> {
        let Some(name) = self.kind.as_deref() else {
            return Ok(match expected {
                Some(_) if self.is_empty_wrapper() => None,
                Some(entry) => Some(Reader::of(vec![entry])),
                None => catalog.by_shape(&self.shape_keys),
            });
        };
        if self.is_api_error() {
            return Err(
                "this is an error reply from the Kubernetes API, not the requested objects".into(),
            );
        }
        let entries = catalog.by_type(self.api_version.as_deref(), Some(name));
        if entries.is_empty() {
            return Ok(None);
        }
        if self.api_version.is_some() || are_one_resource(&entries) {
            return Ok(Some(Reader::of(entries)));
        }
        match expected {
            Some(expected) if entries.iter().any(|entry| entry.kind == expected.kind) => {
                Ok(Some(Reader::of(vec![expected])))
            }
            _ => Err(format!(
                "the {name} that ends here needs an `apiVersion`, because two APIs have that kind"
            )),
        }
    }

    /// Returns a record if this object, or this list, is of a machine API. Call it only if nothing of it was decoded.
    pub fn omission(&self, catalog: &Catalog) -> Option<Record> {
        let kind = self.kind.as_deref()?;
        catalog.omission(
            self.api_version.as_deref()?,
            kind.strip_suffix("List").unwrap_or(kind),
        )
    }

    /// Returns the records that describe the wrapper itself. Call this after all its keys have been read.
    pub fn into_records(mut self, catalog: &Catalog) -> Result<Vec<Record>, String> {
        if let Some(key) = &self.key_without_objects {
            return Err(format!("{key}: expected an array of objects"));
        }
        if let Some(error) = &self.unreadable {
            return Err(error.to_string());
        }
        match std::mem::take(&mut self.entry) {
            BindingEntry::None => {}
            BindingEntry::NoObject => {
                return Err("expected an object in `object` or `filterResult`".into());
            }
            BindingEntry::Filtered(records) | BindingEntry::Whole(records) => return Ok(records),
        }
        let mut records = std::mem::take(&mut self.collect_records);
        records.append(&mut self.cluster_records);
        if self.has_format_version {
            records.push(Record::Collected(self.listed_pods.take().map(Box::new)));
        }
        for &kind in &self.bindings {
            records.push(Record::Page(ListPage {
                next: self.next_page.clone(),
                ..ListPage::complete(kind)
            }));
        }
        if self.items > Some(0) && matches!(self.item_type(catalog), ItemType::Foreign) {
            records.extend(self.omission(catalog));
        }
        records.extend(self.pages(catalog).into_iter().map(Record::Page));
        Ok(records)
    }

    /// Detects a truncated YAML list. YAML has no closing bracket, but kubectl writes a list's `kind` last.
    pub fn is_list_without_kind(&self, catalog: &Catalog) -> bool {
        self.items.is_some()
            && matches!(
                self.item_type(catalog),
                ItemType::NotYetKnown {
                    api_version: Some(_)
                }
            )
    }

    fn pages(&self, catalog: &Catalog) -> Vec<ListPage> {
        let Some(items) = self.items else {
            return Vec::new();
        };
        let remaining = self.remaining_items as usize;
        let page = |kind, extent| ListPage {
            kind,
            extent,
            next: self.next_page.clone(),
            items,
            remaining,
        };
        match self.item_type(catalog) {
            ItemType::Foreign => Vec::new(),
            ItemType::Mixed | ItemType::NotYetKnown { .. } => {
                vec![page(self.last_item, Extent::Mixed)]
            }
            ItemType::Ours(entries) => {
                let mut pages = Vec::new();
                for entry in entries {
                    // A list of some Secrets or ConfigMaps does not show that the named ones we need are absent.
                    let scope = entry.kind.resource().map(|resource| resource.scope);
                    if matches!(
                        scope,
                        Some(
                            Scope::Cluster
                                | Scope::AllNamespaces
                                | Scope::Namespace(_)
                                | Scope::OtherNamespaces(_)
                        )
                    ) {
                        pages.push(page(Some(entry.kind), Extent::Typed));
                    }
                }
                pages
            }
        }
    }
}
