//! Narrows the lists to some groups' objects, where a label allows.

use serde_json::Value;

use crate::apis::collection::Collection;
use crate::model::Kind;
use crate::sources::Source;

#[derive(Default)]
pub struct Selection {
    labels: &'static [(&'static Kind, &'static str)],
    names: String,
}

impl Selection {
    /// Narrows only if one source has all the groups. The snapshot then says so, since it vouches for no others.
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

    /// Whether the source can have any of the groups.
    pub fn includes(&self, source: &dyn Source) -> bool {
        self.names.is_empty() || !source.inputs().shortcuts.group_labels.is_empty()
    }

    /// Empty for all.
    pub fn label_selector(&self, kind: &Kind) -> String {
        let label = self.labels.iter().find(|(labelled, _)| *labelled == kind);
        label
            .map(|(_, label)| format!("{label} in ({})", self.names))
            .unwrap_or_default()
    }
}
