//! Every form of one cluster gives the same bytes.

use std::sync::LazyLock;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

static CLEAN: LazyLock<String> =
    LazyLock::new(|| run(&["--all"], testdata("cluster/kubectl.json")).stdout);

#[track_caller]
fn assert_same(input: impl AsRef<[u8]>) {
    let run = run(&["--all"], input);
    assert_eq!((run.code, &run.stdout), (0, &*CLEAN), "{}", run.stderr);
}

/// As the API serves them: a list for each type, whose items do not repeat it.
fn typed_lists() -> Vec<Value> {
    let mut lists = std::collections::BTreeMap::new();
    for mut object in objects() {
        let fields = object.as_object_mut().unwrap();
        let (version, kind) = (
            fields.remove("apiVersion").unwrap(),
            fields.remove("kind").unwrap(),
        );
        let empty = json!({"apiVersion": version, "kind": format!("{}List", kind.as_str().unwrap()), "items": []});
        lists.entry(empty.to_string()).or_insert(empty)["items"]
            .as_array_mut()
            .unwrap()
            .push(object);
    }
    lists.into_values().collect()
}

/// JSON with every object's keys in the order that `arrange` gives them.
fn with_keys(value: &Value, arrange: &impl Fn(&mut Vec<String>)) -> String {
    match value {
        Value::Array(values) => {
            format!(
                "[{}]",
                Vec::from_iter(values.iter().map(|it| with_keys(it, arrange))).join(",")
            )
        }
        Value::Object(fields) => {
            let mut members = Vec::from_iter(
                fields
                    .iter()
                    .map(|(key, it)| format!("{}:{}", json!(key), with_keys(it, arrange))),
            );
            arrange(&mut members);
            format!("{{{}}}", members.join(","))
        }
        scalar => scalar.to_string(),
    }
}

fn block_yaml(value: &Value, indent: usize) -> String {
    let margin = format!("\n{}", " ".repeat(indent));
    match value {
        Value::Array(values) if !values.is_empty() => values
            .iter()
            .map(|it| format!("{margin}-{}", block_yaml(it, indent + 2)))
            .collect(),
        Value::Object(fields) if !fields.is_empty() => fields
            .iter()
            .map(|(key, it)| format!("{margin}{key}:{}", block_yaml(it, indent + 2)))
            .collect(),
        // Bare wherever a person could leave the quotes off.
        Value::String(text)
            if text.starts_with(char::is_alphanumeric)
                && text
                    .chars()
                    .all(|c| c.is_alphanumeric() || "-./".contains(c))
                && !text.eq_ignore_ascii_case("null") =>
        {
            format!(" {text}")
        }
        scalar => format!(" {scalar}"),
    }
}

#[test]
fn what_the_operators_and_kubectl_wrote() {
    for name in ["kubectl.json", "kubectl.yaml", "shell-operator.whole.json"] {
        assert_same(testdata(&format!("cluster/{name}")));
    }
}

/// These files show the wrappers that the real operators write. Their filters kept only what the status needs.
#[test]
fn every_wrapper_of_filtered_objects_gives_the_same_patches_and_events() {
    let whole: Value = serde_json::from_str(&CLEAN).unwrap();
    for name in [
        "addon-operator.after-helm.json",
        "hook-snapshot.json",
        "hook-snapshot.yaml",
        "shell-operator.filtered.json",
    ] {
        let filtered = run(&["--all"], testdata(&format!("cluster/{name}"))).json();
        assert_eq!(
            (&filtered["patches"], &filtered["events"]),
            (&whole["patches"], &whole["events"])
        );
    }
}

#[test]
fn a_machine_that_names_no_node_has_the_node_of_its_own_name() {
    let mut objects = objects();
    for machine in objects
        .iter_mut()
        .filter(|object| object["kind"] == "Machine")
    {
        json_patch::merge(
            machine,
            &json!({"metadata": {"labels": {"node": null}}, "spec": {"providerID": null}, "status": {"node": null, "nodeRef": null}}),
        );
    }
    let nodes_of_machines =
        |input: String| run(&["explain", "-o", "jsonpath=$..instances[*].node"], input).stdout;
    let expected = nodes_of_machines(testdata("cluster/kubectl.json"));
    assert!(expected.contains("prod-worker-"));
    assert_eq!(nodes_of_machines(stream(&objects)), expected);
}

#[test]
fn streams_arrays_and_overlapping_dumps() {
    assert_same(stream(&objects()));
    assert_same(json!(objects()).to_string());
    assert_same(testdata("cluster/kubectl.json").repeat(2));
    assert_same(
        objects()
            .iter()
            .map(|object| format!("---{}\n", block_yaml(object, 0)))
            .collect::<String>(),
    );
    assert_same(
        objects()
            .iter()
            .map(|object| format!("---\n{object}\n"))
            .collect::<String>(),
    );
}

