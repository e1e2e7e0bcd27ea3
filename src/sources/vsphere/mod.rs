//! The node groups of kubernetes-vmware-autoscaler, which live in Node annotations and two files.

pub mod collect;
mod files;
mod group;
mod managed;
mod marks;
mod members;
pub mod plan;
mod vm;

pub use files::MachineSize;
pub use group::{VsphereGroup, resolve};
pub use managed::{ManagedNode, SizeLimits};

use super::source::{Binding, HookSpec, NodeUse, Reference, Source, Switch};
use crate::apis::kubernetes::{EVENT, NODE, STATUS_MAP};
use crate::input::Comparison;
use crate::model::{Group, Node, Snapshot, StatusField};
use crate::time::Time;
use files::{CONFIG_FILE, Config, STATE_FILE, State};
use group::NAME;
use managed::MANAGED_NODE;
use vm::{VM, Vm};

pub static SOURCE: Source = Source {
    cluster_kinds: &[&MANAGED_NODE],
    other_kinds: &[&STATE_FILE, &CONFIG_FILE, &VM],
    nodes: NodeUse {
        fields: marks::NODE_FIELDS,
        group_paths: &[
            &["metadata", "annotations", marks::GROUP],
            &["metadata", "labels", marks::GROUP],
        ],
        // Here the Nodes are the instances too.
        unknown_without: StatusField::ALL,
    },
    lists_every_group: |snapshot| snapshot.only::<State>().is_some(),
    references,
    comparisons: &[
        Comparison::whole::<Config>(&CONFIG_FILE),
        Comparison::whole::<State>(&STATE_FILE),
        Comparison::whole::<ManagedNode>(&MANAGED_NODE).in_one_list(),
        Comparison::whole::<Vm>(&VM),
    ],
    hook: Some(HookSpec {
        bindings: &[
            Binding::always(&NODE),
            Binding::always(&EVENT),
            Binding::always(&STATUS_MAP),
            Binding::switched(
                &MANAGED_NODE,
                Switch {
                    variable: "NODEGROUP_STATUS_MANAGED_NODES",
                },
            ),
        ],
        queue: "nodegroup-status-vsphere",
        metric_group: "nodegroup-status-vsphere",
        node_label: None,
        runs_on_events: true,
        calls_openstack: false,
        collect: collect::files_for_hook,
    }),
    ..Source::new(NAME, groups)
};

fn groups(snapshot: &Snapshot, _now: Time) -> Vec<Group<'_>> {
    resolve(snapshot, &[])
        .into_iter()
        .map(|vsphere| vsphere.group)
        .collect()
}

fn references(snapshot: &Snapshot) -> Vec<Reference<'_>> {
    let mut references = Vec::new();
    for node in snapshot.all::<Node>() {
        references.extend(marks::group_of(node).map(|group| Reference {
            kind: "Node",
            name: &node.name,
            group,
        }));
    }
    for request in snapshot.all::<ManagedNode>() {
        references.push(Reference {
            kind: "ManagedNode",
            name: &request.name,
            group: &request.spec.nodegroup,
        });
    }
    references
}
