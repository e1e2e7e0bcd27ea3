//! The Prometheus gauges that report findings.

use std::collections::{BTreeMap, BTreeSet};

use super::Report;
use super::metrics::{Gauge, Sample};
use crate::failure::redact;
use crate::model::{Acceptance, Finding, NO_GROUP, Severity};
use crate::text::{head_and_tail, one_line, printable};

/// This limit bounds the number of series, because a group may have a finding for each of its nodes.
const MAX_CAUSES_OF_CODE: usize = 3;

const FINDING: Gauge = Gauge {
    name: "d8_node_group_status_finding",
    help: "1 for each error or warning that the group has, and that is not accepted.",
};
const CLUSTER_FINDING: Gauge = Gauge {
    name: "d8_node_group_status_cluster_finding",
    help: "1 for each error or warning that belongs to no group, and that is not accepted.",
};
const ACCEPTED_UNTIL: Gauge = Gauge {
    name: "d8_node_group_status_accepted_until_timestamp_seconds",
    help: "For each accepted error or warning, the Unix time at which its acceptance ends.",
};

/// `position` is the group's own in the assessment, and `findings` are those that concern it.
pub fn of_group<'a>(
    report: &Report,
    position: usize,
    findings: impl Iterator<Item = &'a Finding> + Clone,
) -> Vec<Sample> {
    let (group, source) = (report.group.long_name(), report.group.source);
    let mut samples = open(
        findings.clone(),
        Some(position),
        &Sample::of_group(report, FINDING, 1),
    );
    samples.extend(accepted(findings, Some(position), group, source));
    samples
}

/// Reports the findings that count towards no group's health. `hook` keeps two hooks' series apart.
pub fn of_cluster<'a>(
    findings: impl Iterator<Item = &'a Finding> + Clone,
    hook: Option<&str>,
) -> Vec<Sample> {
    let findings = findings.filter(|finding| finding.concerns.groups().is_empty());
    let template = Sample {
        gauge: CLUSTER_FINDING,
        value: 1,
        labels: Vec::from_iter(hook.map(|source| ("source", source.into()))),
    };
    let mut samples = open(findings.clone(), None, &template);
    samples.extend(accepted(findings, None, NO_GROUP, hook.unwrap_or_default()));
    samples
}

/// Adds each open finding's labels to a copy of `template`. Findings that have the same cause share a series.
fn open<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    group: Option<usize>,
    template: &Sample,
) -> Vec<Sample> {
    let mut causes: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for finding in findings {
        if finding.severity != Severity::Info && finding.acceptance_for(group).is_none() {
            let of_code = causes
                .entry((finding.severity, finding.rule.code))
                .or_default();
            of_code.insert((finding.failure_class(), finding.steady_cause()));
        }
    }
    let mut samples = Vec::new();
    for ((severity, code), of_code) in causes {
        for (class, cause) in of_code.into_iter().take(MAX_CAUSES_OF_CODE) {
            let sample = template
                .clone()
                .with_label("code", code)
                .with_label("severity", severity);
            let class = class.map(|class| class.to_string()).unwrap_or_default();
            samples.push(sample.with_label("class", class).with_label("cause", cause));
        }
    }
    samples
}

/// Returns one series for each code and severity, with the acceptance that ends first.
fn accepted<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    group: Option<usize>,
    name: &str,
    source: &str,
) -> Vec<Sample> {
    let mut first_to_end: BTreeMap<_, &Acceptance> = BTreeMap::new();
    for finding in findings {
        if let Some(own) = finding.acceptance_for(group) {
            let first = first_to_end
                .entry((finding.severity, finding.rule.code))
                .or_insert(own);
            if own.until < first.until {
                *first = own;
            }
        }
    }
    let mut samples = Vec::new();
    for ((severity, code), Acceptance { until, reason }) in first_to_end {
        samples.push(Sample {
            gauge: ACCEPTED_UNTIL,
            value: until.timestamp(),
            labels: vec![
                ("node_group", name.into()),
                ("source", source.into()),
                ("code", code.into()),
                ("severity", severity.to_string()),
                (
                    "reason",
                    head_and_tail(&printable(&one_line(&redact(reason)))),
                ),
            ],
        });
    }
    samples
}
