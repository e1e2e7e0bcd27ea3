//! The manual says what the program does.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;
use walkdir::WalkDir;

use crate::support::*;

fn page(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

#[test]
fn the_examples_show_real_runs() {
    let pages = page("README.md") + &page("docs/drain.md");
    let examples: Vec<&str> = pages
        .split("```console\n$ nodegroup-status ")
        .skip(1)
        .collect();
    assert_eq!(examples.len(), 3);
    for example in examples {
        let (arguments, shown) = example
            .split_once("```")
            .unwrap()
            .0
            .split_once('\n')
            .unwrap();
        let run = feed(
            command(&[])
                .args(shlex::split(arguments).unwrap())
                .current_dir(in_repository("")),
            b"",
        );
        assert_eq!(run.stdout.trim_end(), shown.trim_end());
    }
}

fn rules(format: &str) -> Run {
    feed(&mut command(&["rules", "-o", format]), b"")
}

#[test]
fn the_page_of_findings_is_the_generated_one() {
    assert!(
        page("docs/findings.md") == rules("markdown").stdout,
        "docs/findings.md is outdated; run `make golden`"
    );
}

/// Returns the codes that a transcript reports as findings, on a terminal or in JSON. Mere mentions do not count.
fn codes_in_transcripts() -> BTreeSet<String> {
    let finding = r#"(?m)^ *(?:error|warning|info) +([A-Z]\w+): |"code": ?"([A-Z]\w+)", ?\s*"(?:severity|class|command|details|groups|message)""#;
    let finding = Regex::new(finding).unwrap();
    let mut codes = BTreeSet::new();
    for entry in WalkDir::new(in_repository("testdata")) {
        let folder = entry.unwrap().into_path();
        let transcript = fs::read_to_string(folder.join("expected.txt")).unwrap_or_default();
        for captures in finding.captures_iter(&transcript) {
            let (_, [code]) = captures.extract();
            codes.insert(code.to_owned());
        }
    }
    codes
}

#[test]
fn the_transcripts_report_every_listed_code_and_no_other() {
    let listed: BTreeSet<String> = entries(&rules("json").json()["rules"])
        .iter()
        .map(|rule| rule["code"].as_str().unwrap().to_owned())
        .collect();
    let reported = codes_in_transcripts();
    let never_reported = Vec::from_iter(listed.difference(&reported));
    let not_listed = Vec::from_iter(reported.difference(&listed));
    assert_eq!((never_reported, not_listed), (vec![], vec![]));
}

#[test]
fn completions_know_the_commands() {
    let script = feed(&mut command(&["completions", "bash"]), b"").stdout;
    assert!(
        ["explain", "--assume-complete", "--delete-group"]
            .iter()
            .all(|word| script.contains(word))
    );
}

#[test]
fn a_hundred_groups_keep_the_first_finding_on_the_first_screen() {
    let group = |number: usize| {
        let spec =
            serde_json::json!({"nodeType": "Static", "staticInstances": {"count": number % 2}});
        serde_json::json!({"kind": "NodeGroup", "metadata": {"name": format!("{number:x<42}")}, "spec": spec})
    };
    let overview = run(&["explain"], stream(&Vec::from_iter((0..100).map(group)))).stdout;
    assert!(
        overview.lines().take(24).any(|line| line.contains('→')),
        "{overview}"
    );
    assert!(
        overview.lines().all(|line| line.chars().count() <= 100) && !overview.contains('\x1b'),
        "{overview}"
    );
    assert!(overview.contains("50 healthy") && overview.contains("38 more"));
}
