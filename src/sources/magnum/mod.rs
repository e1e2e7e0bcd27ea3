//! The node groups of OpenStack Magnum. Its Heat driver calls a worker machine a minion.

mod collect;
mod decode;
mod diagnose;
mod documents;
mod drivers;
mod failed_checks;
mod group;
mod minion;
mod plan;
mod planner;
mod stacks;

use super::collector::Collector;
use super::flags::Flags;
use super::hook_spec::{Binding, HookSpec};
use super::inputs::{Inputs, NodeInputs};
use super::planner::Planner;
use super::source::Source;
use crate::apis::kubernetes::{EVENT, NODE, STATUS_MAP};
use crate::apis::openstack::errors::{self, ERROR_REPLY, Service};
use crate::fields::Field::{Part, Values};
use crate::model::{Gap, Group, Node, Reference, Rule, Snapshot};
use crate::time::Time;
use decode::{CLUSTER, NODE_GROUP, RECENT_DELETIONS, RESOURCE, STACK, STACK_OUTPUT};
use drivers::{CLUSTER_ANNOTATION, CLUSTER_API_LABEL, HELM_LABEL, OWNER_ANNOTATION};
use group::{GROUP_LABEL, NAME};

static INPUTS: Inputs = Inputs {
    group_kind: Some(&NODE_GROUP),
    other_kinds: &[
        &CLUSTER,
        &NODE_GROUP,
        &RESOURCE,
        &STACK,
        &STACK_OUTPUT,
        &RECENT_DELETIONS,
        &ERROR_REPLY,
    ],
    nodes: NodeInputs::required(
        &[Part(
            "metadata",
            &[
                Part(
                    "labels",
                    &[Values(&[GROUP_LABEL, CLUSTER_API_LABEL, HELM_LABEL])],
                ),
                Part(
                    "annotations",
                    &[Values(&[CLUSTER_ANNOTATION, OWNER_ANNOTATION])],
                ),
            ],
        )],
        &[&["metadata", "labels", GROUP_LABEL]],
    ),
    ..Inputs::NONE
};

static HOOK: HookSpec = HookSpec {
    bindings: &[
        Binding::always(&NODE),
        Binding::always(&EVENT),
        Binding::always(&STATUS_MAP),
    ],
    queue: "nodegroup-status-magnum",
    metric_group: "nodegroup-status-magnum",
    node_label: None,
    calls_openstack: true,
    collect: collect::for_hook,
    lists_every_group: |snapshot| {
        snapshot.coverage.has_whole_list(&NODE_GROUP) && !errors::has_any(snapshot)
    },
    samples: |_| Vec::new(),
};

pub struct Magnum;

impl Source for Magnum {
    fn name(&self) -> &'static str {
        NAME
    }

    fn inputs(&self) -> &'static Inputs {
        &INPUTS
    }

    fn rules(&self) -> Vec<&'static Rule> {
        vec![&diagnose::STACK_FAILED, &failed_checks::STACK_CHECK_FAILED]
    }

    fn discover<'a>(&self, snapshot: &'a Snapshot, now: Time) -> Vec<Group<'a>> {
        let groups = group::resolve(snapshot, now);
        groups.into_iter().map(|magnum| magnum.group).collect()
    }

    fn input_errors(&self, snapshot: &Snapshot) -> Vec<Gap> {
        errors::messages(
            snapshot,
            &[Service::Keystone, Service::Magnum, Service::Heat],
        )
    }

    fn references<'a>(&self, snapshot: &'a Snapshot) -> Vec<Reference<'a>> {
        let mut references = Vec::new();
        for node in snapshot
            .all::<Node>()
            .filter(|node| !node.is_control_plane())
        {
            references.extend(node.labels.non_empty(GROUP_LABEL).map(|group| Reference {
                kind: "Node",
                name: &node.name,
                group,
            }));
        }
        references
    }

    fn hook(&self) -> Option<&'static HookSpec> {
        Some(&HOOK)
    }

    fn collector(&self) -> Option<Flags<dyn Collector>> {
        Some(Flags::of_collector::<collect::MagnumCollector>())
    }

    fn planner(&self) -> Option<Flags<dyn Planner>> {
        Some(Flags::of_planner::<planner::MagnumPlanner>())
    }
}
