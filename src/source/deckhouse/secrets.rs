//! Takes the zones and the checksums out of their Secrets. Nothing else in a Secret is ever decoded.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::decode::{DecodeError, Dialect, Json, Raw, Str};
use crate::kind::{CHECKSUM_SECRET, ZONE_SECRET};
use crate::snapshot::{Checksums, Record, Zones};
use crate::source::decoders::Decoded;
use crate::source::meta::Meta;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wire<'a> {
    #[serde(borrow)]
    metadata: Meta<'a>,
    data: Option<Raw<'a>>,
    string_data: Option<Raw<'a>>,
}

struct Entry<'a> {
    field: &'static str,
    value: Json<'a>,
}

pub fn decode(json: &Json) -> Decoded {
    let mut wire: Wire = json.parse()?;
    let name = wire.metadata.take_name()?;
    let is = |(namespace, wanted): (&str, &str)| name == wanted && wire.metadata.is_in(namespace);
    Ok(if is(ZONE_SECRET) {
        Record::Zones(zones(json, &wire))
    } else if is(CHECKSUM_SECRET) {
        Record::Checksums(checksums(json, &wire))
    } else {
        Record::Nothing
    })
}

fn zones<'a>(json: &Json<'a>, wire: &Wire<'a>) -> Zones {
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

fn checksums<'a>(json: &Json<'a>, wire: &Wire<'a>) -> Checksums {
    Ok(entries(json, wire)?
        .into_iter()
        .map(|(group, entry)| (group.clone(), entry.text(&group)))
        .collect())
}

/// `stringData` wins over `data`, as it does in the API server.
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
        let entry = |(key, value): (Str, Option<_>)| {
            Some((
                key.0.into(),
                Entry {
                    field,
                    value: json.part(value?),
                },
            ))
        };
        entries.extend(values.into_iter().filter_map(entry));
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
        // `base64` wraps its lines, and Go's decoder passes over line ends.
        let bytes = BASE64_STANDARD
            .decode(text.replace(['\r', '\n'], ""))
            .map_err(|_| error("expected base64"))?;
        String::from_utf8(bytes).map_err(|_| error("expected base64 of text"))
    }
}
