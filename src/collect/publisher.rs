//! Hands out a reading whenever the cluster has changed.
//!
//! A reading is made only if everything in it is current. Otherwise the command keeps its last one, and is told since when
//! that is stale.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use chrono::TimeDelta;

use super::args::CollectArgs;
use super::freshness::{Freshness, Tables};
use super::other_clients::{OtherClients, Poller};
use super::reader::Reader;
use super::reading::Reading;
use super::withheld::Withheld;
use crate::clock;
use crate::cluster::{Store, Text};
use crate::model::Kind;
use crate::time::Time;

/// How often the loop checks what the store does not report: the other clients, the clock, and requests for confirmation.
const TICK: Duration = Duration::from_millis(100);
/// Changes that belong together come on different watches, so we wait this long for the rest.
const GATHER_FOR: Duration = Duration::from_millis(50);
const WAIT_FOR_EVIDENCE: Duration = Duration::from_millis(150);
/// While many nodes are cordoned, the ten whose Pods we list keep changing, and each change costs several requests.
const NEW_EVIDENCE_AT_MOST_EVERY: Duration = Duration::from_secs(1);
/// A shorter wait for a list or a watch is not worth a notice.
const STALE_AFTER: Duration = Duration::from_secs(3);
/// The first lists of a large cluster take longer than any later wait should.
const SLOW_START_AFTER: Duration = Duration::from_secs(15);
const ABSENT_AFTER: TimeDelta = TimeDelta::seconds(15);
/// The next three limits are for `Purpose::CurrentState`. The first one bounds the CPU time that a busy cluster costs.
const MIN_TIME_BETWEEN_STATES: Duration = Duration::from_millis(500);
const IDLE_TICK: Duration = Duration::from_secs(1);
const DO_WITHOUT_KIND_AFTER: Duration = Duration::from_secs(6);
const RECONNECT_AFTER: Duration = Duration::from_secs(1);

pub enum Update {
    /// The name of the context, as soon as it is known.
    Context(String),
    Reading(Arc<Reading>, Freshness),
    /// The last reading was seen to hold at this time.
    Checked(Instant),
    /// There is no current reading. The last one is known to have held until `since`.
    Stale {
        since: Time,
        reason: String,
        /// The kind that the reading waits for. None stands for the whole server, or for another client.
        kind: Option<&'static Kind>,
    },
    Notice(String),
}

pub enum Purpose {
    /// Each change gets a reading at once, and a reading waits for every kind.
    EveryChange,
    /// Changes that follow each other closely share a reading, and a reading does without a kind that stays behind.
    CurrentState(Withheld),
}

/// Why no reading can be made.
struct Obstacle {
    reason: String,
    kind: Option<&'static Kind>,
}

pub struct Job {
    pub args: Arc<CollectArgs>,
    pub groups: Vec<String>,
    pub text: Text,
    pub interval: Duration,
    pub purpose: Purpose,
    pub sender: SyncSender<Result<Update>>,
    pub wants_confirmation: Arc<AtomicBool>,
}

struct Publisher<'scope, 'env> {
    job: &'env Job,
    reader: Reader<'env>,
    clients: &'env OtherClients<'env>,
    poller: Poller<'scope, 'env>,
    next_connection_attempt: Option<Instant>,
    /// When the loop last ran, by the wall clock.
    last_turn: Time,
    last_reading: Option<Instant>,
    is_reading_due: bool,
    /// Until this time, a reading does not subscribe to the evidence that it calls for.
    next_evidence: Instant,
    is_evidence_due: bool,
    /// Since when no reading can be made.
    held_since: Option<Instant>,
    /// What the command was last told in `Checked` and in `Stale`.
    checked: Option<Instant>,
    stale_reason: Option<String>,
}

/// Runs until an error is final, or the command no longer listens.
pub fn run(job: &Job) {
    let report = |error| _ = job.sender.send(Err(error));
    let (clients, target) = match (
        OtherClients::new(&job.args),
        job.args.one_target(&job.groups),
    ) {
        (Ok(clients), Ok(target)) => (clients, target),
        (Err(error), _) | (_, Err(error)) => return report(error),
    };
    let interval = job.interval.max(TICK);
    let withheld = match &job.purpose {
        Purpose::CurrentState(withheld) => &withheld.kinds[..],
        Purpose::EveryChange => &[],
    };
    thread::scope(|scope| {
        let mut publisher = Publisher {
            job,
            reader: Reader::new(&job.args, target, job.text, Some(interval)).without(withheld),
            clients: &clients,
            poller: Poller::new(&clients, scope, interval),
            next_connection_attempt: Some(Instant::now()),
            last_turn: clock::now(),
            last_reading: None,
            is_reading_due: true,
            next_evidence: Instant::now(),
            is_evidence_due: false,
            held_since: None,
            checked: None,
            stale_reason: None,
        };
        // The error is reported inside the scope, because the scope waits for any client that is still running.
        publisher.run().unwrap_or_else(report);
    });
}

