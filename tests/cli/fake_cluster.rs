//! A small API server on loopback that a test can make misbehave. tests/e2e checks the same against the real one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Run, command, feed};

const TICK: Duration = Duration::from_millis(5);
const KINDS: [(&str, &str); 7] = [
    ("configmaps", "ConfigMap"),
    ("events", "Event"),
    ("nodegroups", "NodeGroup"),
    ("nodes", "Node"),
    ("poddisruptionbudgets", "PodDisruptionBudget"),
    ("pods", "Pod"),
    ("secrets", "Secret"),
];

/// From a request's path to a reply in place of the usual one.
type Fault = Box<dyn Fn(&str) -> Option<(u16, String)> + Send>;

#[derive(Default)]
pub struct State {
    /// Every watch event so far. An event's resource version is its position plus one.
    events: Vec<Value>,
    pub fault: Option<Fault>,
    /// The path and the bearer token of each request.
    pub requests: Vec<(String, String)>,
    /// The only token that is accepted. If it is empty, any is.
    pub token: String,
    pub page_size: Option<usize>,
    /// What becomes of the watches that were opened before the request with this number.
    broken_watches: Option<(usize, Breakage)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Breakage {
    Cut,
    Expired,
    /// The watches on Nodes stay open, and deliver nothing.
    NodesHang,
}

pub struct FakeCluster {
    state: Arc<Mutex<State>>,
    pub url: String,
    pub home: TempDir,
}

impl FakeCluster {
    pub fn with(objects: impl IntoIterator<Item = Value>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let cluster = Self {
            state: Arc::default(),
            url: format!("http://{}", listener.local_addr().unwrap()),
            home: TempDir::new().unwrap(),
        };
        let state = Arc::clone(&cluster.state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                thread::spawn(move || serve(stream, &state));
            }
        });
        cluster.set_user(json!({"token": "a"}));
        cluster.put(objects);
        cluster
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn set_user(&self, user: Value) {
        let config = json!({
            "clusters": [{"name": "a", "cluster": {"server": self.url}}],
            "users": [{"name": "a", "user": user}],
            "contexts": [{"name": "fake", "context": {"cluster": "a", "user": "a"}}],
            "current-context": "fake",
        });
        fs::write(self.path("kubeconfig"), config.to_string()).unwrap();
    }

    /// Creates or replaces the objects, all at one instant.
    pub fn put(&self, objects: impl IntoIterator<Item = Value>) {
        self.state().put(objects);
    }

    /// Breaks the open watches, and at the same instant changes these objects.
    pub fn break_watches(&self, breakage: Breakage, objects: impl IntoIterator<Item = Value>) {
        let mut state = self.state();
        state.broken_watches = Some((state.requests.len(), breakage));
        state.put(objects);
    }

    /// Answers every request whose path has all these parts.
    pub fn answer(&self, parts: &'static [&'static str], code: u16, body: &'static str) {
        let matches = |path: &str| parts.iter().all(|part| path.contains(part));
        self.state().fault = Some(Box::new(move |path| {
            matches(path).then(|| (code, body.into()))
        }));
    }

    pub fn count_requests(&self, part: &str) -> usize {
        let state = self.state();
        state
            .requests
            .iter()
            .filter(|(path, _)| path.contains(part))
            .count()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = command(&Vec::from_iter(arguments.split(' ')));
        command
            .env("KUBECONFIG", self.path("kubeconfig"))
            .current_dir(self.home.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        feed(&mut self.command(arguments), b"")
    }

    pub fn start(&self, arguments: &str) -> Running {
        let log = tempfile::NamedTempFile::new_in(self.home.path()).unwrap();
        let (file, log): (File, PathBuf) = log.keep().unwrap();
        let mut command = self.command(arguments);
        command
            .stdin(Stdio::null())
            .stdout(file.try_clone().unwrap())
            .stderr(file);
        Running {
            child: command.spawn().unwrap(),
            log,
        }
    }
}

pub struct Running {
    pub child: Child,
    log: PathBuf,
}

impl Running {
    /// Returns all that the program has written to stdout and stderr.
    pub fn output(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        assert!(
            eventually(|| self.output().contains(text)),
            "no {text:?} in:\n{}",
            self.output()
        );
        self.output()
    }

    #[track_caller]
    pub fn code(&mut self) -> Option<i32> {
        assert!(
            eventually(|| self.child.try_wait().unwrap().is_some()),
            "{}",
            self.output()
        );
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > Duration::from_secs(60) {
            return false;
        }
        thread::sleep(TICK);
    }
    true
}

impl State {
    fn put(&mut self, objects: impl IntoIterator<Item = Value>) {
        for mut object in objects {
            object["metadata"]["resourceVersion"] = (self.events.len() + 1).to_string().into();
            self.events
                .push(json!({"type": "MODIFIED", "object": object}));
        }
    }

