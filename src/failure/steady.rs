//! Shortens a message to a text that stays the same while the problem lasts, for a metric's label and an alert.

use std::sync::LazyLock;

use regex::Regex;

use super::redact::redact;
use crate::text::{head_and_tail, printable};

/// The characters that end a word, apart from white space.
const SEPARATORS: &str = "\"'`,;:=/()[]{}<>?&@";
/// Any other word that ends with a digit is taken for an object's name.
const TERMS: [&str; 7] = ["ec2", "http2", "ipv4", "ipv6", "oauth2", "s3", "x509"];
/// The word after one of these is a name that is part of the cause, even if it has digits.
const NAMED_THINGS: [&str; 3] = ["zone", "poddisruptionbudget", "taint"];
const STATUS_WORDS: [&str; 6] = ["code", "error", "got", "http", "status", "statuscode"];
/// Kubernetes ends a generated name with five of these characters.
const SUFFIX_CHARACTERS: &str = "bcdfghjklmnpqrstvwxz2456789";
const LONGEST_WORD: usize = 60;

static AGE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r" for (?:at least )?(?:[0-9.]+[smhd])+\b|(?:, )?(?:[0-9]+[smhd])+ ago:?").ok()
});
/// A command would no longer be safe to paste once its names are replaced.
static CLAUSE_WITH_COMMAND: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r";[^;]*`[^`]*`.*$").ok());
static ZONE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^[a-z]+(?:-[a-z]+)+-?[0-9]-?[a-f]$").ok());
static RUN_OF_IDS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?:\bN[:/])*\*(?:[ ,:/]*\*|[:/]N\b)*").ok());

/// Masks credentials, drops ages, and puts `N` in place of a number and `*` in place of an id or a generated name.
pub fn steady(message: &str) -> String {
    let masked = redact(message);
    let line = Vec::from_iter(masked.split_whitespace()).join(" ");
    let line = replace_all(&CLAUSE_WITH_COMMAND, &replace_all(&AGE, &line, ""), "");

    let is_separator = |character| character == ' ' || SEPARATORS.contains(character);
    let (mut text, mut previous) = (String::new(), "");
    for piece in line.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator).trim_end_matches('.');
        text += if !may_change(word, previous) {
            word
        } else if word.replacen('.', "", 1).parse::<u32>().is_ok() {
            "N"
        } else {
            "*"
        };
        text += &piece[word.len()..];
        if !word.is_empty() {
            previous = word;
        }
    }
    let text = replace_all(&RUN_OF_IDS, &text, "*");
    head_and_tail(&printable(text.trim()))
}

fn replace_all(pattern: &Option<Regex>, text: &str, replacement: &str) -> String {
    match pattern {
        Some(pattern) => pattern.replace_all(text, replacement).into_owned(),
        None => text.into(),
    }
}

/// Whether the word may differ between two reports of the same problem. `previous` is the word before it.
fn may_change(word: &str, previous: &str) -> bool {
    let is_one_of =
        |list: &[&str], word: &str| list.iter().any(|own| own.eq_ignore_ascii_case(word));
    let is_http_status =
        matches!(word.parse(), Ok(400..600_u16)) && is_one_of(&STATUS_WORDS, previous);
    let is_error_code = word.parse::<u8>().is_ok() && is_one_of(&["code", "xid"], previous);
    let is_zone = ZONE.as_ref().is_some_and(|zone| zone.is_match(word));
    if is_http_status
        || is_error_code
        || is_zone
        || is_one_of(&TERMS, word)
        || is_one_of(&NAMED_THINGS, previous)
    {
        return false;
    }
    if has_generated_suffix(word) || word.is_ascii() && word.len() > LONGEST_WORD {
        return true;
    }
    word.contains(|character: char| character.is_ascii_digit()) && !is_term_with_digits(word)
}

fn has_generated_suffix(word: &str) -> bool {
    word.rsplit_once('-').is_some_and(|(_, suffix)| {
        suffix.len() == 5
            && suffix
                .chars()
                .all(|character| SUFFIX_CHARACTERS.contains(character))
    })
}

/// Returns true for an instance type such as `p4d.24xlarge`, or a quota such as `N2_CPUS`.
fn is_term_with_digits(word: &str) -> bool {
    let is_letter = |character: char| character.is_ascii_alphabetic();
    word.starts_with(is_letter)
        && word.ends_with(is_letter)
        && !word.contains('-')
        && word.chars().filter(char::is_ascii_digit).count() <= 3
        && (word.contains(['.', '_']) || word.len() <= 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_stays_and_what_changes_goes() {
        for (message, expected) in [
            (
                "Quota exceeded for cores: Requested 4, but already used 40 of 40 cores",
                "Quota exceeded for cores: Requested N, but already used N of N cores",
            ),
            (
                "Quota 'N2_CPUS' exceeded.  Limit: 24.0 in region europe-west1.",
                "Quota 'N2_CPUS' exceeded. Limit: N in region *.",
            ),
            (
                "no p4d.24xlarge capacity in zone us-east-1a (request id: 0a1b2c3d-ffff-4abc)",
                "no p4d.24xlarge capacity in zone us-east-1a (request id: *)",
            ),
            (
                "ec2:RunInstances failed, status code: 403, at 2026-12-25T09:05:38Z",
                "ec2:RunInstances failed, status code: 403, at *",
            ),
            (
                "5m ago: pods shop/cart-bxzvq, shop/db-0 have waited for 2h5m",
                "pods shop/*, shop/* have waited",
            ),
            (
                "dial tcp 10.0.0.7:6443: i/o timeout",
                "dial tcp *: i/o timeout",
            ),
            ("nodes n1, n2, ab3cdeff are\n\tgone", "nodes * are gone"),
            ("login failed, password=canary", "login failed, password=*"),
            ("\x1b[2Jквота исчерпана", r"\u{1b}[* исчерпана"),
            (
                "Xid 79 in us-east-1a, exit code 137",
                "Xid 79 in us-east-1a, exit code 137",
            ),
            (
                "listing is forbidden; run `kubectl get machines.cluster.x-k8s.io`",
                "listing is forbidden",
            ),
            ("", ""),
        ] {
            assert_eq!(steady(message), expected);
        }
    }

    #[test]
    fn a_long_message_keeps_its_end() {
        let short = steady(&format!(
            "{}the disk is full",
            "wrapped error: ".repeat(500)
        ));
        assert!(
            short.len() <= 260 && short.ends_with("the disk is full"),
            "{short}"
        );
    }
}