impl Publisher<'_, '_> {
    fn run(&mut self) -> Result<()> {
        self.reader.others = self.clients.read_files()?;
        loop {
            self.connect()?;
            self.receive()?;
            self.notice_absence()?;

            match self.obstacle()? {
                None => self.publish()?,
                Some(obstacle) => self.hold(obstacle)?,
            }
            match &mut self.reader.store {
                Ok(store) if self.is_reading_due => store.extend_batch(),
                Ok(store) => store.start_next_batch(),
                Err(_) => {}
            }
        }
    }

    /// The monotonic clock stands still while a laptop sleeps, so only the wall clock shows that we were away.
    fn notice_absence(&mut self) -> Result<()> {
        let (since, now) = (self.last_turn, clock::now());
        self.last_turn = now;
        let Ok(store) = &mut self.reader.store else {
            return Ok(());
        };
        if now - since < ABSENT_AFTER || self.last_reading.is_none() {
            return Ok(());
        }
        store.note_absence();
        let (since, reason) = (
            since + store.contact.clock_offset,
            "this process was suspended, or its output was blocked".to_owned(),
        );
        self.stale_reason = Some(reason.clone());
        self.send(Update::Stale {
            since,
            reason,
            kind: None,
        })
    }

    fn send(&self, update: Update) -> Result<()> {
        self.job
            .sender
            .send(Ok(update))
            .map_err(|_| anyhow!("the command has ended"))
    }

    fn connect(&mut self) -> Result<()> {
        if self
            .next_connection_attempt
            .take_if(|time| *time <= Instant::now())
            .is_none()
        {
            return Ok(());
        }
        let outcome = self.reader.connect();
        if let Some(context) = self.reader.context() {
            self.send(Update::Context(context))?;
        }
        let Err(error) = outcome else {
            self.is_reading_due = true;
            return Ok(());
        };
        if !error.is_about_settings() {
            self.next_connection_attempt = Some(Instant::now() + RECONNECT_AFTER);
        } else if !self.clients.are_useful_without_cluster() {
            return Err(error.into());
        }
        Ok(())
    }

    /// Takes in what has happened in one tick.
    fn receive(&mut self) -> Result<()> {
        let wants_confirmation = self.job.wants_confirmation.swap(false, Ordering::Relaxed);
        self.poller.is_in_a_hurry |= wants_confirmation;
        let is_idle = self.is_for_state() && !self.is_reading_due && !self.is_evidence_due;
        if let Some(results) = self.poller.take_results() {
            (self.reader.others, self.is_reading_due) = (results, true);
        }
        let Ok(store) = &mut self.reader.store else {
            thread::sleep(TICK);
            return Ok(());
        };
        if wants_confirmation {
            store.confirm(Instant::now());
        }
        let tick = Instant::now() + if is_idle { IDLE_TICK } else { TICK };
        while !store.has_changes() && store.receive(tick) {}
        let gathered = Instant::now() + GATHER_FOR;
        while store.has_changes() && store.receive(gathered) {}
        self.is_reading_due |= store.has_changes();
        if store.contact.lost.is_some() {
            // Every watch fails when the server does, which is no news.
            store.take_notices();
        }
        Ok(())
    }

    fn obstacle(&mut self) -> Result<Option<Obstacle>> {
        let error = match &self.reader.store {
            Ok(store) => store.contact.lost.as_ref(),
            Err(_) if self.clients.are_useful_without_cluster() => None,
            Err(error) => Some(error),
        };
        if let Some(error) = error {
            if self
                .reader
                .store
                .as_ref()
                .is_ok_and(|store| store.contact.has_given_up)
            {
                return Err(error.clone().into());
            }
            return Ok(Some(Obstacle {
                reason: error.to_string(),
                kind: None,
            }));
        }
        if !self.reader.update_outline() {
            let kind = self.reader.unlisted_kind();
            return Ok(Some(Obstacle {
                reason: format!("the list of {} has not finished", kind.plural),
                kind: Some(kind),
            }));
        }
        if self.poller.is_due() {
            self.poller
                .start(self.reader.reading(clock::now()).snapshot?);
        }
        if let Some(reason) = self.poller.obstacle() {
            return Ok(Some(Obstacle { reason, kind: None }));
        }
        let Some(tables) = self.tables() else {
            return Ok(None);
        };
        let patience = self.is_for_state().then_some(DO_WITHOUT_KIND_AFTER);
        let (awaited, time_to_confirm) = (tables.awaited_kind(patience), tables.time_to_confirm());
        if let (Ok(store), Some(time)) = (&mut self.reader.store, time_to_confirm) {
            store.confirm(time);
        }
        Ok(awaited.map(|kind| Obstacle {
            reason: format!("the watch on {} has not caught up", kind.plural),
            kind: Some(kind),
        }))
    }

