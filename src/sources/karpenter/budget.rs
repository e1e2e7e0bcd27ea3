//! A NodePool's disruption budgets, which limit how many drifted nodes Karpenter replaces at a time.

use std::fmt;

use chrono::TimeDelta;
use croner::Cron;
use croner::parser::CronParser;
use serde::Deserialize;

use crate::apis::kubernetes::meta::duration;
use crate::apis::kubernetes::rolling_update::IntOrPercent;
use crate::decode::{DecodeError, Raw};
use crate::time::Time;

const DEFAULT: IntOrPercent = IntOrPercent::Percent(10);
/// The API server accepts no more budgets than this.
const MAX_BUDGETS: usize = 50;
/// Windows may overlap for ever, so the search for their end gives up after this many.
const MAX_WINDOWS: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WireBudget<'a> {
    #[serde(borrow)]
    nodes: Option<Raw<'a>>,
    reasons: Option<Vec<String>>,
    schedule: String,
    duration: String,
}

#[derive(Debug)]
pub struct Budget {
    /// The budget's position in `spec.disruption.budgets`.
    index: usize,
    nodes: IntOrPercent,
    /// None for a budget that always applies.
    window: Option<Window>,
}

#[derive(Debug)]
struct Window {
    starts: Cron,
    length: TimeDelta,
    /// The schedule and the duration as they were written.
    text: String,
}

impl Budget {
    /// Returns the budgets that apply to drift. An empty list of budgets sets no limit, but a missing list has a default.
    pub fn for_drift(wire: Option<Vec<WireBudget>>) -> Result<Vec<Self>, DecodeError> {
        let wire = wire.unwrap_or_else(|| vec![WireBudget::default()]);
        let mut budgets = Vec::new();
        for (index, budget) in wire.iter().enumerate().take(MAX_BUDGETS) {
            if budget
                .reasons
                .as_ref()
                .is_none_or(|reasons| reasons.iter().any(|reason| reason == "Drifted"))
            {
                let parsed = Self::parse(index, budget);
                budgets.push(
                    parsed.map_err(|error| {
                        error.under(&format!("spec.disruption.budgets[{index}]"))
                    })?,
                );
            }
        }
        Ok(budgets)
    }

    fn parse(index: usize, wire: &WireBudget) -> Result<Self, DecodeError> {
        let mut window = None;
        if !wire.schedule.is_empty() {
            // Karpenter's parser accepts `0/6` for `0-23/6`.
            let parser = CronParser::builder().sloppy_ranges(true).build();
            let starts = parser.parse(&wire.schedule.replace("@midnight", "@daily"));
            let starts =
                starts.map_err(|_| DecodeError::new("schedule", "expected a cron schedule"))?;
            // Karpenter takes a schedule that never comes, such as February 31, for one that is always active.
            if starts.find_next_occurrence(&Time::UNIX_EPOCH, true).is_ok() {
                window = Some(Window {
                    starts,
                    length: duration(&wire.duration, "duration")?.unwrap_or_default(),
                    text: format!("schedule: {:?}, duration: {}", wire.schedule, wire.duration),
                });
            }
        }
        let nodes = IntOrPercent::parse(wire.nodes, "nodes")?.unwrap_or(DEFAULT);
        Ok(Self {
            index,
            nodes,
            window,
        })
    }

    pub fn allowed_of(&self, nodes: u32) -> u32 {
        self.nodes.rounded_up(nodes)
    }

    fn applies_at(&self, time: Time) -> bool {
        self.window
            .as_ref()
            .is_none_or(|window| window.end_after(time).is_some())
    }
}

impl Window {
    /// Returns when the window that includes `time` ends, or None if none does.
    fn end_after(&self, time: Time) -> Option<Time> {
        let start = self.starts.find_previous_occurrence(&time, true).ok()?;
        start
            .checked_add_signed(self.length)
            .filter(|&end| end > time)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "spec.disruption.budgets[{}] has nodes: {}",
            self.index, self.nodes
        )?;
        match &self.window {
            Some(window) => write!(f, ", {}", window.text),
            None => Ok(()),
        }
    }
}

