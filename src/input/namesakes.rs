//! Detects two different groups with the same name, as in dumps of two clusters. Merging them would describe a group
//! that does not exist.

use std::collections::BTreeMap;

use super::catalog::Catalog;
use crate::model::{Broken, GroupName, Kind, Record};

#[derive(Default)]
pub struct Namesakes {
    first: BTreeMap<(&'static Kind, String), Sighting>,
}

struct Sighting {
    uid: String,
    file: String,
    /// The file that has an object with the same name and a different uid.
    other_file: Option<String>,
}

impl Namesakes {
    pub fn note(&mut self, file: &str, record: &Record) {
        match record {
            Record::Object(kind, object) if !object.uid.is_empty() => {
                let new = || Sighting {
                    uid: object.uid.clone(),
                    file: file.into(),
                    other_file: None,
                };
                let first = self
                    .first
                    .entry((kind, object.key.clone()))
                    .or_insert_with(new);
                if first.uid != object.uid {
                    first.other_file = Some(file.into());
                }
            }
            Record::Remove(kind, key) => _ = self.first.remove(&(kind, key.clone())),
            Record::Forget(forgotten) => self.first.retain(|(kind, _), _| kind != forgotten),
            _ => {}
        }
    }

    pub fn conflicts(self, catalog: &Catalog) -> Vec<Broken> {
        let mut conflicts = Vec::new();
        for (
            (kind, name),
            Sighting {
                file, other_file, ..
            },
        ) in self.first
        {
            let (Some(other_file), Some(entry)) = (other_file, catalog.by_binding(kind.binding))
            else {
                continue;
            };
            let owners = entry
                .group_paths
                .iter()
                .map(|&(source, _)| GroupName {
                    source,
                    name: name.clone(),
                })
                .collect();
            let message = format!(
                "{file} and {other_file} each have a {} {name:?}, with different uids; are they from different clusters?",
                kind.noun
            );
            conflicts.push(Broken {
                kind,
                name,
                owners,
                message,
            });
        }
        conflicts
    }
}
