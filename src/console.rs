//! Writing to stdout and stderr.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

use crate::output::terminal::{DEFAULT_WIDTH, MIN_WIDTH};
use crate::text::printable;

pub fn print(text: &str) -> Result<()> {
    write_out(io::stdout().lock(), text)
}

/// With `Auto`, colours survive only on a terminal, and not under `NO_COLOR`.
pub fn print_styled(text: &str, color: clap::ColorChoice) -> Result<()> {
    let choice = match color {
        clap::ColorChoice::Auto => anstream::ColorChoice::Auto,
        clap::ColorChoice::Always => anstream::ColorChoice::Always,
        clap::ColorChoice::Never => anstream::ColorChoice::Never,
    };
    write_out(anstream::AutoStream::new(io::stdout().lock(), choice), text)
}

/// `COLUMNS`, or else the terminal's.
pub fn width() -> usize {
    let of_terminal = || {
        Some(usize::from(
            terminal_size::terminal_size_of(io::stdout())?.0.0,
        ))
    };
    let of_variable = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok());
    of_variable
        .or_else(of_terminal)
        .unwrap_or(DEFAULT_WIDTH)
        .clamp(MIN_WIDTH, 1000)
}

fn write_out(mut stdout: impl Write, text: &str) -> Result<()> {
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        // `| head` has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to stdout"),
    }
}

/// One line on stderr. If that fails, there is nobody left to tell.
pub fn warn(message: &str) {
    progress("");
    _ = writeln!(io::stderr(), "nodegroup-status: {}", printable(message));
}

/// A line that the next one replaces, shown only on a terminal. An empty one just clears the last.
pub fn progress(message: &str) {
    static IS_SHOWN: AtomicBool = AtomicBool::new(false);
    let was_shown = IS_SHOWN.swap(!message.is_empty(), Ordering::Relaxed);
    if (was_shown || !message.is_empty()) && io::stderr().is_terminal() {
        _ = write!(io::stderr(), "\r\x1b[K{}", printable(message));
    }
}
