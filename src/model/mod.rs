//! The values that the layers hand to each other. Nothing here belongs to one source.

mod coverage;
mod finding;
#[cfg(test)]
pub mod fixtures;
mod group;
mod kind;
mod node;
mod snapshot;
mod status;

pub use coverage::{Extent, Page, Presence};
pub use finding::{Code, Finding, Severity};
pub use group::{
    Advice, Group, InputError, Instance, Member, ReachedBy, Requirement, Size, State, StatusObject,
    Storage, Update, count, saturate,
};
pub use kind::{
    Decode, Decoded, Decoder, IfBroken, Kind, Object, Origin, PartialView, Resource, Scope, Shape,
};
pub use node::{Address, Node, Owner, Tags, Taint};
pub use snapshot::{Broken, GroupName, Record, Snapshot};
pub use status::{
    Condition, ConditionStatus, ConditionType, Count, FailureEntry, Handshake, LastOperation,
    MANAGED_BY_LABEL, OWN_NAME, Observed, OwnEvent, Processed, Status, StatusField, StatusMap,
    Summary,
};
