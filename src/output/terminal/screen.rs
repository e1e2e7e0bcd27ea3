//! The screen of `watch`. Its first lines show the cluster, the age of the data and the rollouts, whatever else fits.

use std::collections::VecDeque;

use chrono::TimeDelta;

use super::group::in_full;
use super::overview::overview;
use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, cell, shorten, shorten_middle};
use crate::explain::Explanation;
use crate::output::rollout;
use crate::text::printable;
use crate::time::{self, Time};

const KEYS: &str = "q quits";
const MAX_ROLLOUTS: usize = 3;
const MAX_LOG_LINES: usize = 6;
const NAME_WIDTH: usize = 16;

#[derive(Default)]
pub struct Screen {
    pub cluster: Option<String>,
    /// Since when the picture is stale, and why.
    pub stale: Option<(Time, String)>,
    /// The last state of the cluster, as it was drawn.
    picture: String,
    /// The width that the picture was drawn for.
    pub width: usize,
    log: VecDeque<String>,
}

impl Screen {
    /// If the user has selected one group, it is shown in full instead of the overview.
    pub fn show(&mut self, mut explanation: Explanation, has_selection: bool, width: usize) {
        let mut page = Page::new(width);
        // The first lines have the cluster's name and the rollouts, so the view below them leaves both out.
        explanation.cluster = None;
        let rollouts: Vec<_> = explanation
            .groups
            .iter_mut()
            .filter_map(|group| Some((group.name, group.rollout.take()?)))
            .collect();
        for (name, rollout) in rollouts.iter().take(MAX_ROLLOUTS) {
            let name = shorten_middle(name, NAME_WIDTH + width.saturating_sub(80));
            page.table(
                0,
                &[
                    vec![
                        cell(name, BOLD),
                        cell(rollout::progress(rollout, explanation.now), PLAIN),
                    ],
                    vec![cell("", PLAIN), cell(rollout::current(rollout), PLAIN)],
                ],
            );
        }
        if rollouts.len() > MAX_ROLLOUTS {
            page.paragraph(
                DIM,
                &format!("and {} more with a rollout", rollouts.len() - MAX_ROLLOUTS),
            );
        }
        page.blank_line();
        let draw = if has_selection && explanation.groups.len() == 1 {
            in_full
        } else {
            overview
        };
        self.width = width;
        self.picture = page.into_text() + &draw(&explanation, width);
    }

    pub fn log(&mut self, time: Time, text: &str) {
        if self.log.len() == MAX_LOG_LINES {
            self.log.pop_front();
        }
        self.log
            .push_back(format!("{}  {}", time.format("%H:%M:%S"), printable(text)));
    }

    /// `age` is the time since the picture was last seen to hold, or None if there is no picture yet.
    pub fn draw(&self, age: Option<TimeDelta>, width: usize, height: usize) -> String {
        let age = age.map(time::length);
        let state = match (&self.stale, age) {
            (Some((since, _)), Some(age)) => cell(
                format!("STALE since {} UTC, {age} ago", since.format("%H:%M:%S")),
                RED.bold(),
            ),
            (Some(_), None) => cell("not connected", RED.bold()),
            (None, Some(age)) => cell(format!("live, checked {age} ago"), GREEN),
            (None, None) => cell("reading the cluster…", DIM),
        };
        let name = shorten_middle(
            self.cluster.as_deref().unwrap_or("The cluster"),
            width
                .saturating_sub(state.text.len() + KEYS.len() + 4)
                .max(8),
        );
        let mut above = Page::new(width);
        above.table(0, &[vec![cell(name, BOLD), state, cell(KEYS, DIM)]]);
        if let Some((_, reason)) = &self.stale {
            above.paragraph(RED, &shorten(reason, 2 * width - 20));
        }
        let above = above.into_text() + &self.picture;

        let mut below = Page::new(width);
        let shown = self.log.len().min(height / 4);
        if shown > 0 {
            below.blank_line();
        }
        for line in self.log.iter().skip(self.log.len() - shown) {
            below.paragraph(PLAIN, &shorten(line, width));
        }
        let room = height.saturating_sub(shown + 2).max(1);
        String::from_iter(above.split_inclusive('\n').take(room)) + &below.into_text()
    }
}
