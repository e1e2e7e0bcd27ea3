//! Decodes the MachineDeployments and Machines of Cluster API, v1beta1 and v1beta2 alike.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::machine::{
    Api, GROUP_LABEL_FIELD, MACHINE_SET_FIELD, Machine, MachineDeployment, NAMESPACE, Reference,
    SKIP_LABELLED_GROUP,
};
use crate::decode::{DecodeError, Json, Str};
use crate::failure::{Failure, Operation, quotable};
use crate::fields::Field::{self, Matching, Part, Values};
use crate::fields::Test;
use crate::model::{
    Decoded, Decoder, DeletionStage, Kind, Object, Origin, Reason, Resource, Scope, StatusField,
};
use crate::sources::kubernetes::meta::{CONDITION_KEYS, Condition, LIFETIME, Meta, NAME, TYPE};
use crate::text::non_empty;

const PAUSED_ANNOTATION: &str = "cluster.x-k8s.io/paused";

const FAILURE_FIELDS: &[Field] = &[
    Values(&["failureMessage"]),
    Matching(
        "conditions",
        Test::OneOf("status", &["False", "Unknown"]),
        &[Values(CONDITION_KEYS)],
    ),
    Matching("conditions", Test::OneOf("type", &["Deleting"]), &[]),
];

/// These are False when all is well.
const NEGATIVE_CONDITIONS: [&str; 5] = [
    "Deleting",
    "Paused",
    "Updating",
    "UpToDate",
    "OwnerRemediated",
];

pub static DEPLOYMENT: Kind = Kind {
    binding: "capi_mds",
    noun: "MachineDeployment",
    plural: "Cluster API MachineDeployments",
    origin: Origin::Kubernetes(Resource {
        groups: &["cluster.x-k8s.io"],
        versions: &["v1beta1", "v1beta2"],
        kind: "MachineDeployment",
        plural: "machinedeployments",
        scope: Scope::Namespace(NAMESPACE),
        command: "kubectl get machinedeployments.cluster.x-k8s.io -n d8-cloud-instance-manager -o json",
    }),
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
    decoder: Decoder::Plain(decode_deployment),
    if_broken: SKIP_LABELLED_GROUP,
    unknown_without: &[StatusField::Desired],
};

