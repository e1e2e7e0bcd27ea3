//! The Prometheus gauges that describe a group.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::Report;
use crate::model::{Count, StatusField};
use crate::time::Time;

#[derive(Clone, Copy)]
pub struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
}

#[derive(Clone)]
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

const STORED_DIFFERS: Gauge = Gauge {
    name: "d8_node_group_status_stored_differs",
    help: "1 for each stored count or condition that differs from the computed one.",
};
const LAST_RUN: Gauge = Gauge {
    name: "d8_node_group_status_last_run_timestamp_seconds",
    help: "The Unix time at which the hook last ran, or at which all the data of serve was last current.",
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
    pub fn new(gauge: Gauge, value: i64) -> Self {
        Self {
            gauge,
            value,
            labels: Vec::new(),
        }
    }

    pub fn of_group(report: &Report, gauge: Gauge, value: i64) -> Self {
        Self::new(gauge, value)
            .with_label("node_group", report.group.long_name())
            .with_label("source", report.group.source)
    }

    pub fn with_label(mut self, name: &'static str, value: impl ToString) -> Self {
        self.labels.push((name, value.to_string()));
        self
    }
}

/// This gauge shows that the other series are out of date. An operator keeps serving those of a hook's last run.
pub fn last_run(source: &str, now: Time) -> Sample {
    Sample::new(LAST_RUN, now.timestamp()).with_label("source", source)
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

/// Which series a group has while a part of its input is missing.
#[derive(Clone, Copy, PartialEq)]
pub enum IfSkipped {
    /// The series mirror the group's status, which is not written.
    StatedSizes,
    AllThatIsKnown,
}

pub fn samples(report: &Report, if_skipped: IfSkipped) -> Vec<Sample> {
    let Report { group, status } = report;
    let shows_status = !group.is_skipped() || if_skipped == IfSkipped::AllThatIsKnown;
    let mut samples = Vec::new();
    for &count in Count::VARIANTS {
        let is_size = matches!(count, Count::Desired | Count::Min | Count::Max);
        let is_stated = is_size && group.size.is_some_and(|size| size.is_stated);
        if let Some(value) = status.count(count)
            && (shows_status || is_stated)
        {
            samples.push(Sample::of_group(report, gauge_of(count), value));
        }
    }
    if shows_status {
        for condition in status
            .conditions
            .iter()
            .flatten()
            .filter(|condition| condition.is_ours() && condition.holds().is_some())
        {
            let sample = Sample::of_group(report, CONDITION, condition.is_true().into());
            samples.push(sample.with_label("type", &condition.r#type));
        }
    }
    if shows_status && group.knows(StatusField::Failures) {
        let mut failures_by_class = BTreeMap::new();
        for failure in &group.failures {
            *failures_by_class.entry(failure.class()).or_default() += 1;
        }
        for (class, failures) in failures_by_class {
            samples.push(Sample::of_group(report, FAILURES, failures).with_label("class", class));
        }
    }

    if !group.is_skipped() {
        for field in stored_differences(report) {
            samples.push(Sample::of_group(report, STORED_DIFFERS, 1).with_label("field", field));
        }
    }
    samples.push(Sample::of_group(report, SKIPPED, group.is_skipped().into()));
    samples
}
