//! `wait` and `watch` on a fake API server.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::fake_cluster::{
    Breakage, FakeCluster, Running, eventually, group, node, not_ready, web,
};
use crate::support::entries;

const DOWN: &str = "node web-0: Ready → NotReady";

/// Returns when the first, short watch on Nodes has given way to a long one.
fn start_watching(cluster: &FakeCluster, arguments: &str) -> Running {
    let running = cluster.start(arguments);
    let is_long_watch = |(path, _): &(String, String)| {
        path.contains("/nodes?watch") && path.contains("timeoutSeconds=20")
    };
    assert!(
        eventually(|| cluster.state().requests.iter().any(is_long_watch)),
        "{}",
        running.output()
    );
    running
}

#[test]
fn watch_shows_a_short_change_without_listing_again() {
    let cluster = web();
    let watch = start_watching(&cluster, "watch --interval 100ms");
    cluster.put([not_ready("web-0"), node("web-0")]);
    assert!(watch.shows("node web-0: NotReady → Ready").contains(DOWN));
    assert_eq!(cluster.count_requests("/nodes?limit"), 1);
}

#[test]
fn a_watch_that_is_cut_or_expires_loses_no_change() {
    for (breakage, lists) in [(Breakage::Cut, 1), (Breakage::Expired, 2)] {
        let cluster = web();
        let watch = start_watching(&cluster, "watch");
        cluster.break_watches(breakage, [not_ready("web-0")]);
        let output = watch.shows(DOWN);
        assert!(
            !output.contains("unknown") && !output.contains("disappeared"),
            "{output}"
        );
        assert_eq!(
            cluster.count_requests("/nodes?limit"),
            lists,
            "{breakage:?}"
        );
    }
}

#[test]
fn a_new_group_is_never_shown_without_its_nodes() {
    let cluster = web();
    let watch = start_watching(&cluster, "watch");
    cluster.break_watches(Breakage::NodesHang, [node("db-0"), group("db")]);
    let output = watch.shows("db  the group is present");
    assert!(
        output.ends_with("db  the group is present, and its state is Healthy\n"),
        "{output}"
    );
    cluster.put([not_ready("web-0")]);
    assert!(!watch.shows(DOWN).contains("db-0"));
}

#[test]
fn a_kind_that_loses_its_permission_is_unknown_until_it_is_back() {
    let cluster = web();
    let watch = start_watching(&cluster, "watch");
    cluster.answer(&["/nodes?"], 403, "no");
    cluster.break_watches(Breakage::Cut, [not_ready("web-0")]);
    assert!(
        watch
            .shows("nodes: 2 → unknown")
            .contains("Nodes unknown: listing is forbidden")
    );
    cluster.state().fault = None;
    assert!(!watch.shows(DOWN).contains("disappeared"));
}

#[test]
fn an_account_that_may_only_list_is_polled() {
    let cluster = web();
    cluster.answer(&["watch=true"], 403, "no");
    cluster.put([not_ready("web-0")]);
    let mut wait = cluster.start("wait -g web --for ready --interval 200ms");
    wait.shows("Nodes cannot be watched (watching is forbidden), so they are listed every 200ms");
    cluster.put([node("web-0")]);
    assert_eq!(wait.code(), Some(0));
}

#[test]
fn a_lost_server_keeps_the_last_picture_and_leaves_a_gap_in_the_recording() {
    let cluster = web();
    let watch = start_watching(&cluster, "watch --record saved");
    cluster.answer(&[""], 503, "no healthy upstream");
    cluster.break_watches(Breakage::Cut, [not_ready("web-0")]);
    assert!(
        watch
            .shows("so what is known of it is stale")
            .contains("no healthy upstream")
    );
    cluster.state().fault = None;
    let output = watch.shows(DOWN);
    assert!(
        output.contains("a gap of") && !output.contains("unknown"),
        "{output}"
    );

    let changes = cluster.run("diff saved -o json").json()["changes"].take();
    assert_eq!(
        [&changes[0]["part"], &changes[1]["name"]],
        ["gap", "NotReady"]
    );
}

