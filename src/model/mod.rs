//! The values that the layers hand to each other. Nothing here belongs to one source.

mod command;
mod coverage;
mod evidence;
mod finding;
#[cfg(test)]
pub mod fixtures;
mod gap;
mod group;
mod interests;
mod kind;
mod machine;
mod mark;
mod member;
mod node;
mod provisioner;
mod rule;
mod snapshot;
mod status;

pub use command::{Command, Effect, Program};
pub use coverage::{Coverage, Extent, ListPage, Presence};
pub use evidence::{
    ClusterEvent, Demands, DisruptionBudget, LabelRequirement, Pod, Stall, StallStage,
    Unschedulable,
};
pub use finding::{Concern, Finding};
pub use gap::{Gap, ReadFailure};
pub use group::{
    Advice, CountedNodes, Group, InputError, MachineListing, NodeListing, Placement, ReachedBy,
    Reference, Requirement, RolloutProgress, Size, SpecProgress, StatusObject, Storage, TimeLimits,
    Twin, count, saturate,
};
pub use interests::{EventKind, EventMeaning, Interests, Polarity};
pub use kind::{
    Decode, Decoded, Decoder, GroupNamer, IfBroken, Kind, Object, Origin, PartialView, Resource,
    Scope, Shape,
};
pub use machine::{DeletionStage, Machine, MachineState, Reason, Retry};
pub use mark::{MarkMeaning, NodeMark, Sign};
pub use member::{MachineRow, Member, MemberNode, Readiness, RemoteNode, Update, UpdatePhase};
pub use node::{Address, Harm, Node, NodeCondition, Owner, Tags, Taint, TaintRole};
pub use provisioner::{Offer, Provisioner, ResourceLimit};
pub use rule::{Rank, Rule, Severity, Waiting};
pub use snapshot::{Access, Broken, Cluster, GroupName, Record, Snapshot};
pub use status::{
    Condition, ConditionStatus, ConditionType, Count, FailureEntry, Handshake, LastOperation,
    MANAGED_BY_LABEL, OWN_NAME, Observed, OwnEvent, Processed, Status, StatusField, StatusMap,
    Summary,
};
