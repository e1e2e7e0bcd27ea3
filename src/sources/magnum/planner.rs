//! Magnum's options for `plan`, and its implementation of the planner's interface.

use super::decode::{NODE_GROUP, RESOURCE};
use super::documents;
use super::group::{self, MagnumGroup};
use super::plan::{self, Discovery};
use crate::apis::kubernetes::NODE;
use crate::input::Comparison;
use crate::model::{Group, Node, Snapshot};
use crate::plan::select::Candidate;
use crate::plan::working::FitnessRules;
use crate::plan::{PlanRequest, Planned, Task};
use crate::sources::planner::{Planner, PreparedGroups};
use crate::time::Time;

static COMPARISONS: &[Comparison] = &[
    Comparison::new(&NODE_GROUP, documents::node_group_facts),
    Comparison::new(&RESOURCE, documents::resource_facts),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Magnum")]
pub struct MagnumPlanner {
    /// Plan only the groups that have one of these roles, written as magnum:role=R1[,R2]
    #[arg(long = "node-group-auto-discovery", value_name = "SPEC")]
    discovery: Vec<Discovery>,
}

impl Planner for MagnumPlanner {
    fn title(&self) -> &'static str {
        "Magnum"
    }

    fn comparisons(&self) -> &'static [Comparison] {
        COMPARISONS
    }

    fn prepare<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        _request: &PlanRequest,
        now: Time,
    ) -> Box<dyn PreparedGroups<'a> + 'a> {
        Box::new(Prepared {
            snapshot,
            groups: group::resolve(snapshot, now),
            discovery: &self.discovery,
        })
    }

    fn selects_groups(&self) -> bool {
        !self.discovery.is_empty()
    }

    fn id_meant_by<'a>(&self, node: &'a Node) -> Option<&'a str> {
        group::is_placeholder_node(node).then_some(&node.provider_id)
    }

    fn why_not_a_group(&self, snapshot: &Snapshot, name: &str) -> Option<String> {
        group::names_master_group(snapshot, name)
            .then(|| format!("{name} has the role master, and a control plane is never scaled"))
    }
}

struct Prepared<'a> {
    snapshot: &'a Snapshot,
    groups: Vec<MagnumGroup<'a>>,
    discovery: &'a [Discovery],
}

impl<'a> PreparedGroups<'a> for Prepared<'a> {
    fn groups_mut(&mut self) -> Vec<&mut Group<'a>> {
        self.groups
            .iter_mut()
            .map(|magnum| &mut magnum.group)
            .collect()
    }

    fn candidates(&self) -> Vec<Candidate<'_>> {
        self.groups
            .iter()
            .map(|magnum| plan::candidate(magnum, self.discovery))
            .collect()
    }

    fn plan(&self, tasks: &[(usize, &Task)]) -> Vec<(Planned, FitnessRules)> {
        let mut plans = Vec::new();
        for &(position, task) in tasks {
            let planned = plan::plan(self.snapshot, &self.groups[position], task);
            plans.push((planned, FitnessRules::of_task(task, self.snapshot, &NODE)));
        }
        plans
    }
}
