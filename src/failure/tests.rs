use super::rules::Rank;
use super::*;

fn samples() -> String {
    std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/testdata/failure-messages.tsv"
    ))
    .unwrap()
}

#[test]
fn each_sample_gets_its_class() {
    let samples = samples();
    let samples = samples.lines().map(|line| line.split_once('\t').unwrap());
    let judged = samples.map(|(class, message)| (class, classify(message).to_string(), message));
    let wrong: Vec<_> = judged.filter(|(class, found, _)| class != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_cause_at_the_end_of_a_long_text_is_found() {
    assert_eq!(
        classify(&format!(
            "{} Quota exceeded for cores",
            "retrying; ".repeat(2000)
        )),
        Class::Quota
    );
}

fn entries(of_codes: bool) -> impl Iterator<Item = &'static str> {
    let rules = rules::TABLE.iter().flat_map(move |rank| match rank {
        Rank::Codes(rules) if of_codes => *rules,
        Rank::Phrases(rules) if !of_codes => *rules,
        _ => &[],
    });
    rules.flat_map(|rule| rule.1).copied()
}

#[test]
fn every_phrase_is_made_of_words_that_a_message_can_have() {
    let wordings = terms::TERMS.iter().flat_map(|term| term.1).copied();
    let is_term = |word: &str| terms::TERMS.iter().any(|term| term.0 == word);
    for phrase in entries(false).chain(wordings) {
        for word in phrase
            .split([' ', '|'])
            .map(|word| word.trim_end_matches('?'))
            .filter(|word| !matches!(*word, ".." | "..." | "_" | ":") && !is_term(word))
        {
            assert_eq!(words::words(word), [word], "in {phrase:?}");
        }
    }
}

#[test]
fn every_phrase_starts_with_a_word_that_it_needs() {
    for phrase in entries(false) {
        let first = phrase.split(' ').next().unwrap();
        assert!(!first.ends_with(['?', '.']), "{phrase:?}");
    }
}

#[test]
fn every_code_is_listed_once_and_gives_a_class() {
    let mut seen = std::collections::HashSet::new();
    for code in entries(true) {
        assert!(seen.insert(code), "{code} is listed twice");
        assert!(classify(code).names_a_cause(), "{code}");
    }
}

#[test]
fn masking_leaves_every_sample_as_it_is() {
    for line in samples().lines() {
        assert_eq!(redact(line), line);
    }
}
