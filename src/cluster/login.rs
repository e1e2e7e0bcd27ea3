//! Gets the credentials of a kubeconfig's user, from its login plugin if it has one.
//!
//! kube-rs can run a plugin too. But it runs it three times for one client, does not renew a certificate, and quotes the
//! plugin's stdout in its errors.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::TimeDelta;
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;

use super::errors::{bad_settings, needs_kubectl};
use super::kubeconfig::is_unset_path;
use crate::apis::collection::ClientError;
use crate::process::{self, Stderr};
use crate::time::{Stamp, Time};
use crate::{clock, console};

/// The kubelet replaces a Pod's token long before it expires.
const TOKEN_FILE_LIFETIME: TimeDelta = TimeDelta::minutes(1);

/// What each plugin has last returned. Several contexts may share one user, who then logs in once.
static LOGINS: Mutex<BTreeMap<String, Arc<Mutex<Option<Credentials>>>>> =
    Mutex::new(BTreeMap::new());

#[derive(Clone, Default)]
struct Credentials {
    token: String,
    /// The certificate and its key are in PEM.
    certificate: String,
    key: String,
    expires: Option<Time>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    FirstLogin,
    /// The earlier credentials have expired, or the server has rejected them. A plugin cannot prompt now, because
    /// `watch` has the terminal.
    Renewal,
}

/// Returns the user with fixed credentials in place of its plugin or token file, and the time when they expire.
pub fn log_in(
    user: &AuthInfo,
    occasion: Occasion,
) -> Result<(AuthInfo, Option<Time>), ClientError> {
    let mut user = user.clone();
    for path in [
        &mut user.token_file,
        &mut user.client_certificate,
        &mut user.client_key,
    ] {
        path.take_if(|path| is_unset_path(path));
    }
    user.username.take_if(|name| name.is_empty());
    if user
        .client_certificate_data
        .take_if(|data| data.is_empty())
        .is_some()
    {
        user.client_key_data = None;
    }
    let credentials = credentials_of(&user, occasion)?;
    (user.exec, user.auth_provider, user.token_file, user.token) = (None, None, None, None);

    let token = credentials.token.trim();
    // kube-rs panics on a token that cannot be sent in a header.
    if token.contains(|character: char| character.is_control()) {
        return Err(bad_settings(
            "the user's token has a line break or a control character in it",
        ));
    }
    if !token.is_empty() {
        user.token = Some(token.into());
    }
    if !credentials.certificate.is_empty() {
        user.client_certificate_data = Some(STANDARD.encode(&credentials.certificate));
        user.client_key_data = Some(STANDARD.encode(&credentials.key).into());
    }
    Ok((user, credentials.expires))
}

fn credentials_of(user: &AuthInfo, occasion: Occasion) -> Result<Credentials, ClientError> {
    let with_token = |token: &str| Credentials {
        token: token.into(),
        ..Credentials::default()
    };
    if let Some(path) = &user.token_file {
        let token = fs::read_to_string(path).map_err(|error| {
            bad_settings("the token file cannot be read").with_detail(format!("{path}: {error}"))
        })?;
        return Ok(Credentials {
            expires: Some(clock::now() + TOKEN_FILE_LIFETIME),
            ..with_token(&token)
        });
    }
    // The field's type hides the token from everything but serialization.
    if let Some(token) = json!(user)["token"]
        .as_str()
        .filter(|token| !token.is_empty())
    {
        return Ok(with_token(token));
    }
    match (&user.auth_provider, &user.exec) {
        (Some(provider), _) if provider.name == "oidc" => Ok(with_token(
            provider.config.get("id-token").map_or("", String::as_str),
        )),
        (Some(provider), _) => Err(needs_kubectl(
            &format!("the auth-provider {:?}", provider.name),
            "only oidc and exec plugins are supported",
        )),
        (None, Some(plugin))
            if user.client_certificate.is_none() && user.client_certificate_data.is_none() =>
        {
            shared_login(plugin, occasion)
        }
        (None, _) => Ok(Credentials::default()),
    }
}

fn shared_login(plugin: &ExecConfig, occasion: Occasion) -> Result<Credentials, ClientError> {
    let key = json!([plugin, plugin.cluster]).to_string();
    let mut logins = LOGINS.lock().unwrap_or_else(PoisonError::into_inner);
    let login = Arc::clone(logins.entry(key).or_default());
    drop(logins);

    let mut last = login.lock().unwrap_or_else(PoisonError::into_inner);
    match &*last {
        Some(credentials) if occasion == Occasion::FirstLogin => Ok(credentials.clone()),
        _ => Ok(last.insert(run_plugin(plugin, occasion)?).clone()),
    }
}

fn run_plugin(plugin: &ExecConfig, occasion: Occasion) -> Result<Credentials, ClientError> {
    let program = plugin.command.as_deref().unwrap_or_default();
    let is_interactive = occasion == Occasion::FirstLogin
        && plugin.interactive_mode != Some(ExecInteractiveMode::Never)
        && io::stdin().is_terminal();
    let mut request = json!({
        "apiVersion": plugin.api_version,
        "kind": "ExecCredential",
        "spec": {"interactive": is_interactive},
    });
    if let Some(cluster) = &plugin.cluster {
        request["spec"]["cluster"] = json!(cluster);
    }
    let mut command = Command::new(program);
    command.args(plugin.args.iter().flatten());
    for variable in plugin.env.iter().flatten() {
        if let (Some(name), Some(value)) = (variable.get("name"), variable.get("value")) {
            command.env(name, value);
        }
    }
    command.env("KUBERNETES_EXEC_INFO", request.to_string());
    let stderr = if is_interactive {
        console::status_line("");
        Stderr::Shown
    } else {
        command.stdin(Stdio::null());
        Stderr::LastLines
    };
    let output = process::run(&mut command, stderr).map_err(|error| {
        let hint = plugin
            .install_hint
            .as_deref()
            .filter(|_| error.is_about_settings());
        let hint = Vec::from_iter(hint.unwrap_or_default().split_whitespace()).join(" ");
        bad_settings(match occasion {
            Occasion::FirstLogin => "the kubeconfig's login plugin did not log in",
            Occasion::Renewal => "the login plugin did not renew the login; if it must ask you something, start this command again",
        }).with_detail(
            if hint.is_empty() {
                error.to_string()
            } else {
                format!("{error}. {hint}")
            },
        )
    })?;
    parse_reply(&output, clock::now()).ok_or_else(|| {
        needs_kubectl(
            &format!("the login plugin {program}"),
            "it did not print an ExecCredential in JSON with a token or a certificate",
        )
    })
}

fn parse_reply(output: &[u8], now: Time) -> Option<Credentials> {
    #[derive(Deserialize)]
    struct Reply {
        status: Status,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Status {
        token: Option<String>,
        client_certificate_data: Option<String>,
        client_key_data: Option<String>,
        #[serde(default)]
        expiration_timestamp: Option<Stamp>,
    }
    let Reply { status } = serde_json::from_slice(output).ok()?;
    let credentials = Credentials {
        token: status.token.unwrap_or_default(),
        certificate: status.client_certificate_data.unwrap_or_default(),
        key: status.client_key_data.unwrap_or_default(),
        // If the credentials seem to have expired already, a clock is wrong. We then use them until they are rejected.
        expires: status
            .expiration_timestamp
            .and_then(Stamp::time)
            .filter(|&time| time > now),
    };
    (!credentials.token.is_empty() || !credentials.certificate.is_empty()).then_some(credentials)
}
