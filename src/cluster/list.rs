//! Lists a subscription's objects in pages. Only the API server's own word makes a kind empty.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::connection::{Connection, parse_object};
use super::discovery::Discovery;
use super::item::{Item, ItemDecoder, Metadata, not_valid};
use super::request::{Endpoint, Subscription};
use crate::apis::collection::ClientError;
use crate::decode::Raw;
use crate::model::{Kind, ReadFailure, Resource, Scope};

/// Two pages are held in memory at a time. 500 Nodes take about 5 MB.
const PAGE_SIZE: &str = "500";
const ITEMS_BETWEEN_YIELDS: usize = 16;
const MAX_RESTARTS: usize = 3;
/// The API server itself gives up on a request after 60 seconds.
const PATIENCE: Duration = Duration::from_secs(70);

/// What all the feeds of a store share.
pub struct Api {
    pub connection: Arc<Connection>,
    pub discovery: Discovery,
    pub decoder: ItemDecoder,
    /// The value of `-n`.
    pub namespace: Option<String>,
    /// Whether a watch follows each list.
    pub watches: bool,
    /// The time between two lists of a kind that cannot be watched.
    pub poll_interval: Duration,
    /// The number of heartbeats that the server has not answered.
    pub missed_heartbeats: AtomicU64,
}

pub struct Listing {
    pub items: BTreeMap<String, Item>,
    pub endpoint: Endpoint,
    /// Where a watch continues from. It is empty if the objects cannot be watched.
    pub resource_version: String,
}

#[derive(Deserialize)]
struct Page<'a> {
    kind: String,
    metadata: PageMetadata,
    #[serde(borrow)]
    items: Option<Vec<Raw<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageMetadata {
    r#continue: String,
    resource_version: String,
}

impl Api {
    /// Returns None if the cluster does not serve the kind.
    pub async fn list(&self, subscription: &Subscription) -> Result<Option<Listing>, ClientError> {
        let resource = subscription.kind.resource();
        let resource =
            resource.ok_or_else(|| ClientError::new("this kind is not a Kubernetes resource"))?;
        if subscription.query.kind.is_some() {
            return self.list_named_kind(subscription, resource).await;
        }
        let mut failure = None;
        for version in self.discovery.versions_to_try(resource).await {
            let error = match self.list_version(subscription, resource, version).await {
                Ok(listing) => return Ok(Some(listing)),
                Err(error) => error,
            };
            match error.cause {
                // The server checks permissions first, so it answers Forbidden even for a kind that it does not serve.
                ReadFailure::Forbidden if self.discovery.is_not_served(resource).await => {
                    return Ok(None);
                }
                ReadFailure::NotServed | ReadFailure::NoSuchObject => {}
                ReadFailure::CutShort | ReadFailure::ServerError => {
                    failure = failure.or(Some(error))
                }
                _ => return Err(error),
            }
        }
        match failure {
            Some(error) => Err(ClientError {
                summary: "the API server failed to list them".into(),
                detail: error.to_string(),
                ..error
            }),
            None if self.discovery.is_not_served(resource).await => Ok(None),
            None => Err(ClientError::new(
                "the reply was 404, but the API server does not confirm that this kind is not installed",
            )),
        }
    }

    /// Lists one of the several kinds that `resource` stands for. Each of them may be in another version of their group.
    async fn list_named_kind(
        &self,
        subscription: &Subscription,
        resource: &Resource,
    ) -> Result<Option<Listing>, ClientError> {
        let served = self.discovery.served_versions(resource).await;
        let mut outcome = Ok(None);
        for version in served.unwrap_or(vec!["v1alpha1".into()]) {
            outcome = self
                .list_version(subscription, resource, &version)
                .await
                .map(Some);
            if !matches!(&outcome, Err(error) if error.cause == ReadFailure::NotServed) {
                break;
            }
        }
        outcome
    }

