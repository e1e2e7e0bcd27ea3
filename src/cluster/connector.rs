//! Makes the first request to a cluster, and so opens a store.

use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tokio::runtime::{self, Runtime};

use super::connection::Connection;
use super::discovery::Discovery;
use super::item::{ItemDecoder, Text};
use super::list::Api;
use super::route::Route;
use super::settings::Settings;
use super::store::Store;
use crate::apis::collection::ClientError;
use crate::input::Catalog;

/// All clusters share a few threads. More would not be faster, and the allocator keeps memory for each.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
});

pub struct Options {
    pub catalog: Arc<Catalog>,
    pub text: Text,
    /// The value of `-n`.
    pub namespace: Option<String>,
    /// Set if the store is to stay current. It is the time between two lists of a kind that cannot be watched.
    pub poll_interval: Option<Duration>,
}

pub struct Connector {
    settings: Settings,
    options: Options,
    /// The connection outlives a failed attempt, so that the next attempt needs no new login.
    connection: Option<Arc<Connection>>,
}

impl Connector {
    pub fn new(settings: Settings, options: Options) -> Self {
        Self {
            settings,
            options,
            connection: None,
        }
    }

    /// Returns the name of the context in use, once that is known.
    pub fn context(&self) -> Option<String> {
        self.connection.as_ref()?.context.clone()
    }

    /// Fails if the cluster does not answer, or rejects the login.
    pub fn connect(&mut self) -> Result<Store, ClientError> {
        let runtime = RUNTIME
            .as_ref()
            .map_err(|error| ClientError::new(format!("cannot start threads: {error}")))?;
        let connection = match &self.connection {
            Some(connection) => connection,
            None => {
                let _in_runtime = runtime.enter();
                let route = Route::open(self.settings.clone())?;
                self.connection.insert(Arc::new(Connection::new(route)))
            }
        };
        let api = Api {
            connection: Arc::clone(connection),
            discovery: Discovery::new(Arc::clone(connection)),
            decoder: ItemDecoder {
                catalog: Arc::clone(&self.options.catalog),
                text: self.options.text,
                is_watching: self.options.poll_interval.is_some(),
            },
            namespace: self.options.namespace.clone(),
            watches: self.options.poll_interval.is_some(),
            poll_interval: self.options.poll_interval.unwrap_or_default(),
            missed_heartbeats: 0.into(),
        };
        let api_groups = match runtime.block_on(api.discovery.group_names()) {
            // The lists may work even though discovery does not.
            Err(error) if error.is_reply() => Vec::new(),
            outcome => outcome?,
        };
        Ok(Store::start(runtime, api, api_groups))
    }
}
