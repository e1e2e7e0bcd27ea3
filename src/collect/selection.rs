//! With `-g`, narrows the lists to the objects of the selected groups, if those objects carry their group's label.

use serde_json::Value;

use crate::apis::collection::Collection;
use crate::model::{Kind, Member, Snapshot};
use crate::pipeline;
use crate::sources::{SOURCES, Source};
use crate::time::Time;

#[derive(Default)]
pub struct Selection {
    labels: &'static [(&'static Kind, &'static str)],
    names: String,
}

impl Selection {
    /// Narrows the lists only if one source has all the selected groups. The snapshot then records their names,
    /// because its lists are not complete for any other group.
    pub fn new(collection: &mut Collection, present: &[&dyn Source], groups: &[String]) -> Self {
        for source in present.iter().filter(|source| {
            !groups.is_empty() && !source.inputs().shortcuts.group_labels.is_empty()
        }) {
            let Some(lines) = source
                .inputs()
                .group_kind
                .and_then(|kind| collection.lists.get_mut(kind))
            else {
                continue;
            };
            let name_of = |line: &String| {
                serde_json::from_str::<Value>(line).unwrap_or_default()["metadata"]["name"]
                    .as_str()
                    .map(String::from)
            };
            let names: Vec<String> = lines.iter().filter_map(name_of).collect();
            if groups.iter().all(|group| names.contains(group)) {
                lines.retain(|line| name_of(line).is_some_and(|name| groups.contains(&name)));
                collection.selected_groups = groups.to_vec();
                return Self {
                    labels: source.inputs().shortcuts.group_labels,
                    names: groups.join(","),
                };
            }
        }
        Self::default()
    }

    /// Returns true if one of the selected groups may belong to this source.
    pub fn includes(&self, source: &dyn Source) -> bool {
        self.names.is_empty() || !source.inputs().shortcuts.group_labels.is_empty()
    }

    /// Returns an empty selector if all objects of the kind must be listed.
    pub fn label_selector(&self, kind: &Kind) -> String {
        let label = self.labels.iter().find(|(labelled, _)| *labelled == kind);
        label
            .map(|(_, label)| format!("{label} in ({})", self.names))
            .unwrap_or_default()
    }
}

/// A NotReady node may be part of a dead zone, and a failure may be shared with other groups. Only the objects of
/// the whole cluster show that, so `-g` must not miss them.
pub fn needs_whole_cluster(snapshot: &Snapshot) -> bool {
    // Neither readiness nor the list of failures depends on the time.
    let groups = pipeline::groups(SOURCES, snapshot, Time::UNIX_EPOCH);
    groups
        .iter()
        .any(|group| !group.failures.is_empty() || group.members.iter().any(Member::is_not_ready))
}
