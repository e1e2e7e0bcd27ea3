//! Reduces a message to the words that its author chose, leaving out the names that users chose.
//!
//! `QuotaExceeded`, `QUOTA_EXCEEDED` and `quota exceeded` all become the same two words.

/// The word that replaces a name, an id or an address.
const NAME: &str = "_";

/// After one of these markers, a message quotes the Node's conditions, which are not the cause.
const DUMPS: [&str; 3] = ["Node Conditions:", "NodeConditions:", "[{Type:"];

/// A token with a hyphen is usually a name. These tokens are ordinary words.
const HYPHENATED: [&str; 10] = [
    "cloud-init",
    "in-use",
    "rate-limit",
    "rate-limited",
    "rate-limiting",
    "time-out",
    "not-found",
    "re-authenticate",
    "capacity-not-available",
    "capacity-oversubscribed",
];

/// A dotted token that starts in lower case is usually a host name, unless it is a vSphere fault or a Deckhouse field.
const DOTTED: [&str; 2] = ["fault.", "cloudInstances."];

/// A quoted word after one of these labels is the cloud's own word, not a name.
const LABELS: [&str; 4] = ["code", "reason", "state", "status"];

/// A path, a Kubernetes resource or a Yandex quota is a name too, but it shows what it names. For example, a path that
/// contains `/images/` becomes the word `image`.
const PATHS: [(&str, &str); 15] = [
    ("/imagefamilyviews/", "image"),
    ("/images/", "image"),
    ("/galleries/", "image"),
    ("/subnetworks/", "subnet"),
    ("/subnets/", "subnet"),
    ("/networks/", "network"),
    ("/machinetypes/", "flavor"),
    ("/acceleratortypes/", "flavor"),
    ("/disks/", "disk"),
    ("/instances/", "instance"),
    ("/virtualmachines/", "instance"),
    ("/qemu-server/", "instance"),
    ("class.", "class"),
    ("classes.", "class"),
    (".rate", "rate"),
];

pub fn words(message: &str) -> Vec<String> {
    let end = DUMPS
        .iter()
        .filter_map(|dump| message.find(dump))
        .min()
        .unwrap_or(message.len());
    let text = message[..end]
        .replace("\\n", " ")
        .replace("\\\"", "\"")
        .replace('’', "'");
    let text = text
        .replace("an't", "an not")
        .replace("annot", "an not")
        .replace("n't", " not");
    let in_token = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | '/' | '@');

    let mut words: Vec<String> = Vec::new();
    let mut rest = text.as_str();
    while let Some(start) = rest.find(in_token) {
        let (before, from_token) = rest.split_at(start);
        let (token, after) = from_token.split_at(
            from_token
                .find(|c| !in_token(c))
                .unwrap_or(from_token.len()),
        );
        let is_labelled = words
            .last()
            .is_some_and(|last| LABELS.contains(&last.as_str()));
        let is_redacted = before.ends_with('<') && after.starts_with('>');
        if is_redacted || (!is_labelled && is_quoted_name(before, token, after)) {
            words.push(NAME.into());
        } else {
            push_token(token.trim_matches(['.', '-']), &mut words);
        }
        rest = after;
    }
    words
}

/// Whether a quoted token is a name that a user chose: `"quota"` is, but `"code":` and `"invalid_client"` are not.
fn is_quoted_name(before: &str, token: &str, after: &str) -> bool {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    before.ends_with(QUOTES)
        && after
            .strip_prefix(QUOTES)
            .is_some_and(|rest| !rest.starts_with(':'))
        && token.chars().all(char::is_lowercase)
}

/// `fhm3k9` and `9000` are ids. `403` is not, because it may be an HTTP status, and `EC2` is a word.
fn is_id(token: &str) -> bool {
    let is_status = token.len() == 3 && token.bytes().all(|byte| byte.is_ascii_digit());
    !is_status
        && token.contains(|c: char| c.is_ascii_digit())
        && !token.contains(char::is_uppercase)
}

fn push_token(token: &str, words: &mut Vec<String>) {
    let lower = token.to_lowercase();
    let is_host = token.contains('.')
        && token.starts_with(|c: char| !c.is_uppercase())
        && !DOTTED.iter().any(|word| token.contains(word));
    if lower.starts_with("aadsts") {
        words.push("aadsts".into());
    } else if lower == "i/o" || HYPHENATED.contains(&lower.as_str()) {
        words.extend(lower.split(['-', '/']).map(String::from));
    } else if is_host || is_id(token) || token.contains(['-', '/', '@']) {
        words.push(
            PATHS
                .iter()
                .find(|path| lower.contains(path.0))
                .map_or(NAME, |path| path.1)
                .into(),
        );
    } else {
        for part in token.split(['_', '.']) {
            push_camel_case(part, words);
        }
    }
}

fn push_camel_case(part: &str, words: &mut Vec<String>) {
    let letters: Vec<char> = part.chars().collect();
    let mut start = 0;
    for next in 1..=letters.len() {
        let is_boundary = match &letters[next - 1..] {
            [_] => true,
            // The plural of an acronym, as in `IPs`.
            [last, _, 's'] if last.is_uppercase() => false,
            [last, capital, following @ ..] if capital.is_uppercase() => {
                !last.is_uppercase() || following.first().is_some_and(|next| next.is_lowercase())
            }
            _ => false,
        };
        if is_boundary {
            words.push(
                letters[start..next]
                    .iter()
                    .collect::<String>()
                    .to_lowercase(),
            );
            start = next;
        }
    }
}
