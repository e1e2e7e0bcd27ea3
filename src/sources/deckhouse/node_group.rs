//! Decodes a `deckhouse.io/v1` NodeGroup.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use strum::VariantNames;

use super::update::Approval;
use crate::decode::{DecodeError, Json, Raw, required, unquoted};
use crate::fields::Field::{Matching, Part, Values};
use crate::fields::Test;
use crate::model::{
    Decoded, Decoder, IfBroken, Kind, Object, Origin, Resource, Scope, Status, StatusField,
};
use crate::sources::kubernetes::meta::TYPE;
use crate::time::{Stamp, Time};

/// On its Nodes.
pub const GROUP_LABEL: &str = "node.deckhouse.io/group";

pub static NODE_GROUP: Kind = Kind {
    binding: "ngs",
    noun: "NodeGroup",
    plural: "NodeGroups",
    origin: Origin::Kubernetes(Resource {
        groups: &["deckhouse.io"],
        versions: &["v1"],
        kind: "NodeGroup",
        plural: "nodegroups",
        scope: Scope::All,
        command: "kubectl get nodegroups.deckhouse.io --show-managed-fields -o json",
    }),
    fields: &[
        TYPE,
        Part(
            "status",
            &[
                Values(&[
                    "nodes",
                    "ready",
                    "upToDate",
                    "instances",
                    "desired",
                    "min",
                    "max",
                ]),
                Values(&[
                    "lastMachineFailures",
                    "conditions",
                    "conditionSummary",
                    "deckhouse",
                    "error",
                ]),
            ],
        ),
        Part(
            "metadata",
            &[
                Values(&["name", "uid", "generation"]),
                Matching(
                    "managedFields",
                    Test::Has("fieldsV1", "f:spec"),
                    &[
                        Values(&["time"]),
                        Part(
                            "fieldsV1",
                            &[
                                Part("f:spec", &[]),
                                Part("f:metadata", &[Part("f:labels", &[])]),
                            ],
                        ),
                    ],
                ),
            ],
        ),
        Part(
            "spec",
            &[
                Values(&["nodeType", "disruptions", "nodeDrainTimeoutSecond"]),
                Part("nodeTemplate", &[Values(&["labels"])]),
                Part(
                    "cloudInstances",
                    &[Values(&["minPerZone", "maxPerZone", "zones"])],
                ),
                Part("staticInstances", &[Values(&["count"])]),
                Part("update", &[Values(&["maxConcurrent"])]),
            ],
        ),
    ],
    decoder: Decoder::Plain(decode),
    if_broken: IfBroken::SkipGroupAt(&[&["metadata", "name"]]),
    unknown_without: StatusField::ALL,
};

#[derive(Debug)]
pub struct NodeGroup {
    pub name: String,
    pub uid: String,
    pub node_type: NodeType,
    pub min_per_zone: u32,
    pub max_per_zone: u32,
    pub zones: Vec<String>,
    pub static_count: u32,
    /// When the spec was last written, if the input shows managed fields.
    pub spec_written: Option<Time>,
    pub rollout: Rollout,
    pub drain_timeout_seconds: Option<u32>,
    pub node_labels: BTreeMap<String, String>,
    pub stored: Status,
}

#[derive(
    Clone, Copy, Debug, PartialEq, strum::EnumString, strum::IntoStaticStr, strum::VariantNames,
)]
pub enum NodeType {
    CloudEphemeral,
    CloudPermanent,
    CloudStatic,
    Static,
}

#[derive(Debug)]
pub struct Rollout {
    /// A number or a percentage, as written.
    pub max_concurrent: String,
    pub approval: Approval,
    /// `drainBeforeApproval`.
    pub drains: bool,
    pub windows: Vec<Window>,
}

/// When disruptions are allowed. `from` and `to` are `HH:MM` in UTC. No `days` means every day.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Window {
    pub from: String,
    pub to: String,
    pub days: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire<'a> {
    metadata: Metadata,
    #[serde(borrow)]
    spec: Spec<'a>,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    uid: String,
    generation: Option<i64>,
    managed_fields: Vec<ManagedFields>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ManagedFields {
    time: Stamp,
    fields_v1: Fields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    #[serde(rename = "f:spec")]
    spec: Option<IgnoredAny>,
    #[serde(rename = "f:metadata")]
    metadata: MetadataFields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MetadataFields {
    #[serde(rename = "f:labels")]
    labels: Option<IgnoredAny>,
}

impl Metadata {
    /// An entry's time moves for any change by its manager, so it dates the spec only if the spec has changed
    /// at all, and the manager owns no label that it could have changed instead.
    fn spec_written(&self) -> Option<Time> {
        if self.generation == Some(1) {
            return None;
        }
        let entries = self.managed_fields.iter().filter(|entry| {
            entry.fields_v1.spec.is_some() && entry.fields_v1.metadata.labels.is_none()
        });
        entries.filter_map(|entry| entry.time.time()).max()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec<'a> {
    node_type: String,
    cloud_instances: CloudInstances,
    static_instances: StaticInstances,
    #[serde(borrow)]
    update: Update<'a>,
    disruptions: Disruptions,
    node_drain_timeout_second: Option<u32>,
    node_template: NodeTemplate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeTemplate {
    labels: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CloudInstances {
    min_per_zone: u32,
    max_per_zone: u32,
    zones: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StaticInstances {
    count: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Update<'a> {
    #[serde(borrow)]
    max_concurrent: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Disruptions {
    approval_mode: String,
    automatic: Windows,
    rolling_update: Windows,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Windows {
    drain_before_approval: Option<bool>,
    windows: Vec<Window>,
}

fn decode(json: &Json) -> Decoded {
    let Wire {
        metadata,
        spec,
        mut status,
    } = json.parse()?;
    for condition in status
        .conditions
        .iter_mut()
        .flatten()
        .filter(|condition| condition.is_ours())
    {
        (condition.reason, condition.observed_generation) = (None, None);
    }
    let spec_written = metadata.spec_written();
    let name = required(metadata.name, "metadata.name")?;
    let Ok(node_type) = spec.node_type.parse() else {
        return Err(DecodeError::new(
            "spec.nodeType",
            format!("expected one of {}", NodeType::VARIANTS.join(", ")),
        ));
    };
    let Disruptions {
        approval_mode,
        automatic,
        rolling_update,
    } = spec.disruptions;
    let approval = match approval_mode.as_str() {
        "Manual" => Approval::Manual,
        "RollingUpdate" => Approval::RollingUpdate,
        _ => Approval::Automatic,
    };
    let group = NodeGroup {
        name: name.clone(),
        uid: metadata.uid.clone(),
        node_type,
        min_per_zone: spec.cloud_instances.min_per_zone,
        max_per_zone: spec.cloud_instances.max_per_zone,
        zones: spec.cloud_instances.zones,
        static_count: spec.static_instances.count,
        spec_written,
        rollout: Rollout {
            max_concurrent: spec.update.max_concurrent.map_or("1", unquoted).into(),
            approval,
            drains: automatic.drain_before_approval != Some(false),
            windows: if approval == Approval::RollingUpdate {
                rolling_update.windows
            } else {
                automatic.windows
            },
        },
        drain_timeout_seconds: spec.node_drain_timeout_second,
        node_labels: spec.node_template.labels,
        stored: status,
    };
    let weight = 1
        + group.zones.len() / 16
        + group
            .stored
            .last_machine_failures
            .as_ref()
            .map_or(0, Vec::len);
    let mut object = Object::new(name, group).weighing(weight);
    object.uid = metadata.uid;
    Ok(Some(object))
}
