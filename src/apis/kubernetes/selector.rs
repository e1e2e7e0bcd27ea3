//! A label selector, as many kinds have one.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::LabelRequirement;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<LabelRequirement>,
}

impl Selector {
    pub fn into_requirements(self) -> Vec<LabelRequirement> {
        [
            LabelRequirement::of_labels(self.match_labels),
            self.match_expressions,
        ]
        .concat()
    }
}
