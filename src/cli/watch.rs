//! The command `watch`.

use std::io::{self, ErrorKind, IsTerminal};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::TimeDelta;

use super::accept::{AcceptFile, unused_entries};
use super::keyboard::Keyboard;
use super::live_args::{WatchArgs, WatchFormat};
use super::outcome::Outcome;
use super::recorder::Recorder;
use crate::cluster::Text;
use crate::collect::{Follower, Freshness, Reading, Update};
use crate::explain::Explanation;
use crate::live::changes::{Change, Timeline};
use crate::live::pace::Stopwatch;
use crate::model::Access;
use crate::output::terminal::Screen;
use crate::output::{changes, lines};
use crate::pipeline::Assessment;
use crate::time::{self, Time};
use crate::{clock, console, process};

/// How soon a key or a closed pipe is noticed.
const TICK: Duration = Duration::from_millis(100);
/// How long a controller has to act on a larger size before the missing nodes are reported.
const TIME_TO_REACT: Duration = Duration::from_millis(1500);

struct Watcher {
    groups: Vec<String>,
    format: WatchFormat,
    access: Access,
    accepted: AcceptFile,
    timeline: Timeline,
    stopwatch: Stopwatch,
    /// None if the changes are printed as lines instead.
    screen: Option<Screen>,
    /// The signal handler saves what the recorder still has, so the two share it.
    recorder: Option<Arc<Mutex<Recorder>>>,
    last: Option<Arc<Reading>>,
    /// A reading that waits for a controller to react, with the time at which it is shown anyway.
    postponed: Option<(Instant, Arc<Reading>, Freshness)>,
    checked: Option<Instant>,
    stale_since: Option<Time>,
    is_disk_full: bool,
}

pub fn run(args: WatchArgs) -> Result<Outcome> {
    args.cluster.one_target(&args.groups)?;
    let accepted = AcceptFile::open(args.accept)?;
    let recorder = args.record.as_deref().map(Recorder::open).transpose()?;
    let text = if recorder.is_some() {
        Text::Kept
    } else {
        Text::Dropped
    };
    let mut watcher = Watcher {
        groups: args.groups.clone(),
        format: args.output,
        access: args.cluster.access(),
        accepted,
        timeline: Timeline::default(),
        stopwatch: Stopwatch::default(),
        screen: (args.output == WatchFormat::Text && io::stdout().is_terminal())
            .then(Screen::default),
        recorder: recorder.map(|recorder| Arc::new(Mutex::new(recorder))),
        last: None,
        postponed: None,
        checked: None,
        stale_since: None,
        is_disk_full: false,
    };
    if let Some(recorder) = watcher.recorder.clone() {
        process::on_exit(move || {
            recorder
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .save()
        });
    }
    console::progress("Connecting…");
    console::hide_progress();
    let follower = Follower::start(Arc::new(args.cluster), args.groups, text, args.interval);

    // A login plugin may use the terminal until the first update comes.
    let (mut has_started, mut keyboard, mut drawn) = (false, None, String::new());
    while console::is_stdout_open() && !keyboard.as_ref().is_some_and(Keyboard::wants_to_quit) {
        if let Some(update) = follower.next(TICK)? {
            if !std::mem::replace(&mut has_started, true) {
                console::status_line("");
                keyboard = io::stdout().is_terminal().then(Keyboard::open).flatten();
            }
            watcher.take_in(update)?;
        }
        watcher.with_recorder(Recorder::save_if_allowed);
        watcher.show_postponed(Instant::now())?;
        watcher.fit_screen()?;
        if let Some(screen) = watcher.screen.as_ref().filter(|_| has_started) {
            let age = watcher
                .checked
                .and_then(|time| TimeDelta::from_std(time.elapsed()).ok());
            let text = screen.draw(age, screen_width(), console::height());
            if text != drawn {
                console::redraw(&text)?;
                drawn = text;
            }
        }
    }
    Ok(Outcome::Clean)
}

/// A terminal erases the last character of a line that fills it when we clear the rest of that line.
fn screen_width() -> usize {
    console::width() - 1
}

impl Watcher {
    fn take_in(&mut self, update: Update) -> Result<()> {
        match update {
            Update::Context(name) => self.with_screen(|screen| screen.cluster = Some(name)),
            Update::Reading(reading, freshness) => {
                if let Some(notice) = self.accepted.reload() {
                    self.notify(&notice);
                }
                let deadline = self
                    .postponed
                    .take()
                    .map_or(Instant::now() + TIME_TO_REACT, |(deadline, ..)| deadline);
                return self.show(reading, freshness, deadline);
            }
            Update::Checked(time) => self.checked = Some(time),
            Update::Notice(notice) => self.notify(&notice),
            Update::Stale { since, reason, .. } => return self.mark_stale(since, reason),
        }
        Ok(())
    }

