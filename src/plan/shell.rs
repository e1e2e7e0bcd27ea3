//! Quotes values for shell commands, so that the shell never interprets them.

use crate::text::steers_terminal;

/// Replaces each `{}` in `template` with the next value, quoted. The template itself must not come from the input.
pub fn command(template: &str, values: &[&str]) -> String {
    let mut values = values.iter();
    let mut command = String::new();
    for literal in template.split("{}") {
        command += literal;
        if let Some(value) = values.next() {
            command += &word(value);
        }
    }
    command
}

/// Returns a call of a program or a shell function, with all its arguments quoted.
pub fn call(function: &str, arguments: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut command = function.to_owned();
    for argument in arguments {
        command.push(' ');
        command += &word(argument.as_ref());
    }
    command
}

/// Formats each flag as ` FLAG 'VALUE'`, and leaves out the flags whose value is empty.
pub fn flags(flags: &[(&str, &str)]) -> String {
    let mut text = String::new();
    for (flag, value) in flags {
        if !value.is_empty() {
            text += &format!(" {flag} {}", word(value));
        }
    }
    text
}

/// Returns an assignment that sets `variable` to `lines`, separated by newlines.
pub fn assign_lines(variable: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut lines = lines.into_iter().peekable();
    if lines.peek().is_none() {
        return format!("{variable}=");
    }
    format!("{variable}=$({})", call(r"printf '%s\n'", lines))
}

/// Quotes `text` as one word. People read a script before they run it, so a character that could hide or reorder a line
/// on their screen is written in octal.
pub fn word(text: &str) -> String {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'\'';
    if text.bytes().all(is_plain) {
        return ["'", text, "'"].concat();
    }
    let mut word = String::from("'");
    for character in text.chars() {
        match character {
            '\'' => word += r"'\''",
            // A command substitution would drop a newline, so we use a variable that `prelude.sh` sets.
            '\n' => word += r#"'"$newline"'"#,
            _ if steers_terminal(character) => {
                word += r#"'"$(printf '"#;
                for byte in character.to_string().bytes() {
                    word += &format!(r"\{byte:03o}");
                }
                word += r#"')"'"#;
            }
            _ => word.push(character),
        }
    }
    word + "'"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_holds_no_raw_control_or_bidirectional_character() {
        for (text, expected) in [
            ("", "''"),
            ("it's $x", r"'it'\''s $x'"),
            ("a\nb", r#"'a'"$newline"'b'"#),
            ("\x1b[2J", r#"''"$(printf '\033')"'[2J'"#),
            ("a\u{202e}", r#"'a'"$(printf '\342\200\256')"''"#),
        ] {
            assert_eq!(word(text), expected);
        }
    }

    #[test]
    fn a_value_is_never_taken_for_a_placeholder() {
        assert_eq!(command("mv {} {}", &["{}", "b"]), "mv '{}' 'b'");
    }
}
