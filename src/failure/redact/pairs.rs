//! The general rule: the value of any key that names a secret is masked, in any common syntax.

use std::ops::Range;

use super::keys::{SecretKey, secret_key};
use super::values::{
    first_line, holds_nothing, is_key_character, looks_like_name, looks_like_password,
    looks_random, quoted, reads_as_prose, unquoted,
};

use crate::text::cut;

const LOOK_AHEAD: usize = 512;

/// How a key is joined to what follows it.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// `key=value`, `"key": value`, `key:value`, `--key value` or `<key>value`. These forms never occur in prose.
    Assignment,
    /// `key: value`, which is YAML, but also how Go wraps an error: `cannot get token: connection refused`.
    Colon,
    /// `key value`, which is usually part of a sentence.
    Space,
}

/// Text that can come between a key and its value, and only gives the value's type or format.
const WRAPPERS: [&str; 17] = [
    "[]string{",
    "Some(",
    "[",
    "Bearer ",
    "Basic ",
    "Token ",
    "Api-Key ",
    "ApiKey ",
    "OAuth ",
    "Negotiate ",
    "NTLM ",
    "Digest ",
    "SharedKey ",
    "AWS4-HMAC-SHA256 ",
    "|\n",
    "|-\n",
    ">-\n",
];

/// Returns the ranges of `text` that contain the value of a secret key.
pub fn secret_values(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut position = 0;
    while let Some(offset) = text[position..].find(is_key_character) {
        let (before, rest) = text.split_at(position + offset);
        let after = rest.trim_start_matches(is_key_character);
        let key = &rest[..rest.len() - after.len()];
        position = text.len() - after.len();
        let Some(kind) = secret_key(key) else {
            continue;
        };
        if kind == SecretKey::Password || kind == SecretKey::Token {
            for nearby in quoted_nearby(after) {
                found.push(position + nearby.start..position + nearby.end);
            }
        }
        // Check a short prefix first. That rules out most keys, and keeps the search linear.
        if value_of(before, key, kind, cut(after, LOOK_AHEAD)).is_some()
            && let Some(value) = value_of(before, key, kind, after)
        {
            found.push(position + value.start..position + value.end);
            position += value.end;
        }
    }
    found
}

/// Finds the quoted strings that mix letters and digits, shortly after a secret key and before the next key. This
/// catches syntaxes that we do not know, such as `'password' is invalid: "hunter2"`.
fn quoted_nearby(after: &str) -> Vec<Range<usize>> {
    const REACH: usize = 120;
    let mut found = Vec::new();
    let mut position = after.len() - after.trim_start_matches(['\\', '"', '\'']).len();
    let near = cut(after, REACH);
    while let Some(offset) = near.get(position..).and_then(|rest| rest.find(['"', '\''])) {
        let between = &near[position..position + offset];
        let start = position + offset;
        let Some(inside) = quoted(cut(&after[start..], LOOK_AHEAD)) else {
            break;
        };
        let value = &after[start..][inside.clone()];
        let following = after[start + inside.end..].trim_start_matches(['"', '\'', ' ']);
        let has_other_key =
            between.trim_start_matches([' ', '=']).contains('=') && !between.contains("value");
        if has_other_key || following.starts_with(':') || between.contains(" for ") {
            break;
        }
        if looks_like_password(value) {
            found.push(start + inside.start..start + inside.end);
        }
        position = start + inside.end + 1;
    }
    found
}

/// Returns the range of `after` that must be masked, if there is one.
fn value_of(before: &str, key: &str, kind: SecretKey, after: &str) -> Option<Range<usize>> {
    // `secrets/db-password: not found` and `arn:aws:secretsmanager:a:1:secret:name` are paths of objects.
    let is_in_path =
        before.ends_with('/') && key.contains('-') || before.ends_with(':') && key == "secret";
    let ends_sentence = key.ends_with('.') && separate_value(after).is_none();
    if is_in_path && after.starts_with(':') || ends_sentence {
        return None;
    }
    let (joint, rest) = joint(before, key, after)?;
    let rest = without_wrappers(rest);
    let start = after.len() - rest.len();

    let (range, is_quoted) = match quoted(rest) {
        Some(range) => (range, true),
        None => (0..unquoted_length(before, key, rest), false),
    };
    let pair = Pair {
        before,
        key,
        kind,
        joint,
        value: &rest[range.clone()],
        is_quoted,
        following: &rest[range.end..],
    };
    pair.is_secret()
        .then_some(start + range.start..start + range.end)
}

