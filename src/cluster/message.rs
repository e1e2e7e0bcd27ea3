//! What the async tasks report to the store.

use std::collections::BTreeMap;
use std::time::Instant;

use chrono::TimeDelta;
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::item::Item;
use super::request::Subscription;
use crate::apis::collection::ClientError;

pub enum Message {
    /// `number` tells a feed from an earlier one for the same subscription, whose last reports may still arrive.
    Feed {
        subscription: Subscription,
        number: u64,
        sent: Instant,
        report: Report,
    },
    Heartbeat(Heartbeat),
    /// Something that the user should know, although the objects are current.
    Notice(String),
}

pub enum Report {
    /// A list has finished. It has all the objects, as of `started` or later.
    Listed {
        items: BTreeMap<String, Item>,
        started: Instant,
        /// The feed makes no other list until this is dropped, so lists do not pile up if nobody reads the store.
        _turn: Option<OwnedSemaphorePermit>,
    },
    NotServed,
    /// The object with this id has changed. None means that it is gone.
    Changed(String, Option<Box<Item>>),
    /// Every change before this time has been reported.
    Confirmed(Instant),
    /// Changes may have been missed. `Listed`, `Confirmed` or `Failed` follows.
    Interrupted,
    Failed(ClientError),
}

pub enum Heartbeat {
    Answered {
        started: Instant,
        /// The uid of the namespace `kube-system`, which lives as long as the cluster.
        cluster_uid: Option<String>,
        /// What to add to the local clock to get the server's time. It is zero if the two agree.
        clock_offset: TimeDelta,
    },
    Unanswered(ClientError),
    /// Trying again cannot help.
    GaveUp(ClientError),
}

/// Where one feed sends its reports.
pub struct Outbox {
    pub subscription: Subscription,
    pub number: u64,
    pub sender: mpsc::Sender<Message>,
}

impl Outbox {
    pub async fn send(&self, report: Report) {
        let message = Message::Feed {
            subscription: self.subscription.clone(),
            number: self.number,
            sent: Instant::now(),
            report,
        };
        // The store stops this task when it no longer listens.
        _ = self.sender.send(message).await;
    }

    pub async fn notify(&self, notice: String) {
        _ = self.sender.send(Message::Notice(notice)).await;
    }
}
