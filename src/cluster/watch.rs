//! Makes one watch request, and reports its events.
//!
//! A watch that hangs looks the same as a quiet one. So we ask the server to end each watch after a set time. If it does
//! that on time, the watch was alive and has delivered everything.

use std::time::{Duration, Instant};

use serde::Deserialize;
use tokio::time::{timeout, timeout_at};

use super::errors::Status;
use super::item::{Item, Metadata, not_valid};
use super::list::Api;
use super::message::{Outbox, Report};
use super::repeats::Repeats;
use super::request::Endpoint;
use crate::apis::collection::ClientError;
use crate::decode::Raw;
use crate::model::Kind;

/// How late the server may be in starting or in ending a watch.
const GRACE: Duration = Duration::from_secs(5);

pub struct Watch {
    pub kind: &'static Kind,
    pub endpoint: Endpoint,
    /// The version of the last event that has been reported.
    pub resource_version: String,
    pub repeats: Repeats,
}

/// An object's id, and its new version unless it is gone.
type Change = (String, Option<Box<Item>>);

pub enum Break {
    /// The server did not start or end the watch on time.
    Hung,
    Failed(ClientError),
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: Raw<'a>,
}

impl From<ClientError> for Break {
    fn from(error: ClientError) -> Self {
        Self::Failed(error)
    }
}

impl Watch {
    /// Watches for `length`, which is a whole number of seconds.
    pub async fn run(&mut self, api: &Api, length: Duration, outbox: &Outbox) -> Result<(), Break> {
        let url = self.endpoint.url(&[
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("resourceVersion", &self.resource_version),
            ("timeoutSeconds", &length.as_secs().to_string()),
        ]);
        let started = Instant::now();
        // A slow login, or a server that keeps asking us to retry, leaves the objects unwatched too.
        let reply = timeout(GRACE, api.connection.get(&url, GRACE * 2)).await;
        let mut reply = reply.map_err(|_| Break::Hung)??;
        let deadline = tokio::time::Instant::now() + length + GRACE;
        let mut buffer = Vec::new();
        while timeout_at(deadline, reply.read_into(&mut buffer))
            .await
            .map_err(|_| Break::Hung)??
        {
            while let Some(end) = memchr::memchr(b'\n', &buffer) {
                let (change, version) = self.read_event(api, &buffer[..end])?;
                if let Some((id, item)) = change {
                    let digest = item.as_ref().and_then(|item| item.digest);
                    outbox.send(Report::Changed(id.clone(), item)).await;
                    self.repeats.record(id, digest);
                }
                // The digest and the version move only now, because the caller may cancel us while we wait to send.
                self.resource_version = version;
                buffer.drain(..=end);
            }
        }
        if !buffer.is_empty() || started.elapsed() < length.mul_f32(0.9) {
            return Err(Break::Failed(ClientError::new(
                "the watch was closed early",
            )));
        }
        Ok(())
    }

    /// Returns what to report, and the version to continue from.
    fn read_event(&self, api: &Api, line: &[u8]) -> Result<(Option<Change>, String), ClientError> {
        let invalid = || not_valid(self.kind);
        let event: Event = serde_json::from_slice(line).map_err(|_| invalid())?;
        let object = event.object.get().as_bytes();
        if event.r#type == "ERROR" {
            return Err(
                serde_json::from_slice(object).map_or_else(|_| invalid(), Status::into_error)
            );
        }
        let metadata =
            Metadata::of(object).filter(|metadata| !metadata.resource_version.is_empty());
        let metadata = metadata.ok_or_else(invalid)?;
        let id = metadata.id();
        let change = match event.r#type {
            "ADDED" | "MODIFIED" => {
                let digest = api.decoder.digest(self.kind, object);
                if event.r#type == "MODIFIED" && self.repeats.is_repeat(&id, digest) {
                    return Ok((None, metadata.resource_version));
                }
                let item =
                    api.decoder
                        .decode(self.kind, &self.endpoint, &metadata, object, digest)?;
                Some((id, item.is_used().then(|| Box::new(item))))
            }
            "DELETED" => Some((id, None)),
            "BOOKMARK" => None,
            _ => return Err(invalid()),
        };
        Ok((change, metadata.resource_version))
    }
}
