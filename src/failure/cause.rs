//! Decides whether two failures have the same cause.

use super::class::Class;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    pub class: Class,
    /// The failure's text, without the words that differ between two machines that failed for one reason.
    pub pattern: String,
}

impl Cause {
    /// Replaces ids in the text with `*`. A word counts as an id if it has a digit, or is the failed object's name.
    pub fn new(class: Class, text: &str, object_name: &str) -> Self {
        let is_id = |word: &str| {
            word.contains(|c: char| c.is_ascii_digit())
                || word.trim_matches(|c: char| !c.is_alphanumeric()) == object_name
        };
        let words: Vec<&str> = text
            .split_whitespace()
            .map(|word| if is_id(word) { "*" } else { word })
            .collect();
        Self {
            class,
            pattern: words.join(" "),
        }
    }
}
