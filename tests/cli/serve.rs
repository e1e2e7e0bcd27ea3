//! `serve`, and the accepted findings of the live commands, on a fake API server.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};

use crate::fake_cluster::{
    Breakage, FakeCluster, Running, eventually, group, node, not_ready, web,
};

const READY: &str = r#"d8_node_group_status_ready{node_group="web",source="deckhouse"} "#;
const FINDING: &str = "d8_node_group_status_finding{";
const ACCEPTED: &str = "d8_node_group_status_accepted_until_timestamp_seconds{";
const LAST_RUN: &str = "d8_node_group_status_last_run_timestamp_seconds{";
const FORBIDDEN: &str = r#"{"kind": "Status", "code": 403}"#;
const ENTRY: &str = "- {cluster: fake, group: web, until: 2999-01-01, reason: known}";

struct Serve {
    process: Running,
    address: String,
}

impl Serve {
    fn start(cluster: &FakeCluster, flags: &str) -> Self {
        let process = cluster.start(&format!("serve --listen 127.0.0.1:0 --interval 1s{flags}"));
        let output = process.shows("/metrics\n");
        let address = output.split('/').nth(2).unwrap().to_owned();
        Self { process, address }
    }

    /// Returns the status code and the body.
    fn ask(&self, method: &str, path: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream
            .write_all(format!("{method} {path} HTTP/1.1\r\nHost: a\r\n\r\n").as_bytes())
            .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), body.into())
    }

    /// Returns the first page that has the text.
    #[track_caller]
    fn shows(&self, text: &str) -> String {
        let mut page = String::new();
        let is_shown = eventually(|| {
            page = self.ask("GET", "/metrics").1;
            page.contains(text)
        });
        assert!(is_shown, "no {text:?} in:\n{page}{}", self.process.output());
        page
    }
}

fn stale(kind: &str, value: u8) -> String {
    format!("d8_node_group_status_stale{{kind=\"{kind}\"}} {value}")
}

fn lines<'a>(page: &'a str, start: &str) -> Vec<&'a str> {
    page.lines()
        .filter(|line| line.starts_with(start))
        .collect()
}

fn in_maintenance(mut node: Value) -> Value {
    node["metadata"]["annotations"] = json!({
        "nodegroup-status/maintenance-until": "2999-01-01T00:00:00Z",
        "nodegroup-status/maintenance-reason": "disk swap",
    });
    node
}

#[test]
fn it_answers_its_paths_and_nothing_else_and_exits_with_0_on_sigterm() {
    let cluster = web();
    let mut serve = Serve::start(&cluster, "");
    serve.shows(&format!("{READY}2"));
    assert!(serve.ask("GET", "/metrics/hooks?a=b").1.contains(READY));
    for (method, path, code) in [
        ("GET", "/healthz", 200),
        ("GET", "/readyz", 200),
        ("HEAD", "/metrics", 200),
        ("POST", "/metrics", 405),
        ("GET", "/", 404),
        ("GET", "/metrics/", 404),
    ] {
        assert_eq!(serve.ask(method, path).0, code, "{method} {path}");
    }
    cluster
        .run(&format!("serve --listen {}", serve.address))
        .assert_refused("cannot listen on 127.0.0.1");
    cluster
        .run("serve --listen 9115")
        .assert_refused("an address with a port");

    let _idle = TcpStream::connect(&serve.address).unwrap();
    Command::new("kill")
        .arg(serve.process.child.id().to_string())
        .status()
        .unwrap();
    assert_eq!(serve.process.code(), Some(0));
}

