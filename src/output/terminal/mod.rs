//! Draws an explanation for a person. The styles are stripped on the way out unless there is a terminal.

mod group;
mod overview;
mod page;

use anstyle::Style;

pub use group::in_full;
pub use overview::overview;

use crate::explain::{Clock, Explanation, GroupView, Health};
use page::{Cell, DIM, GREEN, PLAIN, Page, RED, YELLOW};

const STORED_NOTE: &str = "* is the stored value: the input cannot confirm it.";

fn style_of(health: Health) -> Style {
    match health {
        Health::Error => RED,
        Health::Warning | Health::Unknown => YELLOW,
        Health::Healthy => GREEN,
    }
}

fn dateline(explanation: &Explanation) -> String {
    let origin = match explanation.time_source {
        Clock::Flag => "from --now",
        Clock::Collected => "when the snapshot was collected",
        Clock::Heartbeat => "the archive's newest node heartbeat",
        Clock::System => "this machine's clock",
    };
    format!("As of {} ({origin}).", explanation.time)
}

fn heading(page: &mut Page, group: &GroupView) {
    let kind = [group.source.name(), group.lifecycle.unwrap_or(group.r#type)].join(" ");
    page.text(
        style_of(group.health).bold(),
        &format!("{} ({})", group.name, kind.trim()),
    );
}

/// A computed count, or else the stored one marked as such.
fn count_cell(computed: Option<i64>, stored: Option<i64>) -> Cell {
    match (computed, stored) {
        (Some(count), _) => (count.to_string(), PLAIN),
        (None, Some(count)) => (format!("{count}*"), DIM),
        (None, None) => ("unknown".into(), DIM),
    }
}

fn titles(titles: &[&str]) -> Vec<Cell> {
    titles.iter().map(|&title| (title.into(), DIM)).collect()
}
