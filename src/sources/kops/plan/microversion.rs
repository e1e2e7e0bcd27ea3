//! Nova's API version, which decides how a server group's policy is spelled.

use std::fmt;
use std::str::FromStr;

/// The `N` of `2.N`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Microversion(u32);

impl Microversion {
    pub const SOFT_POLICIES: Self = Self(15);
    pub const PINNED_BY_KOPS: Self = Self(47);
    pub const SINGLE_POLICY: Self = Self(64);
}

impl FromStr for Microversion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_prefix("2.").map(str::parse) {
            Some(Ok(minor @ 1..)) => Ok(Self(minor)),
            _ => Err("expected a version such as 2.47"),
        }
    }
}

impl fmt::Display for Microversion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "2.{}", self.0)
    }
}
