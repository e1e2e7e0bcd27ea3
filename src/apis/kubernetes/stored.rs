//! Reads back what we wrote: Events, and the ConfigMaps that hold a status.

use serde::Deserialize;

use super::meta::{Meta, NAME, TYPE};
use crate::decode::{Dialect, Json};
use crate::fields::Field::{Part, Values};
use crate::model::{
    Decoded, IfBroken, Kind, MANAGED_BY_LABEL, OWN_NAME, Object, OwnEvent, Resource, Scope,
    StatusMap,
};

pub static EVENT: Kind = Kind {
    fields: &[TYPE, NAME],
    if_broken: IfBroken::Ignore,
    ..Kind::object(
        "events",
        "Events",
        // Events about a cluster-scoped object, such as a NodeGroup, are in `default`.
        Resource::new(
            &["events.k8s.io", ""],
            &["v1"],
            "Event",
            "events",
            Scope::Own {
                namespace: Some("default"),
            },
        ),
        decode_event,
    )
};

pub static STATUS_MAP: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part(
            "metadata",
            &[
                Values(&["uid"]),
                Part("labels", &[Values(&[MANAGED_BY_LABEL])]),
            ],
        ),
        Part(
            "data",
            &[Values(&["formatVersion", "source", "group", "status"])],
        ),
    ],
    if_broken: IfBroken::Ignore,
    ..Kind::object(
        "status_maps",
        "status ConfigMaps",
        Resource::new(
            &[""],
            &["v1"],
            "ConfigMap",
            "configmaps",
            Scope::Own { namespace: None },
        ),
        decode_status_map,
    )
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire<'a> {
    #[serde(borrow)]
    metadata: Meta<'a, Labels>,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labels {
    #[serde(rename = "app.kubernetes.io/managed-by")]
    managed_by: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    format_version: String,
    source: String,
    group: String,
    /// JSON in the shape of a NodeGroup's status.
    status: String,
}

fn decode_event(json: &Json) -> Decoded {
    let Wire { mut metadata, .. } = json.parse()?;
    let name = metadata.take_name()?;
    // A debug archive has all the cluster's Events, so skip any that are not ours.
    if !name.starts_with("ng-") {
        return Ok(None);
    }
    Ok(Some(Object::new(
        OwnEvent::key(&metadata.namespace, &name),
        OwnEvent,
    )))
}

fn decode_status_map(json: &Json) -> Decoded {
    let Wire { mut metadata, data } = json.parse()?;
    if metadata.labels.managed_by != OWN_NAME || data.group.is_empty() {
        return Ok(None);
    }
    let map = StatusMap {
        name: metadata.take_name()?,
        namespace: metadata.namespace.to_string(),
        uid: metadata.uid,
        source: data.source,
        group: data.group,
        format: data.format_version.parse().unwrap_or(StatusMap::FORMAT),
        // Only we write this ConfigMap, so a status that cannot be parsed is simply written again.
        stored: Json::new(data.status.as_bytes(), Dialect::Json)
            .parse()
            .unwrap_or_default(),
    };
    Ok(Some(Object::new(
        StatusMap::key(&map.source, &map.group),
        map,
    )))
}
