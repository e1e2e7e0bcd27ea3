//! The judgement of a drain as it is printed.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::TimeSource;
use super::commands::Kubectl;
use super::selection::Named;
use crate::drain::{Code, Judge, Judgement, Remark, Verdict};
use crate::failure::redact;
use crate::model::{Access, DisruptionBudget, Pod};
use crate::pipeline::Assessment;
use crate::text::counted;
use crate::time::{self, Time};

/// What `can-drain` prints.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DrainAnswer<'a> {
    #[serde(rename = "time", serialize_with = "time::serialize_known")]
    pub now: Time,
    pub time_source: TimeSource,
    #[serde(skip)]
    pub cluster: Option<&'a str>,
    #[serde(flatten)]
    pub drain: DrainView<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DrainView<'a> {
    pub verdict: Verdict,
    pub summary: String,
    pub nodes: Vec<NodeVerdict<'a>>,
    pub blockers: Vec<RemarkView<'a>>,
    pub cautions: Vec<RemarkView<'a>>,
    /// Why there is no certain answer. Each entry also says what to do about that.
    pub unknown: Vec<String>,
    pub not_evaluated: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct NodeVerdict<'a> {
    pub name: &'a str,
    pub group: &'a str,
    pub verdict: Verdict,
}

#[derive(Serialize)]
pub struct RemarkView<'a> {
    pub code: Code,
    pub node: &'a str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

/// How several nodes are drained.
#[derive(Clone, Copy, PartialEq, strum::Display)]
pub(super) enum Manner {
    #[strum(to_string = "together")]
    Together,
    #[strum(to_string = "one at a time")]
    OneAtATime,
}

impl<'a> DrainAnswer<'a> {
    pub fn new(
        assessment: &'a Assessment<'a>,
        named: &Named<'a>,
        time_source: TimeSource,
        own_access: &Access,
    ) -> Result<Self> {
        for (_, member) in &named.members {
            ensure!(
                member.node.is_some(),
                "the machine {} has no Node, so there is nothing to drain",
                member.name()
            );
        }
        let (snapshot, judge) = (assessment.snapshot, assessment.judge());
        let judgement = judge.judge(&named.groups, &named.members);
        let manner = if named.groups.is_empty() {
            Manner::Together
        } else {
            Manner::OneAtATime
        };
        Ok(Self {
            now: assessment.now,
            time_source,
            cluster: snapshot.context(),
            drain: DrainView::new(
                &judge,
                judgement,
                manner,
                &Kubectl::for_snapshot(snapshot, own_access),
            ),
        })
    }
}

impl<'a> DrainView<'a> {
    pub(super) fn new(
        judge: &Judge<'a>,
        judgement: Judgement<'a>,
        manner: Manner,
        kubectl: &Kubectl,
    ) -> Self {
        let views = |remarks: &[Remark<'a>]| {
            remarks
                .iter()
                .map(|remark| RemarkView::new(remark, kubectl))
                .collect()
        };
        let reports = judge.hosts.reports;
        let node = |&(group, name, verdict): &(usize, &'a str, Verdict)| NodeVerdict {
            name,
            group: &reports[group].group.name,
            verdict,
        };
        let of_namespace = |namespace| {
            format!(
                "All the Pods in the input are in the namespace {namespace}. The answer holds only if they were listed with -A."
            )
        };
        Self {
            verdict: judgement.verdict(),
            summary: summary(&judgement, manner),
            nodes: judgement.nodes.iter().map(node).collect(),
            blockers: views(&judgement.blockers),
            cautions: views(&judgement.cautions),
            unknown: judgement
                .lacks
                .iter()
                .map(|lack| redact(&format!("{}. {}", lack.what, lack.remedy)).into_owned())
                .collect(),
            not_evaluated: judgement
                .unevaluated
                .iter()
                .map(ToString::to_string)
                .collect(),
            notes: Vec::from_iter(
                judge
                    .hosts
                    .listing
                    .only_namespace()
                    .filter(|_| judgement.verdict() == Verdict::Yes)
                    .map(of_namespace),
            ),
        }
    }

    /// Returns each remedy once, with the first blocker that has it.
    pub fn remedies(&self) -> Vec<&RemarkView<'a>> {
        let mut first: Vec<&RemarkView> = Vec::new();
        for blocker in &self.blockers {
            if first.iter().all(|earlier| earlier.remedy != blocker.remedy) {
                first.push(blocker);
            }
        }
        first
    }

    pub fn cautions_by_code(&self) -> BTreeMap<Code, Vec<&RemarkView<'a>>> {
        let mut by_code: BTreeMap<Code, Vec<&RemarkView>> = BTreeMap::new();
        for caution in &self.cautions {
            by_code.entry(caution.code).or_default().push(caution);
        }
        by_code
    }
}

fn summary(judgement: &Judgement, manner: Manner) -> String {
    let total = judgement.nodes.len();
    let count = |wanted| {
        judgement
            .nodes
            .iter()
            .filter(|&&(_, _, verdict)| verdict == wanted)
            .count()
    };
    let subject = match judgement.nodes[..] {
        [(_, name, _)] => name.to_owned(),
        _ => format!("the {}", counted(total, "node")),
    };
    match (judgement.verdict(), total) {
        (Verdict::Yes, 0) => "Yes: there is no node to drain.".into(),
        (Verdict::Yes, 1) => format!("Yes: {subject} can be drained now."),
        (Verdict::Yes, _) => format!("Yes: {subject} can be drained now, {manner}."),
        (Verdict::No, 1) => format!("No: {subject} cannot be drained now."),
        (Verdict::No, _) if manner == Manner::Together => {
            format!("No: {subject} cannot be drained together now.")
        }
        (Verdict::No, _) => format!(
            "No: {} of {total} nodes cannot be drained now.",
            count(Verdict::No)
        ),
        (Verdict::Unknown, 0) => "Unknown: the input does not show the nodes.".into(),
        (Verdict::Unknown, _) => {
            format!("Unknown: we cannot determine whether {subject} can be drained.")
        }
    }
}

impl<'a> RemarkView<'a> {
    fn new(remark: &Remark<'a>, kubectl: &Kubectl) -> Self {
        Self {
            code: remark.code,
            node: remark.node,
            message: redact(&remark.message).into_owned(),
            pod: remark.pod.map(Pod::full_name),
            budget: remark.budget.map(DisruptionBudget::full_name),
            remedy: remark.remedy,
            command: remark
                .command
                .as_ref()
                .and_then(|command| kubectl.to_shell(command)),
        }
    }
}
