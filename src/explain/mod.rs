//! An assessment as `explain` presents it. This module selects and arranges, and has no rule of its own.
//! `-o json` prints these structs, and the terminal and Markdown views draw them.

mod commands;
mod finding_view;
mod group_view;
mod history;
mod rule_view;
mod selection;

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::Serialize;

pub use finding_view::FindingView;
pub use group_view::{GroupView, MachineView};
pub use rule_view::RuleView;
pub use selection::Selection;

use crate::failure::Cause;
use crate::model::{Access, Concern, Gap, Severity};
use crate::pipeline::Assessment;
use crate::{rules, time};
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
    pub time: String,
    pub time_source: TimeSource,
    /// Sorted by name.
    pub groups: Vec<GroupView<'a>>,
    /// The findings that are not one group's own.
    pub findings: Vec<FindingView<'a>>,
    /// The evidence that the input lacks.
    pub not_examined: Vec<String>,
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
        let kubectl = Rc::new(match assessment.snapshot.clusters.first() {
            Some(cluster) => Kubectl::of(cluster, own_access),
            None => Kubectl::plain(),
        });
        let mut findings = Vec::new();
        let mut shared_causes: BTreeSet<&Cause> = BTreeSet::new();
        for finding in assessment
            .cluster_findings()
            .filter(|finding| selection.has_finding(finding))
        {
            let mut view = FindingView::new(finding, &kubectl);
            let positions = finding.concerns.groups().iter();
            view.groups = positions
                .map(|&position| assessment.reports[position].group.name.as_str())
                .collect();
            findings.push(view);
            shared_causes.extend(finding.cause.as_deref());
        }

        let mut groups = Vec::new();
        for (position, report) in assessment.reports.iter().enumerate() {
            if !selection.has_group(position) {
                continue;
            }
            let mut group = GroupView::new(report, assessment.health_of(position), assessment.now);
            for finding in assessment.findings_of(position) {
                let mut view = FindingView::new(finding, &kubectl);
                if let Concern::Group(_) = finding.concerns {
                    view.is_reported_above = finding
                        .cause
                        .as_deref()
                        .is_some_and(|cause| shared_causes.contains(cause));
                    group.findings.push(view);
                } else {
                    group.shared_findings.push(view);
                }
            }
            if let Selection::Named(_) = selection {
                group.history =
                    history::of_group(assessment.snapshot, &report.group, assessment.now);
            }
            group.findings.shrink_to_fit();
            groups.push(group);
        }
        Self {
            time: time::format(assessment.now),
            time_source,
            groups,
            findings,
            not_examined: not_examined(assessment),
        }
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
            .any(|finding| *finding.rule == rules::INPUT_INCOMPLETE);
        if self.groups.is_empty() || may_lack_groups {
            return false;
        }
        let of_groups = self.groups.iter().flat_map(|group| &group.findings);
        of_groups
            .chain(&self.findings)
            .all(|finding| finding.severity > fail_on)
            && self.groups.iter().all(GroupView::knows_its_conditions)
    }

    pub fn note_on_evidence(&self) -> Option<String> {
        (!self.not_examined.is_empty()).then(|| {
            format!(
                "Not examined, because the input lacks them: {}.",
                self.not_examined.join(", ")
            )
        })
    }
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
    entries
}
