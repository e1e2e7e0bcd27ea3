//! Decodes a Machine of the Machine API.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::names::{MASTER, NAMESPACE, machine_resource};
use crate::apis::kubernetes::meta::{
    CONDITION_KEYS, Condition, Document, LIFETIME, Meta, NAME, NameRef, TYPE, condition,
};
use crate::decode::{DecodeError, Json, Raw};
use crate::failure::{Class, Failure, Operation};
use crate::fields::Field::{self, Part, Values};
use crate::model::{
    Decoded, DeletionStage, IfBroken, Kind, MachineState, Object, Reason, StatusField, Tags,
};
use crate::text::non_empty;
use crate::time::{Stamp, Time};

const SET_LABEL: &str = "machine.openshift.io/cluster-api-machineset";
const ROLE_LABEL: &str = "machine.openshift.io/cluster-api-machine-role";
const ZONE_LABEL: &str = "machine.openshift.io/zone";
/// The group of the Machines that have no MachineSet, and are not in the control plane.
const STANDALONE: &str = "machines";
const CONDITIONS: Field = Part("conditions", &[Values(CONDITION_KEYS)]);

pub static MACHINE: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        LIFETIME,
        // A MachineHealthCheck may select any label.
        Part(
            "metadata",
            &[
                Values(&["labels"]),
                Part("annotations", &[Values(&["metal3.io/BareMetalHost"])]),
                Part("ownerReferences", &[Values(&["kind", "name"])]),
            ],
        ),
        Part("spec", &[Values(&["providerID"])]),
        Part(
            "status",
            &[
                Values(&["phase", "errorMessage", "errorReason", "lastUpdated"]),
                Part("nodeRef", &[Values(&["name"])]),
                CONDITIONS,
                Part("providerStatus", &[CONDITIONS]),
            ],
        ),
    ],
    if_broken: IfBroken::SkipGroupNamedBy(group_of_broken),
    unknown_without: &[
        StatusField::Instances,
        StatusField::Nodes,
        StatusField::UpToDate,
        StatusField::Failures,
    ],
    ..Kind::object(
        "openshift_machines",
        "Machines",
        machine_resource(&["v1beta1"], "Machine", "machines"),
        decode,
    )
};

#[derive(Debug, Default)]
pub struct ApiMachine {
    pub name: String,
    pub group: String,
    pub labels: Tags,
    pub provider_id: String,
    pub node_name: String,
    pub state: MachineState,
    pub since: Option<Time>,
    pub has_vm: bool,
    pub is_bare_metal: bool,
    /// The phase `Failed` is final: the Machine is not retried, and still counts as a replica.
    pub has_failed_for_good: bool,
    pub failure: Option<Box<Failure>>,
    pub deletion_stage: Option<DeletionStage>,
    /// What the deletion is waiting for.
    pub reason: Option<Reason>,
}

impl ApiMachine {
    pub fn zone(&self) -> Option<&str> {
        self.labels.non_empty(ZONE_LABEL)
    }

    pub fn has_set(&self) -> bool {
        self.group != MASTER && self.group != STANDALONE
    }
}

fn group_of_broken(json: &Json) -> Option<String> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Owned<'a> {
        #[serde(borrow)]
        metadata: Meta<'a>,
    }
    let label = |key| json.text_at(&["metadata", "labels", key]);
    let owner = json
        .parse()
        .map(|owned: Owned| owned.metadata.owner_name("MachineSet"));
    let set = owner.ok().and_then(non_empty).or(label(SET_LABEL));
    Some(group_name(set, label(ROLE_LABEL).as_deref()))
}

fn group_name(set: Option<String>, role: Option<&str>) -> String {
    match set {
        _ if role == Some(MASTER) => MASTER.into(),
        Some(set) => set,
        None => STANDALONE.into(),
    }
}

type Wire<'a> = Document<Meta<'a, BTreeMap<String, String>, Annotations>, Spec, Status<'a>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations {
    #[serde(rename = "metal3.io/BareMetalHost")]
    host: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    #[serde(rename = "providerID")]
    provider_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    phase: String,
    error_message: String,
    error_reason: String,
    last_updated: Stamp,
    node_ref: NameRef,
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    provider_status: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProviderStatus<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
}

