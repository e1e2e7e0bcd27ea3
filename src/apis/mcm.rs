//! The MachineDeployments and Machines of Gardener's machine-controller-manager (MCM).

use serde::Deserialize;

use super::kubernetes::meta::{Condition, Meta, NameRef, condition};
use super::kubernetes::tags::RawTags;
use crate::apis::kubernetes::rolling_update::RollingUpdate;
use crate::decode::{DecodeError, Json, Str};
use crate::failure::{Failure, quotable};
use crate::model::{DeletionStage, Reason};
use crate::time::{Stamp, Time};

pub const API_GROUP: &str = "machine.sapcloud.io";
pub const VERSIONS: &[&str] = &["v1alpha1"];
pub const FREEZE_LABEL: &str = "freeze";
/// The fields of a `lastOperation` that we read.
pub const OPERATION_KEYS: &[&str] = &["description", "lastUpdateTime", "state", "type"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Deployment<'a> {
    #[serde(borrow)]
    pub metadata: Meta<'a, RawTags<'a>, RawTags<'a>>,
    pub spec: DeploymentSpec<'a>,
    status: DeploymentStatus<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DeploymentSpec<'a> {
    pub replicas: u32,
    pub paused: bool,
    #[serde(borrow)]
    pub strategy: Strategy<'a>,
    pub template: Template<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Strategy<'a> {
    #[serde(borrow)]
    r#type: Str<'a>,
    rolling_update: RollingUpdate<'a>,
    in_place_update: RollingUpdate<'a>,
}

impl Strategy<'_> {
    pub fn max_unavailable(&self, replicas: u32) -> Result<u32, DecodeError> {
        match &*self.r#type {
            "InPlaceUpdate" => self
                .in_place_update
                .max_unavailable(replicas, "spec.strategy.inPlaceUpdate"),
            "" | "RollingUpdate" => self
                .rolling_update
                .max_unavailable(replicas, "spec.strategy.rollingUpdate"),
            _ => Ok(0),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Template<'a> {
    #[serde(borrow)]
    pub spec: MachineSpec<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DeploymentStatus<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    failed_machines: Vec<FailedMachine<'a>>,
    observed_generation: Option<i64>,
    // MCM omits each of these two counts when it is 0.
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
    last_operation: WireOperation<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireOperation<'a> {
    #[serde(borrow)]
    description: Str<'a>,
    last_update_time: Stamp,
    state: Str<'a>,
    error_code: Str<'a>,
    r#type: Str<'a>,
}

impl WireOperation<'_> {
    fn as_failure(&self, machine_name: &str) -> Failure {
        let operation = self.r#type.parse().unwrap_or_default();
        Failure {
            state: self.state.to_string(),
            ..Failure::new(
                machine_name,
                operation,
                &*self.description,
                self.last_update_time.time(),
            )
        }
    }
}

impl<'a> Deployment<'a> {
    pub fn has_unobserved_spec(&self) -> bool {
        self.metadata.is_newer_than(self.status.observed_generation)
    }

    pub fn machine_count(&self) -> u32 {
        self.status.replicas
    }

    pub fn outdated_count(&self) -> u32 {
        self.status
            .replicas
            .saturating_sub(self.status.updated_replicas)
    }

