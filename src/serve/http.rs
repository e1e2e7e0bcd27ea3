//! A small HTTP server. A request only gets a page that is already made, so no client can delay the reading of the
//! cluster, and the cluster cannot delay a scrape.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::net::{self, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::str::FromStr;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use http::header::{ALLOW, CONTENT_TYPE};
use http::{HeaderValue, Method, Response, StatusCode};
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

/// A new connection beyond this number closes the oldest one, so idle clients cannot keep Prometheus out.
const MAX_CONNECTIONS: usize = 128;
/// The time for a request and its response. It bounds how many old pages slow clients can keep in memory.
const CONNECTION_LIFETIME: Duration = Duration::from_secs(15);
const MAX_REQUEST_BYTES: usize = 16 << 10;
const TIME_TO_FINISH: Duration = Duration::from_secs(1);
const METRICS_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// The addresses to try, in order.
#[derive(Clone)]
pub struct ListenAddress(Vec<SocketAddr>);

impl FromStr for ListenAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str =
            "expected an address with a port, such as 127.0.0.1:9115, or :9115 for every address";
        let addresses = match text.strip_prefix(':').map(str::parse::<u16>) {
            // A socket for every IPv6 address takes IPv4 too, but not every machine has IPv6.
            Some(Ok(port)) => vec![
                (Ipv6Addr::UNSPECIFIED, port).into(),
                (Ipv4Addr::UNSPECIFIED, port).into(),
            ],
            Some(Err(_)) | None => text.to_socket_addrs().map_err(|_| EXPECTED)?.collect(),
        };
        Ok(Self(addresses))
    }
}

#[derive(Clone, Default)]
struct Content {
    metrics: Bytes,
    is_ready: bool,
}

pub struct Server {
    pub address: SocketAddr,
    /// The server stops when this sender is dropped.
    content: watch::Sender<Content>,
    thread: thread::JoinHandle<()>,
}

impl Server {
    pub fn start(ListenAddress(addresses): &ListenAddress) -> Result<Self> {
        let listener = net::TcpListener::bind(&addresses[..]).with_context(|| {
            let last = addresses
                .last()
                .map(ToString::to_string)
                .unwrap_or_default();
            format!("cannot listen on {last}")
        })?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
        let (content, receiver) = watch::channel(Content::default());
        let thread =
            thread::Builder::new().spawn(move || runtime.block_on(accept(listener, receiver)))?;
        Ok(Self {
            address,
            content,
            thread,
        })
    }

    pub fn show(&self, metrics: String, is_ready: bool) {
        self.content.send_replace(Content {
            metrics: metrics.into(),
            is_ready,
        });
    }

    /// Gives the requests that are under way a moment to finish.
    pub fn stop(self) {
        drop(self.content);
        _ = self.thread.join();
    }
}

async fn accept(listener: TcpListener, mut content: watch::Receiver<Content>) {
    let mut connections: VecDeque<JoinHandle<()>> = VecDeque::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            Err(_) = content.wait_for(|_| false) => break,
        };
        let Ok((stream, _)) = accepted else {
            // The process may be out of file descriptors.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        connections.retain(|connection| !connection.is_finished());
        if connections.len() >= MAX_CONNECTIONS
            && let Some(oldest) = connections.pop_front()
        {
            oldest.abort();
        }
        connections.push_back(tokio::spawn(answer(stream, content.clone())));
        // In a burst of connections, each one gets its turn before later ones can push it out.
        tokio::task::yield_now().await;
    }
    drop(listener);
    let all_finished = async {
        for connection in connections {
            _ = connection.await;
        }
    };
    _ = timeout(TIME_TO_FINISH, all_finished).await;
}

async fn answer(stream: TcpStream, content: watch::Receiver<Content>) {
    let service = service_fn(|request| {
        let response = respond(request.method(), request.uri().path(), &content.borrow());
        std::future::ready(Ok::<_, Infallible>(response))
    });
    let connection = http1::Builder::new()
        .keep_alive(false)
        .half_close(true)
        .max_buf_size(MAX_REQUEST_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    _ = timeout(CONNECTION_LIFETIME, connection).await;
}

fn respond(method: &Method, path: &str, content: &Content) -> Response<Full<Bytes>> {
    let (status, body) = match path {
        "/metrics" | "/metrics/hooks" => (StatusCode::OK, content.metrics.clone()),
        "/readyz" if !content.is_ready => (
            StatusCode::SERVICE_UNAVAILABLE,
            "the cluster has not been read completely yet\n".into(),
        ),
        "/readyz" | "/healthz" => (StatusCode::OK, "ok\n".into()),
        _ => {
            return text(
                StatusCode::NOT_FOUND,
                "the paths are /metrics, /healthz and /readyz\n".into(),
            );
        }
    };
    if method == Method::GET || method == Method::HEAD {
        return text(status, body);
    }
    let mut refusal = text(StatusCode::METHOD_NOT_ALLOWED, Bytes::new());
    refusal
        .headers_mut()
        .insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
    refusal
}

fn text(status: StatusCode, body: Bytes) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(METRICS_TYPE));
    response
}
