//! A snapshot that is being collected, and the access to the local host that a source has for collecting it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use anyhow::{Result, anyhow};
use serde_json::Value;

use crate::failure::redact_messages;
use crate::model::{Access, Kind, ListedPods, ReadFailure};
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
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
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

    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        Self {
            detail: detail.into(),
            ..self
        }
    }

    /// Whether the user must change something before a retry can help.
    pub fn is_about_settings(&self) -> bool {
        matches!(
            self.cause,
            ReadFailure::BadSettings | ReadFailure::Unauthorized
        )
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

#[derive(Clone, Default)]
pub struct Collection {
    /// The objects of each kind. Each object is one line of JSON.
    pub lists: BTreeMap<&'static Kind, Vec<Arc<str>>>,
    /// The documents that are not part of a list. The reader recognizes them by their keys.
    pub documents: Vec<Arc<str>>,
    pub unknown: BTreeMap<&'static Kind, ClientError>,
    /// The groups that the collection is limited to. Empty means all groups.
    pub selected_groups: Vec<String>,
    /// The namespace that the collection is limited to.
    pub namespace: Option<String>,
    pub context: Option<String>,
    pub access: Option<Access>,
    /// The uid of the namespace `kube-system`, which lives as long as the cluster.
    pub cluster_uid: Option<String>,
    /// What bears on the groups but was not read, each with the reason.
    pub omissions: Vec<String>,
    /// Set if the Nodes and the Pods have all that decides where a Pod can run.
    pub listed_pods: Option<ListedPods>,
    /// In a recording: the time since which changes may be missing from it.
    pub gap_since: Option<Time>,
}

pub fn to_line(mut object: Value) -> Arc<str> {
    redact_messages(&mut object);
    object.to_string().into()
}

impl Collection {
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
