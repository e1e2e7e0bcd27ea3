//! Decodes the MachineDeployments and Machines of Cluster API, v1beta1 and v1beta2 alike.

use serde::Deserialize;

use super::machine::{
    Api, GROUP_LABEL_FIELD, MACHINE_SET_FIELD, Machine, MachineDeployment, NAMESPACE,
    SKIP_LABELLED_GROUP,
};
use crate::decode::{DecodeError, Json, Str};
use crate::failure::{Class, Failure, Operation, classify};
use crate::fields::Field::{self, Matching, Part, Values};
use crate::fields::Test;
use crate::model::{Decoded, Decoder, Kind, Object, Origin, Resource, Scope, StatusField};
use crate::sources::kubernetes::meta::{Condition, LIFETIME, Meta, NAME, TYPE};
use crate::text::non_empty;

const FAILURE_FIELDS: &[Field] = &[
    Values(&["failureMessage"]),
    Matching(
        "conditions",
        Test::OneOf(
            "type",
            &["InfrastructureReady", "DrainingSucceeded", "Deleting"],
        ),
        &[Values(&[
            "type",
            "status",
            "severity",
            "reason",
            "message",
            "lastTransitionTime",
        ])],
    ),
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
            "spec",
            &[
                Values(&["replicas"]),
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
        Part("spec", &[Values(&["providerID"])]),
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
    metadata: Meta<'a, Labels>,
    spec: DeploymentSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeploymentSpec {
    replicas: u32,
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
        // The condition is False during every ordinary start too, so that alone is no failure.
        let failed = not_ready.clone().find(|condition| {
            condition.severity == "Error" || classify(&condition.message).names_a_cause()
        });
        let messages = [
            &*self.status.failure_message,
            &*self.status.deprecated.v1beta1.failure_message,
        ];
        let message = messages.into_iter().find(|message| !message.is_empty());
        let Some(description) = message.or(failed.map(Condition::explanation)) else {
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

    fn failed_drain(&self, name: &str) -> Option<Failure> {
        let drain = self
            .conditions()
            .find(|condition| match &*condition.r#type {
                "DrainingSucceeded" => condition.is_false(),
                "Deleting" => classify(&condition.message) == Class::Drain,
                _ => false,
            })?;
        Some(Failure::new(
            name,
            Operation::Delete,
            drain.explanation(),
            self.metadata.deletion_timestamp.time(),
        ))
    }
}
