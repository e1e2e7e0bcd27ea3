//! What Magnum, kOps and vSphere must have in common.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

fn on_files(arguments: &[&str], files: &[String], stdin: &str) -> Run {
    feed(
        command(arguments)
            .args(["--now", NOW])
            .args(files)
            .current_dir(in_repository("testdata")),
        stdin.as_bytes(),
    )
}

fn instances(files: &[String]) -> Value {
    on_files(&["explain", "-o", "json"], files, "").json()["groups"][0]["instances"].take()
}

fn recorded(folder: &str, names: &[&str]) -> Vec<String> {
    names
        .iter()
        .map(|name| format!("recordings/{folder}/{name}.json"))
        .collect()
}

#[test]
fn the_api_and_the_client_tell_the_same_of_magnum() {
    for state in [
        "magnum-creating",
        "magnum-complete",
        "magnum-failed-by-quota",
        "magnum-scaling-up",
        "magnum-complete-with-gap",
        "magnum-updating",
    ] {
        let from_api = instances(&recorded(
            state,
            &["rest.nodegroup-show", "rest.resource-list.nested-depth-2"],
        ));
        let mut from_client = recorded(
            state,
            &["cli.resource-list.nested-depth-2", "cli.nodegroup-show"],
        );
        from_client.extend(
            recorded(state, &["cli.resource-show.minion"])
                .into_iter()
                .filter(|_| state.contains("failed")),
        );
        assert!(entries(&from_api).len() >= 3);
        assert_eq!(instances(&from_client), from_api, "{state}");
    }
}

#[test]
fn every_microversion_and_the_client_tell_the_same_of_kops() {
    let with = |names: &[&str]| {
        instances(
            &[
                vec!["kops/recorded/input.yaml".into()],
                recorded("nova-kops", names),
            ]
            .concat(),
        )
    };
    let pinned = with(&["rest.servers-detail.2.47", "rest.server-groups.2.47"]);
    assert_eq!(entries(&pinned).len(), 4);
    assert_eq!(
        with(&["rest.servers-detail.2.1", "rest.server-groups.2.1"]),
        pinned
    );
    assert_eq!(
        with(&["rest.servers-detail.latest", "rest.server-groups.2.64"]),
        pinned
    );
    assert_eq!(
        with(&[
            "cli.server-list-long",
            "cli.server-show.error",
            "cli.server-group-list-long"
        ]),
        pinned
    );
    assert_eq!(
        with(&[
            "cli.server-show.error",
            "cli.server-list-long",
            "cli.server-list",
            "cli.server-group-list-long.2.47",
            "cli.server-group-list"
        ]),
        pinned
    );
}

#[test]
fn documents_may_come_in_any_order() {
    let folder = in_repository("testdata/recordings/magnum-failed-by-quota");
    let mut files: Vec<String> = fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().path().display().to_string())
        .collect();
    files.push("magnum/recorded-failed-by-quota/input.yaml".into());
    let first = on_files(&[], &files, "");
    assert_eq!(
        (first.code, entries(&first.json()["patches"]).len()),
        (0, 1)
    );
    for _ in 0..files.len() {
        files.rotate_left(1);
        let reversed: Vec<_> = files.iter().rev().cloned().collect();
        assert_eq!(
            [&files, &reversed].map(|it| on_files(&[], it, "").stdout),
            [first.stdout.as_str(); 2]
        );
    }
}

#[test]
fn a_stored_status_is_written_once_and_announced_once() {
    let files = ["vsphere/status/input.yaml".into(), "-".into()];
    let mut map = on_files(&[], &files, "[]").json()["patches"][0]["object"].take();
    map["metadata"]["uid"] = json!("uid");
    let second = on_files(&[], &files, &map.to_string()).json();
    assert_eq!(
        (
            entries(&second["patches"]).len(),
            entries(&second["events"]).len()
        ),
        (0, 1)
    );
    let third = on_files(&[], &files, &stream([&map, &second["events"][0]["object"]])).json();
    assert_eq!(json!([third["patches"], third["events"]]), json!([[], []]));
}

#[test]
fn a_script_passes_text_to_the_clients_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let hostile =
        "a'; touch pwned; $(touch pwned) `touch pwned` \"\ntouch pwned {} #\x1b[2J\u{202e}\n";
    let group = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n", "annotations": {"cluster.autoscaler.nodegroup/name": "it's $(touch pwned)"}}});
    let config = json!({"maxNode": 2, "default-machine": "m", "machines": {"m": {"vcpus": 1}}, "vmware": {"default": {"template-name": hostile}}});
    let script = run(
        &["plan", "--by", "1", "-o", "shell"],
        stream([&group, &config]),
    )
    .stdout;
    assert!(!script.contains(
        |character: char| character.is_control() && character != '\n' || character == '\u{202e}'
    ));
    let recorder = r#"JOIN_COMMAND=true
        kubectl() { echo "n||||||||||||it's \$(touch pwned)"; }
        govc() { case $1 in vm.clone) printf '%s|%s' "$4" "$9" && exit ;; esac; }
    "#;
    let ran = feed(
        std::process::Command::new("sh").current_dir(&folder),
        format!("{recorder}{script}").as_bytes(),
    );
    assert_eq!(
        (ran.code, ran.stdout),
        (0, format!("{hostile}|it's $(touch pwned)-autoscaled-01"))
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
