//! kOps instance groups on OpenStack, whose machines are Nova servers in a server group. On any other cloud, the groups
//! are read-only.

mod collect;
mod diagnose;
mod group;
mod names;
mod nova;
mod other_cloud;
mod plan;
mod planner;
mod specs;

use super::collector::Collector;
use super::flags::Flags;
use super::hook_spec::{Binding, HookSpec};
use super::inputs::{Inputs, NodeInputs};
use super::planner::Planner;
use super::source::Source;
use crate::apis::kubernetes::{EVENT, NODE, STATUS_MAP, nodes_by_label};
use crate::apis::openstack::errors::{self, ERROR_REPLY, Service};
use crate::fields::Field::{Part, Values};
use crate::model::{Gap, Group, MarkMeaning, NodeMark, Rule, Sign, Snapshot};
use crate::time::Time;
use names::{GROUP_LABEL, NAME, NEEDS_UPDATE_ANNOTATION};
use nova::{SERVER, SERVER_GROUP};
use specs::{CLUSTER, INSTANCE_GROUP};

static INPUTS: Inputs = Inputs {
    group_kind: Some(&INSTANCE_GROUP),
    other_kinds: &[
        &CLUSTER,
        &INSTANCE_GROUP,
        &SERVER,
        &SERVER_GROUP,
        &ERROR_REPLY,
    ],
    nodes: NodeInputs {
        marks: &[NodeMark::new(
            Sign::Taint("kops.k8s.io/scheduled-for-update"),
            MarkMeaning::OwnsCordon,
            "a rolling update of kOps",
        )],
        ..NodeInputs::required(
            &[Part(
                "metadata",
                &[
                    Part("labels", &[Values(&[GROUP_LABEL])]),
                    Part("annotations", &[Values(&[NEEDS_UPDATE_ANNOTATION])]),
                ],
            )],
            &[&["metadata", "labels", GROUP_LABEL]],
        )
    },
    ..Inputs::NONE
};

static HOOK: HookSpec = HookSpec {
    bindings: &[
        Binding::always(&NODE),
        Binding::always(&EVENT),
        Binding::always(&STATUS_MAP),
    ],
    queue: "nodegroup-status-kops",
    metric_group: "nodegroup-status-kops",
    node_label: None,
    calls_openstack: true,
    collect: collect::for_hook,
    lists_every_group: |snapshot| {
        snapshot.coverage.has_whole_list(&INSTANCE_GROUP) && !errors::has_any(snapshot)
    },
    samples: |_| Vec::new(),
};

pub struct Kops;

impl Source for Kops {
    fn name(&self) -> &'static str {
        NAME
    }

    fn inputs(&self) -> &'static Inputs {
        &INPUTS
    }

    fn rules(&self) -> Vec<&'static Rule> {
        vec![
            &diagnose::AFFINITY_EXHAUSTED,
            &diagnose::SERVER_GROUP_PROBLEM,
            &diagnose::FOREIGN_SERVERS,
        ]
    }

    fn discover<'a>(&self, snapshot: &'a Snapshot, _now: Time) -> Vec<Group<'a>> {
        let mut groups = Vec::new();
        let mut nodes = None;
        for mut kops in group::resolve(snapshot) {
            if !other_cloud::is_other_cloud(kops.cloud) {
                kops.group.findings = diagnose::findings(&kops);
                groups.push(kops.group);
            } else if other_cloud::is_shown(kops.spec) {
                let nodes = nodes.get_or_insert_with(|| nodes_by_label(snapshot, GROUP_LABEL));
                let own = nodes.remove(&*kops.spec.name).unwrap_or_default();
                groups.push(other_cloud::group(
                    kops.spec,
                    &own,
                    snapshot.coverage.is_listed(&NODE),
                ));
            }
        }
        groups
    }

    fn input_errors(&self, snapshot: &Snapshot) -> Vec<Gap> {
        errors::messages(snapshot, &[Service::Keystone, Service::Nova])
    }

    fn hook(&self) -> Option<&'static HookSpec> {
        Some(&HOOK)
    }

    fn collector(&self) -> Option<Flags<dyn Collector>> {
        Some(Flags::of_collector::<collect::KopsCollector>())
    }

    fn planner(&self) -> Option<Flags<dyn Planner>> {
        Some(Flags::of_planner::<planner::KopsPlanner>())
    }
}
