//! What differs between looks at a cluster. Ages and heartbeats are no part of a look's state.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use strum::VariantArray;

use crate::explain::{Explanation, GroupView};
use crate::model::{Code, Count, Severity};
use crate::pipeline::Assessment;
use crate::time::{self, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Part {
    Group,
    Finding,
    Condition,
    Count,
    Machine,
    Node,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub time: String,
    pub group: String,
    pub part: Part,
    pub name: String,
    /// None for something that has come, and for something that has gone.
    pub from: Option<String>,
    pub to: Option<String>,
    /// In a sentence.
    pub text: String,
    /// For a finding that has ended: from the first look that had it to this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lasted_seconds: Option<i64>,
}

#[derive(Clone)]
struct Fact {
    value: String,
    /// A finding's own words, which have ages in them, or a Node's uid.
    note: String,
    first_seen: Time,
}

const UNKNOWN: &str = "unknown";

type Facts = BTreeMap<(Part, String), Fact>;

struct GroupState {
    source: &'static str,
    facts: Facts,
    /// The last look could not see it.
    is_hidden: bool,
}

/// The state of every group as of the last look.
#[derive(Default)]
pub struct Timeline {
    groups: BTreeMap<String, GroupState>,
}

impl Timeline {
    /// Takes a look in, and returns how it differs from the last one.
    pub fn advance(&mut self, assessment: &Assessment, look: &Explanation) -> Vec<Change> {
        let now = assessment.now;
        let mut changes = Vec::new();
        let mut earlier = std::mem::take(&mut self.groups);
        for group in &look.groups {
            let name = group.long_name;
            let mut facts = facts_of(group, now);
            if let Some(before) = earlier.remove(name) {
                if before.is_hidden {
                    changes.push(group_change(name, Some(UNKNOWN), Some(&group.state()), now));
                }
                carry_over(&before.facts, &mut facts, group, assessment);
                changes.extend(differences(name, &before.facts, &facts, now));
            } else {
                changes.push(group_change(name, None, Some(&group.state()), now));
                let mut findings = facts.clone();
                findings.retain(|(part, _), _| *part == Part::Finding);
                changes.extend(differences(name, &Facts::new(), &findings, now));
            }
            self.groups.insert(
                name.into(),
                GroupState {
                    source: group.source,
                    facts,
                    is_hidden: false,
                },
            );
        }

        for (name, state) in earlier {
            // A group that the look could not see has not gone.
            if assessment.shows_groups_of(state.source) {
                changes.push(group_change(&name, Some("present"), None, now));
                continue;
            }
            if !state.is_hidden {
                changes.push(group_change(&name, Some("present"), Some(UNKNOWN), now));
            }
            self.groups.insert(
                name,
                GroupState {
                    is_hidden: true,
                    ..state
                },
            );
        }
        changes
    }

    /// Each finding that has not ended, as its group, its name and when it was first seen.
    pub fn open_findings(&self) -> Vec<(&str, &str, Time)> {
        let mut open = Vec::new();
        for (group, GroupState { facts, .. }) in &self.groups {
            let findings = facts.iter().filter(|((part, _), _)| *part == Part::Finding);
            open.extend(
                findings.map(|((_, name), fact)| (group.as_str(), name.as_str(), fact.first_seen)),
            );
        }
        open
    }
}

fn facts_of(group: &GroupView, now: Time) -> Facts {
    let mut facts = Facts::new();
    let mut add = |part, name: &str, value: String, note: String| {
        facts.entry((part, name.to_owned())).or_insert(Fact {
            value,
            note,
            first_seen: now,
        });
    };
    for &count in Count::VARIANTS {
        add(
            Part::Count,
            count.into(),
            group
                .status
                .count(count)
                .map_or("unknown".into(), |value| value.to_string()),
            String::new(),
        );
    }
    for condition in group.status.conditions.iter().flatten() {
        let status = condition
            .status
            .as_ref()
            .map_or("unknown".into(), ToString::to_string);
        add(
            Part::Condition,
            &condition.r#type.to_string(),
            status,
            String::new(),
        );
    }
    for node in group.nodes.iter().flatten() {
        let mut state = match node.ready {
            Some(true) => "Ready",
            Some(false) => "NotReady",
            None => "unknown",
        }
        .to_owned();
        if node.cordoned == Some(true) {
            state += ", cordoned";
        }
        add(Part::Node, node.name, state, node.uid.into());
    }
    for instance in group.instances.iter().flatten() {
        add(
            Part::Machine,
            instance.name,
            instance.state.to_string(),
            String::new(),
        );
    }
    for finding in group
        .findings
        .iter()
        .chain(&group.shared_findings)
        .filter(|finding| finding.severity != Severity::Info)
    {
        let name = finding.class.map_or(finding.code.name().into(), |class| {
            format!("{} ({class})", finding.code.name())
        });
        let note = finding
            .details
            .first()
            .map_or(finding.message.to_string(), |detail| {
                format!("{}: {detail}", finding.message)
            });
        add(Part::Finding, &name, finding.severity.to_string(), note);
    }
    facts
}

/// What a look cannot tell stays as it was, and a finding keeps its start.
fn carry_over(before: &Facts, facts: &mut Facts, group: &GroupView, assessment: &Assessment) {
    let lacks_pods = assessment.unexamined.has(&crate::apis::kubernetes::POD);
    for (key, fact) in before {
        let is_unknown = match key.0 {
            Part::Node => group.nodes.is_none(),
            Part::Machine => group.instances.is_none(),
            Part::Finding => group.skipped || lacks_pods && key.1 == Code::PodsPending.name(),
            Part::Group | Part::Condition | Part::Count => false,
        };
        match facts.get_mut(key) {
            Some(current) => current.first_seen = fact.first_seen,
            None if is_unknown => _ = facts.insert(key.clone(), fact.clone()),
            None => {}
        }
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
                format!("{name} ended after {}", time::age(old.first_seen, now))
            }
            (Part::Count | Part::Condition | Part::Finding, Some(old), Some(new)) => {
                format!("{name}: {} → {}", old.value, new.value)
            }
            (_, Some(old), Some(new)) => format!("{part} {name}: {} → {}", old.value, new.value),
            (_, None, Some(new)) => format!("{part} {name} came: {}", new.value),
            (_, Some(_), None) => format!("{part} {name} went"),
        };
        let ended_finding = if *part == Part::Finding && new.is_none() {
            old
        } else {
            None
        };
        changes.push(Change {
            time: time::format(now),
            group: group.into(),
            part: *part,
            name: name.clone(),
            from: old.map(|fact| fact.value.clone()),
            to: new.map(|fact| fact.value.clone()),
            text,
            lasted_seconds: ended_finding.map(|fact| (now - fact.first_seen).num_seconds()),
        });
    }
    changes
}

fn group_change(name: &str, from: Option<&str>, to: Option<&str>, now: Time) -> Change {
    let text = match to {
        None => "the group went".into(),
        Some(UNKNOWN) => "the input no longer shows the group".into(),
        Some(state) => format!("the group is here: {state}"),
    };
    Change {
        time: time::format(now),
        group: name.into(),
        part: Part::Group,
        name: name.into(),
        from: from.map(String::from),
        to: to.map(String::from),
        text,
        lasted_seconds: None,
    }
}
