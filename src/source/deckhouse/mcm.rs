//! Decodes the MachineDeployments and Machines of machine-controller-manager.

use serde::Deserialize;

use crate::decode::{Json, Str};
use crate::failure::Failure;
use crate::kind::{Kind, MACHINE_NAMESPACE};
use crate::snapshot::{Machine, Pool, Record};
use crate::source::decoders::Decoded;
use crate::source::meta::{Condition, Meta};
use crate::text::non_empty;
use crate::time::Stamp;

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
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DeploymentStatus<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    failed_machines: Vec<FailedMachine<'a>>,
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
        let failure = Failure::new(
            name,
            &self.r#type.0,
            &*self.description.0,
            self.last_update_time.0,
        );
        Failure {
            state: self.state.0.to_string(),
            ..failure
        }
    }
}

pub fn decode_deployment(json: &Json) -> Decoded {
    let Deployment {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    if !metadata.is_in(MACHINE_NAMESPACE) {
        return Ok(Record::Nothing);
    }
    let name = metadata.take_name()?;
    let zone = non_empty(metadata.annotations.zone);
    let frozen = status
        .conditions
        .iter()
        .find(|it| it.r#type.is("Frozen") && it.status.is_true());
    let labelled = metadata
        .labels
        .freeze
        .is_true()
        .then_some("it has the label freeze=True");
    let failures = status.failed_machines.into_iter().map(|failed| Failure {
        provider_id: failed.provider_id,
        owner: failed.owner_ref,
        ..failed.last_operation.failure(&failed.name)
    });
    let failures = failures.filter(|failure| *failure != Failure::default());
    let pool = Pool {
        name,
        group: non_empty(metadata.labels.node_group),
        replicas: spec.replicas,
        frozen: frozen.is_some(),
        freeze_note: frozen
            .map(Condition::explanation)
            .or(labelled)
            .map(String::from),
        failures: failures
            .map(|failure| Failure {
                zone: zone.clone(),
                ..failure
            })
            .collect(),
        zone,
    };
    Ok(Record::Pool(Kind::McmDeployment, Box::new(pool)))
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

pub fn decode_machine(json: &Json) -> Decoded {
    let WireMachine {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    if !metadata.is_in(MACHINE_NAMESPACE) {
        return Ok(Record::Nothing);
    }
    let name = metadata.take_name()?;
    let operation = status.last_operation;
    let machine = Machine {
        group: non_empty(spec.node_template.metadata.labels.group),
        machine_set: metadata.machine_set(),
        provider_id: spec.provider_id,
        node_name: status.node,
        created: metadata.creation_timestamp.0,
        deleting_since: metadata.deletion_timestamp.0,
        running: status.current_status.phase.is("Running"),
        failure: None,
        trouble: operation
            .state
            .is("Failed")
            .then(|| Box::new(operation.failure(&name))),
        name,
    };
    Ok(Record::Machine(Kind::McmMachine, Box::new(machine)))
}