fn joint<'a>(before: &str, key: &str, after: &'a str) -> Option<(Joint, &'a str)> {
    let closed = after.trim_start_matches(['\\', '"', '\'', ']']);
    let closed = closed.strip_prefix("&quot;").unwrap_or(closed);
    let closed = closed.strip_prefix("%22").unwrap_or(closed);
    let is_key_quoted = after.starts_with(['\\', '"', '\'']) && before.ends_with(['"', '\'']);
    if let Some(value) = separate_value(closed) {
        return Some((Joint::Assignment, value));
    }
    let spaced = closed.trim_start_matches([' ', '\t']);
    for operator in ["=>", ":=", "->", "=", "%3D", "%3d", "%3A"] {
        if let Some(value) = spaced.strip_prefix(operator) {
            // In `PASSWORD= failed`, the value is empty.
            let is_spaced = spaced.len() < closed.len() || operator.len() > 1;
            let value = if is_spaced {
                value.trim_start_matches(' ')
            } else {
                value
            };
            return Some((Joint::Assignment, value));
        }
    }
    if let Some(value) = spaced.strip_prefix(':') {
        let trimmed = value.trim_start_matches([' ', '\t']);
        if trimmed.len() == value.len() || is_key_quoted && !starts_sentence(trimmed) {
            return Some((Joint::Assignment, trimmed));
        }
        // In `{User:admin Password: Port:443}`, the value is empty.
        let is_next_field = trimmed.starts_with(char::is_uppercase)
            && trimmed
                .split_once(|character: char| !character.is_alphabetic())
                .is_some_and(|(name, _)| trimmed[name.len()..].starts_with(':'));
        return (!is_next_field).then_some((Joint::Colon, trimmed));
    }
    if let Some(value) = element_text(before, after) {
        return Some((Joint::Assignment, value));
    }
    // A command line as a list: `["--password", "value"]`.
    let in_list = closed.strip_prefix(',').filter(|_| is_key_quoted);
    if key.starts_with('-') && (in_list.is_some() || spaced.len() < closed.len()) {
        let value = in_list.unwrap_or(spaced).trim_start_matches(' ');
        let is_next_flag = value.trim_start_matches(['"', '\'']).starts_with('-');
        let is_mentioned = before.ends_with("flag ") || before.ends_with("option ");
        let joint = if is_mentioned {
            Joint::Space
        } else {
            Joint::Assignment
        };
        return (!is_next_flag).then_some((joint, value));
    }
    if let Some(value) = in_list.filter(|_| before.trim_end_matches(['"', '\'']).ends_with('(')) {
        return Some((Joint::Assignment, value.trim_start_matches(' ')));
    }
    if spaced.len() == closed.len() {
        return None;
    }
    let value = ["is ", "was ", "of ", "to "]
        .iter()
        .find_map(|word| spaced.strip_prefix(word));
    Some((Joint::Space, value.unwrap_or(spaced)))
}

/// Returns the text from the value on in `<password>value</password>`. The tag may have a namespace and attributes.
fn element_text<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let before = match before.strip_suffix(':') {
        Some(namespace) => namespace.trim_end_matches(is_key_character),
        None => before,
    };
    if !before.ends_with('<') {
        return None;
    }
    let attributes = after.find(['<', '>'])?;
    after[attributes..].strip_prefix('>')
}

fn starts_sentence(text: &str) -> bool {
    quoted(text).is_none() && reads_as_prose(unquoted(text))
}

/// Returns the text from the value on in `{"name": "OS_PASSWORD", "value": "..."}` or `{"password": {"value": "..."}}`.
fn separate_value(text: &str) -> Option<&str> {
    let is_filler = |character: char| character.is_whitespace() || "\\\"',:{".contains(character);
    let rest = text.trim_start_matches(is_filler);
    let rest = rest.strip_prefix("value").or(rest.strip_prefix("Value"))?;
    let value = rest
        .trim_start_matches(['\\', '"', '\''])
        .strip_prefix([':', '='])?;
    Some(value.trim_start_matches(' '))
}

