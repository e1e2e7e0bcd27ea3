//! What has changed from one snapshot of a cluster to the next.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::facts::{self, Facts, Part, UNKNOWN};
use crate::explain::{Explanation, FindingView};
use crate::model::{Count, NO_GROUP, Severity};
use crate::pipeline::Assessment;
use crate::rules::NOT_READY;
use crate::time::{self, Time};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    #[serde(serialize_with = "time::serialize_known")]
    pub time: Time,
    pub group: String,
    pub part: Part,
    pub name: String,
    /// `from` is None for something that has appeared, and `to` is None for something that is gone.
    pub from: Option<String>,
    pub to: Option<String>,
    /// The change in words.
    pub text: String,
    /// For a finding that has ended: the time from its start to this snapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lasted_seconds: Option<i64>,
    /// Whether the finding was already in the first snapshot, and so may have lasted longer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub at_least: bool,
}

/// A finding that has not ended.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenFinding<'a> {
    pub group: &'a str,
    pub name: &'a str,
    #[serde(serialize_with = "time::serialize_known")]
    first_seen: Time,
    #[serde(serialize_with = "time::serialize_known")]
    pub since: Time,
    pub at_least: bool,
}

impl Change {
    pub fn start_of_gap(since: Time) -> Self {
        Self {
            to: Some("stale".into()),
            ..Self::gap(
                since,
                "the cluster cannot be read, so what is known of it is stale".into(),
            )
        }
    }

    pub fn end_of_gap(since: Time, now: Time) -> Self {
        let text = format!(
            "a gap of {} since {} has ended; changes that were undone in that time are missing",
            time::age(since, now),
            time::format(since)
        );
        Self {
            from: Some("stale".into()),
            lasted_seconds: Some((now - since).num_seconds().max(0)),
            ..Self::gap(now, text)
        }
    }

    fn gap(time: Time, text: String) -> Self {
        Self {
            part: Part::Gap,
            name: "data".into(),
            text,
            ..group_change(NO_GROUP, None, None, time)
        }
    }

    /// Whether every rollout has changes like this one.
    pub fn is_part_of_rollouts(&self) -> bool {
        let is_limit = self.part == Part::Count && ["min", "max"].contains(&self.name.as_str());
        !is_limit
            && !matches!(
                self.part,
                Part::Gap | Part::Group | Part::Finding | Part::Failure
            )
    }
}

struct GroupState {
    name: String,
    source: &'static str,
    facts: Facts,
    /// Whether the last snapshot could not show the group.
    is_hidden: bool,
}

/// The state of every group as of the last snapshot, by the group's id.
#[derive(Default)]
pub struct Timeline {
    groups: BTreeMap<String, GroupState>,
    cluster_findings: Facts,
    has_begun: bool,
}

impl Timeline {
    /// Records a snapshot, and returns how it differs from the last one. `explanation` has the selected groups.
    pub fn advance(&mut self, assessment: &Assessment, explanation: &Explanation) -> Vec<Change> {
        let (now, is_first) = (
            assessment.now,
            !std::mem::replace(&mut self.has_begun, true),
        );
        let of_no_group = explanation
            .findings
            .iter()
            .filter(|finding| finding.groups.is_empty());
        let mut cluster_findings = facts::of_findings(of_no_group, assessment, is_first);
        facts::carry_over(
            &self.cluster_findings,
            &mut cluster_findings,
            None,
            assessment,
        );
        let mut changes = differences(NO_GROUP, &self.cluster_findings, &cluster_findings, now);
        self.cluster_findings = cluster_findings;

        let mut earlier = std::mem::take(&mut self.groups);
        for group in &explanation.groups {
            let name = group.long_name;
            let mut facts = facts::of_group(group, assessment, is_first);
            if let Some(before) = earlier.remove(group.id) {
                if before.is_hidden {
                    changes.push(group_change(name, Some(UNKNOWN), Some(&group.state()), now));
                }
                facts::carry_over(&before.facts, &mut facts, Some(group), assessment);
                changes.extend(differences(name, &before.facts, &facts, now));
            } else {
                changes.push(group_change(name, None, Some(&group.state()), now));
                let mut findings = facts.clone();
                findings.retain(|(part, _), _| *part == Part::Finding);
                changes.extend(differences(name, &Facts::new(), &findings, now));
            }
            self.groups.insert(
                group.id.into(),
                GroupState {
                    name: name.into(),
                    source: group.source,
                    facts,
                    is_hidden: false,
                },
            );
        }

        for (id, state) in earlier {
            let name = &state.name;
            // If the snapshot could not show the source's groups, a missing group may still exist.
            if assessment.shows_groups_of(state.source) {
                changes.push(group_change(name, Some("present"), None, now));
                continue;
            }
            if !state.is_hidden {
                changes.push(group_change(name, Some("present"), Some(UNKNOWN), now));
            }
            self.groups.insert(
                id,
                GroupState {
                    is_hidden: true,
                    ..state
                },
            );
        }
        changes
    }