    pub fn condition(&self, name: &str) -> Option<&Condition<'a>> {
        condition(&self.status.conditions, name)
    }

    pub fn frozen_condition(&self) -> Option<&Condition<'a>> {
        let mut conditions = self.status.conditions.iter();
        conditions.find(|condition| condition.r#type == "Frozen" && condition.is_true())
    }

    /// Returns why MCM has frozen the MachineDeployment. MCM sets a condition and a label, but not always both.
    pub fn freeze_reason(&self, json: &Json<'a>) -> Result<Option<String>, DecodeError> {
        if let Some(condition) = self.frozen_condition() {
            return Ok(Some(condition.explanation().into()));
        }
        let label = self.metadata.labels.as_labels(json).text(FREEZE_LABEL)?;
        Ok(label
            .eq_ignore_ascii_case("True")
            .then(|| "it has the label freeze=True".into()))
    }

    /// Returns the entries of `status.failedMachines` that are not empty.
    pub fn failures(&self, zone: Option<&str>) -> Vec<Failure> {
        let mut failures = Vec::new();
        for failed in &self.status.failed_machines {
            let failure = Failure {
                provider_id: failed.provider_id.clone(),
                owner: failed.owner_ref.clone(),
                ..failed.last_operation.as_failure(&failed.name)
            };
            if failure != Failure::default() {
                failures.push(Failure {
                    zone: zone.map(String::from),
                    ..failure
                });
            }
        }
        failures
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Machine<'a> {
    #[serde(borrow)]
    pub metadata: Meta<'a, RawTags<'a>>,
    pub spec: MachineSpec<'a>,
    pub status: MachineStatus<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MachineSpec<'a> {
    #[serde(rename = "providerID")]
    pub provider_id: String,
    #[serde(borrow)]
    node_template: NodeTemplate<'a>,
    pub class: NameRef,
    pub creation_timeout: Str<'a>,
    pub drain_timeout: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeTemplate<'a> {
    #[serde(borrow)]
    metadata: TemplateMetadata<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TemplateMetadata<'a> {
    #[serde(borrow)]
    labels: RawTags<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MachineStatus<'a> {
    pub node: String,
    #[serde(borrow)]
    current_status: CurrentStatus<'a>,
    last_operation: WireOperation<'a>,
    /// A copy of the Node's conditions.
    pub conditions: Vec<Condition<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CurrentStatus<'a> {
    #[serde(borrow)]
    phase: Str<'a>,
    preserve_expiry_time: Stamp,
}

impl<'a> MachineSpec<'a> {
    /// Returns a label that the Machine's Node will get, or an empty string.
    pub fn node_label(&self, json: &Json<'a>, key: &str) -> Result<String, DecodeError> {
        let labels = self.node_template.metadata.labels.as_labels(json);
        labels
            .text(key)
            .map_err(|error| error.under("spec.nodeTemplate"))
    }
}

impl Machine<'_> {
    pub fn phase(&self) -> &str {
        &self.status.current_status.phase
    }

    pub fn preserved_until(&self) -> Option<Time> {
        self.status.current_status.preserve_expiry_time.time()
    }

    pub fn is_creation_last(&self) -> bool {
        self.status.last_operation.r#type == "Create"
    }

    /// Returns the gRPC code that the provider's driver gave the last operation's error.
    pub fn error_code(&self) -> &str {
        &self.status.last_operation.error_code
    }

    pub fn last_operation(&self, machine_name: &str) -> Failure {
        self.status.last_operation.as_failure(machine_name)
    }

    pub fn failed_operation(&self, machine_name: &str) -> Option<Failure> {
        (self.status.last_operation.state == "Failed").then(|| self.last_operation(machine_name))
    }

    /// Returns what MCM says about the operation that it is still working on.
    pub fn pending_operation(&self) -> Option<Reason> {
        let operation = &self.status.last_operation;
        (operation.state == "Processing" && !operation.description.is_empty()).then(|| Reason {
            text: quotable(&operation.description),
            is_failure: false,
            since: operation.last_update_time.time(),
        })
    }

    /// Whether the Machine's Node has been deleted, or its VM. MCM then leaves its copy of the conditions as it was.
    pub fn has_lost_node(&self) -> bool {
        let description = &self.status.last_operation.description;
        description.starts_with("Node object went missing")
            || self.deletion_stage() == Some(DeletionStage::Cleanup)
    }

    /// MCM stores the next step of a deletion as a phrase in the description, and reads it back from there.
    pub fn deletion_stage(&self) -> Option<DeletionStage> {
        const PHRASES: [(&str, DeletionStage); 6] = [
            ("getting VM Status", DeletionStage::Lookup),
            ("Initiate node drain", DeletionStage::Drain),
            ("Delete Volume Attachments", DeletionStage::Volumes),
            ("Initiate VM deletion", DeletionStage::Provider),
            ("Initiate node object deletion", DeletionStage::Cleanup),
            (
                "Initiate machine object finalizer removal",
                DeletionStage::Cleanup,
            ),
        ];
        let operation = &self.status.last_operation;
        if operation.state != "Processing" && operation.state != "Failed" {
            return None;
        }
        // The description may quote an earlier step, so the last phrase counts.
        let positions = PHRASES
            .iter()
            .filter_map(|(phrase, stage)| Some((operation.description.rfind(phrase)?, stage)));
        let (_, stage) = positions.max_by_key(|&(position, _)| position)?;
        Some(*stage)
    }
}
