//! Makes a suggested command reach the cluster that was looked at, wherever it is pasted. If nothing can, a command
//! that changes the cluster is not shown.

use crate::model::{Access, Cluster, Finding};
use crate::text::shell_word;

/// A snapshot may come from anybody, so any other client must be the user's own too.
const KNOWN_CLIENTS: &[&str] = &[
    "kubectl",
    "d8 k",
    "oc",
    "k0s kubectl",
    "k3s kubectl",
    "microk8s kubectl",
];

/// Installers give these names to the context of every cluster that they make.
const COMMON_CONTEXTS: &[&str] = &[
    "default",
    "local",
    "admin",
    "kubernetes",
    "microk8s",
    "minikube",
    "kind-kind",
];
const COMMON_CLUSTER_SUFFIXES: &[&str] = &["@kubernetes", "@cluster.local", "@local", "@default"];

pub struct Kubectl {
    /// What stands in place of the word `kubectl`.
    command: String,
    names_the_cluster: bool,
    /// A command that fails in any other cluster, where the path and the context are the same on every master.
    guard: Option<String>,
}

impl Kubectl {
    pub fn of(cluster: &Cluster, own: &Access) -> Self {
        let of_old_snapshot = Access {
            client: vec!["kubectl".into()],
            ..Access::default()
        };
        let access = cluster.access.as_ref().unwrap_or(&of_old_snapshot);
        let has_own_name = cluster
            .context
            .as_deref()
            .is_some_and(|context| !is_common(context));

        let client = access.client.join(" ");
        let is_client_trusted = !client.is_empty()
            && (access.client == own.client || KNOWN_CLIENTS.contains(&client.as_str()));
        // Somebody else's --server would be sent the user's credentials.
        let are_flags_trusted =
            access.flags == own.flags || access.flags.iter().all(|flag| flag.starts_with("--as"));
        let is_plain = client == "kubectl" || !is_client_trusted;
        let kubeconfigs = &access.kubeconfigs[..];

        let mut words: Vec<String> = Vec::new();
        let quoted = |word: &String| shell_word(word).into_owned();
        match kubeconfigs {
            [] => {}
            [_] if is_plain => {}
            _ => words.push(format!("KUBECONFIG={}", shell_word(&kubeconfigs.join(":")))),
        }
        if is_plain {
            words.push("kubectl".into());
            if let [path] = kubeconfigs {
                words.push(format!("--kubeconfig={}", shell_word(path)));
            }
        } else {
            words.extend(access.client.iter().map(quoted));
        }
        words.extend(
            cluster
                .context
                .iter()
                .map(|context| format!("--context={}", shell_word(context))),
        );
        words.extend(
            access
                .flags
                .iter()
                .filter(|_| are_flags_trusted)
                .map(quoted),
        );

        let has_server = access
            .flags
            .iter()
            .any(|flag| flag.starts_with("--server="));
        let is_wrapper = !is_plain && !KNOWN_CLIENTS.contains(&client.as_str());
        let has_named_file = cluster.context.is_some() && !kubeconfigs.is_empty();
        let is_named = has_own_name || has_server || is_wrapper || has_named_file;
        let command = words.join(" ");
        let guard = cluster
            .uid
            .as_ref()
            .filter(|_| !is_named && cluster.access.is_some())
            .map(|uid| {
                format!(
                    "{command} get namespace kube-system -o yaml | grep -qF -e {} && ",
                    shell_word(uid)
                )
            });
        Self {
            command,
            names_the_cluster: (is_named || guard.is_some())
                && is_client_trusted
                && are_flags_trusted
                && !access.is_partial,
            guard,
        }
    }

