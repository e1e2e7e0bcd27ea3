//! What must be written, as the operations that shell-operator carries out.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::api::events::v1::Event;
use serde::Serialize;
use serde_json::{Value, json};

use super::event::{event, own_metadata};
use super::{Report, differences, merge_patch};
use crate::model::{Group, OwnEvent, Snapshot, StatusMap, Storage};
use crate::text::{digest, name_part};
use crate::time::Time;

pub struct Settings<'a> {
    pub now: Time,
    /// Write every status, changed or not.
    pub all: bool,
    /// Where new status ConfigMaps go.
    pub namespace: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "operation", rename_all_fields = "camelCase")]
pub enum Write {
    MergePatch {
        api_version: &'static str,
        kind: &'static str,
        name: String,
        subresource: &'static str,
        ignore_missing_object: bool,
        merge_patch: BTreeMap<&'static str, Value>,
    },
    CreateOrUpdate {
        object: Box<ConfigMap>,
    },
    CreateIfNotExists {
        object: Box<Event>,
    },
    DeleteInBackground {
        api_version: &'static str,
        kind: &'static str,
        namespace: String,
        name: String,
    },
}

/// Returns a write for each status that has changed, and a deletion for each ConfigMap whose group is gone.
pub fn patches(reports: &[&Report], retired: &[&StatusMap], settings: &Settings) -> Vec<Write> {
    let mut patches = Vec::new();
    for report in reports.iter().filter(|report| !report.group.is_skipped()) {
        patches.extend(write(report, settings));
    }
    for map in retired {
        patches.push(Write::DeleteInBackground {
            api_version: "v1",
            kind: "ConfigMap",
            namespace: namespace_of(Some(map), settings),
            name: map.name.clone(),
        });
    }
    patches
}

/// Returns the operations that create the Events which the snapshot does not have yet.
pub fn events(snapshot: &Snapshot, reports: &[&Report], settings: &Settings) -> Vec<Write> {
    let mut events = Vec::new();
    for report in reports.iter().filter(|report| !report.group.is_skipped()) {
        let Some(event) = event(&report.group, settings.namespace, settings.now) else {
            continue;
        };
        let name = event.metadata.name.as_deref().unwrap_or_default();
        let exists_in = |namespace| {
            snapshot
                .get::<OwnEvent>(&OwnEvent::key(namespace, name))
                .is_some()
        };
        if !exists_in(event.metadata.namespace.as_deref().unwrap_or_default()) && !exists_in("") {
            events.push(Write::CreateIfNotExists {
                object: Box::new(event),
            });
        }
    }
    events
}

fn write(Report { group, status }: &Report, settings: &Settings) -> Option<Write> {
    let patch = match group.storage {
        Storage::Object(_) => merge_patch(status),
        // A ConfigMap is written whole, so there an unknown `upToDate` replaces the stored one.
        Storage::ConfigMap(_) => json!(status),
        Storage::Elsewhere(_) => return None,
    };
    if !settings.all && differences(group.stored(), &patch).is_empty() {
        return None;
    }
    Some(match &group.storage {
        Storage::Object(object) => Write::MergePatch {
            api_version: object.api_version,
            kind: object.kind,
            name: group.name.clone(),
            subresource: "status",
            ignore_missing_object: true,
            merge_patch: BTreeMap::from([("status", patch)]),
        },
        Storage::ConfigMap(map) => Write::CreateOrUpdate {
            object: Box::new(config_map(group, *map, patch, settings)),
        },
        Storage::Elsewhere(_) => return None,
    })
}

fn config_map(
    group: &Group,
    existing: Option<&StatusMap>,
    mut status: Value,
    settings: &Settings,
) -> ConfigMap {
    if let Some(fields) = status.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    let data = BTreeMap::from([
        ("formatVersion".into(), StatusMap::FORMAT.to_string()),
        ("source".into(), group.source.into()),
        ("group".into(), group.name.clone()),
        ("status".into(), format!("{status:#}\n")),
    ]);
    let name = existing.map_or_else(|| config_map_name(group), |map| map.name.clone());
    let mut metadata = own_metadata(name, namespace_of(existing, settings));
    metadata
        .labels
        .get_or_insert_default()
        .insert(StatusMap::SOURCE_LABEL.into(), group.source.into());
    ConfigMap {
        metadata,
        data: Some(data),
        ..ConfigMap::default()
    }
}

/// If the group's name has to be changed to be valid, a digest is appended, so that `a_b` and `a-b` do not collide.
fn config_map_name(group: &Group) -> String {
    let (source, name) = (group.source, name_part(&group.name, 200));
    if name == group.name && !name.ends_with('-') {
        return format!("nodegroup-status-{source}-{name}");
    }
    format!(
        "nodegroup-status-{source}-{name}-{}",
        digest(&[&group.name])
    )
}

fn namespace_of(map: Option<&StatusMap>, settings: &Settings) -> String {
    match map {
        Some(map) if !map.namespace.is_empty() => map.namespace.clone(),
        _ => settings.namespace.into(),
    }
}
