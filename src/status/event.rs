//! What to announce about a group. We keep no state, so the Event's name is what prevents repeats.

use crate::failure::{Failure, PLACEHOLDER};
use crate::group::Group;
use crate::text::{cut, digest, name_part};

/// The API server rejects a longer note.
const MAX_NOTE_BYTES: usize = 1024;
/// A failure that keeps recurring gets one Event in this many seconds.
const PERIOD: i64 = 300;

pub struct Notice {
    pub name: String,
    pub note: String,
    pub is_warning: bool,
}

pub fn notice(group: &Group, cause: Option<&Failure>) -> Option<Notice> {
    let note = crate::text::non_empty(super::complaints(group, cause, " "))?;
    // An Event refers to its object by uid, so a group kept in a ConfigMap waits until that exists.
    let in_map = group
        .status_map
        .map(|map| &map.uid)
        .filter(|uid| !uid.is_empty());
    let uid = group.node_group.map(|spec| &spec.uid).or(in_map)?;
    Some(Notice {
        name: format!(
            "ng-{}-{}",
            name_part(&group.name, 233),
            fingerprint(uid, cause, &note)
        ),
        note: cut(&note, MAX_NOTE_BYTES).into(),
        is_warning: note != PLACEHOLDER,
    })
}

/// This must never change, or an upgrade would repeat every Event. That is why it has a masking of its own.
fn fingerprint(uid: &str, cause: Option<&Failure>, note: &str) -> String {
    let period = cause
        .and_then(|cause| cause.time)
        .map(|time| time.timestamp().div_euclid(PERIOD).to_string());
    let anonymous = without_name(note, cause.map_or("", |cause| &cause.name));
    let words: Vec<_> = anonymous
        .split_whitespace()
        .filter(|word| !word.contains(|c: char| c.is_ascii_digit()))
        .collect();
    digest(&[uid, &period.unwrap_or_default(), &words.join(" ")])
}

/// Only where the name stands whole: a machine called `a` must not take letters out of other words.
fn without_name(note: &str, name: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for (start, found) in note.match_indices(name) {
        let end = start + found.len();
        if !note[..start].ends_with(char::is_alphanumeric)
            && !note[end..].starts_with(char::is_alphanumeric)
        {
            kept += &note[from..start];
            from = end;
        }
    }
    kept + &note[from..]
}
