//! Decodes a `deckhouse.io/v1` NodeGroup.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::decode::{DecodeError, Json, Raw};
use crate::snapshot::{DisruptionWindow, NodeGroup, NodeType, Record, Rollout};
use crate::source::decoders::Decoded;
use crate::source::meta::required;
use crate::status::Status;
use crate::time::Stamp;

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
#[serde(default)]
struct Windows {
    windows: Vec<Window>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Window {
    from: String,
    to: String,
    days: Vec<String>,
}

pub fn decode(json: &Json) -> Decoded {
    let Wire {
        metadata,
        spec,
        status,
    } = json.parse()?;
    let name = required(metadata.name, "metadata.name")?;
    let node_type = NodeType::ALL
        .into_iter()
        .find(|it| it.name() == spec.node_type)
        .ok_or_else(|| {
            DecodeError::new(
                "spec.nodeType",
                format!(
                    "expected one of {}",
                    NodeType::ALL.map(NodeType::name).join(", ")
                ),
            )
        })?;
    let spec_owners = metadata
        .managed_fields
        .iter()
        .filter(|entry| entry.fields_v1.spec.is_some());
    let Disruptions {
        approval_mode,
        automatic,
        rolling_update,
    } = spec.disruptions;
    let windows = automatic.windows.into_iter().chain(rolling_update.windows);
    Ok(Record::NodeGroup(Box::new(NodeGroup {
        name,
        uid: metadata.uid,
        node_type,
        min_per_zone: spec.cloud_instances.min_per_zone,
        max_per_zone: spec.cloud_instances.max_per_zone,
        zones: spec.cloud_instances.zones,
        static_count: spec.static_instances.count,
        spec_written: spec_owners.filter_map(|entry| entry.time.0).max(),
        rollout: Rollout {
            max_concurrent: spec.update.max_concurrent.map_or("1", Raw::unquoted).into(),
            manual_approval: approval_mode == "Manual",
            windows: windows
                .map(|Window { from, to, days }| DisruptionWindow { from, to, days })
                .collect(),
        },
        stored: status,
    })))
}