    async fn list_version(
        &self,
        subscription: &Subscription,
        resource: &Resource,
        version: &str,
    ) -> Result<Listing, ClientError> {
        let kind = subscription.kind;
        let endpoint = Endpoint::new(subscription, resource, version, self.namespace.as_deref());
        let Scope::Named { name, .. } = resource.scope else {
            return self.list_pages(kind, endpoint).await;
        };
        // A watch needs a list to start from, but an account may be allowed only to get the object.
        if self.watches {
            match self.list_pages(kind, endpoint.clone()).await {
                Err(error) if error.is_forbidden() => {}
                outcome => return outcome,
            }
        }
        let mut items = BTreeMap::new();
        match self
            .connection
            .get(&endpoint.object_url(name), PATIENCE)
            .await
        {
            Ok(reply) => {
                let object = reply.bytes(PATIENCE).await?;
                parse_object::<IgnoredAny>(&object, resource.kind)?;
                self.add_item(&mut items, kind, &endpoint, &object)?;
            }
            Err(error) if error.cause == ReadFailure::NoSuchObject => {}
            Err(error) => return Err(error),
        }
        Ok(Listing {
            items,
            endpoint,
            resource_version: String::new(),
        })
    }

    async fn list_pages(
        &self,
        kind: &'static Kind,
        endpoint: Endpoint,
    ) -> Result<Listing, ClientError> {
        // The token for the next page expires after a few minutes, and the list must then start again.
        let mut restarts = 0;
        loop {
            match self.try_all_pages(kind, &endpoint).await {
                Err(error) if error.cause == ReadFailure::CutShort && restarts < MAX_RESTARTS => {
                    restarts += 1
                }
                outcome => return outcome,
            }
        }
    }

    async fn try_all_pages(
        &self,
        kind: &'static Kind,
        endpoint: &Endpoint,
    ) -> Result<Listing, ClientError> {
        let (mut items, mut token) = (BTreeMap::new(), String::new());
        let (mut text, mut next_text) = (Vec::new(), Vec::new());
        self.get_page(endpoint, &token, &mut text).await?;
        loop {
            let page: Page = serde_json::from_slice(&text).map_err(|_| not_valid(kind))?;
            let repeats_itself = !token.is_empty() && page.metadata.r#continue == token;
            if page.kind.strip_suffix("List") != Some(&endpoint.kind) || repeats_itself {
                return Err(not_valid(kind));
            }
            token = page.metadata.r#continue;
            // The server prepares the next page while we decode this one.
            let get_next = async {
                if token.is_empty() {
                    return Ok(());
                }
                self.get_page(endpoint, &token, &mut next_text).await
            };
            let decode = async {
                for objects in page.items.unwrap_or_default().chunks(ITEMS_BETWEEN_YIELDS) {
                    tokio::task::yield_now().await;
                    for object in objects {
                        self.add_item(&mut items, kind, endpoint, object.get().as_bytes())?;
                    }
                }
                Ok(())
            };
            tokio::try_join!(get_next, decode)?;
            if token.is_empty() {
                return Ok(Listing {
                    items,
                    endpoint: endpoint.clone(),
                    resource_version: page.metadata.resource_version,
                });
            }
            std::mem::swap(&mut text, &mut next_text);
        }
    }

    async fn get_page(
        &self,
        endpoint: &Endpoint,
        token: &str,
        text: &mut Vec<u8>,
    ) -> Result<(), ClientError> {
        let url = endpoint.url(&[("limit", PAGE_SIZE), ("continue", token)]);
        text.clear();
        self.connection
            .get(&url, PATIENCE)
            .await?
            .read_to_end(text, PATIENCE)
            .await
    }

    fn add_item(
        &self,
        items: &mut BTreeMap<String, Item>,
        kind: &'static Kind,
        endpoint: &Endpoint,
        object: &[u8],
    ) -> Result<(), ClientError> {
        let metadata = Metadata::of(object).ok_or_else(|| not_valid(kind))?;
        let digest = self.decoder.digest(kind, object);
        let item = self
            .decoder
            .decode(kind, endpoint, &metadata, object, digest)?;
        if item.is_used() {
            items.insert(metadata.id(), item);
        }
        Ok(())
    }
}
