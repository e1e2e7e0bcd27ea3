//! A snapshot that is being collected, and the access to the local host that a source has for collecting it.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, io};

use anyhow::{Result, anyhow};
use chrono::TimeDelta;
use serde_json::Value;

use crate::failure::redact_messages;
use crate::model::{Access, Kind, ReadFailure};
use crate::time::Time;

/// Access to programs, files and environment variables. The real implementation is in `collect`.
pub trait Host {
    /// Runs the program, and returns its stdout.
    fn run(&self, program: &str, arguments: &[&str]) -> Result<Vec<u8>, ClientError>;
    fn read_file(&self, path: &Path) -> io::Result<Vec<u8>>;
    /// Returns an environment variable. An empty variable counts as not set.
    fn variable(&self, name: &str) -> Option<String>;
    fn show_progress(&self, message: &str);

    fn required_variable(&self, name: &str) -> Result<String> {
        self.variable(name)
            .ok_or_else(|| anyhow!("{name} must be set for this hook"))
    }
}

/// Which objects of a kind to list.
#[derive(Default)]
pub struct ListQuery {
    pub label_selector: String,
    pub field_selector: String,
    /// The exact kind to list, if the resource stands for several kinds.
    pub kind: Option<String>,
}

impl ListQuery {
    pub fn by_field(selector: &str) -> Self {
        Self {
            field_selector: selector.into(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug)]
pub struct ClientError {
    pub cause: ReadFailure,
    /// What went wrong, in our own words. It is safe to keep in a snapshot.
    pub summary: String,
    /// The client's own error message. It is printed on stderr and never stored.
    pub detail: String,
}

impl ClientError {
    pub fn new(summary: impl Into<String>) -> Self {
        Self::caused_by(ReadFailure::Other, summary)
    }

    pub fn caused_by(cause: ReadFailure, summary: impl Into<String>) -> Self {
        Self {
            cause,
            summary: summary.into(),
            detail: String::new(),
        }
    }

    pub fn is_forbidden(&self) -> bool {
        self.cause == ReadFailure::Forbidden
    }

    /// Whether the API server, or a proxy in front of it, answered the request with an error.
    pub fn is_reply(&self) -> bool {
        use ReadFailure::{CutShort, Forbidden, NotServed, ServerError};
        matches!(self.cause, Forbidden | NotServed | CutShort | ServerError)
    }
}

impl fmt::Display for ClientError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.summary)?;
        if self.detail.is_empty() {
            Ok(())
        } else {
            write!(f, ": {}", self.detail)
        }
    }
}

impl std::error::Error for ClientError {}

/// Where kubectl sends its requests.
#[derive(Clone, Default)]
pub struct Destination {
    pub context: Option<String>,
    /// The server's URL, or an empty string if kubectl does not report it. It may contain a password, so we compare it
    /// but never print it.
    pub server: String,
}

#[derive(Default)]
pub struct Collection {
    /// The objects of each kind. Each object is one line of JSON.
    pub lists: BTreeMap<&'static Kind, Vec<String>>,
    /// The documents that are not part of a list. The reader recognizes them by their keys.
    pub documents: Vec<String>,
    pub unknown: BTreeMap<&'static Kind, ClientError>,
    /// The groups that the collection is limited to. Empty means all groups.
    pub selected_groups: Vec<String>,
    pub destination: Destination,
    pub access: Option<Access>,
    /// The uid of the namespace `kube-system`, which lives as long as the cluster.
    pub cluster_uid: Option<String>,
    /// What bears on the groups but was not read, each with the reason.
    pub omissions: Vec<String>,
    /// The API server's time at some moment during the collection.
    pub server_time: Option<Time>,
}

pub fn to_line(mut object: Value) -> String {
    redact_messages(&mut object);
    object.to_string()
}

impl Collection {
    /// Returns the time to date the collection by. `start` and `end` are from the local clock, which is used only if the
    /// API server's clock agrees with it.
    pub fn time(&self, start: Time, end: Time) -> Time {
        // An HTTP date has whole seconds, and clocks that are in order may still differ by a few.
        const TOLERANCE: TimeDelta = TimeDelta::seconds(5);
        let is_off = |time: &Time| !(start - TOLERANCE..=end + TOLERANCE).contains(time);
        self.server_time.filter(is_off).unwrap_or(start)
    }

    pub fn add_lines(&mut self, kind: &'static Kind, outcome: Result<Vec<String>, ClientError>) {
        match outcome {
            Ok(lines) => self.lists.entry(kind).or_default().extend(lines),
            Err(error) => self.mark_unknown(kind, error),
        }
    }

    pub fn add<'a>(&mut self, kind: &'static Kind, objects: impl IntoIterator<Item = &'a Value>) {
        self.lists
            .entry(kind)
            .or_default()
            .extend(objects.into_iter().cloned().map(to_line));
    }

    pub fn add_outcome(&mut self, kind: &'static Kind, outcome: Result<Vec<Value>, ClientError>) {
        match outcome {
            Ok(objects) => self.add(kind, &objects),
            Err(error) => self.mark_unknown(kind, error),
        }
    }

    pub fn mark_unknown(&mut self, kind: &'static Kind, error: ClientError) {
        self.unknown.insert(kind, error);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::NOW;

    #[test]
    fn the_servers_time_replaces_a_local_clock_that_is_wrong() {
        let at = |seconds| NOW + TimeDelta::seconds(seconds);
        for (server, expected) in [
            (None, 0),
            (Some(-1), 0),
            (Some(20), 0),
            (Some(-3600), -3600),
            (Some(90), 90),
        ] {
            let collection = Collection {
                server_time: server.map(at),
                ..Collection::default()
            };
            assert_eq!(collection.time(at(0), at(30)), at(expected), "{server:?}");
        }
    }
}
