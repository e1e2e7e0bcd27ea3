//! A rollout's progress in words, for `explain` and `watch`.

use chrono::TimeDelta;

use crate::rules::rollout_pace::Rollout;
use crate::text::counted;
use crate::time::{self, Time};

const MAX_STEPS: usize = 3;

/// Returns a phrase such as `2 of 5 nodes done, 10m each, ends in about 26m (09:31 UTC)`.
pub fn progress(rollout: &Rollout, now: Time) -> String {
    let mut text = format!(
        "{} of {} done",
        rollout.done,
        counted(rollout.total.unsigned_abs() as usize, "node")
    );
    let Some(estimate) = rollout.estimate else {
        return text + ", no estimate yet";
    };
    text += &format!(
        ", {} each",
        time::length(TimeDelta::seconds(estimate.seconds_per_node))
    );
    match estimate.expected_end {
        Some(end) => {
            text + &format!(
                ", ends in about {} ({} UTC)",
                time::age(now, end),
                end.format("%H:%M")
            )
        }

        None if rollout.is_held => text + ", and now blocked",
        None => text + ", but the current node takes longer",
    }
}

/// Returns a phrase such as `now: web-2 (Draining)`.
pub fn current(rollout: &Rollout) -> String {
    let steps = rollout.current.iter().take(MAX_STEPS);
    let mut words: Vec<String> = steps
        .map(|step| format!("{} ({})", step.name, step.stage))
        .collect();
    if words.is_empty() {
        return "now: no node is being updated".into();
    }
    if rollout.current.len() > MAX_STEPS {
        words.push(format!("and {} more", rollout.current.len() - MAX_STEPS));
    }
    format!("now: {}", words.join(", "))
}
