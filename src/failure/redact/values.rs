//! Finds where a value ends, and distinguishes a credential from the words of a sentence.

use std::ops::Range;

/// Words that appear in a value's position but only describe the value, as in `token: expired`.
const NOT_VALUES: &str = "a access an bad cannot could denied empty eof error expired failed false forbidden \
    incorrect invalid is it missing must nil no none not null object permission redacted refused rejected required \
    revoked sensitive should string the this timeout too true unable unauthenticated unauthorized undefined \
    unexpected unknown unset value was wrong yes";

/// Returns the range inside the quoted string at the start of `text`. The quotes may be escaped, as in nested JSON.
pub fn quoted(text: &str) -> Option<Range<usize>> {
    let backslashes = text.len() - text.trim_start_matches('\\').len();
    let opening = match &text.as_bytes()[backslashes..] {
        // Inside a single-quoted string, YAML doubles each single quote.
        [b'\'', b'\'', next, ..] if next.is_ascii_alphanumeric() => "''",
        [b'"' | b'\'' | b'`', ..] => &text[..=backslashes],
        _ if text.starts_with("&quot;") => "&quot;",
        _ if text.starts_with("%22") => "%22",
        _ => return None,
    };
    let line = first_line(&text[opening.len()..]);
    for (position, _) in line.match_indices(opening) {
        let before = &line[..position];
        let is_escaped = (before.len() - before.trim_end_matches('\\').len()) % 2 == 1;
        let is_apostrophe =
            opening == "'" && line[position + 1..].starts_with(char::is_alphanumeric);
        if !is_escaped && !is_apostrophe {
            return Some(opening.len()..opening.len() + position);
        }
    }
    // There is no closing quote, because the controller truncated its message.
    Some(opening.len()..opening.len() + line.len())
}

pub fn first_line(text: &str) -> &str {
    &text[..text.find(['\n', '\r']).unwrap_or(text.len())]
}

/// Returns the unquoted value at the start of `text`. A password may contain punctuation, so punctuation ends the value
/// only where it looks like a separator: `a&b` is one value, but `a&b=c` ends after `a`.
pub fn unquoted(text: &str) -> &str {
    let mut open_brackets = 0_usize;
    let mut end = text.len();
    for (position, character) in text.char_indices() {
        let rest = &text[position + character.len_utf8()..];
        let goes_on = rest.starts_with(char::is_alphanumeric);
        let ends_value = match character {
            '(' | '[' | '{' => {
                open_brackets += 1;
                false
            }
            ')' | ']' | '}' if open_brackets > 0 => {
                open_brackets -= 1;
                false
            }
            ')' | ']' | '}' | '"' | '\'' | '`' => !goes_on,
            '&' | ';' | ',' => {
                !goes_on && !rest.starts_with(['!', '#', '$', '*', '@']) || starts_with_key(rest)
            }
            '\\' => rest.starts_with(['n', 'r', '"', '\\']),
            '<' => rest.starts_with('/'),
            '%' => rest.strip_prefix("26").is_some_and(starts_with_key),
            _ => character.is_whitespace(),
        };
        if ends_value {
            end = position;
            break;
        }
    }
    text[..end].trim_end_matches([':', '.'])
}

fn starts_with_key(text: &str) -> bool {
    let rest = text.trim_start_matches(is_key_character);
    rest.len() < text.len() && (rest.starts_with(['=', ':']) || rest.starts_with("%3D"))
}

pub fn is_key_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

/// Whether the value is absent, is already masked, or only says where the secret is kept.
pub fn holds_nothing(value: &str) -> bool {
    let word = value.trim_matches(|character: char| !character.is_alphanumeric());
    let is_file = [
        "/etc/", "/var/", "/run/", "/root/", "/home/", "/tmp/", "/opt/", "~/", "./",
    ]
    .iter()
    .any(|folder| value.starts_with(folder));
    let is_placeholder = value.starts_with('<') && value.ends_with('>') && value.len() < 12;
    let is_reference = is_placeholder || value.starts_with("${") || value.starts_with("arn:");
    word.is_empty()
        || is_file
        || is_reference
        || NOT_VALUES
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether the value could be part of an error's own words: `refused`, `AccessDenied`, `401` or a URL.
pub fn reads_as_prose(value: &str) -> bool {
    let is_status_code = value.len() == 3 && value.bytes().all(|byte| byte.is_ascii_digit());
    if is_status_code || value.contains("://") {
        return true;
    }
    let value = value.trim_matches(['(', ')', '[', ']']);
    let is_word_character =
        |character: char| character.is_alphabetic() || "-_./'".contains(character);
    value.chars().all(is_word_character) && !looks_random(value)
}

/// Whether the value has a long run of letters and digits that is not made of words.
pub fn looks_random(value: &str) -> bool {
    const SHORTEST: usize = 12;
    const LONGEST_WORD: usize = 20;
    for run in value.split(|character: char| !character.is_ascii_alphanumeric()) {
        if run.len() < SHORTEST {
            continue;
        }
        let words = super::keys::words_of(run);
        if run.contains(|character: char| character.is_ascii_digit())
            || words.len() * 4 > run.len()
            || words.iter().any(|word| word.len() > LONGEST_WORD)
        {
            return true;
        }
    }
    false
}

/// Whether the value is written like the name of a Kubernetes object: `cloud-login` or `kube-system/login`.
pub fn looks_like_name(value: &str) -> bool {
    let is_name_character = |character: char| {
        character.is_ascii_lowercase() || character.is_ascii_digit() || "-./".contains(character)
    };
    value.chars().all(is_name_character) && value.contains(['-', '/']) && !looks_random(value)
}

/// Whether the value is one word of letters and digits that is not a name, a path or an address.
pub fn looks_like_password(value: &str) -> bool {
    let is_mixed = value.contains(char::is_alphabetic) && value.contains(char::is_numeric);
    let is_id = value.contains('-') && !value.contains(char::is_uppercase);
    is_mixed && value.len() >= 7 && !is_id && !value.contains([' ', '/', ':', '\\'])
}