    /// Until `deadline`, the reading is postponed if a controller has yet to react to it.
    fn show(
        &mut self,
        reading: Arc<Reading>,
        freshness: Freshness,
        deadline: Instant,
    ) -> Result<()> {
        let assessment = reading.assess()?.with_accepted(&self.accepted.list);
        let explanation = self.explain(&assessment);
        if Instant::now() < deadline
            && self
                .timeline
                .has_group_ahead_of_its_controller(&explanation)
        {
            self.postponed = Some((deadline, Arc::clone(&reading), freshness));
            return Ok(());
        }
        let is_first = self.last.is_none();
        if is_first && explanation.groups.is_empty() {
            self.notify("no such node group yet; watching for it");
        }
        if is_first {
            for warning in unused_entries(&self.accepted.list, &[&assessment], false) {
                self.notify(&warning);
            }
        }
        self.notify_of_unknown_kinds(&reading);

        let gap = self.stale_since.take().filter(|_| !is_first);
        let mut changes = Vec::from_iter(gap.map(|since| Change::end_of_gap(since, reading.time)));
        changes.extend(self.timeline.advance(&assessment, &explanation));
        self.with_recorder(|recorder| {
            recorder.offer(
                Arc::clone(&reading),
                &explanation,
                freshness,
                !changes.is_empty(),
            )
        });

        if let Some(screen) = &mut self.screen {
            screen.stale = None;
            screen.show(explanation, !self.groups.is_empty(), screen_width());
            // The first picture shows all that the first changes say.
            changes.retain(|_| !is_first);
        }
        self.last = Some(Arc::clone(&reading));
        self.print(&changes, reading.time)
    }

    /// Shows the postponed reading if it is due by `time`.
    fn show_postponed(&mut self, time: Instant) -> Result<()> {
        match self.postponed.take_if(|(deadline, ..)| *deadline <= time) {
            Some((_, reading, freshness)) => self.show(reading, freshness, Instant::now()),
            None => Ok(()),
        }
    }

    fn explain<'a>(&mut self, assessment: &'a Assessment<'a>) -> Explanation<'a> {
        let mut explanation = Explanation::of_collected(assessment, &self.groups, &self.access);
        self.stopwatch
            .advance(&mut explanation.groups, assessment.now);
        explanation
    }

    /// Draws the last reading again if the terminal has been resized.
    fn fit_screen(&mut self) -> Result<()> {
        let width = screen_width();
        let is_resized = self
            .screen
            .as_ref()
            .is_some_and(|screen| screen.width != width);
        if let Some(reading) = self.last.clone().filter(|_| is_resized) {
            let assessment = reading.assess()?.with_accepted(&self.accepted.list);
            let (explanation, has_selection) = (self.explain(&assessment), !self.groups.is_empty());
            self.with_screen(|screen| screen.show(explanation, has_selection, width));
        }
        Ok(())
    }

    /// A finding shows that a kind is unknown only if a status depends on the kind, and never shows the server's own words.
    fn notify_of_unknown_kinds(&mut self, reading: &Reading) {
        if self.last.is_none() && self.screen.is_some() {
            return;
        }
        for (kind, error) in &reading.collection.unknown {
            if self
                .last
                .as_ref()
                .is_none_or(|last| !last.collection.unknown.contains_key(kind))
            {
                self.notify(&format!("{} unknown: {error}", kind.plural));
            }
        }
    }

    fn mark_stale(&mut self, since: Time, reason: String) -> Result<()> {
        self.show_postponed(Instant::now() + TIME_TO_REACT)?;
        self.with_recorder(|recorder| recorder.note_gap(since));
        let is_new = self.stale_since.is_none();
        let since = *self.stale_since.get_or_insert(since);
        match &mut self.screen {
            Some(screen) => screen.stale = Some((since, reason)),
            None => console::warn(&format!(
                "cannot read the cluster since {}, and will try again: {reason}",
                time::format(since)
            )),
        }
        if is_new && self.last.is_some() {
            self.print(&[Change::start_of_gap(since)], since)?;
        }
        Ok(())
    }

    fn print(&mut self, changes: &[Change], now: Time) -> Result<()> {
        if let Some(screen) = &mut self.screen {
            for change in changes {
                screen.log(now, &format!("{}  {}", change.group, change.text));
            }
            return Ok(());
        }
        if changes.is_empty() {
            return Ok(());
        }
        let outcome = console::print(&match self.format {
            WatchFormat::Json => lines(changes)?,
            WatchFormat::Text => changes.iter().map(changes::line).collect(),
        });
        let was_full = std::mem::take(&mut self.is_disk_full);
        let Err(error) = outcome else {
            return Ok(());
        };
        let cause = error.downcast_ref::<io::Error>().map(io::Error::kind);
        self.is_disk_full = matches!(
            cause,
            Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
        );
        if !self.is_disk_full {
            return Err(error);
        }
        if !was_full {
            console::warn(&format!("{error:#}; changes are lost until there is room"));
        }
        Ok(())
    }

    fn notify(&mut self, notice: &str) {
        match &mut self.screen {
            Some(screen) => screen.log(clock::now(), notice),
            None => console::warn(notice),
        }
    }

    fn with_screen(&mut self, action: impl FnOnce(&mut Screen)) {
        if let Some(screen) = &mut self.screen {
            action(screen);
        }
    }

    fn with_recorder(&self, action: impl FnOnce(&mut Recorder)) {
        if let Some(recorder) = &self.recorder {
            action(&mut recorder.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }
}
