//! The Prometheus gauges that describe a group.

use std::collections::{BTreeMap, BTreeSet};

use strum::VariantArray;

use super::Report;
use crate::model::{Count, Finding, Severity};
use crate::time::Time;

/// This limit bounds the number of series, because a group may have a finding for each of its nodes.
const MAX_CAUSES_OF_CODE: usize = 3;

#[derive(Clone, Copy)]
pub struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
}

pub struct Sample {
    pub gauge: Gauge,
    pub value: i64,
    pub labels: Vec<(&'static str, String)>,
}

const CONDITION: Gauge = Gauge {
    name: "d8_node_group_status_condition",
    help: "1 if the group's condition of this type is True, and 0 if it is False.",
};
const FAILURES: Gauge = Gauge {
    name: "d8_node_group_status_machine_failures",
    help: "The number of failed machines, by the class of the failure.",
};
const SKIPPED: Gauge = Gauge {
    name: "d8_node_group_status_skipped",
    help: "1 if the group was skipped because its input is incomplete or unreadable.",
};

const FINDING: Gauge = Gauge {
    name: "d8_node_group_status_finding",
    help: "1 for each error or warning that the group has.",
};
const CLUSTER_FINDING: Gauge = Gauge {
    name: "d8_node_group_status_cluster_finding",
    help: "1 for each error or warning that belongs to no group.",
};
const STORED_DIFFERS: Gauge = Gauge {
    name: "d8_node_group_status_stored_differs",
    help: "1 for each stored count or condition that differs from the computed one.",
};
const LAST_RUN: Gauge = Gauge {
    name: "d8_node_group_status_last_run_timestamp_seconds",
    help: "The Unix time at which the hook last ran.",
};

fn gauge_of(count: Count) -> Gauge {
    let (name, help) = match count {
        Count::Nodes => (
            "d8_node_group_status_nodes",
            "The number of Nodes in the group.",
        ),
        Count::Ready => (
            "d8_node_group_status_ready",
            "The number of Nodes that are Ready, including cordoned ones.",
        ),
        Count::UpToDate => (
            "d8_node_group_status_up_to_date",
            "The number of Nodes that have the group's current configuration.",
        ),
        Count::Instances => (
            "d8_node_group_status_instances",
            "The number of machines in the group, in any state.",
        ),
        Count::Desired => (
            "d8_node_group_status_desired",
            "The number of machines that the group should have.",
        ),
        Count::Min => ("d8_node_group_status_min", "The group's minimum size."),
        Count::Max => ("d8_node_group_status_max", "The group's maximum size."),
    };
    Gauge { name, help }
}

impl Sample {
    pub fn of_group(report: &Report, gauge: Gauge, value: i64) -> Self {
        let labels = vec![
            ("node_group", report.group.long_name().into()),
            ("source", report.group.source.into()),
        ];
        Self {
            gauge,
            value,
            labels,
        }
    }

    fn with_labels(mut self, labels: Labels) -> Self {
        self.labels.extend(labels);
        self
    }

    pub fn with_label(mut self, name: &'static str, value: impl ToString) -> Self {
        self.labels.push((name, value.to_string()));
        self
    }
}

/// This gauge shows that a hook has stopped, because the operator keeps serving the gauges of the last run.
pub fn last_run(source: &str, now: Time) -> Sample {
    Sample {
        gauge: LAST_RUN,
        value: now.timestamp(),
        labels: vec![("source", source.into())],
    }
}

/// Returns the names of the counts and conditions whose stored value differs from the computed one.
fn stored_differences(Report { group, status }: &Report) -> Vec<String> {
    if !group.has_own_status() {
        return Vec::new();
    }
    let stored = group.stored();
    let mut fields = Vec::new();
    for &count in Count::VARIANTS {
        if status
            .count(count)
            .is_some_and(|value| stored.stored_count(count) != Some(value))
        {
            fields.push(<&str>::from(count).to_owned());
        }
    }
    for condition in status
        .conditions
        .iter()
        .flatten()
        .filter(|condition| condition.holds() != stored.holds(&condition.r#type))
    {
        fields.push(condition.r#type.to_string());
    }
    fields
}

type Labels = Vec<(&'static str, String)>;

/// Returns the labels of a series for each error and warning. Findings that have the same cause share a series.
fn series_of<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Labels> {
    let mut causes: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for finding in findings.filter(|finding| finding.severity != Severity::Info) {
        let of_code = causes
            .entry((finding.severity, finding.rule.code))
            .or_default();
        of_code.insert((finding.class, finding.steady_cause()));
    }
    let mut series = Vec::new();
    for ((severity, code), of_code) in causes {
        for (class, cause) in of_code.into_iter().take(MAX_CAUSES_OF_CODE) {
            series.push(vec![
                ("code", code.into()),
                ("severity", severity.to_string()),
                (
                    "class",
                    class.map(|class| class.to_string()).unwrap_or_default(),
                ),
                ("cause", cause),
            ]);
        }
    }
    series
}

/// Returns a sample for each finding that counts towards no group's health. `hook` keeps two hooks' series apart.
pub fn cluster_samples<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    hook: Option<&str>,
) -> Vec<Sample> {
    let mut samples = Vec::new();
    for series in series_of(findings.filter(|finding| finding.concerns.groups().is_empty())) {
        let labels = Vec::from_iter(hook.map(|source| ("source", source.into())));
        let sample = Sample {
            gauge: CLUSTER_FINDING,
            value: 1,
            labels,
        };
        samples.push(sample.with_labels(series));
    }
    samples
}

pub fn samples<'a>(report: &Report, findings: impl Iterator<Item = &'a Finding>) -> Vec<Sample> {
    let Report { group, status } = report;
    let mut samples = Vec::new();
    for &count in Count::VARIANTS {
        let is_size = matches!(count, Count::Desired | Count::Min | Count::Max);
        let is_stated = is_size && group.size.is_some_and(|size| size.is_stated);
        if let Some(value) = status.count(count)
            && (!group.is_skipped() || is_stated)
        {
            samples.push(Sample::of_group(report, gauge_of(count), value));
        }
    }
    if !group.is_skipped() {
        for condition in status
            .conditions
            .iter()
            .flatten()
            .filter(|condition| condition.is_ours() && condition.holds().is_some())
        {
            let sample = Sample::of_group(report, CONDITION, condition.is_true().into());
            samples.push(sample.with_label("type", &condition.r#type));
        }
        let mut failures_by_class = BTreeMap::new();
        for failure in &group.failures {
            *failures_by_class.entry(failure.class()).or_default() += 1;
        }
        for (class, failures) in failures_by_class {
            samples.push(Sample::of_group(report, FAILURES, failures).with_label("class", class));
        }
    }
    for series in series_of(findings) {
        samples.push(Sample::of_group(report, FINDING, 1).with_labels(series));
    }
    if !group.is_skipped() {
        for field in stored_differences(report) {
            samples.push(Sample::of_group(report, STORED_DIFFERS, 1).with_label("field", field));
        }
    }
    samples.push(Sample::of_group(report, SKIPPED, group.is_skipped().into()));
    samples
}
