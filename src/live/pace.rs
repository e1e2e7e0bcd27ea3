//! Follows the rollouts whose start or size no object records, by when their nodes are seen to finish.

use std::collections::BTreeMap;

use crate::explain::GroupView;
use crate::rules::rollout_count::Sample;
use crate::time::Time;

#[derive(Default)]
pub struct Stopwatch {
    /// What has been seen of each rollout that is under way, by its group's id.
    timings: BTreeMap<String, Timing>,
    /// How many nodes each group that has no desired size had when it last had no rollout.
    sizes_at_rest: BTreeMap<String, i64>,
    has_begun: bool,
}

struct Timing {
    /// The number of nodes that were done when the sample began.
    first_done: i64,
    sample: Sample,
    /// Whether some node was already being updated when we first looked, so that its time is unknown.
    is_late: bool,
}

impl Timing {
    fn start(done: i64, is_late: bool, now: Time) -> Self {
        Self {
            first_done: done,
            sample: Sample {
                from: now,
                to: now,
                nodes: 0,
            },
            is_late,
        }
    }
}

impl Stopwatch {
    /// Notes the rollouts' progress, and gives an estimate to those that have none.
    pub fn advance(&mut self, groups: &mut [GroupView], now: Time) {
        self.leave_out_surges(groups);
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let mut earlier = std::mem::take(&mut self.timings);
        for group in groups {
            let Some(rollout) = &mut group.rollout else {
                continue;
            };
            // If far fewer nodes are done than before, the spec has changed again and a new rollout has begun.
            let is_same =
                |timing: &Timing| rollout.done >= timing.first_done + timing.sample.nodes - 1;
            let is_late = is_first && !rollout.current.is_empty();
            let mut timing = earlier
                .remove(group.id)
                .filter(is_same)
                .unwrap_or(Timing::start(rollout.done, is_late, now));
            let finished = rollout.done - timing.first_done;
            if finished > 0 && timing.is_late {
                timing = Timing::start(rollout.done, false, now);
            } else if finished > timing.sample.nodes {
                (timing.sample.to, timing.sample.nodes) = (now, finished);
            }
            if rollout.estimate.is_none() {
                rollout.estimate_from(&timing.sample, now);
            }
            self.timings.insert(group.id.into(), timing);
        }
    }

    /// Remembers how many nodes a group without a desired size has at rest, and counts its rollout against that.
    fn leave_out_surges(&mut self, groups: &mut [GroupView]) {
        let earlier = std::mem::take(&mut self.sizes_at_rest);
        for group in groups {
            if group.status.desired.is_some() {
                continue;
            }
            if let Some(rollout) = &mut group.rollout {
                if let Some(&size) = earlier.get(group.id) {
                    rollout.leave_out_surge(size);
                    self.sizes_at_rest.insert(group.id.into(), size);
                }
            } else if let Some(size) = group.status.nodes {
                self.sizes_at_rest.insert(group.id.into(), size);
            }
        }
    }
}
