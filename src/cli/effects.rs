//! Selects from an assessment what the default command prints and a hook writes: patches, Events and metrics.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::outcome::Outcome;
use crate::hook::{self, Mode};
use crate::model::OWN_NAME;
use crate::output::lines;
use crate::output::metrics::{self, MetricOperation};
use crate::pipeline::{self, Assessment};
use crate::sources::{self, Source};
use crate::status::metrics::{IfSkipped, Sample, last_run};
use crate::status::operations::{self, Settings, Write};
use crate::status::{Report, finding_metrics, other_writer};
use crate::{console, rules};

pub struct Effects {
    patches: Vec<Write>,
    events: Vec<Write>,
    pub samples: Vec<Sample>,
    pub outcome: Outcome,
}

/// Which groups the effects are for.
#[derive(Clone, Copy)]
pub enum Audience {
    /// The output is meant to be applied by an operator, so it has only the groups whose status we write.
    WrittenGroups,
    /// A hook's output has only the groups of the hook's own source.
    Hook(&'static dyn Source),
    /// Prometheus text has the read-only groups too.
    AllGroups,
}

/// What `-o json` prints.
#[derive(Serialize)]
pub struct Document<'a> {
    patches: &'a [Write],
    events: &'a [Write],
    metrics: Vec<MetricOperation<'a>>,
}

impl Audience {
    pub fn sources(self) -> Vec<&'static dyn Source> {
        match self {
            Self::WrittenGroups => sources::with_hook(),
            Self::Hook(source) => vec![source],
            Self::AllGroups => sources::SOURCES.to_vec(),
        }
    }

    fn has(self, report: &Report) -> bool {
        matches!(self, Self::AllGroups) || is_written(report)
    }
}

impl Effects {
    /// Also prints a warning for everything that the input lacks.
    pub fn of(
        assessment: &Assessment,
        audience: Audience,
        mode: Mode,
        settings: &Settings,
    ) -> Self {
        let snapshot = assessment.snapshot;
        // Without a binding context, a person is previewing what a takeover would change. So every patch is shown, even
        // if another program still writes the status.
        let is_writing = mode == Mode::Write && !snapshot.bindings.is_empty();
        let other_writer =
            |report: &Report| other_writer::recent(report, assessment.now).filter(|_| is_writing);

        let mut all_samples = Vec::new();
        // Deckhouse's own status writer exports these metrics too, and a second series would break the joins in
        // Deckhouse's alerts.
        if mode == Mode::Write
            && !assessment
                .reports
                .iter()
                .any(|report| other_writer(report).is_some())
        {
            for hook in audience.sources().iter().filter_map(|source| source.hook()) {
                all_samples.extend((hook.samples)(snapshot));
            }
        }
        let (mut shown, mut written) = (Vec::new(), Vec::new());
        for (position, report) in assessment.reports.iter().enumerate() {
            if !audience.has(report) {
                continue;
            }
            shown.push(report);
            all_samples.extend(assessment.samples_of(position, IfSkipped::StatedSizes));
            if let Some(manager) = other_writer(report) {
                all_samples.push(other_writer::sample(report, manager));
                console::warn(&format!(
                    "the status of {} is not written, because {manager} has written it in the last 5 minutes",
                    report.group.name
                ));
            } else if is_written(report) {
                written.push(report);
            }
        }
        let hook_name = match audience {
            Audience::Hook(source) => Some(source.name()),
            Audience::WrittenGroups | Audience::AllGroups => None,
        };
        all_samples.extend(finding_metrics::of_cluster(
            assessment.cluster_findings(),
            hook_name,
        ));
        all_samples.extend(hook_name.map(|name| last_run(name, assessment.now)));
        warn_about_input(assessment, audience, &shown);

        let is_clean = assessment.input_errors.is_empty()
            && !shown.iter().any(|report| report.group.is_skipped());
        let mut effects = Self {
            patches: Vec::new(),
            events: Vec::new(),
            samples: all_samples,
            outcome: Outcome::clean_if(is_clean),
        };
        let is_for_metrics_only =
            mode == Mode::Observe || hook_name.is_some() && hook::is_metrics_run(snapshot);
        if !is_for_metrics_only {
            let mut retired = Vec::new();
            for source in audience.sources() {
                retired.extend(pipeline::retired_status_maps(
                    snapshot,
                    source,
                    assessment.reports.iter().map(|report| &report.group),
                ));
            }
            effects.patches = operations::patches(&written, &retired, settings);
            effects.events = operations::events(snapshot, &written, settings);
        }
        effects
    }

    pub fn operations(&self) -> Result<String> {
        lines(self.patches.iter().chain(&self.events))
    }

    pub fn document(&self) -> Document<'_> {
        Document {
            patches: &self.patches,
            events: &self.events,
            metrics: metrics::operations(&self.samples, OWN_NAME),
        }
    }
}

fn is_written(report: &Report) -> bool {
    !report.group.is_read_only()
}

fn warn_about_input(assessment: &Assessment, audience: Audience, shown: &[&Report]) {
    for error in &assessment.input_errors {
        console::warn(&error.gap.reason);
    }
    for finding in assessment.cluster_findings() {
        if *finding.rule == rules::NODES_MAY_BE_MISSING {
            console::warn(&finding.message);
        }
    }
    let is_own_group = |report: &Report| matches!(audience, Audience::Hook(source) if source.name() == report.group.source);
    if shown.is_empty()
        && (!matches!(audience, Audience::Hook(_)) || assessment.reports.iter().any(is_own_group))
    {
        console::warn(match audience {
            Audience::WrittenGroups | Audience::Hook(_) => {
                "the input has no node group whose status is written; read-only groups, such as Cluster API's and \
                 those by Node label, are shown only by `explain` and `-o prometheus`"
            }
            Audience::AllGroups => "the input has no node groups",
        });
    }
    warn_of_missing_inputs(shown);
}

fn warn_of_missing_inputs(reports: &[&Report]) {
    const REASONS_SHOWN: usize = 5;
    let mut hints = BTreeSet::new();
    for Report { group, status } in reports {
        for missing in group.missing_inputs.iter().take(REASONS_SHOWN) {
            console::warn(&format!("skipped {}: {}", group.name, missing.gap.reason));
        }
        if let Some(more @ 1..) = group.missing_inputs.len().checked_sub(REASONS_SHOWN) {
            console::warn(&format!(
                "skipped {}: {more} more reasons; run `explain -g` to see them all",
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