#[test]
fn a_recording_saves_a_changed_spec_and_bounds_its_rate() {
    let cluster = web();
    let mut watch = start_watching(&cluster, "watch --record saved");
    let files = || fs::read_dir(cluster.path("saved")).unwrap().count();
    let mut changed = group("web");
    changed["metadata"]["generation"] = 2.into();
    cluster.put([changed]);
    assert!(eventually(|| files() == 2));

    let start = std::time::Instant::now();
    for number in 2..42 {
        cluster.put([node(&format!("web-{number}"))]);
        watch.shows(&format!("web-{number} appeared"));
    }
    Command::new("kill")
        .arg(watch.child.id().to_string())
        .status()
        .unwrap();
    assert_eq!(watch.code(), None);
    assert!(
        files() <= 14 + start.elapsed().as_secs() as usize,
        "{}",
        files()
    );
    // The last state is saved at the end, even though the rate did not allow it before.
    assert!(cluster.run("diff saved").stdout.contains("web-41 appeared"));
}

#[test]
fn a_recording_that_cannot_be_written_is_a_warning() {
    let cluster = web();
    let watch = start_watching(&cluster, "watch --record saved");
    fs::rename(cluster.path("saved"), cluster.path("away")).unwrap();
    cluster.put([not_ready("web-0")]);
    watch.shows("cannot save a snapshot in saved, and will try again");
    fs::rename(cluster.path("away"), cluster.path("saved")).unwrap();
    assert!(eventually(|| cluster
        .run("diff saved")
        .stdout
        .contains(DOWN)));
}

#[test]
fn a_closed_pipe_ends_a_quiet_watch() {
    let cluster = web();
    let mut child = cluster
        .command("watch -o json")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let first = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&first).unwrap()["part"],
        "group"
    );
    assert!(eventually(|| child.try_wait().unwrap().is_some()));
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_node_that_flaps_resets_wait() {
    let cluster = web();
    let wait = start_watching(&cluster, "wait -g web --for ready --interval 1h");
    cluster.put([not_ready("web-0"), node("web-0")]);
    assert!(
        eventually(|| wait.output().matches("the goal is met").count() == 2),
        "{}",
        wait.output()
    );
    assert!(wait.output().contains("1 of 2 nodes are Ready"));
}

#[test]
fn a_flap_resets_wait_even_if_no_reading_shows_it() {
    let cluster = web();
    let mut wait = start_watching(&cluster, "wait -g web --for ready --interval 5s");
    // A new group holds up the readings for a second. `wait` may take longer than 5 seconds, but never less.
    cluster.put([group("db")]);
    assert!(eventually(|| cluster.count_requests("/nodes?watch") > 2));
    cluster.put([not_ready("web-0"), node("web-0")]);
    let flapped = std::time::Instant::now();
    assert_eq!(wait.code(), Some(0));
    assert!(flapped.elapsed().as_secs() >= 5);
}

#[test]
fn a_watch_that_cannot_start_is_replaced_by_polls() {
    for (code, reason) in [(410, "no longer has that version"), (502, "answered 502")] {
        let cluster = web();
        cluster.answer(&["/nodes?watch"], code, "");
        let watch = cluster.start("watch --interval 1h");
        assert!(watch.shows("Nodes cannot be watched").contains(reason));
        assert!(cluster.count_requests("/nodes?limit") <= 3);
    }
}

#[test]
fn a_cluster_whose_uid_cannot_be_read_can_be_waited_for() {
    let cluster = web();
    cluster.state().fault = Some(Box::new(|path| {
        path.ends_with("/kube-system").then(|| (500, String::new()))
    }));
    assert_eq!(
        cluster
            .run("wait -g web --for ready --interval 0s --timeout 60s")
            .code,
        0
    );
}

#[test]
fn wait_does_not_pass_on_a_watch_that_hangs() {
    let cluster = web();
    let mut wait = start_watching(&cluster, "wait -g web --for ready --interval 4s");
    cluster.break_watches(Breakage::NodesHang, [not_ready("web-0")]);
    wait.shows("1 of 2 nodes are Ready");
    assert_eq!(wait.child.try_wait().unwrap(), None);
}

