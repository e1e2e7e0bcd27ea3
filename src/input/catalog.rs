//! The table of kinds that is passed to the reader. The reader knows nothing else about any kind.

use super::contradictions::Comparison;
use crate::decode::{Dialect, Json};
use crate::fields::Fields;
use crate::model::{
    Broken, Decode, Decoded, Decoder, GroupName, GroupNamer, IfBroken, Interests, Kind, Object,
    Origin, Record, Resource, Scope,
};
use crate::text::matches_pattern;

#[derive(Default)]
pub struct Catalog {
    entries: Vec<Entry>,
    /// The members of an archive that hold one kind each, by their base name.
    pub archive_members: Vec<ArchiveMember>,
    pub archive_folders: Vec<ArchiveFolder>,
    /// The value of `--group-label`. It is copied to the snapshot, and Nodes keep this label when they are decoded.
    pub group_label: Option<String>,
    /// The kinds on which the input files must agree. For any other kind, the later object simply wins.
    pub comparisons: Vec<Comparison>,
    pub unread_apis: &'static [UnreadApi],
}

/// An API that manages machines, and that no source reads.
pub struct UnreadApi {
    pub group: &'static str,
    pub kinds: &'static [&'static str],
    /// The API's objects, as a sentence names them.
    pub objects: &'static str,
    /// Whether a source reads other objects of this API group, so that a cluster which serves it may have none of these.
    pub is_shared: bool,
}

impl UnreadApi {
    pub fn omission(&self) -> String {
        format!(
            "{} ({}), which nodegroup-status does not read",
            self.objects, self.group
        )
    }
}

#[derive(Clone, Copy)]
pub struct ArchiveMember {
    pub name: &'static str,
    pub kind: &'static Kind,
    /// Whether only a debug archive has a member of this name.
    pub marks_debug_archive: bool,
}

impl ArchiveMember {
    pub const fn new(name: &'static str, kind: &'static Kind) -> Self {
        Self {
            name,
            kind,
            marks_debug_archive: false,
        }
    }
}

/// A place that only a support archive has, such as a must-gather.
#[derive(Clone, Copy)]
pub struct ArchiveFolder {
    /// The end of a file's path. A `*` stands for any one name.
    pattern: &'static str,
    /// The kind of the object that each of these files has, even if it does not state that kind itself.
    pub kind: Option<&'static Kind>,
}

impl ArchiveFolder {
    pub const fn marking(pattern: &'static str) -> Self {
        Self {
            pattern,
            kind: None,
        }
    }

    pub const fn of_kind(pattern: &'static str, kind: &'static Kind) -> Self {
        Self {
            pattern,
            kind: Some(kind),
        }
    }

    pub(super) fn has(&self, path: &str) -> bool {
        let mut names = path.rsplit('/');
        self.pattern.rsplit('/').all(|pattern| {
            names
                .next()
                .is_some_and(|name| matches_pattern(pattern, name))
        })
    }
}

