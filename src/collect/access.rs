//! Records how kubectl reaches the cluster, so that the commands we suggest can reach it in the same way.

use std::path::{self, Path};

use super::args::CollectArgs;
use crate::cluster::Settings;
use crate::failure::redact;
use crate::model::Access;

/// The flags that choose the cluster or the user, which suggested commands repeat. Each takes a value.
const REPEATED: &[&str] = &[
    "--server",
    "--cluster",
    "--user",
    "--as",
    "--as-group",
    "--as-uid",
    "--tls-server-name",
];
const REPEATED_PATHS: &[&str] = &[
    "--certificate-authority",
    "--client-certificate",
    "--client-key",
];
/// The flags that are not repeated, because they are secret, make no difference, or are recorded elsewhere.
const DROPPED: &[&str] = &[
    "--token",
    "--username",
    "--password",
    "--context",
    "--request-timeout",
    "--cache-dir",
    "--namespace",
    "-n",
    "--v",
    "-v",
];

impl CollectArgs {
    pub fn access(&self) -> Access {
        let flags = self.settings(None).all_flags();
        let flags = flags.iter().map(|flag| flag.to_string_lossy().into_owned());
        let mut access = of_command(&Settings::client_words(), &Vec::from_iter(flags));
        if access.kubeconfigs.is_empty() {
            let paths = Settings::kubeconfigs_of_environment();
            access.kubeconfigs = paths.iter().map(|path| absolute(path)).collect();
        }

        access
    }
}

fn absolute(path: &Path) -> String {
    path::absolute(path)
        .unwrap_or(path.into())
        .to_string_lossy()
        .into_owned()
}

fn of_command(client: &[String], flags: &[String]) -> Access {
    // In `ssh host kubectl --token=T`, the flag is kubectl's.
    let last_word = client.iter().position(|word| {
        ["kubectl", "k", "oc"].contains(&word.rsplit('/').next().unwrap_or_default())
    });
    let (client, own_flags) =
        client.split_at(last_word.map_or(client.len(), |position| position + 1));
    let mut access = Access {
        client: client.to_vec(),
        ..Access::default()
    };
    let mut words = own_flags.iter().chain(flags);
    while let Some(word) = words.next() {
        if word == "--" {
            access.client.push(word.clone());
            continue;
        }
        if word.starts_with("--insecure-skip-tls-verify") {
            access.flags.push(word.clone());
            continue;
        }
        let (name, value) = word
            .split_once('=')
            .map_or((&**word, None), |(name, value)| (name, Some(value)));
        let name = if name == "-s" { "--server" } else { name };
        let mut value = || {
            value
                .or_else(|| words.next().map(String::as_str))
                .unwrap_or_default()
        };
        match name {
            "--kubeconfig" => access.kubeconfigs = vec![absolute(Path::new(value()))],
            _ if REPEATED.contains(&name) => access.flags.push(format!("{name}={}", value())),
            _ if REPEATED_PATHS.contains(&name) => access
                .flags
                .push(format!("{name}={}", absolute(Path::new(value())))),
            _ if DROPPED.contains(&name) => _ = value(),
            _ => access.is_partial = true,
        }
    }
    let has_secret = |text: &str| redact(text) != text;
    // We do not know which of a wrapper's flags take a secret.
    let has_flags = access
        .client
        .iter()
        .any(|word| word.starts_with('-') && word != "--");
    if has_flags || has_secret(&access.client.join(" ")) {
        (access.client, access.is_partial) = (Vec::new(), true);
    }
    let is_secret_server = |flag: &String| flag.starts_with("--server=") && has_secret(flag);
    access.is_partial |= access.flags.iter().any(is_secret_server);
    access.flags.retain(|flag| !is_secret_server(flag));
    access
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_names_the_cluster_is_kept_and_no_secret_is() {
        for (client, flags, expected, is_partial) in [
            (
                "kubectl",
                "--token canary -s https://a --as=b -v 6",
                "kubectl --server=https://a --as=b",
                false,
            ),
            (
                "ssh host /bin/kubectl --token=canary",
                "--kubeconfig /k",
                "ssh host /bin/kubectl /k",
                false,
            ),
            ("minikube kubectl --", "", "minikube kubectl --", false),
            ("kubectl", "--server=https://me:canary@a", "kubectl", true),
            ("env TOKEN=canary7 kubectl", "", "", true),
            ("wrapper -p canary kubectl", "", "", true),
            ("wrapper", "--login canary", "wrapper", true),
        ] {
            let words = |text| shlex::split(text).unwrap();
            let access = of_command(&words(client), &words(flags));
            let kept = [access.client, access.kubeconfigs, access.flags]
                .concat()
                .join(" ");
            assert_eq!((kept.as_str(), access.is_partial), (expected, is_partial));
        }
    }
}
