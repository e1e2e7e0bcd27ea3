//! The values that the layers hand to each other. Nothing here belongs to one source.

mod coverage;
mod evidence;
mod finding;
#[cfg(test)]
pub mod fixtures;
mod gap;
mod group;
mod kind;
mod node;
mod snapshot;
mod status;

pub use coverage::{Coverage, Extent, ListPage, Presence};
pub use evidence::{ClusterEvent, DisruptionBudget, LabelRequirement, Pod, Unschedulable};
pub use finding::{Code, Finding, Severity};
pub use gap::{Gap, ReadFailure};
pub use group::{
    Advice, CountedNodes, DeletionStage, Group, InputError, Machine, MachineState, Member,
    Placement, ReachedBy, Reason, Requirement, Size, StatusObject, Storage, Update, count,
    saturate,
};
pub use kind::{
    Decode, Decoded, Decoder, IfBroken, Kind, Object, Origin, PartialView, Resource, Scope, Shape,
};
pub use node::{Address, Node, Owner, Problem, StandIn, Tags, Taint};
pub use snapshot::{Access, Broken, Cluster, GroupName, Record, Snapshot};
pub use status::{
    Condition, ConditionStatus, ConditionType, Count, FailureEntry, Handshake, LastOperation,
    MANAGED_BY_LABEL, OWN_NAME, Observed, OwnEvent, Processed, Status, StatusField, StatusMap,
    Summary,
};
