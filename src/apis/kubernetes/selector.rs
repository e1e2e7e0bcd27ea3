//! A label selector, as many kinds have one, and the node selector of a Pod or a volume.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{LabelRequirement, Term};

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

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeSelector {
    node_selector_terms: Vec<NodeSelectorTerm>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeSelectorTerm {
    match_expressions: Vec<LabelRequirement>,
    match_fields: Vec<LabelRequirement>,
}

impl NodeSelector {
    /// Returns the alternatives. An empty term is left out, because it matches no node.
    pub fn into_terms(self) -> Vec<Term> {
        let terms = self.node_selector_terms.into_iter();
        terms
            .map(|term| [term.match_expressions, term.match_fields].concat())
            .filter(|term| !term.is_empty())
            .collect()
    }
}
