//! The gauges of a group.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::Report;
use crate::model::Count;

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
    help: "1 while the group's condition is True.",
};
const FAILURES: Gauge = Gauge {
    name: "d8_node_group_status_machine_failures",
    help: "Failed machines, by the class of the failure.",
};
const SKIPPED: Gauge = Gauge {
    name: "d8_node_group_status_skipped",
    help: "1 while the group's input is incomplete or unreadable.",
};

fn gauge_of(count: Count) -> Gauge {
    let (name, help) = match count {
        Count::Nodes => ("d8_node_group_status_nodes", "Nodes in the group."),
        Count::Ready => (
            "d8_node_group_status_ready",
            "Nodes that are Ready, cordoned or not.",
        ),
        Count::UpToDate => (
            "d8_node_group_status_up_to_date",
            "Nodes that have the group's current configuration.",
        ),
        Count::Instances => (
            "d8_node_group_status_instances",
            "Machines in the group, in any state.",
        ),
        Count::Desired => (
            "d8_node_group_status_desired",
            "Machines that the group should have.",
        ),
        Count::Min => ("d8_node_group_status_min", "The group's minimum size."),
        Count::Max => ("d8_node_group_status_max", "The group's maximum size."),
    };
    Gauge { name, help }
}

impl Sample {
    pub fn of_group(report: &Report, gauge: Gauge, value: i64) -> Self {
        let labels = vec![
            ("node_group", report.group.name.clone()),
            ("source", report.group.source.into()),
        ];
        Self {
            gauge,
            value,
            labels,
        }
    }

    pub fn with_label(mut self, name: &'static str, value: impl ToString) -> Self {
        self.labels.push((name, value.to_string()));
        self
    }
}

pub fn samples(report: &Report) -> Vec<Sample> {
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
        for condition in status.conditions.iter().flatten() {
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
    samples.push(Sample::of_group(report, SKIPPED, group.is_skipped().into()));
    samples
}
