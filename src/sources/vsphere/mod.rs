//! The node groups of kubernetes-vmware-autoscaler, which records them in Node annotations and in two files.

mod collect;
mod diagnose;
mod files;
mod group;
mod managed;
mod marks;
mod members;
mod plan;
mod planner;
mod vm;

use super::collector::Collector;
use super::flags::Flags;
use super::hook_spec::{Binding, HookSpec};
use super::inputs::{Inputs, NodeInputs};
use super::planner::Planner;
use super::source::Source;
use crate::apis::kubernetes::{EVENT, NODE, STATUS_MAP};
use crate::model::{Group, Node, Reference, Rule, Snapshot, StatusField};
use crate::time::Time;
use files::{CONFIG_FILE, STATE_FILE, State};
use group::NAME;
use managed::{MANAGED_NODE, ManagedNode};
use vm::VM;

static INPUTS: Inputs = Inputs {
    cluster_kinds: &[&MANAGED_NODE],
    other_kinds: &[&STATE_FILE, &CONFIG_FILE, &VM],
    nodes: NodeInputs {
        fields: marks::NODE_FIELDS,
        group_paths: &[
            &["metadata", "annotations", marks::GROUP],
            &["metadata", "labels", marks::GROUP],
        ],
        // The Nodes are also the only record of a group's machines.
        unknown_without: StatusField::ALL,
        ..NodeInputs::NONE
    },
    ..Inputs::NONE
};

static HOOK: HookSpec = HookSpec {
    bindings: &[
        Binding::always(&NODE),
        Binding::always(&EVENT),
        Binding::always(&STATUS_MAP),
        Binding::switched(&MANAGED_NODE, "NODEGROUP_STATUS_MANAGED_NODES"),
    ],
    queue: "nodegroup-status-vsphere",
    metric_group: "nodegroup-status-vsphere",
    node_label: None,
    calls_openstack: false,
    collect: collect::files_for_hook,
    lists_every_group: |snapshot| snapshot.only::<State>().is_some(),
    samples: |_| Vec::new(),
};

pub struct Vsphere;

impl Source for Vsphere {
    fn name(&self) -> &'static str {
        NAME
    }

    fn inputs(&self) -> &'static Inputs {
        &INPUTS
    }

    fn rules(&self) -> Vec<&'static Rule> {
        vec![
            &diagnose::DUPLICATE_INDEX,
            &diagnose::FORMER_MEMBER,
            &diagnose::GROUP_NOT_CREATED,
            &diagnose::MEMBERSHIP_UNKNOWN,
        ]
    }

    fn discover<'a>(&self, snapshot: &'a Snapshot, _now: Time) -> Vec<Group<'a>> {
        let mut groups = Vec::new();
        for mut vsphere in group::resolve(snapshot, &[]) {
            vsphere.group.findings = diagnose::findings(&vsphere);
            groups.push(vsphere.group);
        }
        groups
    }

    fn references<'a>(&self, snapshot: &'a Snapshot) -> Vec<Reference<'a>> {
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

    fn hook(&self) -> Option<&'static HookSpec> {
        Some(&HOOK)
    }

    fn collector(&self) -> Option<Flags<dyn Collector>> {
        Some(Flags::of_collector::<collect::VsphereCollector>())
    }

    fn planner(&self) -> Option<Flags<dyn Planner>> {
        Some(Flags::of_planner::<planner::VspherePlanner>())
    }
}
