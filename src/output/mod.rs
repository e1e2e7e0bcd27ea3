//! Draws results for their readers: the operators, Prometheus, a terminal and a shell. No rule lives here.

pub mod changes;
pub mod jsonpath;
pub mod manual;
pub mod markdown;
pub mod metrics;
pub mod shell;
pub mod terminal;

use anyhow::Result;
use serde::Serialize;

pub fn pretty(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// One JSON value to a line.
pub fn lines<T: Serialize>(values: impl IntoIterator<Item = T>) -> Result<String> {
    let mut lines = String::new();
    for value in values {
        lines += &serde_json::to_string(&value)?;
        lines.push('\n');
    }
    Ok(lines)
}
