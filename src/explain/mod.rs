//! An assessment as `explain` presents it. This module selects and arranges, and has no rule of its own.
//! `-o json` prints these structs, and the terminal and Markdown views draw them.

mod commands;
mod drain_view;
mod finding_view;
mod group_view;
mod history;
mod node_answer;
mod pod_answer;
mod rule_view;
mod selection;

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::Serialize;

pub use drain_view::{DrainAnswer, DrainView, RemarkView};
pub use finding_view::FindingView;
pub use group_view::{GroupView, MachineView};
pub use node_answer::NodeAnswer;
pub use pod_answer::{PodAnswer, PodName};
pub use rule_view::RuleView;
pub use selection::{Named, Selection};

use crate::failure::Cause;
use crate::model::{Access, Concern, Gap, Severity};
use crate::pipeline::Assessment;
use crate::rules;
use crate::rules::rollout_pace::Rollout;
use crate::text::{counted, non_empty};
use crate::time::{self, Time};
use commands::Kubectl;

/// Where the time of an explanation comes from.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeSource {
    Flag,
    Collected,
    Heartbeat,
    System,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation<'a> {
    #[serde(rename = "time", serialize_with = "time::serialize_known")]
    pub now: Time,
    pub time_source: TimeSource,
    /// The context that the snapshot was collected from.
    #[serde(skip)]
    pub cluster: Option<&'a str>,
    /// The nodes that `-g` names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeAnswer<'a>>,
    /// Sorted by name.
    pub groups: Vec<GroupView<'a>>,
    /// The findings that are not one group's own.
    pub findings: Vec<FindingView<'a>>,
    /// The evidence that the input lacks.
    pub not_examined: Vec<String>,
    /// The entries at the end of `not_examined` that were not read for another reason than that the input lacks them.
    #[serde(skip)]
    omissions: usize,
    /// How many errors and warnings belong to no group, and are left out because groups are selected.
    #[serde(skip)]
    unselected_problems: usize,
}

/// One of several clusters.
#[derive(Serialize)]
pub struct ClusterExplanation<'a> {
    pub name: String,
    /// Why the cluster has no explanation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub explanation: Option<Explanation<'a>>,
}

impl<'a> Explanation<'a> {
    /// `own_access` is how this process would reach a cluster. Suggested commands trust that client and its flags.
    pub fn new(
        assessment: &'a Assessment<'a>,
        selection: &Selection,
        time_source: TimeSource,
        own_access: &Access,
    ) -> Self {
        let kubectl = Rc::new(Kubectl::for_snapshot(assessment.snapshot, own_access));
        let mut findings = Vec::new();
        let mut shared_causes: BTreeSet<&Cause> = BTreeSet::new();
        let mut unselected_problems = 0;
        for finding in assessment.cluster_findings() {
            if !selection.has_finding(finding) {
                if finding.concerns == Concern::NoGroup
                    && finding.severity != Severity::Info
                    && finding.accepted.is_empty()
                {
                    unselected_problems += 1;
                }
                continue;
            }
            let mut view = FindingView::new(finding, &kubectl)
                .accepted_by(selection.acceptance_of(finding), assessment.now);
            let positions = finding.concerns.groups().iter();
            view.groups = positions
                .map(|&position| assessment.reports[position].group.name.as_str())
                .collect();
            shared_causes.extend(finding.cause.as_deref().filter(|_| view.accepted.is_none()));
            findings.push(view);
        }
        findings.sort_by_key(order_of);

        let mut groups = Vec::new();
        for (position, report) in assessment.reports.iter().enumerate() {
            if !selection.has_group(position) {
                continue;
            }
            let mut group = GroupView::new(report, assessment.health_of(position), assessment.now);
            for finding in assessment.findings_of(position) {
                let mut view = FindingView::new(finding, &kubectl)
                    .accepted_by(finding.acceptance_for(Some(position)), assessment.now);
                if let Concern::Group(_) = finding.concerns {
                    view.is_reported_above = view.accepted.is_none()
                        && finding
                            .cause
                            .as_deref()
                            .is_some_and(|cause| shared_causes.contains(cause));
                    group.findings.push(view);
                } else {
                    group.shared_findings.push(view);
                }
            }
            group.rollout =
                Rollout::of(report, assessment.findings_of(position), assessment.now).map(Box::new);
            if let Selection::Named(_) = selection {
                group.history =
                    history::of_group(assessment.snapshot, &report.group, assessment.now);
            }
            group.findings.sort_by_key(order_of);
            group.findings.shrink_to_fit();
            groups.push(group);
        }
        Self {
            unselected_problems,
            now: assessment.now,
            cluster: assessment.snapshot.context(),
            time_source,
            nodes: Vec::new(),
            groups,
            findings,
            not_examined: not_examined(assessment),
            omissions: assessment.snapshot.omissions.len(),
        }
    }