#[test]
fn its_series_are_those_of_a_snapshot_of_the_same_cluster() {
    let mut dead = not_ready("web-0");
    dead["status"]["conditions"][0]["message"] =
        "PLEG is not healthy for 3m7s, token=canary".into();
    let cluster = FakeCluster::with([group("web"), dead, node("web-1"), not_ready("lost-0")]);
    let page = Serve::start(&cluster, "").shows(r#"cause="PLEG is not healthy, token=*""#);
    fs::write(cluster.path("snapshot.json"), cluster.run("collect").stdout).unwrap();
    let of_snapshot = cluster
        .run("snapshot.json -o prometheus --mode observe")
        .stdout;
    assert_eq!(lines(&of_snapshot, FINDING).len(), 2, "{of_snapshot}");
    assert!(page.starts_with(&of_snapshot), "{page}");
}

#[test]
fn idle_and_broken_clients_do_not_keep_a_scrape_out() {
    let cluster = web();
    let serve = Serve::start(&cluster, "");
    serve.shows(READY);
    let mut idle = Vec::new();
    for number in 0..200 {
        let mut stream = TcpStream::connect(&serve.address).unwrap();
        _ = stream
            .write_all([&b""[..], b"GET /metrics HTTP/1.1\r\nHost", &[0xff; 20_000]][number % 3]);
        idle.push(stream);
    }
    cluster.put([not_ready("web-0")]);
    serve.shows(&format!("{READY}1"));
}

#[test]
fn it_is_not_ready_until_it_has_read_the_nodes() {
    let cluster = web();
    cluster.answer(&["/nodes?"], 403, FORBIDDEN);
    let serve = Serve::start(&cluster, "");
    let page = serve.shows(&stale("Nodes", 1));
    assert!(
        !page.contains(READY) && !page.contains(LAST_RUN) && page.contains("status_blind 1"),
        "{page}"
    );
    assert_eq!(
        (
            serve.ask("GET", "/readyz").0,
            serve.ask("GET", "/healthz").0
        ),
        (503, 200)
    );

    cluster.state().fault = None;
    assert!(
        serve
            .shows(&format!("{READY}2"))
            .contains(&stale("Nodes", 0))
    );
    assert_eq!(serve.ask("GET", "/readyz").0, 200);
}

#[test]
fn a_kind_that_breaks_takes_only_its_own_series_and_stops_the_timestamp() {
    let cluster = web();
    let serve = Serve::start(&cluster, "");
    serve.shows(READY);
    cluster.answer(&["/pods?"], 403, FORBIDDEN);
    cluster.break_watches(Breakage::Cut, []);
    let first = serve.shows(&stale("Pods", 1));
    // Three changes take more than the second by which the timestamp would move.
    let mut last = String::new();
    for (node, ready) in [
        (not_ready("web-0"), 1),
        (not_ready("web-1"), 0),
        (node("web-0"), 1),
    ] {
        cluster.put([node]);
        last = serve.shows(&format!("{READY}{ready}"));
    }
    assert!(
        last.contains(&stale("Nodes", 0)) && last.contains("status_blind 0"),
        "{last}"
    );
    assert_eq!(lines(&last, LAST_RUN).len(), 1);
    assert_eq!(lines(&last, LAST_RUN), lines(&first, LAST_RUN));
}

#[test]
fn without_the_server_no_group_has_a_series() {
    let cluster = web();
    let serve = Serve::start(&cluster, "");
    serve.shows(READY);
    cluster.answer(&["/"], 503, "no healthy upstream");
    cluster.break_watches(Breakage::Cut, [not_ready("web-0")]);
    let page = serve.shows(&stale("Nodes", 1));
    assert!(
        !page.contains("node_group=") && page.contains(LAST_RUN) && page.contains("status_blind 1"),
        "{page}"
    );
    assert_eq!(serve.ask("GET", "/readyz").0, 200);

    cluster.state().fault = None;
    serve.shows(&format!("{READY}1"));
    serve.process.shows("all the data is current again");
}

#[test]
fn a_withheld_secret_is_never_asked_for_and_leaves_only_the_sizes_unknown() {
    let mut cloud = group("web");
    cloud["spec"] =
        json!({"nodeType": "CloudEphemeral", "cloudInstances": {"minPerZone": 1, "maxPerZone": 3}});
    let cluster = FakeCluster::with([cloud, node("web-0"), not_ready("web-1")]);
    let serve = Serve::start(&cluster, " --without-secret d8-node-manager-cloud-provider");
    let page = serve.shows(&format!("{READY}1"));
    assert!(
        !page.contains("status_min") && !page.contains("InputIncomplete"),
        "{page}"
    );
    assert!(
        page.contains(r#"code="NodesUnusable",node_group="web",severity="error""#),
        "{page}"
    );
    assert!(
        lines(&page, "d8_node_group_status_stale")
            .iter()
            .all(|line| line.ends_with(" 0"))
    );
    assert_eq!(
        (
            cluster.count_requests("cloud-provider"),
            serve.ask("GET", "/readyz").0
        ),
        (0, 200)
    );

    let role = cluster
        .run("rbac --without-secret d8-node-manager-cloud-provider")
        .stdout;
    assert!(role.contains("configuration-checksums") && !role.contains("cloud-provider"));
    cluster
        .run("serve --without-secret other")
        .assert_refused("configuration-checksums");
}

#[test]
fn serve_follows_the_file_of_accepted_findings_and_survives_a_bad_one() {
    let cluster = FakeCluster::with([group("web"), not_ready("web-0")]);
    let write = |text: &str| {
        fs::write(cluster.path("new"), text).unwrap();
        fs::rename(cluster.path("new"), cluster.path("accepted.yaml")).unwrap();
    };
    write("- {group: web}");
    cluster
        .run("serve --accept accepted.yaml")
        .assert_refused("entry 1");
    write(ENTRY);
    let serve = Serve::start(&cluster, " --accept accepted.yaml");
    assert!(!serve.shows(ACCEPTED).contains(FINDING));

    write(&ENTRY.replace("until", "untill"));
    assert!(!serve.shows("accept_file_invalid 1").contains(FINDING));
    serve.process.shows("did you mean until?");
    write("");
    assert!(serve.shows(FINDING).contains("accept_file_invalid 0"));

    cluster.put([in_maintenance(not_ready("web-0"))]);
    assert!(!serve.shows(r#"reason="disk swap""#).contains(FINDING));
}

#[test]
fn watch_shows_an_acceptance_which_changes_neither_wait_nor_a_status() {
    let cluster = FakeCluster::with([group("web"), not_ready("web-0")]);
    let patches = || {
        fs::write(cluster.path("snapshot.json"), cluster.run("collect").stdout).unwrap();
        cluster
            .run("snapshot.json -o ops --now 2027-01-01T00:00:00Z")
            .stdout
    };
    let before = patches();
    let watch = cluster.start("watch");
    watch.shows("error NotReady began");
    cluster.put([in_maintenance(not_ready("web-0"))]);
    assert!(
        watch
            .shows("NotReady: error → accepted")
            .contains("left): disk swap")
    );

    assert_eq!(cluster.run("explain --live --check").code, 0);
    assert_eq!(
        cluster
            .run("wait -g web --for ready --interval 1s --timeout 4s")
            .code,
        1
    );
    assert!(before.contains("MergePatch"));
    assert_eq!(patches(), before);
}

#[test]
fn a_change_that_follows_a_heartbeat_is_shown() {
    let cluster = web();
    let serve = Serve::start(&cluster, " --accept /dev/null");
    serve.shows(READY);
    let mut beating = node("web-0");
    beating["status"]["conditions"][0]["lastHeartbeatTime"] = "2027-01-01T00:00:00Z".into();
    cluster.put([beating.clone(), beating, not_ready("web-0")]);
    serve.shows(&format!("{READY}1"));
}
