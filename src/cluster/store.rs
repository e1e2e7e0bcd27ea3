//! The objects of every subscription, as the feeds have reported them. The store's interface is not async.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use tokio::runtime::Runtime;
use tokio::sync::{Notify, mpsc, watch as signal};
use tokio::task::JoinHandle;
use tokio::time::timeout_at;

use super::feed::Feed;
use super::heartbeat;
use super::list::Api;
use super::message::{Heartbeat, Message, Outbox, Report};
use super::request::Subscription;
use super::table::Table;
use crate::apis::collection::ClientError;

const MAX_WAITING_MESSAGES: usize = 4096;
/// If changes wait longer than this, several changes of one object count as one, so that we catch up.
const MAX_LAG: Duration = Duration::from_millis(300);

pub struct Store {
    pub contact: Contact,
    /// The API groups that the server had when we connected.
    pub api_groups: Vec<String>,
    runtime: &'static Runtime,
    api: Arc<Api>,
    subscribed: BTreeMap<Subscription, Subscribed>,
    feeds_started: u64,
    sender: mpsc::Sender<Message>,
    receiver: mpsc::Receiver<Message>,
    batch: Batch,
    notices: Vec<String>,
    wake_up: signal::Sender<()>,
    last_wake_up: Instant,
    hurry_heartbeat: Arc<Notify>,
    _heartbeat: Task,
}

/// What the heartbeat has found out.
#[derive(Default)]
pub struct Contact {
    /// Whether the first heartbeat has ended, in whatever way.
    pub has_tried: bool,
    /// The start of the last heartbeat that the server answered.
    pub answered: Option<Instant>,
    /// Why the last heartbeat failed.
    pub lost: Option<ClientError>,
    /// Whether `lost` is permanent.
    pub has_given_up: bool,
    /// When the server last answered after it had been lost.
    pub regained: Option<Instant>,
    pub cluster_uid: Option<String>,
    pub clock_offset: TimeDelta,
}

struct Subscribed {
    table: Table,
    number: u64,
    _feed: Task,
}

/// The changes since the caller last read the store. A batch has at most one change of each object, so that the caller sees
/// even a state that lasted only for a moment.
#[derive(Default)]
struct Batch {
    has_changes: bool,
    is_extended: bool,
    /// Each object is given by its feed's number and its id.
    changed_objects: BTreeSet<(u64, String)>,
    /// The message that starts the next batch.
    postponed: Option<Message>,
}

/// A task that stops when it is dropped.
struct Task(JoinHandle<()>);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Store {
    pub(super) fn start(runtime: &'static Runtime, api: Api, api_groups: Vec<String>) -> Self {
        let api = Arc::new(api);
        let (sender, receiver) = mpsc::channel(MAX_WAITING_MESSAGES);
        let hurry_heartbeat = Arc::new(Notify::new());
        let heartbeat = heartbeat::run(
            Arc::clone(&api),
            sender.clone(),
            Arc::clone(&hurry_heartbeat),
        );
        Self {
            contact: Contact::default(),
            api_groups,
            runtime,
            api,
            subscribed: BTreeMap::new(),
            feeds_started: 0,
            sender,
            receiver,
            batch: Batch::default(),
            notices: Vec::new(),
            wake_up: signal::Sender::new(()),
            last_wake_up: Instant::now(),
            hurry_heartbeat,
            _heartbeat: Task(runtime.spawn(heartbeat)),
        }
    }

