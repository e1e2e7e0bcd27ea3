//! The command line. This layer parses arguments, opens files, reads the clock and chooses the exit code.

mod accept;
mod answer;
mod args;
mod can_drain;
mod collect;
mod diff;
mod effects;
mod explain;
mod keyboard;
mod live_args;
mod load;
mod outcome;
mod plan;
mod rbac;
mod recorder;
mod rules;
mod series;
mod serve;
mod status;
mod wait;
mod watch;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::{console, process};
use args::{Cli, Command};
use outcome::Outcome;

/// kubectl runs a program of this name for `kubectl nodegroup-status`.
const PLUGIN_NAME: &str = "kubectl-nodegroup_status";

/// Runs the program with the process's own arguments, environment and streams.
pub fn run() -> ExitCode {
    let mut arguments: Vec<OsString> = env::args_os().collect();
    let is_plugin = arguments
        .first()
        .is_some_and(|program| Path::new(program).file_name() == Some(PLUGIN_NAME.as_ref()));
    if is_plugin && !names_a_command(arguments.get(1)) {
        arguments.insert(1, "explain".into());
    }
    let Cli { command, status } = Cli::try_parse_from(&arguments).unwrap_or_else(|error| {
        if error.use_stderr() {
            plan::print_failing_script(&arguments, &error.to_string());
        }
        error.exit()
    });
    let outcome = match command {
        None => status::run(&status),
        Some(Command::Explain(args)) => explain::run(&args, is_plugin),
        Some(Command::Watch(args)) => watch::run(args),
        Some(Command::Serve(args)) => serve::run(args),
        Some(Command::Wait(args)) => wait::run(args),
        Some(Command::Diff(args)) => diff::run(&args),
        Some(Command::Rules(args)) => rules::run(&args),
        Some(Command::Rbac(args)) => rbac::run(&args),
        Some(Command::Man) => run_man(),
        Some(Command::Plan(args)) => plan::run(args),
        Some(Command::Login(args)) => plan::run_logged_in(&args),
        Some(Command::Collect(args)) => collect::run(&args),
        Some(Command::CanDrain(args)) => can_drain::run(&args, is_plugin),
        Some(Command::Completions { shell }) => run_completions(shell),
    };
    process::clean_up();
    match outcome {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::NeedsAttention) => ExitCode::from(1),
        Err(error) => {
            console::warn(&format!("error: {error:#}"));
            plan::print_failing_script(&arguments, &format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

fn names_a_command(argument: Option<&OsString>) -> bool {
    let Some(word) = argument.and_then(|argument| argument.to_str()) else {
        return false;
    };
    matches!(word, "help" | "-h" | "--help" | "-V" | "--version")
        || Cli::command().find_subcommand(word).is_some()
}

fn run_man() -> Result<Outcome> {
    let mut page = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut page)?;
    console::print(&String::from_utf8(page)?)?;
    Ok(Outcome::Clean)
}

fn run_completions(shell: clap_complete::Shell) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "nodegroup-status", &mut script);
    console::print(&String::from_utf8(script)?)?;
    Ok(Outcome::Clean)
}
