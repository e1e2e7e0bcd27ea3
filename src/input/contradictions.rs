//! Detects input files that contradict each other, such as two dumps from different days. Merging them would describe a
//! group that never existed. Only `plan` runs this check.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use crate::model::{Kind, Object, Record};

/// The values on which two copies of one object must agree. Each has the name that error messages use for it.
pub type Facts = Vec<(&'static str, String)>;

#[derive(Clone, Copy)]
pub struct Comparison {
    pub kind: &'static Kind,
    pub facts: fn(&Object) -> Option<Facts>,
    /// Whether the input may have only one list of the kind. If false, it may have several lists that share no object.
    pub has_one_list: bool,
}

impl Comparison {
    pub const fn new(kind: &'static Kind, facts: fn(&Object) -> Option<Facts>) -> Self {
        Self {
            kind,
            facts,
            has_one_list: false,
        }
    }

    /// Compares every decoded field of the objects.
    pub const fn whole<T: Debug + 'static>(kind: &'static Kind) -> Self {
        Self::new(kind, |object| {
            Some(vec![("content", format!("{:?}", object.value::<T>()?))])
        })
    }

    pub const fn in_one_list(self) -> Self {
        Self {
            has_one_list: true,
            ..self
        }
    }
}

/// One value of one object, as it was first seen. Only a hash of the value is kept, because it is only compared.
struct Fact {
    name: &'static str,
    hash: u64,
    file: Rc<str>,
}

struct List {
    file: String,
    keys: BTreeSet<String>,
}

/// What has been read of one kind.
#[derive(Default)]
struct Sightings {
    /// The facts of each object, by the object's key.
    facts: HashMap<String, Vec<Fact>>,
    /// The file that is being read. All the facts from one file share its name.
    file: Rc<str>,
    open_list: BTreeSet<String>,
    lists: Vec<List>,
    /// For each object's key, the index in `lists` of the first list that has the object.
    list_of: HashMap<String, usize>,
    is_paged: bool,
    contradiction: Option<String>,
}

#[derive(Default)]
pub struct Contradictions(BTreeMap<&'static Kind, (Comparison, Sightings)>);

impl Contradictions {
    pub fn new(comparisons: &[Comparison]) -> Self {
        let entry =
            |&comparison: &Comparison| (comparison.kind, (comparison, Sightings::default()));
        Self(comparisons.iter().map(entry).collect())
    }

    pub fn note(&mut self, file: &str, record: &Record) {
        let kind = match record {
            Record::ListStart => {
                return self
                    .0
                    .values_mut()
                    .for_each(|(_, sightings)| sightings.open_list.clear());
            }
            Record::InList(kind) | Record::Remove(kind, _) | Record::Forget(kind) => Some(*kind),
            _ => record.kind(),
        };
        let Some((comparison, sightings)) = kind.and_then(|kind| self.0.get_mut(kind)) else {
            return;
        };
        match record {
            Record::Object(_, object) => sightings.add_object(comparison, file, object),
            Record::Remove(_, key) => _ = sightings.facts.remove(key),
            Record::Forget(_) => *sightings = Sightings::default(),
            Record::Page(page) if page.is_empty_list() => {
                sightings.lists.push(List {
                    file: file.into(),
                    keys: BTreeSet::new(),
                });
            }
            Record::Page(page) => {
                sightings.is_paged |= !page.next.is_empty();
                sightings.close_list(comparison.kind, file);
            }
            Record::InList(kind) => sightings.close_list(kind, file),
            _ => {}
        }
    }

    /// Returns at most one message for each kind.
    pub fn into_messages(self) -> Vec<String> {
        let mut messages = Vec::new();
        for (comparison, mut sightings) in self.0.into_values() {
            if comparison.has_one_list && !sightings.is_paged && sightings.contradiction.is_none() {
                let mut pairs = sightings.lists.array_windows();
                sightings.contradiction =
                    pairs.find_map(|[one, other]| difference(comparison.kind, one, other));
            }
            messages.extend(sightings.contradiction);
        }
        messages
    }
}

impl Sightings {
    fn add_object(&mut self, comparison: &Comparison, file: &str, object: &Object) {
        self.open_list.insert(object.key.clone());
        if *self.file != *file {
            self.file = file.into();
        }
        let known = self.facts.entry(object.key.clone()).or_default();
        for (name, value) in (comparison.facts)(object).unwrap_or_default() {
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&value);
            let Some(first) = known.iter().find(|fact| fact.name == name) else {
                known.push(Fact {
                    name,
                    hash,
                    file: Rc::clone(&self.file),
                });
                continue;
            };
            if first.hash != hash && self.contradiction.is_none() {
                let subject = format!(
                    "{} {}",
                    comparison.kind.noun,
                    object.key.trim_end_matches('/')
                );
                self.contradiction = Some(format!(
                    "{} two versions of the {}, which differ in their {name}",
                    have(&first.file, file),
                    subject.trim_end()
                ));
            }
        }
    }

    /// Compares the list that has just ended with earlier lists. The part of a key before the slash names the object's
    /// container, such as a Heat stack. One list may cover more containers than another, so each container is compared
    /// separately.
    fn close_list(&mut self, kind: &Kind, file: &str) {
        let mut by_holder: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for key in std::mem::take(&mut self.open_list) {
            let holder = key.split_once('/').map_or("", |(holder, _)| holder);
            by_holder.entry(holder.into()).or_default().insert(key);
        }
        for keys in by_holder.into_values() {
            let list = List {
                file: file.into(),
                keys,
            };
            if let Some(&earlier) = list.keys.iter().find_map(|key| self.list_of.get(key)) {
                let found = difference(kind, &self.lists[earlier], &list);
                self.contradiction = self.contradiction.take().or(found);
                continue;
            }
            self.list_of
                .extend(list.keys.iter().map(|key| (key.clone(), self.lists.len())));
            self.lists.push(list);
        }
    }
}

fn difference(kind: &Kind, one: &List, other: &List) -> Option<String> {
    let key = one.keys.symmetric_difference(&other.keys).next()?;
    Some(format!(
        "{} two different lists of {}: only one of them has {}",
        have(&one.file, &other.file),
        kind.plural,
        key.trim_end_matches('/')
    ))
}

fn have(one_file: &str, other_file: &str) -> String {
    if one_file == other_file {
        format!("{one_file} has")
    } else {
        format!("{one_file} and {other_file} have")
    }
}
