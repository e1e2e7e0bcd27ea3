//! The command `watch`.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, Result};

use super::live_args::{WatchArgs, WatchFormat};
use super::outcome::Outcome;
use super::pin::{self, PinnedCluster};
use super::poll::Poll;
use crate::explain::Explanation;
use crate::input::Catalog;
use crate::live::changes::{Change, Timeline};
use crate::output::{changes, lines, terminal};
use crate::pipeline::catalog;
use crate::{console, pipeline};

const CHANGES_SHOWN: usize = 6;

struct Watcher<'a> {
    args: &'a WatchArgs,
    catalog: Catalog,
    timeline: Timeline,
    is_first: bool,
    latest: VecDeque<String>,
}

pub fn run(args: &WatchArgs) -> Result<Outcome> {
    let mut cluster = PinnedCluster::new(&args.cluster, &args.groups)?;
    if let Some(directory) = &args.record {
        fs::create_dir_all(directory).with_context(|| directory.display().to_string())?;
    }
    console::hide_progress();
    let catalog = catalog::with_evidence(args.cluster.grouping.label.as_deref());
    let mut watcher = Watcher {
        args,
        catalog,
        timeline: Timeline::default(),
        is_first: true,
        latest: VecDeque::new(),
    };
    let mut last_error = String::new();
    while console::is_stdout_open() {
        let start = Instant::now();
        match cluster.poll(&watcher.catalog) {
            Ok(poll) => {
                last_error.clear();
                watcher.show(&poll)?;
            }
            Err(error) if pin::is_final(&error) => return Err(error),
            Err(error) if format!("{error:#}") == last_error => {}
            Err(error) => {
                last_error = format!("{error:#}");
                console::warn(&format!(
                    "cannot read the cluster, and will try again: {last_error}"
                ));
            }
        }
        thread::sleep(args.interval.saturating_sub(start.elapsed()));
    }
    Ok(Outcome::Clean)
}

impl Watcher<'_> {
    fn show(&mut self, poll: &Poll) -> Result<()> {
        let snapshot = poll.snapshot(&self.catalog)?;
        let assessment = pipeline::assess(&snapshot, poll.time)?;
        let explanation =
            Explanation::of_collected(&assessment, &self.args.groups, &self.args.cluster.access());
        let changes: Vec<Change> = self.timeline.advance(&assessment, &explanation);
        let is_first = std::mem::take(&mut self.is_first);
        if is_first && explanation.groups.is_empty() {
            console::warn("no such node group yet; watching for it");
        }
        if let Some(directory) = self
            .args
            .record
            .as_ref()
            .filter(|_| is_first || !changes.is_empty())
        {
            record(directory, poll)?;
        }
        if self.args.output == WatchFormat::Json {
            return console::print(&lines(&changes)?);
        }
        if !io::stdout().is_terminal() {
            return console::print(&String::from_iter(changes.iter().map(changes::line)));
        }
        if !is_first {
            self.latest.extend(changes.iter().map(changes::line));
            self.latest
                .drain(..self.latest.len().saturating_sub(CHANGES_SHOWN));
        }
        let draw = if explanation.groups.len() == 1 && !self.args.groups.is_empty() {
            terminal::in_full
        } else {
            terminal::overview
        };
        let width = console::width();
        console::redraw(&terminal::screen(
            &draw(&explanation, width),
            self.latest.make_contiguous(),
            width,
            console::height(),
        ))
    }
}

/// Writes to a temporary file and then renames it, so that an interrupt does not leave a partial snapshot.
fn record(directory: &Path, poll: &Poll) -> Result<()> {
    let path = directory.join(poll.time.format("%Y%m%dT%H%M%S%.3fZ.json").to_string());
    let unfinished = directory.join(".unfinished");
    write_private(&unfinished, &poll.json)
        .and_then(|()| fs::rename(&unfinished, &path))
        .with_context(|| path.display().to_string())
}

/// A snapshot shows names and addresses, so only its owner may read it.
fn write_private(path: &Path, text: &str) -> io::Result<()> {
    // A file that an interrupted run left behind would keep its mode.
    _ = fs::remove_file(path);
    let mut options = fs::OpenOptions::new();
    options.write(true).create_new(true).mode(0o600);
    options.open(path)?.write_all(text.as_bytes())
}
