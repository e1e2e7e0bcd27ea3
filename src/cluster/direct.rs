//! Connects straight to the API server, and logs in again when that is needed.

use std::process::Stdio;
use std::time::SystemTime;

use kube::{Client, Config};

use super::errors::{LastFailure, needs_kubectl};
use super::kubeconfig::{self, Context};
use super::login::{self, Occasion};
use super::settings::Settings;
use crate::apis::collection::ClientError;
use crate::clock;
use crate::model::ReadFailure;
use crate::process::{self, Stderr};
use crate::time::Time;

pub struct Direct {
    /// The context is pinned here, because somebody may run `kubectl config use-context` while we run.
    settings: Settings,
    context: Context,
    read_at: Vec<Option<SystemTime>>,
    session: Option<Session>,
    logins: u64,
    last_failure: LastFailure,
}

struct Session {
    client: Client,
    expires: Option<Time>,
}

impl Direct {
    pub fn new(mut settings: Settings) -> Result<Self, ClientError> {
        let read_at = kubeconfig::modification_times(&settings);
        let context = kubeconfig::load_context(&settings)?;
        settings.context.clone_from(&context.name);
        Ok(Self {
            settings,
            context,
            read_at,
            session: None,
            logins: 0,
            last_failure: LastFailure::default(),
        })
    }

    pub fn context_name(&self) -> Option<String> {
        self.context.name.clone()
    }

    /// Returns the host and the port, without the password that the URL may have.
    pub fn server(&self) -> String {
        let authority = self.context.config.cluster_url.authority();
        let authority = authority.map_or("", |authority| authority.as_str());
        authority.rsplit('@').next().unwrap_or_default().into()
    }

    pub fn client(&mut self) -> Result<(Client, u64), ClientError> {
        if let Some(session) = &self.session
            && session.expires.is_none_or(|time| clock::now() < time)
        {
            return Ok((session.client.clone(), self.logins));
        }
        let occasion = if self.logins == 0 {
            Occasion::FirstLogin
        } else {
            Occasion::Renewal
        };
        let session = self
            .last_failure
            .unless_recent(|| log_in(&self.context.config, occasion))?;
        self.logins += 1;
        Ok((self.session.insert(session).client.clone(), self.logins))
    }

    /// Reacts to a 401 for the credentials of the login with this number. `last_accepted` is the number of the last login
    /// whose credentials worked. Returns whether the request is worth repeating.
    pub fn renew(&mut self, rejected: u64, last_accepted: u64) -> Result<bool, ClientError> {
        if rejected != self.logins || self.session.is_none() {
            return Ok(true);
        }
        let provider = self.context.config.auth_info.auth_provider.as_ref();
        let can_refresh =
            provider.is_some_and(|provider| provider.config.contains_key("refresh-token"));
        // If credentials never worked, the next ones will not work either. But a stored OIDC token may simply be old.
        let is_stored_token = can_refresh && rejected == 1;
        if rejected != last_accepted && !is_stored_token {
            return Ok(false);
        }
        if can_refresh {
            self.refresh_oidc_token()?;
        }
        self.session = None;
        Ok(true)
    }

    /// A refresh token may be valid only once, so its successor must be saved in the kubeconfig. We write no files, so
    /// kubectl does the refresh.
    fn refresh_oidc_token(&mut self) -> Result<(), ClientError> {
        let mut command = self.settings.kubectl(&["get", "--raw", "/version"])?;
        process::run(command.stdin(Stdio::null()), Stderr::LastLine).map_err(|error| {
            ClientError::caused_by(
                ReadFailure::Unauthorized,
                "the OIDC token was rejected, and kubectl could not renew it",
            )
            .with_detail(error.to_string())
        })?;
        self.context.config.auth_info = kubeconfig::load_context(&self.settings)?.config.auth_info;
        Ok(())
    }

    /// Reads the kubeconfig again if it has changed, as it does when a tool replaces a token. Returns true if the context
    /// now has another server.
    pub fn reload(&mut self) -> bool {
        let times = kubeconfig::modification_times(&self.settings);
        if times == self.read_at || self.context.name.is_none() {
            return false;
        }
        // The file may be half written or gone. The context that we have still works then.
        let Ok(context) = kubeconfig::load_context(&self.settings) else {
            return false;
        };
        self.read_at = times;
        if context.entries == self.context.entries {
            return false;
        }
        let has_moved = context.config.cluster_url != self.context.config.cluster_url;
        (self.context, self.session, self.last_failure) = (context, None, LastFailure::default());
        has_moved
    }
}

fn log_in(config: &Config, occasion: Occasion) -> Result<Session, ClientError> {
    let (auth_info, expires) = login::log_in(&config.auth_info, occasion)?;
    let mut config = config.clone();
    config.auth_info = auth_info;
    let client = Client::try_from(config).map_err(|error| {
        needs_kubectl(
            "the context's certificates or its proxy are not supported",
            &error.to_string(),
        )
    })?;
    Ok(Session { client, expires })
}
