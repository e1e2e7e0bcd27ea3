//! Runs the user's own kubectl, kops or openstack, with their context, proxy and login.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, ErrorKind, IsTerminal, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use wait_timeout::ChildExt;

use crate::console;
use crate::sources::collection::{ClientError, Host};
use crate::text::cut;

const TIMEOUT: Duration = Duration::from_secs(180);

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
    let failed = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => ClientError::new(format!("{program} is not on PATH; install it")),
        _ => ClientError::new(format!("cannot run {program}: {error}")),
    };
    let mut child = Command::new(program)
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(failed)?;
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let output = thread::spawn(move || {
        let mut bytes = Vec::new();
        stdout
            .map_or(Ok(0), |mut stdout| stdout.read_to_end(&mut bytes))
            .map(|_| bytes)
    });
    let complaint = thread::spawn(move || stderr.map(last_complaint).unwrap_or_default());

    let Some(status) = child.wait_timeout(TIMEOUT).map_err(failed)? else {
        child.kill().and_then(|()| child.wait()).map_err(failed)?;
        return Err(ClientError::new(format!(
            "{program} gave no answer in {} seconds",
            TIMEOUT.as_secs()
        )));
    };
    if !status.success() {
        return Err(ClientError {
            summary: format!("{program} failed"),
            detail: complaint.join().unwrap_or_default(),
        });
    }
    output
        .join()
        .unwrap_or_else(|_| Err(ErrorKind::Other.into()))
        .map_err(failed)
}

fn last_complaint(stderr: impl Read) -> String {
    let mut last = String::new();
    for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = without_credentials(String::from_utf8_lossy(&line).trim());
        // A login plugin may be waiting for the user to open this address.
        if line.contains("https://")
            && !line.to_lowercase().contains("error")
            && io::stderr().is_terminal()
        {
            console::warn(&line);
        }
        if !line.is_empty() {
            last = cut(&line, 500).into();
        }
    }
    last
}

fn without_credentials(line: &str) -> String {
    let is_credential = |name: &str| {
        ["PASSWORD", "SECRET", "TOKEN"]
            .iter()
            .any(|word| name.contains(word))
    };
    let variables = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let credentials = variables.filter(|(name, value)| is_credential(name) && value.len() > 3);
    credentials.fold(line.to_owned(), |line, (_, value)| {
        line.replace(&value, "***")
    })
}
