//! The interface of a system that owns node groups. docs/architecture.md shows a whole example.

use super::collector::Collector;
use super::flags::Flags;
use super::hook_spec::HookSpec;
use super::inputs::Inputs;
use super::planner::Planner;
use crate::model::{
    Autoscaler, Finding, Gap, Group, Member, Node, Reference, Rule, Snapshot, Update,
};
use crate::status::Report;
use crate::time::Time;

/// Only the first three methods are required.
pub trait Source: Sync {
    /// The source's name in `--hook`, in `explain -o json` and in the metrics' label `source`.
    fn name(&self) -> &'static str;

    fn inputs(&self) -> &'static Inputs;

    /// Builds the source's groups. A Node that is a member of one of them is claimed by this source.
    fn discover<'a>(&self, snapshot: &'a Snapshot, now: Time) -> Vec<Group<'a>>;

    /// Returns the rules that only this source reports.
    fn rules(&self) -> Vec<&'static Rule> {
        Vec::new()
    }

    /// Returns the source's own findings about one of its groups.
    fn diagnose_group(&self, _snapshot: &Snapshot, _report: &Report, _now: Time) -> Vec<Finding> {
        Vec::new()
    }

    /// Returns the source's findings about several groups or none. `reports` has the groups of every source.
    fn diagnose_cluster(
        &self,
        _snapshot: &Snapshot,
        _reports: &[Report],
        _now: Time,
    ) -> Vec<Finding> {
        Vec::new()
    }

    /// Returns the faults in the input that may hide some of the source's groups altogether.
    fn input_errors(&self, _snapshot: &Snapshot) -> Vec<Gap> {
        Vec::new()
    }

    /// Returns the objects that name one of the source's groups, whether or not that group is in the input.
    fn references<'a>(&self, _snapshot: &'a Snapshot) -> Vec<Reference<'a>> {
        Vec::new()
    }

    /// Returns the update that this system's agent has recorded on a Node. The Node may be in another source's group.
    fn update_recorded_on(&self, _node: &Node) -> Option<Update> {
        None
    }

    /// Returns the autoscaler that manages this Node, if the source is one. The Node may be in a group by label.
    fn autoscaler_of(&self, _node: &Node) -> Option<Autoscaler> {
        None
    }

    /// Returns sentences on why the source's controller has not removed a member that is in service.
    fn why_node_stays(
        &self,
        _snapshot: &Snapshot,
        _report: &Report,
        _member: &Member,
        _now: Time,
    ) -> Vec<String> {
        Vec::new()
    }

    /// A source without a hook is read-only: no status and no Event is written for its groups.
    fn hook(&self) -> Option<&'static HookSpec> {
        None
    }

    /// A source needs a collector only for what the Kubernetes API does not serve.
    fn collector(&self) -> Option<Flags<dyn Collector>> {
        None
    }

    fn planner(&self) -> Option<Flags<dyn Planner>> {
        None
    }

    /// For a source without a planner: what `plan` tells the user to do instead.
    fn how_to_scale(&self) -> Option<&'static str> {
        None
    }
}
