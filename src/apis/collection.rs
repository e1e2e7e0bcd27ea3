//! A snapshot while it is being gathered, and what a source may ask of the machine to do so.

use std::collections::BTreeMap;
use std::fmt;
use std::io;
use std::path::Path;

use anyhow::{Result, anyhow};
use serde_json::Value;

use crate::failure::redact_messages;
use crate::model::{Access, Kind, ReadFailure};

/// The outside. `collect` has the real one.
pub trait Host {
    /// What the program printed.
    fn run(&self, program: &str, arguments: &[&str]) -> Result<Vec<u8>, ClientError>;
    fn read_file(&self, path: &Path) -> io::Result<Vec<u8>>;
    /// An empty one counts as not set.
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
    /// For a resource that stands for several kinds.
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
    /// The client's own words. They go to stderr only.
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
    /// Empty if kubectl does not tell. It may hold a password, so it is only ever compared.
    pub server: String,
}

#[derive(Default)]
pub struct Collection {
    /// Each object as one line of JSON.
    pub lists: BTreeMap<&'static Kind, Vec<String>>,
    /// Those that stand in no list, and say what they are by their keys.
    pub documents: Vec<String>,
    pub unknown: BTreeMap<&'static Kind, ClientError>,
    /// Empty if it has them all.
    pub selected_groups: Vec<String>,
    pub destination: Destination,
    pub access: Option<Access>,
    /// That of the namespace `kube-system`, which lives as long as the cluster.
    pub cluster_uid: Option<String>,
}

pub fn to_line(mut object: Value) -> String {
    redact_messages(&mut object);
    object.to_string()
}

impl Collection {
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
