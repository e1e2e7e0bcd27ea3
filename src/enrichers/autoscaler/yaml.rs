//! Parses the YAML format in which cluster-autoscaler writes its status from version 1.30. The format leaves out some
//! counts when they are 0.

use serde::Deserialize;

use super::status::{Backoff, GroupStatus, Health, Status, go_time};
use crate::decode::{Dialect, Json};
use crate::failure::quotable;
use crate::input::documents;
use crate::time::Stamp;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wire {
    time: String,
    autoscaler_status: String,
    cluster_wide: WireGroup,
    node_groups: Option<Vec<WireGroup>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireGroup {
    name: String,
    health: Option<WireHealth>,
    scale_up: ScaleUp,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireHealth {
    status: String,
    node_counts: NodeCounts,
    cloud_provider_target: u32,
    min_size: u32,
    max_size: u32,
    last_transition_time: Stamp,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeCounts {
    registered: Registered,
    unregistered: u32,
    long_unregistered: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Registered {
    total: u32,
    ready: u32,
    unready: Unready,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Unready {
    total: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ScaleUp {
    status: String,
    backoff_info: BackoffInfo,
    last_transition_time: Stamp,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BackoffInfo {
    error_code: String,
    error_message: String,
}

pub fn parse(text: &str) -> Result<Status, String> {
    let documents = documents(text.as_bytes()).map_err(|error| format!("{error:#}"))?;
    let json = documents.first().ok_or("the status is empty")?.to_string();
    let wire: Wire = Json::new(json.as_bytes(), Dialect::Yaml)
        .parse()
        .map_err(|error| error.to_string())?;
    let mut status = Status {
        time: go_time(&wire.time),
        health: wire
            .cluster_wide
            .health
            .as_ref()
            .map(health)
            .unwrap_or_default(),
        groups: None,
    };
    if wire.autoscaler_status != "Initializing" {
        status.groups = wire
            .node_groups
            .map(|groups| groups.into_iter().map(group).collect())
            .transpose()?;
    }
    Ok(status)
}

fn health(wire: &WireHealth) -> Health {
    let registered = &wire.node_counts.registered;
    Health {
        is_unhealthy: wire.status == "Unhealthy",
        since: wire.last_transition_time.time(),
        registered: registered.total,
        ready: registered.ready,
        unready: registered.unready.total,
        unregistered: wire.node_counts.unregistered,
        long_unregistered: wire.node_counts.long_unregistered,
    }
}

fn group(
    WireGroup {
        name,
        health: wire,
        scale_up,
    }: WireGroup,
) -> Result<GroupStatus, String> {
    let Some(wire) = wire.filter(|_| !name.is_empty()) else {
        return Err("an entry of nodeGroups lacks its name or its health".into());
    };
    let backoff = Backoff {
        code: quotable(&scale_up.backoff_info.error_code),
        message: quotable(&scale_up.backoff_info.error_message),
        since: scale_up.last_transition_time.time(),
    };
    Ok(GroupStatus {
        id: name,
        health: health(&wire),
        target: wire.cloud_provider_target,
        min: wire.min_size,
        max: wire.max_size,
        scaling_up_since: scale_up
            .last_transition_time
            .time()
            .filter(|_| scale_up.status == "InProgress"),
        backoff: (scale_up.status == "Backoff").then_some(backoff),
    })
}
