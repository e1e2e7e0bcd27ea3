//! Keeps one subscription current: it lists the objects, watches them, and recovers when either fails.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch as signal;
use tokio::time::{sleep, timeout};

use super::list::{Api, Listing};
use super::message::{Outbox, Report};
use super::watch::{Break, Watch};
use crate::apis::collection::ClientError;

/// A watch of this length proves quickly that watches work, and that no change is still on its way.
const SHORT_WATCH: Duration = Duration::from_secs(1);
/// A trade-off: a watch that hangs is noticed only after this time, and each watch is a request.
const LONG_WATCH: Duration = Duration::from_secs(20);
/// How long a kind that cannot be watched is polled, before we try to watch it again.
const POLL_FOR: Duration = Duration::from_secs(60);
/// If a poll takes longer than this, the objects of the one before it no longer count as current.
const SLOW_LIST: Duration = Duration::from_secs(15);
const CHECK_FOR_CRD_EVERY: Duration = Duration::from_secs(10);
const FIRST_RETRY_AFTER: Duration = Duration::from_millis(500);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(5);
const MAX_RETRY_AFTER_IF_FORBIDDEN: Duration = Duration::from_secs(30);

pub struct Feed {
    pub api: Arc<Api>,
    pub outbox: Outbox,
    /// The time between two lists of a kind that cannot be watched.
    pub poll_interval: Duration,
    /// The store signals here when it needs proof that the objects are current.
    pub wake_up: signal::Receiver<()>,
}

impl Feed {
    pub async fn run(mut self) {
        let mut retry_after = FIRST_RETRY_AFTER;
        let mut cannot_watch: Option<(Instant, ClientError)> = None;
        let mut has_warned = false;
        loop {
            let started = Instant::now();
            self.wake_up.mark_unchanged();
            match self.list().await {
                Ok(Some(Listing {
                    items,
                    endpoint,
                    resource_version,
                })) => {
                    self.outbox.send(Report::Listed { items, started }).await;
                    if !self.api.watches {
                        return;
                    }
                    retry_after = FIRST_RETRY_AFTER;
                    cannot_watch.take_if(|(since, _)| since.elapsed() > POLL_FOR);
                    // The list has worked, so the watch did not fail merely because the server was down.
                    if let Some((_, error)) = &cannot_watch
                        && !std::mem::replace(&mut has_warned, true)
                    {
                        self.warn_of_polling(error).await;
                    }
                    if cannot_watch.is_some() || resource_version.is_empty() {
                        self.pause(self.poll_interval.saturating_sub(started.elapsed()))
                            .await;
                        continue;
                    }
                    let kind = self.outbox.subscription.kind;
                    let watch = Watch {
                        kind,
                        endpoint,
                        resource_version,
                    };
                    cannot_watch = self
                        .follow(watch)
                        .await
                        .map(|error| (Instant::now(), error));
                    // A watch is refused only at its start, when the objects are still current.
                    if !cannot_watch
                        .as_ref()
                        .is_some_and(|(_, error)| error.is_forbidden())
                    {
                        self.outbox.send(Report::Interrupted).await;
                    }
                    sleep(FIRST_RETRY_AFTER.saturating_sub(started.elapsed())).await;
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
                    (retry_after, cannot_watch) = ((retry_after * 2).min(limit), None);
                }
            }
        }
    }

    async fn list(&self) -> Result<Option<Listing>, ClientError> {
        let mut list = pin!(self.api.list(&self.outbox.subscription));
        if let Ok(outcome) = timeout(SLOW_LIST, &mut list).await {
            return outcome;
        }
        self.outbox.send(Report::Interrupted).await;
        list.await
    }

    /// Watches until a new list is needed. Returns an error if the reason is that watches do not work.
    async fn follow(&mut self, mut watch: Watch) -> Option<ClientError> {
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
                    (length, has_just_failed) = (LONG_WATCH, false);
                    continue;
                }
                Err(Break::Expired) => return None,
                Err(Break::Failed(error)) if has_just_failed || error.is_forbidden() => {
                    return Some(error);
                }
                Err(Break::Hung) if has_just_failed => {
                    return Some(ClientError::new("the watch hangs"));
                }
                // A new watch continues where this one was cut, so nothing is lost.
                Err(Break::Failed(_)) => {}
                Err(Break::Hung) => {
                    outbox.send(Report::Interrupted).await;
                    let notice = format!(
                        "the watch on {} hung, so they may have been out of date for up to {} seconds",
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
            humantime::format_duration(self.poll_interval)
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
