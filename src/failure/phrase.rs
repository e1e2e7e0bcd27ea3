//! The notation of a phrase, and how one phrase matches the words of a message.
//!
//! | Notation | Matches |
//! |---|---|
//! | `a\|b` | either word |
//! | `<term>` | any wording that `terms.rs` lists for the term |
//! | `a?` | the word, or nothing |
//! | `_` | a name |
//! | `:` | the end of a clause |
//! | `..` | up to 8 words of the same clause |
//! | `...` | up to 16 words of any clauses |
//!
//! Up to two names may stand before any word, so `subnet not found` matches "subnet e9b7k2 not found". Every step looks
//! at a bounded number of words, so the time to try a phrase does not depend on the message's length.

use super::terms::TERMS;
use super::words::{BREAK, NAME};

const MAX_CLAUSE_GAP: usize = 8;
const MAX_GAP: usize = 16;
const MAX_NAMES: usize = 2;

/// A run of words that must appear one after another, with a space between them. It may be empty.
type Wording = &'static str;

enum Step {
    OneOf(Box<[Wording]>),
    ClauseGap,
    Gap,
}

pub struct Phrase(Box<[Step]>);

impl Phrase {
    pub fn new(notation: &'static str) -> Self {
        Self(notation.split(' ').map(Step::new).collect())
    }

    /// Returns the words with which a match can start.
    pub fn first_words(&self) -> Vec<&'static str> {
        let Some(Step::OneOf(wordings)) = self.0.first() else {
            return Vec::new();
        };
        let mut words: Vec<_> = wordings
            .iter()
            .filter_map(|wording| wording.split_ascii_whitespace().next())
            .collect();
        words.sort_unstable();
        words.dedup();
        words
    }

    pub fn starts(&self, words: &[String]) -> bool {
        follow(&self.0, words)
    }
}

impl Step {
    fn new(notation: &'static str) -> Self {
        match notation {
            ".." => Self::ClauseGap,
            "..." => Self::Gap,
            _ => {
                let choices = notation.trim_end_matches('?').split('|');
                let nothing = notation.ends_with('?').then_some("");
                Self::OneOf(choices.flat_map(wordings).chain(nothing).collect())
            }
        }
    }
}

fn wordings(choice: &'static str) -> Vec<Wording> {
    match TERMS.iter().find(|term| term.0 == choice) {
        Some((_, list)) => list.to_vec(),
        None => vec![choice],
    }
}

fn follow(steps: &[Step], words: &[String]) -> bool {
    match steps {
        [] => true,
        [Step::Gap, rest @ ..] => skips(words, MAX_GAP, |_| true).any(|words| follow(rest, words)),
        [Step::ClauseGap, rest @ ..] => {
            skips(words, MAX_CLAUSE_GAP, |word| word != BREAK).any(|words| follow(rest, words))
        }
        [Step::OneOf(wordings), rest @ ..] => {
            skips(words, MAX_NAMES, |word| word == NAME).any(|words| {
                let mut tails = wordings.iter().filter_map(|wording| after(wording, words));
                tails.any(|tail| follow(rest, tail))
            })
        }
    }
}

/// Returns the words that follow the wording, if the words start with it.
fn after<'a>(wording: &str, mut words: &'a [String]) -> Option<&'a [String]> {
    for expected in wording.split_ascii_whitespace() {
        words = words.split_first().filter(|(word, _)| *word == expected)?.1;
    }
    Some(words)
}

/// Yields the words as they are, and then without each of up to `limit` leading words that may be skipped.
fn skips(
    words: &[String],
    limit: usize,
    may_skip: fn(&str) -> bool,
) -> impl Iterator<Item = &[String]> {
    std::iter::successors(Some(words), move |words| {
        let (first, rest) = words.split_first()?;
        may_skip(first).then_some(rest)
    })
    .take(limit + 1)
}
