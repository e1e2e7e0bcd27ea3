//! Reaches the API server through the user's own kubectl, which runs as a read-only proxy on a private Unix socket.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use http::Uri;
use hyper_util::rt::{TokioExecutor, TokioIo};
use kube::Client;
use kube::client::middleware::BaseUriLayer;
use serde_json::Value;
use shared_child::SharedChild;
use tokio::net::UnixStream;
use tower::Layer;

use super::errors::{LastFailure, bad_settings, unreachable};
use super::settings::{CLIENT_VARIABLE, Settings};
use crate::apis::collection::ClientError;
use crate::model::ReadFailure;
use crate::process::{self, Stderr, StderrTail};

const START_TIMEOUT: Duration = Duration::from_secs(30);

/// The guard reads process ids until its stdin closes, which happens however our own process ends.
const GUARD_SCRIPT: &str =
    r#"while read -r pid; do pids="$pids $pid"; done; kill $pids; rm -rf -- "$1""#;

pub struct KubectlProxy {
    settings: Settings,
    child: Arc<SharedChild>,
    tail: StderrTail,
    client: Client,
    /// Why kubectl could not show a context, as when there is no kubeconfig.
    context_error: Option<ClientError>,
    guard: Guard,
    starts: u64,
    last_failure: LastFailure,
}

/// A shell that stops the proxy and removes its directory, even if we are killed with SIGKILL. A proxy that outlived us
/// would keep the user's login open.
#[derive(Clone)]
struct Guard(Arc<Mutex<Child>>);

impl KubectlProxy {
    pub fn start(mut settings: Settings) -> Result<Self, ClientError> {
        let (directory, guard) = private_directory().map_err(|error| {
            bad_settings("cannot make a directory for the socket of kubectl proxy")
                .with_detail(error.to_string())
        })?;
        let socket = directory.join("socket");
        let mut command = settings.kubectl(&["proxy"])?;
        command
            .arg(format!("--unix-socket={}", socket.display()))
            .args([
                "--append-server-path",
                "--reject-methods=POST,PUT,PATCH,DELETE,CONNECT",
            ])
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let child = process::spawn(&mut command)
            .map_err(|error| process::failure_to_run(&command, &error))?;
        let tail = StderrTail::read_from(child.take_stderr(), &command);

        guard.add(i32::try_from(child.id()).ok());
        match wait_for_socket(&socket, &child, &tail) {
            // The process that listens is not our child if the user's client is a script.
            Ok(pid) => guard.add(pid),
            Err(error) => {
                _ = child.kill();
                guard.finish();
                return Err(error);
            }
        }
        let context = current_context(&settings);
        let context_error = context.as_ref().err().cloned();
        settings.context = context.ok().flatten().or(settings.context);
        Ok(Self {
            settings,
            child,
            tail,
            client: client_for(socket),
            context_error,
            guard,
            starts: 1,
            last_failure: LastFailure::default(),
        })
    }

    pub fn context_name(&self) -> Option<String> {
        self.settings.context.clone()
    }

    /// Returns a client, and the number of the proxy's start. It starts the proxy again if that has stopped.
    pub fn client(&mut self) -> Result<(Client, u64), ClientError> {
        if let Ok(Some(_)) = self.child.try_wait() {
            self.guard.finish();
            let restarted = self
                .last_failure
                .unless_recent(|| Self::start(self.settings.clone()))?;
            let starts = self.starts + 1;
            *self = restarted;
            self.starts = starts;
        }
        Ok((self.client.clone(), self.starts))
    }

    /// Reacts to a 401, and returns whether the request is worth repeating. kubectl reads the kubeconfig only when it starts,
    /// so if its credentials have worked before, we stop it. The kubeconfig may have new ones by now.
    pub fn renew(&mut self, rejected: u64, last_accepted: u64) -> bool {
        if rejected == self.starts && rejected == last_accepted {
            _ = self.child.kill().and_then(|()| self.child.wait());
        }
        rejected == last_accepted || rejected != self.starts
    }

