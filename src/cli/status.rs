//! The default command, from a command line and as a hook.

use std::collections::BTreeSet;
use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::args::{StatusArgs, StatusFormat};
use super::load::{finish, load, time_of};
use super::outcome::Outcome;
use crate::apis::collection::Host;
use crate::collect::ThisMachine;
use crate::console;
use crate::hook::{self, Hook, Mode};
use crate::model::{OWN_NAME, Snapshot};
use crate::output::metrics::{self, MetricOperation};
use crate::output::{lines, pretty};
use crate::pipeline::{self, catalog};
use crate::sources::{self, Source};
use crate::status::metrics::{Sample, last_run, samples};
use crate::status::operations::{self, Settings, Write};
use crate::status::{Report, other_writer};
use crate::text::non_empty;
use crate::{explain, input};

/// All that one run asks for.
struct Effects {
    patches: Vec<Write>,
    events: Vec<Write>,
    samples: Vec<Sample>,
    outcome: Outcome,
}

/// What `-o json` prints.
#[derive(Serialize)]
struct Document<'a> {
    patches: &'a [Write],
    events: &'a [Write],
    metrics: Vec<MetricOperation<'a>>,
}

impl Effects {
    fn operations(&self) -> Result<String> {
        lines(self.patches.iter().chain(&self.events))
    }

    fn document(&self) -> Document<'_> {
        Document {
            patches: &self.patches,
            events: &self.events,
            metrics: metrics::operations(&self.samples, OWN_NAME),
        }
    }
}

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
    // The other formats are what an operator carries out, and no hook speaks for a read-only source.
    let own_sources = match args.output {
        StatusFormat::Prometheus => sources::SOURCES.to_vec(),
        _ => sources::with_hook(),
    };
    let snapshot = &load(
        &args.input,
        &match args.output {
            StatusFormat::Prometheus => catalog::with_evidence(args.grouping.label.as_deref()),
            _ => catalog::for_status(&own_sources, args.grouping.label.as_deref()),
        },
    )?;
    snapshot.check_one_cluster()?;
    let effects = compute(snapshot, args, &own_sources, None)?;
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
    let effects = compute(snapshot, args, &[hook.source], Some(hook.source))?;
    hook::write_outputs(
        &effects.operations()?,
        &lines(metrics::operations(
            &effects.samples,
            hook.spec.metric_group,
        ))?,
    )?;
    // After any other exit code the operator would drop the other groups' patches too.
    Ok(Outcome::Clean)
}

/// A hook speaks only for its own source.
fn compute(
    snapshot: &Snapshot,
    args: &StatusArgs,
    own_sources: &[&'static dyn Source],
    hook: Option<&'static dyn Source>,
) -> Result<Effects> {
    let (now, _) = time_of(&args.input, snapshot);
    let groups = pipeline::groups(own_sources, snapshot, now);
    input::check_group_count(groups.len())?;
    let mut retired = Vec::new();
    let mut all_samples = Vec::new();
    for source in own_sources {
        retired.extend(pipeline::retired_status_maps(snapshot, *source, &groups));
    }
    let mut reports: Vec<Report> = pipeline::diagnosed_reports(snapshot, groups, now);
    // By hand, the patches are a preview of what a takeover would change.
    let is_writing = args.mode == Mode::Write && !snapshot.bindings.is_empty();
    let other_writer = |report: &Report| other_writer::recent(report, now).filter(|_| is_writing);
    // The stock writer exports these too, and a second series breaks the joins in its alerts.
    if args.mode == Mode::Write && !reports.iter().any(|report| other_writer(report).is_some()) {
        all_samples.extend(
            own_sources
                .iter()
                .filter_map(|source| source.hook())
                .flat_map(|hook| (hook.samples)(snapshot)),
        );
    }
    let of_cluster = pipeline::cluster_findings(own_sources, snapshot, &reports, now);
    for (report, findings) in reports.iter().zip(explain::findings_by_report(
        snapshot,
        &reports,
        &of_cluster,
        now,
    )) {
        all_samples.extend(samples(report, &findings));
        if let Some(manager) = other_writer(report) {
            all_samples.push(other_writer::sample(report, manager));
            console::warn(&format!(
                "{} is not written: {manager} has written its status in the last 5 minutes",
                report.group.name
            ));
        }
    }
    all_samples.extend(hook.map(|source| last_run(source.name(), now)));

    let input_errors = pipeline::input_errors(own_sources, snapshot);
    for error in &input_errors {
        console::warn(&error.gap.reason);
    }
    for assumption in pipeline::assumptions(snapshot, &reports) {
        console::warn(&assumption.message);
    }
    if reports.is_empty() && hook.is_none() {
        console::warn("the input has no node groups");
        if own_sources.len() < sources::SOURCES.len() {
            console::warn(
                "Cluster API's groups, and those known by a Node label, show only in `explain` and `-o prometheus`",
            );
        }
    }
    warn_of_missing_inputs(&reports);
    let is_clean =
        input_errors.is_empty() && !reports.iter().any(|report| report.group.is_skipped());

    if args.mode == Mode::Observe || hook.is_some() && hook::is_metrics_run(snapshot) {
        reports.clear();
        retired.clear();
    }
    reports.retain(|report| {
        sources::by_name(report.group.source).is_some_and(|source| source.hook().is_some())
            && other_writer(report).is_none()
    });
    let settings = Settings {
        now,
        all: args.all,
        namespace: &namespace(args),
    };
    Ok(Effects {
        patches: operations::patches(&reports, &retired, &settings),
        events: operations::events(snapshot, &reports, &settings),
        samples: all_samples,
        outcome: Outcome::clean_if(is_clean),
    })
}

fn warn_of_missing_inputs(reports: &[Report]) {
    const REASONS_SHOWN: usize = 5;
    let mut hints = BTreeSet::new();
    for Report { group, status } in reports {
        for missing in group.missing_inputs.iter().take(REASONS_SHOWN) {
            console::warn(&format!("skipped {}: {}", group.name, missing.gap.reason));
        }
        if let Some(more @ 1..) = group.missing_inputs.len().checked_sub(REASONS_SHOWN) {
            console::warn(&format!(
                "skipped {}: {more} more reasons; `explain -g` has them all",
                group.name
            ));
        }
        if status.up_to_date.is_none() && !group.is_skipped() && !group.is_read_only() {
            hints.extend(&group.up_to_date_hint);
        }
    }
    for hint in hints {
        console::warn(&format!("upToDate is unknown and left out: {hint}"));
    }
}
