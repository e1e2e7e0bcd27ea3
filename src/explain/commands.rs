//! Makes a suggested command reach the cluster that was examined, in whichever shell it is pasted. If that cannot be
//! ensured, a command that changes the cluster is not shown.

use crate::model::{Access, Cluster, Command, Effect, Program, Snapshot};
use crate::text::shell_word;

/// A snapshot may come from anybody, so we repeat its client only if that is listed here, or is the user's own client.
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

const CAN_DRAIN: &str = "nodegroup-status can-drain --live -g";

pub struct Kubectl {
    /// The shell text that replaces the word `kubectl`.
    command: String,
    may_suggest_changes: bool,
    /// A command that succeeds only in the examined cluster. It runs first if the context's name is too common to
    /// identify the cluster, as `kubernetes-admin@kubernetes` is.
    guard: Option<String>,
    /// The shell text before and after a Node's name in a `can-drain` that reads the same cluster.
    can_drain: (String, String),
}

impl Kubectl {
    /// This is for an input that does not say which cluster it is from, such as a plain dump.
    pub fn plain() -> Self {
        Self {
            command: "kubectl".into(),
            may_suggest_changes: true,
            guard: None,
            can_drain: (CAN_DRAIN.into(), String::new()),
        }
    }

    /// `own` is how this process would reach a cluster.
    pub fn for_snapshot(snapshot: &Snapshot, own: &Access) -> Self {
        match snapshot.clusters.first() {
            Some(cluster) => Self::of(cluster, own),
            None => Self::plain(),
        }
    }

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
        // A --server from somebody else's snapshot would receive the user's credentials.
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
            may_suggest_changes: (is_named || guard.is_some())
                && is_client_trusted
                && are_flags_trusted
                && !access.is_partial,
            guard,
            can_drain: can_drain(cluster, access),
        }
    }

    /// Returns None for a command that changes something, and that might reach another cluster.
    pub fn to_shell(&self, command: &Command) -> Option<String> {
        match (command.program, command.effect) {
            (Program::Openstack, _) => Some(command.to_string()),
            (Program::Kubectl, Effect::Reads) => Some(command.to_shell(&self.command)),
            (Program::Kubectl, Effect::Changes) if self.may_suggest_changes => {
                let mut guard = self.guard.clone().unwrap_or_default();
                if let Some(disruption) = &command.disruption {
                    let (before, after) = &self.can_drain;
                    guard += &format!("{before} {}{after} && ", shell_word(&disruption.node));
                }
                Some(format!("{guard}{}", command.to_shell(&self.command)))
            }
            (Program::Kubectl, Effect::Changes) => None,
        }
    }
}

/// The result is used only if the client and the flags are trusted.
fn can_drain(cluster: &Cluster, access: &Access) -> (String, String) {
    let (mut before, mut after) = (String::new(), String::new());
    if !access.kubeconfigs.is_empty() {
        before += &format!("KUBECONFIG={} ", shell_word(&access.kubeconfigs.join(":")));
    }
    if access.client != ["kubectl"] {
        let words: Vec<_> = access.client.iter().map(|word| shell_word(word)).collect();
        before += &format!("NODEGROUP_STATUS_KUBECTL={} ", shell_word(&words.join(" ")));
    }
    if let Some(context) = &cluster.context {
        after += &format!(" --context={}", shell_word(context));
    }
    if !access.flags.is_empty() {
        after += " --";
    }
    for flag in &access.flags {
        after += &format!(" {}", shell_word(flag));
    }
    (before + CAN_DRAIN, after)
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

    #[test]
    fn with_the_default_kubeconfig_and_a_common_context_a_change_first_asks_which_cluster_this_is()
    {
        let access = json!({"client": ["d8", "k"]});
        let cluster =
            from_value(json!({"context": "default", "uid": "u-1", "access": access})).unwrap();
        let command = Command::kubectl_change(&["uncordon", "a"]);
        assert_eq!(
            Kubectl::of(&cluster, &Access::default())
                .to_shell(&command)
                .unwrap(),
            "d8 k --context=default get namespace kube-system -o yaml | grep -qF -e u-1 && d8 k --context=default uncordon a"
        );
    }

    #[test]
    fn a_change_is_shown_only_with_all_that_may_suggest_changes() {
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
            let command = Command::kubectl_change(&["a"]).then(&["b"]);
            assert_eq!(
                Kubectl::of(&cluster, &own).to_shell(&command),
                expected.map(|kubectl| format!("{kubectl} a && {kubectl} b")),
                "{access}"
            );
        }
    }
}