pub static MACHINE: Kind = Kind {
    binding: "capi_instances",
    noun: "Machine",
    plural: "Cluster API Machines",
    origin: Origin::Kubernetes(Resource {
        groups: &["cluster.x-k8s.io"],
        versions: &["v1beta1", "v1beta2"],
        kind: "Machine",
        plural: "machines",
        scope: Scope::Namespace(NAMESPACE),
        command: "kubectl get machines.cluster.x-k8s.io -n d8-cloud-instance-manager -o json",
    }),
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
    decoder: Decoder::Plain(decode_machine),
    if_broken: SKIP_LABELLED_GROUP,
    unknown_without: &[StatusField::Instances, StatusField::Failures],
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Labels {
    node_group: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Deployment<'a> {
    #[serde(borrow)]
    metadata: Meta<'a, Labels, Annotations>,
    spec: DeploymentSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations {
    #[serde(rename = "cluster.x-k8s.io/paused")]
    paused: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeploymentSpec {
    replicas: u32,
    paused: bool,
    template: Template,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Template {
    spec: MachineSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MachineSpec {
    #[serde(rename = "providerID")]
    provider_id: String,
    failure_domain: String,
    infrastructure_ref: Option<Box<Reference>>,
}

fn decode_deployment(json: &Json) -> Decoded {
    let Deployment { mut metadata, spec } = json.parse()?;
    if !metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let deployment = MachineDeployment {
        api: Api::ClusterApi,
        name: metadata.take_name()?,
        group: non_empty(metadata.labels.node_group),
        zone: non_empty(spec.template.spec.failure_domain),
        replicas: spec.replicas,
        is_paused: spec.paused || metadata.annotations.paused.is_some(),
        ..MachineDeployment::default()
    };
    Ok(Some(Object::new(deployment.name.clone(), deployment)))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireMachine<'a> {
    #[serde(borrow)]
    metadata: Meta<'a, Labels>,
    spec: MachineSpec,
    status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    #[serde(borrow)]
    phase: Str<'a>,
    node_ref: NodeRef,
    failure_message: Str<'a>,
    conditions: Vec<Condition<'a>>,
    deprecated: Deprecated<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeRef {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Deprecated<'a> {
    #[serde(borrow)]
    v1beta1: OldStatus<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OldStatus<'a> {
    #[serde(borrow)]
    failure_message: Str<'a>,
    conditions: Vec<Condition<'a>>,
}

fn decode_machine(json: &Json) -> Decoded {
    let mut wire: WireMachine = json.parse()?;
    if !wire.metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let name = wire.metadata.take_name()?;
    let machine = Machine {
        api: Api::ClusterApi,
        name: name.clone(),
        failure: wire.failure(&name)?.map(Box::new),
        last_failed_operation: wire.failed_drain(&name).map(Box::new),
        reasons: wire.reasons()?,
        deletion_stage: wire.deletion_stage(),
        infrastructure: wire.spec.infrastructure_ref.take(),
        machine_set: wire.metadata.owner_name("MachineSet"),
        group: non_empty(wire.metadata.labels.node_group),
        provider_id: wire.spec.provider_id,
        node_name: wire.status.node_ref.name,
        created: wire.metadata.creation_timestamp.time(),
        deleting_since: wire.metadata.deletion_timestamp.time(),
        is_running: wire.status.phase == "Running",
    };
    Ok(Some(machine.into_object()))
}

impl WireMachine<'_> {
    /// v1beta2 conditions have no severity, but their v1beta1 twins are kept beside them.
    fn conditions(&self) -> impl Iterator<Item = &Condition<'_>> + Clone {
        self.status
            .conditions
            .iter()
            .chain(&self.status.deprecated.v1beta1.conditions)
    }

    fn failure(&self, name: &str) -> Result<Option<Failure>, DecodeError> {
        let mut not_ready = self
            .conditions()
            .filter(|condition| condition.r#type == "InfrastructureReady" && condition.is_false());
        let failed = self
            .conditions()
            .find(|condition| self.is_failed_by(condition));
        let messages = [
            &*self.status.failure_message,
            &*self.status.deprecated.v1beta1.failure_message,
        ];
        let message = messages.into_iter().find(|message| !message.is_empty());
        let mut message = message.or(failed.map(Condition::explanation));
        if message.is_none() && self.status.phase == "Failed" {
            let said = self
                .conditions()
                .filter(|condition| condition.is_false())
                .map(Condition::explanation)
                .find(|text| !text.is_empty());
            message = said.or(Some("the Machine's phase is Failed"));
        }
        let Some(description) = message else {
            return Ok(None);
        };

        let changed = failed
            .or(not_ready.next())
            .map_or(Ok(None), Condition::changed)?;
        let deleting_since = self.metadata.deletion_timestamp.time();
        let time = changed
            .max(deleting_since)
            .or(self.metadata.creation_timestamp.time());
        let operation = if deleting_since.is_some() {
            Operation::Delete
        } else {
            Operation::Create
        };
        Ok(Some(Failure {
            provider_id: self.spec.provider_id.clone(),
            owner: self.metadata.owner_name("MachineSet"),
            ..Failure::new(name, operation, description, time)
        }))
    }

    fn is_failed_by(&self, condition: &Condition) -> bool {
        let is_deleting = self.metadata.deletion_timestamp.time().is_some();
        let has_reason = |reasons: &[&str]| {
            condition.is_false() && !is_deleting && reasons.contains(&&*condition.reason)
        };
        match &*condition.r#type {
            // These are False during every ordinary start too, so that alone is no failure.
            "InfrastructureReady" | "BootstrapConfigReady" | "BootstrapReady" => {
                let is_wait = self.conditions().any(|twin| {
                    twin.message == condition.message
                        && twin.severity == "Info"
                        && !twin.is_failure()
                });
                condition.is_failure() && !is_wait
                    || has_reason(&["InstanceDeleted", "InstanceNotFound", "ObjectDeleted"])
            }
            "HealthCheckSucceeded" => has_reason(&[
                "NodeStartupTimeout",
                "UnhealthyNode",
                "UnhealthyMachine",
                "NodeDeleted",
                "NodeNotFound",
            ]),
            _ => false,
        }
    }

    /// An ordinary drain has the severity Info.
    fn failed_drain(&self, name: &str) -> Option<Failure> {
        let drain = self
            .conditions()
            .find(|condition| condition.r#type == "DrainingSucceeded" && condition.is_failure())?;
        Some(Failure::new(
            name,
            Operation::Delete,
            drain.explanation(),
            self.metadata.deletion_timestamp.time(),
        ))
    }

    fn reasons(&self) -> Result<Vec<Reason>, DecodeError> {
        let mut reasons: Vec<Reason> = Vec::new();
        for condition in self.conditions() {
            if condition.r#type == "Deleting"
                && condition.is_true()
                && !condition.explanation().is_empty()
            {
                reasons.insert(
                    0,
                    Reason {
                        text: quotable(condition.explanation()),
                        is_failure: false,
                        since: condition.changed()?,
                    },
                );
            } else if !NEGATIVE_CONDITIONS.contains(&&*condition.r#type) {
                // Whether the Machine has failed is for `failure` to say.
                reasons.extend(condition.as_reason()?.map(|reason| Reason {
                    is_failure: false,
                    ..reason
                }));
            }
        }
        Ok(reasons)
    }

    fn deletion_stage(&self) -> Option<DeletionStage> {
        self.conditions().find_map(|condition| {
            let stage = if condition.r#type == "Deleting" {
                &condition.reason
            } else {
                &condition.r#type
            };
            let is_current = if condition.r#type == "Deleting" {
                condition.is_true()
            } else {
                condition.is_false()
            };
            match &**stage {
                _ if !is_current => None,
                "WaitingForPreDrainHook"
                | "WaitingForPreTerminateHook"
                | "PreDrainDeleteHookSucceeded"
                | "PreTerminateDeleteHookSucceeded" => Some(DeletionStage::Hook),
                "DrainingNode" | "DrainingSucceeded" => Some(DeletionStage::Drain),
                "WaitingForVolumeDetach" | "VolumeDetachSucceeded" => Some(DeletionStage::Volumes),
                "WaitingForInfrastructureDeletion" => Some(DeletionStage::Provider),
                "InfrastructureReady" if condition.reason.starts_with("Delet") => {
                    Some(DeletionStage::Provider)
                }
                _ => None,
            }
        })
    }
}
