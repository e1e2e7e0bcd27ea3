//! Decides whether a store's tables, which are fed separately, together show the cluster as it is now.

use std::time::{Duration, Instant};

use crate::cluster::{State, Store, Subscription, Table};
use crate::model::Kind;
use crate::sources::SOURCES;

/// An API server that has just started refuses some requests. A kind that worked before has this long to work again.
const WARM_UP: Duration = Duration::from_secs(10);

/// How current a reading is.
#[derive(Clone, Copy, Default)]
pub struct Freshness {
    /// The reading is proven to have every change before this time. Usually it has the later ones too.
    pub confirmed: Option<Instant>,
    /// When a watch was last replaced by a list, so that a short-lived state may have gone unseen.
    pub last_gap: Option<Instant>,
    /// When two changes of one object were last read as one, which hides a short-lived state too.
    pub last_merge: Option<Instant>,
    /// This number changes whenever the spec of a group does.
    pub spec_changes: u64,
}

pub struct Tables<'a> {
    store: &'a Store,
    tables: Vec<(&'static Kind, &'a Table)>,
}

impl<'a> Tables<'a> {
    pub fn new(store: &'a Store, subscriptions: impl Iterator<Item = &'a Subscription>) -> Self {
        let tables = subscriptions
            .filter_map(|subscription| Some((subscription.kind, store.table(subscription)?)));
        Self {
            store,
            tables: tables.collect(),
        }
    }

    fn of_groups(&self) -> impl Iterator<Item = &Table> {
        let is_group = |kind| {
            SOURCES
                .iter()
                .any(|source| source.inputs().group_kind == Some(kind))
        };
        self.tables
            .iter()
            .filter(move |(kind, _)| is_group(*kind))
            .map(|(_, table)| *table)
    }

    /// Returns the time up to which every table must be confirmed. A new group may have come before its Nodes, and a
    /// watch may not have survived a lost connection.
    pub fn time_to_confirm(&self) -> Option<Instant> {
        let newest_group = self.of_groups().filter_map(|table| table.last_added).max();
        newest_group.max(self.store.contact.regained)
    }

    /// Returns a kind that a reading must wait for. With a `patience`, a kind is not awaited once its watch has been broken
    /// for that long while the server answers, and the reading has it as unknown.
    pub fn awaited_kind(&self, patience: Option<Duration>) -> Option<&'static Kind> {
        let contact = &self.store.contact;
        let is_warming_up = contact
            .regained
            .is_some_and(|time| time.elapsed() < WARM_UP);
        let time_to_confirm = self.time_to_confirm();
        let is_given_up = |table: &Table| {
            table
                .broken_since
                .zip(patience)
                .is_some_and(|(since, patience)| {
                    since.elapsed() > patience && contact.answered > Some(since) && !is_warming_up
                })
        };
        let is_awaited = |kind: &Kind, table: &Table| match table.state {
            _ if is_given_up(table) => false,
            // Evidence holds up no reading. It is unknown if it stays interrupted.
            State::New | State::Interrupted => !kind.is_evidence(),
            State::Current => !kind.is_evidence() && table.confirmed < time_to_confirm,
            // The kind alone is unknown only if the server has answered since. Otherwise the whole server may be gone.
            State::Failed(_) => {
                table.broken_since.is_some()
                    && (is_warming_up || contact.answered < table.broken_since)
            }
            State::NotServed => false,
        };
        let mut tables = self.tables.iter();
        tables
            .find(|(kind, table)| is_awaited(kind, table))
            .map(|(kind, _)| *kind)
    }

    pub fn freshness(&self) -> Freshness {
        let of_status = self.tables.iter().filter(|(kind, _)| !kind.is_evidence());
        Freshness {
            confirmed: self
                .tables
                .iter()
                .filter_map(|(_, table)| table.confirmed)
                .min(),
            last_merge: of_status
                .clone()
                .filter_map(|(_, table)| table.last_merge)
                .max(),
            last_gap: of_status.filter_map(|(_, table)| table.last_gap).max(),
            spec_changes: self.of_groups().map(|table| table.spec_changes).sum(),
        }
    }
}
