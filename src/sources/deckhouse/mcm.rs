//! Decodes the MachineDeployments and Machines of machine-controller-manager.

use serde::Deserialize;

use super::machine::{
    Api, GROUP_LABEL_FIELD, MACHINE_SET_FIELD, Machine, MachineDeployment, NAMESPACE,
    SKIP_LABELLED_GROUP,
};
use super::node_group::GROUP_LABEL;
use crate::decode::{Json, Str};
use crate::failure::{Failure, quotable};
use crate::fields::Field::{Matching, Part, Values};
use crate::fields::Test;
use crate::model::{
    Decoded, Decoder, DeletionStage, IfBroken, Kind, Object, Origin, Reason, Resource, Scope,
    StatusField,
};
use crate::sources::kubernetes::meta::{Condition, LIFETIME, Meta, NAME, TYPE};
use crate::text::non_empty;
use crate::time::Stamp;

const OPERATION_KEYS: &[&str] = &["description", "lastUpdateTime", "state", "type"];

pub static DEPLOYMENT: Kind = Kind {
    binding: "mds",
    noun: "MachineDeployment",
    plural: "MCM MachineDeployments",
    origin: Origin::Kubernetes(Resource {
        groups: &["machine.sapcloud.io"],
        versions: &["v1alpha1"],
        kind: "MachineDeployment",
        plural: "machinedeployments",
        scope: Scope::Namespace(NAMESPACE),
        command: "kubectl get machinedeployments.machine.sapcloud.io -n d8-cloud-instance-manager -o json",
    }),
    fields: &[
        TYPE,
        NAME,
        GROUP_LABEL_FIELD,
        Part(
            "metadata",
            &[
                Part("labels", &[Values(&["freeze"])]),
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
    decoder: Decoder::Plain(decode_deployment),
    if_broken: SKIP_LABELLED_GROUP,
    unknown_without: &[StatusField::Desired, StatusField::Failures],
};

pub static MACHINE: Kind = Kind {
    binding: "instances",
    noun: "Machine",
    plural: "MCM Machines",
    origin: Origin::Kubernetes(Resource {
        groups: &["machine.sapcloud.io"],
        versions: &["v1alpha1"],
        kind: "Machine",
        plural: "machines",
        scope: Scope::Namespace(NAMESPACE),
        command: "kubectl get machines.machine.sapcloud.io -n d8-cloud-instance-manager -o json",
    }),
    fields: &[
        TYPE,
        NAME,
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
    decoder: Decoder::Plain(decode_machine),
    if_broken: IfBroken::SkipGroupAt(&[&[
        "spec",
        "nodeTemplate",
        "metadata",
        "labels",
        GROUP_LABEL,
    ]]),
    unknown_without: &[StatusField::Instances],
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Deployment<'a> {
    #[serde(borrow)]
    metadata: Meta<'a, DeploymentLabels<'a>, DeploymentAnnotations>,
    spec: DeploymentSpec,
    status: DeploymentStatus<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct DeploymentLabels<'a> {
    node_group: String,
    #[serde(borrow)]
    freeze: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeploymentAnnotations {
    zone: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeploymentSpec {
    replicas: u32,
    paused: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DeploymentStatus<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    failed_machines: Vec<FailedMachine<'a>>,
    observed_generation: Option<i64>,
    /// MCM leaves out either count if it is 0.
    replicas: u32,
    updated_replicas: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FailedMachine<'a> {
    name: String,
    #[serde(rename = "providerID")]
    provider_id: String,
    owner_ref: String,
    #[serde(borrow)]
    last_operation: Operation<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Operation<'a> {
    #[serde(borrow)]
    description: Str<'a>,
    last_update_time: Stamp,
    state: Str<'a>,
    r#type: Str<'a>,
}

impl Operation<'_> {
    fn failure(&self, name: &str) -> Failure {
        let operation = self.r#type.parse().unwrap_or_default();
        let failure = Failure::new(
            name,
            operation,
            &*self.description,
            self.last_update_time.time(),
        );
        Failure {
            state: self.state.to_string(),
            ..failure
        }
    }
}

fn decode_deployment(json: &Json) -> Decoded {
    let Deployment {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    if !metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let mut deployment = MachineDeployment {
        api: Api::Mcm,
        name: metadata.take_name()?,
        group: non_empty(metadata.labels.node_group),
        zone: non_empty(metadata.annotations.zone),
        replicas: spec.replicas,
        is_paused: spec.paused,
        has_unobserved_spec: status
            .observed_generation
            .is_some_and(|observed| metadata.generation > Some(observed)),
        has_outdated_machines: status.replicas > status.updated_replicas,
        ..MachineDeployment::default()
    };
    if let Some(frozen) = status
        .conditions
        .iter()
        .find(|condition| condition.r#type == "Frozen" && condition.is_true())
    {
        deployment.is_frozen = true;
        deployment.freeze_reason = Some(frozen.explanation().into());
    } else if metadata.labels.freeze.eq_ignore_ascii_case("True") {
        deployment.freeze_reason = Some("it has the label freeze=True".into());
    }
    for failed in status.failed_machines {
        let failure = Failure {
            provider_id: failed.provider_id,
            owner: failed.owner_ref,
            ..failed.last_operation.failure(&failed.name)
        };
        if failure != Failure::default() {
            deployment.failures.push(Failure {
                zone: deployment.zone.clone(),
                ..failure
            });
        }
    }
    let weight = 1 + deployment
        .failures
        .iter()
        .map(Failure::weight)
        .sum::<usize>();
    Ok(Some(
        Object::new(deployment.name.clone(), deployment).weighing(weight),
    ))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireMachine<'a> {
    #[serde(borrow)]
    metadata: Meta<'a>,
    spec: MachineSpec,
    status: MachineStatus<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MachineSpec {
    #[serde(rename = "providerID")]
    provider_id: String,
    node_template: NodeTemplate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeTemplate {
    metadata: TemplateMetadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TemplateMetadata {
    labels: TemplateLabels,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TemplateLabels {
    #[serde(rename = "node.deckhouse.io/group")]
    group: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MachineStatus<'a> {
    node: String,
    #[serde(borrow)]
    current_status: CurrentStatus<'a>,
    last_operation: Operation<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CurrentStatus<'a> {
    #[serde(borrow)]
    phase: Str<'a>,
}

fn decode_machine(json: &Json) -> Decoded {
    let WireMachine {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    if !metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let name = metadata.take_name()?;
    let operation = status.last_operation;
    let mut reasons = Vec::new();
    if operation.state == "Processing" && !operation.description.is_empty() {
        reasons.push(Reason {
            text: quotable(&operation.description),
            is_failure: false,
            since: operation.last_update_time.time(),
        });
    }
    // MCM keeps the next step of a deletion in the description, and reads it back from there.
    let is_unfinished = operation.state == "Processing" || operation.state == "Failed";
    let deletion_stage = [
        ("Initiate node drain", DeletionStage::Drain),
        ("Delete Volume Attachments", DeletionStage::Volumes),
        ("Initiate VM deletion", DeletionStage::Provider),
    ]
    .into_iter()
    .find_map(|(words, stage)| {
        (is_unfinished && operation.description.contains(words)).then_some(stage)
    });
    let machine = Machine {
        api: Api::Mcm,
        name: name.clone(),
        group: non_empty(spec.node_template.metadata.labels.group),
        machine_set: metadata.owner_name("MachineSet"),
        provider_id: spec.provider_id,
        node_name: status.node,
        created: metadata.creation_timestamp.time(),
        deleting_since: metadata.deletion_timestamp.time(),
        is_running: status.current_status.phase == "Running",
        failure: None,
        last_failed_operation: (operation.state == "Failed")
            .then(|| Box::new(operation.failure(&name))),
        reasons,
        deletion_stage,
        infrastructure: None,
    };
    Ok(Some(machine.into_object()))
}
