//! Removes a container's image and command from the kubelet's message about it. The registry's host stays, because a
//! node that cannot reach it is a common fault.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::apis::kubernetes::meta::Document;
use crate::decode::{Dialect, Json};
use crate::text::digest;

/// What stands in place of a name. A hash follows it, so that the messages about different images still differ.
const HIDDEN: &str = "hidden-";
/// A message repeats one image in a few spellings. The limit keeps the time linear.
const MAX_NAMES: usize = 8;
const MAX_IMAGES: usize = 64;

static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?:image|image tag|image name|reference|exec:) \\*"([^"\\]+)"#).ok()
});

/// Returns the images of a Pod's containers. Few Pods have a message to mask, so only those are decoded a second time.
pub fn images(pod: &Json) -> Vec<String> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Container {
        image: String,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Spec {
        containers: Vec<Container>,
        init_containers: Vec<Container>,
    }
    let spec = pod
        .parse::<Document<IgnoredAny, Spec, IgnoredAny>>()
        .unwrap_or_default()
        .spec;
    let containers = spec.containers.into_iter().chain(spec.init_containers);
    containers
        .map(|container| container.image)
        .take(MAX_IMAGES)
        .collect()
}

/// An older snapshot has a Pod's messages but not its `images`, so a quoted image is recognized without them too.
pub fn without_container(message: &str, images: &[String]) -> String {
    let mut message = message.to_owned();
    for image in images.iter().filter(|image| !image.is_empty()) {
        message = without(&message, image);
    }
    for _ in 0..MAX_NAMES {
        let mut quoted = QUOTED
            .iter()
            .flat_map(|pattern| pattern.captures_iter(&message));
        let Some(found) = quoted.find(|found| !last_name(&found[1]).starts_with(HIDDEN)) else {
            break;
        };
        message = without(&message, &found[1]);
    }
    message
}

/// Returns `app` for `registry.example.com/team/app:1`.
fn last_name(reference: &str) -> &str {
    let last = reference.rsplit('/').next().unwrap_or_default();
    last.split([':', '@']).next().unwrap_or_default()
}

/// Replaces the reference, and each URL or other spelling that has its name.
fn without(message: &str, reference: &str) -> String {
    let host = match reference.split_once('/') {
        Some((host, _)) if host.contains(['.', ':']) && !host.contains(' ') => format!("{host}/"),
        _ => String::new(),
    };
    let stand_in = format!("{host}{HIDDEN}{}", &digest(&[reference])[..6]);
    let name = last_name(reference);
    let mut masked = String::new();
    for piece in message
        .replace(&format!("\"{reference}"), &format!("\"{stand_in}"))
        .split_inclusive([' ', '"', '\\'])
    {
        let word = piece.trim_end_matches([' ', '"', '\\', ':', ',']);
        let is_spelling = word == name || word.contains(name) && word.contains(['/', ':', '@']);
        if is_spelling && !name.is_empty() && !word.contains(HIDDEN) {
            masked += &stand_in;
            masked += &piece[word.len()..];
        } else {
            masked += piece;
        }
    }
    masked
}

/// Masks the messages in a Pod that `collect` prints. `whole` is the Pod as the API server has sent it.
pub fn hide_containers(pod: &mut Value, whole: &[u8]) {
    for list in ["/status/initContainerStatuses", "/status/containerStatuses"] {
        for container in pod
            .pointer_mut(list)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            if let Some(Value::String(message)) = container.pointer_mut("/state/waiting/message") {
                *message = without_container(message, &images(&Json::new(whole, Dialect::Json)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_image_and_the_command_are_hidden_and_the_cause_stays() {
        for (message, kept) in [
            (
                r#"Back-off pulling image "registry.example.com/team/canary:7""#,
                "registry.example.com",
            ),
            (
                r#"failed to pull and unpack image "docker.io/library/canary:7": failed to resolve reference "docker.io/library/canary:7": docker.io/library/canary:7: not found"#,
                ": not found",
            ),
            (
                r#"Back-off pulling image "canary": Head "https://r.example.com/v2/team/canary/manifests/7": dial tcp 10.0.0.1:443: i/o timeout"#,
                "10.0.0.1:443: i/o timeout",
            ),
            (
                r#"image \"r.example.com/canary@sha256:1f\": https://r.example.com/token?scope=repository%3Acanary%3Apull: 401"#,
                "401",
            ),
            (
                r#"Failed to apply default image tag "my canary": couldn't parse image name "my canary""#,
                "couldn't parse",
            ),
            (
                r#"unable to start container process: exec: "/bin/canary": stat /bin/canary: no such file"#,
                "no such file",
            ),
        ] {
            let masked = without_container(message, &[]);
            assert!(
                !masked.contains("canary") && masked.contains(kept),
                "{masked}"
            );
            assert_eq!(without_container(&masked, &[]), masked);
        }
    }

    #[test]
    fn the_pods_own_image_is_hidden_without_quotes_too() {
        for message in [
            "initializing source docker://quay.io/acme/canary:7: reading manifest 7 in quay.io/acme/canary: unauthorized",
            "manifest for acme/canary:7 is unauthorized",
            "pull access denied for canary, unauthorized",
        ] {
            let masked = without_container(message, &["quay.io/acme/canary:7".into()]);
            assert!(
                !masked.contains("canary") && masked.ends_with("unauthorized"),
                "{masked}"
            );
        }
    }
}
