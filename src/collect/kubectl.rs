//! Asks the API server through `kubectl get --raw`, which passes the reply on without decoding it.

use std::ffi::OsString;
use std::thread;

use serde_json::Value;

use super::client::{self, ThisMachine};
use crate::apis::collection::{ClientError, Destination, Host};

const VARIABLE: &str = "NODEGROUP_STATUS_KUBECTL";

#[derive(Clone)]
pub struct Kubectl {
    program: String,
    /// The rest of the variable's words, and then the user's flags.
    flags: Vec<OsString>,
    /// From `--server`.
    server: Option<String>,
    /// The path in the server's address, as with Rancher. An older kubectl's `--raw` drops it.
    prefix: String,
    pub destination: Destination,
}

impl Kubectl {
    pub fn new(user_flags: &[OsString]) -> Result<Self, ClientError> {
        let words = client_words();
        let Some((program, arguments)) = words.as_deref().and_then(<[String]>::split_first) else {
            return Err(ClientError::new(format!(
                "{VARIABLE}: expected a command, such as `d8 k`"
            )));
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

    /// Reads the context, and makes the first request: that for the API groups.
    pub fn connect(&mut self) -> Result<Value, ClientError> {
        let api_groups = |kubectl: &Self| kubectl.get_object("/apis", "APIGroupList");
        let (config, plain) = thread::scope(|scope| {
            let config = scope.spawn(|| self.destination());
            let plain = api_groups(self);
            (config.join().unwrap_or_default(), plain)
        });
        self.prefix = path_of(&config.server).into();
        // Somebody may run `kubectl config use-context` between two of our calls.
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
            // A newer kubectl adds the server's path itself, so that ours doubles it.
            Err(error) if matches!(Refusal::of(&error), Refusal::NotFound | Refusal::Forbidden) => {
                self.prefix.clear();
                plain
            }
            outcome => outcome,
        }
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>, ClientError> {
        let all: Vec<OsString> = self
            .flags
            .iter()
            .cloned()
            .chain(arguments.iter().map(OsString::from))
            .collect();
        client::run(&self.program, &all)
    }

    pub fn get(&self, path: &str) -> Result<Vec<u8>, ClientError> {
        self.run(&["get", "--raw", &format!("{}{path}", self.prefix)])
    }

    /// For a small reply. A proxy may answer with a page of its own, so the reply must be of this kind.
    pub fn get_object(&self, path: &str, kind: &str) -> Result<Value, ClientError> {
        match serde_json::from_slice::<Value>(&self.get(path)?) {
            Ok(object) if object["kind"] == kind => Ok(object),
            _ => Err(ClientError::new(format!(
                "the server's reply is not a {kind}"
            ))),
        }
    }
}

/// The user's kubectl. None if the variable's quotes do not match.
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

fn path_of(server: &str) -> &str {
    let host_and_path = server.split_once("://").map_or(server, |(_, rest)| rest);
    host_and_path
        .find('/')
        .map_or("", |start| host_and_path[start..].trim_end_matches('/'))
}

/// What kubectl's last line says of a failed request.
#[derive(Debug, PartialEq)]
pub enum Refusal {
    Forbidden,
    /// From the API server or from anything on the way to it.
    NotFound,
    /// The list's `continue` token is too old.
    Expired,
    OtherReply,
    NoReply,
}

impl Refusal {
    pub fn of(error: &ClientError) -> Self {
        let Some((_, reply)) = error.detail.split_once("Error from server") else {
            return Self::NoReply;
        };
        match reply.split(':').next().unwrap_or_default().trim() {
            "(Forbidden)" => Self::Forbidden,
            "(NotFound)" => Self::NotFound,
            "(Expired)" | "(Gone)" => Self::Expired,
            _ => Self::OtherReply,
        }
    }
}

/// Only the API server names the object that it did not find.
pub fn is_own_not_found(error: &ClientError, name: &str) -> bool {
    Refusal::of(error) == Refusal::NotFound
        && error.detail.ends_with(&format!(" \"{name}\" not found"))
}

#[cfg(test)]
mod tests {
    use super::*;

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
