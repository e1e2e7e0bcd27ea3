//! Decodes a Machine, with what it reports about its Node in the shoot.

use super::deployment::MACHINE_SPEC;
use super::names::{
    DEPLOYMENT_LABEL, POOL_LABEL, deployment_of_set, describe, group_of_broken, resource,
};
use crate::apis::kubernetes::meta::{CONDITION_KEYS, Condition, LIFETIME, NAME, TYPE, condition};
use crate::apis::kubernetes::node_conditions;
use crate::apis::mcm::{self, OPERATION_KEYS};
use crate::decode::{DecodeError, Json};
use crate::failure::{Class, Failure, Operation, quotable};
use crate::fields::Field::{Matching, Part, Values};
use crate::fields::Test;
use crate::model::{
    Decoded, Decoder, DeletionStage, IfBroken, Interests, Kind, MachineState, Node, Object, Origin,
    Readiness, Reason, RemoteNode, Retry, StatusField,
};
use crate::sources::deckhouse_machines::NAMESPACE;
use crate::text::non_empty;
use crate::time::Time;

const NODE_NAME_LABEL: &str = "node";
const NOT_ADMITTED: &str = "its Node is Ready, but MCM also waits for the Node's other conditions and its node-critical pods";

pub static MACHINE: Kind = Kind {
    binding: "gardener_machines",
    noun: "Machine",
    plural: "MCM Machines",
    origin: Origin::Kubernetes(resource("Machine", "machines")),
    fields: &[
        TYPE,
        NAME,
        LIFETIME,
        MACHINE_SPEC,
        Part(
            "metadata",
            &[
                Part("labels", &[Values(&[DEPLOYMENT_LABEL, NODE_NAME_LABEL])]),
                Matching(
                    "ownerReferences",
                    Test::OneOf("kind", &["MachineSet"]),
                    &[Values(&["kind", "name"])],
                ),
            ],
        ),
        Part("spec", &[Values(&["providerID"])]),
        Part(
            "status",
            &[
                Values(&["node"]),
                Part("currentStatus", &[Values(&["phase", "preserveExpiryTime"])]),
                Part(
                    "lastOperation",
                    &[Values(OPERATION_KEYS), Values(&["errorCode"])],
                ),
                Part("conditions", &[Values(CONDITION_KEYS)]),
            ],
        ),
    ],
    decoder: Decoder::WithInterests(decode),
    if_broken: IfBroken::SkipGroupNamedBy(|json| {
        let in_template = ["spec", "nodeTemplate", "metadata", "labels", POOL_LABEL];
        group_of_broken(
            json,
            &[
                &in_template,
                &["metadata", "labels", DEPLOYMENT_LABEL],
                &["metadata", "name"],
            ],
        )
    }),
    unknown_without: &[
        StatusField::Instances,
        StatusField::Nodes,
        StatusField::UpToDate,
        StatusField::Failures,
    ],
};

#[derive(Debug)]
pub struct PoolMachine {
    pub namespace: String,
    pub name: String,
    /// This is empty for a Machine that has no MachineDeployment.
    pub deployment: String,
    pub pool: Option<String>,
    pub zone: Option<String>,
    pub class: String,
    pub provider_id: String,
    pub created: Option<Time>,
    pub state: MachineState,
    pub deleting_since: Option<Time>,
    pub is_updating_in_place: bool,
    /// Until when MCM keeps this failed machine for somebody to examine.
    pub preserved_until: Option<Time>,
    pub node: Option<RemoteNode>,
    pub failure: Option<Box<Failure>>,
    pub retry: Retry,
    pub reason: Option<Reason>,
    pub deletion_stage: Option<DeletionStage>,
}

fn decode(json: &Json, interests: &Interests) -> Decoded {
    let mut wire: mcm::Machine = json.parse()?;
    if wire.metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let name = wire.metadata.take_name()?;
    let labels = wire.metadata.labels.as_labels(json);
    let set = wire.metadata.owner_name("MachineSet");
    let deleting_since = wire.metadata.deletion_timestamp.time();
    let mut machine = PoolMachine {
        namespace: wire.metadata.namespace.to_string(),
        deployment: match labels.text(DEPLOYMENT_LABEL)? {
            label if set.is_empty() => label,
            _ => deployment_of_set(&set).into(),
        },
        pool: non_empty(wire.spec.node_label(json, POOL_LABEL)?),
        zone: non_empty(wire.spec.node_label(json, Node::ZONE_LABEL)?),
        class: wire.spec.class.name.clone(),
        provider_id: wire.spec.provider_id.clone(),
        created: wire.metadata.creation_timestamp.time(),
        state: state(
            wire.phase(),
            deleting_since.is_some(),
            wire.is_creation_last(),
        ),
        deleting_since,
        is_updating_in_place: wire.phase().starts_with("InPlace"),
        preserved_until: wire.preserved_until().filter(|_| wire.phase() == "Failed"),
        retry: retry(&wire),
        failure: failure(&wire, &name).map(Box::new),
        reason: wire.pending_operation(),
        deletion_stage: wire.deletion_stage(),
        node: None,
        name,
    };
    if !wire.has_lost_node() {
        let node_name = non_empty(labels.text(NODE_NAME_LABEL)?).unwrap_or(wire.status.node);
        machine.node = node_of(&machine, node_name, &wire.status.conditions, interests)?;
    }
    let is_ready = machine
        .node
        .as_ref()
        .is_some_and(|node| node.readiness == Readiness::Ready);
    if is_ready && machine.state == MachineState::Creating {
        machine.reason = Some(Reason {
            text: NOT_ADMITTED.into(),
            is_failure: false,
            since: None,
        });
    }
    let weight = 3 + machine.failure.as_deref().map_or(0, Failure::weight);
    let key = Object::namespaced_key(&machine.namespace, &machine.name);
    Ok(Some(Object::new(key, machine).weighing(weight)))
}

