//! Draws results for their readers: the operators, Prometheus, a terminal and a shell. No rule lives here.

pub mod jsonpath;
mod metrics;
mod operations;
pub mod shell;
pub mod terminal;

use anyhow::Result;
use serde::Serialize;

pub use operations::{Effects, Settings};

pub fn pretty(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

pub fn lines<T: Serialize>(values: impl IntoIterator<Item = T>) -> Result<String> {
    values
        .into_iter()
        .map(|value| Ok(serde_json::to_string(&value)? + "\n"))
        .collect()
}
