//! Small helpers for text that people read.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// Returns at most the first `bytes` bytes of `text`, without splitting a character.
pub fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Cuts the middle out of a long error, because such a text often ends with its cause.
pub fn head_and_tail(text: &str) -> String {
    const HEAD: usize = 90;
    const TAIL: usize = 150;
    if text.len() <= HEAD + TAIL + 20 {
        return text.into();
    }
    format!(
        "{} … {}",
        cut(text, HEAD),
        &text[text.ceil_char_boundary(text.len() - TAIL)..]
    )
}

/// Formats names as `a, b, c and 2 more`. They are sorted, so that the text does not change between runs.
pub fn some_names<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    first_names(3, names)
}

/// Lists the first `limit` names in alphabetical order, and counts the rest.
pub fn first_names<'a>(limit: usize, names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<&str> = names.into_iter().collect();
    names.sort_unstable();
    match names.split_at_checked(limit) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// Returns the subject of a sentence about some of a group's nodes, such as `2 of 5 nodes`.
pub fn part_of_nodes(part: usize, total: usize) -> String {
    if total == 1 {
        return "The group's only node".into();
    }
    format!("{part} of {total} nodes")
}

/// Joins alternatives, as in `a, b or c`.
pub fn either(words: &[&str]) -> String {
    match words {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => words.concat(),
    }
}

/// Formats a count as `1 node` or `2 nodes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether a character could control a terminal or reorder a line.
pub fn steers_terminal(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes the characters that could control a terminal or reorder a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if steers_terminal(c) {
            escaped.extend(c.escape_default())
        } else {
            escaped.push(c)
        }
    }
    escaped.into()
}

/// Replaces each line break and each tab with a space.
pub fn one_line(text: &str) -> String {
    text.replace(['\n', '\t'], " ")
}

/// Returns the text as one word for a POSIX shell. It is quoted unless all its characters are harmless.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let harmless = |c: char| c.is_ascii_alphanumeric() || "-_./:=,".contains(c);
    if !text.is_empty() && text.chars().all(harmless) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

/// Converts text for use inside a Kubernetes name: letters become lower case, and anything else but a digit becomes a
/// hyphen.
pub fn name_part(text: &str, bytes: usize) -> String {
    let keep = |c: char| {
        if c.is_ascii_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            '-'
        }
    };
    text.chars().take(bytes).map(keep).collect()
}

/// Returns a hash of `parts` as sixteen hex digits. It is used in object names, so it must never change.
pub fn digest(parts: &[&str]) -> String {
    Sha256::digest(parts.join("\0"))
        .iter()
        .take(8)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Returns a hint such as `; did you mean worker?` if one of `known` is close to `typed`, or else an empty string.
pub fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = cut(typed, 256).to_lowercase();
    let distances = known
        .into_iter()
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name));
    match distances.min() {
        Some((distance, name)) if is_typo(distance, name) => {
            format!("; did you mean {name}?")
        }
        _ => String::new(),
    }
}

/// Returns the name that is closest to `typed`. People mistype a name, or type only a part of a long one.
pub fn nearest_name<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = cut(typed, 256).to_lowercase();
    let rank = |name: &str| {
        let name = cut(name, 512).to_lowercase();
        let edits = strsim::osa_distance(&typed, &name);
        (!is_typo(edits, &name), !name.contains(&typed), edits)
    };
    known.into_iter().min_by_key(|&name| (rank(name), name))
}

/// Like `suggestion`, but it names the nearest name even if that is not close.
pub fn nearest_hint<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let Some(name) = nearest_name(typed, known) else {
        return String::new();
    };
    non_empty(suggestion(typed, [name])).unwrap_or_else(|| format!("; the nearest name is {name}"))
}

fn is_typo(edits: usize, name: &str) -> bool {
    edits <= 2 && edits * 2 < name.len()
}

/// Whether `name` equals `pattern`, which may start or end with a `*` that stands for any text.
pub fn matches_pattern(pattern: &str, name: &str) -> bool {
    if let Some(ending) = pattern.strip_prefix('*') {
        return name.ends_with(ending);
    }
    match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    }
}

pub fn non_empty(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}

/// Chooses the form of a verb or a pronoun that agrees with a count, as in `agreeing(2, "is", "are")`.
pub fn agreeing<'a>(count: usize, singular: &'a str, plural: &'a str) -> &'a str {
    if count == 1 { singular } else { plural }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_sorted_and_stop_at_three() {
        assert_eq!(some_names(["c", "a", "b"]), "a, b, c");
        assert_eq!(some_names(["e", "d", "c", "a", "b"]), "a, b, c and 2 more");
    }

    #[test]
    fn terminal_escapes_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}я"), r"a\u{1b}[2J\n\u{202e}я");
    }
}
