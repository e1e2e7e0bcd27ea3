//! With `-g`, narrows the lists to the objects of the selected groups, if those objects carry their group's label.

use crate::cluster::{Store, Subscription};
use crate::model::{Group, Kind, Member};
use crate::sources::Source;

#[derive(Default)]
pub struct Selection {
    /// None if the lists are not narrowed.
    source: Option<&'static dyn Source>,
    groups: Vec<String>,
}

impl Selection {
    /// Narrows the lists only if one source has all the selected groups.
    pub fn new(store: &Store, present: &[&'static dyn Source], groups: &[String]) -> Self {
        for &source in present {
            let inputs = source.inputs();
            let table = inputs
                .group_kind
                .and_then(|kind| store.table(&Subscription::all(kind)));
            let has_all =
                table.is_some_and(|table| groups.iter().all(|name| table.items.contains_key(name)));
            if has_all && !groups.is_empty() && !inputs.shortcuts.group_labels.is_empty() {
                return Self {
                    source: Some(source),
                    groups: groups.to_vec(),
                };
            }
        }
        Self::default()
    }

    /// Returns the groups that the lists are narrowed to. A snapshot records their names, because its lists are not
    /// complete for any other group.
    pub fn groups(&self) -> &[String] {
        &self.groups
    }

    /// Returns true if one of the selected groups may belong to this source.
    pub fn includes(&self, source: &dyn Source) -> bool {
        self.source.is_none_or(|own| own.name() == source.name())
    }

    /// Returns false for the object of a group that is not selected.
    pub fn keeps(&self, kind: &Kind, name: &str) -> bool {
        let is_group = self
            .source
            .is_some_and(|source| source.inputs().group_kind == Some(kind));
        !is_group || self.groups.iter().any(|group| group == name)
    }

    /// Returns an empty selector if all objects of the kind must be listed.
    pub fn label_selector(&self, kind: &Kind) -> String {
        let mut labels = self
            .source
            .iter()
            .flat_map(|source| source.inputs().shortcuts.group_labels);
        match labels.find(|(labelled, _)| *labelled == kind) {
            Some((_, label)) => format!("{label} in ({})", self.groups.join(",")),
            None => String::new(),
        }
    }
}

/// A NotReady node may be part of a dead zone, and a failure may be shared with other groups. Only the objects of
/// the whole cluster show that, so `-g` must not miss them.
pub fn needs_whole_cluster(groups: &[Group]) -> bool {
    groups
        .iter()
        .any(|group| !group.failures.is_empty() || group.members.iter().any(Member::is_not_ready))
}
