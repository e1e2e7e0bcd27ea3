//! `collect` and `explain --live` on a fake API server: logins, faults and settings.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::fake_cluster::{Breakage, FakeCluster, not_ready, web};
use crate::support::{entries, feed};

const SECRET: &str = "canary-7f3a";

/// Makes a login plugin of the script, which also counts its runs in the file `logins`.
fn use_plugin(cluster: &FakeCluster, script: &str) {
    fs::write(cluster.path("login"), format!("echo >>logins\n{script}\n")).unwrap();
    let plugin = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "/bin/sh", "args": ["login"]});
    cluster.set_user(json!({"exec": plugin}));
}

fn logins(cluster: &FakeCluster) -> usize {
    fs::read(cluster.path("logins")).unwrap().len()
}

fn node_names(snapshot: &Value) -> Vec<&str> {
    let nodes = entries(&snapshot["nodes"]).iter();
    nodes
        .map(|node| node["metadata"]["name"].as_str().unwrap())
        .collect()
}

#[test]
fn a_collected_snapshot_explains_as_the_cluster_does() {
    let cluster = web();
    cluster.put([not_ready("web-1")]);
    cluster.state().page_size = Some(1);
    let collected = cluster.run("collect");
    assert_eq!(
        (collected.code, node_names(&collected.json())),
        (0, vec!["web-0", "web-1"])
    );

    let now = "--now 2026-01-01T00:00:00Z";
    let live = cluster.run(&format!("explain --live --check {now}"));
    assert!(
        live.stdout.starts_with("Cluster fake\n") && live.code == 1,
        "{live:?}"
    );
    let saved = feed(
        &mut cluster.command(&format!("explain --check {now}")),
        collected.stdout.as_bytes(),
    );
    assert_eq!(saved, live);
    assert_eq!(cluster.count_requests("watch="), 0);
}

#[test]
fn a_failed_list_is_unknown_and_never_empty() {
    for (code, body, reason) in [
        (403, "no", "listing is forbidden"),
        (404, "no route", "the reply was 404"),
        (429, "later", "failed to list"),
        (503, "wait", "failed to list"),
        (200, "<html>log in</html>", "not valid JSON"),
        (
            200,
            r#"{"kind": "NodeList", "metadata": {}, "items": [{"metad"#,
            "not valid JSON",
        ),
        (
            200,
            r#"{"kind": "PodList", "metadata": {}, "items": []}"#,
            "not valid JSON",
        ),
        (
            200,
            r#"{"kind": "NodeList", "metadata": {"continue": "1"}}"#,
            "not valid JSON",
        ),
    ] {
        let cluster = web();
        cluster.answer(&["/nodes?"], code, body);
        let run = cluster.run("collect");
        assert_eq!((run.code, run.json().get("nodes")), (1, None), "{body}");
        assert!(
            run.json()["unknown"]["nodes"]
                .as_str()
                .unwrap()
                .contains(reason),
            "{run:?}"
        );
    }
}

#[test]
fn a_list_survives_an_expired_page_and_an_overloaded_server() {
    for code in [410, 429] {
        let cluster = web();
        let has_failed = AtomicBool::new(false);
        cluster.state().page_size = Some(1);
        cluster.state().fault = Some(Box::new(move |path| {
            (path.contains("continue=") && !has_failed.swap(true, Ordering::Relaxed))
                .then(|| (code, String::new()))
        }));
        assert_eq!(
            node_names(&cluster.run("collect").json()),
            ["web-0", "web-1"]
        );
        assert_eq!(cluster.count_requests("continue="), 2);
    }
}

#[test]
fn groups_are_listed_before_their_nodes() {
    let cluster = web();
    assert_eq!(cluster.run("collect").code, 0);
    let state = cluster.state();
    let position = |part| {
        state
            .requests
            .iter()
            .position(|(path, _)| path.contains(part))
            .unwrap()
    };
    assert!(position("/nodegroups?") < position("/nodes?"));
}

#[test]
fn a_namespace_limits_only_the_kinds_that_span_namespaces() {
    let cluster = web();
    let snapshot = cluster.run("collect -n team").json();
    assert_eq!(
        (&snapshot["selectedNamespace"], node_names(&snapshot).len()),
        (&json!("team"), 2)
    );
    let counts = [
        "/api/v1/pods",
        "/namespaces/team/pods",
        "/namespaces/kube-system/secrets",
    ];
    assert_eq!(counts.map(|part| cluster.count_requests(part)), [0, 1, 1]);
    cluster
        .run("collect -n ../a")
        .assert_refused("expected the name of one namespace");
}

