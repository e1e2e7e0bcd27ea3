//! The command `explain`, for files or live clusters, one or several.

use std::collections::BTreeMap;
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};

use super::accept::warn_of_unused_entries;
use super::args::{ExplainArgs, FailOn, InputArgs};
use super::load::{is_live, load, time_of};
use super::outcome::Outcome;
use crate::cluster::{self, Text};
use crate::collect::{self, Question, Target};
use crate::console;
use crate::explain::{ClusterExplanation, Explanation, Named, PodAnswer, Selection, TimeSource};
use crate::input::Catalog;
use crate::model::{AcceptList, Severity, Snapshot};
use crate::output::{markdown, terminal};
use crate::pipeline::{self, Assessment, catalog};

/// A cluster's name, with its snapshot or the error that kept us from reading it.
type Cluster = (String, Result<Snapshot>);

/// Runs `explain`. The kubectl plugin sets `prefers_live`: without files, it reads the cluster and not stdin.
pub fn run(args: &ExplainArgs, prefers_live: bool) -> Result<Outcome> {
    let catalog = catalog::with_scheduling(args.cluster.grouping.label.as_deref());
    let mut accepted = args.accept.read()?;
    let asks_for_live = args.answer.live || args.all_contexts || args.cluster.names_a_cluster();
    let mut clusters = if is_live(&args.input, asks_for_live, prefers_live)? {
        read_clusters(args)?
    } else {
        load_clusters(&args.input, &catalog)?
    };
    if clusters.len() == 1
        && !args.all_contexts
        && let Some((_, snapshot)) = clusters.pop()
    {
        return explain_one(args, &snapshot?, &accepted);
    }
    ensure!(
        args.pod.is_none(),
        "--pod is about one cluster, and the input has several"
    );
    // One name cannot stand for several clusters.
    accepted.cluster_name = None;
    explain_several(args, &clusters, &accepted)
}

fn read_clusters(args: &ExplainArgs) -> Result<Vec<Cluster>> {
    let contexts = if args.all_contexts {
        cluster::context_names(&args.cluster.settings(None))?
    } else {
        args.cluster.contexts.clone()
    };
    let contexts: Vec<Option<&str>> = if contexts.is_empty() {
        vec![None]
    } else {
        contexts.iter().map(|name| Some(name.as_str())).collect()
    };
    let mut clusters = Vec::new();
    // Each cluster takes about 20 connections, and a process may have as few as 256 open files.
    for batch in contexts.chunks(8) {
        thread::scope(|scope| {
            let read = |&context| {
                let target = Target {
                    context,
                    groups: &args.groups,
                    question: Some(
                        args.pod
                            .as_ref()
                            .map_or(Question::Health(&args.groups), Question::Pod),
                    ),
                };
                scope.spawn(move || {
                    collect::read_once(&args.cluster, target, Text::Dropped)?.snapshot
                })
            };
            for (context, thread) in batch.iter().zip(batch.iter().map(read).collect::<Vec<_>>()) {
                let snapshot = thread
                    .join()
                    .unwrap_or_else(|_| Err(anyhow!("reading the cluster failed unexpectedly")));
                clusters.push((context.unwrap_or_default().to_owned(), snapshot));
            }
        });
    }
    console::progress("");
    Ok(clusters)
}

/// Loads the files as one snapshot, or as one snapshot for each cluster if they were collected from several.
fn load_clusters(input: &InputArgs, catalog: &Catalog) -> Result<Vec<Cluster>> {
    let merged = load(input, catalog)?;
    if merged.clusters.len() < 2 {
        return Ok(vec![(String::new(), Ok(merged))]);
    }
    let mut files_by_cluster: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for path in input.files.iter().filter(|path| path.is_file()) {
        let own = load(
            &InputArgs {
                files: vec![path.clone()],
                ..*input
            },
            catalog,
        )?;
        let position = merged
            .clusters
            .iter()
            .position(|cluster| matches!(&own.clusters[..], [own] if own.is_same(cluster)));
        let position = position.with_context(|| {
            format!(
                "{}: the other files were collected from several clusters, and this file does not say which cluster it belongs to",
                path.display()
            )
        })?;
        files_by_cluster
            .entry(position)
            .or_default()
            .push(path.clone());
    }
    ensure!(
        files_by_cluster.len() == merged.clusters.len(),
        "the input contains snapshots of several clusters; pass each snapshot as a separate file"
    );
    let named = merged.clusters.iter().zip(files_by_cluster.into_values());
    Ok(named
        .map(|(cluster, files)| {
            (
                cluster.name().to_owned(),
                load(&InputArgs { files, ..*input }, catalog),
            )
        })
        .collect())
}

