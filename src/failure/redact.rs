//! Masks what looks like a credential. Controllers copy whole command lines and requests into their errors.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// In each, the first group is kept and the rest of the match is masked.
const PATTERNS: [&str; 10] = [
    r#"(?i)(--[a-z-]*(?:token|password|certificate-key|client-secret)(?:=|[ \t]+)["']?)[^\s"'-][^\s"']*"#,
    r#"(?i)((?:token|password|passwd|[_-]secret|(?:secret|access|api|private)[_-]?key|signature|[?&]sig)(?:=| = )["']?)[^\s"'&,;]+"#,
    r#"(?i)((?:token|password|adminpass|[_-]secret|(?:secret|api)[_-]?key)\\?"\s*:\s*\\?")[^"\\]+"#,
    // As Python prints a dict.
    r"(?i)((?:token|password|adminpass|[_-]secret|(?:secret|api)[_-]?key)':\s*').+?(?<after>'[,}]|'$|$)",
    // As Go prints a struct.
    r#"(\b[A-Za-z]*(?:Password|ClientSecret|SecretKey|CredentialSecret):"?)[^\s"},]+"#,
    r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(?<after>-----END|$)",
    r"(?i)((?:authorization|x-auth-token|x-subject-token):\s*\[?(?:(?:bearer|basic|api-key|token|oauth)\s+)?|bearer\s+(?:token[ :=]+)?)[A-Za-z0-9._~+/=*-]{8,}",
    // A user's name may have an `@`, and a password a `/`. Digits alone before a `/` are a port.
    r"(://[^\s/:\[]*:)(?:[^\s/]+|[0-9]*[^\s/0-9][^\s/]*/\S*)(?<after>@)",
    // A kubeadm bootstrap token, and a JSON Web Token.
    r"((?i:token)\W{1,3})[a-z0-9]{6}\.[a-z0-9]{16}\b",
    r"()\beyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+\.[A-Za-z0-9_-]*",
];

/// Most texts have none of these, and are spared compiling the patterns.
const HINTS: [&str; 11] = [
    "token",
    "passw",
    "secret",
    "key",
    "signature",
    "authorization:",
    "bearer",
    "@",
    "eyj",
    "sig=",
    "adminpass",
];

static RULES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    PATTERNS
        .iter()
        .filter_map(|pattern| regex::RegexBuilder::new(pattern).build().ok())
        .collect()
});

pub fn redact(text: &str) -> Cow<'_, str> {
    let lower_case = text.to_ascii_lowercase();
    let mut text = Cow::Borrowed(text);
    if !HINTS.iter().any(|hint| lower_case.contains(hint)) {
        return text;
    }
    for rule in RULES.iter() {
        if let Cow::Owned(masked) = rule.replace_all(&text, "${1}***${after}") {
            text = Cow::Owned(masked);
        }
    }
    text
}

pub fn redact_in_place(text: &mut String) {
    if let Cow::Owned(masked) = redact(text) {
        *text = masked;
    }
}

/// Masks every message in a document. Other fields are names and settings, which must stay as they are.
pub fn redact_messages(document: &mut serde_json::Value) {
    use serde_json::Value::{Array, Object, String};
    match document {
        Array(entries) => {
            for entry in entries {
                redact_messages(entry);
            }
        }
        Object(members) => {
            for (key, value) in members {
                let is_message = ["essage", "description", "eason", "error", "note", "status"]
                    .iter()
                    .any(|ending| key.ends_with(ending));
                match value {
                    String(text) if is_message => redact_in_place(text),
                    other => redact_messages(other),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked_and_masking_again_changes_nothing() {
        assert_eq!(RULES.len(), PATTERNS.len());
        for (text, expected) in [
            (
                "kubeadm join 10.0.0.1:6443 --token abcdef.0123456789abcdef --v=2",
                "kubeadm join 10.0.0.1:6443 --token *** --v=2",
            ),
            (
                "join --certificate-key=f00d failed",
                "join --certificate-key=*** failed",
            ),
            (
                "with token \"abcdef.0123456789abcdef\"",
                "with token \"***\"",
            ),
            (
                "Authorization: Bearer s3cr3t-v4lue",
                "Authorization: Bearer ***",
            ),
            (
                "https://admin@vsphere.local:pw@vc.example/sdk",
                "https://admin@vsphere.local:***@vc.example/sdk",
            ),
            ("https://user:p/w@host/path", "https://user:***@host/path"),
            ("GET /blob?sv=1&sig=abc", "GET /blob?sv=1&sig=***"),
            (
                "map[X-Auth-Token:[gAAAAABl0123]]",
                "map[X-Auth-Token:[***]]",
            ),
            (
                "Authorization: Api-Key AQVN01234567",
                "Authorization: Api-Key ***",
            ),
            ("aws_secret_access_key = abc", "aws_secret_access_key = ***"),
            (
                "{'adminPass': 'it's me', 'id': 1}",
                "{'adminPass': '***', 'id': 1}",
            ),
            ("{Username:a Password:pw}", "{Username:a Password:***}"),
            (
                "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA",
                "-----BEGIN RSA PRIVATE KEY-----***-----END RSA",
            ),
            ("sent bearer 0123456789abcdef", "sent bearer ***"),
            (
                "Post https://admin:p@ss@vc.example/sdk: EOF",
                "Post https://admin:***@vc.example/sdk: EOF",
            ),
            (
                "GET /v1?access_token=abc&x=1",
                "GET /v1?access_token=***&x=1",
            ),
            ("OS_PASSWORD='hunter2' refused", "OS_PASSWORD='***' refused"),
            (
                r#"body {"password": "two words"}"#,
                r#"body {"password": "***"}"#,
            ),
            (
                "got eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0.c2ln back",
                "got *** back",
            ),
        ] {
            assert_eq!(redact(text), expected);
            assert_eq!(redact(expected), expected);
        }
    }

    #[test]
    fn ordinary_words_stay() {
        for text in [
            "the token has expired",
            "invalid bearer token",
            "secret \"a\" not found",
            "wrong password for user@example.com",
            "key=value",
            "pull https://registry.example:443/image@sha256:00",
            "InvalidPassword: it is too short",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
