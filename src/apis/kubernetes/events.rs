//! The Events that other controllers write about nodes, machines and scaling, in either API.

use serde::Deserialize;

use super::meta::{Meta, NAME, TYPE};
use crate::decode::{Dialect, Json};
use crate::failure::quotable;
use crate::fields::Field::{self, Part, Values};
use crate::model::{ClusterEvent, Decoded, Kind, Object, Resource, Scope};
use crate::time::Stamp;

const AUTOSCALER_REASONS: [&str; 5] = [
    "FailedToScaleUpGroup",
    "ScaleUpFailed",
    "ScaleUpTimedOut",
    "ClusterUnhealthy",
    "MaxNodesTotalReached",
];
const REFERENCE: &[Field] = &[Values(&["apiVersion", "kind", "name", "namespace"])];
/// Tenants have kinds of similar names, such as KubeVirt's VirtualMachineInstance. An empty group is the core API's.
const MACHINE_API_GROUPS: [&str; 6] = [
    "",
    "deckhouse.io",
    "machine.sapcloud.io",
    "cluster.x-k8s.io",
    "infrastructure.cluster.x-k8s.io",
    "controlplane.cluster.x-k8s.io",
];

pub static CLUSTER_EVENT: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Values(&[
            "type",
            "reason",
            "message",
            "note",
            "eventTime",
            "firstTimestamp",
            "lastTimestamp",
        ]),
        Values(&["deprecatedFirstTimestamp", "deprecatedLastTimestamp"]),
        Part("involvedObject", REFERENCE),
        Part("regarding", REFERENCE),
        Part("series", &[Values(&["lastObservedTime"])]),
    ],
    ..Kind::evidence(
        "cluster_events",
        "Events",
        Resource::new(
            &["", "events.k8s.io"],
            &["v1"],
            "Event",
            "events",
            Scope::AllNamespaces,
        ),
        decode,
    )
};

/// The aliases are the names in `events.k8s.io`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wire<'a> {
    #[serde(borrow)]
    metadata: Meta<'a>,
    r#type: String,
    reason: String,
    #[serde(alias = "note")]
    message: String,
    #[serde(alias = "regarding")]
    involved_object: Reference,
    event_time: Stamp,
    #[serde(alias = "deprecatedFirstTimestamp")]
    first_timestamp: Stamp,
    #[serde(alias = "deprecatedLastTimestamp")]
    last_timestamp: Stamp,
    series: Series,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reference {
    api_version: String,
    kind: String,
    name: String,
    namespace: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Series {
    last_observed_time: Stamp,
}

/// Whether `object` is an Event about something that we do not read. Its message may hold a tenant's secrets.
pub fn is_foreign_event(kind: &Kind, object: &str) -> bool {
    *kind == CLUSTER_EVENT
        && matches!(
            decode(&Json::new(object.as_bytes(), Dialect::Json)),
            Ok(None)
        )
}

fn decode(json: &Json) -> Decoded {
    let mut wire: Wire = json.parse()?;
    let Reference {
        api_version,
        kind,
        name,
        namespace,
    } = wire.involved_object;
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    let is_machine_kind = matches!(
        kind.as_str(),
        "Node" | "NodeGroup" | "Instance" | "StaticInstance"
    ) || kind.contains("Machine") && !kind.starts_with("VirtualMachine");
    let is_about_machine = is_machine_kind && MACHINE_API_GROUPS.contains(&group);
    // cluster-autoscaler writes these about a Pod, or about its own status ConfigMap.
    let is_about_scale_up = wire.reason == "NotTriggerScaleUp"
        || kind == "ConfigMap" && AUTOSCALER_REASONS.contains(&wire.reason.as_str());
    if !is_about_machine && !is_about_scale_up {
        return Ok(None);
    }
    let key = format!(
        "{}{namespace}/{}",
        ClusterEvent::key_prefix(&kind, &name),
        wire.metadata.take_name()?
    );
    let first_time = wire.first_timestamp.time().or(wire.event_time.time());
    let event = ClusterEvent {
        namespace,
        name,
        reason: wire.reason,
        message: quotable(&wire.message),
        is_warning: wire.r#type != "Normal",
        first_time,
        last_time: wire
            .series
            .last_observed_time
            .time()
            .or(wire.last_timestamp.time())
            .or(first_time),
    };
    Ok(Some(Object::new(key, event)))
}
