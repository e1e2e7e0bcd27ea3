//! Cluster API's MachineDeployments, MachinePools and control planes. These groups are read-only, because Cluster API's
//! controllers write their status.

mod certificates;
mod cluster;
mod diagnose;
mod fields;
mod group;
mod machine;
mod outages;
mod owned;
mod owner;
mod remote_node;
mod required;
mod rollout;
mod size;

use super::inputs::{Evidence, Inputs, NodeInputs, Shortcuts};
use super::source::Source;
use crate::apis::cluster_api::wire::API_GROUP;
use crate::model::{EventKind, Finding, Gap, Group, MarkMeaning, NodeMark, Rule, Sign, Snapshot};
use crate::status::Report;
use crate::time::Time;
use cluster::{CLUSTER, HEALTH_CHECK};
use group::NAME;
use machine::MACHINE;
use owner::{CONTROL_PLANE, DEPLOYMENT, POOL, SET};

static INPUTS: Inputs = Inputs {
    group_kind: Some(&DEPLOYMENT),
    cluster_kinds: &[
        &DEPLOYMENT,
        &SET,
        &POOL,
        &CONTROL_PLANE,
        &MACHINE,
        &CLUSTER,
        &HEALTH_CHECK,
    ],
    nodes: NodeInputs {
        marks: &[NodeMark::new(
            Sign::Taint("node.cluster.x-k8s.io/outdated-revision"),
            MarkMeaning::OwnsCordon,
            "Cluster API",
        )],
        ..NodeInputs::NONE
    },
    evidence: Evidence::events(&[
        EventKind::about(API_GROUP, "Machine*"),
        EventKind::about("controlplane.cluster.x-k8s.io", "KubeadmControlPlane"),
        EventKind::about("infrastructure.cluster.x-k8s.io", "*Machine"),
    ]),
    shortcuts: Shortcuts {
        root_kind: Some(&CLUSTER),
        ..Shortcuts::NONE
    },
    ..Inputs::NONE
};

pub struct ClusterApi;

impl Source for ClusterApi {
    fn name(&self) -> &'static str {
        NAME
    }

    fn inputs(&self) -> &'static Inputs {
        &INPUTS
    }

    fn rules(&self) -> Vec<&'static Rule> {
        vec![
            &certificates::CERTIFICATES_EXPIRING,
            &outages::CLUSTER_FAILED,
            &outages::CLUSTER_UNREACHABLE,
        ]
    }

    fn discover<'a>(&self, snapshot: &'a Snapshot, now: Time) -> Vec<Group<'a>> {
        group::groups(snapshot, now)
    }

    fn diagnose_cluster(&self, snapshot: &Snapshot, reports: &[Report], now: Time) -> Vec<Finding> {
        outages::check(snapshot, reports, now)
    }

    /// If an owner could not be listed or decoded and has no Machines, nothing else in the input shows its group.
    fn input_errors(&self, snapshot: &Snapshot) -> Vec<Gap> {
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
}