    /// kubectl answers 500 with plain text if it could not pass a request on. `message` is that text. Only its words show
    /// the cause, and this is the only place that reads them.
    pub fn failure(&self, message: &str) -> ClientError {
        let mut said = self.tail.take(Duration::from_millis(50));
        said.retain(|line| !line.contains("Error while proxying request"));
        if message.starts_with("getting credentials") {
            said.insert(0, format!("{}.", message.trim_end_matches('.')));
            return bad_settings("kubectl could not log in").with_detail(said.join(" "));
        }
        if message.starts_with("tls: ") || message.starts_with("x509: ") {
            return bad_settings("kubectl's TLS connection failed").with_detail(message);
        }
        // Without a kubeconfig, kubectl tries localhost:8080.
        if let Some(error) = &self.context_error
            && message.contains(":8080: ")
        {
            return bad_settings("kubectl has no kubeconfig").with_detail(&error.detail);
        }
        unreachable(message)
    }
}

impl Drop for KubectlProxy {
    fn drop(&mut self) {
        _ = self.child.kill();
        self.guard.finish();
        _ = self.child.wait();
    }
}

impl Guard {
    fn add(&self, pid: Option<i32>) {
        let mut shell = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let (Some(stdin), Some(pid @ 1..)) = (&mut shell.stdin, pid) {
            _ = writeln!(stdin, "{pid}");
        }
    }

    /// Closes the shell's stdin, and waits until it has cleaned up.
    fn finish(&self) {
        _ = self.0.lock().unwrap_or_else(PoisonError::into_inner).wait();
    }
}

fn private_directory() -> io::Result<(PathBuf, Guard)> {
    let directory = tempfile::Builder::new()
        .prefix("ngs-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()?;
    let shell = Command::new("/bin/sh")
        .args(["-c", GUARD_SCRIPT, "nodegroup-status-guard"])
        .arg(directory.path())
        .env("PATH", "/usr/bin:/bin")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        // In a group of its own, the shell does not get the terminal's Ctrl-C.
        .process_group(0)
        .spawn()?;
    let guard = Guard(Arc::new(Mutex::new(shell)));
    let at_exit = guard.clone();
    process::on_exit(move || at_exit.finish());
    Ok((directory.keep(), guard))
}

/// Returns the id of the process that listens on the socket.
fn wait_for_socket(
    socket: &Path,
    child: &SharedChild,
    tail: &StderrTail,
) -> Result<Option<i32>, ClientError> {
    let start = Instant::now();
    while start.elapsed() < START_TIMEOUT {
        match std::os::unix::net::UnixStream::connect(socket) {
            Ok(stream) => {
                let stream = stream
                    .set_nonblocking(true)
                    .and_then(|()| UnixStream::from_std(stream));
                return Ok(stream
                    .and_then(|stream| stream.peer_cred())
                    .ok()
                    .and_then(|peer| peer.pid()));
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Err(socket_is_out_of_reach());
            }
            Err(_) => {}
        }
        if let Ok(Some(_)) = child.wait_timeout(Duration::from_millis(5)) {
            let said = tail.take(process::LAST_OUTPUT).join(" ");
            let is_about_socket = said.contains(&*socket.to_string_lossy());
            return Err(if is_about_socket {
                socket_is_out_of_reach().with_detail(said)
            } else {
                bad_settings("kubectl proxy did not start").with_detail(said)
            });
        }
    }
    Err(ClientError::caused_by(
        ReadFailure::Unreachable,
        format!(
            "kubectl proxy did not start in {} seconds",
            START_TIMEOUT.as_secs()
        ),
    ))
}

fn socket_is_out_of_reach() -> ClientError {
    bad_settings(format!(
        "the socket of kubectl proxy cannot be used; the client in {CLIENT_VARIABLE} must run on this machine and as this user, and TMPDIR must be a short path"
    ))
}

/// Only the user's client knows which kubeconfig it reads. This command does not log in.
fn current_context(settings: &Settings) -> Result<Option<String>, ClientError> {
    let mut command = settings.kubectl(&["config", "view", "--minify", "-o", "json"])?;
    let output = process::run(command.stdin(Stdio::null()), Stderr::LastLine)?;
    let config: Value = serde_json::from_slice(&output).unwrap_or_default();
    let name = config["current-context"]
        .as_str()
        .filter(|name| !name.is_empty());
    Ok(name.map(String::from))
}

fn client_for(socket: PathBuf) -> Client {
    let connector = tower::service_fn(move |_: Uri| {
        let socket = socket.clone();
        Box::pin(async move { UnixStream::connect(socket).await.map(TokioIo::new) })
    });
    let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build(connector);
    // The proxy accepts only requests for this host.
    let service = BaseUriLayer::new(Uri::from_static("http://localhost")).layer(http);
    Client::new(service, "default")
}