    /// Starts a feed for each of these subscriptions that has none.
    pub fn subscribe<'a>(&mut self, subscriptions: impl IntoIterator<Item = &'a Subscription>) {
        for subscription in subscriptions {
            if self.subscribed.contains_key(subscription) {
                continue;
            }
            self.feeds_started += 1;
            let feed = Feed {
                api: Arc::clone(&self.api),
                outbox: Outbox {
                    subscription: subscription.clone(),
                    number: self.feeds_started,
                    sender: self.sender.clone(),
                },
                wake_up: self.wake_up.subscribe(),
            };
            let subscribed = Subscribed {
                table: Table::new(),
                number: self.feeds_started,
                _feed: Task(self.runtime.spawn(feed.run())),
            };
            self.subscribed.insert(subscription.clone(), subscribed);
        }
    }

    /// Stops every other feed, and drops its objects.
    pub fn retain(&mut self, is_wanted: impl Fn(&Subscription) -> bool) {
        self.subscribed
            .retain(|subscription, _| is_wanted(subscription));
    }

    /// Returns None until the subscription's first list has ended.
    pub fn table(&self, subscription: &Subscription) -> Option<&Table> {
        let table = &self.subscribed.get(subscription)?.table;
        (!table.is_new()).then_some(table)
    }

    pub fn has_listed<'a>(
        &self,
        subscriptions: impl IntoIterator<Item = &'a Subscription>,
    ) -> bool {
        subscriptions
            .into_iter()
            .all(|subscription| self.table(subscription).is_some())
    }

    /// Asks every feed to prove that it has all changes up to `time`. `Table::confirmed` shows the result.
    pub fn confirm(&mut self, time: Instant) {
        if self.last_wake_up < time {
            self.last_wake_up = Instant::now();
            self.wake_up.send_replace(());
        }
    }

    /// Applies one message. Returns false if none came in time, or if the batch is full.
    pub fn receive(&mut self, deadline: Instant) -> bool {
        if self.batch.postponed.is_some() || Instant::now() >= deadline {
            return false;
        }
        let receiver = &mut self.receiver;
        let message = self
            .runtime
            .block_on(async { timeout_at(deadline.into(), receiver.recv()).await });
        let Ok(Some(message)) = message else {
            return false;
        };
        self.apply(message);
        self.batch.postponed.is_none()
    }

    pub fn has_changes(&self) -> bool {
        self.batch.has_changes
    }

    /// Call this after you have read the store.
    pub fn start_next_batch(&mut self) {
        if let Some(message) = std::mem::take(&mut self.batch).postponed {
            self.apply(message);
        }
    }

    /// Call this instead of `start_next_batch` if you could not read the store. The batch then takes any further change.
    pub fn extend_batch(&mut self) {
        (self.batch.has_changes, self.batch.is_extended) = (false, true);
        if let Some(message) = self.batch.postponed.take() {
            self.apply(message);
        }
    }

    /// Call this if this process has not run for a while, as when a laptop was asleep. Its connections may be dead.
    pub fn note_absence(&mut self) {
        self.contact.regained = Some(Instant::now());
    }

    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    fn apply(&mut self, message: Message) {
        let mut is_repeat = false;
        if let Message::Feed {
            number,
            sent,
            report: Report::Changed(id, _),
            ..
        } = &message
        {
            is_repeat = !self.batch.changed_objects.insert((*number, id.clone()));
            if is_repeat && !self.batch.is_extended && sent.elapsed() < MAX_LAG {
                self.batch.postponed = Some(message);
                return;
            }
        }
        let (subscription, number, report) = match message {
            Message::Feed {
                subscription,
                number,
                report,
                ..
            } => (subscription, number, report),
            Message::Heartbeat(heartbeat) => return self.apply_heartbeat(heartbeat),
            Message::Notice(notice) => return self.notices.push(notice),
        };
        let subscribed = self.subscribed.get_mut(&subscription);
        let Some(Subscribed { table, .. }) =
            subscribed.filter(|subscribed| subscribed.number == number)
        else {
            return;
        };
        if is_repeat {
            table.last_merge = Some(Instant::now());
        }
        let was_awaited = table.confirmed < Some(self.last_wake_up);
        let was_broken_since = table.broken_since;
        self.batch.has_changes |= table.apply(report, Instant::now());
        self.batch.has_changes |= was_awaited && table.confirmed >= Some(self.last_wake_up);
        if table.broken_since > was_broken_since {
            self.hurry_heartbeat.notify_one();
        }
    }

    fn apply_heartbeat(&mut self, heartbeat: Heartbeat) {
        let contact = &mut self.contact;
        contact.has_tried = true;
        match heartbeat {
            Heartbeat::Answered {
                started,
                cluster_uid,
                clock_offset,
            } => {
                (contact.answered, contact.cluster_uid, contact.clock_offset) =
                    (Some(started), cluster_uid, clock_offset);
                if contact.lost.take().is_some() {
                    contact.regained = Some(Instant::now());
                }
            }
            Heartbeat::Unanswered(error) => contact.lost = Some(error),
            Heartbeat::GaveUp(error) => (contact.lost, contact.has_given_up) = (Some(error), true),
        }
    }
}
