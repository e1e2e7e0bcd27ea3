//! Reads how large a group should be, and how many of its machines may be unavailable during a rollout.

use crate::apis::cluster_api::wire::{Annotations, OwnerSpec, Wire};
use crate::decode::DecodeError;

/// The minimum and maximum size from cluster-autoscaler's annotations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limits {
    None,
    Set {
        min: Option<u32>,
        max: u32,
    },
    /// cluster-autoscaler ignores the group if a value is not a number, or if the maximum is missing, 0 or below the
    /// minimum.
    Unusable,
}

impl Limits {
    pub fn of(annotations: &Annotations) -> Self {
        let parse = |text: &Option<String>| text.as_deref().map(str::parse::<u32>).transpose();
        match (parse(&annotations.min_size), parse(&annotations.max_size)) {
            (Ok(None), Ok(None)) => Self::None,
            (Ok(min), Ok(Some(max @ 1..))) if min <= Some(max) => Self::Set { min, max },
            _ => Self::Unusable,
        }
    }
}

pub fn desired(owner: &Wire<OwnerSpec>) -> Option<u32> {
    if owner.metadata.deletion_timestamp.time().is_some() {
        return Some(0);
    }
    match owner.metadata.annotations.replicas_managed_by.as_deref() {
        None | Some("false") => owner.spec.replicas,
        Some(_) => None,
    }
}

/// Only the strategy `RollingUpdate` takes machines down.
pub fn max_unavailable(spec: &OwnerSpec, desired: u32) -> Result<u32, DecodeError> {
    let Some(strategy) = spec.rollout.strategy.as_ref().or(spec.strategy.as_ref()) else {
        return Ok(0);
    };
    if !matches!(strategy.r#type.as_str(), "" | "RollingUpdate") {
        return Ok(0);
    }
    strategy
        .rolling_update
        .max_unavailable(desired, "rollingUpdate")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::{Dialect, Json};

    #[test]
    fn max_unavailable_rounds_as_the_controller_does() {
        for (strategy, desired, expected) in [
            (r#"{}"#, 4, 0),
            (r#"{"rollingUpdate": {"maxUnavailable": 2}}"#, 4, 2),
            (r#"{"rollingUpdate": {"maxUnavailable": 9}}"#, 4, 4),
            (r#"{"rollingUpdate": {"maxUnavailable": "30%"}}"#, 9, 2),
            (
                r#"{"rollingUpdate": {"maxUnavailable": "10%", "maxSurge": "10%"}}"#,
                4,
                0,
            ),
            (
                r#"{"rollingUpdate": {"maxUnavailable": "10%", "maxSurge": 0}}"#,
                4,
                1,
            ),
            (r#"{"rollingUpdate": {"maxSurge": 0}}"#, 0, 0),
            (
                r#"{"type": "OnDelete", "rollingUpdate": {"maxUnavailable": 2}}"#,
                4,
                0,
            ),
        ] {
            for spec in [
                format!(r#"{{"strategy": {strategy}}}"#),
                format!(r#"{{"rollout": {{"strategy": {strategy}}}}}"#),
            ] {
                let parsed = Json::new(spec.as_bytes(), Dialect::Json).parse().unwrap();
                assert_eq!(max_unavailable(&parsed, desired), Ok(expected), "{spec}");
            }
        }
    }

    #[test]
    fn limits_are_those_that_the_autoscaler_would_use() {
        for (min, max, expected) in [
            (None, None, Limits::None),
            (
                Some("1"),
                Some("5"),
                Limits::Set {
                    min: Some(1),
                    max: 5,
                },
            ),
            (None, Some("5"), Limits::Set { min: None, max: 5 }),
            (Some("1"), None, Limits::Unusable),
            (Some("0"), Some("0"), Limits::Unusable),
            (Some("6"), Some("5"), Limits::Unusable),
            (Some("one"), Some("5"), Limits::Unusable),
        ] {
            let annotations = Annotations {
                min_size: min.map(String::from),
                max_size: max.map(String::from),
                ..Annotations::default()
            };
            assert_eq!(Limits::of(&annotations), expected, "{min:?} {max:?}");
        }
    }
}
