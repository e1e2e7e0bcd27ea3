//! One requirement of a label selector or of a node affinity.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct LabelRequirement {
    pub key: String,
    pub operator: String,
    pub values: Vec<String>,
}

/// The requirements that a node must meet together. A Pod or a volume has several such terms as alternatives.
pub type Term = Vec<LabelRequirement>;

impl LabelRequirement {
    /// The key of a requirement from `matchFields`, which is about the Node's name and not about a label.
    pub const NODE_NAME: &str = "metadata.name";

    pub fn of_labels(labels: BTreeMap<String, String>) -> Vec<Self> {
        labels
            .into_iter()
            .map(|(key, value)| Self {
                key,
                operator: "In".into(),
                values: vec![value],
            })
            .collect()
    }

    pub fn is_met_by(&self, value: Option<&str>) -> bool {
        let is_listed = self
            .values
            .iter()
            .any(|listed| Some(listed.as_str()) == value);
        match self.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => self.compare(value) == Some(Ordering::Greater),
            "Lt" => self.compare(value) == Some(Ordering::Less),
            _ => false,
        }
    }

    /// Compares a label's value with the requirement's own, as numbers.
    fn compare(&self, value: Option<&str>) -> Option<Ordering> {
        let bound: i64 = self.values.first()?.parse().ok()?;
        Some(value?.parse::<i64>().ok()?.cmp(&bound))
    }
}

/// Writes the requirement as `kubectl get -l` takes it.
impl fmt::Display for LabelRequirement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
        match (self.operator.as_str(), self.values.len()) {
            ("In", 1) => write!(f, "{key}={values}"),
            ("NotIn", 1) => write!(f, "{key}!={values}"),
            ("Exists", _) => write!(f, "{key}"),
            ("DoesNotExist", _) => write!(f, "!{key}"),
            ("Gt", _) => write!(f, "{key}>{values}"),
            ("Lt", _) => write!(f, "{key}<{values}"),
            (operator, _) => write!(f, "{key} {} ({values})", operator.to_lowercase()),
        }
    }
}
