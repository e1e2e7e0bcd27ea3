//! Asks the API server through `kubectl get --raw`, which passes the reply on without decoding it.

use std::ffi::OsString;
use std::thread;

use chrono::DateTime;
use serde_json::Value;

use super::client::{self, ThisMachine};
use crate::apis::collection::{ClientError, Destination, Host};
use crate::model::ReadFailure;
use crate::time::Time;

const VARIABLE: &str = "NODEGROUP_STATUS_KUBECTL";

#[derive(Clone)]
pub struct Kubectl {
    program: String,
    /// The words of `NODEGROUP_STATUS_KUBECTL` after the program's name, followed by the user's flags.
    flags: Vec<OsString>,
    /// The value of `--server`, if the user gave it.
    server: Option<String>,
    /// The path in the server's URL, which a Rancher cluster has, for example. An older kubectl drops it with `--raw`.
    prefix: String,
    pub destination: Destination,
}

impl Kubectl {
    pub fn new(user_flags: &[OsString]) -> Result<Self, ClientError> {
        let words = client_words();
        let Some((program, arguments)) = words.as_deref().and_then(<[String]>::split_first) else {
            return Err(ClientError::caused_by(
                ReadFailure::BadSettings,
                format!("{VARIABLE}: expected a command, such as `d8 k`"),
            ));
        };
        let flags = arguments
            .iter()
            .map(OsString::from)
            .chain(user_flags.iter().cloned())
            .collect();
        let server = server_flag(user_flags).map(String::from);
        Ok(Self {
            program: program.clone(),
            flags,
            server,
            prefix: String::new(),
            destination: Destination::default(),
        })
    }

    pub fn destination(&self) -> Destination {
        // In a Pod there is no kubeconfig, and this fails.
        let config = self
            .run(&["config", "view", "--minify", "-o", "json"])
            .unwrap_or_default();
        let config: Value = serde_json::from_slice(&config).unwrap_or_default();
        let server = self
            .server
            .as_deref()
            .or(config["clusters"][0]["cluster"]["server"].as_str());
        Destination {
            context: config["current-context"]
                .as_str()
                .filter(|name| !name.is_empty())
                .map(String::from),
            server: server.unwrap_or_default().into(),
        }
    }

    /// Reads the current context, and makes the first request, which lists the API groups.
    pub fn connect(&mut self) -> Result<Value, ClientError> {
        let api_groups = |kubectl: &Self| kubectl.get_object("/apis", "APIGroupList");
        let (config, plain) = thread::scope(|scope| {
            let config = scope.spawn(|| self.destination());
            let plain = api_groups(self);
            (config.join().unwrap_or_default(), plain)
        });
        self.prefix = path_of(&config.server).into();
        // Pin the context, because somebody may run `kubectl config use-context` between two of our calls.
        self.flags.extend(
            config
                .context
                .as_ref()
                .map(|context| format!("--context={context}").into()),
        );
        self.destination = config;
        if self.prefix.is_empty() {
            return plain;
        }
        match api_groups(self) {
            // A newer kubectl adds the server's path itself, so with our prefix the path appears twice.
            Err(error)
                if matches!(error.cause, ReadFailure::NotServed | ReadFailure::Forbidden) =>
            {
                self.prefix.clear();
                plain
            }
            outcome => outcome,
        }
    }

    fn with_flags(&self, arguments: &[&str]) -> Vec<OsString> {
        let flags = self.flags.iter().cloned();
        flags.chain(arguments.iter().map(OsString::from)).collect()
    }

