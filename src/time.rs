//! Parses and formats times. Nothing here reads the clock.

use std::fmt;

use chrono::{DateTime, Datelike, NaiveDateTime, SecondsFormat, TimeDelta, Utc};
use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};

use crate::text::counted;

pub type Time = DateTime<Utc>;

pub const MAX_CLOCK_DRIFT: TimeDelta = TimeDelta::minutes(5);

pub const EXPECTED: &str = "expected a time such as 2026-12-25T09:05:38Z";

/// A time in a document. Null, the empty string and Go's zero time all mean "none".
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp(Option<Time>);

impl Stamp {
    pub fn time(self) -> Option<Time> {
        self.0
    }

    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if text.is_empty() {
            return Ok(Self(None));
        }
        // Older Heat versions and hand-written YAML leave out the time zone. Such a time is UTC.
        let time = DateTime::parse_from_rfc3339(text)
            .or_else(|_| text.parse())
            .map(|time| time.to_utc())
            .or_else(|_| {
                text.replacen(' ', "T", 1)
                    .parse::<NaiveDateTime>()
                    .map(|time| time.and_utc())
            })
            .map_err(|_| EXPECTED)?;
        Ok(Self((time.year() > 1).then_some(time)))
    }
}

impl<'de> Deserialize<'de> for Stamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Parser;
        impl Visitor<'_> for Parser {
            type Value = Stamp;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a time")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Stamp, E> {
                Stamp::parse(text).map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Parser)
    }
}

/// Whether a time is further in the future than clock drift can explain.
pub fn is_in_future(time: Time, now: Time) -> bool {
    time - now > MAX_CLOCK_DRIFT
}

pub fn is_overdue(since: Option<Time>, limit: TimeDelta, now: Time) -> bool {
    since.is_some_and(|since| now - since > limit)
}

/// An unknown time is neither within the limit nor overdue.
pub fn is_within(since: Option<Time>, limit: TimeDelta, now: Time) -> bool {
    since.is_some_and(|since| now - since <= limit)
}

pub fn parse_flag(text: &str) -> Result<Time, &'static str> {
    let time = DateTime::parse_from_rfc3339(text)
        .ok()
        .map(|time| time.to_utc());
    time.filter(|time| (0..=9999).contains(&time.year()))
        .ok_or(EXPECTED)
}

/// Parses a time that a person has typed. A date alone is the start of that day, and a time without a zone is UTC.
pub fn parse_date_or_time(text: &str) -> Result<Time, &'static str> {
    let text = text.replacen(' ', "T", 1);
    // A date has 10 characters, and a time without its seconds has 16.
    let whole = match (text.split_at_checked(10), text.split_at_checked(16)) {
        (Some((date, "")), _) => format!("{date}T00:00:00"),
        (_, Some((minute, zone))) if !zone.starts_with(':') => format!("{minute}:00{zone}"),
        _ => text,
    };
    let time = Stamp::parse(&whole).ok().and_then(Stamp::time);
    time.filter(|time| (1970..=9999).contains(&time.year()))
        .ok_or("expected a date such as 2027-01-05, or a time such as 2027-01-05T06:00:00Z")
}

/// Formats a time in whole seconds and in UTC, as Kubernetes does.
pub fn format(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Formats an age as kubectl does: `45s`, `12m`, `3h5m` or `9d`.
pub fn age(since: Time, now: Time) -> String {
    length(now - since)
}

/// Formats a length of time like an age.
pub fn length(length: TimeDelta) -> String {
    let seconds = length.num_seconds().max(0);
    let (minutes, hours) = (seconds / 60, seconds / 3600);
    match seconds {
        ..120 => format!("{seconds}s"),
        120..7200 => format!("{minutes}m"),
        7200..172_800 => format!("{hours}h{}m", minutes % 60),
        _ => format!("{}d", hours / 24),
    }
}

/// Spells a time limit out, as in `20 minutes`, in the largest unit that divides it.
pub fn spelled_out(limit: TimeDelta) -> String {
    let seconds = limit.num_seconds().unsigned_abs() as usize;
    for (length, unit) in [(86_400, "day"), (3600, "hour"), (60, "minute")] {
        if seconds > 0 && seconds.is_multiple_of(length) {
            return counted(seconds / length, unit);
        }
    }
    counted(seconds, "second")
}

/// Returns a phrase such as ` for 12m`, or an empty string if the start is unknown.
pub fn lasting(since: Option<Time>, now: Time) -> String {
    since
        .map(|since| format!(" for {}", age(since, now)))
        .unwrap_or_default()
}

pub fn serialize<S: Serializer>(time: &Option<Time>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(format).serialize(serializer)
}

pub fn serialize_known<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
    format(*time).serialize(serializer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_is_the_same_instant() {
        for text in [
            "2026-12-25T12:05:38+03:00",
            "2026-12-25T12:05:38+0300",
            "2026-12-25 09:05:38Z",
            "2026-12-25 09:05:38.25",
        ] {
            assert_eq!(
                Stamp::parse(text).unwrap().0.map(format).unwrap(),
                "2026-12-25T09:05:38Z"
            );
        }
    }

    #[test]
    fn gos_zero_time_is_no_time() {
        assert_eq!(Stamp::parse("0001-01-01T00:00:00Z"), Ok(Stamp(None)));
    }
}
