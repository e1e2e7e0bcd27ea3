//! Writing to stdout and stderr.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

use crate::text::printable;

pub fn print(text: &str) -> Result<()> {
    write_out(io::stdout().lock(), text)
}

/// Colours survive only on a terminal, and not under `NO_COLOR`.
pub fn print_styled(text: &str) -> Result<()> {
    write_out(anstream::stdout().lock(), text)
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