#[test]
fn any_order_of_keys() {
    for turn in 0..6 {
        let arrange = |members: &mut Vec<String>| {
            let by = turn % members.len().max(1);
            members.rotate_left(by);
            if turn >= 3 {
                members.reverse();
            }
        };
        assert_same(with_keys(
            &json!({"apiVersion": "v1", "kind": "List", "items": objects()}),
            &arrange,
        ));
        assert_same(with_keys(&json!(typed_lists()), &arrange));
        assert_same(with_keys(
            &serde_json::from_str(&testdata("cluster/shell-operator.whole.json")).unwrap(),
            &arrange,
        ));
    }
}

#[test]
fn pages_in_any_order_but_none_missing() {
    let (nodes, others): (Vec<_>, Vec<_>) = objects()
        .into_iter()
        .partition(|object| object["kind"] == "Node");
    let page = |from: usize, to: usize| {
        let more = (to < nodes.len())
            .then(|| json!({"continue": "token", "remainingItemCount": nodes.len() - to}));
        json!({"apiVersion": "v1", "kind": "NodeList", "metadata": more, "items": nodes[from..to]})
    };
    let [first, second, last] = [page(0, 4), page(4, 8), page(8, nodes.len())];
    assert_same(stream([&last, &first, &second]) + &stream(&others));
    for pages in [
        vec![&first, &last],
        vec![&first, &first, &last],
        vec![&first, &last, &last, &last],
    ] {
        run(&[], stream(pages)).assert_refused("a page is missing");
    }
}

#[test]
fn text_as_it_is_pasted_or_dumped() {
    let logs = "==== START logs for container c of pod a/b ====\n{\"cut\": [\nno line end==== END logs for container c of pod a/b ====\n";
    for text in [
        testdata("cluster/kubectl.json"),
        testdata("cluster/kubectl.yaml"),
    ] {
        for prompt in [
            "$ ",
            "[root@master-0 ~]# ",
            "me@box:~/work$ ",
            r"PS C:\> ",
            "❯ ",
        ] {
            assert_same(format!(
                "{prompt}kubectl get nodes -o json\n{text}{prompt}\n"
            ));
        }
        assert_same(format!("{text}{logs}{logs}"));
        assert_same(
            text.lines()
                .map(|line| format!("    {line}\n"))
                .collect::<String>(),
        );
        assert_same(text.replace("List", "list"));
    }
    run(&[], "\x1b[1;39m{\n  \x1b[0m\"kind\"").assert_refused("colour codes");
    run(&[], "kind: Node\nmetadata: {name: a}\n  ---\nkind: Node\n")
        .assert_refused("an indented `---`");
}

#[test]
fn kubectls_yaml_indents_what_follows_a_line_separator() {
    for error in ["'one\u{2028}    two'", "|-\n    one\u{2028}    two"] {
        let group = format!(
            "kind: NodeGroup\nmetadata: {{name: a}}\nspec: {{nodeType: Static}}\nstatus:\n  error: {error}\n"
        );
        assert_eq!(
            run(&[], group).json()["events"][0]["object"]["note"],
            "one\u{2028}two"
        );
    }
}

#[test]
fn watch_events_are_applied_in_order() {
    let event = |event_type: &str, object: &Value| json!({"type": event_type, "object": object});
    let mut events = Vec::new();
    for object in objects() {
        let (mut earlier, mut gone) = (object.clone(), object.clone());
        earlier["metadata"]["uid"] = json!("earlier");
        gone["metadata"]["name"] = json!("gone");
        events.extend([
            event("ADDED", &earlier),
            event("ADDED", &gone),
            event("MODIFIED", &object),
            event("DELETED", &gone),
        ]);
    }
    events.push(event(
        "BOOKMARK",
        &json!({"apiVersion": "v1", "kind": "Node", "metadata": {"resourceVersion": "9"}}),
    ));
    assert_same(stream(&events));
}

#[test]
fn several_files_of_which_the_later_wins() {
    let mut stale = objects();
    stale
        .iter_mut()
        .filter(|object| object["kind"] == "Node")
        .for_each(|node| node["status"] = json!("broken"));
    let fresh = in_repository("testdata/cluster/kubectl.yaml");
    assert_eq!(
        run(&["--all", "-", fresh.to_str().unwrap()], stream(&stale)).stdout,
        *CLEAN
    );
    assert_eq!(
        run(&["--all", fresh.to_str().unwrap(), "-"], stream(&stale)).code,
        1
    );
}

