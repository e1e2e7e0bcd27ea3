//! Removes a container's image and command from the kubelet's message about it. The registry's host stays, because a
//! node that cannot reach it is a common fault.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::text::digest;

/// What stands in place of a name. A hash follows it, so that the messages about different images still differ.
const HIDDEN: &str = "hidden-";
/// A message repeats one image in a few spellings. The limit keeps the time linear.
const MAX_NAMES: usize = 8;

static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?:image|image tag|image name|reference|exec:) \\*"([^"\\]+)"#).ok()
});

pub fn without_container(message: &str) -> String {
    let mut message = message.to_owned();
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

/// Masks the messages in a Pod that `collect` prints.
pub fn hide_containers(pod: &mut Value) {
    for list in ["/status/initContainerStatuses", "/status/containerStatuses"] {
        for container in pod
            .pointer_mut(list)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            if let Some(Value::String(message)) = container.pointer_mut("/state/waiting/message") {
                *message = without_container(message);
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
            let masked = without_container(message);
            assert!(
                !masked.contains("canary") && masked.contains(kept),
                "{masked}"
            );
            assert_eq!(without_container(&masked), masked);
        }
    }
}
