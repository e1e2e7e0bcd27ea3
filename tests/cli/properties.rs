//! What must hold for any Deckhouse cluster.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::*;

const GROUPS: [&str; 3] = ["a", "b", "c"];

fn time() -> impl Strategy<Value = String> {
    (0..6).prop_map(|minute| format!("2026-12-25T09:0{minute}:00Z"))
}

fn text() -> impl Strategy<Value = String> {
    let texts = [
        "",
        " ",
        "Started Machine creation process",
        "Quota exceeded ",
        "Drain failed",
        &"я".repeat(1500),
    ];
    select(texts.map(String::from).to_vec())
}

prop_compose! {
    fn node_group(name: &'static str)(
        node_type in select(vec!["CloudEphemeral", "CloudEphemeral", "Static", "CloudPermanent"]),
        min in 0..3,
        zones in select(vec![json!(null), json!(["x"]), json!(["x", "y"])]),
        error in text(),
        stored_error in prop::option::of((select(vec!["True", "False"]), text())),
        observed in prop::option::of(time()),
    ) -> Value {
        json!({
            "apiVersion": "deckhouse.io/v1", "kind": "NodeGroup", "metadata": {"name": name, "uid": name},
            "spec": {"nodeType": node_type, "cloudInstances": {"minPerZone": min, "maxPerZone": 4, "zones": zones}},
            "status": {
                "error": error, "max": 7,
                "conditions": stored_error.map(|(status, message)| [json!({"type": "Error", "status": status, "message": message})]),
                "deckhouse": {"observed": observed.map(|time| json!({"checkSum": "sum", "lastTimestamp": time}))},
            },
        })
    }
}

prop_compose! {
    /// A Node, a MachineDeployment or a Machine, still without a name.
    fn belonging(group: &'static str)(
        kind in 0..5, flags: [bool; 3], time in time(), text in text(), replicas in 0..4,
        operation in select(vec!["Create", "Delete"]),
    ) -> Value {
        let verdict = if flags[0] { "True" } else { "False" };
        let labels = json!({"node.deckhouse.io/group": group, "node-group": group});
        let annotations = json!({"node.deckhouse.io/configuration-checksum": "sum", "update.node.deckhouse.io/approved": flags[1].then_some("")});
        let failure = json!({"name": "m", "lastOperation": {"description": text, "lastUpdateTime": time, "type": operation}});
        let (version, kind, spec, status) = match kind {
            0 | 1 => ("v1", "Node", json!({"unschedulable": flags[2]}), json!({"conditions": [{"type": "Ready", "status": verdict}]})),
            2 => ("machine.sapcloud.io/v1alpha1", "Machine", json!({"nodeTemplate": {"metadata": {"labels": labels}}}), json!({})),
            3 => ("cluster.x-k8s.io/v1beta1", "Machine", json!({}), json!({"failureMessage": text})),
            _ => ("machine.sapcloud.io/v1alpha1", "MachineDeployment", json!({"replicas": replicas}),
                json!({"conditions": [{"type": "Frozen", "status": verdict}], "failedMachines": flags[1].then_some([failure])})),
        };
        let metadata = json!({"labels": labels, "annotations": annotations, "creationTimestamp": time});
        json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
    }
}

fn group(name: &'static str) -> impl Strategy<Value = Vec<Value>> {
    (node_group(name), vec(belonging(name), 0..8)).prop_map(move |(group, mut objects)| {
        objects.iter_mut().enumerate().for_each(|(number, object)| {
            object["metadata"]["name"] = json!(format!("{name}-{number}"))
        });
        [vec![group], objects].concat()
    })
}

fn cluster() -> impl Strategy<Value = Vec<Value>> {
    GROUPS.map(group).prop_map(|groups| groups.concat())
}

fn compute(objects: &[Value]) -> Value {
    let secret = |name, data| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data});
    let secrets = [
        secret("configuration-checksums", json!({"a": "sum", "b": "other"})),
        secret(
            "d8-node-manager-cloud-provider",
            json!({"zones": r#"["x", "y", "z"]"#}),
        ),
    ];
    let run = run(
        &["--assume-complete"],
        stream(objects.iter().chain(&secrets)),
    );
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.json()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn applying_the_output_leaves_nothing_to_do(mut objects in cluster()) {
        let first = compute(&objects);
        prop_assert_eq!(entries(&first["patches"]).len(), GROUPS.len());
        for patch in entries(&first["patches"]) {
            let group = objects.iter_mut().find(|object| object["metadata"]["name"] == patch["name"]).unwrap();
            json_patch::merge(group, &patch["mergePatch"]);
        }
        objects.extend(entries(&first["events"]).iter().map(|event| event["object"].clone()));
        let second = compute(&objects);
        let mut metrics = entries(&first["metrics"]).to_vec();
        metrics.retain(|metric| metric["name"] != "d8_node_group_status_stored_differs");
        prop_assert_eq!(second, json!({"patches": [], "events": [], "metrics": metrics}));
    }

    #[test]
    fn no_more_are_ready_or_up_to_date_than_exist(objects in cluster()) {
        for patch in entries(&compute(&objects)["patches"]) {
            let [nodes, ready, up_to_date] = ["nodes", "ready", "upToDate"].map(|it| patch["mergePatch"]["status"][it].as_u64().unwrap());
            prop_assert!(ready <= nodes && up_to_date <= nodes);
        }
    }

    #[test]
    fn order_does_not_matter((objects, shuffled) in cluster().prop_flat_map(|it| (Just(it.clone()), Just(it).prop_shuffle()))) {
        prop_assert_eq!(compute(&objects), compute(&shuffled));
    }

    #[test]
    fn one_groups_objects_never_change_anothers_status(own in group("a"), others in group("b")) {
        prop_assert_eq!(&compute(&own)["patches"][0], &compute(&[own, others].concat())["patches"][0]);
    }

    #[test]
    fn explain_shows_the_status_that_would_be_written(objects in cluster()) {
        let patches = run(&["--assume-complete", "-o", "jsonpath=.patches[*].mergePatch.status"], stream(&objects));
        let shown = run(&["explain", "--assume-complete", "-o", "json"], stream(&objects)).json();
        prop_assert_eq!(stream(entries(&shown["groups"]).iter().map(|group| &group["status"])), patches.stdout);
            }

    #[test]
    fn the_conditions_ready_and_error_each_have_their_finding(objects in cluster()) {
        let shown = run(&["explain", "--assume-complete", "-o", "json"], stream(&objects)).json();
        for group in entries(&shown["groups"]) {
            let conditions = entries(&group["status"]["conditions"]);
            let status_of = |name: &str| &conditions.iter().find(|condition| condition["type"] == name).unwrap()["status"];
            let has_error = |codes: &[&str]| {
                entries(&group["findings"]).iter().any(|finding| finding["severity"] == "error" && codes.iter().any(|code| finding["code"] == *code))
            };
            let is_not_ready = entries(&group["findings"]).iter().any(|finding| finding["code"] == "NotReady");
            prop_assert_eq!(is_not_ready, status_of("Ready") == "False");
            prop_assert_eq!(has_error(&["MachineFailure", "GroupError", "ErrorHeld"]), status_of("Error") == "True");
        }
    }
}
