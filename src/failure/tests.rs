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

#[test]
fn every_phrase_is_made_of_words_that_a_message_can_have() {
    for phrase in rules::RULES.iter().flat_map(|rule| rule.1) {
        for word in phrase
            .split([' ', '|'])
            .filter(|word| !matches!(*word, ".." | "_"))
        {
            assert_eq!(words::words(word), [word], "in {phrase:?}");
        }
    }
}

#[test]
fn masking_leaves_every_sample_as_it_is() {
    for line in samples().lines() {
        assert_eq!(redact(line), line);
    }
}
