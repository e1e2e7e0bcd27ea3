//! Reduces a message to the words that its author chose, leaving out the names that users chose.
//!
//! `QuotaExceeded`, `QUOTA_EXCEEDED` and `quota exceeded` all become the same two words.

/// The word that replaces a name, an id or an address.
pub const NAME: &str = "_";

/// The word that replaces the punctuation between two clauses.
pub const BREAK: &str = ":";

/// After one of these markers, a message has the Node's conditions, general advice or a stack, and not the cause.
const DUMPS: [&str; 7] = [
    "Node Conditions:",
    "NodeConditions:",
    "[{Type:",
    "Troubleshooting Tips:",
    "troubleshooting_tips",
    "[running]:",
    // Rancher appends this to whatever error stopped its driver.
    "; Timeout waiting for ssh key",
];

/// A token with a hyphen is usually a name. These tokens are ordinary words.
const HYPHENATED: [&str; 16] = [
    "cloud-init",
    "in-use",
    "in-progress",
    "user-data",
    "non-existent",
    "non-shared",
    "read-only",
    "shutting-down",
    "rate-limit",
    "rate-limited",
    "rate-limiting",
    "time-out",
    "not-found",
    "re-authenticate",
    "capacity-not-available",
    "capacity-oversubscribed",
];

/// A capital letter usually starts a word. In these acronyms it does not.
const ACRONYMS: [(&str, &str); 5] = [
    ("vCPU", "Vcpu"),
    ("IPv4", "IP"),
    ("IPv6", "IP"),
    ("VNet", "Vnet"),
    ("vNIC", "Vnic"),
];

/// A dotted token that starts in lower case is usually a host name, unless it is a vSphere fault or a Deckhouse field.
const DOTTED: [&str; 2] = ["fault.", "cloudInstances."];

/// A quoted word after one of these labels is the cloud's own word, not a name.
const LABELS: [&str; 4] = ["code", "reason", "state", "status"];

/// A colon after one of these words or after a label introduces a value, and does not end the clause.
const KEYS: [&str; 3] = ["id", "name", "uuid"];

/// A path, a Kubernetes resource or a Yandex quota is a name too, but it shows what it names. For example, a path that
/// contains `/images/` becomes the word `image`.
const PATHS: [(&str, &str); 23] = [
    ("/imagefamilyviews/", "image"),
    ("/images/", "image"),
    ("/galleries/", "image"),
    ("/subnetworks/", "subnet"),
    ("/subnets/", "subnet"),
    ("/networks/", "network"),
    ("/machinetypes/", "flavor"),
    ("/acceleratortypes/", "flavor"),
    ("/disktypes/", "flavor"),
    ("/virtualnetworks/", "network"),
    ("/networksecuritygroups/", "firewall"),
    ("/resourcepolicies/", "placement"),
    ("/reservations/", "reservation"),
    ("/diskencryptionsets/", "kms"),
    ("/disks/", "disk"),
    ("/instances/", "instance"),
    ("/virtualmachines/", "instance"),
    ("/qemu-server/", "instance"),
    ("/addresses/", "address"),
    ("/clusters/", "cluster"),
    ("class.", "class"),
    ("classes.", "class"),
    (".rate", "rate"),
];

/// Returns the part of a message that can name the cause.
pub fn without_dumps(message: &str) -> &str {
    let end = DUMPS
        .iter()
        .filter_map(|dump| message.find(dump))
        .min()
        .unwrap_or(message.len());
    &message[..end]
}

pub fn words(message: &str) -> Vec<String> {
    let text = message
        .replace("\\n", " ")
        .replace("\\t", " ")
        .replace("\\\"", "\"")
        .replace('’', "'");
    let text = text
        .replace("(s)", "s")
        .replace("an't", "an not")
        .replace("annot", "an not")
        .replace("n't", " not");
    let text = ACRONYMS
        .iter()
        .fold(text, |text, (mixed, plain)| text.replace(mixed, plain));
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
        let last = words.last().map_or(BREAK, String::as_str);
        let is_labelled = LABELS.contains(&last);
        let follows_vm = matches!(last, "vm" | "vmid");
        let is_value = (is_labelled || KEYS.contains(&last)) && !before.contains([',', ';']);
        if last != BREAK && !is_value && ends_clause(before) {
            words.push(BREAK.into());
        }
        let is_redacted = before.ends_with('<') && after.starts_with('>');
        // Proxmox numbers its VMs from 100, so their ids look like an HTTP status.
        let is_vm_id =
            before == " " && follows_vm && token.starts_with(|c: char| c.is_ascii_digit());
        if is_redacted || is_vm_id || (!is_labelled && is_quoted_name(before, token, after)) {
            words.push(NAME.into());
        } else {
            push_token(token.trim_matches(['.', '-']), &mut words);
        }
        if token.ends_with('.') {
            words.push(BREAK.into());
        }
        rest = after;
    }
    words
}

/// Whether the text between two tokens separates clauses. The colon in `host:443` or `aws:///id` does not.
fn ends_clause(between: &str) -> bool {
    between.len() > 1 && between.contains([':', ',', ';'])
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
