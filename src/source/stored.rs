//! Reads back what we wrote: Events, and the ConfigMaps that hold a status.

use serde::{Deserialize, Serialize};

use super::decoders::Decoded;
use super::meta::Meta;
use crate::decode::{Dialect, Json};
use crate::group::Source;
use crate::kind::MANAGED_BY;
use crate::snapshot::{Record, StatusMap};

/// The version of a status ConfigMap's `data`.
pub const FORMAT: u32 = 1;

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StatusData {
    pub format_version: String,
    pub source: String,
    pub group: String,
    /// JSON in the shape of a NodeGroup's status.
    pub status: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labels {
    #[serde(rename = "app.kubernetes.io/managed-by")]
    managed_by: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire<'a> {
    #[serde(borrow)]
    metadata: Meta<'a, Labels>,
    data: StatusData,
}

pub fn decode_event(json: &Json) -> Decoded {
    let Wire { mut metadata, .. } = json.parse()?;
    let name = metadata.take_name()?;
    // A debug archive has all the cluster's Events.
    Ok(if name.starts_with("ng-") {
        Record::Event {
            namespace: metadata.namespace.0.into(),
            name,
        }
    } else {
        Record::Nothing
    })
}

pub fn decode_status_map(json: &Json) -> Decoded {
    let Wire { mut metadata, data } = json.parse()?;
    let source = [Source::Magnum, Source::Kops, Source::Vsphere]
        .into_iter()
        .find(|it| it.name() == data.source);
    let Some(source) =
        source.filter(|_| metadata.labels.managed_by == MANAGED_BY.1 && !data.group.is_empty())
    else {
        return Ok(Record::Nothing);
    };
    Ok(Record::StatusMap(Box::new(StatusMap {
        name: metadata.take_name()?,
        namespace: metadata.namespace.0.into(),
        uid: metadata.uid.0.into(),
        source,
        group: data.group,
        format: data.format_version.parse().unwrap_or(FORMAT),
        // The ConfigMap is ours alone, so a status that somebody mangled is simply written again.
        stored: Json::new(data.status.as_bytes(), Dialect::Json)
            .parse()
            .unwrap_or_default(),
    })))
}