#[test]
fn a_plugin_runs_once_and_again_when_its_token_is_rejected() {
    let cluster = web();
    fs::write(cluster.path("token"), "first").unwrap();
    use_plugin(
        &cluster,
        r#"read -r token <token; echo "{\"status\": {\"token\": \"$token\"}}""#,
    );
    cluster.state().token = "first".into();
    let watch = cluster.start("watch");
    watch.shows("the group is present");
    assert_eq!(logins(&cluster), 1);

    fs::write(cluster.path("token"), "second").unwrap();
    cluster.state().token = "second".into();
    cluster.break_watches(Breakage::Cut, [not_ready("web-0")]);
    assert!(
        !watch
            .shows("node web-0: Ready → NotReady")
            .contains("unknown")
    );
    assert_eq!(logins(&cluster), 2);
}

#[test]
fn a_login_that_cannot_work_ends_every_command_with_its_cause() {
    let printed = format!("echo '{{\"status\": {{\"token\": \"{SECRET}\"}}}}'");
    for (script, cause) in [
        (
            format!("{printed}; echo 'The session has expired.' >&2; echo 'Log in.' >&2; exit 1"),
            "The session has expired. Log in.",
        ),
        (format!("echo {SECRET}"), "did not print an ExecCredential"),
        (printed, "rejected the credentials (401)"),
    ] {
        for command in [
            "collect",
            "explain --live",
            "watch",
            "wait -g web --for ready",
        ] {
            let cluster = web();
            cluster.state().token = "other".into();
            use_plugin(&cluster, &script);
            let run = cluster.run(command);
            run.assert_refused(cause);
            assert!(
                !run.stderr.contains(SECRET) && logins(&cluster) == 1,
                "{run:?}"
            );
        }
    }
}

#[test]
fn a_kubeconfig_that_cannot_be_used_is_named_and_never_quoted() {
    let cluster = web();
    for (user, cause) in [
        (
            json!({"exec": {"command": "no-such-plugin", "installHint": "Get it\nfrom IT."}}),
            "no-such-plugin is not on PATH; install it. Get it from IT.",
        ),
        (json!({"token": format!("{SECRET}\nmore")}), "line break"),
        (
            json!({"tokenFile": "gone"}),
            "the token file cannot be read",
        ),
        (
            json!({"auth-provider": {"name": "other", "config": {}}}),
            "NODEGROUP_STATUS_KUBECTL=kubectl",
        ),
        (
            json!({"client-certificate-data": "YQ==", "client-key-data": "YQ=="}),
            "NODEGROUP_STATUS_KUBECTL=kubectl",
        ),
        (json!({"as-groups": SECRET}), "line 1 is not valid"),
    ] {
        cluster.set_user(user);
        let run = cluster.run("wait -g web --for ready");
        run.assert_refused(cause);
        assert!(!run.stderr.contains(SECRET), "{run:?}");
    }
    cluster.set_user(json!({}));
    cluster
        .run("watch --context fakke")
        .assert_refused("no context \"fakke\"; did you mean fake?");
    fs::remove_file(cluster.path("kubeconfig")).unwrap();
    cluster
        .run("watch")
        .assert_refused("there is no kubeconfig");
    assert_eq!(cluster.count_requests(""), 0);
}

#[test]
fn a_kubeconfig_is_read_as_kubectl_reads_it() {
    let cluster = web();
    cluster.state().token = "from-file".into();
    fs::write(cluster.path("token"), "from-file\n").unwrap();
    cluster.set_user(json!({"token": "old", "tokenFile": "token", "client-certificate-data": "", "client-key-data": ""}));
    fs::write(cluster.path("blank"), "current-context: ''\n").unwrap();
    let mut command = cluster.command("collect");
    // The proxy is this same server, which would not answer a CONNECT.
    command
        .env("KUBECONFIG", "gone:blank::kubeconfig")
        .env("HTTPS_PROXY", &cluster.url);
    let run = feed(&mut command, b"");
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
}

#[test]
fn a_client_that_cannot_be_a_proxy_says_why() {
    let cluster = web();
    let client = cluster.path("client");
    fs::write(
        &client,
        "echo \"error: listen unix ${2#*=}: no such directory\" >&2; exit 1\n",
    )
    .unwrap();
    let mut command = cluster.command("collect");
    command
        .env("NODEGROUP_STATUS_KUBECTL", "/bin/sh client")
        .env("TMPDIR", cluster.home.path());
    feed(&mut command, b"").assert_refused("must run on this machine");
    let mut left = fs::read_dir(cluster.home.path()).unwrap();
    assert!(!left.any(|entry| entry.unwrap().path().is_dir()));
}
