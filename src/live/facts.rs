//! What a timeline remembers of a group: named values that can be compared. Ages and heartbeats are left out,
//! because they change all the time.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::VariantArray;

use crate::explain::{FindingView, GroupView};
use crate::model::{Count, Kind, Severity};
use crate::pipeline::Assessment;
use crate::text::counted;
use crate::time::Time;

pub const UNKNOWN: &str = "unknown";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Part {
    /// A time for which changes may be missing.
    Gap,
    Group,
    Finding,
    Failure,
    Condition,
    Count,
    Machine,
    Node,
    /// The step of an update that a node is at.
    Stage,
}

#[derive(Clone)]
pub struct Fact {
    pub value: String,
    /// A finding's message, a failure's text or a Node's uid. A message has ages in it, so it is shown but never compared.
    pub note: String,
    pub first_seen: Time,
    /// Set for a finding that the first snapshot already had: the latest time at which it can have begun.
    pub began_by: Option<Time>,
    /// The kinds of evidence that a finding's rule reads, and that the snapshot had.
    evidence: Vec<&'static Kind>,
}

impl Fact {
    pub fn start(&self) -> Time {
        self.began_by.unwrap_or(self.first_seen)
    }
}

pub type Facts = BTreeMap<(Part, String), Fact>;

/// `is_first` is whether there is no earlier snapshot.
pub fn of_group(group: &GroupView, assessment: &Assessment, is_first: bool) -> Facts {
    let mut facts = of_findings(
        group.findings.iter().chain(&group.shared_findings),
        assessment,
        is_first,
    );
    let mut add = |part, name: &str, value: String, note: &str| {
        let fact = Fact {
            value,
            note: note.into(),
            first_seen: assessment.now,
            began_by: None,
            evidence: Vec::new(),
        };
        facts.entry((part, name.to_owned())).or_insert(fact);
    };
    for &count in Count::VARIANTS {
        add(
            Part::Count,
            count.into(),
            or_unknown(group.status.count(count)),
            "",
        );
    }
    for condition in group.status.conditions.iter().flatten() {
        add(
            Part::Condition,
            &condition.r#type.to_string(),
            or_unknown(condition.status.as_ref()),
            "",
        );
    }
    for node in group.nodes.iter().flatten() {
        let mut state = or_unknown(
            node.ready
                .map(|is_ready| if is_ready { "Ready" } else { "NotReady" }),
        );
        if node.cordoned == Some(true) {
            state += ", cordoned";
        }
        add(Part::Node, node.name, state, node.uid);
        if let Some(stage) = node.stage.filter(|_| node.is_updating) {
            add(Part::Stage, node.name, stage.into(), "");
        }
    }
    for failure in group.failures.iter().flatten() {
        let name = format!("{}: {}", failure.class, failure.cause.pattern);
        add(
            Part::Failure,
            &name,
            counted(failure.count, "machine"),
            failure.message,
        );
    }
    for machine in group.instances.iter().flatten() {
        add(Part::Machine, machine.name, machine.state.to_string(), "");
    }
    facts
}

/// Keeps the errors and warnings. If several have one name, the worst stands for them.
pub fn of_findings<'a>(
    findings: impl Iterator<Item = &'a FindingView<'a>>,
    assessment: &Assessment,
    is_first: bool,
) -> Facts {
    let mut serious: Vec<&FindingView> = findings
        .filter(|finding| finding.severity != Severity::Info)
        .collect();
    serious.sort_by_key(|finding| (!finding.is_open(), finding.severity));
    let mut facts = Facts::new();
    for finding in serious {
        let name = match finding.class {
            Some(class) => format!("{} ({class})", finding.rule.code),
            None => finding.rule.code.into(),
        };
        let mut evidence = finding.rule.needs.to_vec();
        evidence.retain(|kind| !assessment.unexamined.has(kind));
        let fact = Fact {
            value: finding.label().into(),
            note: match finding.acceptance() {
                Some(acceptance) => format!("{}. {acceptance}", finding.message()),
                None => quote(finding),
            },
            first_seen: assessment.now,
            began_by: is_first.then(|| {
                finding
                    .since
                    .map_or(assessment.now, |since| since.min(assessment.now))
            }),
            evidence,
        };
        facts.entry((Part::Finding, name)).or_insert(fact);
    }
    facts
}

/// Returns the finding's message with its first detail, which is usually in the cluster's own words.
pub fn quote(finding: &FindingView) -> String {
    match finding.details().first() {
        Some(detail) => format!("{}: {detail}", finding.message()),
        None => finding.message().into_owned(),
    }
}

/// Keeps every earlier fact that the new snapshot cannot confirm or deny, and the start of every fact that lasts.
/// `group` is None for the findings that belong to no group.
pub fn carry_over(
    before: &Facts,
    facts: &mut Facts,
    group: Option<&GroupView>,
    assessment: &Assessment,
) {
    for (key, fact) in before {
        let lacks_evidence = fact
            .evidence
            .iter()
            .any(|kind| assessment.unexamined.has(kind));
        let is_unknown = match key.0 {
            Part::Node | Part::Stage => {
                group.is_some_and(|group| group.nodes.is_none() || group.status.nodes.is_none())
            }
            Part::Machine => group.is_some_and(|group| group.instances.is_none()),
            Part::Failure => group.is_some_and(|group| group.failures.is_none() || group.skipped),
            Part::Finding => lacks_evidence || group.is_some_and(|group| group.skipped),
            Part::Condition => group.is_some_and(|group| group.skipped),
            Part::Gap | Part::Group | Part::Count => false,
        };
        match facts.get_mut(key) {
            Some(current) => {
                (current.first_seen, current.began_by) = (fact.first_seen, fact.began_by)
            }
            None if is_unknown => _ = facts.insert(key.clone(), fact.clone()),
            None => {}
        }
    }
}

fn or_unknown(value: Option<impl ToString>) -> String {
    value.map_or(UNKNOWN.into(), |value| value.to_string())
}
