//! `can-drain` says yes only on an input that has all the Pods and budgets.

use serde_json::{Value, json};

use crate::support::*;

fn objects(is_kept: impl Fn(&Value) -> bool) -> Vec<Value> {
    let list: Value = serde_json::from_str(&testdata("drain/shop/input.json")).unwrap();
    entries(&list["items"])
        .iter()
        .filter(|object| is_kept(object))
        .cloned()
        .collect()
}

fn of_kind(kind: &str) -> Vec<Value> {
    objects(|object| object["kind"] == kind)
}

fn verdict(input: String) -> String {
    let run = run(&["can-drain", "-g", "web", "-o", "json"], input);
    let verdict = run.json()["verdict"].as_str().unwrap().to_owned();
    assert_eq!(run.code, i32::from(verdict != "yes"));
    verdict
}

#[test]
fn what_the_input_lacks_or_has_lost_is_never_a_yes() {
    let without = |kind: &str| stream(&objects(|object| object["kind"] != kind));
    let whole = stream(&objects(|_| true));
    let broken = |kind: &str, version: &str| json!({"apiVersion": version, "kind": kind, "metadata": {"name": "x"}, "spec": 7});
    let mut untyped = of_kind("Pod");
    for pod in &mut untyped {
        pod.as_object_mut()
            .unwrap()
            .retain(|key, _| key != "kind" && key != "apiVersion");
    }
    let map =
        json!({"nodes": of_kind("Node"), "pods": of_kind("Pod"), "pod_disruption_budgets": []})
            .to_string();
    let collected = |more: &str| map.replacen('{', &format!(r#"{{"formatVersion": 1, {more}"#), 1);
    for (situation, input, expected) in [
        ("everything", whole.clone(), "yes"),
        ("no Pods", without("Pod"), "unknown"),
        ("no budgets", without("PodDisruptionBudget"), "unknown"),
        (
            "an empty list of budgets",
            without("PodDisruptionBudget")
                + r#"{"apiVersion": "policy/v1", "kind": "PodDisruptionBudgetList", "items": []}"#,
            "yes",
        ),
        (
            "only pending Pods",
            stream(&objects(|object| object["spec"].get("nodeName").is_none())),
            "unknown",
        ),
        (
            "the Pods of another namespace",
            stream(&objects(|object| {
                object["kind"] != "Pod" || object["metadata"]["namespace"] != "shop"
            })),
            "unknown",
        ),
        (
            "a broken Pod",
            format!("{whole}{}", broken("Pod", "v1")),
            "unknown",
        ),
        (
            "a broken budget",
            format!("{whole}{}", broken("PodDisruptionBudget", "policy/v1")),
            "unknown",
        ),
        (
            "a list with its kind after its items",
            without("Pod")
                + &json!({"apiVersion": "v1", "items": untyped, "kind": "PodList"}).to_string(),
            "unknown",
        ),
        ("a snapshot map", map.clone(), "yes"),
        ("collect", collected(""), "unknown"),
        (
            "collect --pods",
            collected(r#""listedPods": {"all": true},"#),
            "yes",
        ),
        (
            "collect --pods for one node",
            collected(r#""listedPods": {"nodes": ["web-0"]},"#),
            "unknown",
        ),
    ] {
        assert_eq!(verdict(input), expected, "{situation}");
    }
}

#[test]
fn a_pod_may_be_tied_to_its_node_by_a_volume_that_the_input_lacks() {
    for kind in ["PersistentVolumeClaim", "PersistentVolume"] {
        let input = stream(&objects(|object| {
            object["kind"] != kind && object["metadata"]["name"] != "pg"
        }));
        let answer = run(&["can-drain", "-g", "node/db-2"], input);
        assert!(
            answer.stdout.starts_with("Unknown") && answer.code == 1,
            "{answer:?}"
        );
    }
}

#[test]
fn a_group_is_not_empty_because_the_input_has_no_nodes() {
    let group = json!({"apiVersion": "deckhouse.io/v1", "kind": "NodeGroup", "metadata": {"name": "web"}, "spec": {"nodeType": "Static"}});
    assert_eq!(verdict(group.to_string()), "unknown");
}

#[test]
fn a_pod_may_have_a_place_on_a_node_that_the_input_lacks() {
    let is_missing = |object: &Value| {
        object["kind"] == "Node"
            && ["web-1", "web-2"].contains(&object["metadata"]["name"].as_str().unwrap())
    };
    assert_eq!(
        verdict(stream(&objects(|object| !is_missing(object)))),
        "unknown"
    );
}
