//! A part is not the whole: leaving objects out of a plain dump never changes a patched count in silence.

use std::sync::LazyLock;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

const COUNTS: [&str; 7] = [
    "nodes",
    "ready",
    "upToDate",
    "instances",
    "desired",
    "min",
    "max",
];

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

fn assert_no_silent_change(input: String) {
    let run = run(&[], input);
    if run.code == 2 {
        return run.assert_refused("a page is missing");
    }
    for patch in entries(&run.json()["patches"]) {
        let name = patch["name"].as_str().unwrap();
        let stored = CLUSTER
            .iter()
            .find(|object| object["kind"] == "NodeGroup" && object["metadata"]["name"] == name)
            .unwrap();
        for count in COUNTS {
            let is_kept = patch["mergePatch"]["status"]
                .get(count)
                .is_none_or(|patched| *patched == stored["status"][count]);
            assert!(
                is_kept || run.stderr.contains(&format!("{name} falls from")),
                "{count} of {name} changed: {patch}\n{}",
                run.stderr
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn whole_kinds_or_a_groups_objects(omissions in prop::collection::vec((0..CLUSTER.len(), any::<bool>()), 1..4)) {
        let mut rest = CLUSTER.clone();
        for (position, is_whole_kind) in omissions {
            let sample = &CLUSTER[position];
            let is_same_kind = |object: &Value| object["kind"] == sample["kind"] && object["apiVersion"] == sample["apiVersion"];
            rest.retain(|object| !(is_same_kind(object) && (is_whole_kind || group_of(object) == group_of(sample))));
        }
        assert_no_silent_change(json!({"kind": "List", "items": rest}).to_string());
    }

    #[test]
    fn a_page_of_the_nodes(page_size in 1..8_usize, missing in any::<prop::sample::Index>()) {
        let (nodes, mut documents): (Vec<_>, Vec<_>) = CLUSTER.iter().cloned().partition(|object| object["kind"] == "Node");
        let missing = missing.index(nodes.len().div_ceil(page_size));
        for (number, items) in nodes.chunks(page_size).enumerate().filter(|(number, _)| *number != missing) {
            let remaining = nodes.len().saturating_sub((number + 1) * page_size);
            let metadata = (remaining > 0).then(|| json!({"continue": number.to_string(), "remainingItemCount": remaining}));
            documents.push(json!({"apiVersion": "v1", "kind": "NodeList", "metadata": metadata, "items": items}));
        }
        assert_no_silent_change(stream(&documents));
    }
}
