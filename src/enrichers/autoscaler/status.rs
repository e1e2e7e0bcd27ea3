//! cluster-autoscaler's status, whichever way it was written.

use chrono::{DateTime, Datelike};

use crate::time::Time;

#[derive(Debug, Default, PartialEq)]
pub struct Status {
    pub time: Option<Time>,
    pub health: Health,
    /// None while it is starting, which is not the same as having none.
    pub groups: Option<Vec<GroupStatus>>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Health {
    pub is_unhealthy: bool,
    pub since: Option<Time>,
    pub registered: u32,
    /// Without those that are being deleted.
    pub ready: u32,
    pub unready: u32,
    /// Machines that have had no Node for 15 minutes.
    pub long_unregistered: u32,
}

#[derive(Debug, Default, PartialEq)]
pub struct GroupStatus {
    pub id: String,
    pub health: Health,
    pub target: u32,
    pub min: u32,
    pub max: u32,
    pub backoff: Option<Backoff>,
}

/// The text format has neither code nor message.
#[derive(Debug, Default, PartialEq)]
pub struct Backoff {
    pub code: String,
    pub message: String,
    pub since: Option<Time>,
}

/// Such as `2023-11-24 04:28:19.546750398 +0000 UTC m=+48988.19`. Year 1 means never.
pub fn go_time(text: &str) -> Option<Time> {
    let words: Vec<&str> = text.split_whitespace().take(3).collect();
    let time = DateTime::parse_from_str(&words.join(" "), "%Y-%m-%d %H:%M:%S%.f %z").ok()?;
    Some(time.to_utc()).filter(|time| time.year() > 1)
}
