//! Formats results for the operators, Prometheus, a terminal and a shell. This module contains no rules.

pub mod changes;
mod headroom;
pub mod jsonpath;
pub mod manual;
pub mod markdown;
pub mod metrics;
mod rollout;
pub mod shell;
pub mod summary;
pub mod terminal;

use anyhow::Result;
use serde::Serialize;

pub fn pretty(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Serializes each value as one line of JSON.
pub fn lines<T: Serialize>(values: impl IntoIterator<Item = T>) -> Result<String> {
    let mut lines = String::new();
    for value in values {
        lines += &serde_json::to_string(&value)?;
        lines.push('\n');
    }
    Ok(lines)
}
