//! Every command reads one assessment, so all of them must know the same Nodes and report the same findings.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use regex::Regex;
use serde_json::Value;

use crate::mixed_cluster::mixed_cluster;
use crate::support::*;

/// What stands in place of a group's name for a finding that concerns no group.
const CLUSTER: &str = "(cluster)";

/// An error or a warning, as the group's name, the code and the severity.
type Reported = (String, String, String);

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// Metrics and timelines name a Cluster API group with its namespace, even where `explain` leaves it out.
fn short_name(name: &str) -> String {
    name.trim_start_matches("tenant/").to_owned()
}

fn in_explanation(explanation: &Value) -> BTreeSet<Reported> {
    let mut reported = BTreeSet::new();
    let mut add = |group: &str, finding: &Value| {
        if finding["severity"] != "info" {
            let (code, severity) = (text(&finding["code"]), text(&finding["severity"]));
            reported.insert((short_name(group), code, severity));
        }
    };
    for group in entries(&explanation["groups"]) {
        for finding in entries(&group["findings"]) {
            add(&text(&group["name"]), finding);
        }
    }
    for finding in entries(&explanation["findings"]) {
        match finding["groups"].as_array() {
            Some(groups) => groups.iter().for_each(|group| add(&text(group), finding)),
            None => add(CLUSTER, finding),
        }
    }
    reported
}

fn in_metrics(input: &str) -> BTreeSet<Reported> {
    let sample = r#"(?m)^d8_node_group_status_(?:cluster_)?finding\{.*,code="(\w+)",(?:node_group="([^"]+)",)?severity="(\w+)""#;
    let exposition = run(&["-o", "prometheus"], input).stdout;
    let mut reported = BTreeSet::new();
    for labels in Regex::new(sample).unwrap().captures_iter(&exposition) {
        let group = labels.get(2).map_or(CLUSTER, |group| group.as_str());
        reported.insert((short_name(group), labels[1].into(), labels[3].into()));
    }
    reported
}

/// Returns the findings that begin between an empty cluster and this one.
fn in_diff(input: &str) -> BTreeSet<Reported> {
    let folder = tempfile::tempdir().unwrap();
    let empty = r#"{"apiVersion": "v1", "kind": "NodeList", "items": []}"#;
    fs::write(folder.path().join("before.json"), empty).unwrap();
    fs::write(folder.path().join("after.json"), input).unwrap();
    let mut diff = command(&["diff", "before.json", "after.json", "-o", "json"]);
    let timeline = feed(diff.args(["--now", NOW]).current_dir(folder.path()), b"").json();
    let mut reported = BTreeSet::new();
    for change in entries(&timeline["changes"]) {
        if change["part"] == "finding" {
            // A failure's name has its class after the code, as in "MachineFailure (Quota)".
            let code = text(&change["name"]).split(' ').next().unwrap().to_owned();
            reported.insert((
                short_name(&text(&change["group"])),
                code,
                text(&change["to"]),
            ));
        }
    }
    reported
}

/// Checks `-g` and `--check -g` of one group against what the overview reported.
fn assert_group_agrees(input: &str, group: &Value, overview: &BTreeSet<Reported>) {
    let name = text(&group["name"]);
    let own = |reported: &BTreeSet<Reported>| -> Vec<Reported> {
        let own = reported.iter().filter(|(group, ..)| *group == name);
        own.cloned().collect()
    };
    let in_full = run(&["explain", "--check", "-g", &name, "-o", "json"], input);
    let expected = own(overview);
    assert_eq!(own(&in_explanation(&in_full.json())), expected);
    assert_eq!(in_full.json()["groups"][0]["health"], group["health"]);

    let has_error = expected.iter().any(|(.., severity)| severity == "error");
    assert_eq!(has_error, group["health"] == "error", "{name}");
    if has_error {
        assert_eq!(in_full.code, 1, "--check passes {name}, which has an error");
    } else if group["health"] == "healthy" {
        assert_eq!(in_full.code, 0, "--check fails {name}, which is healthy");
    }

    let terminal = run(&["explain", "-g", &name], input).stdout;
    for (_, code, _) in &expected {
        assert!(terminal.contains(&format!(" {code}: ")), "{terminal}");
    }
}

#[test]
fn explain_groups_in_full_checks_metrics_and_diff_report_the_same_findings() {
    let codes_seen = RefCell::new(BTreeSet::new());
    let outcome = TestRunner::new(seeded(40)).run(&mixed_cluster(), |objects| {
        let input = stream(&objects);
        let overview = run(&["explain", "--check", "-o", "json"], &input);
        let reported = in_explanation(&overview.json());
        prop_assert_eq!(&in_metrics(&input), &reported);
        prop_assert_eq!(&in_diff(&input), &reported);
        if reported.iter().any(|(.., severity)| severity == "error") {
            prop_assert_eq!(overview.code, 1);
        }
        for group in entries(&overview.json()["groups"]) {
            assert_group_agrees(&input, group, &reported);
        }
        let codes = reported.into_iter().map(|(_, code, _)| code);
        codes_seen.borrow_mut().extend(codes);
        Ok(())
    });
    outcome.unwrap();

    // The clusters must have had a finding of each kind: a group's own, a shared one, and the cluster's.
    for code in [
        "NodesUnusable",
        "InputIncomplete",
        "ZoneDown",
        "SharedFailure",
        "AutoscalerStale",
    ] {
        assert!(codes_seen.borrow().contains(code), "no cluster had {code}");
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_node_is_in_exactly_one_group(objects in mixed_cluster()) {
        let nodes = objects.iter().filter(|object| object["kind"] == "Node");
        let mut expected: Vec<String> = nodes.map(|node| text(&node["metadata"]["name"])).collect();

        let explanation = run(&["explain", "-o", "json"], stream(&objects)).json();
        let mut grouped = Vec::new();
        let mut group_names = BTreeSet::new();
        for group in entries(&explanation["groups"]) {
            prop_assert!(group_names.insert(text(&group["name"])), "two groups are named {}", group["name"]);
            grouped.extend(group["nodes"].as_array().into_iter().flatten().map(|node| text(&node["name"])));
        }
        expected.sort();
        grouped.sort();
        prop_assert_eq!(grouped, expected);
    }
}
