//! The user's choice of a cluster, and of the way to reach it.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use crate::apis::collection::ClientError;
use crate::model::ReadFailure;

pub const CLIENT_VARIABLE: &str = "NODEGROUP_STATUS_KUBECTL";

#[derive(Clone)]
pub struct Settings {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// The flags that the user gave after `--`.
    pub kubectl_flags: Vec<OsString>,
}

impl Settings {
    /// Whether the user wants every request to go through their own kubectl.
    pub fn asks_for_kubectl(&self) -> bool {
        client_variable().is_some() || !self.kubectl_flags.is_empty()
    }

    /// Returns the user's kubectl command as words. The list is empty if the variable is not a command.
    pub fn client_words() -> Vec<String> {
        shlex::split(client_variable().as_deref().unwrap_or("kubectl")).unwrap_or_default()
    }

    /// Returns the files that the variable `KUBECONFIG` names.
    pub fn kubeconfigs_of_environment() -> Vec<PathBuf> {
        let variable = env::var_os("KUBECONFIG").unwrap_or_default();
        env::split_paths(&variable)
            .filter(|path| !path.as_os_str().is_empty())
            .collect()
    }

    pub fn all_flags(&self) -> Vec<OsString> {
        let mut flags = self.kubectl_flags.clone();
        if let Some(kubeconfig) = &self.kubeconfig {
            flags.extend(["--kubeconfig".into(), kubeconfig.into()]);
        }
        if let Some(context) = &self.context {
            flags.push(format!("--context={context}").into());
        }
        flags
    }

    /// Returns a command that runs the user's kubectl with these arguments, on the chosen cluster.
    pub(super) fn kubectl(&self, arguments: &[&str]) -> Result<Command, ClientError> {
        let words = Self::client_words();
        let Some((program, own_arguments)) = words.split_first() else {
            return Err(ClientError::caused_by(
                ReadFailure::BadSettings,
                format!("{CLIENT_VARIABLE}: expected a command, such as `d8 k`"),
            ));
        };
        let mut command = Command::new(program);
        command
            .args(own_arguments)
            .args(arguments)
            .args(self.all_flags());
        Ok(command)
    }
}

fn client_variable() -> Option<String> {
    env::var(CLIENT_VARIABLE)
        .ok()
        .filter(|value| !value.is_empty())
}
