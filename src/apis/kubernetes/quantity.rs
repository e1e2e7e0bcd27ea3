//! Kubernetes resource quantities. k8s-openapi keeps them as unparsed text.

use std::collections::BTreeMap;

use crate::decode::{Raw, Str, shared, unquoted};
use crate::model::Resources;

pub const MIB: f64 = Resources::BYTES_PER_MEBIBYTE as f64;

const SUFFIXES: [(&str, f64); 12] = [
    ("Ki", 1024.0),
    ("Mi", MIB),
    ("Gi", MIB * 1024.0),
    ("Ti", MIB * MIB),
    ("Pi", MIB * MIB * 1024.0),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("", 1.0),
];

pub fn value(quantity: Raw) -> Option<f64> {
    let text = unquoted(quantity);
    let (digits, factor) = SUFFIXES
        .iter()
        .find_map(|(suffix, factor)| Some((text.strip_suffix(suffix)?, factor)))?;
    let number: f64 = digits
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)?;
    // Multiplying by 0.001 is inexact. Dividing keeps 3000m at exactly 3.
    Some(if *factor < 1.0 {
        number / 1000.0
    } else {
        number * factor
    })
}

/// Requests, or what a Node has, by the name of each resource.
pub type ResourceList<'a> = BTreeMap<Str<'a>, Raw<'a>>;

/// A quantity that cannot be parsed is left out.
pub fn resources(list: &ResourceList) -> Resources {
    let mut resources = Resources::default();
    for (name, &quantity) in list {
        if let Some(amount) = value(quantity) {
            resources.set(
                shared(name),
                (amount * Resources::unit(name)).round() as i64,
            );
        }
    }
    resources
}

/// Converts a quantity to whole cores, rounded up.
pub fn cores(quantity: Raw) -> Option<u32> {
    value(quantity).map(|cores| cores.ceil() as u32)
}

/// Converts a quantity to whole mebibytes, rounded down.
pub fn mebibytes(quantity: Raw) -> Option<u32> {
    value(quantity).map(|bytes| (bytes / MIB) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn raw(json: &str) -> Raw<'_> {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn cores_round_up_and_memory_rounds_down() {
        let cpus = ["4", r#""3000m""#, r#""3001m""#, r#""many""#].map(|json| cores(raw(json)));
        assert_eq!(cpus, [Some(4), Some(3), Some(4), None]);
        let memory = [r#""8136232Ki""#, r#""2Gi""#, r#""1G""#].map(|json| mebibytes(raw(json)));
        assert_eq!(memory, [Some(7945), Some(2048), Some(953)]);
    }
}
