//! Deckhouse NodeGroups, with the machines that machine-controller-manager (MCM) or Cluster API runs for them.

mod agent;
mod capi;
mod diagnose;
mod disruption;
mod engine;
mod evidence;
mod group;
mod machine;
mod managers;
mod mcm;
mod members;
mod node_group;
mod rollout;
mod secrets;
mod synced;
mod update;
mod windows;

use std::collections::BTreeMap;

use super::hook_spec::{Binding, HookSpec};
use super::inputs::{Evidence, Inputs, NodeInputs, Shortcuts};
use super::source::Source;
use crate::apis::kubernetes::{EVENT, NODE, meta, template_taints};
use crate::fields::Field::{Part, Prefixed, Values};
use crate::input::ArchiveMember;
use crate::model::{
    Finding, Group, MarkMeaning, Node, NodeMark, Reference, Rule, Sign, Snapshot, Update,
};
use crate::status::Report;
use crate::status::metrics::{Gauge, Sample};
use crate::time::Time;
use group::{NAME, OWNER_KIND_ANNOTATION};
use machine::{Api, GroupMachine, MachineDeployment};
use node_group::{GROUP_LABEL, NODE_GROUP};
use secrets::{CHECKSUM_SECRET, ZONE_SECRET};

const MCM_SWITCH: &str = "NODEGROUP_STATUS_MCM";
const CAPI_SWITCH: &str = "NODEGROUP_STATUS_CAPI";

static INPUTS: Inputs = Inputs {
    group_kind: Some(&NODE_GROUP),
    cluster_kinds: &[
        &NODE_GROUP,
        &mcm::DEPLOYMENT,
        &mcm::MACHINE,
        &capi::DEPLOYMENT,
        &capi::MACHINE,
        &ZONE_SECRET,
        &CHECKSUM_SECRET,
        &EVENT,
    ],
    other_kinds: &[],
    nodes: NodeInputs {
        fields_for_every_hook: update::NODE_FIELDS,
        marks: &[NodeMark::new(
            Sign::Label("node.deckhouse.io/termination-in-progress", |value| {
                value != "false"
            }),
            MarkMeaning::Reclaim,
            "Deckhouse",
        )],
        ..NodeInputs::required(
            &[Part(
                "metadata",
                &[
                    Part("labels", &[Values(&[GROUP_LABEL])]),
                    Part(
                        "annotations",
                        &[
                            Values(&[update::CHECKSUM_ANNOTATION, OWNER_KIND_ANNOTATION]),
                            Prefixed(update::PREFIX),
                        ],
                    ),
                ],
            )],
            &[&["metadata", "labels", GROUP_LABEL]],
        )
    },
    evidence: Evidence {
        events: evidence::EVENTS,
        kinds: &[
            &evidence::INFRASTRUCTURE_MACHINE,
            &evidence::INSTANCE,
            &evidence::STATIC_INSTANCE,
        ],
        queries: evidence::queries,
        fields: &[
            (
                &NODE,
                &[Part(
                    "metadata",
                    &[Part("labels", &[Values(&[disruption::ARBITER_LABEL])])],
                )],
            ),
            (
                &NODE_GROUP,
                &[Part(
                    "spec",
                    &[Part("nodeTemplate", &[template_taints::FIELD])],
                )],
            ),
            (&mcm::MACHINE, &[meta::NAME]),
            (&mcm::DEPLOYMENT, machine::ROLLOUT_FIELDS),
            (&capi::DEPLOYMENT, machine::ROLLOUT_FIELDS),
        ],
    },
    shortcuts: Shortcuts {
        root_kind: None,
        group_labels: &[
            (&NODE, GROUP_LABEL),
            (&mcm::DEPLOYMENT, machine::DEPLOYMENT_GROUP_LABEL),
            (&capi::DEPLOYMENT, machine::DEPLOYMENT_GROUP_LABEL),
            (&capi::MACHINE, machine::DEPLOYMENT_GROUP_LABEL),
        ],
    },
    archive_members: &[
        ArchiveMember {
            marks_debug_archive: true,
            ..ArchiveMember::new("node-groups.json", &NODE_GROUP)
        },
        ArchiveMember::new("nodes.json", &NODE),
        ArchiveMember::new("events.json", &EVENT),
        ArchiveMember::new("instances.json", &evidence::INSTANCE),
        ArchiveMember::new("staticinstances.json", &evidence::STATIC_INSTANCE),
        ArchiveMember::new("machines.json", &mcm::MACHINE),
        ArchiveMember::new("cloud-machine-deployment.txt", &mcm::DEPLOYMENT),
        ArchiveMember::new("static-machine-deployment.txt", &capi::DEPLOYMENT),
    ],
    archive_folders: &[],
};

