//! Cluster API's MachineDeployments, MachinePools and control planes. Its controllers own their status.

mod cluster;
mod diagnose;
mod fields;
mod group;
mod machine;
mod owned;
mod owner;
mod remote_node;
mod required;
mod size;

use super::source::{NodeUse, Source};
use crate::model::{Gap, Snapshot};
use cluster::{CLUSTER, HEALTH_CHECK};
use group::NAME;
use machine::MACHINE;
use owner::{CONTROL_PLANE, DEPLOYMENT, POOL, SET};

pub static SOURCE: Source = Source {
    cluster_kinds: &[
        &DEPLOYMENT,
        &SET,
        &POOL,
        &CONTROL_PLANE,
        &MACHINE,
        &CLUSTER,
        &HEALTH_CHECK,
    ],
    nodes: NodeUse {
        unknown_without: &[],
        ..NodeUse::new(&[], &[])
    },
    group_kind: Some(&DEPLOYMENT),
    root_kind: Some(&CLUSTER),
    input_errors,
    diagnose_cluster: diagnose::unreachable_clusters,
    ..Source::new(NAME, group::groups)
};

/// An owner that is missing or broken may have no Machine to show for it.
fn input_errors(snapshot: &Snapshot) -> Vec<Gap> {
    let owners = [&SET, &POOL, &CONTROL_PLANE];
    let mut errors: Vec<Gap> = owners
        .iter()
        .filter_map(|kind| snapshot.coverage.missing_reason(kind, None))
        .collect();
    let broken = snapshot
        .broken()
        .filter(|broken| broken.owners.iter().any(|owner| owner.source == NAME));
    errors.extend(broken.take(10).map(|broken| broken.message.clone().into()));
    errors
}
