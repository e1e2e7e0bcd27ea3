//! The objects of one subscription, and how far they can be trusted.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::item::Item;
use super::message::Report;
use crate::apis::collection::ClientError;

const USABLE_WHILE_INTERRUPTED: Duration = Duration::from_secs(3);

pub enum State {
    /// The first list has not finished.
    New,
    Current,
    /// The objects may be out of date, and the feed is catching up.
    Interrupted,
    NotServed,
    Failed(ClientError),
}

pub struct Table {
    pub state: State,
    /// The key is the object's name, after its namespace if it has one. Only a current or interrupted table has items.
    pub items: BTreeMap<String, Item>,
    /// When the table left the state `Current`. None if it is current, or has never been.
    pub broken_since: Option<Instant>,
    /// Every change before this time is in `items`.
    pub confirmed: Option<Instant>,
    /// When an object was last added, not counting the first list.
    pub last_added: Option<Instant>,
    /// When a list last replaced a broken watch. What happened in between is lost.
    pub last_gap: Option<Instant>,
    /// When an object last changed twice without being read in between.
    pub last_merge: Option<Instant>,
    /// How often the spec of some object has changed.
    pub spec_changes: u64,
}

impl Table {
    pub(super) fn new() -> Self {
        Self {
            state: State::New,
            items: BTreeMap::new(),
            broken_since: None,
            confirmed: None,
            last_added: None,
            last_gap: None,
            last_merge: None,
            spec_changes: 0,
        }
    }

    pub fn is_new(&self) -> bool {
        matches!(self.state, State::New)
    }

    /// Returns why the objects cannot be used.
    pub fn failure(&self) -> Option<ClientError> {
        match &self.state {
            State::Failed(error) => Some(error.clone()),
            State::Interrupted
                if self
                    .broken_since
                    .is_some_and(|time| time.elapsed() > USABLE_WHILE_INTERRUPTED) =>
            {
                Some(ClientError::new(
                    "the watch broke, and a new list has not finished",
                ))
            }
            State::New | State::Current | State::Interrupted | State::NotServed => None,
        }
    }

    /// Returns whether the objects or the state have changed.
    pub(super) fn apply(&mut self, report: Report, now: Instant) -> bool {
        match report {
            Report::Listed { items, started, .. } => {
                if !self.is_new() {
                    for (id, item) in &items {
                        self.note_change(id, item, now);
                    }
                }
                if self.broken_since.take().is_some() {
                    self.last_gap = Some(now);
                }
                (self.state, self.items, self.confirmed) = (State::Current, items, Some(started));
            }
            Report::Changed(id, Some(item)) => {
                self.note_change(&id, &item, now);
                self.items.insert(id, *item);
            }
            Report::Changed(id, None) => return self.items.remove(&id).is_some(),
            Report::Confirmed(time) => {
                (self.state, self.confirmed) = (State::Current, Some(time));
                return self.broken_since.take().is_some();
            }
            Report::Interrupted => {
                if !matches!(self.state, State::Current) {
                    return false;
                }
                (self.state, self.broken_since) = (State::Interrupted, Some(now));
            }
            Report::NotServed => self.empty(State::NotServed, None),
            Report::Failed(error) => {
                let since = match self.state {
                    State::Current | State::Interrupted => Some(now),
                    State::New | State::NotServed | State::Failed(_) => self.broken_since,
                };
                self.empty(State::Failed(error), since);
            }
        }
        true
    }

    fn note_change(&mut self, id: &str, item: &Item, now: Instant) {
        match self.items.get(id) {
            None => self.last_added = Some(now),
            Some(earlier) if earlier.generation != item.generation => self.spec_changes += 1,
            Some(_) => {}
        }
    }

    fn empty(&mut self, state: State, broken_since: Option<Instant>) {
        (self.state, self.broken_since, self.confirmed) = (state, broken_since, None);
        self.items.clear();
    }
}
