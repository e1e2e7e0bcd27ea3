//! What happened to each group over a series of snapshots: its incidents and its rollouts.

use std::collections::BTreeMap;

use serde::Serialize;

use super::changes::Change;
use super::facts::quote;
use crate::explain::{Explanation, FindingView, GroupView};
use crate::failure::Cause;
use crate::model::{NO_GROUP, Rank, Severity};
use crate::rules;
use crate::time::{self, Time};

const MAX_CAUSES: usize = 3;

/// A time during which a group had an error, a warning or a rollout.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Episode {
    pub group: String,
    #[serde(serialize_with = "time::serialize_known")]
    pub from: Time,
    /// None if the episode had not ended in the last snapshot.
    #[serde(serialize_with = "time::serialize")]
    pub to: Option<Time>,
    /// Whether the episode was under way in the first snapshot, and so may have begun before `from`.
    pub at_least: bool,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Happening {
    Incident(Incident),
    Rollout {
        done: i64,
        total: i64,
        /// Whether the group had no error or warning at any time of the rollout.
        routine: bool,
    },
}

#[derive(Debug, Default, Serialize)]
pub struct Incident {
    /// In the order in which they first appeared.
    pub codes: Vec<&'static str>,
    /// The texts of the machines' failures. If there were none, the finding that is nearest to a cause.
    pub causes: Vec<String>,
    pub worst: Option<WorstPoint>,
    #[serde(skip)]
    failures: Vec<Cause>,
    /// Ranks the finding in `causes`: missing input comes last, a cause before its symptoms, and an error before a warning.
    #[serde(skip)]
    lead: Option<(bool, Rank, Severity)>,
}

/// The first time at which the group lacked the most Ready nodes.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct WorstPoint {
    #[serde(serialize_with = "time::serialize_known")]
    pub time: Time,
    pub ready: i64,
    pub of: i64,
}

#[derive(Default)]
pub struct Summary {
    ended: Vec<Episode>,
    /// The episodes that are under way, by their group's long name.
    incidents: BTreeMap<String, Episode>,
    rollouts: BTreeMap<String, Episode>,
    has_begun: bool,
}

impl Summary {
    /// Anything may have happened in a gap, so a rollout that spans one is not known to be routine.
    pub fn note_gap(&mut self) {
        for episode in self.rollouts.values_mut() {
            if let Happening::Rollout { routine, .. } = &mut episode.what {
                *routine = false;
            }
        }
    }

    /// `open` names the groups that have an error or a warning, even one that is only carried over because a list has failed.
    pub fn advance(&mut self, explanation: &Explanation, open: &[&str]) {
        let (now, is_first) = (
            explanation.now,
            !std::mem::replace(&mut self.has_begun, true),
        );
        self.note_incident(
            NO_GROUP,
            explanation.problems_outside_groups(),
            None,
            now,
            is_first,
        );
        for group in &explanation.groups {
            let findings = group.shared_findings.iter().chain(&group.findings);
            self.note_incident(group.long_name, findings, Some(group), now, is_first);
            self.note_rollout(group, open.contains(&group.long_name), now, is_first);
        }
        for (_, mut episode) in self
            .incidents
            .extract_if(.., |name, _| !open.contains(&name.as_str()))
        {
            episode.to = Some(now);
            self.ended.push(episode);
        }
    }

