//! The optional part of a source that plans how to scale its groups.

use super::flags::Flags;
use crate::input::Comparison;
use crate::model::{Group, Node, Snapshot};
use crate::plan::select::Candidate;
use crate::plan::working::FitnessRules;
use crate::plan::{Plan, PlanRequest, Planned, Task};
use crate::time::Time;

pub trait Planner {
    /// The system's name in a sentence, such as `kOps`.
    fn title(&self) -> &'static str;

    /// The kinds that a plan depends on. If two files disagree about such an object, the plan is refused.
    fn comparisons(&self) -> &'static [Comparison];

    /// Builds the source's groups, with all that planning needs to know about them.
    fn prepare<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        request: &PlanRequest,
        now: Time,
    ) -> Box<dyn PreparedGroups<'a> + 'a>;

    /// Whether the planner's options choose which groups to plan.
    fn selects_groups(&self) -> bool {
        false
    }

    /// Returns the id of the machine that `--delete` means by this Node's name, if that is not the Node's machine.
    fn id_meant_by<'a>(&self, _node: &'a Node) -> Option<&'a str> {
        None
    }

    /// Returns why a group that the input has is not among the source's groups.
    fn why_not_a_group(&self, _snapshot: &Snapshot, _name: &str) -> Option<String> {
        None
    }
}

pub trait PreparedGroups<'a> {
    fn groups_mut(&mut self) -> Vec<&mut Group<'a>>;

    /// Returns one candidate for each group, in the order of `groups_mut`.
    fn candidates(&self) -> Vec<Candidate<'_>>;

    /// Returns one plan for each task. A task comes with the position of its group among the candidates.
    fn plan(&self, tasks: &[(usize, &Task)]) -> Vec<(Planned, FitnessRules)>;

    /// Whether the input has requests that need a plan even if it has no group.
    fn has_requests(&self) -> bool {
        false
    }

    /// Returns the plans for the requests that name a group which does not exist.
    fn plans_without_group(&self) -> Vec<Plan> {
        Vec::new()
    }
}

impl Flags<dyn Planner> {
    pub fn of_planner<Options: clap::Args + Planner + 'static>() -> Self {
        Self {
            add_to: Options::augment_args,
            parse: |matches| Ok(Box::new(Options::from_arg_matches(matches)?)),
        }
    }
}
