//! Writing to stdout and stderr.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

use crate::output::terminal::{DEFAULT_WIDTH, MIN_WIDTH};
use crate::text::printable;

static IS_STDOUT_OPEN: AtomicBool = AtomicBool::new(true);
static SHOWS_PROGRESS: AtomicBool = AtomicBool::new(true);

pub fn is_stdout_open() -> bool {
    IS_STDOUT_OPEN.load(Ordering::Relaxed)
}

/// Draws over the screen. It hides no cursor and switches no mode, so an interrupt leaves nothing to restore.
pub fn redraw(screen: &str) -> Result<()> {
    let styled = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    let screen = if styled {
        screen.into()
    } else {
        anstream::adapter::strip_str(screen).to_string()
    };
    print(&format!("\x1b[H{}\x1b[J", screen.replace('\n', "\x1b[K\n")))
}

pub fn height() -> usize {
    terminal_size::terminal_size_of(io::stdout()).map_or(24, |(_, height)| height.0.into())
}

/// For a command that draws its own.
pub fn hide_progress() {
    SHOWS_PROGRESS.store(false, Ordering::Relaxed);
}

pub fn progress(message: &str) {
    if SHOWS_PROGRESS.load(Ordering::Relaxed) {
        status_line(message);
    }
}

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
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            IS_STDOUT_OPEN.store(false, Ordering::Relaxed);
            Ok(())
        }
        outcome => outcome.context("cannot write to stdout"),
    }
}

/// One line on stderr. If that fails, there is nobody left to tell.
pub fn warn(message: &str) {
    status_line("");
    _ = writeln!(io::stderr(), "nodegroup-status: {}", printable(message));
}

/// A line that the next one replaces, shown only on a terminal. An empty one just clears the last.
pub fn status_line(message: &str) {
    static IS_SHOWN: AtomicBool = AtomicBool::new(false);
    let was_shown = IS_SHOWN.swap(!message.is_empty(), Ordering::Relaxed);
    if (was_shown || !message.is_empty()) && io::stderr().is_terminal() {
        _ = write!(io::stderr(), "\r\x1b[K{}", printable(message));
    }
}
