//! Runs other programs, such as `kops`, `openstack` or a login plugin, with the user's environment.

mod exit;
mod stderr_tail;

use std::io::{self, ErrorKind, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

pub use exit::{StopRequest, clean_up, on_exit, spawn};
pub use stderr_tail::StderrTail;

use crate::apis::collection::ClientError;
use crate::model::ReadFailure;

pub const TIMEOUT: Duration = Duration::from_secs(180);
/// How long we wait for more output after the program has exited. A login plugin may leave a child process behind that
/// keeps the pipes open.
pub const LAST_OUTPUT: Duration = Duration::from_secs(2);

/// What becomes of a program's stderr.
#[derive(Clone, Copy, PartialEq)]
pub enum Stderr {
    /// If the program fails, its last line is the error's detail.
    LastLine,
    /// If the program fails, its last few lines are the error's detail.
    LastLines,
    /// The program writes to our own stderr, as it must to show a prompt.
    Shown,
}

/// Runs the command, and returns its stdout.
pub fn run(command: &mut Command, stderr: Stderr) -> Result<Vec<u8>, ClientError> {
    run_within(TIMEOUT, command, stderr)
}

pub fn failure_to_run(command: &Command, error: &io::Error) -> ClientError {
    let program = command.get_program().display().to_string();
    let summary = match error.kind() {
        ErrorKind::NotFound if !program.contains('/') => {
            format!("{program} is not on PATH; install it")
        }
        _ => format!("cannot run {program}: {error}"),
    };
    let cause = match error.kind() {
        ErrorKind::NotFound | ErrorKind::PermissionDenied => ReadFailure::BadSettings,
        _ => ReadFailure::Other,
    };
    ClientError::caused_by(cause, summary)
}

fn run_within(
    limit: Duration,
    command: &mut Command,
    stderr: Stderr,
) -> Result<Vec<u8>, ClientError> {
    command.stdout(Stdio::piped());
    if stderr != Stderr::Shown {
        command.stderr(Stdio::piped());
    }
    let child = spawn(command);
    let failed = |error: io::Error| failure_to_run(command, &error);
    let child = child.map_err(failed)?;
    let tail = StderrTail::read_from(child.take_stderr(), command);
    let (sender, chunks) = mpsc::channel();
    let stdout = child.take_stdout();
    thread::spawn(move || stdout.map(|pipe| send_chunks(pipe, &sender)));

    let program = command.get_program().display();
    let Some(status) = child.wait_timeout(limit).map_err(failed)? else {
        child.kill().and_then(|()| child.wait()).map_err(failed)?;
        return Err(ClientError::caused_by(
            ReadFailure::Unreachable,
            format!("{program} gave no answer in {} seconds", limit.as_secs()),
        ));
    };
    if !status.success() {
        let mut lines = tail.take(LAST_OUTPUT);
        let detail = match stderr {
            Stderr::LastLine => lines.pop().unwrap_or_default(),
            Stderr::LastLines | Stderr::Shown => lines.join(" "),
        };
        return Err(ClientError::new(format!("{program} failed")).with_detail(detail));
    }
    let deadline = Instant::now() + LAST_OUTPUT;
    let mut output = Vec::new();
    while let Ok(chunk) = chunks.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        output.extend(chunk);
    }
    Ok(output)
}

fn send_chunks(mut pipe: impl Read, sender: &Sender<Vec<u8>>) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = pipe.read(&mut buffer) {
        _ = sender.send(buffer[..length].to_vec());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_that_hangs_is_stopped() {
        let mut sleep = Command::new("sleep");
        let error = run_within(Duration::ZERO, sleep.arg("600"), Stderr::LastLine).unwrap_err();
        assert_eq!(error.summary, "sleep gave no answer in 0 seconds");
    }

    #[test]
    fn a_child_that_holds_the_pipes_does_not_hold_us() {
        // The background process exits at its first write after the pipe has closed.
        let script = "echo said >&2; while sleep 1; do echo; done & exit 1";
        let error = run(Command::new("sh").args(["-c", script]), Stderr::LastLine).unwrap_err();
        assert_eq!(error.detail, "said");
    }
}