    fn is_for_state(&self) -> bool {
        matches!(self.job.purpose, Purpose::CurrentState(_))
    }

    fn tables(&self) -> Option<Tables<'_>> {
        Some(Tables::new(
            self.reader.store.as_ref().ok()?,
            self.reader.subscriptions(),
        ))
    }

    fn hold(&mut self, Obstacle { reason, kind }: Obstacle) -> Result<()> {
        self.is_reading_due = true;
        let held_since = *self.held_since.get_or_insert_with(Instant::now);
        let contact = self.reader.store.as_ref().map(|store| &store.contact);
        let is_lost = contact.map_or(!self.clients.are_useful_without_cluster(), |contact| {
            contact.lost.is_some()
        });
        // While the connection recovers, the reason why it was lost remains the one that matters.
        let is_news = if is_lost {
            self.stale_reason.as_ref() != Some(&reason)
        } else {
            let limit = if self.last_reading.is_some() {
                STALE_AFTER
            } else {
                SLOW_START_AFTER
            };
            self.stale_reason.is_none() && held_since.elapsed() > limit
        };
        if !is_news {
            return Ok(());
        }
        let age =
            TimeDelta::from_std(self.checked.unwrap_or(held_since).elapsed()).unwrap_or_default();
        let since =
            clock::now() + contact.map_or(TimeDelta::zero(), |contact| contact.clock_offset) - age;
        self.stale_reason = Some(reason.clone());
        self.send(Update::Stale {
            since,
            reason,
            kind,
        })
    }

    fn publish(&mut self) -> Result<()> {
        for notice in self
            .reader
            .store
            .as_mut()
            .map(Store::take_notices)
            .unwrap_or_default()
        {
            self.send(Update::Notice(notice))?;
        }
        let is_too_soon = self
            .last_reading
            .is_some_and(|time| time.elapsed() < MIN_TIME_BETWEEN_STATES);
        if is_too_soon && self.is_for_state() {
            return Ok(());
        }
        let is_old = self
            .last_reading
            .is_none_or(|time| time.elapsed() >= self.job.interval);
        if self.is_reading_due
            || is_old
            || self.is_evidence_due && Instant::now() >= self.next_evidence
        {
            let Some(reading) = self.read()? else {
                return Ok(());
            };
            let mut freshness = self
                .tables()
                .map_or_else(Freshness::default, |tables| tables.freshness());
            freshness.confirmed = freshness
                .confirmed
                .into_iter()
                .chain(self.poller.last_finished)
                .min();
            freshness
                .confirmed
                .take_if(|_| self.is_evidence_due || !self.reader.is_complete());
            (self.last_reading, self.is_reading_due) = (Some(Instant::now()), false);
            (self.held_since, self.stale_reason) = (None, None);
            self.send(Update::Reading(Arc::new(reading), freshness))?;
        }
        let answered = self
            .reader
            .store
            .as_ref()
            .ok()
            .and_then(|store| store.contact.answered);
        let checked = answered.into_iter().chain(self.poller.last_finished).min();
        if let Some(time) = checked.filter(|_| checked != self.checked) {
            self.checked = checked;
            self.send(Update::Checked(time))?;
        }
        Ok(())
    }

    /// Makes a reading, with the evidence that it calls for if that comes quickly. The first reading always waits for it.
    fn read(&mut self) -> Result<Option<Reading>> {
        self.is_evidence_due = Instant::now() < self.next_evidence;
        if self.is_evidence_due {
            return Ok(Some(self.reader.reading(clock::now())));
        }
        let reading = self.reader.read_and_subscribe(clock::now());
        if self.reader.is_complete() {
            return Ok(Some(reading));
        }
        if self.last_reading.is_none() {
            return Ok(None);
        }
        self.next_evidence = Instant::now() + NEW_EVIDENCE_AT_MOST_EVERY;
        let deadline = Instant::now() + WAIT_FOR_EVIDENCE;
        while !self.reader.is_complete()
            && self
                .reader
                .store
                .as_mut()
                .is_ok_and(|store| store.receive(deadline))
        {}
        if self.obstacle()?.is_some() {
            return Ok(None);
        }
        Ok(Some(self.reader.read_and_subscribe(clock::now())))
    }
}