fn without_wrappers(mut text: &str) -> &str {
    for wrapper in WRAPPERS {
        if let Some((start, rest)) = text.split_at_checked(wrapper.len())
            && start.eq_ignore_ascii_case(wrapper)
        {
            text = rest.trim_start_matches(' ');
        }
    }
    // Python writes `u'text'` and `b'bytes'`.
    match text.strip_prefix(['u', 'b']) {
        Some(rest) if rest.starts_with(['\'', '"']) => rest,
        _ => text,
    }
}

/// Returns the length of the unquoted value at the start of `text`. Some formats allow spaces in such a value.
fn unquoted_length(before: &str, key: &str, text: &str) -> usize {
    let line = first_line(text);
    let is_line_of_file = before.trim_end_matches(' ').ends_with('\n') && line.len() < text.len();
    if is_line_of_file {
        return line.trim_end().len();
    }
    if before.ends_with(';')
        && let Some((value, _)) = line.split_once(';')
        && !value.contains(['"', '\'', ':'])
    {
        return value.len();
    }
    let mut length = unquoted(text).len();
    // A `Cookie` header contains several values: `a=1; b=2`.
    while key.eq_ignore_ascii_case("cookie")
        && let Some(next) = text[length..].strip_prefix("; ").map(unquoted)
        && next.contains('=')
    {
        length += "; ".len() + next.len();
    }
    length
}

struct Pair<'a> {
    before: &'a str,
    key: &'a str,
    kind: SecretKey,
    joint: Joint,
    value: &'a str,
    is_quoted: bool,
    following: &'a str,
}

impl Pair<'_> {
    fn is_secret(&self) -> bool {
        let value = self.value;
        // The keys inside a nested object are judged one by one.
        let is_object = !self.is_quoted
            && (value.starts_with(['{', '&'])
                || value.starts_with("map[")
                || value.ends_with('(')
                || value.starts_with("('"));
        if holds_nothing(value) || is_object {
            return false;
        }
        match self.kind {
            SecretKey::AnyKey if self.before.ends_with(['?', '&']) => return true,
            SecretKey::AnyKey => {
                return self.joint != Joint::Space && looks_random(value) && !value.contains('/');
            }
            SecretKey::SecretOrName if self.names_an_object() => return false,
            _ => {}
        }
        match self.joint {
            Joint::Assignment => true,
            Joint::Colon => self.is_quoted || !self.starts_cause(),
            Joint::Space if self.kind == SecretKey::Password => {
                self.is_quoted || value.len() >= 6 && !reads_as_prose(value)
            }
            Joint::Space => looks_random(value) && !value.contains(['/', ':']),
        }
    }

    fn names_an_object(&self) -> bool {
        let following = self.following.trim_start_matches(['\\', '"', '\'', ' ']);
        let is_name = looks_like_name(self.value);
        following.starts_with("not found")
            || is_name && (self.value.contains('/') || self.joint == Joint::Space)
    }

    /// Whether the word after a colon is the start of an error's cause, and not a value.
    fn starts_cause(&self) -> bool {
        let first_word = unquoted(self.value);
        let following = self.following;
        // `x509: ...` and `oauth2: ...` name the package that failed.
        let is_package = following.starts_with(": ") && first_word.len() <= 6;
        if is_package || first_word.contains("://") {
            return true;
        }
        if !reads_as_prose(first_word) {
            return false;
        }
        let is_error_code = self.key.starts_with(char::is_uppercase)
            && ["Invalid", "Expired", "Missing", "Bad", "No", "Incomplete"]
                .iter()
                .any(|word| self.key.contains(word));
        let is_one_word = self
            .key
            .chars()
            .skip(1)
            .all(|character| character.is_ascii_lowercase());
        let ends_phrase = self
            .before
            .trim_end_matches(' ')
            .ends_with(char::is_alphabetic)
            && self.before.ends_with(' ');
        let is_followed_by_word = following
            .strip_prefix(' ')
            .is_some_and(|next| next.starts_with(char::is_alphabetic));
        match self.kind {
            _ if is_error_code => true,
            SecretKey::Password => false,
            _ => is_one_word && (ends_phrase || is_followed_by_word),
        }
    }
}
