//! Reads back what we wrote: Events, and the ConfigMaps that hold a status.

use serde::Deserialize;

use super::meta::{Meta, NAME, TYPE};
use crate::decode::{Dialect, Json};
use crate::fields::Field::{Part, Values};
use crate::model::{
    Decoded, Decoder, IfBroken, Kind, MANAGED_BY_LABEL, OWN_NAME, Object, Origin, OwnEvent,
    Resource, Scope, StatusMap,
};

pub static EVENT: Kind = Kind {
    binding: "events",
    noun: "Event",
    plural: "Events",
    origin: Origin::Kubernetes(Resource {
        groups: &["events.k8s.io", ""],
        versions: &["v1"],
        kind: "Event",
        plural: "events",
        // The Events of a cluster-scoped object are there.
        scope: Scope::Own {
            namespace: Some("default"),
        },
        command: "kubectl get events.events.k8s.io -n default -l app.kubernetes.io/managed-by=nodegroup-status -o json",
    }),
    fields: &[TYPE, NAME],
    decoder: Decoder::Plain(decode_event),
    if_broken: IfBroken::PassOver,
    unknown_without: &[],
};

pub static STATUS_MAP: Kind = Kind {
    binding: "status_maps",
    noun: "ConfigMap",
    plural: "status ConfigMaps",
    origin: Origin::Kubernetes(Resource {
        groups: &[""],
        versions: &["v1"],
        kind: "ConfigMap",
        plural: "configmaps",
        scope: Scope::Own { namespace: None },
        command: "kubectl get configmaps -A -l app.kubernetes.io/managed-by=nodegroup-status -o json",
    }),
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
    decoder: Decoder::Plain(decode_status_map),
    if_broken: IfBroken::PassOver,
    unknown_without: &[],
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
    // A debug archive has all the cluster's Events.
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
        // The ConfigMap is ours alone, so a status that somebody mangled is simply written again.
        stored: Json::new(data.status.as_bytes(), Dialect::Json)
            .parse()
            .unwrap_or_default(),
    };
    Ok(Some(Object::new(
        StatusMap::key(&map.source, &map.group),
        map,
    )))
}
