//! Objects by name, each name once.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};

use indexmap::IndexSet;

pub trait Named {
    fn name(&self) -> &str;
}

/// Stands for its object's name, which spares every row a copy of it.
#[derive(Debug)]
struct Row<T>(Box<T>);

impl<T: Named> Borrow<str> for Row<T> {
    fn borrow(&self) -> &str {
        self.0.name()
    }
}

impl<T: Named> Hash for Row<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name().hash(state);
    }
}

impl<T: Named> PartialEq for Row<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.name() == other.0.name()
    }
}

impl<T: Named> Eq for Row<T> {}

#[derive(Debug)]
pub struct Table<T>(IndexSet<Row<T>, foldhash::fast::RandomState>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(IndexSet::default())
    }
}

impl<T: Named> Table<T> {
    pub fn insert(&mut self, object: Box<T>) {
        self.0.replace(Row(object));
    }

    pub fn remove(&mut self, name: &str) {
        self.0.swap_remove(name);
    }

    pub fn sort(&mut self) {
        self.0
            .sort_unstable_by(|one, other| one.0.name().cmp(other.0.name()));
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.get(name).map(|row| &*row.0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// In name order, once sorted.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|row| &*row.0)
    }
}
