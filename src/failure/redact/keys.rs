//! Decides whether a key names a secret, however it is spelled: `client_secret`, `clientSecret` or `CLIENT-SECRET`.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SecretKey {
    /// A person may have chosen the value, so it may be an ordinary word.
    Password,
    /// A program generated the value.
    Token,
    /// The value may instead be the name of a Kubernetes Secret.
    SecretOrName,
    /// A plain `key`. Taints and labels have one too, so the value is masked only if it looks random.
    AnyKey,
}

const PASSWORD_ENDINGS: [&str; 7] = [
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "pwd",
    "pass",
    "community",
];
const TOKEN_ENDINGS: [&str; 15] = [
    "token",
    "secret",
    "secretid",
    "credential",
    "credentials",
    "creds",
    "authorization",
    "authenticator",
    "cookie",
    "signature",
    "session",
    "sessionid",
    "userdata",
    "customdata",
    "dockerconfigjson",
];
/// The words in the next two lists must match a whole word, because harmless words end in them too.
const PASSWORD_WORDS: [&str; 2] = ["pw", "pin"];
const TOKEN_WORDS: [&str; 8] = ["auth", "sig", "psk", "jwt", "sas", "pat", "otp", "ticket"];

/// Keys that look secret but are not. For example, EC2's ClientToken only keeps a request from being repeated.
const HARMLESS_KEYS: [&str; 3] = ["bypass", "chpasswd", "clienttoken"];
/// A key or token that follows one of these words is not a credential, as in `publicKey` or `nextPageToken`.
const HARMLESS_QUALIFIERS: [&str; 22] = [
    "public",
    "pub",
    "host",
    "topology",
    "label",
    "taint",
    "tag",
    "annotation",
    "partition",
    "cache",
    "object",
    "foreign",
    "duplicate",
    "sort",
    "routing",
    "idempotency",
    "page",
    "next",
    "continuation",
    "continue",
    "pull",
    "kms",
];
/// Trailing words that are ignored, so that `client-key-data` counts as `client-key`, and `secretValue` as `secret`.
const CONTAINER_WORDS: [&str; 9] = [
    "data", "value", "string", "hash", "base", "b", "pem", "json", "plain",
];

pub fn secret_key(key: &str) -> Option<SecretKey> {
    let mut words = words_of(key);
    if TOKEN_ENDINGS.contains(&words.concat().as_str()) && words.len() > 1 {
        return Some(SecretKey::Token);
    }
    while words.len() > 1
        && words
            .last()
            .is_some_and(|last| CONTAINER_WORDS.contains(&last.as_str()))
    {
        words.pop();
    }
    let (last, qualifiers) = words.split_last()?;
    let qualifier = qualifiers.last().map_or("", String::as_str);
    let joined = words.concat();
    let ends_with = |ending: &&str| joined.ends_with(ending);
    if HARMLESS_KEYS.contains(&joined.as_str()) {
        return None;
    }

    if PASSWORD_ENDINGS.iter().any(ends_with) || PASSWORD_WORDS.contains(&last.as_str()) {
        return Some(SecretKey::Password);
    }
    if HARMLESS_QUALIFIERS.contains(&qualifier) {
        return None;
    }
    match joined.as_str() {
        "secret" | "secrets" => return Some(SecretKey::SecretOrName),
        "key" | "keys" => return Some(SecretKey::AnyKey),
        _ => {}
    }
    let is_qualified_key = joined.ends_with("key") && last != "pubkey";
    let is_token = TOKEN_ENDINGS.iter().any(ends_with) || TOKEN_WORDS.contains(&last.as_str());
    (is_qualified_key || is_token).then_some(SecretKey::Token)
}

/// Splits a key into lower-case words, and drops its digits.
pub fn words_of(key: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in key.split(|character: char| !character.is_ascii_alphabetic()) {
        let mut start = 0;
        for (position, pair) in part.as_bytes().windows(2).enumerate() {
            if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
                words.push(part[start..=position].to_ascii_lowercase());
                start = position + 1;
            }
        }
        if !part.is_empty() {
            words.push(part[start..].to_ascii_lowercase());
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::SecretKey::{AnyKey, Password, SecretOrName, Token};
    use super::*;

    #[test]
    fn which_keys_name_a_secret() {
        for (key, expected) in [
            ("OS_PASSWORD", Some(Password)),
            ("PGPASSWORD", Some(Password)),
            ("ansible_ssh_pass", Some(Password)),
            ("clientSecret", Some(Token)),
            ("X-Auth-Token", Some(Token)),
            ("client-key-data", Some(Token)),
            ("AccountKey", Some(Token)),
            ("user_data", Some(Token)),
            ("Secret", Some(SecretOrName)),
            ("key", Some(AnyKey)),
            ("secretName", None),
            ("token-file", None),
            ("topologyKey", None),
            ("imagePullSecrets", None),
            ("nextPageToken", None),
            ("bypass", None),
            ("data", None),
        ] {
            assert_eq!(secret_key(key), expected, "{key}");
        }
    }
}
