//! What a plain dump that lacks some objects does to the patches.
//!
//! A dump with only some of a group's Machines or MachineDeployments looks the same as a group that has shrunk, and
//! is taken as one. These tests cover the gaps that can be noticed.

use std::sync::LazyLock;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

/// The bundled cluster, with every status up to date.
static CLUSTER: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let mut cluster = objects();
    for patch in entries(&run(&[], stream(&cluster)).json()["patches"]) {
        let group = cluster.iter_mut().find(|object| {
            object["kind"] == "NodeGroup" && object["metadata"]["name"] == patch["name"]
        });
        json_patch::merge(group.unwrap(), &patch["mergePatch"]);
    }
    cluster
});

fn group_of(object: &Value) -> &Value {
    let labels = &object["metadata"]["labels"];
    let of_template =
        &object["spec"]["nodeTemplate"]["metadata"]["labels"]["node.deckhouse.io/group"];
    [
        &labels["node.deckhouse.io/group"],
        &labels["node-group"],
        of_template,
    ]
    .into_iter()
    .find(|name| name.is_string())
    .unwrap_or(&Value::Null)
}

fn is_same_kind(left: &Value, right: &Value) -> bool {
    left["kind"] == right["kind"] && left["apiVersion"] == right["apiVersion"]
}

fn stored_status(group: &Value) -> &Value {
    let is_the_group =
        |object: &&Value| object["kind"] == "NodeGroup" && object["metadata"]["name"] == *group;
    &CLUSTER.iter().find(is_the_group).unwrap()["status"]
}

/// Asserts that each group which has lost Nodes is skipped or warned about, and that no other group is patched.
fn assert_missing_nodes_are_reported(run: &Run, missing: &[Value]) {
    let affected: Vec<&Value> = missing.iter().map(group_of).collect();
    for group in &affected {
        let name = group.as_str().unwrap();
        let stored = &stored_status(group)["nodes"];
        let is_skipped = run
            .stderr
            .contains(&format!("skipped {name}: the input has no Nodes"));
        let is_warned_about = run.stderr.contains(&format!(
            "of group {name}, but its stored status says {stored}"
        ));
        assert!(is_skipped != is_warned_about, "{name}: {}", run.stderr);
    }
    for patch in entries(&run.json()["patches"]) {
        assert!(affected.contains(&&patch["name"]), "{patch}");
    }
}

#[test]
fn the_whole_cluster_needs_no_patch() {
    let run = run(&[], stream(CLUSTER.iter()));
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    assert_eq!(run.json()["patches"], json!([]));
}

#[test]
fn a_missing_page_of_nodes_is_refused_or_reported() {
    let (nodes, others): (Vec<Value>, Vec<Value>) = CLUSTER
        .iter()
        .cloned()
        .partition(|object| object["kind"] == "Node");
    for page_size in 1..nodes.len() {
        let pages: Vec<&[Value]> = nodes.chunks(page_size).collect();
        for missing in 0..pages.len() {
            let mut documents = others.clone();
            for (number, items) in pages
                .iter()
                .enumerate()
                .filter(|(number, _)| *number != missing)
            {
                let remaining = nodes.len().saturating_sub((number + 1) * page_size);
                let metadata = (remaining > 0).then(
                    || json!({"continue": number.to_string(), "remainingItemCount": remaining}),
                );
                documents.push(json!({"apiVersion": "v1", "kind": "NodeList", "metadata": metadata, "items": items}));
            }
            let run = run(&[], stream(&documents));
            // A page says how many items follow it, but not how many came before it.
            if missing == 0 {
                assert_missing_nodes_are_reported(&run, pages[0]);
            } else {
                run.assert_refused("a page is missing");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn leaving_out_a_kind_or_a_groups_objects_of_a_kind_changes_no_status(
        omissions in prop::collection::vec((0..CLUSTER.len(), any::<bool>()), 1..4),
    ) {
        let mut rest = CLUSTER.clone();
        for (position, is_whole_kind) in omissions {
            let sample = &CLUSTER[position];
            rest.retain(|object| !(is_same_kind(object, sample) && (is_whole_kind || group_of(object) == group_of(sample))));
        }
        let run = run(&[], json!({"kind": "List", "items": rest}).to_string());
        prop_assert_eq!(&run.json()["patches"], &json!([]), "{}", run.stderr);
        prop_assert_eq!(run.code == 1, run.stderr.contains("skipped "));
    }

    #[test]
    fn leaving_out_any_nodes_is_reported(is_missing in prop::collection::vec(prop::bool::weighted(0.3), CLUSTER.len())) {
        let (mut missing, mut rest) = (Vec::new(), Vec::new());
        for (object, is_missing) in CLUSTER.iter().zip(is_missing) {
            if is_missing && object["kind"] == "Node" && !group_of(object).is_null() {
                missing.push(object.clone());
            } else {
                rest.push(object);
            }
        }
        assert_missing_nodes_are_reported(&run(&[], stream(rest)), &missing);
    }
}
