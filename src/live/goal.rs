//! What `wait --for` asks for.

use std::fmt;
use std::str::FromStr;

/// Every goal includes `Ready`, and `Settled` includes `UpToDate`.
#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    Ready,
    UpToDate,
    Settled,
    Version(WantedVersion),
}

impl Goal {
    pub fn needs_updates(&self) -> bool {
        matches!(self, Self::UpToDate | Self::Settled)
    }
}

impl FromStr for Goal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            None if text == "ready" => Ok(Self::Ready),
            None if text == "up-to-date" => Ok(Self::UpToDate),
            None if text == "settled" => Ok(Self::Settled),
            Some(("version", version)) => WantedVersion::parse(version)
                .map(Self::Version)
                .ok_or("expected a version such as version=1.34 or version=1.34.2"),
            _ => Err("expected ready, up-to-date, settled or version=VERSION"),
        }
    }
}

/// The text completes the sentence "The group is …".
impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ready => f.write_str("ready"),
            Self::UpToDate => f.write_str("up-to-date"),
            Self::Settled => f.write_str("settled"),
            Self::Version(version) => write!(f, "at version {version}"),
        }
    }
}

/// A version without its `v`, such as `1.34`, `1.34.2` or `1.34.2-gke.1100`.
#[derive(Clone, Debug, PartialEq)]
pub struct WantedVersion(String);

impl WantedVersion {
    fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let numbers: Vec<&str> = text.split(['-', '+']).next()?.split('.').collect();
        let is_number =
            |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        (matches!(numbers.len(), 2 | 3) && numbers.iter().all(is_number)).then(|| Self(text.into()))
    }

    /// The kubelet's version may have more parts. For example, `1.34` matches `v1.34.2-eks-1`, but `1.3` does not.
    pub fn matches(&self, kubelet_version: &str) -> bool {
        let version = kubelet_version.strip_prefix('v').unwrap_or(kubelet_version);
        let rest = version.strip_prefix(&self.0);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '+']))
    }
}

impl fmt::Display for WantedVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_matches_by_whole_parts() {
        for (wanted, kubelet, expected) in [
            ("1.34", "v1.34.2-eks-113cf36", Some(true)),
            ("v1.34.2", "v1.34.2+k3s1", Some(true)),
            ("1.34.2-gke.11", "v1.34.2-gke.11", Some(true)),
            ("1.34.2-gke.11", "v1.34.2-gke.1100", Some(false)),
            ("1.3", "v1.34.2", Some(false)),
            ("1.34.1", "v1.34.10", Some(false)),
            ("1.34", "v1.35.0", Some(false)),
            ("1.34", "", Some(false)),
            ("1", "v1.34.2", None),
            ("1.34.x", "v1.34.2", None),
            ("", "", None),
        ] {
            let found = WantedVersion::parse(wanted).map(|version| version.matches(kubelet));
            assert_eq!(found, expected, "{wanted} {kubelet}");
        }
    }
}
