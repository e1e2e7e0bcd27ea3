//! Reads the kubeconfig as kubectl does. kube-rs parses it, and this file corrects the places where the two differ.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use http::Uri;
use kube::Config;
use kube::config::{Kubeconfig, KubeconfigError};
use serde_json::{Value, json};

use super::errors::{bad_settings, needs_kubectl};
use super::settings::Settings;
use crate::apis::collection::ClientError;
use crate::text::suggestion;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// One context of a kubeconfig, or a Pod's own account.
pub struct Context {
    /// None in a Pod.
    pub name: Option<String>,
    pub config: Config,
    /// The context's cluster and user as they are written, to notice a change of either.
    pub entries: Value,
}

/// Returns the files that kubectl would merge.
fn paths(settings: &Settings) -> Vec<PathBuf> {
    if let Some(path) = &settings.kubeconfig {
        return vec![path.clone()];
    }
    let mut paths = Settings::kubeconfigs_of_environment();
    if paths.is_empty() {
        paths.extend(env::home_dir().map(|home| home.join(".kube/config")));
    }
    paths
}

pub fn modification_times(settings: &Settings) -> Vec<Option<SystemTime>> {
    let time_of = |path| fs::metadata(path).ok()?.modified().ok();
    paths(settings).into_iter().map(time_of).collect()
}

pub fn read(settings: &Settings) -> Result<Kubeconfig, ClientError> {
    let mut merged = Kubeconfig::default();
    for path in paths(settings) {
        if settings.kubeconfig.is_none() && !path.exists() {
            continue;
        }
        let mut file = Kubeconfig::read_from(&path).map_err(|error| unreadable(&path, error))?;
        file.current_context.take_if(|name| name.is_empty());
        merged = merged
            .merge(file)
            .map_err(|error| unreadable(&path, error))?;
    }
    Ok(merged)
}

fn unreadable(path: &Path, error: KubeconfigError) -> ClientError {
    let path = path.display().to_string();
    match error {
        KubeconfigError::ReadConfig(error, _) => {
            bad_settings("the kubeconfig cannot be read").with_detail(format!("{path}: {error}"))
        }
        // The parser's own message quotes the file, which has credentials in it.
        KubeconfigError::Parse(error) => match error.location() {
            Some(place) => needs_kubectl(
                &path,
                &format!("line {} is not valid in a kubeconfig", place.line()),
            ),
            None => needs_kubectl(&path, "the file is not a valid kubeconfig"),
        },
        other => needs_kubectl(&path, &other.to_string()),
    }
}

pub fn load_context(settings: &Settings) -> Result<Context, ClientError> {
    let kubeconfig = read(settings)?;
    let mut context = match settings
        .context
        .clone()
        .or(kubeconfig.current_context.clone())
    {
        Some(name) => named_context(kubeconfig, name)?,
        None if env::var_os("KUBERNETES_SERVICE_HOST").is_some() => Context {
            name: None,
            config: Config::incluster().map_err(|error| {
                bad_settings("there is no kubeconfig, and the Pod's own account cannot be used")
                    .with_detail(error.to_string())
            })?,
            entries: Value::Null,
        },
        None if kubeconfig.contexts.is_empty() => {
            let paths = env::join_paths(paths(settings)).unwrap_or_default();
            return Err(bad_settings(
                "there is no kubeconfig; set KUBECONFIG, or pass --kubeconfig",
            )
            .with_detail(format!("no context is in {}", paths.display())));
        }
        None => {
            return Err(bad_settings(
                "the kubeconfig has no current context; choose one with --context",
            ));
        }
    };
    let config = &mut context.config;
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    // kube-rs would retry a 503 for minutes, and the user would hear nothing of it.
    config.default_retry = false;
    // No certificate is verified here, so the machine need not have any authorities installed.
    if config.accept_invalid_certs || !uses_tls(&config.cluster_url) {
        config.root_cert.get_or_insert_default();
    }
    if !uses_tls(&config.cluster_url) && !is_loopback(&config.cluster_url) {
        // kubectl does not send credentials over a network in plain text either.
        config.auth_info = Default::default();
    }
    Ok(context)
}

