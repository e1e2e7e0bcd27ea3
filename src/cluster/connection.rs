//! Sends GET requests to the API server, which are the only requests that we ever make.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chrono::DateTime;
use http::header::{ACCEPT, CONTENT_TYPE, DATE, RETRY_AFTER, USER_AGENT};
use http::{HeaderMap, HeaderName, Request};
use http_body_util::BodyExt;
use kube::client::Body;
use serde::de::DeserializeOwned;
use tokio::time::{sleep, timeout};

use super::errors::{self, no_answer};
use super::route::Route;
use crate::apis::collection::ClientError;
use crate::model::ReadFailure;
use crate::process;
use crate::time::Time;

/// How often a request is repeated if the server asks for that with `Retry-After`, as it does when it is overloaded.
const MAX_RETRIES: usize = 8;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 1 << 30;
const AGENT: &str = concat!("nodegroup-status/", env!("CARGO_PKG_VERSION"));

pub struct Connection {
    pub context: Option<String>,
    is_through_kubectl: bool,
    route: Arc<Mutex<Route>>,
    last_accepted_login: AtomicU64,
}

/// A reply whose body has not been read yet.
pub struct Reply {
    headers: HeaderMap,
    body: Body,
    server: String,
}

impl Connection {
    pub fn new(route: Route) -> Self {
        Self {
            context: route.context(),
            is_through_kubectl: matches!(route, Route::Kubectl(_)),
            route: Arc::new(Mutex::new(route)),
            last_accepted_login: AtomicU64::new(0),
        }
    }

    /// Requests take turns here, so a login plugin runs once however many of them need it.
    async fn with_route<T: Send + 'static>(
        &self,
        action: impl FnOnce(&mut Route) -> Result<T, ClientError> + Send + 'static,
    ) -> Result<T, ClientError> {
        let route = Arc::clone(&self.route);
        let task = tokio::task::spawn_blocking(move || {
            action(&mut route.lock().unwrap_or_else(PoisonError::into_inner))
        });
        task.await
            .unwrap_or_else(|_| Err(ClientError::new("the client has stopped")))
    }

    /// Returns true if the kubeconfig has changed so that our context has another server.
    pub async fn reload_kubeconfig(&self) -> bool {
        let reload = self.with_route(|route| match route {
            Route::Direct(direct) => Ok(direct.reload()),
            Route::Kubectl(_) => Ok(false),
        });
        reload.await.unwrap_or_default()
    }

    /// Returns a successful reply. `patience` is how long the server may take to start it. Our own login does not count.
    pub async fn get(&self, path: &str, patience: Duration) -> Result<Reply, ClientError> {
        let (mut retries, mut has_renewed) = (0, false);
        loop {
            let ((client, login), server) = self
                .with_route(|route| Ok((route.client()?, route.server())))
                .await?;
            let request = Request::get(path)
                .header(ACCEPT, "application/json")
                .header(USER_AGENT, AGENT)
                .body(Body::empty())
                .map_err(|error| ClientError::new(format!("cannot make a request: {error}")))?;
            // kubectl logs in during the first request, which may take a person and a browser.
            let is_logging_in =
                self.is_through_kubectl && self.last_accepted_login.load(Ordering::Relaxed) == 0;
            let patience = if is_logging_in {
                patience.max(process::TIMEOUT)
            } else {
                patience
            };
            let response = match timeout(patience, client.send(request)).await {
                Ok(Ok(response)) => response,
                // The server or a load balancer may have closed an idle connection just as we used it.
                Ok(Err(_)) if retries == 0 => {
                    retries += 1;
                    continue;
                }
                Ok(Err(error)) => return Err(errors::of_transport(&error, &server)),
                Err(_) => return Err(no_answer(patience)),
            };
            let (head, body) = response.into_parts();
            let code = head.status.as_u16();
            let reply = Reply {
                headers: head.headers,
                body,
                server,
            };
            if head.status.is_success() {
                self.last_accepted_login.fetch_max(login, Ordering::Relaxed);
                return Ok(reply);
            }
            if code == 401 && !has_renewed && self.renew_login(login).await? {
                has_renewed = true;
            } else if let Some(pause) = reply
                .retry_after()
                .filter(|_| code == 429 && retries < MAX_RETRIES)
            {
                retries += 1;
                sleep(pause).await;
            } else {
                return Err(self.error_of(code, reply, patience).await);
            }
        }
    }

    async fn renew_login(&self, rejected: u64) -> Result<bool, ClientError> {
        let last_accepted = self.last_accepted_login.load(Ordering::Relaxed);
        self.with_route(move |route| match route {
            Route::Direct(direct) => direct.renew(rejected, last_accepted),
            Route::Kubectl(proxy) => Ok(proxy.renew(rejected, last_accepted)),
        })
        .await
    }

    async fn error_of(&self, code: u16, reply: Reply, patience: Duration) -> ClientError {
        let is_plain_text = reply
            .header(CONTENT_TYPE)
            .is_some_and(|value| value.starts_with("text/plain"));
        let error = errors::of_reply(code, &reply.bytes(patience).await.unwrap_or_default());
        if code != 500 || !is_plain_text {
            return error;
        }
        let explained = self.with_route(move |route| match route {
            Route::Direct(_) => Ok(error),
            Route::Kubectl(proxy) => Ok(proxy.failure(&error.detail)),
        });
        explained.await.unwrap_or_else(|error| error)
    }
}

