//! kOps's options for `plan`, and its implementation of the planner's interface.

use super::group::{self, KopsGroup};
use super::nova::{SERVER, Server};
use super::plan::{self, Microversion, Run};
use super::specs::{CLUSTER, Cluster, INSTANCE_GROUP, InstanceGroup};
use crate::input::Comparison;
use crate::model::{Group, Snapshot};
use crate::plan::select::Candidate;
use crate::plan::working::FitnessRules;
use crate::plan::{PlanRequest, Planned, Task};
use crate::sources::planner::{Planner, PreparedGroups};
use crate::time::Time;

static COMPARISONS: &[Comparison] = &[
    Comparison::whole::<Cluster>(&CLUSTER),
    Comparison::whole::<InstanceGroup>(&INSTANCE_GROUP),
    Comparison::new(&SERVER, |object| {
        Some(vec![("status", object.value::<Server>()?.status.clone())])
    }),
];

#[derive(clap::Args)]
#[command(next_help_heading = "kOps")]
pub struct KopsPlanner {
    /// The Nova microversion to write requests for [default: 2.64 if the input was read with it, otherwise 2.47]
    #[arg(long, value_name = "VERSION")]
    compute_api_version: Option<Microversion>,
}

impl Planner for KopsPlanner {
    fn title(&self) -> &'static str {
        "kOps"
    }

    fn comparisons(&self) -> &'static [Comparison] {
        COMPARISONS
    }

    fn prepare<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        _request: &PlanRequest,
        _now: Time,
    ) -> Box<dyn PreparedGroups<'a> + 'a> {
        Box::new(Prepared {
            snapshot,
            groups: group::resolve(snapshot),
            version: self.compute_api_version,
        })
    }
}

struct Prepared<'a> {
    snapshot: &'a Snapshot,
    groups: Vec<KopsGroup<'a>>,
    version: Option<Microversion>,
}

impl<'a> PreparedGroups<'a> for Prepared<'a> {
    fn groups_mut(&mut self) -> Vec<&mut Group<'a>> {
        self.groups.iter_mut().map(|kops| &mut kops.group).collect()
    }

    fn candidates(&self) -> Vec<Candidate<'_>> {
        self.groups
            .iter()
            .map(|kops| plan::candidate(self.snapshot, kops))
            .collect()
    }

    fn plan(&self, tasks: &[(usize, &Task)]) -> Vec<(Planned, FitnessRules)> {
        let mut run = Run::new(self.snapshot, self.version);
        let mut plans = Vec::new();
        for &(position, task) in tasks {
            let kops = &self.groups[position];
            plans.push((run.plan(kops, task), run.fitness_rules(kops)));
        }
        plans
    }
}
