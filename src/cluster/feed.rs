//! Keeps one subscription current: it lists the objects, watches them, and recovers when either fails.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, watch as signal};
use tokio::time::{sleep, timeout};

use super::list::{Api, Listing};
use super::message::{Outbox, Report};
use super::repeats::Repeats;
use super::watch::{Break, Watch};
use crate::apis::collection::ClientError;
use crate::model::ReadFailure;

/// A watch of this length proves quickly that watches work, and that no change is still on its way.
const SHORT_WATCH: Duration = Duration::from_secs(1);
/// A trade-off: a watch that hangs is noticed only after this time, and each watch is a request.
const LONG_WATCH: Duration = Duration::from_secs(20);
/// How long a kind that cannot be watched is polled, before we try to watch it again. It grows with each failure.
const POLL_FOR: Duration = Duration::from_secs(60);
const MAX_POLL_FACTOR: u32 = 6;
/// If a poll takes longer than this, the objects of the one before it no longer count as current.
const SLOW_LIST: Duration = Duration::from_secs(15);
const CHECK_FOR_CRD_EVERY: Duration = Duration::from_secs(10);
const FIRST_RETRY_AFTER: Duration = Duration::from_millis(500);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(5);
const MAX_RETRY_AFTER_IF_FORBIDDEN: Duration = Duration::from_secs(30);

pub struct Feed {
    pub api: Arc<Api>,
    pub outbox: Outbox,
    /// The store signals here when it needs proof that the objects are current.
    pub wake_up: signal::Receiver<()>,
}

/// What has gone wrong since a watch last worked.
#[derive(Default)]
struct History {
    failures: u32,
    poll_until: Option<Instant>,
    /// Why we poll. The user is told once a list has worked, which shows that the server itself is there.
    unreported: Option<ClientError>,
}

impl Feed {
    pub async fn run(mut self) {
        let turns = Arc::new(Semaphore::new(1));
        let mut retry_after = FIRST_RETRY_AFTER;
        let (mut history, mut missed_heartbeats) = (History::default(), 0);
        loop {
            let turn = Arc::clone(&turns).acquire_owned().await.ok();
            let started = Instant::now();
            self.wake_up.mark_unchanged();
            match self.list().await {
                Ok(Some(Listing {
                    items,
                    endpoint,
                    resource_version,
                })) => {
                    let repeats = Repeats::new(items.iter().map(|(id, item)| (id, item.digest)));
                    self.outbox
                        .send(Report::Listed {
                            items,
                            started,
                            _turn: turn,
                        })
                        .await;
                    if !self.api.watches {
                        return;
                    }
                    retry_after = FIRST_RETRY_AFTER;
                    let missed = self.api.missed_heartbeats.load(Ordering::Relaxed);
                    if std::mem::replace(&mut missed_heartbeats, missed) != missed {
                        // The watch may have failed only because the whole server did.
                        history = History::default();
                    }
                    let kind = self.outbox.subscription.kind;
                    self.keep_current(
                        Watch {
                            kind,
                            endpoint,
                            resource_version,
                            repeats,
                        },
                        started,
                        &mut history,
                    )
                    .await;
                }
                Ok(None) => {
                    self.outbox.send(Report::NotServed).await;
                    self.wait_for_definition().await;
                }
                Err(error) => {
                    let limit = if error.is_forbidden() {
                        MAX_RETRY_AFTER_IF_FORBIDDEN
                    } else {
                        MAX_RETRY_AFTER
                    };
                    self.outbox.send(Report::Failed(error)).await;
                    if !self.api.watches {
                        return;
                    }
                    self.pause(retry_after.min(limit)).await;
                    retry_after = (retry_after * 2).min(limit);
                    history = History::default();
                }
            }
        }
    }

