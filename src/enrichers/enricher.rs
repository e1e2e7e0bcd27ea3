//! The interface of an enricher.

use crate::drain::{Judge, Subject};
use crate::model::{Finding, Gap, Group, Rule, Snapshot};
use crate::sources::Inputs;
use crate::status::Report;
use crate::time::Time;

pub trait Enricher: Sync {
    fn name(&self) -> &'static str;

    fn inputs(&self) -> &'static Inputs;

    /// Returns the rules that only this system reports.
    fn rules(&self) -> Vec<&'static Rule>;

    /// Adds what the system knows to the groups. It may add a read-only group that nothing else shows.
    fn enrich<'a>(&self, snapshot: &'a Snapshot, groups: &mut Vec<Group<'a>>, now: Time);

    /// Returns the system's findings about several groups or none.
    fn diagnose_cluster(&self, snapshot: &Snapshot, reports: &[Report], now: Time) -> Vec<Finding>;

    /// Returns sentences on why the system has not removed a member that is in service.
    fn why_node_stays<'a>(&self, judge: &Judge<'a>, subject: Subject<'a>) -> Vec<String>;

    /// Returns the faults in the input that may hide a group which only this system shows.
    fn input_errors(&self, snapshot: &Snapshot) -> Vec<Gap>;
}
