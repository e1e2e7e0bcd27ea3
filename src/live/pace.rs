//! Times the rollouts whose start no object records, by when their nodes are seen to finish.

use std::collections::BTreeMap;

use crate::explain::GroupView;
use crate::rules::rollout_pace::Sample;
use crate::time::Time;

/// What has been seen of each rollout that is under way, by its group's id.
#[derive(Default)]
pub struct Stopwatch(BTreeMap<String, Timing>);

struct Timing {
    first_done: i64,
    sample: Sample,
}

impl Stopwatch {
    /// Notes the rollouts' progress, and gives an estimate to those that have none.
    pub fn advance(&mut self, groups: &mut [GroupView], now: Time) {
        let mut earlier = std::mem::take(&mut self.0);
        for group in groups {
            let Some(rollout) = &mut group.rollout else {
                continue;
            };
            // If far fewer nodes are done than before, the spec has changed again and a new rollout has begun.
            let is_same =
                |timing: &Timing| rollout.done >= timing.first_done + timing.sample.nodes - 1;
            let mut timing = earlier.remove(group.id).filter(is_same).unwrap_or(Timing {
                first_done: rollout.done,
                sample: Sample {
                    from: now,
                    to: now,
                    nodes: 0,
                },
            });
            if rollout.done - timing.first_done > timing.sample.nodes {
                (timing.sample.to, timing.sample.nodes) = (now, rollout.done - timing.first_done);
            }
            if rollout.estimate.is_none() {
                rollout.estimate_from(&timing.sample, now);
            }
            self.0.insert(group.id.into(), timing);
        }
    }
}
