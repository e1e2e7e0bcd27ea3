//! The systems that own node groups. Each is one folder, and one entry of `SOURCES`.

mod collector;
mod deckhouse_machines;
mod flags;
mod hook_spec;
mod inputs;
mod planner;
mod source;

mod cluster_api;
mod deckhouse;
mod gardener;
mod karpenter;
mod kops;
mod magnum;
mod openshift;
mod vsphere;

pub use collector::Collector;
pub use flags::Flags;
pub use hook_spec::{Binding, HookSpec};
pub use inputs::{Evidence, Inputs, NodeInputs, Shortcuts};
pub use planner::{Planner, PreparedGroups};
pub use source::Source;

use crate::model::Kind;

pub static SOURCES: &[&dyn Source] = &[
    &deckhouse::Deckhouse,
    &magnum::Magnum,
    &kops::Kops,
    &vsphere::Vsphere,
    &cluster_api::ClusterApi,
    &karpenter::Karpenter,
    &gardener::Gardener,
    &openshift::OpenShift,
];

pub fn by_name(name: &str) -> Option<&'static dyn Source> {
    SOURCES.iter().copied().find(|source| source.name() == name)
}

/// Returns the sources whose groups' status we write.
pub fn with_hook() -> Vec<&'static dyn Source> {
    let mut sources = SOURCES.to_vec();
    sources.retain(|source| source.hook().is_some());
    sources
}

pub fn is_of_read_only_source(kind: &Kind) -> bool {
    SOURCES
        .iter()
        .any(|source| source.hook().is_none() && source.inputs().cluster_kinds.contains(&kind))
}