impl Reply {
    fn header(&self, name: HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn retry_after(&self) -> Option<Duration> {
        let seconds = self.header(RETRY_AFTER)?.parse().ok()?;
        Some(Duration::from_secs(seconds).min(MAX_RETRY_AFTER))
    }

    /// Returns the time on the server's clock.
    pub fn date(&self) -> Option<Time> {
        Some(
            DateTime::parse_from_rfc2822(self.header(DATE)?)
                .ok()?
                .to_utc(),
        )
    }

    /// Appends the next piece of the body to `buffer`. Returns false at the body's end.
    pub async fn read_into(&mut self, buffer: &mut Vec<u8>) -> Result<bool, ClientError> {
        let Some(frame) = self.body.frame().await else {
            return Ok(false);
        };
        let frame = frame.map_err(|error| {
            let error = errors::of_transport(&error, &self.server);
            ClientError::caused_by(ReadFailure::Unreachable, "the reply broke off")
                .with_detail(error.detail)
        })?;
        buffer.extend_from_slice(frame.data_ref().map_or(&[], |data| &data[..]));
        if buffer.len() > MAX_REPLY_BYTES {
            return Err(ClientError::new("the server's reply is larger than 1 GiB"));
        }
        Ok(true)
    }

    /// Appends the whole body to `buffer`. The server may pause for up to `patience` at a time.
    pub async fn read_to_end(
        mut self,
        buffer: &mut Vec<u8>,
        patience: Duration,
    ) -> Result<(), ClientError> {
        while timeout(patience, self.read_into(buffer))
            .await
            .map_err(|_| no_answer(patience))??
        {}
        Ok(())
    }

    pub async fn bytes(self, patience: Duration) -> Result<Vec<u8>, ClientError> {
        let mut buffer = Vec::new();
        self.read_to_end(&mut buffer, patience).await?;
        Ok(buffer)
    }
}

/// Decodes one object, and checks its kind, because a proxy may answer with a page of its own.
pub fn parse_object<T: DeserializeOwned>(text: &[u8], kind: &str) -> Result<T, ClientError> {
    #[derive(serde::Deserialize)]
    struct Type {
        kind: String,
    }
    match (
        serde_json::from_slice::<Type>(text),
        serde_json::from_slice(text),
    ) {
        (Ok(found), Ok(object)) if found.kind == kind => Ok(object),
        _ => Err(ClientError::new(format!(
            "the server's reply is not a {kind}"
        ))),
    }
}
