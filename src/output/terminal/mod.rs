//! Draws an explanation for a person. `console` removes the styles when the output is not a terminal.

mod clusters;
mod drain;
mod group;
mod node;
mod overview;
mod page;
mod pod;
mod rules;
mod screen;
mod short_names;

use anstyle::Style;

pub use clusters::clusters;
pub use drain::drain_answer;
pub use group::{bar, in_full};
pub use overview::overview;
pub use page::shorten;
pub use pod::pod_answer;
pub use rules::{class, rule, rule_list};
pub use screen::Screen;

use crate::explain::{Explanation, GroupView, TimeSource};
use crate::pipeline::Health;
use crate::time::{self, Time};
use page::{BOLD, Cell, DIM, GREEN, PLAIN, Page, RED, YELLOW, cell};

/// The width of the output for a pipe or a file.
pub const DEFAULT_WIDTH: usize = 100;
pub const MIN_WIDTH: usize = 40;

const CLUSTER_HEADING: &str = "About the input and the cluster";
const STORED_NOTE: &str = "* marks a value from the stored status, which the input cannot confirm.";

fn style_of(health: Health) -> Style {
    match health {
        Health::Error => RED,
        Health::Warning | Health::Unknown => YELLOW,
        Health::Accepted => PLAIN,
        Health::Healthy => GREEN,
    }
}

fn as_of(explanation: &Explanation) -> String {
    as_of_time(explanation.now, explanation.time_source)
}

fn as_of_time(now: Time, source: TimeSource) -> String {
    let origin = match source {
        TimeSource::Flag => "from --now",
        TimeSource::Collected => "when the snapshot was collected",
        TimeSource::Heartbeat => "the archive's newest node heartbeat",
        TimeSource::System => "this machine's clock",
    };
    format!("As of {} ({origin}).", time::format(now))
}

/// Ends an answer whose first line is its verdict, and so cannot name the cluster.
fn footer(page: &mut Page, cluster: Option<&str>, now: Time, source: TimeSource) {
    let cluster = cluster
        .map(|name| format!("Cluster {name}. "))
        .unwrap_or_default();
    page.paragraph(DIM, &(cluster + &as_of_time(now, source)));
}

/// Starts a report. Its first line names the cluster, if the snapshot does.
fn first_page(explanation: &Explanation, width: usize) -> Page {
    let mut page = Page::new(width);
    if let Some(name) = explanation.cluster {
        page.paragraph(BOLD, &format!("Cluster {name}"));
    }
    page
}

fn heading(page: &mut Page, group: &GroupView, prefix: &str) {
    let mut kind = format!(
        "{} {}",
        group.source,
        group.lifecycle.unwrap_or(group.r#type)
    );
    if let Some(cluster) = group.cluster {
        kind += &format!(" of cluster {cluster}");
    }
    if let Some(namespace) = group.namespace.filter(|namespace| !namespace.is_empty()) {
        kind += &format!(", in namespace {namespace}");
    }
    page.paragraph(
        style_of(group.health).bold(),
        &format!("{prefix}{} ({})", group.name, kind.trim()),
    );
}

/// Shows the computed count, or else the stored count with a star.
fn count_cell(computed: Option<i64>, stored: Option<i64>) -> Cell {
    match (computed, stored) {
        (Some(count), _) => cell(count.to_string(), PLAIN),
        (None, Some(count)) => cell(format!("{count}*"), DIM),
        (None, None) => cell("unknown", DIM),
    }
}

fn titles(titles: &[&str]) -> Vec<Cell> {
    titles.iter().map(|&title| cell(title, DIM)).collect()
}
