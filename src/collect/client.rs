//! Runs the user's own kubectl, kops or openstack, with their context, proxy and login.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, ErrorKind, IsTerminal, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::children;
use crate::apis::collection::{ClientError, Host};
use crate::console;
use crate::failure::redact;
use crate::model::ReadFailure;
use crate::text::cut;

const TIMEOUT: Duration = Duration::from_secs(180);
/// How long we wait for more output after the client has exited. A login plugin may leave a child process behind that
/// keeps the client's pipes open.
const LAST_OUTPUT: Duration = Duration::from_secs(2);

pub struct ThisMachine;

impl Host for ThisMachine {
    fn run(&self, program: &str, arguments: &[&str]) -> Result<Vec<u8>, ClientError> {
        run(program, arguments)
    }

    fn read_file(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn variable(&self, name: &str) -> Option<String> {
        env::var(name).ok().filter(|value| !value.is_empty())
    }

    fn show_progress(&self, message: &str) {
        console::progress(message);
    }
}

pub fn run(program: &str, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>, ClientError> {
    run_command(Command::new(program).args(arguments))
}

pub fn run_command(command: &mut Command) -> Result<Vec<u8>, ClientError> {
    Ok(run_within(TIMEOUT, command, Stderr::ForUser)?.0)
}

/// Runs a client that has been told to log, and returns the lines of its stderr. There are none if it fails.
pub fn log_of(program: &str, arguments: &[impl AsRef<OsStr>]) -> Vec<String> {
    let outcome = run_within(TIMEOUT, Command::new(program).args(arguments), Stderr::Log);
    outcome.map(|(_, lines)| lines).unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq)]
enum Stderr {
    /// The client may ask the user to open an address.
    ForUser,
    Log,
}

/// Returns the client's stdout, and the lines of its stderr if that is a log.
fn run_within(
    limit: Duration,
    command: &mut Command,
    purpose: Stderr,
) -> Result<(Vec<u8>, Vec<String>), ClientError> {
    let program = command.get_program().to_string_lossy().into_owned();
    let credentials = credentials_of(command);
    let failed = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => ClientError::caused_by(
            ReadFailure::BadSettings,
            format!("{program} is not on PATH; install it"),
        ),
        _ => ClientError::new(format!("cannot run {program}: {error}")),
    };
    // A Go client spends much of its short run on garbage collection, so make it collect less often.
    if env::var_os("GOGC").is_none() {
        command.env("GOGC", "400");
    }
    let child =
        children::spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped())).map_err(failed)?;
    let (stdout, stderr) = (child.take_stdout(), child.take_stderr());
    let (chunk_sender, chunks) = mpsc::channel();
    let (line_sender, lines) = mpsc::channel();
    thread::spawn(move || stdout.map(|pipe| send_chunks(pipe, &chunk_sender)));
    thread::spawn(move || stderr.map(|pipe| send_lines(pipe, purpose, &credentials, &line_sender)));

    let Some(status) = child.wait_timeout(limit).map_err(failed)? else {
        child.kill().and_then(|()| child.wait()).map_err(failed)?;
        return Err(ClientError::caused_by(
            ReadFailure::Unreachable,
            format!("{program} gave no answer in {} seconds", limit.as_secs()),
        ));
    };
    let deadline = Instant::now() + LAST_OUTPUT;
    let time_left = || deadline.saturating_duration_since(Instant::now());
    if !status.success() {
        let last_line = std::iter::from_fn(|| lines.recv_timeout(time_left()).ok()).last();
        return Err(ClientError {
            cause: ReadFailure::Other,
            summary: format!("{program} failed"),
            detail: last_line.unwrap_or_default(),
        });
    }
    let mut output = Vec::new();
    while let Ok(chunk) = chunks.recv_timeout(time_left()) {
        output.extend(chunk);
    }
    let mut log = Vec::new();
    if purpose == Stderr::Log {
        log.extend(std::iter::from_fn(|| lines.recv_timeout(time_left()).ok()));
    }
    Ok((output, log))
}

fn send_chunks(mut pipe: impl Read, sender: &Sender<Vec<u8>>) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = pipe.read(&mut buffer) {
        _ = sender.send(buffer[..length].to_vec());
    }
}

fn send_lines(pipe: impl Read, purpose: Stderr, credentials: &[String], sender: &Sender<String>) {
    for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
        let mut line = String::from_utf8_lossy(&line).trim().to_owned();
        for credential in credentials {
            line = line.replace(credential, "***");
        }
        // A login plugin may be waiting for the user to open this address.
        let is_complaint =
            line.to_lowercase().contains("error") || line.starts_with("Unable to connect");
        if purpose == Stderr::ForUser
            && line.contains("https://")
            && !is_complaint
            && io::stderr().is_terminal()
        {
            console::warn(&line);
        }
        // After a wrong flag, kubectl's last line only points to its help. The line before that has the cause.
        let points_to_help = line.starts_with("See '") && line.ends_with("for usage.");
        if !line.is_empty() && !points_to_help {
            _ = sender.send(cut(&redact(&line), 500).to_owned());
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_that_hangs_is_stopped() {
        let error = run_within(
            Duration::ZERO,
            Command::new("sleep").arg("600"),
            Stderr::ForUser,
        )
        .unwrap_err();
        assert_eq!(error.summary, "sleep gave no answer in 0 seconds");
    }

    #[test]
    fn a_child_that_holds_the_pipes_does_not_hold_us() {
        // The background process exits at its first write after the pipe has closed.
        let script = "echo said >&2; while sleep 1; do echo; done & exit 1";
        assert_eq!(run("sh", &["-c", script]).unwrap_err().detail, "said");
    }
}
