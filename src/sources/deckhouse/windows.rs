//! The times at which Deckhouse may disrupt a node.

use chrono::{Datelike, NaiveTime};

use super::node_group::Window;
use crate::time::Time;

/// Whether Deckhouse allows a disruption now. A window's `days` apply to the current day, also after midnight.
pub fn allow_disruption(windows: &[Window], now: Time) -> bool {
    windows.is_empty() || windows.iter().any(|window| is_open(window, now))
}

fn is_open(window: &Window, now: Time) -> bool {
    let Some((from, to)) = times(window) else {
        return false;
    };
    let is_today = window.days.is_empty() || window.days.contains(&now.weekday().to_string());
    let time = now.time();
    is_today
        && if from < to {
            (from..=to).contains(&time)
        } else {
            time >= from || time <= to
        }
}

fn times(window: &Window) -> Option<(NaiveTime, NaiveTime)> {
    let parse = |time| NaiveTime::parse_from_str(time, "%H:%M").ok();
    parse(&window.from).zip(parse(&window.to))
}

/// Returns a note on each window that older releases of Deckhouse never open.
pub fn notes(windows: &[Window]) -> Vec<String> {
    let overnight = windows
        .iter()
        .filter(|window| times(window).is_some_and(|(from, to)| from > to));
    overnight
        .map(|Window { from, to, .. }| format!("The window {from}-{to} lasts past midnight. Up to Deckhouse 1.76, such a window never opens."))
        .collect()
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
        for (from, to, days, expected) in [
            ("8:00", "09:00", "", true),
            ("08:00", "10:00", "Fri", true),
            ("08:00", "10:00", "Sat", false),
            ("22:00", "10:00", "", true),
            ("22:00", "10:00", "Thu", false),
            ("22:00", "06:00", "", false),
            ("22:00", "22:00", "", true),
        ] {
            let window = Window {
                from: from.into(),
                to: to.into(),
                days: days.split_terminator(',').map(String::from).collect(),
            };
            assert_eq!(
                allow_disruption(&[window], now),
                expected,
                "{from}-{to} {days}"
            );
        }
    }
}
