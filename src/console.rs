//! Writing to stdout and stderr.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::output::terminal::{DEFAULT_WIDTH, MIN_WIDTH};
use crate::text::printable;

static IS_STDOUT_OPEN: AtomicBool = AtomicBool::new(true);
static SHOWS_PROGRESS: AtomicBool = AtomicBool::new(true);

/// Returns false once the reader of a pipe has gone, even if we have written nothing since.
pub fn is_stdout_open() -> bool {
    let stdout = io::stdout();
    let mut polled = [PollFd::new(&stdout, PollFlags::OUT)];
    _ = poll(&mut polled, Some(&Timespec::default()));
    IS_STDOUT_OPEN.load(Ordering::Relaxed)
        && !polled[0]
            .revents()
            .intersects(PollFlags::ERR | PollFlags::HUP)
}

/// Redraws the whole screen. It neither hides the cursor nor switches modes, so an interrupt leaves nothing to restore.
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

/// Turns progress messages off, for a command that shows its own progress.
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

/// Prints styled text. With `Auto`, colours are kept only if stdout is a terminal and `NO_COLOR` is not set.
pub fn print_styled(text: &str, color: clap::ColorChoice) -> Result<()> {
    let choice = match color {
        clap::ColorChoice::Auto => anstream::ColorChoice::Auto,
        clap::ColorChoice::Always => anstream::ColorChoice::Always,
        clap::ColorChoice::Never => anstream::ColorChoice::Never,
    };
    write_out(anstream::AutoStream::new(io::stdout().lock(), choice), text)
}

/// Returns the value of `COLUMNS`, or else the terminal's width.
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
        // The reader, such as `head`, has closed the pipe. That is not an error.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            IS_STDOUT_OPEN.store(false, Ordering::Relaxed);
            Ok(())
        }
        outcome => outcome.context("cannot write to stdout"),
    }
}

/// Prints one line on stderr. A failed write is ignored, because there is nowhere left to report it.
pub fn warn(message: &str) {
    status_line("");
    _ = writeln!(io::stderr(), "nodegroup-status: {}", printable(message));
}

/// Shows a line that the next call replaces, if stderr is a terminal. An empty message clears the line.
pub fn status_line(message: &str) {
    static IS_SHOWN: AtomicBool = AtomicBool::new(false);
    let was_shown = IS_SHOWN.swap(!message.is_empty(), Ordering::Relaxed);
    if (was_shown || !message.is_empty()) && io::stderr().is_terminal() {
        _ = write!(io::stderr(), "\r\x1b[K{}", printable(message));
    }
}
