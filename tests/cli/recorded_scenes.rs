//! What we say of the scenes that `make record-karpenter` and `make record-mcm` have recorded. Names and times change
//! with each recording, so each scene is checked for words and not against a transcript.

use serde_json::{Value, json};

use crate::support::*;

/// Each scene, and the words that must be on the first screen. A scene without words must have no warning.
const KARPENTER: &[(&str, &[&str])] = &[
    ("cpu-limit", &["AtMax", "cpu 4 of 4"]),
    (
        "drain-grace-period",
        &[
            "DrainBlocked",
            "PodDisruptionBudget timed",
            "All pods will be deleted",
        ],
    ),
    (
        "drift-dead-node",
        &["RolloutBlocked", "used up by 1 node that is not Ready"],
    ),
    (
        "drift-do-not-disrupt",
        &[
            "RolloutBlocked",
            "its Node has the annotation",
            "Pod default/pinned",
        ],
    ),
    (
        "drift-pdb",
        &["RolloutBlocked", "PodDisruptionBudget guarded"],
    ),
    (
        "drift-schedule",
        &["RolloutBlocked", "allows no replacement until"],
    ),
    ("healthy", &[]),
    (
        "insufficient-capacity",
        &["(Capacity)", "InsufficientInstanceCapacity"],
    ),
    (
        "launch-fails",
        &["ProvisioningStalled", "Groups: sound", "(Auth)"],
    ),
    ("launch-timed-out", &["(Auth)"]),
    (
        "never-registers",
        &["ScaleUpStuck", "its Node has not registered"],
    ),
    ("node-limit", &["AtMax", "nodes 2 of 2"]),
    (
        "static-drift-at-limit",
        &["RolloutBlocked", "spec.limits.nodes"],
    ),
    ("static-healthy", &[]),
    ("static-scaling", &[]),
];

const MCM: &[(&str, &[&str])] = &[
    // The Node has only just died, and is still within its grace period.
    ("dead-node", &[]),
    ("frozen", &["Frozen", "Max-ScaleUp-Limit"]),
    ("healthy", &[]),
    ("hibernated", &[]),
    ("in-place-update", &[]),
    (
        "in-place-update-failed",
        &["could not be updated", "did not boot", "does not retry"],
    ),
    (
        "never-joins",
        &["ScaleUpStuck", "its Node has not registered"],
    ),
    ("plain", &[]),
    (
        "preserved",
        &["(Unhealthy)", "keeps the failed machine on purpose"],
    ),
    ("rollout", &[]),
    ("rollout-auth-error", &["(Auth)", "RolloutBlocked"]),
    (
        "zone-out-of-capacity",
        &["in eu-west-1b", "(Capacity)", "PodsPending"],
    ),
];

fn check(folder: &str, expected: &[(&str, &[&str])]) {
    const SCREEN_LINES: usize = 24;
    let index = testdata(&format!("recordings/{folder}/index.tsv"));
    let rows: Vec<Vec<&str>> = index
        .lines()
        .skip(1)
        .map(|line| line.split('\t').collect())
        .collect();
    assert_eq!(rows.len(), expected.len());
    for (scene, words) in expected {
        let now = rows.iter().find(|row| row[0] == *scene).unwrap()[1];
        let objects = testdata(&format!("recordings/{folder}/{scene}.json"));
        let run = feed(
            &mut command(&["explain", "--fail-on", "warning", "--now", now]),
            objects.as_bytes(),
        );
        let lines = run.stdout.lines().take(SCREEN_LINES);
        let screen = Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" ");
        assert_eq!(
            run.code,
            i32::from(!words.is_empty()),
            "{scene}: {}",
            run.stdout
        );
        for word in *words {
            assert!(
                screen.contains(word),
                "{scene} lacks {word:?}: {}",
                run.stdout
            );
        }
    }
}

#[test]
fn each_scene_of_karpenter_has_its_cause_on_the_first_screen() {
    check("karpenter", KARPENTER);
}

#[test]
fn each_scene_of_mcm_has_its_cause_on_the_first_screen() {
    check("mcm", MCM);
}

#[test]
fn a_machine_whose_node_is_gone_does_not_count_its_old_conditions() {
    let ready_nodes = |description: &str| {
        let mut dump: Value =
            serde_json::from_str(&testdata("recordings/mcm/healthy.json")).unwrap();
        let items = dump["items"].as_array_mut().unwrap();
        items.retain(|item| item["kind"] != "Node");
        let machine = items
            .iter_mut()
            .find(|item| item["kind"] == "Machine")
            .unwrap();
        machine["status"]["lastOperation"] =
            json!({"state": "Processing", "description": description});
        let run = feed(
            &mut command(&["explain", "-o", "json"]),
            dump.to_string().as_bytes(),
        );
        let report: Value = serde_json::from_str(&run.stdout).unwrap();
        report["groups"][0]["status"]["ready"].clone()
    };
    assert_eq!(ready_nodes("Machine status is being updated"), 3);
    assert_eq!(
        ready_nodes(
            "Node object went missing. Machine a is unhealthy - changing MachinePhase to Unknown"
        ),
        2
    );
    assert_eq!(
        ready_nodes("VM deletion was successful. Initiate node object deletion"),
        2
    );
}
