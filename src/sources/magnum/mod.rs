//! The node groups of OpenStack Magnum. Its Heat driver calls a worker machine a minion.

pub mod collect;
mod decode;
mod documents;
mod drivers;
mod failed_checks;
mod group;
mod minion;
pub mod plan;
mod stacks;

pub use group::{MagnumGroup, is_stand_in, names_master_group, resolve};

use super::source::{Binding, HookSpec, NodeUse, Reference, Source};
use crate::apis::kubernetes::{EVENT, NODE, STATUS_MAP};
use crate::apis::openstack::errors::{self, ERROR_REPLY, Service};
use crate::fields::Field::{Part, Values};
use crate::input::Comparison;
use crate::model::{Group, Node, Snapshot};
use crate::time::Time;
use decode::{CLUSTER, NODE_GROUP, RECENT_DELETIONS, RESOURCE, STACK, STACK_OUTPUT};
use drivers::{CLUSTER_ANNOTATION, CLUSTER_API_LABEL, HELM_LABEL, OWNER_ANNOTATION};
use group::{GROUP_LABEL, NAME};

pub static SOURCE: Source = Source {
    other_kinds: &[
        &CLUSTER,
        &NODE_GROUP,
        &RESOURCE,
        &STACK,
        &STACK_OUTPUT,
        &RECENT_DELETIONS,
        &ERROR_REPLY,
    ],
    nodes: NodeUse::new(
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
    group_kind: Some(&NODE_GROUP),
    lists_every_group: |snapshot| {
        snapshot.coverage.has_whole_list(&NODE_GROUP) && !errors::has_any(snapshot)
    },
    input_errors: |snapshot| {
        errors::messages(
            snapshot,
            &[Service::Keystone, Service::Magnum, Service::Heat],
        )
    },
    references,
    comparisons: &[
        Comparison::new(&NODE_GROUP, documents::node_group_facts),
        Comparison::new(&RESOURCE, documents::resource_facts),
    ],
    hook: Some(HookSpec {
        bindings: &[
            Binding::always(&NODE),
            Binding::always(&EVENT),
            Binding::always(&STATUS_MAP),
        ],
        queue: "nodegroup-status-magnum",
        metric_group: "nodegroup-status-magnum",
        node_label: None,
        runs_on_events: false,
        calls_openstack: true,
        collect: |host, collection| {
            collect::gather(
                host,
                collection,
                &host.required_variable("NODEGROUP_STATUS_MAGNUM_CLUSTER")?,
            );
            Ok(())
        },
    }),
    ..Source::new(NAME, groups)
};

fn groups(snapshot: &Snapshot, now: Time) -> Vec<Group<'_>> {
    resolve(snapshot, now)
        .into_iter()
        .map(|magnum| magnum.group)
        .collect()
}

fn references(snapshot: &Snapshot) -> Vec<Reference<'_>> {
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
