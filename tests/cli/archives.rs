//! Deckhouse's debug archives, other archives, and directories.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::support::*;

fn members() -> Vec<(&'static str, String)> {
    let of = |group: &str, kind: &str| -> Vec<Value> {
        objects()
            .into_iter()
            .filter(|it| {
                it["kind"] == kind && it["apiVersion"].as_str().unwrap().starts_with(group)
            })
            .collect()
    };
    vec![
        ("d8-all.json", "not ours, and not JSON".into()),
        (
            "node-groups.json",
            json!({"kind": "List", "items": of("deckhouse", "NodeGroup")}).to_string(),
        ),
        (
            "nodes.json",
            json!({"kind": "List", "items": of("v1", "Node")}).to_string(),
        ),
        ("machines.json", stream(&of("machine", "Machine"))),
        (
            "cloud-machine-deployment.txt",
            stream(&of("machine", "MachineDeployment")),
        ),
        (
            "static-machine-deployment.txt",
            stream(&of("cluster", "MachineDeployment")),
        ),
    ]
}

fn archive(members: &[(&str, String)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, text) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        builder
            .append_data(&mut header, name, text.as_bytes())
            .unwrap();
    }
    gzip(&builder.into_inner().unwrap())
}

fn explain(members: &[(&str, String)]) -> Run {
    feed(
        &mut command(&["explain", "-g", "system", "-o", "json"]),
        &archive(members),
    )
}

fn counts(run: &Run) -> Value {
    json!(
        ["nodes", "instances", "desired", "upToDate"]
            .map(|field| run.json()["groups"][0]["status"][field].clone())
    )
}

#[test]
fn it_is_dated_by_the_newest_heartbeat() {
    let run = explain(&members());
    assert_eq!(
        json!([run.json()["time"], run.json()["timeSource"]]),
        json!(["2026-12-25T09:04:38Z", "heartbeat"])
    );
    assert_eq!(counts(&run), json!([2, 2, 2, null]));
}

#[test]
fn a_missing_or_empty_member_is_a_kind_left_out() {
    let mut members = members();
    members[3].1.clear();
    assert_eq!(counts(&explain(&members)), json!([2, null, 2, null]));
    members.remove(2);
    assert_eq!(counts(&explain(&members)), json!([null, null, 2, null]));
}

#[test]
fn a_member_cut_short_counts_for_nothing() {
    let mut members = members();
    let machines = &mut members[3].1;
    machines.truncate(machines.len() - 20);
    let run = explain(&members);
    assert_eq!(counts(&run), json!([2, null, 2, null]));
    assert!(
        run.stderr.contains("machines.json") && run.stderr.contains("cut short"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_damaged_archive_is_refused() {
    let whole = archive(&members());
    run(&[], &whole[..whole.len() / 2]).assert_refused("cut short");
    run(&[], &whole[..whole.len() - 4]).assert_refused("cut short");
    run(&[], archive(&members()[..1])).assert_refused("no node-groups.json");
    let redirected: Vec<u8> = [0xff, 0xfe]
        .into_iter()
        .chain(whole.iter().flat_map(|&byte| [byte, 0]))
        .collect();
    run(&[], redirected).assert_refused("PowerShell");
}

#[test]
fn a_folder_is_read_by_content_whether_it_is_packed_or_not() {
    let mut files = vec![
        ("logs.txt".to_owned(), "started".to_owned()),
        ("chart/values.yaml".into(), "a: {{ .b }}".into()),
    ];
    for (number, object) in objects().iter().enumerate() {
        files.push((
            format!("backup/{}/{number}.json", "deep/".repeat(number)),
            object.to_string(),
        ));
    }
    let folder = tempfile::tempdir().unwrap();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in &files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        zip.start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    let tar = archive(&Vec::from_iter(
        files
            .iter()
            .map(|(name, text)| (name.as_str(), text.clone())),
    ));
    let expected = run(&[], stream(&objects())).stdout;
    for read in [
        run(&[folder.path().to_str().unwrap()], ""),
        run(&[], tar),
        run(&[], zip.finish().unwrap().into_inner()),
    ] {
        assert_eq!(read.stdout, expected, "{}", read.stderr);
        assert!(read.stderr.contains("ignored 3 files"), "{}", read.stderr);
    }
}

#[test]
fn a_folder_is_no_more_whole_than_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let read = || run(&[folder.path().to_str().unwrap(), "-o", "ops"], "");
    let group = json!({"kind": "NodeGroup", "metadata": {"name": "a"}, "spec": {"nodeType": "Static"}, "status": {"nodes": 2}});
    let node = json!({"kind": "Node", "metadata": {"name": "other"}}).to_string();
    write("group.json", &group.to_string());
    write("nodes.json", &node);
    write("node.json", &node[..node.len() - 5]);
    read().assert_refused("node.json");

    write("node.json", &node);
    write("node-groups.json", &group.to_string());
    assert!(read().stderr.contains("skipped a") && read().stdout.is_empty());
}

const KUBECTL_NODES: &str = r#"{"kind": "NodeList", "apiVersion": "v1", "items": [{"metadata": {"name": "a"}, "status":
    {"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": "2026-12-25T09:00:00Z"}]}}]}"#;