/// `is_creation_last` is whether the Machine's last operation is still its creation.
fn state(phase: &str, is_deleted: bool, is_creation_last: bool) -> MachineState {
    match phase {
        _ if is_deleted => MachineState::Deleting,
        "Terminating" => MachineState::Deleting,
        "" | "Pending" | "CrashLoopBackOff" => MachineState::Creating,
        "Failed" if is_creation_last => MachineState::Creating,
        _ => MachineState::Running,
    }
}

fn failure(wire: &mcm::Machine, name: &str) -> Option<Failure> {
    let mut failure = match wire.phase() {
        "Failed" | "CrashLoopBackOff" | "InPlaceUpdateFailed" => wire.last_operation(name),
        _ => wire.failed_operation(name).filter(is_obstacle)?,
    };
    if wire.phase() == "InPlaceUpdateFailed" {
        failure.operation = Operation::Update;
    }
    // A failed health check ends in Go's dump of the Node's conditions, which we show in a readable form.
    if let Some(dump) = failure.description.find(" Node Conditions: [") {
        failure.description.truncate(dump);
    }
    // The provider's driver has guessed its code from the same text, so the code counts only if the text shows nothing.
    if failure.class() == Class::Unknown {
        failure.stated_class = match wire.error_code() {
            "ResourceExhausted" => Some(Class::Capacity),
            "Unauthenticated" | "PermissionDenied" => Some(Class::Auth),
            "InvalidArgument" => Some(Class::Config),
            _ => None,
        };
    }
    Some(failure)
}

fn retry(wire: &mcm::Machine) -> Retry {
    match wire.phase() {
        "Failed" if wire.preserved_until().is_some() => Retry::AfterPreservation,
        "InPlaceUpdateFailed" => Retry::Never,
        _ => Retry::Automatic,
    }
}

/// After its drain timeout, MCM deletes a machine by force, and a drain that has failed no longer holds it up.
pub fn is_obstacle(failure: &Failure) -> bool {
    failure.operation != Operation::Delete || !failure.description.contains("force deletion")
}

/// A Machine has its Node's name before that Node joins, but a copy of the Node's conditions only afterwards.
fn node_of(
    machine: &PoolMachine,
    name: String,
    conditions: &[Condition],
    interests: &Interests,
) -> Result<Option<RemoteNode>, DecodeError> {
    if conditions.is_empty() {
        return Ok(None);
    }
    let ready = condition(conditions, "Ready");
    let readiness = match ready {
        Some(ready) if ready.is_true() => Readiness::Ready,
        Some(_) => Readiness::NotReady,
        None => Readiness::Unknown,
    };
    let changed = ready.map_or(Ok(None), Condition::changed)?;
    let not_ready = ready.filter(|ready| !ready.is_true());
    Ok(Some(RemoteNode {
        name: non_empty(name).unwrap_or_else(|| machine.name.clone()),
        zone: machine.zone.clone(),
        // The Node of a Machine that is still being created has never been Ready.
        created: changed.filter(|_| machine.state == MachineState::Creating),
        readiness,
        readiness_changed: changed,
        readiness_reason: not_ready
            .map(|ready| quotable(ready.explanation()))
            .unwrap_or_default(),
        conditions: conditions
            .iter()
            .filter_map(|own| node_conditions::unless_in_order(own, interests))
            .collect(),
        kubelet_version: String::new(),
        describe_command: describe("machine", &machine.namespace, &machine.name),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use MachineState::{Creating, Deleting, Running};

    #[test]
    fn each_phase_has_its_state() {
        for (phase, is_deleted, is_creation_last, expected) in [
            ("", false, false, Creating),
            ("CrashLoopBackOff", false, true, Creating),
            ("Failed", false, true, Creating),
            ("Failed", false, false, Running),
            ("Unknown", false, false, Running),
            ("Running", false, true, Running),
            ("InPlaceUpdateFailed", false, false, Running),
            ("Running", true, true, Deleting),
            ("Terminating", false, false, Deleting),
        ] {
            assert_eq!(
                state(phase, is_deleted, is_creation_last),
                expected,
                "{phase}"
            );
        }
    }
}
