//! Reads the files that a command names, and determines the time at which to evaluate them.

use std::io::{self, IsTerminal};

use anyhow::{Result, anyhow, bail};
use clap::CommandFactory;

use super::args::{Cli, InputArgs};
use crate::explain::TimeSource;
use crate::input::{Catalog, Loader};
use crate::model::{Node, Snapshot};
use crate::text::suggestion;
use crate::time::Time;
use crate::{clock, console};

pub fn load(args: &InputArgs, catalog: &Catalog) -> Result<Snapshot> {
    let mut loader = Loader::new(catalog);
    if args.files.is_empty() {
        if io::stdin().is_terminal() {
            Cli::command().write_help(&mut io::stderr())?;
            bail!("no input: name a file, or pipe a snapshot in");
        }
        loader.read("stdin", io::stdin().lock())?;
    }
    for path in &args.files {
        if path.as_os_str() == "-" {
            loader.read("stdin", io::stdin().lock())?;
        } else if !path.exists() {
            // A mistyped subcommand is parsed as a file name, so suggest a subcommand with a similar name.
            let hint = command_suggestion(&path.to_string_lossy());
            loader
                .read_file(path)
                .map_err(|error| anyhow!("{error:#}{hint}"))?;
        } else {
            loader.read_file(path)?;
        }
    }
    let mut snapshot = finish(loader)?;
    snapshot.coverage.assume_complete = args.assume_complete;
    Ok(snapshot)
}

pub fn finish(loader: Loader) -> Result<Snapshot> {
    let snapshot = loader.finish()?;
    for warning in &snapshot.warnings {
        console::warn(warning);
    }
    Ok(snapshot)
}

pub fn time_of(args: &InputArgs, snapshot: &Snapshot) -> (Time, TimeSource) {
    if let Some(time) = args.now {
        return (time, TimeSource::Flag);
    }
    recorded_time(snapshot).unwrap_or_else(|| (clock::now(), TimeSource::System))
}

pub fn recorded_time(snapshot: &Snapshot) -> Option<(Time, TimeSource)> {
    if let Some(time) = snapshot.collected_at {
        return Some((time, TimeSource::Collected));
    }
    if !snapshot.is_undated {
        return None;
    }
    // An archive does not record when it was made, so we use the latest heartbeat of any kubelet.
    Some((
        snapshot
            .all::<Node>()
            .filter_map(|node| node.heartbeat)
            .max()?,
        TimeSource::Heartbeat,
    ))
}

/// Returns `; did you mean explain?` if the word is close to a command's name, and otherwise an empty string.
pub fn command_suggestion(word: &str) -> String {
    suggestion(
        word,
        Cli::command()
            .get_subcommands()
            .map(clap::Command::get_name),
    )
}
