//! Reports as the operations that shell-operator carries out.

use std::collections::BTreeMap;

use anyhow::Result;
use k8s_openapi::api::core::v1::{ConfigMap, ObjectReference};
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta};
use serde::Serialize;
use serde_json::{Value, json};

use super::metrics::{self, Metric};
use crate::group::{Group, Source};
use crate::kind::{MANAGED_BY, SOURCE_LABEL};
use crate::snapshot::{Snapshot, StatusMap};
use crate::source::stored::{FORMAT, StatusData};
use crate::status::{Notice, Report, differences, merge_patch};
use crate::text::{digest, name_part, non_empty};
use crate::time::Time;

pub struct Settings<'a> {
    pub now: Time,
    /// Write every status, changed or not.
    pub all: bool,
    /// Where new status ConfigMaps go.
    pub namespace: &'a str,
    pub metric_group: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "operation", rename_all_fields = "camelCase")]
pub enum Operation {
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

#[derive(Serialize)]
pub struct Effects {
    patches: Vec<Operation>,
    events: Vec<Operation>,
    pub metrics: Vec<Metric>,
}

impl Effects {
    pub fn new(
        snapshot: &Snapshot,
        reports: &[Report],
        retired: &[&StatusMap],
        settings: &Settings,
    ) -> Result<Self> {
        let mut patches = Vec::new();
        for report in reports.iter().filter(|report| !report.group.is_skipped()) {
            patches.extend(write(report, settings)?);
        }
        patches.extend(retired.iter().map(|map| Operation::DeleteInBackground {
            api_version: "v1",
            kind: "ConfigMap",
            namespace: namespace_of(Some(map), settings),
            name: map.name.clone(),
        }));
        let events = reports.iter().filter_map(|report| {
            announce(snapshot, &report.group, report.notice.as_ref()?, settings)
        });
        Ok(Self {
            patches,
            events: events.collect(),
            metrics: metrics::all(snapshot, reports, settings.metric_group),
        })
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.patches.iter().chain(&self.events)
    }

    pub fn prometheus(&self) -> Result<String> {
        metrics::exposition(&self.metrics)
    }
}

fn write(Report { group, status, .. }: &Report, settings: &Settings) -> Result<Option<Operation>> {
    // A ConfigMap is written whole, so there an unknown `upToDate` replaces the stored one.
    let patch = if group.source == Source::Deckhouse {
        merge_patch(status)
    } else {
        json!(status)
    };
    if !settings.all && differences(group.stored(), &patch).is_empty() {
        return Ok(None);
    }
    Ok(Some(match group.source {
        Source::Deckhouse => Operation::MergePatch {
            api_version: "deckhouse.io/v1",
            kind: "NodeGroup",
            name: group.name.clone(),
            subresource: "status",
            ignore_missing_object: true,
            merge_patch: BTreeMap::from([("status", patch)]),
        },
        _ => Operation::CreateOrUpdate {
            object: Box::new(config_map(group, patch, settings)?),
        },
    }))
}

fn config_map(group: &Group, mut status: Value, settings: &Settings) -> Result<ConfigMap> {
    if let Some(fields) = status.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    let data = StatusData {
        format_version: FORMAT.to_string(),
        source: group.source.name().into(),
        group: group.name.clone(),
        status: super::pretty(&status)?,
    };
    let name = group
        .status_map
        .map_or_else(|| config_map_name(group), |map| map.name.clone());
    let mut metadata = metadata(name, namespace_of(group.status_map, settings));
    metadata
        .labels
        .get_or_insert_default()
        .insert(SOURCE_LABEL.into(), data.source.clone());
    Ok(ConfigMap {
        metadata,
        data: serde_json::from_value(json!(data))?,
        ..ConfigMap::default()
    })
}

/// A name that had to be respelled gets a digest, so that `a_b` and `a-b` stay apart.
fn config_map_name(group: &Group) -> String {
    let (source, name) = (group.source.name(), name_part(&group.name, 200));
    if name == group.name && !name.ends_with('-') {
        return format!("nodegroup-status-{source}-{name}");
    }
    format!(
        "nodegroup-status-{source}-{name}-{}",
        digest(&[&group.name])
    )
}

fn namespace_of(map: Option<&StatusMap>, settings: &Settings) -> String {
    map.and_then(|map| non_empty(map.namespace.clone()))
        .unwrap_or_else(|| settings.namespace.into())
}

fn announce(
    snapshot: &Snapshot,
    group: &Group,
    notice: &Notice,
    settings: &Settings,
) -> Option<Operation> {
    let (regarding, reporter) = match (group.node_group, group.status_map) {
        (Some(spec), _) => (
            reference("deckhouse.io/v1", "NodeGroup", &spec.name, &spec.uid),
            "deckhouse",
        ),
        (None, map) => {
            let namespace = Some(namespace_of(map, settings));
            (
                ObjectReference {
                    namespace,
                    ..reference("v1", "ConfigMap", &map?.name, &map?.uid)
                },
                MANAGED_BY.1,
            )
        }
    };
    // The API server takes an Event about a cluster-scoped object only in `default`.
    let namespace = regarding
        .namespace
        .clone()
        .unwrap_or_else(|| "default".into());
    if snapshot.has_event(&namespace, &notice.name) {
        return None;
    }
    let (severity, reason) = if notice.is_warning {
        ("Warning", "MachineFailed")
    } else {
        ("Normal", "MachineCreating")
    };
    let event = Event {
        metadata: metadata(notice.name.clone(), namespace),
        type_: Some(severity.into()),
        reason: Some(reason.into()),
        note: Some(notice.note.clone()),
        regarding: Some(regarding),
        action: Some("Binding".into()),
        reporting_controller: Some(reporter.into()),
        reporting_instance: Some(reporter.into()),
        event_time: Some(MicroTime(settings.now)),
        ..Event::default()
    };
    Some(Operation::CreateIfNotExists {
        object: Box::new(event),
    })
}

fn reference(api_version: &str, kind: &str, name: &str, uid: &str) -> ObjectReference {
    let [api_version, kind, name, uid] =
        [api_version, kind, name, uid].map(|text| non_empty(text.into()));
    ObjectReference {
        api_version,
        kind,
        name,
        uid,
        ..ObjectReference::default()
    }
}

fn metadata(name: String, namespace: String) -> ObjectMeta {
    let labels = BTreeMap::from([(MANAGED_BY.0.into(), MANAGED_BY.1.into())]);
    ObjectMeta {
        name: Some(name),
        namespace: Some(namespace),
        labels: Some(labels),
        ..ObjectMeta::default()
    }
}
