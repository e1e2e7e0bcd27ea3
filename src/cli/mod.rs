//! The command line: arguments, files, the one reading of the clock, and exit codes.

mod args;
mod explain;
mod load;
mod outcome;
mod status;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::collect::{self, CollectArgs};
use crate::output::{self, pretty};
use crate::plan::{Change, PlanRequest};
use crate::{console, sources};
use args::{Cli, Command, PlanArgs, PlanFormat};
use load::{clock, load, time_of};
use outcome::Outcome;

/// Runs the program with the process's own arguments, environment and streams.
pub fn run() -> ExitCode {
    let Cli { command, status } = Cli::parse();
    let outcome = match command {
        None => status::run(&status),
        Some(Command::Explain(args)) => explain::run(&args),
        Some(Command::Plan(args)) => run_plan(args),
        Some(Command::Collect(args)) => run_collect(&args),
        Some(Command::Completions { shell }) => run_completions(shell),
    };
    match outcome {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::NeedsAttention) => ExitCode::from(1),
        Err(error) => {
            console::warn(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

fn run_plan(args: PlanArgs) -> Result<Outcome> {
    let snapshot = load(&args.input, &sources::catalog())?;
    let (now, _) = time_of(&args.input, snapshot);
    let change = match (args.size, args.by) {
        (Some(size), _) => Change::Size(size),
        (_, Some(delta)) => Change::By(delta),
        _ if args.delete_group => Change::DeleteGroup,
        _ if !args.delete.is_empty() => Change::Delete(args.delete),
        _ => Change::Reconcile,
    };
    let request = PlanRequest {
        group: args.group,
        change,
        specs: args.nodes,
        has_discovery: !args.discovery.is_empty(),
    };
    let options = sources::plan::Options {
        discovery: args.discovery,
        compute_api_version: args.compute_api_version,
        managed_node_limits: args.managed_node.limits(),
    };
    let result = sources::plan::plan(snapshot, &request, &options, now);
    for refusal in &result.refusals {
        console::warn(&format!("refused: {refusal}"));
    }
    console::print(&match args.output {
        PlanFormat::Json => pretty(&result)?,
        PlanFormat::Shell => output::shell::script(&result),
        PlanFormat::JsonPath(query) => query.run(&result, io::stdout().is_terminal())?,
    })?;
    Ok(Outcome::clean_if(result.refusals.is_empty()))
}

fn run_collect(args: &CollectArgs) -> Result<Outcome> {
    let now = clock();
    let collection = collect::gather(args, &sources::catalog_with_evidence());
    console::progress("");
    let collection = collection?;
    console::print(&collect::to_json(&collection, Some(now)))?;
    Ok(Outcome::clean_if(
        collection.unknown.keys().all(|kind| kind.is_evidence()),
    ))
}

fn run_completions(shell: clap_complete::Shell) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "nodegroup-status", &mut script);
    console::print(&String::from_utf8(script)?)?;
    Ok(Outcome::Clean)
}
