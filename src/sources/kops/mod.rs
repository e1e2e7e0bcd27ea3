//! kOps instance groups on OpenStack, whose machines are Nova servers in a server group.

pub mod collect;
mod group;
mod names;
mod nova;
pub mod plan;
mod specs;

pub use group::{KopsGroup, resolve};

use std::path::PathBuf;

use super::source::{Binding, HookSpec, NodeUse, Source};
use crate::apis::kubernetes::{EVENT, NODE, STATUS_MAP};
use crate::apis::openstack::errors::{self, ERROR_REPLY, Service};
use crate::fields::Field::{Part, Values};
use crate::input::Comparison;
use crate::model::{Group, Snapshot};
use crate::time::Time;
use group::{GROUP_LABEL, NAME, NEEDS_UPDATE_ANNOTATION};
use nova::{SERVER, SERVER_GROUP, Server};
use specs::{CLUSTER, Cluster, INSTANCE_GROUP, InstanceGroup};

pub static SOURCE: Source = Source {
    other_kinds: &[
        &CLUSTER,
        &INSTANCE_GROUP,
        &SERVER,
        &SERVER_GROUP,
        &ERROR_REPLY,
    ],
    nodes: NodeUse::new(
        &[Part(
            "metadata",
            &[
                Part("labels", &[Values(&[GROUP_LABEL])]),
                Part("annotations", &[Values(&[NEEDS_UPDATE_ANNOTATION])]),
            ],
        )],
        &[&["metadata", "labels", GROUP_LABEL]],
    ),
    group_kind: Some(&INSTANCE_GROUP),
    comparisons: &[
        Comparison::whole::<Cluster>(&CLUSTER),
        Comparison::whole::<InstanceGroup>(&INSTANCE_GROUP),
        Comparison::new(&SERVER, |object| {
            Some(vec![("status", object.value::<Server>()?.status.clone())])
        }),
    ],
    lists_every_group: |snapshot| {
        snapshot.coverage.has_whole_list(&INSTANCE_GROUP) && !errors::has_any(snapshot)
    },
    input_errors: |snapshot| errors::messages(snapshot, &[Service::Keystone, Service::Nova]),
    hook: Some(HookSpec {
        bindings: &[
            Binding::always(&NODE),
            Binding::always(&EVENT),
            Binding::always(&STATUS_MAP),
        ],
        queue: "nodegroup-status-kops",
        metric_group: "nodegroup-status-kops",
        node_label: None,
        runs_on_events: false,
        calls_openstack: true,
        collect: |host, collection| {
            let spec = host
                .variable("NODEGROUP_STATUS_KOPS_SPEC")
                .map(PathBuf::from);
            collect::gather(
                host,
                collection,
                &host.required_variable("NODEGROUP_STATUS_KOPS_CLUSTER")?,
                spec.as_deref(),
            );
            Ok(())
        },
    }),
    ..Source::new(NAME, groups)
};

fn groups(snapshot: &Snapshot, _now: Time) -> Vec<Group<'_>> {
    resolve(snapshot)
        .into_iter()
        .map(|kops| kops.group)
        .collect()
}
