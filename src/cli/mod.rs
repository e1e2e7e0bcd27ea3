//! The command line: arguments, files, the one reading of the clock, and exit codes.

mod args;
pub mod console;
mod status;

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::{CommandFactory, Parser};

pub use args::CollectArgs;
use args::{Cli, Command, ExplainArgs, ExplainFormat, InputArgs, PlanArgs, PlanFormat};

use crate::explain::{self, Clock};
use crate::input::Loader;
use crate::output::{self, pretty};
use crate::plan::{Change, PlanRequest};
use crate::snapshot::Snapshot;
use crate::time::Time;
use crate::{collect, source};

/// Whether a finished run left something to look at.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Clean,
    NeedsAttention,
}

impl Outcome {
    fn clean_if(is_clean: bool) -> Self {
        if is_clean {
            Self::Clean
        } else {
            Self::NeedsAttention
        }
    }
}

/// Runs the program with the process's own arguments, environment and streams.
pub fn run() -> ExitCode {
    let Cli { command, status } = Cli::parse();
    let outcome = match command {
        None => status::run(&status),
        Some(Command::Explain(args)) => run_explain(&args),
        Some(Command::Plan(args)) => run_plan(args),
        Some(Command::Collect(args)) => run_collect(&args),
        Some(Command::Completions { shell }) => run_completions(shell),
    };
    match outcome {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::NeedsAttention) => ExitCode::from(1),
        Err(error) => {
            console::tell(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

fn run_explain(args: &ExplainArgs) -> Result<Outcome> {
    let snapshot = load(&args.input)?;
    let (now, clock) = time_of(&args.input, snapshot);
    let reports: Vec<_> = source::groups(snapshot, now)
        .into_iter()
        .map(|it| crate::status::report(it, now))
        .collect();
    let explanation = explain::explain(snapshot, &reports, &args.groups, now, clock)?;
    match &args.output {
        ExplainFormat::Text if args.groups.is_empty() => {
            console::print_styled(&output::terminal::overview(&explanation))
        }
        ExplainFormat::Text => console::print_styled(&output::terminal::in_full(&explanation)),
        ExplainFormat::Json => console::print(&pretty(&explanation)?),
        ExplainFormat::JsonPath(query) => {
            console::print(&query.run(&explanation, io::stdout().is_terminal())?)
        }
    }?;
    Ok(Outcome::clean_if(!args.check || explanation.passes_check()))
}

fn run_plan(args: PlanArgs) -> Result<Outcome> {
    let snapshot = load(&args.input)?;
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
    let options = source::plan::Options {
        discovery: args.discovery,
        compute_api_version: args.compute_api_version,
        managed_node_limits: args.managed_node.limits(),
    };
    let verdict = source::plan::plan(snapshot, &request, &options, now);
    verdict
        .refusals
        .iter()
        .for_each(|refusal| console::tell(&format!("refused: {refusal}")));
    console::print(&match args.output {
        PlanFormat::Json => pretty(&verdict)?,
        PlanFormat::Shell => output::shell::script(&verdict),
        PlanFormat::JsonPath(query) => query.run(&verdict, io::stdout().is_terminal())?,
    })?;
    Ok(Outcome::clean_if(verdict.refusals.is_empty()))
}

fn run_collect(args: &CollectArgs) -> Result<Outcome> {
    let collection = collect::by_hand(args, clock());
    console::progress("");
    let collection = collection?;
    console::print(&collection.to_json()?)?;
    Ok(Outcome::clean_if(collection.is_complete()))
}

fn run_completions(shell: clap_complete::Shell) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "nodegroup-status", &mut script);
    console::print(&String::from_utf8(script)?)?;
    Ok(Outcome::Clean)
}

fn load(args: &InputArgs) -> Result<&'static Snapshot> {
    let mut loader = Loader::default();
    if args.files.is_empty() && io::stdin().is_terminal() {
        Cli::command().write_help(&mut io::stderr())?;
        return Err(anyhow!("no input: name a file, or pipe a snapshot in"));
    }
    let stdin = [Path::new("-").to_owned()];
    for path in if args.files.is_empty() {
        &stdin[..]
    } else {
        &args.files
    } {
        if *path == stdin[0] {
            loader.read("stdin", io::stdin().lock())?
        } else {
            read_file(&mut loader, path)?
        }
    }
    let snapshot = finish(loader)?;
    snapshot.coverage.assume_complete = args.assume_complete;
    Ok(snapshot)
}

pub fn read_file(loader: &mut Loader, path: &Path) -> Result<()> {
    let name = path.display().to_string();
    loader.read(&name, File::open(path).with_context(|| name.clone())?)
}

/// The snapshot lives until the process ends. Freeing its many small strings first would only cost time.
fn finish(loader: Loader) -> Result<&'static mut Snapshot> {
    let snapshot = Box::leak(Box::new(loader.finish()?));
    snapshot
        .notices
        .iter()
        .for_each(|notice| console::tell(notice));
    Ok(snapshot)
}

fn time_of(args: &InputArgs, snapshot: &Snapshot) -> (Time, Clock) {
    let heartbeat = || {
        snapshot
            .from_archive
            .then(|| snapshot.newest_heartbeat())
            .flatten()
    };
    (args.now.map(|time| (time, Clock::Flag)))
        .or(snapshot.collected_at.map(|time| (time, Clock::Collected)))
        .or_else(|| heartbeat().map(|time| (time, Clock::Heartbeat)))
        .unwrap_or_else(|| (clock(), Clock::System))
}

fn clock() -> Time {
    chrono::Utc::now()
}
