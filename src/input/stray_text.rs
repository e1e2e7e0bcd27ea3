//! Explains the syntax error of a file that has other text before its document, such as a login banner or a prompt.

use super::sniff;

/// The first words of the YAML that kubectl and similar clients print.
const YAML_STARTS: [&str; 6] = [
    "apiVersion:",
    "kind:",
    "items:",
    "metadata:",
    "- apiVersion:",
    "---",
];

/// Returns which lines to remove, if `start`, the beginning of a file that could not be read, has such text.
/// `is_yaml` says whether some lines make sense as YAML, and so may be the start of a document after all.
pub fn before_document(start: &[u8], is_yaml: fn(&[u8]) -> bool) -> Option<String> {
    let (mut first, mut last, mut offset) = (None, 0, 0);
    for (number, line) in (1..).zip(start.split_inclusive(|&byte| byte == b'\n')) {
        let is_json = starts_json(line);
        if is_json
            || YAML_STARTS
                .iter()
                .any(|word| line.starts_with(word.as_bytes()))
        {
            let first = first?;
            if !is_json && is_yaml(&start[..offset]) {
                return None;
            }
            return Some(match first == last {
                true => format!("line {first} is not part of the document; remove it"),
                false => {
                    format!("lines {first} to {last} are not part of the document; remove them")
                }
            });
        }
        let text = line.trim_ascii();
        if first.is_none() && (text.starts_with(b"{") || text == b"[") {
            return None;
        }
        if first.is_none() && line.starts_with(b"[") && memchr::memchr(b'{', line).is_some() {
            return Some(format!(
                "line {number} starts with text that is not part of the document; remove that text"
            ));
        }
        if !text.is_empty() && !text.starts_with(b"#") && !sniff::is_noise(line) {
            first = first.or(Some(number));
            last = number;
        }
        offset += line.len();
    }
    None
}

fn starts_json(line: &[u8]) -> bool {
    match line {
        [b'{', ..] => true,
        [b'[', rest @ ..] => !rest.first().is_some_and(u8::is_ascii_alphabetic),
        _ => false,
    }
}
