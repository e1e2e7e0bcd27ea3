//! The fields that we read from every Cluster API kind. They include no bootstrap data and no topology variables.

use crate::apis::cluster_api::wire::{PAUSED_ANNOTATION, VERSIONS};
use crate::apis::kubernetes::meta::CONDITION_KEYS;
use crate::fields::Field::{self, Part, Values};
use crate::model::{IfBroken, Resource, Scope};
use crate::sources::deckhouse_machines;

/// magnum-capi-helm labels an object with the name of its Magnum node group.
pub const HELM_GROUP_LABEL: &str = "capi.stackhpc.com/node-group";

pub const METADATA: Field = Part(
    "metadata",
    &[
        Values(&[
            "name",
            "namespace",
            "generation",
            "creationTimestamp",
            "deletionTimestamp",
        ]),
        Part(
            "ownerReferences",
            &[Values(&["kind", "name", "controller"])],
        ),
        Part(
            "labels",
            &[Values(&[
                "cluster.x-k8s.io/cluster-name",
                "cluster.x-k8s.io/deployment-name",
                "cluster.x-k8s.io/set-name",
                "cluster.x-k8s.io/pool-name",
                "cluster.x-k8s.io/control-plane-name",
                "cluster.x-k8s.io/control-plane",
                "topology.cluster.x-k8s.io/deployment-name",
                "topology.cluster.x-k8s.io/pool-name",
                "topology.cluster.x-k8s.io/owned",
                HELM_GROUP_LABEL,
            ])],
        ),
        Part(
            "annotations",
            &[Values(&[
                PAUSED_ANNOTATION,
                "machinedeployment.clusters.x-k8s.io/revision",
                "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size",
                "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size",
                "cluster.x-k8s.io/replicas-managed-by",
            ])],
        ),
    ],
);

const IN_EITHER_VERSION: &[Field] = &[
    Values(&[
        "failureMessage",
        "readyReplicas",
        "updatedReplicas",
        "upToDateReplicas",
    ]),
    Part("conditions", &[Values(CONDITION_KEYS)]),
];

pub const OWN_STATUS: Field = Part("status", IN_EITHER_VERSION);
pub const OTHER_STATUS: Field = Part(
    "status",
    &[
        Part("v1beta2", IN_EITHER_VERSION),
        Part("deprecated", &[Part("v1beta1", IN_EITHER_VERSION)]),
    ],
);

/// If an object cannot be decoded, we cannot trust its owner either. So every group in its namespace is skipped.
pub const SKIP_NAMESPACE: IfBroken = IfBroken::SkipGroupAt(&[&["metadata", "namespace"]]);

pub const fn resource(
    groups: &'static [&'static str],
    kind: &'static str,
    plural: &'static str,
) -> Resource {
    Resource::new(
        groups,
        VERSIONS,
        kind,
        plural,
        Scope::OtherNamespaces(deckhouse_machines::NAMESPACE),
    )
}
