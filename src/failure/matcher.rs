//! Matches a message against the table of rules, in time that is linear in the message's length.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::rules::RULES;
use super::words::words;
use super::{Class, PLACEHOLDER};

/// The most words that `..` in a phrase can match.
const MAX_GAP: usize = 9;

/// The position of a phrase's rule in the table, and the rest of the phrase after its first word.
type Tail = (usize, &'static str);

static BY_FIRST_WORD: LazyLock<HashMap<&str, Vec<Tail>>> = LazyLock::new(|| {
    let mut index: HashMap<_, Vec<_>> = HashMap::new();
    for (rank, (_, phrases)) in RULES.iter().enumerate() {
        for phrase in *phrases {
            let (first, tail) = split_first(phrase);
            for word in first.split('|') {
                index.entry(word).or_default().push((rank, tail));
            }
        }
    }
    index
});

pub fn classify(message: &str) -> Class {
    if super::unwrapped(message) == PLACEHOLDER {
        return Class::Placeholder;
    }
    let words = words(message);
    let ranks = words.iter().enumerate().flat_map(|(position, word)| {
        let tails = BY_FIRST_WORD.get(word.as_str()).into_iter().flatten();
        let following = &words[position + 1..];
        tails
            .filter(move |(_, tail)| begins_with(following, tail))
            .map(|(rank, _)| *rank)
    });
    ranks
        .min()
        .and_then(|rank| RULES.get(rank))
        .map_or(Class::Unknown, |rule| rule.0)
}

fn begins_with(words: &[String], phrase: &str) -> bool {
    match (split_first(phrase), words) {
        (("", _), _) => true,
        (("..", tail), _) => {
            (0..words.len().min(MAX_GAP + 1)).any(|gap| begins_with(&words[gap..], tail))
        }
        ((choices, tail), [word, rest @ ..]) => {
            choices.split('|').any(|choice| choice == word) && begins_with(rest, tail)
        }
        (_, []) => false,
    }
}

fn split_first(phrase: &str) -> (&str, &str) {
    phrase.split_once(' ').unwrap_or((phrase, ""))
}
