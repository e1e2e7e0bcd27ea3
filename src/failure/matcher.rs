//! Finds the strongest signs in a message, in time that is linear in the message's length.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::phrase::Phrase;
use super::rules::{Rank, TABLE};
use super::words::{without_dumps, words};
use super::{Class, PLACEHOLDER};

/// The position of a rank in the table, and the class that a code or phrase of that rank points to.
type Sign = (usize, Class);

#[derive(Default)]
struct Index {
    codes: HashMap<&'static str, Sign>,
    phrases: Vec<(Phrase, Sign)>,
    by_first_word: HashMap<&'static str, Vec<usize>>,
}

static INDEX: LazyLock<Index> = LazyLock::new(Index::new);

pub fn classify(message: &str) -> Class {
    if super::unwrapped(message) == PLACEHOLDER {
        return Class::Placeholder;
    }
    let text = without_dumps(message);
    let words = words(text);
    let signs: Vec<Sign> = INDEX
        .codes_in(text)
        .chain(INDEX.phrases_in(&words))
        .collect();
    let Some(&(strongest, class)) = signs.iter().min() else {
        return Class::Unknown;
    };
    let is_disputed = signs
        .iter()
        .any(|sign| sign.0 == strongest && sign.1 != class);
    if is_disputed { Class::Unknown } else { class }
}

impl Index {
    fn new() -> Self {
        let mut index = Self::default();
        for (position, rank) in TABLE.iter().enumerate() {
            let (Rank::Codes(rules) | Rank::Phrases(rules)) = rank;
            for (class, entries) in *rules {
                for entry in *entries {
                    match rank {
                        Rank::Codes(_) => _ = index.codes.insert(entry, (position, *class)),
                        Rank::Phrases(_) => index.add(Phrase::new(entry), (position, *class)),
                    }
                }
            }
        }
        index
    }

    fn add(&mut self, phrase: Phrase, sign: Sign) {
        for word in phrase.first_words() {
            self.by_first_word
                .entry(word)
                .or_default()
                .push(self.phrases.len());
        }
        self.phrases.push((phrase, sign));
    }

    fn codes_in(&self, text: &str) -> impl Iterator<Item = Sign> {
        text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.' | '-' | '/'))
            .filter_map(|token| self.code(token))
    }

    /// Looks up the first dotted part of a token that is a code, alone or with the next part. So
    /// `Client.InvalidKMSKey.InvalidState` has the code `InvalidKMSKey`.
    fn code(&self, token: &str) -> Option<Sign> {
        let mut rest = token;
        loop {
            let mut ends = rest.match_indices('.').map(|dot| dot.0);
            let one = ends.next().unwrap_or(rest.len());
            let two = ends.next().unwrap_or(rest.len());
            if let Some(sign) = [two, one]
                .iter()
                .find_map(|end| self.codes.get(&rest[..*end]))
            {
                return Some(*sign);
            }
            rest = rest.get(one + 1..)?;
        }
    }

    fn phrases_in(&self, words: &[String]) -> impl Iterator<Item = Sign> {
        words.iter().enumerate().flat_map(move |(position, word)| {
            let candidates = self.by_first_word.get(word.as_str()).into_iter().flatten();
            candidates
                .filter_map(|number| self.phrases.get(*number))
                .filter(move |(phrase, _)| phrase.starts(&words[position..]))
                .map(|(_, sign)| *sign)
        })
    }
}