#[test]
fn wait_for_a_version_counts_the_kubelets() {
    let upgraded = |mut node: Value| {
        node["status"]["nodeInfo"]["kubeletVersion"] = "v1.34.2-eks-1".into();
        node
    };
    let cluster = web();
    let mut wait = cluster.start("wait -g web --for version=1.34 --interval 0s");
    wait.shows("web: 0 of 2 nodes have kubelet 1.34\n");
    cluster.put([upgraded(node("web-0")), not_ready("web-1")]);
    wait.shows("1 of 2 nodes have kubelet 1.34, and 1 of 2 nodes are Ready");
    cluster.put([upgraded(not_ready("web-1"))]);
    wait.shows("web: 1 of 2 nodes are Ready");
    cluster.put([upgraded(node("web-1"))]);
    assert_eq!(wait.code(), Some(0));
    assert!(wait.output().ends_with("web: at version 1.34\n"));
    cluster
        .run("wait -g web --for version=latest")
        .assert_refused("such as version=1.34");
}

#[test]
fn wait_gives_up_with_the_findings() {
    let cluster = web();
    cluster.put([not_ready("web-0")]);
    let run = cluster.run("wait -g web --for ready --timeout 5s -o json");
    let report = run.json();
    assert_eq!((run.code, &report["result"]), (1, &json!("timeout")));
    assert!(
        entries(&report["groups"][0]["findings"])
            .iter()
            .any(|finding| finding["code"] == "NotReady")
    );
}

#[test]
fn what_cannot_be_watched_is_read_again_in_each_interval() {
    let spec = |min: u32| {
        let cluster = json!({"apiVersion": "kops.k8s.io/v1alpha2", "kind": "Cluster", "metadata": {"name": "lab"}, "spec": {"cloudProvider": "aws"}});
        let metadata = json!({"name": "nodes", "labels": {"kops.k8s.io/cluster": "lab"}});
        let sizes = json!({"role": "Node", "minSize": min, "maxSize": 9});
        let group = json!({"apiVersion": "kops.k8s.io/v1alpha2", "kind": "InstanceGroup", "metadata": metadata, "spec": sizes});
        json!([cluster, group]).to_string()
    };
    let mut member = node("i-0");
    member["metadata"]["labels"] = json!({"kops.k8s.io/instancegroup": "nodes"});
    let cluster = FakeCluster::with([member]);
    let save = |text: String| {
        fs::write(cluster.path("new"), text).unwrap();
        fs::rename(cluster.path("new"), cluster.path("spec.json")).unwrap();
    };
    save(spec(2));
    let options = "--kops-cluster lab --kops-spec spec.json --interval 100ms";
    let watch = cluster.start(&format!("watch {options}"));
    let mut wait = cluster.start(&format!("wait -g nodes --for ready {options}"));
    watch.shows("the group is present");
    wait.shows("1 of 2 nodes are Ready");
    save(spec(1));
    watch.shows("min: 2 → 1");
    assert_eq!(wait.code(), Some(0));
}

#[test]
fn a_size_that_no_controller_acts_on_is_reported_after_a_moment() {
    let with_size = |size: u32| {
        let mut group = group("web");
        let instances = json!({"minPerZone": size, "maxPerZone": 9, "zones": ["a"]});
        group["spec"] = json!({"nodeType": "CloudEphemeral", "cloudInstances": instances});
        group
    };
    let cluster = FakeCluster::with([with_size(2), node("web-0"), node("web-1")]);
    let watch = start_watching(&cluster, "watch --interval 1h");
    let raised = std::time::Instant::now();
    cluster.put([with_size(3)]);
    assert!(watch.shows("desired: 2 → 3").contains("NotReady began"));
    assert!(raised.elapsed().as_millis() >= 1500);
}

#[test]
fn credentials_that_stop_working_end_a_watch() {
    let cluster = web();
    let mut watch = start_watching(&cluster, "watch");
    cluster.state().token = "another".into();
    assert_eq!(watch.code(), Some(2));
    assert!(
        watch
            .output()
            .contains("error: the API server rejected the credentials")
    );
}

#[test]
fn a_token_that_is_replaced_in_the_kubeconfig_is_picked_up() {
    let cluster = web();
    let watch = start_watching(&cluster, "watch");
    cluster.set_user(json!({"token": "new"}));
    cluster.state().token = "new".into();
    cluster.break_watches(Breakage::Cut, [not_ready("web-0")]);
    assert!(!watch.shows(DOWN).contains("unknown"));
}
