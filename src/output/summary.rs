//! The episodes with which `diff` opens, as text and as Markdown.

use super::markdown::escaped;
use crate::live::summary::{Episode, Happening};
use crate::text::{counted, cut, printable};
use crate::time;

const MAX_CAUSE_BYTES: usize = 400;

pub fn text(episodes: &[Episode]) -> String {
    let lines = episodes.iter().map(|episode| {
        let lines: Vec<_> = lines_of(episode)
            .iter()
            .map(|line| printable(line).into_owned())
            .collect();
        lines.join("\n  ") + "\n"
    });
    lines.collect()
}

pub fn markdown(episodes: &[Episode]) -> String {
    let items = episodes.iter().map(|episode| {
        let lines: Vec<_> = lines_of(episode).iter().map(|line| escaped(line)).collect();
        format!("- {}\n", lines.join("\n  - "))
    });
    items.collect()
}

/// The first line is the headline.
fn lines_of(episode: &Episode) -> Vec<String> {
    let Episode {
        group,
        from,
        to,
        at_least,
        what,
    } = episode;
    let start = time::format(*from) + if *at_least { " or earlier" } else { "" };
    let when = match to {
        Some(to) => {
            let bound = if *at_least { "at least " } else { "" };
            format!(
                "from {start} to {} ({bound}{})",
                time::format(*to),
                time::age(*from, *to)
            )
        }
        None => format!("since {start}, and not over"),
    };
    match what {
        Happening::Rollout {
            done,
            total,
            routine,
        } => {
            let kind = if *routine {
                "a routine rollout"
            } else {
                "a rollout"
            };
            vec![format!(
                "{group}: {kind} {when}; {done} of {} updated",
                counted(total.unsigned_abs() as usize, "node")
            )]
        }
        Happening::Incident(incident) => {
            let mut lines = vec![format!("{group}: {} {when}", incident.codes.join(", "))];
            lines.extend(
                incident
                    .causes
                    .iter()
                    .map(|cause| format!("Cause: {}", cut(cause, MAX_CAUSE_BYTES))),
            );
            lines.extend(incident.worst.map(|worst| {
                format!(
                    "Worst point: {} of {} Ready, at {}",
                    worst.ready,
                    counted(worst.of.unsigned_abs() as usize, "node"),
                    time::format(worst.time)
                )
            }));
            lines
        }
    }
}