    pub fn address(&self, finding: &mut Finding) {
        let kubectl = &self.command;
        if let Some(remedy) = &mut finding.remedy {
            *remedy = remedy.replace("`kubectl ", &format!("`{kubectl} "));
        }
        let Some(arguments) = finding
            .command
            .as_ref()
            .and_then(|command| command.strip_prefix("kubectl "))
        else {
            return;
        };
        if finding.is_command_a_change && !self.names_the_cluster {
            finding.command = None;
            *finding.remedy.get_or_insert_default() += " No command is shown, because it might reach another cluster; run explain with --kubeconfig to get one.";
            return;
        }
        let guard = self
            .guard
            .as_deref()
            .filter(|_| finding.is_command_a_change)
            .unwrap_or_default();
        finding.command = Some(format!(
            "{guard}{kubectl} {}",
            arguments.replace(" && kubectl ", &format!(" && {kubectl} "))
        ));
    }
}

fn is_common(context: &str) -> bool {
    COMMON_CONTEXTS.contains(&context)
        || COMMON_CLUSTER_SUFFIXES
            .iter()
            .any(|suffix| context.ends_with(suffix))
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;
    use crate::model::Code;

    #[test]
    fn with_the_default_kubeconfig_and_a_common_context_a_change_first_asks_which_cluster_this_is()
    {
        let access = json!({"client": ["d8", "k"]});
        let cluster =
            from_value(json!({"context": "default", "uid": "u-1", "access": access})).unwrap();
        let mut finding = Finding::error(Code::NotReady, "").change("kubectl uncordon a".into());
        Kubectl::of(&cluster, &Access::default()).address(&mut finding);
        assert_eq!(
            finding.command.unwrap(),
            "d8 k --context=default get namespace kube-system -o yaml | grep -qF -e u-1 && d8 k --context=default uncordon a"
        );
    }

    #[test]
    fn a_change_is_shown_only_with_all_that_names_the_cluster() {
        const COMMON: &str = "kubernetes-admin@kubernetes";
        let default_file = json!({"client": ["kubectl"]});
        let wrapper = json!({"client": ["ssh", "a b", "kubectl"], "kubeconfigs": ["/k"]});
        let server = json!({"client": ["kubectl"], "flags": ["--server=https://a"]});
        for (context, access, is_own, expected) in [
            (
                Some("prod"),
                json!(null),
                false,
                Some("kubectl --context=prod"),
            ),
            (Some(COMMON), json!(null), false, None),
            (
                Some("prod"),
                default_file.clone(),
                true,
                Some("kubectl --context=prod"),
            ),
            (Some("default"), default_file, true, None),
            (Some(COMMON), json!({"client": ["d8", "k"]}), true, None),
            (
                Some("c"),
                json!({"client": ["kubectl"], "kubeconfigs": ["/a", "/b"]}),
                false,
                Some("KUBECONFIG=/a:/b kubectl --context=c"),
            ),
            (
                Some("c"),
                json!({"client": ["d8", "k"]}),
                false,
                Some("d8 k --context=c"),
            ),
            (
                Some("c"),
                wrapper.clone(),
                true,
                Some("KUBECONFIG=/k ssh 'a b' kubectl --context=c"),
            ),
            (Some("c"), wrapper, false, None),
            (
                None,
                server.clone(),
                true,
                Some("kubectl --server=https://a"),
            ),
            (Some("c"), server, false, None),
            (
                Some("c"),
                json!({"client": ["kubectl"], "isPartial": true}),
                true,
                None,
            ),
            (None, json!({"client": ["kubectl"]}), true, None),
        ] {
            let cluster: Cluster =
                from_value(json!({"context": context, "access": access})).unwrap();
            let own = cluster
                .access
                .clone()
                .filter(|_| is_own)
                .unwrap_or_default();
            let mut finding =
                Finding::error(Code::NotReady, "").change("kubectl a && kubectl b".into());
            Kubectl::of(&cluster, &own).address(&mut finding);
            assert_eq!(
                finding.command,
                expected.map(|kubectl| format!("{kubectl} a && {kubectl} b")),
                "{access}"
            );
        }
    }
}
