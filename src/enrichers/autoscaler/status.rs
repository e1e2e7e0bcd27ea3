//! cluster-autoscaler's status, as parsed from either the text format or the YAML format.

use chrono::{DateTime, Datelike};

use crate::time::Time;

#[derive(Debug, Default, PartialEq)]
pub struct Status {
    pub time: Option<Time>,
    pub health: Health,
    /// None while cluster-autoscaler is starting. That is not the same as having no groups.
    pub groups: Option<Vec<GroupStatus>>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Health {
    pub is_unhealthy: bool,
    pub since: Option<Time>,
    pub registered: u32,
    /// The number of Ready nodes, not counting the nodes that are being deleted.
    pub ready: u32,
    pub unready: u32,
    /// The number of machines that have no Node yet. Only the YAML format has it.
    pub unregistered: u32,
    /// The number of machines that have had no Node for 15 minutes.
    pub long_unregistered: u32,
}

#[derive(Debug, Default, PartialEq)]
pub struct GroupStatus {
    pub id: String,
    pub health: Health,
    pub target: u32,
    pub min: u32,
    pub max: u32,
    /// When the scale-up that is in progress began.
    pub scaling_up_since: Option<Time>,
    pub backoff: Option<Backoff>,
}

/// `code` and `message` are empty in the text format, which does not have them.
#[derive(Debug, Default, PartialEq)]
pub struct Backoff {
    pub code: String,
    pub message: String,
    pub since: Option<Time>,
}

/// Parses a time as Go prints it, such as `2023-11-24 04:28:19.546750398 +0000 UTC m=+48988.19`. The year 1 means
/// "never", and gives None.
pub fn go_time(text: &str) -> Option<Time> {
    let words: Vec<&str> = text.split_whitespace().take(3).collect();
    let time = DateTime::parse_from_str(&words.join(" "), "%Y-%m-%d %H:%M:%S%.f %z").ok()?;
    Some(time.to_utc()).filter(|time| time.year() > 1)
}
