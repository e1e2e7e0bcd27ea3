//! Runaway input is refused by name, within 512 MiB, and large ordinary input is not.

use std::process::Command;

use crate::support::*;

fn capped(input: impl AsRef<[u8]>) -> Run {
    feed(
        Command::new("sh").args(["-c", r#"ulimit -v 524288 2>/dev/null; exec "$0""#, BINARY]),
        input.as_ref(),
    )
}

fn node_with(annotation: &str) -> String {
    format!(
        r#"{{"apiVersion":"v1","kind":"Node","metadata":{{"name":"a","annotations":{{"x":{annotation}}}}}}}"#
    )
}

#[test]
fn an_object_over_32_mib() {
    let of_size = |mib: usize| node_with(&format!("\"{}\"", "x".repeat(mib << 20)));
    assert_eq!(capped(of_size(31)).code, 0);
    capped(of_size(33)).assert_refused("over the limit of 32 MiB");
    capped(format!("kind: Node\nx: {}\n", "x".repeat(33 << 20)))
        .assert_refused("over the limit of 32 MiB");
}

#[test]
fn nesting_over_128_levels() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    capped(&deep).assert_refused("limit of 128 levels");
    capped(r#"{"items":["#.repeat(1000) + "{").assert_refused("limit of 128 levels");
    capped(format!("x: {deep}")).assert_refused("limit of 128 levels");
    assert_eq!(
        capped(node_with(&deep)).code,
        0,
        "a part that is passed over may be of any depth"
    );
}

#[test]
fn more_than_5_million_objects() {
    capped(format!("[{}{{}}]", "{},".repeat(5_000_000)))
        .assert_refused("limit of 5 million objects");
}

#[test]
fn more_distinct_nodes_than_fit_in_memory() {
    let nodes: String = (0..250_001)
        .map(|number| format!(r#",{{"metadata":{{"name":"{number}"}}}}"#))
        .collect();
    capped(format!(r#"{{"kind":"NodeList","items":[null{nodes}]}}"#))
        .assert_refused("limit of 250000 objects");
}

#[test]
fn too_many_groups_failures_or_keys() {
    let group = |number| {
        format!(
            r#"{{"kind":"NodeGroup","metadata":{{"name":"{number}"}},"spec":{{"nodeType":"Static"}}}}"#
        )
    };
    capped((0..12_001).map(group).collect::<String>()).assert_refused("limit of 12000 node groups");

    let failures = vec![r#"{"name":"m"}"#; 130_000].join(",");
    let deployment = |name| {
        format!(r#"{{"metadata":{{"name":"{name}"}},"status":{{"failedMachines":[{failures}]}}}}"#)
    };
    capped(format!(
        r#"{{"mds":[{},{}]}}"#,
        deployment("a"),
        deployment("b")
    ))
    .assert_refused("limit of 250000 objects");

    capped(
        (0..500_001)
            .map(|number| format!("k{number}: 1\n"))
            .collect::<String>(),
    )
    .assert_refused("limit of 500000 keys");
}

#[test]
fn a_list_of_tiny_entries_that_would_decode_to_gigabytes() {
    let conditions = "{},".repeat(5_000_000);
    let node = format!(
        r#"{{"apiVersion":"v1","kind":"Node","metadata":{{"name":"a"}},"status":{{"conditions":[{conditions}{{}}]}}}}"#
    );
    capped(node).assert_refused("status.conditions: more than the limit of 200000 entries");
}

#[test]
fn aliases_that_expand_without_bound() {
    let level = |n: usize| {
        format!(
            "a{n}: &a{n} [{}]\n",
            vec![format!("*a{}", n - 1); 9].join(", ")
        )
    };
    capped(format!(
        "a0: &a0 lol\n{}",
        (1..20).map(level).collect::<String>()
    ))
    .assert_refused("YAML aliases expand past");
    capped("a: &a [*a]").assert_refused("YAML aliases expand past");
}

#[test]
fn an_archive_that_unpacks_past_16_gib() {
    let mut header = tar::Header::new_gnu();
    header.set_path("log.txt").unwrap();
    header.set_size(17 << 30);
    header.set_cksum();
    capped(gzip(header.as_bytes())).assert_refused("limit of 16 GiB");
}

#[test]
fn gzip_within_gzip_without_end() {
    capped((0..9).fold(b"[]".to_vec(), |bytes, _| gzip(&bytes)))
        .assert_refused("layers of compression");
}
