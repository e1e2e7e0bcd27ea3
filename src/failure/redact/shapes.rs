//! Finds the credentials that have no key in front of them, by their own shape or by their position.

use std::ops::Range;
use std::sync::OnceLock;

use regex::Regex;

struct Shape {
    /// The pattern is compiled and run only if the text, in lower case, contains one of these strings.
    hints: &'static [&'static str],
    /// A regular expression. Whichever capture group matches is the secret.
    pattern: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

const fn shape(hints: &'static [&'static str], pattern: &'static str) -> Shape {
    Shape {
        hints,
        pattern,
        compiled: OnceLock::new(),
    }
}

static SHAPES: [Shape; 14] = [
    shape(
        &["private key"],
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(.+?)(?:-----END|$)",
    ),
    // The password in a URL. The user name may contain `@`, and the password `/`. A number before a `/` is a port.
    shape(
        &["@"],
        r#"://[^\s/:\["]*:([^\s/"]+|[0-9]*[^\s/0-9"][^\s/"]*/[^\s"]*)@"#,
    ),
    // A token in place of a URL's user name. A short word, such as `git`, is a real user name.
    shape(
        &["@"],
        r#"https?://([^\s/:@"]{5,})(?::x-oauth-basic|:)?@[^\s/:@"]+(?::[0-9]+)?(?:[\s/"']|:\s|$)"#,
    ),
    // A URL without a scheme, as govc accepts. The key is required, so that `user:alice@example.com` is not masked.
    shape(
        &["@"],
        r#"(?i:url|uri|dsn)["']? ?[=:] ?["']?[^\s/:"']+:([^\s/"']+)@"#,
    ),
    // The address of a database, as Go's MySQL driver writes it.
    shape(&["@tcp("], r"[^\s:]+:(\S+)@tcp\("),
    shape(
        &["-u", "--proxy-user", "--creds"],
        r#"(?:\s|["'])(?:-[A-Za-z]*[uU]|--user|--proxy-user|--creds)(?:["'],)?[ =]?(?:"[^\s":]+:([^"]+)"|'[^\s':]+:([^']+)'|[^\s"':/]+:([^\s"'/][^\s"']*))"#,
    ),
    // The programs whose `-p` or `-P` takes a password.
    shape(
        &["sshpass", "mysql", "login", "ipmitool", "redis-cli"],
        r#"(?:(?:sshpass|login)\b[^\n|;]{0,200}?[\s"']-p(?:["'],)? ?|mysql\w*\b[^\n|;]{0,200}?\s-p|ipmitool\b[^\n|;]{0,200}?\s-P ?|redis-cli\b[^\n|;]{0,200}?\s-a )(?:"([^"]+)"|'([^']+)'|([^\s"']+))"#,
    ),
    shape(
        &["chpasswd", "-stdin"],
        r#"echo (?:-n )?["']?(?:[a-z_][\w-]*:)?([^|\n]{1,200}?)["']? ?(?:\||\n\+)[^|\n]{0,200}(?:chpasswd|-stdin)"#,
    ),
    shape(
        &["bearer ", "basic "],
        r"(?i:bearer|basic) +([A-Za-z._~+/-]*[0-9=][A-Za-z0-9._~+/=-]{7,}|[A-Za-z0-9._~+/-]{7,}[0-9=][A-Za-z0-9._~+/=-]*)",
    ),
    // A JSON Web Token.
    shape(
        &["eyj"],
        r"\b(eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+\.[A-Za-z0-9_-]*)",
    ),
    // A kubeadm bootstrap token.
    shape(
        &["token", "kubeadm", "join"],
        r"(?:^|[^\w.-])([a-z0-9]{6}\.[a-z0-9]{16})(?:$|[^\w.-]|\.\s)",
    ),
    // Tokens that have a well-known prefix, which their issuers add for secret scanners.
    shape(
        &[
            "ghp_",
            "gho_",
            "ghs_",
            "github_pat_",
            "glpat-",
            "xox",
            "aiza",
            "ya29.",
            "gaaaaa",
            "hvs.",
            "dop_v1_",
            "aqvn",
            "y0_",
            "t1.",
            "::server:",
            "sha256~",
            "tskey-",
        ],
        r"\b((?:gh[pos]_|github_pat_|glpat-|xox[abps]-|AIza|ya29\.|gAAAAA|hvs\.|dop_v1_|AQVN|y0_|t1\.|K10[0-9a-f]+::server:|sha256~|tskey-)[A-Za-z0-9_.=-]{15,}[A-Za-z0-9_=-])",
    ),
    // Whoever knows the address of a webhook may call it.
    shape(
        &["hooks"],
        r"(?:hooks\.slack\.com/services|/api/webhooks)/([A-Za-z0-9/_-]{20,})",
    ),
    // A password's hash, as in /etc/shadow.
    shape(
        &["$1$", "$2", "$5$", "$6$", "$y$"],
        r"(\$(?:[156y]|2[aby])\$[A-Za-z0-9./$=]{12,})",
    ),
];

pub fn secrets(text: &str) -> Vec<Range<usize>> {
    let lower_case = text.to_ascii_lowercase();
    let mut secrets = Vec::new();
    for shape in &SHAPES {
        if !shape.hints.iter().any(|hint| lower_case.contains(hint)) {
            continue;
        }
        let Some(regex) = shape
            .compiled
            .get_or_init(|| Regex::new(shape.pattern).ok())
        else {
            continue;
        };
        for groups in regex.captures_iter(text) {
            secrets.extend(groups.iter().skip(1).flatten().map(|group| group.range()));
        }
    }
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        for shape in &SHAPES {
            Regex::new(shape.pattern).unwrap();
        }
    }
}
