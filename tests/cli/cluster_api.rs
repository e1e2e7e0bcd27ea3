//! What we say of the real Cluster API controller's objects, beside what it and clusterctl say.

use serde_json::{Value, json};

use crate::support::*;

/// Each scene, what clusterctl shows of it, and the finding that must have the same words.
const SCENES: [(&str, &[(&str, &str)]); 10] = [
    ("healthy", &[]),
    ("scaling", &[("InstanceNotReady", "ScalingUp")]),
    (
        "failed-machine",
        &[("Quota exceeded for cores", "MachineFailure")],
    ),
    (
        "never-joins",
        &[("failed to report startup", "MachineFailure")],
    ),
    (
        "sick-nodes",
        &[("Ready", "NotReady"), ("DiskPressure", "NodesUnhealthy")],
    ),
    ("rollout", &[("InstanceNotReady", "ScalingUp")]),
    ("blocked-drain", &[("Drain", "Deleting")]),
    ("paused", &[]),
    ("missing-template", &[]),
    (
        "unreachable",
        &[("connection probe failed", "ClusterUnreachable")],
    ),
];
const VERSIONS: [&str; 2] = ["v1beta1", "v1beta2"];

struct Recording {
    objects: Vec<Value>,
    time: String,
    clusterctl: String,
}

impl Recording {
    fn of(version: &str, scene: &str) -> Self {
        let path = format!("recordings/cluster-api-{version}/{scene}");
        let list: Value = serde_json::from_str(&testdata(&format!("{path}.json"))).unwrap();
        let text = testdata(&format!("{path}.txt"));
        let (time, clusterctl) = text.split_once('\n').unwrap();
        Self {
            objects: entries(&list["items"]).to_vec(),
            time: time.into(),
            clusterctl: clusterctl.into(),
        }
    }

    fn run(&self, arguments: &[&str]) -> Run {
        feed(
            command(arguments).args(["--now", &self.time]),
            stream(&self.objects).as_bytes(),
        )
    }

    fn explain_workers(&self) -> Value {
        self.run(&["explain", "-g", "workers", "-o", "json"]).json()
    }

    /// As Cluster API up to 1.8 would have written it.
    fn without_new_conditions(mut self) -> Self {
        for object in &mut self.objects {
            object["status"].as_object_mut().unwrap().remove("v1beta2");
        }
        self
    }
}

fn findings(explanation: &Value) -> Vec<&Value> {
    entries(&explanation["findings"])
        .iter()
        .chain(entries(&explanation["groups"][0]["findings"]))
        .collect()
}

fn summary(explanation: &Value) -> Value {
    let status = &explanation["groups"][0]["status"];
    let serious = findings(explanation)
        .into_iter()
        .filter(|finding| finding["severity"] != "info");
    let codes: Vec<&Value> = serious.map(|finding| &finding["code"]).collect();
    let counts = [
        "desired",
        "instances",
        "nodes",
        "ready",
        "upToDate",
        "min",
        "max",
    ]
    .map(|count| &status[count]);
    json!([counts, codes])
}

#[test]
fn our_counts_are_the_controllers_where_they_mean_the_same() {
    for version in VERSIONS {
        for (scene, _) in SCENES {
            let recording = Recording::of(version, scene);
            let deployment = recording
                .objects
                .iter()
                .find(|object| object["kind"] == "MachineDeployment")
                .unwrap();
            let status = &deployment["status"];
            let (old, new) = match version {
                "v1beta1" => (status, &status["v1beta2"]),
                _ => (&status["deprecated"]["v1beta1"], status),
            };
            let group = &recording.explain_workers()["groups"][0];
            let up_to_date = entries(&group["instances"])
                .iter()
                .filter(|machine| machine["upToDate"] == true);
            assert_eq!(
                json!([
                    group["status"]["desired"],
                    group["status"]["instances"],
                    up_to_date.count()
                ]),
                json!([
                    deployment["spec"]["replicas"],
                    status["replicas"],
                    new["upToDateReplicas"]
                ]),
                "{version} {scene}"
            );
            // It counts a node that it cannot see as not ready.
            let ready = if scene == "unreachable" {
                &Value::Null
            } else {
                &old["readyReplicas"]
            };
            assert_eq!(&group["status"]["ready"], ready, "{version} {scene}");
        }
    }
}

#[test]
fn each_problem_that_clusterctl_shows_has_its_finding() {
    for (scene, problems) in SCENES {
        let recording = Recording::of("v1beta2", scene);
        let explanation = recording.explain_workers();
        for (words, code) in problems {
            assert!(recording.clusterctl.contains(words), "{scene}: {words}");
            let has_words =
                |finding: &&Value| finding["code"] == *code && finding.to_string().contains(words);
            assert!(
                findings(&explanation).iter().any(has_words),
                "{scene}: {words}"
            );
        }
    }
}

#[test]
fn both_versions_and_the_old_conditions_alone_tell_the_same() {
    for (scene, _) in SCENES {
        let expected = summary(&Recording::of("v1beta2", scene).explain_workers());
        let old = Recording::of("v1beta1", scene);
        assert_eq!(summary(&old.explain_workers()), expected, "{scene}");
        // The old conditions tell of neither.
        if !["unreachable", "missing-template"].contains(&scene) {
            assert_eq!(
                summary(&old.without_new_conditions().explain_workers()),
                expected,
                "{scene}"
            );
        }
    }
}

#[test]
fn ordinary_work_passes_the_strictest_check_and_trouble_does_not() {
    for version in VERSIONS {
        for (scene, _) in SCENES {
            let is_ordinary = ["healthy", "scaling", "rollout", "blocked-drain"].contains(&scene);
            let run = Recording::of(version, scene).run(&["explain", "--fail-on", "warning"]);
            assert_eq!(
                run.code,
                i32::from(!is_ordinary),
                "{version} {scene}: {}",
                run.stdout
            );
        }
    }
}

#[test]
fn nothing_is_written_and_only_prometheus_text_has_series() {
    let recording = Recording::of("v1beta2", "failed-machine");
    let printed = recording.run(&["--all"]).json();
    assert_eq!(
        (
            entries(&printed["patches"]).len(),
            entries(&printed["events"]).len()
        ),
        (0, 0)
    );
    assert!(
        entries(&printed["metrics"])
            .iter()
            .all(|operation| operation["action"] == "expire")
    );
    let series = r#"d8_node_group_status_machine_failures{class="Quota",node_group="tenant/workers",source="cluster-api"} 1"#;
    assert!(recording.run(&["-o", "prometheus"]).stdout.contains(series));
}

#[test]
fn read_only_groups_change_nothing_for_deckhouse() {
    let mut together = objects();
    together.extend(Recording::of("v1beta1", "failed-machine").objects);
    assert_eq!(
        run(&["--all"], stream(&together)),
        run(&["--all"], stream(&objects()))
    );
}
