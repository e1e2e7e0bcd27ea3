//! Decodes a `deckhouse.io/v1` NodeGroup.

use std::collections::BTreeMap;

use serde::Deserialize;
use strum::VariantNames;

use super::managers;
use super::update::Approval;
use crate::apis::kubernetes::meta::TYPE;
use crate::apis::kubernetes::template_taints::{self, TemplateTaint};
use crate::decode::{DecodeError, Json, Raw, required, unquoted};
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, IfBroken, Kind, Object, Resource, Scope, Status, StatusField, Taint};
use crate::time::{Stamp, Time};

/// The label by which a Node names its NodeGroup.
pub const GROUP_LABEL: &str = "node.deckhouse.io/group";

pub static NODE_GROUP: Kind = Kind {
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
                    "engine",
                ]),
            ],
        ),
        Part(
            "metadata",
            &[Values(&["name", "uid", "generation", "deletionTimestamp"])],
        ),
        managers::FIELDS,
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
    if_broken: IfBroken::SkipGroupAt(&[&["metadata", "name"]]),
    unknown_without: StatusField::ALL,
    ..Kind::object(
        "ngs",
        "NodeGroups",
        Resource::new(
            &["deckhouse.io"],
            &["v1"],
            "NodeGroup",
            "nodegroups",
            Scope::Cluster,
        )
        .listed_by("kubectl get nodegroups.deckhouse.io --show-managed-fields -o json"),
        decode,
    )
};

#[derive(Debug)]
pub struct NodeGroup {
    pub name: String,
    pub uid: String,
    pub node_type: NodeType,
    pub min_per_zone: u32,
    pub max_per_zone: u32,
    pub zones: Vec<String>,
    pub static_instances: Option<u32>,
    pub is_being_deleted: bool,
    /// When the spec was last written, if the input shows managed fields.
    pub spec_written: Option<Time>,
    /// When the spec may last have been written. Helm and Flux own labels too, so we cannot tell whether they changed
    /// the spec or a label.
    pub spec_touched: Option<Time>,
    pub last_stock_write: Option<(Time, &'static str)>,
    pub rollout: Rollout,
    pub drain_timeout_seconds: Option<u32>,
    pub node_labels: BTreeMap<String, String>,
    /// A hook does not read these.
    pub node_taints: Vec<Taint>,
    pub stored: Status,
}

impl NodeGroup {
    pub fn static_count(&self) -> u32 {
        self.static_instances.unwrap_or(0)
    }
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
    /// A number or a percentage, as written in the spec.
    pub max_concurrent: String,
    pub approval: Approval,
    /// The value of `drainBeforeApproval`.
    pub drains: bool,
    pub windows: Vec<Window>,
}

/// When disruptions are allowed. `from` and `to` are `HH:MM` in UTC. An empty `days` means every day.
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
    deletion_timestamp: Stamp,
    managed_fields: Vec<managers::Entry>,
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
    taints: Vec<TemplateTaint>,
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
    count: Option<u32>,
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

pub fn decode(json: &Json) -> Decoded {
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
    // At generation 1 the spec has never changed, whatever times the managed fields have.
    let spec_managers = if metadata.generation == Some(1) {
        &[]
    } else {
        &metadata.managed_fields[..]
    };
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
        static_instances: spec.static_instances.count,
        is_being_deleted: metadata.deletion_timestamp.time().is_some(),
        spec_written: managers::spec_written(spec_managers),
        spec_touched: managers::spec_touched(spec_managers),
        last_stock_write: managers::last_stock_write(&metadata.managed_fields, &status),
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
        node_taints: template_taints::repelling(spec.node_template.taints),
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
