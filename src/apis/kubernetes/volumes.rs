//! Decodes a PersistentVolumeClaim and a PersistentVolume. A volume's source is never read, because it may name a secret.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::meta::{Document, Meta, NAME, TYPE};
use super::selector::NodeSelector;
use super::tags::RawTags;
use crate::decode::Json;
use crate::fields::Field::{Part, Values};
use crate::model::{
    Decoded, Kind, LabelRequirement, Node, Object, Resource, Scope, Volume, VolumeClaim,
};

const ZONE_LABELS: [&str; 2] = [Node::ZONE_LABEL, Node::OLD_ZONE_LABEL];
/// The label of a regional disk has several zones, with this text between them.
const ZONE_SEPARATOR: &str = "__";

pub static VOLUME_CLAIM: Kind = Kind {
    fields: &[TYPE, NAME, Part("spec", &[Values(&["volumeName"])])],
    ..Kind::evidence(
        "persistent_volume_claims",
        "PersistentVolumeClaims",
        Resource::new(
            &[""],
            &["v1"],
            "PersistentVolumeClaim",
            "persistentvolumeclaims",
            Scope::AllNamespaces,
        ),
        decode_claim,
    )
};

pub static VOLUME: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part("metadata", &[Part("labels", &[Values(&ZONE_LABELS)])]),
        Part("spec", &[Values(&["nodeAffinity"])]),
    ],
    ..Kind::evidence(
        "persistent_volumes",
        "PersistentVolumes",
        Resource::new(
            &[""],
            &["v1"],
            "PersistentVolume",
            "persistentvolumes",
            Scope::Cluster,
        ),
        decode_volume,
    )
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaimSpec {
    volume_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct VolumeSpec {
    node_affinity: NodeAffinity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeAffinity {
    required: NodeSelector,
}

fn decode_claim(json: &Json) -> Decoded {
    let mut claim: Document<Meta, ClaimSpec, IgnoredAny> = json.parse()?;
    let name = claim.metadata.take_name()?;
    let key = Object::namespaced_key(&claim.metadata.namespace, &name);
    Ok(Some(Object::new(
        key,
        VolumeClaim {
            volume: claim.spec.volume_name,
        },
    )))
}

fn decode_volume(json: &Json) -> Decoded {
    let mut wire: Document<Meta<RawTags>, VolumeSpec, IgnoredAny> = json.parse()?;
    let name = wire.metadata.take_name()?;
    let labels = wire.metadata.labels.as_labels(json);
    let zones = labels
        .get(Node::ZONE_LABEL)?
        .or(labels.get(Node::OLD_ZONE_LABEL)?);
    let volume = Volume {
        terms: wire.spec.node_affinity.required.into_terms(),
        zones: zones.map(|zones| LabelRequirement {
            key: Node::ZONE_LABEL.into(),
            operator: "In".into(),
            values: zones.split(ZONE_SEPARATOR).map(String::from).collect(),
        }),
    };
    Ok(Some(Object::new(name, volume)))
}