/// A kind, with the combined requirements of all the sources that read it.
pub struct Entry {
    pub kind: &'static Kind,
    pub interests: Interests,
    /// Pairs of a source's name and the path at which an object names its group in that source.
    pub group_paths: Vec<(&'static str, &'static [&'static str])>,
    /// Like `group_paths`, for the sources whose groups are not named by a single field.
    pub group_namers: Vec<(&'static str, GroupNamer)>,
}

impl Entry {
    /// Decodes one object that is known to be of this kind. Returns None if the decoder has no use for it.
    pub fn read_object(&self, origin: &str, object: &[u8]) -> Option<Record> {
        let position = Position {
            file: origin,
            number: 1,
        };
        Reader::of(vec![self]).read(object, Dialect::Json, &position)
    }
}

impl Catalog {
    /// Returns the kind's entry, and first adds it if no other source has done so.
    pub fn entry_mut(&mut self, kind: &'static Kind) -> &mut Entry {
        let position = self
            .entries
            .iter()
            .position(|entry| entry.kind == kind)
            .unwrap_or_else(|| {
                self.entries.push(Entry {
                    kind,
                    interests: Interests {
                        fields: Fields::of(kind.fields),
                        ..Interests::default()
                    },
                    group_paths: Vec::new(),
                    group_namers: Vec::new(),
                });
                self.entries.len() - 1
            });
        &mut self.entries[position]
    }

    pub fn by_binding(&self, binding: &str) -> Option<&Entry> {
        let is_bound = |entry: &&Entry| !matches!(entry.kind.origin, Origin::File { .. });
        self.entries
            .iter()
            .filter(is_bound)
            .find(|entry| entry.kind.binding == binding)
    }

    /// Returns the kinds that an `apiVersion` and a `kind` could mean. Either of the two may be unknown. Case is
    /// ignored, because skipping a hand-written `kind: node` would silently lower a count.
    pub(super) fn by_type(&self, api_version: Option<&str>, name: Option<&str>) -> Vec<&Entry> {
        let group =
            api_version.map(|version| version.split_once('/').map_or("", |(group, _)| group));
        // Evidence needs its full type. Otherwise a common name such as Instance, or a missing name, would match it.
        let is_named_in_full = |resource: &Resource| {
            name.is_some() && (group.is_some() || resource.versions == ["v1"])
        };
        let name = name.map(str::trim);
        let mut matches = Vec::new();
        for entry in &self.entries {
            if let Some(resource) = entry.kind.resource()
                && name.is_none_or(|name| resource.is_called(name))
                && (!entry.kind.is_evidence() || is_named_in_full(resource))
                && group.is_none_or(|group| resource.groups.contains(&group))
            {
                matches.push(entry);
            }
        }
        // Evidence kinds are tried first, because one of our own Events is evidence too if it names its object.
        matches.sort_by_key(|entry| !entry.kind.is_evidence());
        matches
    }

    /// Returns a record for an object that no decoder has accepted, if it belongs to a machine API.
    pub(super) fn omission(&self, api_version: &str, kind: &str) -> Option<Record> {
        let (group, _) = api_version.split_once('/')?;
        let mut apis = self.unread_apis.iter();
        let api = apis.find(|api| api.group == group && api.kinds.contains(&kind))?;
        Some(Record::Omission(api.omission()))
    }

    /// Returns `key` as a shape spells it, if any shape has that key. `first` is the first byte of the key's value.
    pub(super) fn shape_key(&self, key: &str, first: u8) -> Option<&'static str> {
        let shapes = self.entries.iter().flat_map(|entry| entry.kind.shapes());
        shapes
            .flat_map(|shape| shape.keys)
            .copied()
            .find(|known| match known.strip_suffix('{') {
                Some(known) => known == key && first == b'{',
                None => *known == key,
            })
    }

    /// Returns a reader for the first kind that has a shape whose keys are all among `keys`.
    pub(super) fn by_shape(&self, keys: &[&str]) -> Option<Reader<'_>> {
        for entry in &self.entries {
            for shape in entry.kind.shapes() {
                if shape.keys.iter().all(|key| keys.contains(key)) {
                    return Some(Reader {
                        entries: vec![entry],
                        shape: Some(shape.decode),
                    });
                }
            }
        }
        None
    }
}

/// Whether these kinds are all one resource, as two Secrets of different names are.
pub(super) fn are_one_resource(entries: &[&Entry]) -> bool {
    let resources: Vec<&Resource> = entries
        .iter()
        .filter_map(|entry| entry.kind.resource())
        .collect();
    resources.iter().all(|resource| {
        resource.kind == resources[0].kind && resource.groups.contains(&resources[0].group())
    })
}

/// Tries several kinds in order, and decodes an object as the first kind that accepts it.
pub(super) struct Reader<'a> {
    entries: Vec<&'a Entry>,
    shape: Option<Decode>,
}

/// An object's position in the input, for error messages.
pub(super) struct Position<'a> {
    pub file: &'a str,
    pub number: usize,
}

impl<'a> Reader<'a> {
    pub fn of(entries: Vec<&'a Entry>) -> Self {
        Self {
            entries,
            shape: None,
        }
    }