static HOOK: HookSpec = HookSpec {
    bindings: &[
        Binding::always(&NODE_GROUP),
        Binding::always(&NODE),
        Binding::switched(&mcm::DEPLOYMENT, MCM_SWITCH),
        Binding::switched(&mcm::MACHINE, MCM_SWITCH),
        Binding::switched(&capi::DEPLOYMENT, CAPI_SWITCH),
        Binding::switched(&capi::MACHINE, CAPI_SWITCH),
        Binding::always(&ZONE_SECRET),
        Binding::always(&CHECKSUM_SECRET),
        Binding::always(&EVENT),
    ],
    queue: "/modules/node-manager/update_ngs_statuses",
    metric_group: "nodegroup-status",
    node_label: Some(GROUP_LABEL),

    calls_openstack: false,
    collect: |_, _| Ok(()),
    lists_every_group: |_| false,
    samples,
};

pub struct Deckhouse;

impl Source for Deckhouse {
    fn name(&self) -> &'static str {
        NAME
    }

    fn inputs(&self) -> &'static Inputs {
        &INPUTS
    }

    fn rules(&self) -> Vec<&'static Rule> {
        vec![
            &agent::UPDATE_FAILING,
            &diagnose::ZONE_NOT_LISTED,
            &diagnose::ZONE_COUNT,
        ]
    }

    fn discover<'a>(&self, snapshot: &'a Snapshot, now: Time) -> Vec<Group<'a>> {
        group::groups(snapshot, now)
    }

    fn diagnose_group(&self, snapshot: &Snapshot, report: &Report, now: Time) -> Vec<Finding> {
        diagnose::findings(snapshot, report, now)
    }

    fn references<'a>(&self, snapshot: &'a Snapshot) -> Vec<Reference<'a>> {
        let mut references = Vec::new();
        let mut add = |kind, name, group| {
            if let Some(group) = group {
                references.push(Reference { kind, name, group });
            }
        };
        for node in snapshot.all::<Node>() {
            add(
                "Node",
                node.name.as_str(),
                node.labels.non_empty(GROUP_LABEL),
            );
        }
        for deployment in machine::deployments(snapshot) {
            add(
                "MachineDeployment",
                &deployment.name,
                deployment.group.as_deref(),
            );
        }
        for GroupMachine { name, group, .. } in machine::machines(snapshot) {
            add("Machine", name, group.as_deref());
        }
        references
    }

    fn update_recorded_on(&self, node: &Node) -> Option<Update> {
        let marks = update::Marks::of(node);
        marks.any.then(|| marks.update(update::Approval::Automatic))
    }

    fn how_to_scale(&self) -> Option<&'static str> {
        Some(
            "Deckhouse scales its own groups; \
            change the NodeGroup's spec.cloudInstances.minPerZone and maxPerZone, or spec.staticInstances.count",
        )
    }

    fn hook(&self) -> Option<&'static HookSpec> {
        Some(&HOOK)
    }
}

fn samples(snapshot: &Snapshot) -> Vec<Sample> {
    const INFO: Gauge = Gauge {
        name: "machine_deployment_node_group_info",
        help: "The node group of an MCM MachineDeployment.",
    };
    let mut groups: BTreeMap<&str, &str> = BTreeMap::new();
    for deployment in snapshot
        .all::<MachineDeployment>()
        .filter(|deployment| deployment.api == Api::Mcm)
    {
        groups.insert(
            &deployment.name,
            deployment.group.as_deref().unwrap_or_default(),
        );
    }
    for broken in snapshot
        .broken()
        .filter(|broken| *broken.kind == mcm::DEPLOYMENT)
    {
        groups.insert(
            &broken.name,
            broken.owners.first().map_or("", |owner| &owner.name),
        );
    }
    let mut samples = Vec::new();
    for (name, group) in groups {
        samples.push(Sample {
            gauge: INFO,
            value: 1,
            labels: vec![("name", name.into()), ("node_group", group.into())],
        });
    }
    samples
}
