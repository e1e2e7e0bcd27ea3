//! The `plan` command, and the `login` command, which a plan's script uses to run `openstack` with a cloud-config file.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{self, Path};

use anyhow::{Context, Result};

use super::args::{LoginArgs, PlanArgs, PlanFormat};
use super::load::{load, time_of};
use super::outcome::Outcome;
use crate::collect::LoggedIn;
use crate::console;
use crate::output::{pretty, shell};
use crate::pipeline::plan;
use crate::plan::{Change, PlanRequest};

pub fn run(args: PlanArgs) -> Result<Outcome> {
    let login = args
        .cloud_config
        .as_deref()
        .map(login_command)
        .transpose()?;
    let snapshot = &load(&args.input, &plan::catalog(&args.planners))?;
    snapshot.check_one_cluster()?;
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
        prune: args.prune,
        specs: args.nodes,
        has_discovery: args
            .planners
            .0
            .iter()
            .any(|(_, planner)| planner.selects_groups()),
    };
    let result = plan::plan(snapshot, &request, &args.planners, now);
    for refusal in &result.refusals {
        console::warn(&format!("refused: {refusal}"));
    }
    console::print(&match args.output {
        PlanFormat::Json => pretty(&result)?,
        PlanFormat::Shell => shell::script(&result, login.as_deref()),
        PlanFormat::JsonPath(query) => query.run(&result, io::stdout().is_terminal())?,
    })?;
    Ok(Outcome::clean_if(result.refusals.is_empty()))
}

/// Returns the command that a script runs in place of `openstack`. It contains the file's path, but none of the file's
/// values.
fn login_command(cloud_config: &Path) -> Result<Vec<String>> {
    LoggedIn::new(Some(cloud_config))?;
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let (program, file) = (
        text(&env::current_exe()?),
        text(&path::absolute(cloud_config)?),
    );
    Ok(vec![
        program,
        "login".into(),
        "--cloud-config".into(),
        file,
        "--".into(),
    ])
}

pub fn run_logged_in(args: &LoginArgs) -> Result<Outcome> {
    let mut openstack = LoggedIn::new(Some(&args.cloud_config))?.command("openstack");
    let status = openstack
        .args(&args.arguments)
        .status()
        .context("cannot run openstack")?;
    Ok(Outcome::clean_if(status.success()))
}

/// In `plan -o shell | sh`, the caller sees only the shell's exit code, so every error must become a script that fails.
/// This function reads the raw arguments, because the error may be that they cannot be parsed.
pub fn print_failing_script(arguments: &[OsString], error: &str) {
    let words: Vec<_> = arguments
        .iter()
        .map(|argument| argument.to_string_lossy())
        .collect();
    let asks_for_script = words.array_windows().any(|[before, word]| {
        matches!(&**word, "-oshell" | "-o=shell" | "--output=shell")
            || word == "shell" && matches!(&**before, "-o" | "--output")
    });
    if asks_for_script && words.iter().any(|word| word == "plan") && !io::stdout().is_terminal() {
        let reason = error
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        _ = console::print(&shell::failing_script(&[format!("FAILED: {reason}")]));
    }
}
