//! Keeps the last lines that a child process writes to stderr, without credentials, to explain its failure.

use std::collections::VecDeque;
use std::env;
use std::io::{self, IsTerminal, Read};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::console;
use crate::failure::redact;
use crate::text::cut;

const MAX_LINES: usize = 8;

pub struct StderrTail {
    lines: Arc<Mutex<VecDeque<String>>>,
    /// Nothing is sent on this channel. It is closed when the pipe is.
    end: Receiver<()>,
}

impl StderrTail {
    /// `stderr` is the pipe of the child that `command` has started.
    pub fn read_from(mut stderr: Option<impl Read + Send + 'static>, command: &Command) -> Self {
        let credentials = credentials_of(command);
        let lines = Arc::<Mutex<VecDeque<String>>>::default();
        let (end_sender, end) = mpsc::channel();
        let kept = Arc::clone(&lines);
        thread::spawn(move || {
            let keep = |line: &[u8]| {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.extend(to_keep(masked(line, &credentials)));
                if kept.len() > MAX_LINES {
                    kept.pop_front();
                }
            };
            let (mut piece, mut unfinished) = ([0; 4096], Vec::new());
            while let Some(Ok(length @ 1..)) = stderr.as_mut().map(|pipe| pipe.read(&mut piece)) {
                unfinished.extend(&piece[..length]);
                while let Some(end) = memchr::memchr(b'\n', &unfinished) {
                    keep(&Vec::from_iter(unfinished.drain(..=end)));
                }
                // A line without an end may be a login plugin's prompt.
                if !unfinished.is_empty() && io::stdin().is_terminal() {
                    console::status_line(&format!(
                        "{} ",
                        redact(&masked(&unfinished, &credentials))
                    ));
                }
            }
            keep(&unfinished);
            drop(end_sender);
        });
        Self { lines, end }
    }

    /// Returns the lines since the last call. It first waits up to `patience` for the child to close its stderr.
    pub fn take(&self, patience: Duration) -> Vec<String> {
        _ = self.end.recv_timeout(patience);
        let mut lines = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        lines.drain(..).collect()
    }
}

fn masked(line: &[u8], credentials: &[String]) -> String {
    let mut line = String::from_utf8_lossy(line).trim().to_owned();
    for credential in credentials {
        line = line.replace(credential, "***");
    }
    line
}

fn to_keep(line: String) -> Option<String> {
    // A login plugin may be waiting for the user to open this address.
    let is_complaint = line.to_lowercase().contains("error");
    if line.contains("https://") && !is_complaint && io::stderr().is_terminal() {
        console::warn(&line);
    }
    // After a wrong flag, kubectl's last line only points to its help. The line before that has the cause.
    let points_to_help = line.starts_with("See '") && line.ends_with("for usage.");
    (!line.is_empty() && !points_to_help).then(|| cut(&redact(&line), 500).to_owned())
}

/// Returns the secrets in the command's environment, because a client may repeat them in an error.
fn credentials_of(command: &Command) -> Vec<String> {
    let added = command
        .get_envs()
        .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
    let mut credentials = Vec::new();
    for (name, value) in env::vars_os().chain(added) {
        let name = name.to_string_lossy();
        if value.len() > 3
            && ["PASSWORD", "SECRET", "TOKEN"]
                .iter()
                .any(|word| name.contains(word))
        {
            credentials.push(value.to_string_lossy().into_owned());
        }
    }
    credentials
}
