//! The manual says what the program does.

use std::fs;

use crate::support::*;

fn page(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

#[test]
fn the_readme_shows_a_real_run() {
    let readme = page("README.md");
    let (_, example) = readme
        .split_once("```console\n$ nodegroup-status ")
        .unwrap();
    let (arguments, shown) = example
        .split_once("```")
        .unwrap()
        .0
        .split_once('\n')
        .unwrap();
    let run = feed(
        command(&[])
            .args(arguments.split(' '))
            .current_dir(in_repository("")),
        b"",
    );
    assert_eq!(run.stdout, shown);
}

#[test]
fn every_finding_code_and_failure_class_is_documented() {
    let manual = page("docs/explain.md");
    for (source, name) in [
        ("src/finding.rs", "Code"),
        ("src/failure/class.rs", "Class"),
    ] {
        let source = page(source);
        let variants = source
            .split_once(&format!("pub enum {name} {{"))
            .unwrap()
            .1
            .split_once('}')
            .unwrap()
            .0;
        for variant in variants
            .split_whitespace()
            .map(|variant| variant.trim_end_matches(','))
        {
            assert!(
                manual.contains(&format!("| `{variant}` |")),
                "{variant} is not in docs/explain.md"
            );
        }
    }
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
