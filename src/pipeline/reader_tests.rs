//! Tests the reader with the real kinds, for every window size and every point at which the input may be truncated.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::input::{self, Catalog, Loader};
use crate::model::Node;

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| super::catalog::with_evidence(None));

fn transcript(json: &[u8], size: usize) -> Result<String, String> {
    input::transcript(&CATALOG, json, size)
}

/// A document with every kind of wrapper. It has numbers, escapes and multi-byte characters for the edge of the window
/// to split.
const DOCUMENT: &str = r#"[
  {"apiVersion": "v1", "items": [
    {"metadata": {"name": "bare \u003c\"я\"\ud83d\ude00"}, "x": [-12.5e+10, true, null, {}]}
  ], "kind": "NodeList", "metadata": {"remainingItemCount": 120}},
  {"items": [
    {"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "MachineDeployment", "spec": {"replicas": 12345},
     "metadata": {"name": "pool"}},
    {"metadata": {"name": "late"}, "spec": {"nodeType": "Static"}, "kind": "NodeGroup"},
    {"kind": "Node", "apiVersion": "v1", "metadata": {"name": "broken", "labels": 1e3}}
  ]},
  {"binding": "b", "snapshots": {"ngs": [], "nodes": [
    {"filterResult": {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "filtered"}}},
    {"filterResult": 100, "object": {"metadata": {"name": "whole"}}},
    {"filterresult": "{\"metadata\": {\"name\": \"quoted\"}}"}
  ]}},
  {"servers": [{"id": "server", "status": "ACTIVE"}], "servers_links": []}
]"#;

fn seeded() -> Config {
    Config {
        cases: 5000,
        rng_seed: RngSeed::Fixed(20_261_225),
        failure_persistence: None,
        ..Config::default()
    }
}

fn mangled() -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![
        prop::sample::select(b"{}[]\",:\\ \n0-.entu".to_vec()),
        any::<u8>()
    ];
    prop::collection::vec((0..DOCUMENT.len(), byte), 1..3).prop_map(|edits| {
        let mut bytes = DOCUMENT.as_bytes().to_vec();
        for (position, byte) in edits {
            bytes[position] = byte;
        }
        bytes
    })
}

#[test]
fn every_window_size_finds_the_same() {
    let whole = transcript(DOCUMENT.as_bytes(), 1 << 16).unwrap();
    for found in [
        "bare <",
        "desired: Some(12345)",
        "late",
        "Broken",
        "filtered",
        "whole",
        "quoted",
        "server",
    ] {
        assert!(whole.contains(found), "{found} is not in {whole}");
    }
    for size in 1..=DOCUMENT.len() + 1 {
        assert_eq!(
            transcript(DOCUMENT.as_bytes(), size).as_ref(),
            Ok(&whole),
            "with a window of {size}"
        );
    }
}

#[test]
fn every_truncation_is_an_error_that_says_so() {
    for length in 1..DOCUMENT.len() {
        for size in [1, 64, 1 << 16] {
            let error = transcript(&DOCUMENT.as_bytes()[..length], size).unwrap_err();
            assert!(error.contains("cut short"), "after {length} bytes: {error}");
        }
    }
}

#[test]
fn every_truncation_of_kubectls_yaml_is_an_error() {
    let yaml = "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Node\n  metadata:\n    name: \"a\"\nkind: List";
    let load = |text: &str| {
        let mut loader = Loader::new(&CATALOG);
        loader
            .read("", text.as_bytes())
            .and_then(|()| loader.finish())
    };
    assert!(load(yaml).unwrap().has::<Node>("a"));
    for length in 0..yaml.len() {
        assert!(
            load(&yaml[..length]).is_err(),
            "{:?} was accepted",
            &yaml[..length]
        );
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_window_size_changes_no_outcome_of_a_mangled_document(bytes in mangled(), size in 1..300_usize) {
        prop_assert_eq!(transcript(&bytes, size), transcript(&bytes, 1 << 16));
    }
}
