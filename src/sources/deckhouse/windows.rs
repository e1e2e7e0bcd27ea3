//! The times at which Deckhouse may disrupt a node.

use chrono::{Datelike, NaiveTime};

use super::node_group::Window;
use crate::time::Time;

/// Returns None if every version of Deckhouse allows a disruption now. Otherwise it returns notes on the windows, if any.
pub fn why_closed(windows: &[Window], now: Time) -> Option<Vec<String>> {
    let mut notes = Vec::new();
    for window in windows {
        let [Ok(from), Ok(to)] =
            [&window.from, &window.to].map(|time| NaiveTime::parse_from_str(time, "%H:%M"))
        else {
            continue;
        };
        let is_today = window.days.is_empty() || window.days.contains(&now.weekday().to_string());
        if is_today && (from..=to).contains(&now.time()) {
            return None;
        }
        if from > to {
            let times = format!("{}-{}", window.from, window.to);
            notes.push(format!("The window {times} ends before it starts. Up to Deckhouse 1.76 it never opens, and in later releases it lasts past midnight."));
        }
    }
    (!windows.is_empty()).then_some(notes)
}

pub fn describe(windows: &[Window]) -> String {
    let descriptions = windows.iter().map(|Window { from, to, days }| {
        format!("{} {from}-{to}", days.join(",")).trim().to_owned()
    });
    descriptions.collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_friday_at_nine() {
        let now = "2026-12-25T09:00:00Z".parse().unwrap();
        for (from, to, days, notes) in [
            ("8:00", "09:00", "", None),
            ("08:00", "10:00", "Fri", None),
            ("08:00", "10:00", "Sat", Some(0)),
            ("22:00", "10:00", "", Some(1)),
        ] {
            let window = Window {
                from: from.into(),
                to: to.into(),
                days: days.split_terminator(',').map(String::from).collect(),
            };
            assert_eq!(
                why_closed(&[window], now).map(|notes| notes.len()),
                notes,
                "{from}-{to} {days}"
            );
        }
    }
}
