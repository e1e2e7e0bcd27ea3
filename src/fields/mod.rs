//! The fields that we read of a kind. One list gives the hook's jq filter and what `collect` keeps, so that a
//! filtered or collected object tells all that the whole one does, and nothing else.

mod jq;
mod prune;

use std::collections::BTreeMap;

/// One entry of a kind's list.
pub enum Field {
    /// These keys, with whatever they hold.
    Values(&'static [&'static str]),
    /// Every key that starts so.
    Prefixed(&'static str),
    /// Part of the object under this key, or of each object in the array there.
    Part(&'static str, &'static [Field]),
    /// The same, but only of objects that pass the test.
    Matching(&'static str, Test, &'static [Field]),
    /// Part of the object under each key.
    EachKey(&'static [Field]),
    /// A text, unless it has this in it.
    TextWithout {
        key: &'static str,
        forbidden: &'static str,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    /// The object's key has one of these values.
    OneOf(&'static str, &'static [&'static str]),
    /// The object's first key holds an object that has the second.
    Has(&'static str, &'static str),
}

/// Any number of lists, merged.
#[derive(Default)]
pub struct Fields {
    keys: BTreeMap<String, Keep>,
    prefixes: Vec<&'static str>,
    each_key: Option<Box<Fields>>,
    /// An object is kept if it passes any of these, or if there are none.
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

    /// For a key that is known only at run time.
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

    /// What is kept of the object under `key`, if only a part is.
    pub fn part(&self, key: &str) -> Option<&Self> {
        match self.keys.get(key) {
            Some(Keep::Part(part)) => Some(part),
            _ => None,
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.contains_key(key) || self.prefixes.iter().any(|prefix| key.starts_with(prefix))
    }
}
