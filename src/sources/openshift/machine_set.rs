//! Decodes a MachineSet and the ControlPlaneMachineSet. Their templates have the provider's settings, which are never read.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::names::{MASTER, NAMESPACE, machine_resource};
use crate::apis::kubernetes::meta::{Document, LIFETIME, Meta, NAME, TYPE};
use crate::decode::Json;
use crate::failure::quotable;
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, IfBroken, Kind, Object, SpecProgress, StatusField};

pub static SET: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        LIFETIME,
        Part(
            "metadata",
            &[
                Values(&["generation"]),
                Part(
                    "annotations",
                    &[Values(&[
                        "machine.openshift.io/cluster-api-autoscaler-node-group-min-size",
                        "machine.openshift.io/cluster-api-autoscaler-node-group-max-size",
                    ])],
                ),
            ],
        ),
        Part(
            "spec",
            &[
                Values(&["replicas"]),
                Part(
                    "template",
                    &[Part("spec", &[Part("metadata", &[Values(&["labels"])])])],
                ),
            ],
        ),
        Part(
            "status",
            &[Values(&[
                "replicas",
                "observedGeneration",
                "errorMessage",
                "authoritativeAPI",
            ])],
        ),
    ],
    if_broken: IfBroken::SkipGroupAt(&[&["metadata", "name"]]),
    unknown_without: &[StatusField::Desired, StatusField::Limits],
    ..Kind::object(
        "openshift_machine_sets",
        "MachineSets",
        machine_resource(&["v1beta1"], "MachineSet", "machinesets"),
        decode_set,
    )
};

pub static CONTROL_PLANE_SET: Kind = Kind {
    fields: &[TYPE, NAME, Part("spec", &[Values(&["replicas"])])],
    if_broken: IfBroken::SkipGroupNamedBy(|_| Some(MASTER.into())),
    unknown_without: &[StatusField::Desired],
    ..Kind::object(
        "openshift_control_plane_sets",
        "ControlPlaneMachineSets",
        machine_resource(&["v1"], "ControlPlaneMachineSet", "controlplanemachinesets"),
        decode_control_plane_set,
    )
};

#[derive(Debug)]
pub struct MachineSet {
    pub name: String,
    pub replicas: u32,
    pub min: Option<u32>,
    pub max: Option<u32>,
    pub spec: SpecProgress,
    pub counted_machines: u32,
    pub node_labels: BTreeMap<String, String>,
    /// Why the Machine API cannot use the MachineSet. This is empty if it can.
    pub error: String,
    /// Which API manages the machines, in a cluster that has a copy of each MachineSet in Cluster API.
    pub authority: Option<Authority>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Authority {
    MachineApi,
    /// The authority has moved to Cluster API, or is moving.
    Elsewhere,
}

#[derive(Debug)]
pub struct ControlPlaneSet {
    pub replicas: Option<u32>,
}

type Wire<'a> = Document<Meta<'a, IgnoredAny, Annotations>, Spec, Status>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations {
    #[serde(rename = "machine.openshift.io/cluster-api-autoscaler-node-group-min-size")]
    min_size: String,
    #[serde(rename = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size")]
    max_size: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    replicas: Option<u32>,
    template: Template,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Template {
    spec: MachineSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MachineSpec {
    metadata: NodeMetadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeMetadata {
    labels: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    replicas: u32,
    observed_generation: Option<i64>,
    error_message: String,
    #[serde(rename = "authoritativeAPI")]
    authoritative_api: String,
}

fn decode_set(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    if !metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let is_being_deleted = metadata.deletion_timestamp.time().is_some();
    let has_unobserved_spec = metadata.is_newer_than(status.observed_generation);
    let set = MachineSet {
        name: metadata.take_name()?,
        replicas: if is_being_deleted {
            0
        } else {
            spec.replicas.unwrap_or(1)
        },
        min: metadata.annotations.min_size.parse().ok(),
        max: metadata.annotations.max_size.parse().ok(),
        spec: SpecProgress::new(is_being_deleted, has_unobserved_spec),
        counted_machines: status.replicas,
        node_labels: spec.template.spec.metadata.labels,
        error: quotable(&status.error_message),
        authority: match status.authoritative_api.as_str() {
            "" => None,
            "MachineAPI" => Some(Authority::MachineApi),
            _ => Some(Authority::Elsewhere),
        },
    };
    let weight = 1 + set.node_labels.len();
    Ok(Some(Object::new(set.name.clone(), set).weighing(weight)))
}

fn decode_control_plane_set(json: &Json) -> Decoded {
    let Wire {
        mut metadata, spec, ..
    } = json.parse()?;
    if !metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    Ok(Some(Object::new(
        metadata.take_name()?,
        ControlPlaneSet {
            replicas: spec.replicas,
        },
    )))
}
