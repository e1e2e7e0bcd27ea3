//! The pipeline's result: every group with its status, and every finding with the groups that it concerns.

use serde::Serialize;

use super::unexamined::Unexamined;
use super::{accept, named};
use crate::apis::kubernetes::NODE;
use crate::drain::{Judge, Subject};
use crate::model::{AcceptList, Concern, ConditionType, Finding, InputError, Severity, Snapshot};
use crate::rules;
use crate::scheduling::Hosts;
use crate::sources::{self, Source};
use crate::status::metrics::{self, IfSkipped, Sample};
use crate::status::{Report, finding_metrics};
use crate::time::Time;

pub struct Assessment<'a> {
    pub snapshot: &'a Snapshot,
    pub now: Time,
    /// Sorted by name. A group's position here is how a finding refers to it.
    pub reports: Vec<Report<'a>>,
    pub input_errors: Vec<InputError>,
    pub unexamined: Unexamined,
    /// The findings about several groups or none come first. Each group's own follow, worst first.
    findings: Vec<Finding>,
    /// For each group, the positions in `findings` of all that concern it.
    findings_by_group: Vec<Vec<usize>>,
}

/// The variants are ordered from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Error,
    Warning,
    Unknown,
    /// The group has errors or warnings, and all of them are accepted.
    Accepted,
    Healthy,
}

impl<'a> Assessment<'a> {
    pub(super) fn new(
        snapshot: &'a Snapshot,
        sources: &[&dyn Source],
        reports: Vec<Report<'a>>,
        findings: Vec<Finding>,
        input_errors: Vec<InputError>,
        now: Time,
    ) -> Self {
        let mut findings_by_group = vec![Vec::new(); reports.len()];
        for (position, finding) in findings.iter().enumerate() {
            for &group in finding.concerns.groups() {
                findings_by_group[group].push(position);
            }
        }
        Self {
            snapshot,
            now,
            unexamined: Unexamined::of(snapshot, sources, &reports),
            reports,
            input_errors,
            findings,
            findings_by_group,
        }
    }

    /// Marks the findings that are accepted by an entry of the list, or by the maintenance of their Nodes.
    pub fn with_accepted(mut self, list: &AcceptList) -> Self {
        let entries = accept::resolve(list, self.snapshot, &self.reports);
        accept::mark(&mut self.findings, &entries, self.snapshot, self.now);
        self
    }

    pub fn judge(&self) -> Judge<'_> {
        Judge::new(Hosts::of(self.snapshot, &self.reports, self.now))
    }

    /// Returns the nodes that a suggested command would disrupt, and whose drain the input is not enough to judge.
    pub fn unjudged_nodes(&self) -> impl Iterator<Item = &str> {
        let commands = self
            .findings
            .iter()
            .filter_map(|finding| finding.command.as_ref());
        commands.filter_map(|command| Some(command.disruption.as_ref()?.node.as_str()))
    }

    /// Returns the members whose Node has this name, or else those whose machine has it.
    pub fn members_called(&self, name: &str) -> Vec<Subject<'_>> {
        // This is how `kubectl get nodes -o name` prints a Node.
        let name = name.strip_prefix("node/").unwrap_or(name);
        let (mut by_node, mut by_machine) = (Vec::new(), Vec::new());
        for (position, report) in self.reports.iter().enumerate() {
            for member in &report.group.members {
                if member.node.is_some_and(|node| node.name() == name) {
                    by_node.push((position, member));
                } else if member
                    .machine
                    .as_ref()
                    .is_some_and(|machine| machine.name == name)
                {
                    by_machine.push((position, member));
                }
            }
        }
        if by_node.is_empty() {
            by_machine
        } else {
            by_node
        }
    }

    /// Returns every finding that concerns the group, including those that it shares with other groups.
    pub fn findings_of(&self, group: usize) -> impl Iterator<Item = &Finding> + Clone {
        self.findings_by_group[group]
            .iter()
            .map(|&position| &self.findings[position])
    }

    /// Returns the findings that are not one group's own.
    pub fn cluster_findings(&self) -> impl Iterator<Item = &Finding> + Clone {
        self.findings
            .iter()
            .take_while(|finding| !matches!(finding.concerns, Concern::Group(_)))
    }

    /// Returns the series of one group, with those of its findings.
    pub fn samples_of(&self, group: usize, if_skipped: IfSkipped) -> Vec<Sample> {
        let report = &self.reports[group];
        let mut samples = metrics::samples(report, if_skipped);
        samples.extend(finding_metrics::of_group(
            report,
            group,
            self.findings_of(group),
        ));
        samples
    }

    pub fn health_of(&self, group: usize) -> Health {
        let Report { group: own, status } = &self.reports[group];
        let (accepted, open): (Vec<&Finding>, Vec<&Finding>) = self
            .findings_of(group)
            .partition(|finding| finding.acceptance_for(Some(group)).is_some());
        let is_about_input = |finding: &&Finding| *finding.rule == rules::INPUT_INCOMPLETE;
        // Missing input says nothing about the group itself, so it makes the group unknown and not unhealthy.
        let findings = open.into_iter().filter(|finding| !is_about_input(finding));
        match findings.map(|finding| finding.severity).min() {
            Some(Severity::Error) => Health::Error,
            Some(Severity::Warning) => Health::Warning,
            _ if accepted.iter().any(is_about_input) => Health::Accepted,
            _ if own.is_skipped() || status.holds(&ConditionType::Ready).is_none() => {
                Health::Unknown
            }
            _ if !accepted.is_empty() => Health::Accepted,
            Some(Severity::Info) | None => Health::Healthy,
        }
    }

    /// Returns true if the input would show this source's groups, so that a group which it lacks is really gone.
    pub fn shows_groups_of(&self, source: &str) -> bool {
        let group_kind = sources::by_name(source).and_then(|source| source.inputs().group_kind);
        self.input_errors.is_empty()
            && self
                .snapshot
                .coverage
                .is_listed(group_kind.unwrap_or(&NODE))
    }

    /// Returns the positions of the groups that are shown with this name. If there are none, other names count too.
    pub fn groups_called(&self, name: &str) -> Vec<usize> {
        named::groups_called(&self.reports, name, |group| &group.name)
    }
}
