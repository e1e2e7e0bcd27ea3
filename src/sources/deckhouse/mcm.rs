//! The MachineDeployments and Machines of machine-controller-manager that belong to NodeGroups.

use super::machine::{
    Api, DEPLOYMENT_GROUP_LABEL, GROUP_LABEL_FIELD, GroupMachine, MACHINE_SET_FIELD,
    MachineDeployment, NAMESPACE, SKIP_LABELLED_GROUP,
};
use super::node_group::GROUP_LABEL;
use crate::apis::kubernetes::meta::{LIFETIME, NAME, TYPE};
use crate::apis::mcm::{self, OPERATION_KEYS};
use crate::decode::Json;
use crate::failure::Failure;
use crate::fields::Field::{Matching, Part, Values};
use crate::fields::Test;
use crate::model::{Decoded, IfBroken, Kind, Object, Resource, Retry, Scope, StatusField};
use crate::text::non_empty;

pub static DEPLOYMENT: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        GROUP_LABEL_FIELD,
        Part(
            "metadata",
            &[
                Part("labels", &[Values(&[mcm::FREEZE_LABEL])]),
                Part("annotations", &[Values(&["zone"])]),
            ],
        ),
        Part("spec", &[Values(&["replicas", "paused"])]),
        Part(
            "status",
            &[
                Matching(
                    "conditions",
                    Test::OneOf("type", &["Frozen"]),
                    &[Values(&["type", "status", "reason", "message"])],
                ),
                Part(
                    "failedMachines",
                    &[
                        Values(&["name", "providerID", "ownerRef"]),
                        Part("lastOperation", &[Values(OPERATION_KEYS)]),
                    ],
                ),
            ],
        ),
    ],
    if_broken: SKIP_LABELLED_GROUP,
    unknown_without: &[StatusField::Desired, StatusField::Failures],
    ..Kind::object(
        "mds",
        "MCM MachineDeployments",
        Resource::new(
            &[mcm::API_GROUP],
            mcm::VERSIONS,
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
        // The hook watches only one namespace, so thousands of Machines need not repeat its name.
        Part("metadata", &[Values(&["name"])]),
        LIFETIME,
        MACHINE_SET_FIELD,
        Part(
            "spec",
            &[
                Values(&["providerID"]),
                Part(
                    "nodeTemplate",
                    &[Part(
                        "metadata",
                        &[Part("labels", &[Values(&[GROUP_LABEL])])],
                    )],
                ),
            ],
        ),
        Part(
            "status",
            &[
                Values(&["node"]),
                Part("currentStatus", &[Values(&["phase"])]),
                Matching(
                    "lastOperation",
                    Test::OneOf("state", &["Failed", "Processing"]),
                    &[Values(OPERATION_KEYS)],
                ),
            ],
        ),
    ],
    if_broken: IfBroken::SkipGroupAt(&[&[
        "spec",
        "nodeTemplate",
        "metadata",
        "labels",
        GROUP_LABEL,
    ]]),
    unknown_without: &[StatusField::Instances],
    ..Kind::object(
        "instances",
        "MCM Machines",
        Resource::new(
            &[mcm::API_GROUP],
            mcm::VERSIONS,
            "Machine",
            "machines",
            Scope::Namespace(NAMESPACE),
        ),
        decode_machine,
    )
};

fn decode_deployment(json: &Json) -> Decoded {
    let mut wire: mcm::Deployment = json.parse()?;
    if !wire.metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let zone = non_empty(
        wire.metadata
            .annotations
            .as_annotations(json)
            .text("zone")?,
    );
    let deployment = MachineDeployment {
        api: Api::Mcm,
        name: wire.metadata.take_name()?,
        group: non_empty(
            wire.metadata
                .labels
                .as_labels(json)
                .text(DEPLOYMENT_GROUP_LABEL)?,
        ),
        replicas: wire.spec.replicas,
        is_paused: wire.spec.paused,
        has_unobserved_spec: wire.has_unobserved_spec(),
        outdated_machines: wire.outdated_count(),
        is_frozen: wire.frozen_condition().is_some(),
        freeze_reason: wire.freeze_reason(json)?,
        failures: wire.failures(zone.as_deref()),
        zone,
    };
    let weight = 1 + deployment
        .failures
        .iter()
        .map(Failure::weight)
        .sum::<usize>();
    Ok(Some(
        Object::new(deployment.name.clone(), deployment).weighing(weight),
    ))
}

fn decode_machine(json: &Json) -> Decoded {
    let mut wire: mcm::Machine = json.parse()?;
    if !wire.metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let name = wire.metadata.take_name()?;
    let machine = GroupMachine {
        api: Api::Mcm,
        group: non_empty(wire.spec.node_label(json, GROUP_LABEL)?),
        machine_set: wire.metadata.owner_name("MachineSet"),
        created: wire.metadata.creation_timestamp.time(),
        deleting_since: wire.metadata.deletion_timestamp.time(),
        is_running: wire.phase() == "Running",
        failure: None,
        last_failed_operation: wire.failed_operation(&name).map(Box::new),
        // MCM retries until the Machine's creation timeout, and then replaces the Machine.
        retry: Some(Retry::Automatic),
        reasons: Vec::from_iter(wire.pending_operation()),
        deletion_stage: wire.deletion_stage(),
        infrastructure: None,
        name,
        provider_id: wire.spec.provider_id,
        node_name: wire.status.node,
    };
    Ok(Some(machine.into_object()))
}