    /// Returns the `Date` header of a reply, which kubectl shows only in its log.
    pub fn server_time(&self) -> Option<Time> {
        let path = format!("{}/version", self.prefix);
        let log = client::log_of(
            &self.program,
            &self.with_flags(&["get", "--raw", &path, "-v=8"]),
        );
        log.iter().rev().find_map(|line| date_header(line))
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>, ClientError> {
        client::run(&self.program, &self.with_flags(arguments)).map_err(|error| match error.cause {
            ReadFailure::Other => ClientError {
                cause: cause_of(&error.detail),
                ..error
            },
            _ => error,
        })
    }

    pub fn get(&self, path: &str) -> Result<Vec<u8>, ClientError> {
        self.run(&["get", "--raw", &format!("{}{path}", self.prefix)])
    }

    /// Gets one small object, and checks its kind, because a proxy may answer with a page of its own.
    pub fn get_object(&self, path: &str, kind: &str) -> Result<Value, ClientError> {
        match serde_json::from_slice::<Value>(&self.get(path)?) {
            Ok(object) if object["kind"] == kind => Ok(object),
            _ => Err(ClientError::new(format!(
                "the server's reply is not a {kind}"
            ))),
        }
    }
}

/// Returns the user's kubectl command as words, or None if the variable has unbalanced quotes.
pub fn client_words() -> Option<Vec<String>> {
    shlex::split(
        ThisMachine
            .variable(VARIABLE)
            .as_deref()
            .unwrap_or("kubectl"),
    )
}

fn server_flag(flags: &[OsString]) -> Option<&str> {
    let mut words = flags.iter().filter_map(|flag| flag.to_str());
    while let Some(word) = words.next() {
        if matches!(word, "--server" | "-s") {
            return words.next();
        }
        if let Some(server) = word.strip_prefix("--server=") {
            return Some(server);
        }
    }
    None
}

fn date_header(log_line: &str) -> Option<Time> {
    let (_, date) = log_line.split_once("Date: ")?;
    Some(DateTime::parse_from_rfc2822(date).ok()?.to_utc())
}

fn path_of(server: &str) -> &str {
    let host_and_path = server.split_once("://").map_or(server, |(_, rest)| rest);
    host_and_path
        .find('/')
        .map_or("", |start| host_and_path[start..].trim_end_matches('/'))
}

/// kubectl has one exit code for every failure, so the cause has to be read from its last line. This is the only
/// place that does so. It looks only at the start of the line, because the rest may quote a host's name.
fn cause_of(last_line: &str) -> ReadFailure {
    const SETTINGS_ERRORS: [&str; 12] = [
        "error: context ",
        "error: cluster ",
        "error: auth info ",
        "error: stat ",
        "error: error loading config",
        "error: unknown flag",
        "error: unknown shorthand flag",
        "Error in configuration",
        // The last entry of a list of errors in the kubeconfig.
        "* ",
        "error: invalid argument",
        "error: Invalid timeout value",
        "error: flag needs an argument",
    ];
    if let Some((_, reply)) = last_line.split_once("Error from server") {
        return match reply.split(':').next().unwrap_or_default().trim() {
            "(Forbidden)" => ReadFailure::Forbidden,
            "(NotFound)" => ReadFailure::NotServed,
            "(Expired)" | "(Gone)" => ReadFailure::CutShort,
            _ => ReadFailure::ServerError,
        };
    }
    let is_about_settings = SETTINGS_ERRORS
        .iter()
        .any(|start| last_line.starts_with(start));
    if is_about_settings
        && !last_line.starts_with("error: context deadline")
        && !last_line.starts_with("error: context canceled")
    {
        return ReadFailure::BadSettings;
    }
    ReadFailure::Unreachable
}

/// Whether the 404 came from the API server and not from a proxy. Only the API server names the missing object.
pub fn is_own_not_found(error: &ClientError, name: &str) -> bool {
    error.cause == ReadFailure::NotServed
        && error.detail.ends_with(&format!(" \"{name}\" not found"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_date_in_an_old_and_in_a_new_kubectls_log() {
        for line in [
            "I1229 21:30:00.1 7 round_trippers.go:580]     Date: Tue, 29 Dec 2026 21:30:00 GMT",
            "Date: Tue, 29 Dec 2026 21:30:00 GMT",
        ] {
            assert_eq!(date_header(line), "2026-12-29T21:30:00Z".parse().ok());
        }
    }

    #[test]
    fn the_path_in_a_servers_address() {
        for (server, path) in [
            ("https://a:6443", ""),
            ("https://a/", ""),
            ("https://a/k8s/clusters/c-1/", "/k8s/clusters/c-1"),
            ("", ""),
        ] {
            assert_eq!(path_of(server), path);
        }
    }

    #[test]
    fn the_cause_does_not_depend_on_words_that_kubectl_quotes() {
        use ReadFailure::{BadSettings, Forbidden, Unreachable};
        for (last_line, expected) in [
            (r#"error: context "prod" does not exist"#, BadSettings),
            (
                "error: stat /nowhere: no such file or directory",
                BadSettings,
            ),
            ("error: unknown flag: --bogus", BadSettings),
            (
                "Unable to connect to the server: dial tcp: lookup context.example.com: i/o timeout",
                Unreachable,
            ),
            (
                "The connection to the server my-context:6443 was refused - did you specify the right host or port?",
                Unreachable,
            ),
            (
                "Unable to connect to the server: context deadline exceeded",
                Unreachable,
            ),
            ("error: context deadline exceeded", Unreachable),
            (
                r#"Error from server (Forbidden): User "context" cannot list resource "nodes""#,
                Forbidden,
            ),
        ] {
            assert_eq!(cause_of(last_line), expected, "{last_line}");
        }
    }

    #[test]
    fn only_the_api_servers_own_404_is_believed() {
        for (detail, expected) in [
            (
                r#"Error from server (NotFound): secrets "a" not found"#,
                true,
            ),
            (
                r#"Error from server (NotFound): secrets "b" not found"#,
                false,
            ),
            (
                "Error from server (NotFound): the server could not find the requested resource",
                false,
            ),
            (r#"error: context "a" not found"#, false),
        ] {
            assert_eq!(
                is_own_not_found(
                    &ClientError {
                        cause: cause_of(detail),
                        summary: String::new(),
                        detail: detail.into()
                    },
                    "a"
                ),
                expected,
                "{detail}"
            );
        }
    }
}