    /// Returns when the next list is due. `listed` is the start of the last one.
    async fn keep_current(&mut self, watch: Watch, listed: Instant, history: &mut History) {
        if let Some(error) = history.unreported.take() {
            self.warn_of_polling(&error).await;
        }
        if watch.resource_version.is_empty()
            || history.poll_until.is_some_and(|time| Instant::now() < time)
        {
            return self
                .pause(self.api.poll_interval.saturating_sub(listed.elapsed()))
                .await;
        }
        let error = self.follow(watch, history).await;
        // A watch is refused only at its start, when the objects are still current.
        if !error.is_forbidden() {
            self.outbox.send(Report::Interrupted).await;
        }
        // It is normal for a watch to expire, but not for the next one to expire at once too.
        let is_normal = error.cause == ReadFailure::CutShort && history.failures == 0;
        history.failures += 1;
        if !is_normal {
            history.unreported = history.poll_until.is_none().then_some(error);
            history.poll_until =
                Some(Instant::now() + POLL_FOR * history.failures.min(MAX_POLL_FACTOR).pow(2));
        }
        sleep(FIRST_RETRY_AFTER.saturating_sub(listed.elapsed())).await;
    }

    async fn list(&self) -> Result<Option<Listing>, ClientError> {
        let mut list = pin!(self.api.list(&self.outbox.subscription));
        if let Ok(outcome) = timeout(SLOW_LIST, &mut list).await {
            return outcome;
        }
        self.outbox.send(Report::Interrupted).await;
        list.await
    }

    /// Watches until a new list is needed. Returns the reason.
    async fn follow(&mut self, mut watch: Watch, history: &mut History) -> ClientError {
        let (mut length, mut has_just_failed) = (SHORT_WATCH, false);
        let outbox = &self.outbox;
        loop {
            let started = Instant::now();
            if length == SHORT_WATCH {
                self.wake_up.mark_unchanged();
            }
            let outcome = tokio::select! {
                outcome = watch.run(&self.api, length, outbox) => outcome,
                Ok(()) = self.wake_up.changed(), if length == LONG_WATCH => {
                    length = SHORT_WATCH;
                    continue;
                }
            };
            match outcome {
                Ok(()) => {
                    outbox.send(Report::Confirmed(started)).await;
                    (length, has_just_failed, *history) = (LONG_WATCH, false, History::default());
                    continue;
                }
                Err(Break::Failed(error))
                    if has_just_failed
                        || matches!(
                            error.cause,
                            ReadFailure::Forbidden | ReadFailure::CutShort
                        ) =>
                {
                    return error;
                }
                Err(Break::Hung) if has_just_failed => return ClientError::new("the watch hangs"),
                // A new watch continues where this one was cut, so nothing is lost.
                Err(Break::Failed(_)) => {}
                Err(Break::Hung) => {
                    outbox.send(Report::Interrupted).await;
                    let notice = format!(
                        "the watch on {} hung, so what was shown of them may have been up to {} seconds old",
                        watch.kind.plural,
                        started.elapsed().as_secs()
                    );
                    outbox.notify(notice).await;
                }
            }
            (length, has_just_failed) = (SHORT_WATCH, true);
        }
    }

    async fn warn_of_polling(&self, error: &ClientError) {
        let reason = if error.is_forbidden() {
            "watching is forbidden"
        } else {
            &error.summary
        };
        let notice = format!(
            "{} cannot be watched ({reason}), so they are listed every {}",
            self.outbox.subscription.kind.plural,
            humantime::format_duration(self.api.poll_interval)
        );
        self.outbox.notify(notice).await;
    }

    /// Returns when the kind's CRD has been installed. Without watches, it never returns.
    async fn wait_for_definition(&self) {
        let resource = self.outbox.subscription.kind.resource();
        let Some(resource) = resource.filter(|_| self.api.watches) else {
            return std::future::pending().await;
        };
        loop {
            sleep(CHECK_FOR_CRD_EVERY).await;
            if self.api.discovery.has(resource).await == Some(true) {
                return;
            }
        }
    }

    async fn pause(&mut self, length: Duration) {
        _ = timeout(length, self.wake_up.changed()).await;
    }
}
