//! Follows a cluster in a thread of its own, so that a command can keep its deadline whatever the cluster does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::args::CollectArgs;
use super::publisher::{self, Job, Purpose, Update};
use super::withheld::Withheld;
use crate::cluster::Text;

pub struct Follower {
    updates: Receiver<Result<Update>>,
    wants_confirmation: Arc<AtomicBool>,
}

impl Follower {
    /// Even if nothing changes, there is a new reading after each `interval`, because findings depend on the time.
    pub fn start(
        args: Arc<CollectArgs>,
        groups: Vec<String>,
        text: Text,
        interval: Duration,
    ) -> Self {
        Self::spawn(args, groups, text, interval, Purpose::EveryChange)
    }

    /// Follows the whole cluster for a command that needs only its current state, and not each step that led there.
    pub fn start_for_state(args: Arc<CollectArgs>, withheld: Withheld, interval: Duration) -> Self {
        Self::spawn(
            args,
            Vec::new(),
            Text::Dropped,
            interval,
            Purpose::CurrentState(withheld),
        )
    }

    fn spawn(
        args: Arc<CollectArgs>,
        groups: Vec<String>,
        text: Text,
        interval: Duration,
        purpose: Purpose,
    ) -> Self {
        let (sender, updates) = mpsc::sync_channel(0);
        let wants_confirmation = Arc::<AtomicBool>::default();
        let job = Job {
            args,
            groups,
            text,
            interval,
            purpose,
            sender,
            wants_confirmation: Arc::clone(&wants_confirmation),
        };
        thread::spawn(move || publisher::run(&job));
        Self {
            updates,
            wants_confirmation,
        }
    }

    /// Returns None if nothing happens within `patience`. An error is final.
    pub fn next(&self, patience: Duration) -> Result<Option<Update>> {
        match self.updates.recv_timeout(patience) {
            Ok(update) => update.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                Err(anyhow!("reading the cluster failed unexpectedly"))
            }
        }
    }

    /// Asks for a reading whose `Freshness::confirmed` is later than now.
    pub fn confirm(&self) {
        self.wants_confirmation.store(true, Ordering::Relaxed);
    }
}