fn named_context(mut kubeconfig: Kubeconfig, name: String) -> Result<Context, ClientError> {
    let mut contexts = kubeconfig.contexts.iter();
    let Some(context) = contexts.find(|context| context.name == name) else {
        let names = kubeconfig
            .contexts
            .iter()
            .map(|context| context.name.as_str());
        return Err(bad_settings(format!(
            "the kubeconfig has no context {name:?}{}",
            suggestion(&name, names)
        )));
    };
    let context = context.context.clone().unwrap_or_default();
    kubeconfig
        .clusters
        .retain(|cluster| cluster.name == context.cluster);
    kubeconfig
        .auth_infos
        .retain(|user| Some(&user.name) == context.user.as_ref());
    kubeconfig.current_context = Some(name.clone());
    let Some(cluster) = kubeconfig
        .clusters
        .first_mut()
        .and_then(|named| named.cluster.as_mut())
    else {
        return Err(bad_settings(format!(
            "the context {name:?} names the cluster {:?}, which the kubeconfig does not have",
            context.cluster
        )));
    };
    cluster
        .certificate_authority
        .take_if(|path| is_unset_path(path));
    cluster
        .certificate_authority_data
        .take_if(|data| data.is_empty());
    let own_proxy = cluster.proxy_url.take().filter(|url| !url.is_empty());
    if let Some(server) = cluster
        .server
        .as_mut()
        .filter(|server| !server.contains("://"))
    {
        server.insert_str(0, "https://");
    }

    let entries = json!([kubeconfig.clusters, kubeconfig.auth_infos, own_proxy]);
    let unusable = |why: String| needs_kubectl(&format!("the context {name:?}"), &why);
    let mut config = Config::try_from(kubeconfig).map_err(|error| unusable(error.to_string()))?;
    config.proxy_url = proxy_for(&config.cluster_url, own_proxy, config.proxy_url.take())
        .map_err(|error| unusable(format!("the proxy's address is not valid: {error}")))?;
    Ok(Context {
        name: Some(name),
        config,
        entries,
    })
}

/// The cluster's own `proxy-url` always applies. `HTTPS_PROXY` does not apply to a server on this machine.
fn proxy_for(
    server: &Uri,
    own: Option<String>,
    of_environment: Option<Uri>,
) -> Result<Option<Uri>, http::uri::InvalidUri> {
    let of_environment = of_environment.filter(|_| uses_tls(server) && !is_loopback(server));
    let Some(mut proxy) = own.or(of_environment.map(|proxy| proxy.to_string())) else {
        return Ok(None);
    };
    if !proxy.contains("://") {
        proxy.insert_str(0, "http://");
    }
    proxy.parse().map(Some)
}

/// kubectl ignores a path that is empty. kube-rs resolves it to the kubeconfig's own directory.
pub fn is_unset_path(path: &str) -> bool {
    path.is_empty() || path.ends_with('/')
}

fn uses_tls(server: &Uri) -> bool {
    server.scheme_str() == Some("https")
}

fn is_loopback(server: &Uri) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse::<IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proxy_is_the_one_that_kubectl_would_use() {
        for (server, own, of_environment, expected) in [
            (
                "https://a",
                None,
                Some("corp:3128"),
                Some("http://corp:3128/"),
            ),
            ("https://127.0.0.1:6443", None, Some("http://corp"), None),
            ("https://[::1]:6443", None, Some("http://corp"), None),
            ("http://a", None, Some("http://corp"), None),
            (
                "https://localhost",
                Some("socks5://own:1"),
                Some("http://corp"),
                Some("socks5://own:1/"),
            ),
        ] {
            let of_environment = of_environment.map(|proxy| proxy.parse().unwrap());
            let proxy = proxy_for(
                &server.parse().unwrap(),
                own.map(String::from),
                of_environment,
            );
            assert_eq!(
                proxy.unwrap().map(|proxy| proxy.to_string()).as_deref(),
                expected,
                "{server}"
            );
        }
    }
}
