//! The two ways to reach the API server. Everything here may block, because it reads files and runs programs.

use std::process::Stdio;

use kube::Client;

use super::direct::Direct;
use super::errors::bad_settings;
use super::kubeconfig;
use super::kubectl_proxy::KubectlProxy;
use super::settings::Settings;
use crate::apis::collection::ClientError;
use crate::process::{self, Stderr};

pub enum Route {
    Direct(Box<Direct>),
    Kubectl(Box<KubectlProxy>),
}

impl Route {
    pub fn open(settings: Settings) -> Result<Self, ClientError> {
        Ok(if settings.asks_for_kubectl() {
            Self::Kubectl(Box::new(KubectlProxy::start(settings)?))
        } else {
            Self::Direct(Box::new(Direct::new(settings)?))
        })
    }

    pub fn context(&self) -> Option<String> {
        match self {
            Self::Direct(direct) => direct.context_name(),
            Self::Kubectl(proxy) => proxy.context_name(),
        }
    }

    /// Returns a client, and a number that changes with each login.
    pub fn client(&mut self) -> Result<(Client, u64), ClientError> {
        match self {
            Self::Direct(direct) => direct.client(),
            Self::Kubectl(proxy) => proxy.client(),
        }
    }

    /// Returns the server's host and port, for messages.
    pub fn server(&self) -> String {
        match self {
            Self::Direct(direct) => direct.server(),
            Self::Kubectl(_) => "kubectl proxy".into(),
        }
    }
}

pub fn context_names(settings: &Settings) -> Result<Vec<String>, ClientError> {
    let mut names: Vec<String> = if settings.asks_for_kubectl() {
        let mut command = settings.kubectl(&["config", "get-contexts", "-o", "name"])?;
        let output = process::run(command.stdin(Stdio::null()), Stderr::LastLine)?;
        String::from_utf8_lossy(&output)
            .lines()
            .map(String::from)
            .collect()
    } else {
        let contexts = kubeconfig::read(settings)?.contexts;
        contexts.into_iter().map(|context| context.name).collect()
    };
    if names.is_empty() {
        return Err(bad_settings("the kubeconfig has no context"));
    }
    names.sort();
    Ok(names)
}