fn fail_on(args: &ExplainArgs) -> Option<Severity> {
    match args.fail_on {
        Some(FailOn::Warning) => Some(Severity::Warning),
        Some(FailOn::Error) => Some(Severity::Error),
        None => args.check.then_some(Severity::Error),
    }
}

fn lowest_shown(args: &ExplainArgs) -> Severity {
    if args.groups.is_empty() {
        Severity::Warning
    } else {
        Severity::Info
    }
}

fn explain_one(args: &ExplainArgs, snapshot: &Snapshot, accepted: &AcceptList) -> Result<Outcome> {
    let (now, time_source) = time_of(&args.input, snapshot);
    let assessment = pipeline::assess(snapshot, now)?.with_accepted(accepted);
    warn_of_unused_entries(accepted, &[&assessment], false);
    if let Some(name) = &args.pod {
        let answer = PodAnswer::new(
            &assessment,
            name.find(snapshot)?,
            time_source,
            &args.cluster.access(),
        );
        args.answer.print(
            &answer,
            |width| terminal::pod_answer(&answer, width),
            || markdown::pod_answer(&answer),
        )?;
        return Ok(Outcome::Clean);
    }
    let named = Named::resolve(&assessment, &args.groups)?;
    let explanation =
        Explanation::of_named(&assessment, &named, time_source, &args.cluster.access());
    let draw = if args.groups.is_empty() {
        terminal::overview
    } else {
        terminal::in_full
    };
    args.answer.print(
        &explanation,
        |width| draw(&explanation, width),
        || markdown::explanation(&explanation, lowest_shown(args)),
    )?;
    Ok(Outcome::clean_if(
        fail_on(args).is_none_or(|severity| explanation.passes_check(severity)),
    ))
}

fn explain_several(
    args: &ExplainArgs,
    snapshots: &[Cluster],
    accepted: &AcceptList,
) -> Result<Outcome> {
    let mut assessed: Vec<Result<(Assessment, TimeSource)>> = Vec::new();
    for (_, snapshot) in snapshots {
        assessed.push(match snapshot {
            Ok(snapshot) => {
                let (now, time_source) = time_of(&args.input, snapshot);
                pipeline::assess(snapshot, now)
                    .map(|assessment| (assessment.with_accepted(accepted), time_source))
            }
            Err(error) => Err(anyhow!("{error:#}")),
        });
    }
    let assessments = Vec::from_iter(assessed.iter().flatten().map(|(assessment, _)| assessment));
    warn_of_unused_entries(accepted, &assessments, args.all_contexts);
    let mut clusters = Vec::new();
    for ((name, _), assessed) in snapshots.iter().zip(&assessed) {
        let explanation = assessed.as_ref().ok().map(|(assessment, time_source)| {
            let selection = Selection::by_present_names(assessment, &args.groups);
            Explanation::new(assessment, &selection, *time_source, &args.cluster.access())
        });
        let error = assessed.as_ref().err().map(|error| format!("{error:#}"));
        clusters.push(ClusterExplanation {
            name: name.clone(),
            error,
            explanation,
        });
    }
    let document = BTreeMap::from([("clusters", &clusters)]);
    args.answer.print(
        &document,
        |width| terminal::clusters(&clusters, width),
        || markdown::clusters(&clusters, lowest_shown(args)),
    )?;
    let passes = |severity| {
        clusters.iter().all(|cluster| {
            cluster
                .explanation
                .as_ref()
                .is_some_and(|own| own.passes_check(severity))
        })
    };
    Ok(Outcome::clean_if(fail_on(args).is_none_or(passes)))
}
