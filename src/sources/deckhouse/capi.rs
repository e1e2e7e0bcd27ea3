//! The MachineDeployments and Machines of Cluster API that belong to NodeGroups.

use super::machine::{
    Api, DEPLOYMENT_GROUP_LABEL, GROUP_LABEL_FIELD, GroupMachine, MACHINE_SET_FIELD,
    MachineDeployment, NAMESPACE, SKIP_LABELLED_GROUP,
};
use crate::apis::cluster_api::progress::Progress;
use crate::apis::cluster_api::wire::{
    API_GROUP, MachineSpec, OwnerSpec, PAUSED_ANNOTATION, VERSIONS, Wire,
};
use crate::apis::kubernetes::meta::{CONDITION_KEYS, LIFETIME, NAME, TYPE};
use crate::decode::Json;
use crate::fields::Field::{self, Matching, Part, Values};
use crate::fields::Test;
use crate::model::{Decoded, Kind, Object, Resource, Scope, StatusField};
use crate::sources::deckhouse_machines::belongs_to_deckhouse;
use crate::text::non_empty;

const FAILURE_FIELDS: &[Field] = &[
    Values(&["failureMessage"]),
    Matching(
        "conditions",
        Test::OneOf("status", &["False", "Unknown"]),
        &[Values(CONDITION_KEYS)],
    ),
    Matching("conditions", Test::OneOf("type", &["Deleting"]), &[]),
];

pub static DEPLOYMENT: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        GROUP_LABEL_FIELD,
        Part(
            "metadata",
            &[Part("annotations", &[Values(&[PAUSED_ANNOTATION])])],
        ),
        Part(
            "spec",
            &[
                Values(&["replicas", "paused"]),
                Part("template", &[Part("spec", &[Values(&["failureDomain"])])]),
            ],
        ),
    ],
    if_broken: SKIP_LABELLED_GROUP,
    unknown_without: &[StatusField::Desired],
    ..Kind::object(
        "capi_mds",
        "Cluster API MachineDeployments",
        Resource::new(
            &[API_GROUP],
            VERSIONS,
            "MachineDeployment",
            "machinedeployments",
            Scope::Namespace(NAMESPACE),
        ),
        decode_deployment,
    )
};

pub static MACHINE: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        LIFETIME,
        GROUP_LABEL_FIELD,
        MACHINE_SET_FIELD,
        Part(
            "spec",
            &[
                Values(&["providerID"]),
                Part("infrastructureRef", &[Values(&["kind", "name"])]),
            ],
        ),
        Part("status", FAILURE_FIELDS),
        Part(
            "status",
            &[
                Values(&["phase"]),
                Part("nodeRef", &[Values(&["name"])]),
                Part("deprecated", &[Part("v1beta1", FAILURE_FIELDS)]),
            ],
        ),
    ],
    if_broken: SKIP_LABELLED_GROUP,
    unknown_without: &[StatusField::Instances, StatusField::Failures],
    ..Kind::object(
        "capi_instances",
        "Cluster API Machines",
        Resource::new(
            &[API_GROUP],
            VERSIONS,
            "Machine",
            "machines",
            Scope::Namespace(NAMESPACE),
        ),
        decode_machine,
    )
};

fn decode_deployment(json: &Json) -> Decoded {
    let mut wire: Wire<OwnerSpec> = json.parse()?;
    if !belongs_to_deckhouse(&wire, json)? {
        return Ok(None);
    }
    let status = &wire.status;
    let up_to_date = status.up_to_date_replicas.or(status.updated_replicas);
    let deployment = MachineDeployment {
        has_unobserved_spec: status
            .observed_generation
            .is_some_and(|observed| wire.metadata.generation > Some(observed)),
        outdated_machines: status
            .replicas
            .unwrap_or(0)
            .saturating_sub(up_to_date.unwrap_or(0)),
        api: Api::ClusterApi,
        name: wire.metadata.take_name()?,
        group: non_empty(
            wire.metadata
                .labels
                .as_labels(json)
                .text(DEPLOYMENT_GROUP_LABEL)?,
        ),
        zone: non_empty(wire.spec.template.spec.failure_domain),
        replicas: wire.spec.replicas.unwrap_or(0),
        is_paused: wire.spec.paused || wire.metadata.annotations.paused.is_some(),
        ..MachineDeployment::default()
    };
    Ok(Some(Object::new(deployment.name.clone(), deployment)))
}

fn decode_machine(json: &Json) -> Decoded {
    let mut wire: Wire<MachineSpec> = json.parse()?;
    if !belongs_to_deckhouse(&wire, json)? {
        return Ok(None);
    }
    let name = wire.metadata.take_name()?;
    let progress = Progress::of_filtered(&wire);
    let machine = GroupMachine {
        api: Api::ClusterApi,
        failure: progress.failure(&name)?.map(Box::new),
        last_failed_operation: progress.failed_drain(&name).map(Box::new),
        retry: progress.retry(),
        reasons: progress.reasons()?,
        deletion_stage: progress.deletion_stage(),
        name,
        infrastructure: wire.spec.infrastructure_ref,
        machine_set: wire.metadata.owner_name("MachineSet"),
        group: non_empty(
            wire.metadata
                .labels
                .as_labels(json)
                .text(DEPLOYMENT_GROUP_LABEL)?,
        ),
        provider_id: wire.spec.provider_id,
        node_name: wire.status.node_ref.name,
        created: wire.metadata.creation_timestamp.time(),
        deleting_since: wire.metadata.deletion_timestamp.time(),
        is_running: wire.status.phase == "Running",
    };
    Ok(Some(machine.into_object()))
}
