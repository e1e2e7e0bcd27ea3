//! Turns the API server's replies, and the errors of kube-rs, into causes that the program can act on.

use std::error::Error;
use std::io;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::settings::CLIENT_VARIABLE;
use crate::apis::collection::ClientError;
use crate::failure::redact;
use crate::model::{Gap, ReadFailure};
use crate::text::cut;

/// The API server's own description of an error.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Status {
    kind: String,
    code: u16,
    message: String,
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    name: String,
}

impl Status {
    pub fn into_error(self) -> ClientError {
        let (cause, summary) = match self.code {
            401 => (
                ReadFailure::Unauthorized,
                "the API server rejected the credentials (401); log in again".into(),
            ),
            403 => (ReadFailure::Forbidden, Gap::FORBIDDEN_REASON.into()),
            // Only the API server names the missing object. A proxy's 404 proves nothing.
            404 if self.kind == "Status" && !self.details.name.is_empty() => (
                ReadFailure::NoSuchObject,
                "the object does not exist".into(),
            ),
            404 => (ReadFailure::NotServed, "the server answered 404".into()),
            410 => (
                ReadFailure::CutShort,
                "the server no longer has that version (410)".into(),
            ),
            code => (
                ReadFailure::ServerError,
                format!("the server answered {code}"),
            ),
        };
        ClientError::caused_by(cause, summary).with_detail(quoted(&self.message))
    }
}

/// Describes a reply that is not a success. Its body may be a Status, or a proxy's own page.
pub fn of_reply(code: u16, body: &[u8]) -> ClientError {
    let status = serde_json::from_slice(body).unwrap_or_else(|_| Status {
        message: first_line(body),
        ..Status::default()
    });
    Status { code, ..status }.into_error()
}

fn first_line(body: &[u8]) -> String {
    let text = String::from_utf8_lossy(body);
    let line = text.lines().next().filter(|line| !line.starts_with('<'));
    line.unwrap_or_default().into()
}

/// Describes a request that got no reply, or only part of one. `server` is the host and the port.
pub fn of_transport(error: &(dyn Error + 'static), server: &str) -> ClientError {
    let (mut innermost, mut is_about_tls) = (error, false);
    loop {
        // An `io::Error` does not give the error that it wraps as its source.
        let next = match innermost.downcast_ref::<io::Error>() {
            Some(error) => {
                is_about_tls |= error.kind() == io::ErrorKind::InvalidData;
                error.get_ref().map(|inner| inner as &dyn Error)
            }
            None => innermost.source(),
        };
        match next {
            Some(next) => innermost = next,
            None => break,
        }
    }
    if is_about_tls {
        return needs_kubectl(
            &format!("the TLS connection to {server} failed"),
            &innermost.to_string(),
        );
    }
    unreachable(quoted(&format!("{server}: {innermost}")))
}

pub fn unreachable(detail: impl Into<String>) -> ClientError {
    ClientError::caused_by(ReadFailure::Unreachable, "the API server cannot be reached")
        .with_detail(detail)
}

pub fn no_answer(patience: Duration) -> ClientError {
    ClientError::caused_by(
        ReadFailure::Unreachable,
        format!(
            "the API server gave no answer in {} seconds",
            patience.as_secs()
        ),
    )
}

/// Describes a setting that we cannot use, although kubectl may accept it.
pub fn needs_kubectl(what: &str, why: &str) -> ClientError {
    bad_settings("the kubeconfig cannot be used").with_detail(format!(
        "{what}: {}. If kubectl works with this kubeconfig, set {CLIENT_VARIABLE}=kubectl to connect through it",
        quoted(why)
    ))
}

pub fn bad_settings(summary: impl Into<String>) -> ClientError {
    ClientError::caused_by(ReadFailure::BadSettings, summary)
}

/// Every open watch asks for a client, so a login that fails would otherwise be tried once for each of them.
#[derive(Default)]
pub struct LastFailure(Option<(Instant, ClientError)>);

impl LastFailure {
    /// Makes the attempt, or returns the error of the last one if that was only moments ago.
    pub fn unless_recent<T>(
        &mut self,
        attempt: impl FnOnce() -> Result<T, ClientError>,
    ) -> Result<T, ClientError> {
        const PAUSE: Duration = Duration::from_secs(5);
        match &self.0 {
            Some((time, error)) if time.elapsed() < PAUSE => Err(error.clone()),
            _ => attempt().inspect_err(|error| self.0 = Some((Instant::now(), error.clone()))),
        }
    }
}

fn quoted(text: &str) -> String {
    cut(&redact(text.trim()), 500).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_comes_from_the_code_and_only_the_api_servers_own_404_is_believed() {
        use ReadFailure::{Forbidden, NoSuchObject, NotServed, ServerError};
        for (code, body, expected) in [
            (
                404,
                r#"{"kind": "Status", "details": {"name": "a"}}"#,
                NoSuchObject,
            ),
            (404, r#"{"kind": "Status", "details": {}}"#, NotServed),
            (404, r#"secrets "a" not found"#, NotServed),
            (403, "<html>no</html>", Forbidden),
            (
                503,
                r#"{"kind": "Status", "code": 404, "message": "Forbidden"}"#,
                ServerError,
            ),
        ] {
            assert_eq!(of_reply(code, body.as_bytes()).cause, expected, "{body}");
        }
    }

    #[test]
    fn a_tls_error_is_final_and_names_the_way_around_it() {
        let wrapped = |kind| io::Error::other(io::Error::new(kind, "why"));
        let tls = of_transport(&wrapped(io::ErrorKind::InvalidData), "a:1");
        assert_eq!(tls.cause, ReadFailure::BadSettings);
        assert!(tls.detail.contains("why") && tls.detail.contains(CLIENT_VARIABLE));
        let refused = of_transport(&wrapped(io::ErrorKind::ConnectionRefused), "a:1");
        assert_eq!(
            (refused.cause, &*refused.detail),
            (ReadFailure::Unreachable, "a:1: why")
        );
    }
}
