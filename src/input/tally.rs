//! Counts how much memory the snapshot's objects take, so that the loader can enforce its limit.

use std::collections::BTreeMap;

use crate::model::{Kind, Record, Snapshot};

/// Most objects weigh 1, and the snapshot can count those itself. The tally keeps only the weight above 1.
#[derive(Default)]
pub struct Tally {
    extra_by_kind_and_key: BTreeMap<&'static Kind, BTreeMap<String, usize>>,
    extra: usize,
}

impl Tally {
    pub fn note(&mut self, record: &Record) {
        match record {
            Record::Object(kind, object) => {
                self.remove(kind, &object.key);
                if object.weight > 1 {
                    let of_kind = self.extra_by_kind_and_key.entry(kind).or_default();
                    of_kind.insert(object.key.clone(), object.weight - 1);
                    self.extra += object.weight - 1;
                }
            }
            Record::Broken(broken) => self.remove(broken.kind, &broken.name),
            Record::Remove(kind, key) => self.remove(kind, key),
            Record::Forget(kind) => {
                let of_kind = self.extra_by_kind_and_key.remove(kind).unwrap_or_default();
                self.extra -= of_kind.values().sum::<usize>();
            }
            _ => {}
        }
    }

    pub fn weight_of(&self, snapshot: &Snapshot) -> usize {
        snapshot.object_count(|kind| !kind.is_evidence()) + self.extra
    }

    fn remove(&mut self, kind: &Kind, key: &str) {
        if let Some(of_kind) = self.extra_by_kind_and_key.get_mut(kind) {
            self.extra -= of_kind.remove(key).unwrap_or(0);
        }
    }
}