fn decode(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    if !metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let name = metadata.take_name()?;
    let deleting_since = metadata.deletion_timestamp.time();
    let state = match deleting_since {
        Some(_) => MachineState::Deleting,
        None if status.node_ref.name.is_empty() => MachineState::Creating,
        None => MachineState::Running,
    };
    let set = non_empty(metadata.owner_name("MachineSet")).or(metadata
        .labels
        .get(SET_LABEL)
        .cloned()
        .and_then(non_empty));
    let mut machine = ApiMachine {
        group: group_name(set, metadata.labels.get(ROLE_LABEL).map(String::as_str)),
        state,
        since: deleting_since.or(metadata.creation_timestamp.time()),
        has_vm: !spec.provider_id.is_empty() || status.phase == "Provisioned",
        is_bare_metal: !metadata.annotations.host.is_empty(),
        has_failed_for_good: status.phase == "Failed",
        failure: failure(json, &status, &name, state)?.map(Box::new),
        labels: metadata.labels.into_iter().collect(),
        provider_id: spec.provider_id,
        name,
        ..ApiMachine::default()
    };
    if state == MachineState::Deleting {
        let (stage, obstacle) = deletion_stage(&status);
        machine.deletion_stage = Some(stage);
        machine.reason = obstacle.map(Condition::quote).transpose()?;
    }
    machine.node_name = status.node_ref.name;
    let zone = machine.zone().map(String::from);
    if let Some(failure) = &mut machine.failure {
        failure.zone = zone;
    }
    let weight = 2
        + machine.labels.keys().count() / 4
        + machine.failure.as_deref().map_or(0, Failure::weight);
    Ok(Some(
        Object::new(machine.name.clone(), machine).weighing(weight),
    ))
}

fn failure(
    json: &Json,
    status: &Status,
    name: &str,
    state: MachineState,
) -> Result<Option<Failure>, DecodeError> {
    let operation = match state {
        MachineState::Creating => Operation::Create,
        MachineState::Deleting => Operation::Delete,
        MachineState::Running | MachineState::Stopped => Operation::default(),
    };
    if status.phase == "Failed" && state != MachineState::Deleting {
        let texts = [
            &*status.error_message,
            &*status.error_reason,
            "the Machine's phase is Failed",
        ];
        let text = texts
            .into_iter()
            .find(|text| !text.is_empty())
            .unwrap_or_default();
        let is_gone = text.to_lowercase().contains("can't find created instance");
        return Ok(Some(Failure {
            stated_class: is_gone.then_some(Class::Gone),
            ..Failure::new(name, operation, text, status.last_updated.time())
        }));
    }
    // The shape of `providerStatus` is the provider's own, so we use it only if it fits.
    let of_provider: ProviderStatus = status
        .provider_status
        .and_then(|raw| json.part(raw).parse().ok())
        .unwrap_or_default();
    // vSphere gives a failed creation the reason `MachineCreationSucceeded`, so only the status counts.
    let is_failed_creation = |own: &&Condition| {
        matches!(&*own.r#type, "MachineCreation" | "MachineCreated") && own.is_false()
    };
    let is_provisioning = state == MachineState::Creating && status.phase != "Provisioned";
    if let Some(refused) = of_provider
        .conditions
        .iter()
        .find(is_failed_creation)
        .filter(|_| is_provisioning)
    {
        return Ok(Some(Failure::new(
            name,
            operation,
            refused.explanation(),
            refused.changed().unwrap_or_default(),
        )));
    }
    match condition(&status.conditions, "InstanceExists")
        .filter(|own| own.reason == "ErrorCheckingProvider")
    {
        Some(unknown) => Ok(Some(Failure::new(
            name,
            Operation::default(),
            unknown.explanation(),
            unknown.changed()?,
        ))),
        None => Ok(None),
    }
}

/// Returns the stage, and the condition that says what it waits for. `Drainable` and `Terminable` are False whenever a
/// Machine has a hook, so they mean something only during a deletion.
fn deletion_stage<'s, 'a>(status: &'s Status<'a>) -> (DeletionStage, Option<&'s Condition<'a>>) {
    let failed = |name| condition(&status.conditions, name).filter(|own| own.is_false());
    let is_drained = status.node_ref.name.is_empty()
        || condition(&status.conditions, "Drained").is_some_and(Condition::is_true);
    match (failed("Drainable"), failed("Terminable")) {
        (Some(hook), _) => (DeletionStage::Hook, Some(hook)),
        _ if !is_drained => (DeletionStage::Drain, failed("Drained")),
        (None, Some(hook)) => (DeletionStage::Hook, Some(hook)),
        (None, None) => (DeletionStage::Provider, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::Dialect;
    use DeletionStage::{Drain, Hook, Provider};

    #[test]
    fn a_deletion_is_at_the_first_stage_that_it_has_not_passed() {
        for (conditions, expected) in [
            ("Drainable=False Terminable=False", Hook),
            ("Drainable=True Terminable=False", Drain),
            ("Drained=False", Drain),
            ("Drained=True Terminable=False", Hook),
            ("Drained=True Terminable=True", Provider),
        ] {
            let pairs = conditions
                .split(' ')
                .filter_map(|pair| pair.split_once('='));
            let list: Vec<_> = pairs
                .map(|(name, status)| serde_json::json!({"type": name, "status": status}))
                .collect();
            let text =
                serde_json::json!({"nodeRef": {"name": "n"}, "conditions": list}).to_string();
            let status = Json::new(text.as_bytes(), Dialect::Json).parse().unwrap();
            assert_eq!(deletion_stage(&status).0, expected, "{conditions}");
        }
    }
}
