//! Asks the API server a small question every few seconds. The answer shows that the server is there, which cluster it is,
//! and what time it has.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use serde_json::Value;
use tokio::sync::{Notify, mpsc};
use tokio::time::{sleep, timeout};

use super::connection::parse_object;
use super::errors::bad_settings;
use super::list::Api;
use super::message::{Heartbeat, Message};
use crate::apis::collection::ClientError;
use crate::clock;
use crate::model::ReadFailure;
use crate::time::Time;

const INTERVAL: Duration = Duration::from_secs(3);
const MIN_INTERVAL: Duration = Duration::from_millis(200);
const MIN_PATIENCE: Duration = Duration::from_secs(5);
const MAX_PATIENCE: Duration = Duration::from_secs(20);
/// An HTTP date has whole seconds, and clocks that are in order may still differ by a few.
const CLOCK_TOLERANCE: TimeDelta = TimeDelta::seconds(5);
/// An API server that is starting may reject good credentials for a moment.
const GIVE_UP_IF_REJECTED_FOR: Duration = Duration::from_secs(8);

/// The store notifies `hurry` if it needs to know at once whether the server is there.
pub async fn run(api: Arc<Api>, sender: mpsc::Sender<Message>, hurry: Arc<Notify>) {
    let mut first_uid: Option<String> = None;
    let mut may_read_uid = true;
    let mut has_moved = false;
    let mut rejected_since = None;
    let (mut patience, mut clock_offset) = (MIN_PATIENCE, TimeDelta::zero());
    loop {
        let started = Instant::now();
        let mut outcome = ask(&api, may_read_uid, patience).await;
        // The uid is optional. But once we have had it, an error shows that the server or its etcd is down.
        if outcome
            .as_ref()
            .is_err_and(|error| is_refusal(error) || error.is_reply() && first_uid.is_none())
        {
            may_read_uid = first_uid.is_some() || !outcome.as_ref().is_err_and(is_refusal);
            outcome = ask(&api, false, patience).await;
        }
        // A server that is merely slow must not count as lost again and again.
        patience = (started.elapsed() * 3).clamp(MIN_PATIENCE, MAX_PATIENCE);
        if !outcome
            .as_ref()
            .is_err_and(|error| error.cause == ReadFailure::Unauthorized)
        {
            rejected_since = None;
        }
        let heartbeat = match outcome {
            Ok((uid, _)) if !is_same_cluster(first_uid.as_deref(), uid.as_deref(), has_moved) => {
                Heartbeat::GaveUp(bad_settings(
                    "the context now reaches a different cluster than it did at the start; check whether the kubeconfig has changed",
                ))
            }
            Ok((uid, offset)) => {
                (first_uid, has_moved) = (first_uid.or(uid), false);
                // Each measurement differs a little, which must not turn the time of our readings back.
                if (offset - clock_offset).abs() > CLOCK_TOLERANCE * 2 || clock_offset.is_zero() {
                    clock_offset = offset;
                }
                Heartbeat::Answered {
                    started,
                    cluster_uid: first_uid.clone(),
                    clock_offset,
                }
            }
            Err(error)
                if error.cause == ReadFailure::Unauthorized
                    && rejected_since.get_or_insert(started).elapsed()
                        > GIVE_UP_IF_REJECTED_FOR =>
            {
                Heartbeat::GaveUp(error)
            }
            Err(error) => {
                api.discovery.forget();
                api.missed_heartbeats.fetch_add(1, Ordering::Relaxed);
                Heartbeat::Unanswered(error)
            }
        };
        if sender.send(Message::Heartbeat(heartbeat)).await.is_err() || !api.watches {
            return;
        }
        sleep(MIN_INTERVAL).await;
        _ = timeout(INTERVAL - MIN_INTERVAL, hurry.notified()).await;
        has_moved |= api.connection.reload_kubeconfig().await;
    }
}

/// Returns the cluster's uid if it was asked for, and the offset of the server's clock.
async fn ask(
    api: &Api,
    for_uid: bool,
    patience: Duration,
) -> Result<(Option<String>, TimeDelta), ClientError> {
    let path = if for_uid {
        "/api/v1/namespaces/kube-system"
    } else {
        "/version"
    };
    let before = clock::now();
    let reply = match api.connection.get(path, patience).await {
        Err(error) if !for_uid && is_refusal(&error) => return Ok((None, TimeDelta::zero())),
        reply => reply?,
    };
    let offset = offset_of(reply.date(), before, clock::now());
    let namespace: Value =
        parse_object(&reply.bytes(patience).await?, "Namespace").unwrap_or_default();
    Ok((
        namespace["metadata"]["uid"].as_str().map(String::from),
        offset,
    ))
}

/// Whether the server is there, but will not answer this particular question.
fn is_refusal(error: &ClientError) -> bool {
    use ReadFailure::{Forbidden, NoSuchObject, NotServed};
    matches!(error.cause, Forbidden | NotServed | NoSuchObject)
}

/// If a uid is unknown, only the server's address can show that the cluster is another one.
fn is_same_cluster(first_uid: Option<&str>, uid: Option<&str>, has_moved: bool) -> bool {
    match (first_uid, uid) {
        (Some(first), Some(uid)) => first == uid,
        _ => !has_moved,
    }
}

/// `before` and `after` are the local times around the request that the server answered at `server_time`.
fn offset_of(server_time: Option<Time>, before: Time, after: Time) -> TimeDelta {
    match server_time {
        Some(time) if !(before - CLOCK_TOLERANCE..=after + CLOCK_TOLERANCE).contains(&time) => {
            time - after
        }
        _ => TimeDelta::zero(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::NOW;

    #[test]
    fn the_servers_time_replaces_a_local_clock_that_is_wrong() {
        let at = |seconds| NOW + TimeDelta::seconds(seconds);
        for (server, expected) in [
            (None, 0),
            (Some(-4), 0),
            (Some(6), 0),
            (Some(-3600), -3602),
            (Some(90), 88),
        ] {
            assert_eq!(
                offset_of(server.map(at), at(0), at(2)).num_seconds(),
                expected,
                "{server:?}"
            );
        }
    }
}
