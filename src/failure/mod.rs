//! A machine's failure, and what kind of failure it is.

mod cause;
mod class;
mod codes;
mod matcher;
mod phrase;
mod redact;
mod rules;
mod steady;
mod terms;
#[cfg(test)]
mod tests;
mod words;

pub use cause::Cause;
pub use class::Class;
pub use matcher::classify;
pub use redact::{MASK, redact, redact_in_place, redact_messages};
pub use steady::steady;

use crate::text::cut;
use crate::time::Time;

/// This is twice the limit on a condition's message.
const MAX_DESCRIPTION_BYTES: usize = 64 << 10;

/// The description that MCM records for a new machine before it has a real result.
pub const PLACEHOLDER: &str = "Started Machine creation process";

/// The fields are in the order in which failures sort: oldest first, ties by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub time: Option<Time>,
    pub name: String,
    /// The controller's message, with credentials masked.
    pub description: String,
    pub operation: Operation,
    pub state: String,
    pub provider_id: String,
    pub owner: String,
    pub zone: Option<String>,
    /// The unmasked message. This is None if nothing was masked.
    pub original: Option<Box<str>>,
    /// The class that the controller's reason implies. If it is set, the message is not classified.
    pub stated_class: Option<Class>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
pub enum Operation {
    Create,
    Delete,
    Update,
    /// Any other name that the controller uses, or an empty string.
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

    /// Returns the failure's memory use, in the units of `Object::weight`.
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

/// Strips the prefixes and codes that MCM and Cluster API wrap around the cloud's own message.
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

/// Makes a controller's message safe to store and show: trims it, masks credentials and cuts it to 2 KiB.
pub fn quotable(text: &str) -> String {
    cut(&redact(cut(text.trim(), MAX_DESCRIPTION_BYTES)), 2048).to_owned()
}
