//! The taints in the template of a group's nodes.

use serde::Deserialize;

use crate::fields::Field::{self, Part, Values};
use crate::model::Taint;

pub const FIELD: Field = Part("taints", &[Values(&["key", "value", "effect"])]);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TemplateTaint {
    key: String,
    value: String,
    effect: String,
}

/// Returns the taints that a Pod must tolerate.
pub fn repelling(taints: Vec<TemplateTaint>) -> Vec<Taint> {
    let all = taints
        .into_iter()
        .map(|TemplateTaint { key, value, effect }| Taint {
            key,
            value,
            effect,
            ..Taint::default()
        });
    all.filter(Taint::repels_pods).collect()
}
