//! What makes two failures the same failure.

use super::class::Class;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    pub class: Class,
    /// The failure's text, without the words that differ between two machines that failed for one reason.
    pub pattern: String,
}

impl Cause {
    /// A word is taken for an id if it has a digit, or if it is the name of the object that failed.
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