    pub fn is_for_file(&self) -> bool {
        self.entries
            .iter()
            .all(|entry| matches!(entry.kind.origin, Origin::File { .. }))
    }

    /// Returns a record for an object that was skipped, if it still shows that the input has a list of evidence.
    pub fn record_of_skipped_object(&self) -> Option<Record> {
        let is_list = |kind: &&Kind| {
            kind.resource()
                .is_some_and(|own| matches!(own.scope, Scope::Cluster | Scope::AllNamespaces))
        };
        let mut kinds = self.entries.iter().map(|entry| entry.kind);
        kinds
            .find(|kind| kind.is_evidence() && is_list(kind))
            .map(Record::Seen)
    }

    fn decode_as(&self, entry: &Entry, json: &Json) -> Decoded {
        match self.shape.map_or(entry.kind.decoder, Decoder::Plain) {
            Decoder::Plain(decode) => decode(json),
            Decoder::WithInterests(decode) => decode(json, &entry.interests),
        }
    }

    /// Decodes text that may continue after the object, or end inside it. For the details of an error, call `read`.
    pub fn try_read(&self, json: &Json) -> Result<Option<Record>, ()> {
        for entry in &self.entries {
            if let Some(object) = self.decode_as(entry, json).map_err(drop)? {
                return Ok(Some(Record::Object(entry.kind, object)));
            }
        }
        Ok(None)
    }

    /// Decodes a whole object. If that fails, the record says why, and which groups are affected.
    pub fn read(&self, object: &[u8], dialect: Dialect, position: &Position) -> Option<Record> {
        let json = Json::new(object, dialect);
        for entry in &self.entries {
            match self.decode_as(entry, &json) {
                Ok(Some(object)) => return Some(Record::Object(entry.kind, object)),
                Ok(None) => {}
                Err(error) if entry.kind.is_evidence() => {
                    let name = json.text_at(&["metadata", "name"]).unwrap_or_default();
                    return Some(Record::BrokenEvidence(
                        entry.kind,
                        format!(
                            "{}: ignored {} {name:?}: {error}",
                            position.file, entry.kind.noun
                        ),
                    ));
                }
                Err(error) => {
                    if let Some(broken) = broken(entry, &json, &error.to_string(), position) {
                        return Some(Record::Broken(Box::new(broken)));
                    }
                }
            }
        }
        None
    }
}

/// Describes an object that cannot be decoded. Returns None if the object would have been ignored anyway, or if nothing
/// depends on it.
fn broken(entry: &Entry, json: &Json, problem: &str, position: &Position) -> Option<Broken> {
    let kind = entry.kind;
    if matches!(kind.if_broken, IfBroken::Ignore) {
        return None;
    }
    let mut name = String::new();
    if let Some(resource) = kind.resource() {
        name = json.text_at(&["metadata", "name"]).unwrap_or_default();
        let namespace = json.text_at(&["metadata", "namespace"]).unwrap_or_default();
        if !resource.scope.contains(&namespace, &name) {
            return None;
        }
        if matches!(resource.scope, Scope::OtherNamespaces(_)) && !name.is_empty() {
            name = Object::namespaced_key(&namespace, &name);
        }
    }
    let Position { file, number } = position;
    if name.is_empty() {
        let message = format!(
            "{file}: {} (object {} of the input): {problem}",
            kind.noun,
            number.max(&1)
        );
        return Some(Broken {
            kind,
            name,
            owners: Vec::new(),
            message,
        });
    }
    let mut owners = Vec::new();
    for &(source, path) in &entry.group_paths {
        owners.extend(json.text_at(path).map(|name| GroupName { source, name }));
    }
    for &(source, namer) in &entry.group_namers {
        owners.extend(namer(json).map(|name| GroupName { source, name }));
    }
    owners.dedup();
    let message = format!("{file}: {} {name:?}: {problem}", kind.noun);
    Some(Broken {
        kind,
        name,
        owners,
        message,
    })
}
