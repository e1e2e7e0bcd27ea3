//! The manual says what the program does.

use std::collections::HashSet;
use std::fs;

use crate::support::*;

fn page(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

#[test]
fn the_readme_shows_a_real_run() {
    let readme = page("README.md");
    let examples: Vec<&str> = readme
        .split("```console\n$ nodegroup-status ")
        .skip(1)
        .collect();
    assert_eq!(examples.len(), 2);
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

fn variants(path: &str, name: &str) -> Vec<String> {
    let source = page(path);
    let body = source
        .split_once(&format!("pub enum {name} {{"))
        .unwrap()
        .1
        .split_once('}')
        .unwrap()
        .0;
    body.split_whitespace()
        .map(|variant| variant.trim_end_matches(',').to_owned())
        .collect()
}

#[test]
fn every_finding_code_and_failure_class_is_documented() {
    let manual = page("docs/explain.md");
    for variant in [
        variants("src/model/finding.rs", "Code"),
        variants("src/failure/class.rs", "Class"),
    ]
    .concat()
    {
        assert!(
            manual.contains(&format!("| `{variant}` |")),
            "{variant} is not in docs/explain.md"
        );
    }
}

#[test]
fn every_finding_code_is_in_a_golden_transcript() {
    let folders = walkdir::WalkDir::new(in_repository("testdata")).into_iter();
    let transcripts: String = folders
        .filter_map(|folder| fs::read_to_string(folder.unwrap().path().join("expected.txt")).ok())
        .collect();
    let outputs = transcripts.lines().filter(|line| !line.starts_with('$'));
    let words: HashSet<&str> = outputs
        .flat_map(|line| line.split(|character: char| !character.is_alphanumeric()))
        .collect();
    let mut missing = variants("src/model/finding.rs", "Code");
    missing.retain(|code| !words.contains(code.as_str()));
    assert_eq!(missing, [""; 0]);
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
    assert!(overview.contains("50 healthy") && overview.contains("38 more unwell"));
}
