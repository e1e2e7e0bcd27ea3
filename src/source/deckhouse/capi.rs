//! Decodes the MachineDeployments and Machines of Cluster API, v1beta1 and v1beta2 alike.

use serde::Deserialize;

use crate::decode::{DecodeError, Json, Str};
use crate::failure::{Class, Failure, classify};
use crate::kind::{Kind, MACHINE_NAMESPACE};
use crate::snapshot::{Machine, Pool, Record};
use crate::source::decoders::Decoded;
use crate::source::meta::{Condition, Meta};
use crate::text::non_empty;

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

pub fn decode_deployment(json: &Json) -> Decoded {
    let Deployment { mut metadata, spec } = json.parse()?;
    if !metadata.is_in(MACHINE_NAMESPACE) {
        return Ok(Record::Nothing);
    }
    let pool = Pool {
        name: metadata.take_name()?,
        group: non_empty(metadata.labels.node_group),
        zone: non_empty(spec.template.spec.failure_domain),
        replicas: spec.replicas,
        ..Pool::default()
    };
    Ok(Record::Pool(Kind::CapiDeployment, Box::new(pool)))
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

pub fn decode_machine(json: &Json) -> Decoded {
    let mut wire: WireMachine = json.parse()?;
    if !wire.metadata.is_in(MACHINE_NAMESPACE) {
        return Ok(Record::Nothing);
    }
    let name = wire.metadata.take_name()?;
    let machine = Machine {
        failure: wire.failure(&name)?.map(Box::new),
        trouble: wire.failed_drain(&name).map(Box::new),
        name,
        machine_set: wire.metadata.machine_set(),
        group: non_empty(wire.metadata.labels.node_group),
        provider_id: wire.spec.provider_id,
        node_name: wire.status.node_ref.name,
        created: wire.metadata.creation_timestamp.0,
        deleting_since: wire.metadata.deletion_timestamp.0,
        running: wire.status.phase.is("Running"),
    };
    Ok(Record::Machine(Kind::CapiMachine, Box::new(machine)))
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
            .filter(|it| it.r#type.is("InfrastructureReady") && it.status.is_false());
        // The condition is False during every ordinary start too, so that alone is no failure.
        let failed = not_ready
            .clone()
            .find(|it| it.severity.is("Error") || classify(&it.message.0).names_a_cause());
        let messages = [
            &self.status.failure_message,
            &self.status.deprecated.v1beta1.failure_message,
        ];
        let message = messages
            .into_iter()
            .find(|message| !message.is(""))
            .map(|message| &*message.0);
        let Some(description) = message.or(failed.map(Condition::explanation)) else {
            return Ok(None);
        };

        let changed = failed
            .or(not_ready.next())
            .map_or(Ok(None), Condition::changed)?;
        let deleting_since = self.metadata.deletion_timestamp.0;
        let time = changed
            .max(deleting_since)
            .or(self.metadata.creation_timestamp.0);
        let operation = if deleting_since.is_some() {
            "Delete"
        } else {
            "Create"
        };
        Ok(Some(Failure {
            provider_id: self.spec.provider_id.clone(),
            owner: self.metadata.machine_set(),
            ..Failure::new(name, operation, description, time)
        }))
    }

    fn failed_drain(&self, name: &str) -> Option<Failure> {
        let drain = self.conditions().find(|it| {
            it.r#type.is("DrainingSucceeded") && it.status.is_false()
                || it.r#type.is("Deleting") && classify(&it.message.0) == Class::Drain
        })?;
        Some(Failure::new(
            name,
            "Delete",
            drain.explanation(),
            self.metadata.deletion_timestamp.0,
        ))
    }
}
