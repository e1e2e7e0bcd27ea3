//! Keeps the last lines that a child process writes to stderr, without credentials, to explain its failure.

use std::collections::VecDeque;
use std::env;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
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
    pub fn read_from(stderr: Option<impl Read + Send + 'static>, command: &Command) -> Self {
        let credentials = credentials_of(command);
        let lines = Arc::<Mutex<VecDeque<String>>>::default();
        let (end_sender, end) = mpsc::channel();
        let kept = Arc::clone(&lines);
        thread::spawn(move || {
            let pipe = stderr
                .into_iter()
                .flat_map(|pipe| BufReader::new(pipe).split(b'\n'));
            for line in pipe.map_while(Result::ok) {
                let Some(line) = to_keep(&String::from_utf8_lossy(&line), &credentials) else {
                    continue;
                };
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                if kept.len() == MAX_LINES {
                    kept.pop_front();
                }
                kept.push_back(line);
            }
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

fn to_keep(line: &str, credentials: &[String]) -> Option<String> {
    let mut line = line.trim().to_owned();
    for credential in credentials {
        line = line.replace(credential, "***");
    }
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
