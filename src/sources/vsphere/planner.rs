//! vSphere's options for `plan`, and its implementation of the planner's interface.

use std::collections::HashSet;

use super::files::{CONFIG_FILE, Config, MachineSize, STATE_FILE, State};
use super::group::{self, VsphereGroup};
use super::managed::{MANAGED_NODE, ManagedNode, SizeLimits};
use super::plan::{self, Run};
use super::vm::{VM, Vm};
use crate::apis::kubernetes::NODE;
use crate::input::Comparison;
use crate::model::{Group, Snapshot};
use crate::plan::select::Candidate;
use crate::plan::working::FitnessRules;
use crate::plan::{Plan, PlanRequest, Planned, Task};
use crate::sources::planner::{Planner, PreparedGroups};
use crate::time::Time;

static COMPARISONS: &[Comparison] = &[
    Comparison::whole::<Config>(&CONFIG_FILE),
    Comparison::whole::<State>(&STATE_FILE),
    Comparison::whole::<ManagedNode>(&MANAGED_NODE).in_one_list(),
    Comparison::whole::<Vm>(&VM),
];

#[derive(clap::Args)]
#[command(next_help_heading = "vSphere")]
pub struct VspherePlanner {
    /// The minimum number of CPUs of a ManagedNode, as set on your autoscaler
    #[arg(long, value_name = "N", default_value_t = SizeLimits::DEFAULT.min.vcpus)]
    min_managednode_cpus: u32,
    /// The maximum number of CPUs of a ManagedNode, as set on your autoscaler
    #[arg(long, value_name = "N", default_value_t = SizeLimits::DEFAULT.max.vcpus)]
    max_managednode_cpus: u32,
    /// The minimum memory of a ManagedNode, as set on your autoscaler
    #[arg(long, value_name = "MB", default_value_t = SizeLimits::DEFAULT.min.memsize)]
    min_managednode_memory: u32,
    /// The maximum memory of a ManagedNode, as set on your autoscaler
    #[arg(long, value_name = "MB", default_value_t = SizeLimits::DEFAULT.max.memsize)]
    max_managednode_memory: u32,
    /// The minimum disk size of a ManagedNode, as set on your autoscaler
    #[arg(long, value_name = "MB", default_value_t = SizeLimits::DEFAULT.min.disksize)]
    min_managednode_disksize: u32,
    /// The maximum disk size of a ManagedNode, as set on your autoscaler
    #[arg(long, value_name = "MB", default_value_t = SizeLimits::DEFAULT.max.disksize)]
    max_managednode_disksize: u32,
}

impl VspherePlanner {
    fn limits(&self) -> SizeLimits {
        SizeLimits {
            min: MachineSize {
                vcpus: self.min_managednode_cpus,
                memsize: self.min_managednode_memory,
                disksize: self.min_managednode_disksize,
            },
            max: MachineSize {
                vcpus: self.max_managednode_cpus,
                memsize: self.max_managednode_memory,
                disksize: self.max_managednode_disksize,
            },
        }
    }
}

impl Planner for VspherePlanner {
    fn title(&self) -> &'static str {
        "vSphere"
    }

    fn comparisons(&self) -> &'static [Comparison] {
        COMPARISONS
    }

    fn prepare<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        request: &PlanRequest,
        _now: Time,
    ) -> Box<dyn PreparedGroups<'a> + 'a> {
        Box::new(Prepared {
            snapshot,
            groups: group::resolve(snapshot, &request.specs),
            limits: self.limits(),
        })
    }
}

struct Prepared<'a> {
    snapshot: &'a Snapshot,
    groups: Vec<VsphereGroup<'a>>,
    limits: SizeLimits,
}

impl<'a> PreparedGroups<'a> for Prepared<'a> {
    fn groups_mut(&mut self) -> Vec<&mut Group<'a>> {
        self.groups
            .iter_mut()
            .map(|vsphere| &mut vsphere.group)
            .collect()
    }

    fn candidates(&self) -> Vec<Candidate<'_>> {
        self.groups
            .iter()
            .map(|vsphere| Candidate::of(&vsphere.group))
            .collect()
    }

    fn plan(&self, tasks: &[(usize, &Task)]) -> Vec<(Planned, FitnessRules)> {
        let mut run = Run::new(self.snapshot, self.limits);
        let mut plans = Vec::new();
        for &(position, task) in tasks {
            let planned = run.plan(&self.groups[position], task);
            plans.push((planned, FitnessRules::of_task(task, self.snapshot, &NODE)));
        }
        plans
    }

    fn has_requests(&self) -> bool {
        self.snapshot.only::<ManagedNode>().is_some()
    }

    fn plans_without_group(&self) -> Vec<Plan> {
        let names: HashSet<&str> = self
            .groups
            .iter()
            .map(|vsphere| vsphere.group.name.as_str())
            .collect();
        plan::requests_without_group(self.snapshot, &names)
    }
}
