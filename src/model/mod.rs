//! The values that the layers hand to each other. Nothing here belongs to one source.

mod acceptance;
mod budget;
mod command;
mod coverage;
mod event;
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
mod needs;
mod node;
mod pod;
mod provisioner;
mod requirement;
mod resources;
mod rule;
mod snapshot;
mod status;
mod volume;

pub use acceptance::{AcceptEntry, AcceptList, Acceptance};
pub use budget::DisruptionBudget;
pub use command::{Command, Disruption, Effect, Program};
pub use coverage::{Coverage, Extent, ListPage, ListedPods, Presence};
pub use event::ClusterEvent;
pub use finding::{Concern, Finding, NO_GROUP};
pub use gap::{Gap, ReadFailure};
pub use group::{
    Advice, Autoscaler, CountedNodes, Group, InputError, MachineListing, NodeListing, Placement,
    ReachedBy, Reference, Requirement, RolloutProgress, Size, SpecProgress, StatusObject, Storage,
    TimeLimits, Twin, count, saturate,
};
pub use interests::{EventKind, EventMeaning, Interests, Polarity};
pub use kind::{
    Decode, Decoded, Decoder, GroupNamer, IfBroken, Kind, Object, Origin, PartialView, Resource,
    Scope, Shape,
};
pub use machine::{DeletionStage, Machine, MachineState, Reason, Retry};
pub use mark::{MarkMeaning, NodeMark, Sign};
pub use member::{MachineRow, Member, MemberNode, Readiness, RemoteNode, Update, UpdatePhase};
pub use needs::{Constraint, Needs, Toleration};
pub use node::{Address, Harm, Node, NodeCondition, NodeRoom, Owner, Tags, Taint, TaintRole};
pub use pod::{LocalData, Pod, Stall, StallStage, Unschedulable};
pub use provisioner::{Offer, Provisioner, ResourceLimit};
pub use requirement::{LabelRequirement, Term};
pub use resources::Resources;
pub use rule::{Rank, Rule, Severity, Waiting};
pub use snapshot::{Access, Broken, Cluster, GroupName, Record, Snapshot};
pub use status::{
    Condition, ConditionStatus, ConditionType, Count, FailureEntry, Handshake, LastOperation,
    MANAGED_BY_LABEL, OWN_NAME, Observed, OwnEvent, Processed, Status, StatusField, StatusMap,
    Summary,
};
pub use volume::{Volume, VolumeClaim};
