//! The limits of a rolling update, which MachineDeployments have taken over from Deployments.

use serde::Deserialize;

use crate::decode::{DecodeError, Raw, unquoted};
use crate::model::saturate;

/// Each limit is a number or a percentage.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RollingUpdate<'a> {
    #[serde(borrow)]
    max_unavailable: Option<Raw<'a>>,
    max_surge: Option<Raw<'a>>,
}

/// A number of machines, or a percentage of a group's size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IntOrPercent {
    Int(u32),
    Percent(u32),
}

impl IntOrPercent {
    /// `field` names the value in an error.
    pub fn parse(value: Option<Raw>, field: &str) -> Result<Option<Self>, DecodeError> {
        let Some(text) = value.map(unquoted) else {
            return Ok(None);
        };
        let parsed = match text.strip_suffix('%') {
            Some(digits) => digits.parse().map(Self::Percent),
            None => text.parse().map(Self::Int),
        };
        parsed
            .map(Some)
            .map_err(|_| DecodeError::new(field, "expected a number or a percentage"))
    }

    pub fn rounded_down(self, total: u32) -> u32 {
        saturate(self.hundredths(total) / 100)
    }

    pub fn rounded_up(self, total: u32) -> u32 {
        saturate(self.hundredths(total).div_ceil(100))
    }

    fn hundredths(self, total: u32) -> u64 {
        match self {
            Self::Int(number) => u64::from(number) * 100,
            Self::Percent(percent) => u64::from(percent) * u64::from(total),
        }
    }
}

impl std::fmt::Display for IntOrPercent {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Int(number) => write!(f, "{number}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl RollingUpdate<'_> {
    /// Computes `maxUnavailable` in the same way as a MachineDeployment's controller. `field` names this value in an error.
    pub fn max_unavailable(&self, desired: u32, field: &str) -> Result<u32, DecodeError> {
        let parse =
            |value, key| IntOrPercent::parse(value, key).map_err(|error| error.under(field));
        let unavailable = parse(self.max_unavailable, "maxUnavailable")?
            .map_or(0, |limit| limit.rounded_down(desired));
        let surge = parse(self.max_surge, "maxSurge")?.map_or(1, |limit| limit.rounded_up(desired));
        if unavailable == 0 && surge == 0 {
            return Ok(desired.min(1));
        }
        Ok(desired.min(unavailable))
    }
}