#[test]
fn encodings_line_ends_and_warnings() {
    for file in ["cluster/kubectl.json", "cluster/kubectl.yaml"] {
        let text = testdata(file);
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_same(&windows);
        assert_same(format!("```json\n{text}```\n"));
        assert_same(
            text.replace("Node\n", "node\n")
                .replace("\"Node\"", "\"node\""),
        );
        assert_same(&little);
        run(&[], &little[2..]).assert_refused("UTF-16");
        assert_same(
            windows
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect::<Vec<_>>(),
        );
        assert_same(gzip(&little));
        assert_same([gzip(&text.as_bytes()[..999]), gzip(&text.as_bytes()[999..])].concat());

        let warned = format!(
            "Warning: v1beta1 is deprecated: use v1beta2\nW1225 09:05:38.1 1 a.go:7] so: it is\n{text}"
        );
        assert_same(&warned);
        assert!(run(&[], warned).stderr.contains("skipped 2 warning lines"));
    }
}

#[test]
fn nulls_where_go_has_nothing() {
    let mut objects = objects();
    for object in &mut objects {
        for (parent, key) in [
            ("metadata", "annotations"),
            ("metadata", "deletionTimestamp"),
            ("spec", "taints"),
            ("status", "conditions"),
        ] {
            object[parent][key] = object[parent][key].take();
        }
    }
    assert_same(json!({"items": [objects, null]}).to_string());
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(&["--assume-complete"])
        .arg(in_repository("testdata/cluster/kubectl.json"))
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

const CANARY: &str = "c4n4ry";

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn yaml_equals_json(checksum in "[0-9]{1,40}|[0-9]e[0-9]{1,6}|0x[0-9a-f]{4}|[0-9]\\.[0-9]0|True|true|no", text in "\\PC{0,40}") {
        let mut objects = objects();
        for object in &mut objects {
            match object["kind"].as_str().unwrap() {
                "Node" => object["metadata"]["annotations"]["node.deckhouse.io/configuration-checksum"] = json!(checksum),
                "Secret" => object["stringData"] = json!({"worker": checksum}),
                "NodeGroup" => object["status"]["error"] = json!(text),
                _ => {}
            }
        }
        let list = json!({"kind": "List", "items": objects});
        let from_json = run(&[], list.to_string());
        prop_assert!(from_json.stdout.contains("\"upToDate\": 3"));
        prop_assert_eq!(run(&[], block_yaml(&list, 0)), from_json);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn secret_data_reaches_no_output(
        name in prop::sample::select(vec!["d8-node-manager-cloud-provider", "configuration-checksums", "other"]),
        field in prop::sample::select(vec!["data", "stringData"]),
        data in prop::sample::select(vec![
            json!(CANARY),
            json!([CANARY]),
            json!({"zones": CANARY, "worker": CANARY, "password": CANARY}),
            json!({"zones": {CANARY: CANARY}, "worker": [CANARY]}),
            json!({"zones": "YzRuNHJ5", "worker": "YzRuNHJ5"}),
        ]),
        as_yaml: bool,
        damage in prop::option::of((any::<prop::sample::Index>(), prop::sample::select(vec!["", "\"", ":", "{", "]", "\n", "*", "!", "&", "\\", "\t"]))),
        explains: bool,
    ) {
        let secret = json!({"apiVersion": "v1", "kind": "Secret", field: data, "metadata": {"name": name}});
        let mut text = if as_yaml { block_yaml(&secret, 0) } else { secret.to_string() };
        if let Some((at, junk)) = damage {
            let at = at.index(text.len());
            text.replace_range(at..=at, junk);
        }
        let cluster = in_repository("testdata/cluster/kubectl.json");
        let arguments = ["explain", cluster.to_str().unwrap(), "-", "-o", "json"];
        let run = run(if explains { &arguments } else { &arguments[1..] }, text);
        prop_assert!((0..=2).contains(&run.code), "{run:?}");
        for trace in ["c4n", "4ry", "YzRu", "NHJ5"] {
            prop_assert!(!run.stdout.contains(trace) && !run.stderr.contains(trace), "{run:?}");
        }
    }
}

#[test]
fn text_around_a_document_is_named_by_its_lines() {
    const POWERSHELL: &str = "kubectl : throttled\nAt line:1 char:1\n+ kubectl get nodes 2>&1\n\n";
    for document in [
        "{\n\"kind\": \"List\", \"items\": []}\n",
        "items: []\nkind: List\n",
    ] {
        for (before, after, message) in [
            (
                POWERSHELL,
                "",
                "lines 1 to 3 are not part of the document; remove them",
            ),
            (
                "[sudo] password for ann:\n",
                "",
                "line 1 is not part of the document; remove it",
            ),
            (
                "\nHere it is\n",
                "",
                "line 2 is not part of the document; remove it",
            ),
            ("", "Connection to a closed.\n", "line 3"),
            (
                "",
                "Connection to a closed.\n",
                "this line is not part of the document; remove it",
            ),
        ] {
            run(&["explain"], format!("{before}{document}{after}")).assert_refused(message);
        }
    }
    // An error in a later document must not be blamed on an earlier one.
    run(&["explain"], "nodes: []\n---\nkind: [Node\n").assert_refused("not valid YAML");
}
