//! How far a rollout has come, and when it will end if it keeps its pace.

use chrono::TimeDelta;
use serde::Serialize;

use super::rollout_count::{self, Count, Sample};
use crate::model::{DeletionStage, Finding, MachineState, Member, Severity};
use crate::status::Report;
use crate::time::{self, Time};

/// If no node has finished for this many times the usual pace, an estimate would only mislead.
const STALLED_AFTER_PACES: i32 = 3;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rollout {
    pub done: i64,
    pub total: i64,
    #[serde(skip)]
    outdated: i64,
    /// Whether the rollout cannot go on until somebody acts.
    #[serde(skip)]
    pub is_held: bool,
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
    pub current: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    pub seconds_per_node: i64,
    /// None if the rollout is far behind its own pace.
    #[serde(serialize_with = "time::serialize")]
    pub expected_end: Option<Time>,
}

/// A node or a machine whose turn it is.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub name: String,
    pub stage: &'static str,
}

impl Rollout {
    /// Returns None if the group has no rollout that the input shows.
    pub fn of<'a>(
        report: &Report,
        mut findings: impl Iterator<Item = &'a Finding>,
        now: Time,
    ) -> Option<Self> {
        let Count {
            done,
            total,
            outdated,
            sample,
        } = rollout_count::count(report, now)?;
        let step_of = |member: &Member| {
            Some(Step {
                name: member.name().into(),
                stage: stage_of(member)?,
            })
        };
        let mut rollout = Self {
            done,
            total,
            outdated,
            is_held: findings.any(holds_up_rollouts),
            estimate: None,
            current: report.group.members.iter().filter_map(step_of).collect(),
        };
        if let Some(sample) = sample {
            rollout.estimate_from(&sample, now);
        }
        Some(rollout)
    }

    /// Leaves out the nodes of a surge, given how many nodes the group had before the rollout. The estimate was for the
    /// old counts, so it is dropped.
    pub fn leave_out_surge(&mut self, size_before: i64) {
        self.total = size_before.max(self.outdated);
        self.done = self.done.min(self.total - self.outdated);
        self.estimate = None;
    }

    /// Sets the estimate, unless the sample has no finished node.
    pub fn estimate_from(&mut self, sample: &Sample, now: Time) {
        let Some(pace) = i32::try_from(sample.nodes)
            .ok()
            .and_then(|nodes| (sample.to - sample.from).checked_div(nodes))
        else {
            return;
        };
        let is_stalled = self.is_held
            || pace
                .checked_mul(STALLED_AFTER_PACES)
                .is_none_or(|limit| now - sample.to > limit);
        let expected_end = || {
            let left = i32::try_from(self.total - self.done).ok()?;
            // The current node has had the time since the last one finished, but cannot have had more than its share.
            let spent = (now - sample.to).clamp(TimeDelta::zero(), pace);
            now.checked_add_signed(pace.checked_mul(left)? - spent)
                .filter(|&end| end > now)
        };
        if pace > TimeDelta::zero() {
            self.estimate = Some(Estimate {
                seconds_per_node: pace.num_seconds().max(1),
                expected_end: if is_stalled { None } else { expected_end() },
            });
        }
    }
}

fn holds_up_rollouts(finding: &Finding) -> bool {
    let blockers = [
        &super::ROLLOUT_BLOCKED,
        &super::PAUSED,
        &super::DRAIN_BLOCKED,
    ];
    finding.severity == Severity::Error
        || finding.severity == Severity::Warning && blockers.contains(&finding.rule)
}

