//! The ConfigMap in which cluster-autoscaler keeps its status.

use chrono::TimeDelta;
use serde::Deserialize;

use super::status::{GroupStatus, Status, go_time};
use super::{text, yaml};
use crate::apis::kubernetes::meta::{Meta, NAME, TYPE};
use crate::decode::{Json, Raw};
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, Kind, Object, Resource, Scope};
use crate::time::{Time, is_overdue};

pub const DEFAULT_NAME: &str = "cluster-autoscaler-status";
/// A status that is older than this is stale. cluster-autoscaler rewrites the ConfigMap every 10 seconds.
pub const LIFETIME: TimeDelta = TimeDelta::minutes(5);

pub static STATUS_CONFIG_MAP: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part(
            "metadata",
            &[Part(
                "annotations",
                &[Values(&["cluster-autoscaler.kubernetes.io/last-updated"])],
            )],
        ),
        Part("data", &[Values(&["status"])]),
    ],
    ..Kind::evidence(
        "autoscaler_status",
        "cluster-autoscaler's status",
        Resource::new(
            &[""],
            &["v1"],
            "ConfigMap",
            "configmaps",
            Scope::UsuallyNamed(DEFAULT_NAME),
        )
        .listed_by("kubectl get configmap -n kube-system cluster-autoscaler-status -o json"),
        decode,
    )
};

#[derive(Debug)]
pub struct StatusConfigMap {
    pub namespace: String,
    pub name: String,
    pub status: Status,
    /// Why the ConfigMap's text could not be parsed. If this is set, `status` is empty.
    pub problem: Option<String>,
}

impl StatusConfigMap {
    pub fn groups(&self) -> &[GroupStatus] {
        self.status.groups.as_deref().unwrap_or_default()
    }

    pub fn is_stale(&self, now: Time) -> bool {
        is_overdue(self.status.time, LIFETIME, now)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire<'a> {
    #[serde(borrow)]
    metadata: Meta<'a, serde::de::IgnoredAny, Annotations>,
    data: Data<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations {
    #[serde(rename = "cluster-autoscaler.kubernetes.io/last-updated")]
    last_updated: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data<'a> {
    #[serde(borrow)]
    status: Option<Raw<'a>>,
}

fn decode(json: &Json) -> Decoded {
    let Wire { mut metadata, data } = json.parse()?;
    let name = metadata.take_name().unwrap_or_default();
    let last_updated = metadata.annotations.last_updated;
    let Some(raw) = data
        .status
        .filter(|_| last_updated.is_some() || name == DEFAULT_NAME)
    else {
        return Ok(None);
    };
    let written: String = json
        .part(raw)
        .parse()
        .map_err(|error| error.under("data.status"))?;
    let parsed = if written.trim_start().starts_with(text::START) {
        text::parse(&written)
    } else {
        yaml::parse(&written)
    };
    let problem = parsed.as_ref().err().cloned();
    let mut status = parsed.unwrap_or_default();
    status.time = status.time.or(last_updated.as_deref().and_then(go_time));
    let map = StatusConfigMap {
        namespace: metadata.namespace.to_string(),
        name,
        status,
        problem,
    };
    let (key, weight) = (
        Object::namespaced_key(&map.namespace, &map.name),
        1 + map.groups().len(),
    );
    Ok(Some(Object::new(key, map).weighing(weight)))
}
