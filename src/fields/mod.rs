//! The fields that we read of each kind. The same list defines the hook's jq filter and what `collect` keeps. So a
//! filtered or collected object gives the same results as the whole object, and contains nothing else.

mod jq;
mod prune;

use std::collections::BTreeMap;
use std::sync::Arc;

/// One entry in a kind's list of fields.
pub enum Field {
    /// Keeps these keys with their whole values.
    Values(&'static [&'static str]),
    /// Keeps every key, without naming any for a decoder.
    Rest,
    /// Keeps every key that starts with this prefix.
    Prefixed(&'static str),
    /// Keeps the listed fields of the object under this key, or of each object if the value is an array.
    Part(&'static str, &'static [Field]),
    /// Works like `Part`, but keeps only the objects that pass the test.
    Matching(&'static str, Test, &'static [Field]),
    /// Keeps the listed fields of the object under every key.
    EachKey(&'static [Field]),
    /// Keeps the string under `key`, unless it contains `forbidden`.
    TextWithout {
        key: &'static str,
        forbidden: &'static str,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    /// Passes if the object has one of these values under the key.
    OneOf(&'static str, &'static [&'static str]),
    /// Passes unless the value under the key is a string that contains one of these words.
    Lacks(&'static str, &'static [&'static str]),
    /// Passes if the value under the first key is an object that has the second key.
    Has(&'static str, &'static str),
}

/// The union of any number of field lists.
#[derive(Default)]
pub struct Fields {
    keys: BTreeMap<Arc<str>, Keep>,
    prefixes: Vec<&'static str>,
    keeps_rest: bool,
    each_key: Option<Box<Fields>>,
    /// An object is kept if it passes any of these tests, or if there are no tests.
    tests: Vec<Test>,
}

enum Keep {
    Whole,
    Part(Fields),
    TextWithout(&'static str),
}

impl Fields {
    pub fn of(list: &[Field]) -> Self {
        let mut fields = Self::default();
        fields.add(list);
        fields
    }

    pub fn add(&mut self, list: &[Field]) {
        for field in list {
            match *field {
                Field::Values(keys) => self
                    .keys
                    .extend(keys.iter().map(|&key| (key.into(), Keep::Whole))),
                Field::Rest => self.keeps_rest = true,
                Field::Prefixed(prefix) if self.prefixes.contains(&prefix) => {}
                Field::Prefixed(prefix) => self.prefixes.push(prefix),
                Field::Part(key, inner) => self.add_part(key, None, inner),
                Field::Matching(key, test, inner) => self.add_part(key, Some(test), inner),
                Field::EachKey(inner) => self.each_key.get_or_insert_default().add(inner),
                Field::TextWithout { key, forbidden } => {
                    _ = self.keys.insert(key.into(), Keep::TextWithout(forbidden))
                }
            }
        }
    }

    /// Keeps the value at `path`. This is for a key that is known only at run time.
    pub fn add_path(&mut self, path: &[&str]) {
        match *path {
            [] => {}
            [key] => _ = self.keys.insert(key.into(), Keep::Whole),
            [key, ref rest @ ..] => {
                if let Keep::Part(part) = self
                    .keys
                    .entry(key.into())
                    .or_insert_with(|| Keep::Part(Self::default()))
                {
                    part.add_path(rest);
                }
            }
        }
    }

    fn add_part(&mut self, key: &'static str, test: Option<Test>, inner: &[Field]) {
        let new = Fields {
            tests: test.into_iter().collect(),
            ..Fields::default()
        };
        let Keep::Part(part) = self.keys.entry(key.into()).or_insert(Keep::Part(new)) else {
            return;
        };
        match test {
            Some(test) if !part.tests.is_empty() && !part.tests.contains(&test) => {
                part.tests.push(test)
            }
            Some(_) => {}
            None => part.tests.clear(),
        }
        part.add(inner);
    }

    /// Returns the fields that are kept under `key`, or None if the value is kept whole or not at all.
    pub fn part(&self, key: &str) -> Option<&Self> {
        match self.keys.get(key) {
            Some(Keep::Part(part)) => Some(part),
            _ => None,
        }
    }

    /// Returns `key` if it is listed or has a listed prefix. All objects share one copy of a listed key, because thousands of Nodes have it.
    pub fn named_key(&self, key: &str) -> Option<Arc<str>> {
        if let Some((listed, _)) = self.keys.get_key_value(key) {
            return Some(Arc::clone(listed));
        }
        let has_prefix = self.prefixes.iter().any(|prefix| key.starts_with(prefix));
        has_prefix.then(|| key.into())
    }
}
