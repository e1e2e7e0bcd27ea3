//! Masks credentials. Controllers copy whole command lines and requests into their errors.
//!
//! A credential is recognized by the key in front of it (`pairs`), or by its own shape (`shapes`).

mod keys;
mod pairs;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;

pub const MASK: &str = "***";

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut secrets = shapes::secrets(text);
    secrets.extend(pairs::secret_values(text));
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_by_key(|secret| secret.start);
    let mut masked = String::new();
    let mut copied_to = 0;
    for secret in secrets {
        if secret.start > copied_to || masked.is_empty() {
            masked += &text[copied_to..secret.start];
            masked += MASK;
        }
        copied_to = copied_to.max(secret.end);
    }
    masked += &text[copied_to..];
    masked.into()
}

pub fn redact_in_place(text: &mut String) {
    if let Cow::Owned(masked) = redact(text) {
        *text = masked;
    }
}

/// Masks every message in a document. Other fields are names and settings, which must stay as they are.
pub fn redact_messages(document: &mut serde_json::Value) {
    use serde_json::Value::{Array, Object, String};
    match document {
        Array(entries) => {
            for entry in entries {
                redact_messages(entry);
            }
        }
        Object(members) => {
            for (key, value) in members {
                let is_message = ["essage", "description", "eason", "error", "note", "status"]
                    .iter()
                    .any(|ending| key.ends_with(ending));
                match value {
                    String(text) if is_message => redact_in_place(text),
                    other => redact_messages(other),
                }
            }
        }
        _ => {}
    }
}