    fn reply(&self, request: &Request) -> (u16, Value) {
        let missing = |name: &str| (404, json!({"kind": "Status", "details": {"name": name}}));
        let last_part = request.path.rsplit('/').next().unwrap();
        match (request.path, request.kind()) {
            ("/apis", _) => {
                let groups = json!([{"name": "deckhouse.io", "versions": [{"version": "v1"}]}]);
                (200, json!({"kind": "APIGroupList", "groups": groups}))
            }
            ("/api/v1/namespaces/kube-system", _) => (
                200,
                json!({"kind": "Namespace", "metadata": {"uid": "fake"}}),
            ),
            _ if last_part == "nodegroups.deckhouse.io" => {
                (200, json!({"kind": "CustomResourceDefinition"}))
            }
            (_, Some(kind)) => {
                let objects = self
                    .events
                    .iter()
                    .map(|event| &event["object"])
                    .filter(|object| request.selects(object));
                let latest: BTreeMap<_, _> = objects
                    .map(|object| (object["metadata"]["name"].as_str(), object))
                    .collect();
                let start = request.number("continue");
                let items = Vec::from_iter(
                    latest
                        .values()
                        .skip(start)
                        .take(self.page_size.unwrap_or(usize::MAX)),
                );
                let next = Some(start + items.len()).filter(|&next| next < latest.len());
                let metadata = json!({
                    "resourceVersion": self.events.len().to_string(),
                    "continue": next.map(|next| next.to_string()).unwrap_or_default(),
                });
                (
                    200,
                    json!({"kind": format!("{kind}List"), "metadata": metadata, "items": items}),
                )
            }
            _ if ["/secrets/", "/customresourcedefinitions/"]
                .iter()
                .any(|part| request.path.contains(part)) =>
            {
                missing(last_part)
            }
            _ => missing(""),
        }
    }
}

struct Request<'a> {
    path: &'a str,
    query: &'a str,
}

impl Request<'_> {
    fn kind(&self) -> Option<&'static str> {
        let is_asked = |(plural, _): &(&str, &str)| self.path.ends_with(&format!("/{plural}"));
        KINDS.into_iter().find(is_asked).map(|(_, kind)| kind)
    }

    fn number(&self, name: &str) -> usize {
        let mut pairs = self
            .query
            .split('&')
            .filter_map(|pair| pair.split_once('='));
        pairs
            .find(|(key, _)| *key == name)
            .map_or(0, |(_, value)| value.parse().unwrap())
    }

    /// The only selectors that are applied are those for a name, a Pod's node and a Pod's phase.
    fn selects(&self, object: &Value) -> bool {
        let is_met =
            |(field, pointer): (&str, &str)| match self.query.split_once(&format!("{field}%3D")) {
                Some((_, value)) => object.pointer(pointer).is_some_and(|own| own == value),
                None => true,
            };
        let fields = [
            ("metadata.name", "/metadata/name"),
            ("spec.nodeName", "/spec/nodeName"),
            ("status.phase", "/status/phase"),
        ];
        object["kind"].as_str() == self.kind() && fields.into_iter().all(is_met)
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(url) = head
        .first()
        .and_then(|line| line.strip_prefix("GET ")?.split(' ').next())
    else {
        return Ok(());
    };
    let token = head
        .iter()
        .find_map(|line| line.strip_prefix("authorization: Bearer "))
        .unwrap_or_default();
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let request = Request { path, query };

    let mut locked = state.lock().unwrap();
    let number = locked.requests.len();
    locked.requests.push((url.into(), token.into()));
    let is_rejected = !locked.token.is_empty() && locked.token != token;
    let fault = is_rejected
        .then(|| (401, "Unauthorized".into()))
        .or(locked.fault.as_ref().and_then(|fault| fault(url)));
    let is_watch = fault.is_none() && query.contains("watch=true");
    let (code, body) = fault.unwrap_or_else(|| {
        let (code, body) = locked.reply(&request);
        (code, body.to_string())
    });
    drop(locked);
    write!(
        stream,
        "HTTP/1.1 {code} Fake\r\nConnection: close\r\nRetry-After: 0\r\n\r\n"
    )?;
    if is_watch {
        return watch(stream, state, &request, number);
    }
    stream.write_all(body.as_bytes())
}

fn watch(
    mut stream: TcpStream,
    state: &Mutex<State>,
    request: &Request,
    number: usize,
) -> io::Result<()> {
    let end = Instant::now() + Duration::from_secs(request.number("timeoutSeconds") as u64);
    let mut sent = request.number("resourceVersion");
    while Instant::now() < end {
        let locked = state.lock().unwrap();
        let breakage = locked
            .broken_watches
            .filter(|&(before, _)| number < before)
            .map(|(_, breakage)| breakage);
        let new = locked.events[sent..].to_vec();
        drop(locked);
        sent += new.len();
        match breakage {
            Some(Breakage::Cut) => return stream.write_all(br#"{"type": "MODIF"#),
            Some(Breakage::Expired) => {
                return writeln!(
                    stream,
                    "{}",
                    json!({"type": "ERROR", "object": {"kind": "Status", "code": 410}})
                );
            }
            Some(Breakage::NodesHang) if request.kind() == Some("Node") => {
                return io::copy(&mut stream, &mut io::sink()).map(drop);
            }
            _ => {}
        }
        for event in new.iter().filter(|event| request.selects(&event["object"])) {
            writeln!(stream, "{event}")?;
        }
        thread::sleep(TICK);
    }
    Ok(())
}

pub fn group(name: &str) -> Value {
    let metadata = json!({"name": name, "generation": 1});
    json!({"apiVersion": "deckhouse.io/v1", "kind": "NodeGroup", "metadata": metadata, "spec": {"nodeType": "Static"}})
}

/// Returns a Ready Node of the group that its name starts with.
pub fn node(name: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": name,
            "creationTimestamp": "2020-01-01T00:00:00Z",
            "labels": {"node.deckhouse.io/group": name.split('-').next()},
        },
        "status": {
            "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}],
            "nodeInfo": {"kubeletVersion": "v1.33.5"},
        },
    })
}

pub fn not_ready(name: &str) -> Value {
    let mut node = node(name);
    node["status"]["conditions"][0]["status"] = "False".into();
    node
}

/// Returns a cluster with the group `web` and its two Ready nodes.
pub fn web() -> FakeCluster {
    FakeCluster::with([group("web"), node("web-0"), node("web-1")])
}
