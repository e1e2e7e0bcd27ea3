//! Takes the zones and the checksums out of their Secrets. Nothing else in a Secret is ever decoded.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::machine::NAMESPACE;
use crate::apis::kubernetes::meta::{NAME, TYPE};
use crate::decode::{DecodeError, Dialect, Json, Raw, Str, required};
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, Kind, Object, Resource, Scope};
use crate::time::{Stamp, Time};

const ZONE_SCOPE: Scope = Scope::Named {
    namespace: "kube-system",
    name: "d8-node-manager-cloud-provider",
};
const CHECKSUM_SCOPE: Scope = Scope::Named {
    namespace: NAMESPACE,
    name: "configuration-checksums",
};

pub static ZONE_SECRET: Kind = Kind {
    // The other keys are cloud credentials, and the operator's context files are world-readable.
    fields: &[TYPE, NAME, Part("data", &[Values(&["zones"])])],
    ..Kind::object(
        "zones_count",
        "zone Secret",
        Resource::new(&[""], &["v1"], "Secret", "secrets", ZONE_SCOPE),
        decode_zones,
    )
};

pub static CHECKSUM_SECRET: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part("metadata", &[Part("managedFields", &[Values(&["time"])])]),
        Values(&["data"]),
    ],
    ..Kind::object(
        "configuration_checksums_secret",
        "checksum Secret",
        Resource::new(&[""], &["v1"], "Secret", "secrets", CHECKSUM_SCOPE),
        decode_checksums,
    )
};

/// The zones, or why they could not be decoded. Such an error affects only the groups that need the Secret's zones.
#[derive(Debug)]
pub struct Zones(pub Result<Vec<String>, DecodeError>);

/// The configuration checksums.
#[derive(Debug)]
pub struct Checksums {
    by_group: Result<BTreeMap<String, Result<String, DecodeError>>, DecodeError>,
    /// When the Secret was last written. kubectl shows that only with `--show-managed-fields`.
    pub changed: Option<Time>,
}

impl Checksums {
    /// Returns an empty string if the Secret has no checksum for this group.
    pub fn of(&self, group: &str) -> Result<&str, &DecodeError> {
        self.by_group
            .as_ref()?
            .get(group)
            .map_or(Ok(""), Result::as_deref)
    }
}

pub fn problem(secret: &Kind, error: &DecodeError) -> String {
    match secret.resource().map(|resource| resource.scope) {
        Some(Scope::Named { namespace, name }) => format!("Secret \"{namespace}/{name}\": {error}"),
        _ => error.to_string(),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wire<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
    data: Option<Raw<'a>>,
    string_data: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'a> {
    name: String,
    #[serde(borrow)]
    namespace: Str<'a>,
    managed_fields: Vec<Write>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Write {
    time: Stamp,
}

struct Entry<'a> {
    field: &'static str,
    value: Json<'a>,
}

fn decode_zones(json: &Json) -> Decoded {
    Ok(parse_if_in(json, ZONE_SCOPE)?.map(|wire| Object::new("", Zones(zones(json, &wire)))))
}

fn decode_checksums(json: &Json) -> Decoded {
    let Some(wire) = parse_if_in(json, CHECKSUM_SCOPE)? else {
        return Ok(None);
    };
    let texts = |entries: BTreeMap<String, Entry>| {
        entries
            .iter()
            .map(|(group, entry)| (group.clone(), entry.text(group)))
            .collect()
    };
    Ok(Some(Object::new(
        "",
        Checksums {
            by_group: entries(json, &wire).map(texts),
            changed: wire
                .metadata
                .managed_fields
                .iter()
                .filter_map(|write| write.time.time())
                .max(),
        },
    )))
}

fn parse_if_in<'a>(json: &Json<'a>, scope: Scope) -> Result<Option<Wire<'a>>, DecodeError> {
    let mut wire: Wire = json.parse()?;
    let name = required(std::mem::take(&mut wire.metadata.name), "metadata.name")?;
    Ok(scope
        .contains(&wire.metadata.namespace, &name)
        .then_some(wire))
}

fn zones<'a>(json: &Json<'a>, wire: &Wire<'a>) -> Result<Vec<String>, DecodeError> {
    let entries = entries(json, wire)?;
    let entry = entries
        .get("zones")
        .ok_or_else(|| DecodeError::new("data.zones", "the key is missing"))?;
    let text = entry.text("zones")?;
    let not_zones = || {
        DecodeError::new(
            format!("{}.zones", entry.field),
            "expected a JSON array of zone names",
        )
    };
    serde_json::from_str::<IgnoredAny>(&text).map_err(|_| not_zones())?;
    Json::new(text.as_bytes(), Dialect::Json)
        .parse()
        .map_err(|_| not_zones())
}

/// `stringData` overrides `data`, as it does in the API server.
fn entries<'a>(
    json: &Json<'a>,
    wire: &Wire<'a>,
) -> Result<BTreeMap<String, Entry<'a>>, DecodeError> {
    let mut entries = BTreeMap::new();
    for (field, raw) in [("data", wire.data), ("stringData", wire.string_data)] {
        let Some(raw) = raw else { continue };
        let values: BTreeMap<Str, Option<Raw>> = json
            .part(raw)
            .parse()
            .map_err(|_| DecodeError::new(field, "expected an object"))?;
        for (key, value) in values {
            if let Some(value) = value {
                entries.insert(
                    key.to_string(),
                    Entry {
                        field,
                        value: json.part(value),
                    },
                );
            }
        }
    }
    Ok(entries)
}

impl Entry<'_> {
    fn text(&self, key: &str) -> Result<String, DecodeError> {
        let error = |expected| DecodeError::new(format!("{}.{key}", self.field), expected);
        let text: String = self.value.parse().map_err(|_| error("expected a string"))?;
        if self.field == "stringData" {
            return Ok(text);
        }
        // The `base64` command wraps its lines, and Go's decoder ignores line breaks, so we do too.
        let bytes = BASE64_STANDARD
            .decode(text.replace(['\r', '\n'], ""))
            .map_err(|_| error("expected base64"))?;
        String::from_utf8(bytes).map_err(|_| error("expected base64-encoded UTF-8 text"))
    }
}