/// Returns what a member is doing for the rollout, or None if it is not its turn.
fn stage_of(member: &Member) -> Option<&'static str> {
    let machine = member.machine.as_deref();
    match machine.map(|machine| (machine.state, machine.deletion_stage)) {
        Some((MachineState::Deleting, Some(DeletionStage::Drain))) => Some("Draining"),
        Some((MachineState::Deleting, _)) => Some("Deleting"),
        Some((MachineState::Creating, _)) if member.node.is_none() => Some("Creating"),
        _ if member.update.is_active() => Some(member.update.stage.unwrap_or("Updating")),
        _ if member.up_to_date == Some(true) && member.is_not_ready() => Some("NotReady"),
        _ if member.is_cordoned() => Some("Cordoned"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Group;
    use crate::model::fixtures::{NOW, nodes};

    const OLD: &str = "version=v1.33.4 age=600";

    /// Returns the rollout of a group that is known only by its Nodes. The new ones joined so many minutes ago, and were
    /// Ready a minute later.
    fn upgrade(old: usize, joined: &[i64]) -> Rollout {
        let mut descriptions = vec![OLD.to_owned(); old];
        descriptions.extend(
            joined
                .iter()
                .map(|age| format!("version=v1.34.1 age={age}")),
        );
        let mut nodes = nodes(&Vec::from_iter(descriptions.iter().map(String::as_str)));
        for node in &mut nodes {
            node.ready_changed = node.created.map(|time| time + TimeDelta::minutes(1));
        }
        let mut group = Group::new("pool", "test");
        group.members = Vec::from_iter(nodes.iter().map(|node| Member::of_node(node, None)));
        Rollout::of(&crate::status::report(group, NOW), [].iter(), NOW).unwrap()
    }

    #[test]
    fn a_surge_alone_gives_no_estimate() {
        for (joined, minutes_per_node) in [
            (&[2][..], None),
            (&[2, 2, 2], None),
            (&[12, 2], Some(10)),
            (&[22, 12, 2], Some(10)),
            (&[12, 12, 2, 2], Some(5)),
        ] {
            let estimate = upgrade(4, joined).estimate;
            let found = estimate.map(|estimate| estimate.seconds_per_node / 60);
            assert_eq!(found, minutes_per_node, "{joined:?}");
        }
    }

    #[test]
    fn the_size_before_a_rollout_tells_a_surge_from_a_finished_node() {
        // The group had 4 nodes. Each row has the old ones that are left, the new ones, and the expected done and total.
        for (old, joined, expected) in [
            (4, &[2][..], (0, 4)),
            (3, &[2], (1, 4)),
            (2, &[22, 12, 2], (2, 4)),
            (2, &[2], (1, 4)),
            (6, &[2], (0, 6)),
        ] {
            let mut rollout = upgrade(old, joined);
            rollout.leave_out_surge(4);
            assert_eq!((rollout.done, rollout.total), expected, "{old} {joined:?}");
        }
    }

    #[test]
    fn the_end_follows_from_the_pace_so_far() {
        let ago = |minutes| NOW - TimeDelta::minutes(minutes);
        // Each row has the finished nodes of 5, the minutes since the start and since the last finish, and then the
        // expected minutes for each node and until the end.
        for (done, start, finish, is_held, expected) in [
            (0, 9, 0, false, None),
            (2, 20, 0, false, Some((10, Some(30)))),
            (2, 24, 4, false, Some((10, Some(26)))),
            (2, 35, 15, false, Some((10, Some(20)))),
            (2, 60, 40, false, Some((10, None))),
            (2, 20, 0, true, Some((10, None))),
            (4, 55, 15, false, Some((10, None))),
            (1, -5, 0, false, None),
        ] {
            let mut rollout = Rollout {
                done,
                total: 5,
                outdated: 5 - done,
                is_held,
                estimate: None,
                current: Vec::new(),
            };
            rollout.estimate_from(
                &Sample {
                    from: ago(start),
                    to: ago(finish),
                    nodes: done,
                },
                NOW,
            );
            let found = rollout.estimate.map(|own| {
                (
                    own.seconds_per_node / 60,
                    own.expected_end.map(|end| (end - NOW).num_minutes()),
                )
            });
            assert_eq!(found, expected, "{done} {start} {finish}");
        }
    }
}
