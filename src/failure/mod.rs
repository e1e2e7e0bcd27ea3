//! A machine's failure, and what kind of failure it is.

mod cause;
mod class;
mod matcher;
mod redact;
mod rules;
#[cfg(test)]
mod tests;
mod words;

pub use cause::Cause;
pub use class::Class;
pub use matcher::classify;
pub use redact::{MASK, redact, redact_in_place, redact_messages};

use crate::text::cut;
use crate::time::Time;

/// Twice what a condition may hold.
const MAX_DESCRIPTION_BYTES: usize = 64 << 10;

/// What MCM records while it has nothing to say yet.
pub const PLACEHOLDER: &str = "Started Machine creation process";

/// The fields are in the order in which failures sort: oldest first, ties by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub time: Option<Time>,
    pub name: String,
    /// With any credential masked.
    pub description: String,
    pub operation: Operation,
    pub state: String,
    pub provider_id: String,
    pub owner: String,
    pub zone: Option<String>,
    /// Only if something was masked.
    pub original: Option<Box<str>>,
    /// Where the controller's reason says more than its text.
    pub stated_class: Option<Class>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
pub enum Operation {
    Create,
    Delete,
    Update,
    /// Whatever else the controller calls it, or nothing.
    #[strum(default)]
    Other(String),
}

impl Default for Operation {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

impl Failure {
    pub fn new(
        name: &str,
        operation: Operation,
        description: impl AsRef<str>,
        time: Option<Time>,
    ) -> Self {
        let original = cut(description.as_ref(), MAX_DESCRIPTION_BYTES);
        let description = redact(original).into_owned();
        let original = (description != original).then(|| original.into());
        Self {
            time,
            name: name.into(),
            description,
            original,
            operation,
            state: "Failed".into(),
            ..Self::default()
        }
    }

    pub fn unmasked_description(&self) -> &str {
        self.original.as_deref().unwrap_or(&self.description)
    }

    /// In the unit of an object's weight.
    pub fn weight(&self) -> usize {
        1 + self.description.len() / 512
    }

    pub fn text(&self) -> &str {
        self.description.trim()
    }

    pub fn is_placeholder(&self) -> bool {
        self.text() == PLACEHOLDER
    }

    pub fn class(&self) -> Class {
        self.stated_class
            .unwrap_or_else(|| classify(&self.description))
    }

    pub fn cause(&self) -> Cause {
        Cause::new(self.class(), &self.description, &self.name)
    }
}

/// A message without the layers that MCM and Cluster API put around the cloud's own words.
pub fn unwrapped(message: &str) -> &str {
    const PREFIXES: [&str; 3] = [
        "Cloud provider message - ",
        "MCM message - ",
        "Failure detected from referenced resource: ",
    ];
    let message = PREFIXES.iter().fold(message.trim(), |text, prefix| {
        text.strip_prefix(prefix).unwrap_or(text)
    });
    let coded = message
        .strip_prefix("machine codes error: code = [")
        .and_then(|rest| rest.strip_suffix(']'));
    coded
        .and_then(|rest| rest.split_once("] message = ["))
        .map_or(message, |(_, inner)| inner)
}

/// A controller's own words, fit to be kept and shown.
pub fn quotable(text: &str) -> String {
    cut(&redact(cut(text.trim(), MAX_DESCRIPTION_BYTES)), 2048).to_owned()
}
