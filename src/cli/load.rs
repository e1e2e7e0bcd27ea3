//! Reads the files that a command names, and determines the time at which to evaluate them.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use clap::CommandFactory;

use super::args::{Cli, InputArgs};
use crate::explain::TimeSource;
use crate::input::{Catalog, Loader};
use crate::model::{Node, Snapshot};
use crate::text::{shell_word, suggestion};
use crate::time::Time;
use crate::{clock, console};

/// Whether a command that takes files or a live cluster reads the cluster. The kubectl plugin sets `prefers_live`.
pub fn is_live(args: &InputArgs, asks_for_live: bool, prefers_live: bool) -> Result<bool> {
    refuse_group_names(&args.files)?;
    ensure!(
        !asks_for_live || args.files.is_empty(),
        "the command reads either files or a live cluster; remove the files, or the options that select a cluster"
    );
    Ok(asks_for_live || args.files.is_empty() && (prefers_live || io::stdin().is_terminal()))
}

/// Catches `explain worker`, which people type because `kubectl describe` takes a name in that place.
fn refuse_group_names(files: &[PathBuf]) -> Result<()> {
    const FILE_EXTENSIONS: [&str; 8] = ["json", "yaml", "yml", "txt", "gz", "tgz", "tar", "zip"];
    for path in files {
        let word = path.to_string_lossy();
        let extension = path.extension().unwrap_or_default();
        let looks_like_a_file = word.starts_with(['-', '.', '/', '~'])
            || FILE_EXTENSIONS
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known));
        // As a kubectl plugin, a mistyped command also arrives here.
        if !looks_like_a_file && !path.exists() && command_suggestion(&word).is_empty() {
            bail!(
                "{word}: there is no such file; for the group or the Node of that name, use `-g {}`",
                shell_word(&word)
            );
        }
    }
    Ok(())
}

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