    fn note_incident<'a>(
        &mut self,
        name: &str,
        findings: impl Iterator<Item = &'a FindingView<'a>>,
        group: Option<&GroupView>,
        now: Time,
        is_first: bool,
    ) {
        let serious: Vec<_> = findings
            .filter(|finding| finding.severity != Severity::Info)
            .collect();
        if serious.is_empty() {
            return;
        }
        let episode = self.incidents.entry(name.into()).or_insert_with(|| {
            let own_starts = serious
                .iter()
                .filter(|_| is_first)
                .filter_map(|finding| finding.since);
            Episode::new(
                name,
                own_starts.fold(now, Time::min),
                is_first,
                Happening::Incident(Incident::default()),
            )
        });
        if let Happening::Incident(incident) = &mut episode.what {
            incident.add(&serious, group, now);
        }
    }

    fn note_rollout(&mut self, group: &GroupView, has_problem: bool, now: Time, is_first: bool) {
        let name = group.long_name;
        if group.rollout.is_some() && !self.rollouts.contains_key(name) {
            let what = Happening::Rollout {
                done: 0,
                total: 0,
                routine: true,
            };
            self.rollouts
                .insert(name.into(), Episode::new(name, now, is_first, what));
        }
        let Some(Episode {
            what:
                Happening::Rollout {
                    done,
                    total,
                    routine,
                },
            ..
        }) = self.rollouts.get_mut(name)
        else {
            return;
        };
        *routine &= !has_problem;
        let status = group.status;
        match (
            &group.rollout,
            status.up_to_date.or(status.nodes).zip(status.nodes),
        ) {
            (Some(rollout), _) => (*done, *total) = (rollout.done, rollout.total),
            // After the last node is up to date, an old machine may still be leaving.
            (None, Some(counts)) if is_at_rest(group) || has_problem => {
                (*done, *total) = counts;
                self.ended
                    .extend(self.rollouts.remove(name).map(|episode| Episode {
                        to: Some(now),
                        ..episode
                    }));
            }
            (None, _) => {}
        }
    }

    /// Returns the episodes of the groups that have changes, by group and then by time.
    pub fn into_episodes(self, changes: &[Change]) -> Vec<Episode> {
        let mut episodes = self.ended;
        episodes.extend(
            self.incidents
                .into_values()
                .chain(self.rollouts.into_values()),
        );
        episodes.retain(|episode| changes.iter().any(|change| change.group == episode.group));
        episodes.sort_by(|one, other| (&one.group, one.from).cmp(&(&other.group, other.from)));
        episodes
    }
}

fn is_at_rest(group: &GroupView) -> bool {
    let has_active_node = group.nodes.iter().flatten().any(|node| node.is_updating);
    let status = group.status;
    !has_active_node
        && [status.ready, status.instances]
            .into_iter()
            .flatten()
            .all(|count| count <= status.desired.or(status.nodes).unwrap_or(count))
}

impl Episode {
    fn new(group: &str, from: Time, at_least: bool, what: Happening) -> Self {
        Self {
            group: group.into(),
            from,
            to: None,
            at_least,
            what,
        }
    }

    /// Whether the change is a step of a rollout that has ended without any trouble. The episode then says all of it.
    pub fn stands_for(&self, change: &Change) -> bool {
        matches!(self.what, Happening::Rollout { routine: true, .. })
            && change.group == self.group
            && self
                .to
                .is_some_and(|to| (self.from..=to).contains(&change.time))
            && change.is_part_of_rollouts()
    }
}

impl Incident {
    fn add(&mut self, findings: &[&FindingView], group: Option<&GroupView>, now: Time) {
        for failure in group
            .iter()
            .flat_map(|group| group.failures.iter().flatten())
        {
            let is_reported = findings
                .iter()
                .any(|finding| finding.class == Some(failure.class));
            if is_reported
                && !self.failures.contains(&failure.cause)
                && self.failures.len() < MAX_CAUSES
            {
                self.causes.truncate(self.failures.len());
                self.failures.push(failure.cause.clone());
                self.causes.push(failure.message.into());
            }
        }
        for finding in findings {
            if !self.codes.contains(&finding.rule.code) {
                self.codes.push(finding.rule.code);
            }
            let key = (
                *finding.rule == rules::INPUT_INCOMPLETE,
                finding.rule.rank,
                finding.severity,
            );
            if self.failures.is_empty() && self.lead.is_none_or(|lead| key < lead) {
                (self.lead, self.causes) = (Some(key), vec![quote(finding)]);
            }
        }
        let Some(status) = group.map(|group| group.status) else {
            return;
        };
        if let (Some(ready), Some(of)) = (status.ready, status.desired.or(status.nodes))
            && self
                .worst
                .is_none_or(|worst| of - ready > worst.of - worst.ready)
        {
            self.worst = Some(WorstPoint {
                time: now,
                ready,
                of,
            });
        }
    }
}
