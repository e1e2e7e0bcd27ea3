//! Each `expected.txt` under `testdata` is a transcript of commands and their output. Each is one test, which runs
//! the commands again and compares the output.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use snapbox::assert::DEFAULT_ACTION_ENV;
use snapbox::{Assert, Data};
use walkdir::WalkDir;

const NOW: &str = "2026-12-25T09:05:38Z";

fn main() -> ExitCode {
    let testdata = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata");
    let mut trials = Vec::new();
    for entry in WalkDir::new(&testdata).sort_by_file_name() {
        let folder = entry.unwrap().into_path();
        if folder.join("expected.txt").is_file() {
            let name = folder
                .strip_prefix(&testdata)
                .unwrap()
                .display()
                .to_string();
            trials.push(Trial::test(name, move || {
                check(&folder);
                Ok(())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn check(folder: &Path) {
    let path = folder.join("expected.txt");
    let transcript = fs::read_to_string(&path).unwrap();
    let commands: Vec<&str> = transcript
        .lines()
        .filter_map(|line| line.strip_prefix("$ "))
        .collect();
    assert!(!commands.is_empty(), "the transcript has no command");

    let mut replayed = format!("{}\n", transcript.lines().next().unwrap());
    for command in commands {
        replayed += &format!("\n$ {command}\n{}", run(folder, command));
    }
    // The inputs use this word for every credential.
    assert!(!replayed.contains("canary"), "{replayed}");
    Assert::new()
        .action_env(DEFAULT_ACTION_ENV)
        .eq(replayed, Data::read_from(&path, None).raw());
}

/// `line` is any `NAME=VALUE`, then `nodegroup-status` and its arguments.
fn run(folder: &Path, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    let program = words
        .iter()
        .position(|word| word == "nodegroup-status")
        .unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_nodegroup-status"));
    command
        .current_dir(folder)
        .env_clear()
        .args(&words[program + 1..]);
    command.envs(
        words[..program]
            .iter()
            .map(|word| word.split_once('=').unwrap()),
    );
    if !line.contains("--now") && words[program + 1] != "rules" {
        command.args(["--now", NOW]);
    }
    let output = command.output().unwrap();

    let mut shown = without_shell_functions(str::from_utf8(&output.stdout).unwrap());
    for line in str::from_utf8(&output.stderr).unwrap().lines() {
        shown += &format!("[stderr] {line}\n");
    }
    if !output.status.success() {
        shown += &format!("[exit {}]\n", output.status.code().unwrap());
    }
    shown
}

/// Every script starts with the same functions, which other tests run.
fn without_shell_functions(output: &str) -> String {
    match (output.find("# --- Functions"), output.find("# --- Before")) {
        (Some(start), Some(end)) => {
            format!("{}[functions]\n\n{}", &output[..start], &output[end..])
        }
        _ => output.into(),
    }
}