    /// Explains what `-g` names, with the answers about its nodes and the headroom of its groups.
    pub fn of_named(
        assessment: &'a Assessment<'a>,
        named: &Named<'a>,
        time_source: TimeSource,
        own_access: &Access,
    ) -> Self {
        let selection = Selection::of_named(named);
        let mut explanation = Self::new(assessment, &selection, time_source, own_access);
        if let Selection::Named(positions) = selection {
            let (judge, kubectl) = (
                assessment.judge(),
                Kubectl::for_snapshot(assessment.snapshot, own_access),
            );
            for (group, position) in explanation.groups.iter_mut().zip(positions) {
                group.headroom = judge.hosts.headroom(position).map(Box::new);
            }
            let answer = |&subject| NodeAnswer::new(assessment, &judge, subject, &kubectl);
            explanation.nodes = named.members.iter().map(answer).collect();
        }
        explanation
    }

    /// Explains one of the collected snapshots that `watch`, `wait` or `diff` follows. A name in `group_names` is ignored
    /// if this snapshot has no such group.
    pub fn of_collected(
        assessment: &'a Assessment<'a>,
        group_names: &[String],
        own_access: &Access,
    ) -> Self {
        let selection = Selection::by_present_names(assessment, group_names);
        Self::new(assessment, &selection, TimeSource::Collected, own_access)
    }

    /// Unknown is not healthy: a check that could not read what it needs must not pass.
    pub fn passes_check(&self, fail_on: Severity) -> bool {
        let may_lack_groups = self
            .findings
            .iter()
            .any(|finding| *finding.rule == rules::INPUT_INCOMPLETE && finding.is_open());
        if self.groups.is_empty() || may_lack_groups {
            return false;
        }
        let of_groups = self.groups.iter().flat_map(|group| &group.findings);
        of_groups
            .chain(&self.findings)
            .all(|finding| finding.severity > fail_on || finding.accepted.is_some())
            && self
                .groups
                .iter()
                .all(|group| group.knows_its_conditions() || group.accepts_missing_input())
    }

    /// Returns the errors and warnings that count towards no group's health, and are not accepted.
    pub fn problems_outside_groups(&self) -> impl Iterator<Item = &FindingView<'a>> + Clone {
        let findings = self.findings.iter();
        findings.filter(|finding| finding.is_open() && finding.groups.is_empty())
    }

    pub fn note_on_evidence(&self) -> Option<String> {
        let (lacking, omitted) = self
            .not_examined
            .split_at(self.not_examined.len() - self.omissions);
        let mut sentences = Vec::new();
        if self.unselected_problems > 0 {
            sentences.push(format!(
                "The cluster has {} of no particular group, which -g leaves out.",
                counted(self.unselected_problems, "problem")
            ));
        }
        if !lacking.is_empty() {
            sentences.push(format!(
                "Not examined, because the input lacks them: {}.",
                lacking.join(", ")
            ));
        }
        if !omitted.is_empty() {
            sentences.push(format!("Not examined: {}.", omitted.join("; ")));
        }
        non_empty(sentences.join(" "))
    }
}

/// The accepted findings come after the open ones, and before the notes.
fn order_of(finding: &FindingView) -> (bool, bool) {
    (
        finding.severity == Severity::Info,
        finding.accepted.is_some(),
    )
}

fn not_examined(assessment: &Assessment) -> Vec<String> {
    let mut entries = Vec::new();
    for source in &assessment.unexamined.forbidden_sources {
        entries.push(format!("{source} groups ({})", Gap::FORBIDDEN_REASON));
    }
    for (kind, gap) in &assessment.unexamined.kinds {
        entries.push(match gap {
            Some(gap) => format!("{} ({gap})", kind.plural),
            None => kind.plural.into(),
        });
    }
    entries.extend(assessment.snapshot.omissions.iter().cloned());
    entries
}
