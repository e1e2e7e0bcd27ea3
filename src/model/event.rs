//! An Event that a rule reads. No status depends on it.

use super::interests::EventMeaning;
use crate::time::{self, Time};

#[derive(Debug)]
pub struct ClusterEvent {
    /// The namespace and name of the object that the Event is about. The object's kind is in the Event's key.
    pub namespace: String,
    pub name: String,
    pub reason: String,
    pub meaning: EventMeaning,
    pub message: String,
    pub is_warning: bool,
    /// How often the Event has occurred, if it says so.
    pub count: Option<u32>,
    pub first_time: Option<Time>,
    pub last_time: Option<Time>,
}

impl ClusterEvent {
    /// Returns the prefix of the keys of all Events about one object. It uses the name and not the uid, because Events
    /// often have a Node's name in place of its uid.
    pub fn key_prefix(kind: &str, name: &str) -> String {
        format!("{kind}/{name}/")
    }

    pub fn quote(&self) -> String {
        format!("{}: {}", self.reason, self.message.trim())
    }

    /// Quotes the Event with its age, because an Event outlives its cause by about an hour.
    pub fn dated_quote(&self, now: Time) -> String {
        match self.last_time {
            Some(time) => format!("{} ago: {}", time::age(time, now), self.quote()),
            None => self.quote(),
        }
    }
}