#[test]
fn a_file_that_only_resembles_a_document_is_skipped_and_counted() {
    let lookalikes = [
        r#"[{"groupVersion": "v1", "resources": [{"name": "pods"}]}]"#,
        r#"[{"errors": ["x"]}]"#,
        r#"{"nodes": {"es-0": {"roles": ["data"]}}}"#,
    ];
    // The next two files could be real input, so they are skipped only in a support bundle.
    let in_a_bundle = [r#"{"error": {"message": "timeout"}}"#, r#"{"nodes": []}"#];
    for (nodes, others) in [
        ("saved/all-nodes.json", &lookalikes[..]),
        (
            "bundle/cluster-resources/nodes.json",
            &[&lookalikes[..], &in_a_bundle].concat(),
        ),
    ] {
        for other in others {
            let members = [("a.json", other.to_string()), (nodes, KUBECTL_NODES.into())];
            let run = feed(&mut command(&["explain", "--check"]), &archive(&members));
            assert_eq!(run.code, 0, "{other}: {}{}", run.stdout, run.stderr);
            assert!(
                run.stderr.contains("ignored 1 file"),
                "{other}: {}",
                run.stderr
            );
        }
    }
}

#[test]
fn a_must_gather_is_recognized_behind_its_long_folder_names() {
    let root = format!(
        "must-gather.local.1/registry-example-sha256-{}",
        "0".repeat(64)
    );
    let paths = [
        "cluster-scoped-resources/core/nodes/a.yaml",
        "namespaces/a/pods/b/b/logs/current.log",
        "host/cut.json",
    ]
    .map(|path| format!("{root}/{path}"));
    let log = KUBECTL_NODES.replace(r#""a""#, r#""from-a-log""#);
    let members = [
        (&*paths[0], KUBECTL_NODES.into()),
        (&paths[1], log),
        (&paths[2], r#"{"a": ["#.into()),
    ];
    let run = feed(&mut command(&["explain", "-o", "json"]), &archive(&members));
    assert_eq!(run.json()["time"], "2026-12-25T09:00:00Z");
    assert_eq!(run.json()["groups"][0]["status"]["nodes"], 1);
    assert!(
        run.stderr.contains("host/cut.json: line 1"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_damaged_file_of_a_must_gather_makes_its_kind_unknown() {
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}});
    for damaged in ["", "metadata: {name: [", "<html>502 Bad Gateway</html>"] {
        let members = [
            (
                "mg/cluster-scoped-resources/core/nodes/a.yaml",
                node.to_string(),
            ),
            (
                "mg/cluster-scoped-resources/core/nodes/b.yaml",
                damaged.into(),
            ),
        ];
        let run = feed(&mut command(&["explain", "--check"]), &archive(&members));
        assert!(run.stderr.contains("b.yaml"), "{}", run.stderr);
        assert!(run.stderr.contains("Nodes are unknown"), "{}", run.stderr);
        assert!(
            run.stdout.contains("Nodes could not be read"),
            "{}",
            run.stdout
        );
        assert_eq!(run.code, 1);
    }
}
