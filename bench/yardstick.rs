//! The benchmark's yardstick: reads a file, and has serde_json pass over it without keeping anything.

use anyhow::{Context, Result};
use serde::de::IgnoredAny;

fn main() -> Result<()> {
    let path = std::env::args_os()
        .nth(1)
        .context("usage: yardstick FILE")?;
    serde_json::from_slice::<IgnoredAny>(&std::fs::read(path)?)?;
    Ok(())
}
