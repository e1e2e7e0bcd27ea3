//! What `can-drain` and `explain` ask of a live cluster.

use serde_json::{Value, json};

use crate::fake_cluster::{FakeCluster, group, node};

fn pod(node: &str, cpu: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": format!("on-{node}"), "namespace": "shop", "ownerReferences": [{"kind": "ReplicaSet", "name": "web"}]},
        "spec": {"nodeName": node, "containers": [{"resources": {"requests": {"cpu": cpu}}}]},
        "status": {"phase": "Running"},
    })
}

/// Each Node has 4 CPUs, and one Pod that requests `cpu`.
fn cluster(nodes: usize, cpu: &str) -> FakeCluster {
    let cluster = FakeCluster::with([group("db"), group("web")]);
    for name in (0..nodes)
        .map(|number| format!("web-{number}"))
        .chain(["db-0".into()])
    {
        let mut node = node(&name);
        node["status"]["allocatable"] = json!({"cpu": "4", "memory": "8Gi"});
        cluster.put([node, pod(&name, cpu)]);
    }
    cluster
}

fn lists_of_all_pods(cluster: &FakeCluster) -> usize {
    cluster.count_requests("/pods?") - cluster.count_requests("/pods?limit=500&fieldSelector")
}

#[test]
fn only_a_full_cluster_makes_us_list_all_pods() {
    for (cpu, code, most_nodes, whole_lists) in [("1", 0, 7, 0), ("3", 1, 60, 1)] {
        let cluster = cluster(120, cpu);
        let run = cluster.run("can-drain --live -g db -o json");
        assert_eq!(
            (run.code, lists_of_all_pods(&cluster)),
            (code, whole_lists),
            "{run:?}"
        );
        assert!((2..=most_nodes).contains(&cluster.count_requests("spec.nodeName")));
        assert_eq!(
            run.stdout.contains("the 120 other nodes that suit it"),
            code == 1,
            "{run:?}"
        );
        assert_eq!(cluster.count_requests("persistentvolume"), 0);
    }
}

#[test]
fn a_list_that_fails_makes_the_verdict_unknown() {
    for parts in [
        &["spec.nodeName%3Ddb-0"],
        &["spec.nodeName%3Dweb"],
        &["/poddisruptionbudgets"],
    ] {
        let cluster = cluster(2, "1");
        cluster.answer(parts, 500, "broken");
        let run = cluster.run("can-drain --live -g db -o json");
        assert_eq!(
            (run.code, &run.json()["verdict"]),
            (1, &json!("unknown")),
            "{parts:?}"
        );
        assert_eq!(cluster.run("collect --pods -g db").code, 1);
    }
}

#[test]
fn explain_lists_pods_only_for_what_it_is_asked() {
    for (arguments, nodes) in [
        ("explain --live", 0),
        ("explain --live -g db", 1),
        ("explain --live -g web", 0),
    ] {
        let cluster = cluster(101, "1");
        let shown = cluster.run(arguments).stdout;
        assert_eq!(
            (
                cluster.count_requests("spec.nodeName"),
                lists_of_all_pods(&cluster)
            ),
            (nodes, 0),
            "{arguments}"
        );
        assert_eq!(shown.contains("1 of 4 requested"), nodes > 0, "{shown}");
    }
}

#[test]
fn a_restart_is_suggested_only_after_the_drain_is_judged() {
    for (cpu, is_suggested) in [("1", true), ("3", false)] {
        let cluster = cluster(2, cpu);
        let (mut manual, mut waiting) = (group("db"), node("db-0"));
        manual["spec"]["disruptions"] = json!({"approvalMode": "Manual"});
        waiting["metadata"]["annotations"] = json!({"update.node.deckhouse.io/approved": "", "update.node.deckhouse.io/disruption-required": ""});
        cluster.put([manual, waiting]);
        for arguments in ["explain --live -o json", "explain --live -o json -g db"] {
            let shown = cluster.run(arguments).stdout;
            assert_eq!(shown.contains("drain db-0"), is_suggested, "{shown}");
            assert_eq!(
                shown.contains("would stay Pending"),
                !is_suggested,
                "{shown}"
            );
            assert!(!shown.contains("can-drain"), "{shown}");
        }

        // A snapshot without the Pods leaves the judgement to the command, which must reach the same cluster.
        let saved = cluster.run("collect").stdout;
        let command = crate::support::run(
            &["explain", "-o", "jsonpath={.groups[0].findings[0].command}"],
            saved,
        )
        .stdout;
        let (check, _) = command.split_once(" && ").unwrap();
        let check = check.replace(
            "nodegroup-status can-drain",
            &format!("{} can-drain", crate::support::BINARY),
        );
        let judged = std::process::Command::new("sh")
            .args(["-c", &check])
            .output()
            .unwrap();
        assert_eq!(
            judged.status.code(),
            Some(i32::from(!is_suggested)),
            "{check}"
        );
    }
}

#[test]
fn a_saved_pod_has_no_image() {
    let cluster = cluster(1, "1");
    let mut pulling = pod("db-0", "1");
    pulling["spec"]["containers"][0]["image"] = "r.example.com/canary:1".into();
    let waiting = json!({"reason": "ImagePullBackOff", "message": "Back-off pulling image \"r.example.com/canary:1\""});
    pulling["status"] = json!({"phase": "Pending", "containerStatuses": [{"image": "canary", "state": {"waiting": waiting}}]});
    cluster.put([pulling]);
    let saved = cluster.run("collect --pods").stdout;
    assert!(
        !saved.contains("canary") && saved.matches("r.example.com").count() == 1,
        "{saved}"
    );
    cluster
        .run("collect --pods -g dbb")
        .assert_refused("the nearest name is db");
}
