//! The rules of every part of the program, in one list.

use crate::enrichers::ENRICHERS;
use crate::model::Rule;
use crate::rules;
use crate::sources::SOURCES;

/// Returns every rule that the pipeline can report, sorted by code.
pub fn all_rules() -> Vec<&'static Rule> {
    let mut all = rules::GENERAL.to_vec();
    all.extend(SOURCES.iter().flat_map(|source| source.rules()));
    all.extend(ENRICHERS.iter().flat_map(|enricher| enricher.rules()));
    all.sort_by_key(|rule| rule.code);
    all
}