/// Returns the strictest budget that allows no further disruption at `time`, while `unavailable` of `nodes` count
/// against it.
pub fn used_up(budgets: &[Budget], nodes: u32, unavailable: u32, time: Time) -> Option<&Budget> {
    budgets
        .iter()
        .filter(|budget| budget.allowed_of(nodes) <= unavailable && budget.applies_at(time))
        .min_by_key(|budget| (budget.window.is_some(), budget.allowed_of(nodes)))
}

/// Returns when no budget is used up any more, or None if their schedules never bring that about.
pub fn opens_at(budgets: &[Budget], nodes: u32, unavailable: u32, now: Time) -> Option<Time> {
    let mut time = now;
    for _ in 0..MAX_WINDOWS {
        match used_up(budgets, nodes, unavailable, time) {
            Some(budget) => time = budget.window.as_ref()?.end_after(time)?,
            None => return Some(time),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::{Dialect, Json};
    use crate::time;

    fn parse(json: &str) -> Result<Vec<Budget>, DecodeError> {
        Budget::for_drift(Json::new(json.as_bytes(), Dialect::Json).parse().unwrap())
    }

    #[test]
    fn a_budget_holds_drift_until_its_windows_end() {
        // This is a Thursday.
        let now = time::parse_flag("2026-01-15T12:00:00Z").unwrap();
        let closed = |schedule: &str, duration: &str| {
            format!(r#"{{"nodes": "0", "schedule": "{schedule}", "duration": "{duration}"}}"#)
        };
        let office_hours = closed("0 9 * * mon-fri", "8h");
        for (budgets, unavailable, expected) in [
            ("null".into(), 1, "open"),
            ("null".into(), 2, "never"),
            ("[]".into(), 11, "open"),
            (
                r#"[{"nodes": "0", "reasons": ["Empty"]}]"#.into(),
                0,
                "open",
            ),
            (
                r#"[{"nodes": "50%"}, {"nodes": 0, "reasons": ["Drifted"]}]"#.into(),
                0,
                "never",
            ),
            (format!("[{office_hours}]"), 0, "2026-01-15T17:00:00Z"),
            (
                format!("[{office_hours}, {}]", closed("30 16 * * *", "1h0m0s")),
                0,
                "2026-01-15T17:30:00Z",
            ),
            (
                format!("[{}]", closed("0 12 * * *", "10m")),
                0,
                "2026-01-15T12:10:00Z",
            ),
            (format!("[{}]", closed("0 9 * * *", "3h")), 0, "open"),
            (format!("[{}]", closed("0 0 * * 6,0", "24h")), 0, "open"),
            (
                format!("[{}]", closed("0 0 1 * 4", "13h")),
                0,
                "2026-01-15T13:00:00Z",
            ),
            (format!("[{}]", closed("@midnight", "24h")), 0, "never"),
            (
                format!("[{}]", closed("0 0/6 * * *", "1h")),
                0,
                "2026-01-15T13:00:00Z",
            ),
            (format!("[{}]", closed("0 0 31 2 *", "1h")), 0, "never"),
        ] {
            let outcome = match opens_at(&parse(&budgets).unwrap(), 11, unavailable, now) {
                Some(time) if time == now => "open".into(),
                Some(time) => time::format(time),
                None => "never".into(),
            };
            assert_eq!(outcome, expected, "{budgets}");
        }
    }

    #[test]
    fn an_error_names_the_budget_and_its_field() {
        let error = parse(r#"[{}, {"schedule": "at night", "duration": "1h"}]"#).unwrap_err();
        assert_eq!(
            error.to_string(),
            "spec.disruption.budgets[1].schedule: expected a cron schedule"
        );
    }
}