    /// Whether a group has turned NotReady only because its desired size has just been raised. Its controller usually creates
    /// the machines a moment later, and the group is then healthy again.
    pub fn has_group_ahead_of_its_controller(&self, explanation: &Explanation) -> bool {
        explanation.groups.iter().any(|group| {
            let Some(GroupState { facts, .. }) = self.groups.get(group.id) else {
                return false;
            };
            let before = |count: Count| {
                facts
                    .get(&(Part::Count, <&str>::from(count).into()))?
                    .value
                    .parse()
                    .ok()
            };
            let is_not_ready = |finding: &FindingView| {
                *finding.rule == NOT_READY && finding.severity != Severity::Info
            };
            before(Count::Desired).is_some_and(|desired| group.status.desired > Some(desired))
                && group.status.ready >= before(Count::Ready)
                && group.findings.iter().any(is_not_ready)
                && !facts.contains_key(&(Part::Finding, NOT_READY.code.into()))
        })
    }

    pub fn open_findings(&self) -> Vec<OpenFinding<'_>> {
        let mut open = Vec::new();
        let of_groups = self
            .groups
            .values()
            .map(|state| (state.name.as_str(), &state.facts));
        for (group, facts) in [(NO_GROUP, &self.cluster_findings)]
            .into_iter()
            .chain(of_groups)
        {
            let findings = facts.iter().filter(|((part, _), _)| *part == Part::Finding);
            open.extend(findings.map(|((_, name), fact)| OpenFinding {
                group,
                name,
                first_seen: fact.first_seen,
                since: fact.start(),
                at_least: fact.began_by.is_some(),
            }));
        }
        open
    }
}

fn differences(group: &str, before: &Facts, after: &Facts, now: Time) -> Vec<Change> {
    let mut changes = Vec::new();
    for key @ (part, name) in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (before.get(key), after.get(key));
        let text = match (part, old, new) {
            (Part::Node, Some(old), Some(new))
                if old.note != new.note && !old.note.is_empty() && !new.note.is_empty() =>
            {
                format!("{part} {name} was replaced: {}", new.value)
            }
            (_, Some(old), Some(new)) if old.value == new.value => continue,
            (_, None, None) => continue,
            (Part::Finding, None, Some(new)) => format!("{} {name} began: {}", new.value, new.note),
            (Part::Finding, Some(old), None) => {
                let bound = if old.began_by.is_some() {
                    "at least "
                } else {
                    ""
                };
                format!("{name} ended after {bound}{}", time::age(old.start(), now))
            }
            (Part::Failure, None, Some(new)) => format!("{} failed: {}", new.value, new.note),
            (Part::Failure, Some(old), Some(new)) => format!(
                "a failure of {} is now one of {}: {}",
                old.value, new.value, new.note
            ),
            (Part::Failure, Some(old), None) => {
                format!("no machine has this failure any more: {}", old.note)
            }
            (Part::Stage, _, Some(new)) => {
                format!("node {name} is at the update stage {}", new.value)
            }
            (Part::Stage, Some(old), None) => {
                format!("node {name} has left the update stage {}", old.value)
            }
            (Part::Finding, Some(old), Some(new))
                if old.value == FindingView::ACCEPTED || new.value == FindingView::ACCEPTED =>
            {
                format!("{name}: {} → {}: {}", old.value, new.value, new.note)
            }
            (Part::Count | Part::Finding, Some(old), Some(new)) => {
                format!("{name}: {} → {}", old.value, new.value)
            }
            (_, Some(old), Some(new)) => format!("{part} {name}: {} → {}", old.value, new.value),
            (_, None, Some(new)) => format!("{part} {name} appeared: {}", new.value),
            (_, Some(_), None) => format!("{part} {name} disappeared"),
        };
        let ended_finding = if *part == Part::Finding && new.is_none() {
            old
        } else {
            None
        };
        changes.push(Change {
            time: now,
            group: group.into(),
            part: *part,
            name: name.clone(),
            from: old.map(|fact| fact.value.clone()),
            to: new.map(|fact| fact.value.clone()),
            text,
            lasted_seconds: ended_finding.map(|fact| (now - fact.start()).num_seconds()),
            at_least: ended_finding.is_some_and(|fact| fact.began_by.is_some()),
        });
    }
    changes
}

fn group_change(name: &str, from: Option<&str>, to: Option<&str>, now: Time) -> Change {
    let text = match to {
        None => "the group disappeared".into(),
        Some(UNKNOWN) => "the input no longer shows the group".into(),
        Some(state) => format!("the group is present, and its state is {state}"),
    };
    Change {
        time: now,
        group: name.into(),
        part: Part::Group,
        name: name.into(),
        from: from.map(String::from),
        to: to.map(String::from),
        text,
        lasted_seconds: None,
        at_least: false,
    }
}
