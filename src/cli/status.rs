//! The default command, which runs either from a command line or as a hook.

use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Result;

use super::args::{StatusArgs, StatusFormat};
use super::effects::{Audience, Effects};
use super::load::{finish, load, time_of};
use super::outcome::Outcome;
use crate::apis::collection::Host;
use crate::collect::ThisMachine;
use crate::hook::{self, Hook};
use crate::model::{AcceptList, OWN_NAME, Snapshot};
use crate::output::metrics::{self};
use crate::output::{lines, pretty};
use crate::pipeline::{self, Depth, catalog};
use crate::status::operations::Settings;
use crate::text::non_empty;
use crate::{console, sources};

pub fn run(args: &StatusArgs) -> Result<Outcome> {
    if args.config {
        return print_config(args);
    }
    match env::var_os("BINDING_CONTEXT_PATH") {
        Some(context) if !context.is_empty() && args.input.files.is_empty() => {
            run_hook(args, Path::new(&context))
        }
        _ => run_cli(args),
    }
}

fn print_config(args: &StatusArgs) -> Result<Outcome> {
    let hook = Hook::from_env(&args.hook, namespace(args))?;
    if !hook.is_enabled {
        console::warn(&format!(
            "this hook is off; add {} to {}",
            args.hook,
            hook::SOURCES_VARIABLE
        ));
    }
    console::print(&pretty(&hook.config(args.operator, args.mode))?)?;
    Ok(Outcome::Clean)
}

fn namespace(args: &StatusArgs) -> String {
    args.namespace
        .clone()
        .and_then(non_empty)
        .or_else(|| ThisMachine.variable("SHELL_OPERATOR_NAMESPACE"))
        .or_else(|| ThisMachine.variable("ADDON_OPERATOR_NAMESPACE"))
        .unwrap_or_else(|| OWN_NAME.into())
}

fn run_cli(args: &StatusArgs) -> Result<Outcome> {
    let group_label = args.grouping.label.as_deref();
    let (audience, catalog) = match args.output {
        StatusFormat::Prometheus => (Audience::AllGroups, catalog::with_evidence(group_label)),
        _ => (
            Audience::WrittenGroups,
            catalog::for_status(&sources::with_hook(), group_label),
        ),
    };
    let snapshot = &load(&args.input, &catalog)?;
    snapshot.check_one_cluster()?;
    let effects = compute(snapshot, args, audience, &args.accept.read()?)?;
    console::print(&match &args.output {
        StatusFormat::Json => pretty(&effects.document())?,
        StatusFormat::Ops => effects.operations()?,
        StatusFormat::Prometheus => metrics::exposition(&effects.samples)?,
        StatusFormat::JsonPath(query) => {
            query.run(&effects.document(), io::stdout().is_terminal())?
        }
    })?;
    Ok(effects.outcome)
}

fn run_hook(args: &StatusArgs, context: &Path) -> Result<Outcome> {
    let hook = Hook::from_env(&args.hook, namespace(args))?;
    let catalog = catalog::for_status(&sources::with_hook(), None);
    let snapshot = &finish(hook.read(&catalog, context)?)?;
    // The statuses do not depend on the accepted findings, so a bad file must not stop the hook.
    let accepted = args.accept.read().unwrap_or_else(|error| {
        console::warn(&format!(
            "no entry of the accepted findings applies, because the file cannot be used: {error:#}"
        ));
        AcceptList::default()
    });
    let effects = compute(snapshot, args, Audience::Hook(hook.source), &accepted)?;
    hook::write_outputs(
        &effects.operations()?,
        &lines(metrics::operations(
            &effects.samples,
            hook.spec.metric_group,
        ))?,
    )?;
    // A hook exits with 0 even if a group was skipped, because on any other exit code the operator would drop the other
    // groups' patches too.
    Ok(Outcome::Clean)
}

fn compute(
    snapshot: &Snapshot,
    args: &StatusArgs,
    audience: Audience,
    accepted: &AcceptList,
) -> Result<Effects> {
    let (now, _) = time_of(&args.input, snapshot);
    let assessment =
        pipeline::assess_sources(snapshot, &audience.sources(), Depth::ErrorsAndWarnings, now)?
            .with_accepted(accepted);
    let settings = Settings {
        now,
        all: args.all,
        namespace: &namespace(args),
    };
    Ok(Effects::of(&assessment, audience, args.mode, &settings))
}
