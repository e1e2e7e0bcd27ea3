//! The Events that other controllers write about nodes, machines and scaling, in `v1` or `events.k8s.io/v1`.

use serde::Deserialize;

use super::meta::{Meta, NAME, TYPE};
use crate::decode::Json;
use crate::failure::quotable;
use crate::fields::Field::{self, Part, Values};
use crate::model::{
    ClusterEvent, Decoded, Decoder, EventMeaning, IfBroken, Interests, Kind, Object, Origin,
    Resource, Scope,
};
use crate::text::non_empty;
use crate::time::Stamp;

/// A recorder puts this before the message once it has begun to merge an object's Events.
const COMBINED: &str = "(combined from similar events): ";

const REFERENCE: &[Field] = &[Values(&["apiVersion", "kind", "name", "namespace"])];

pub static CLUSTER_EVENT: Kind = Kind {
    binding: "cluster_events",
    noun: "Event",
    plural: "Events",
    origin: Origin::Kubernetes(Resource::new(
        &["", "events.k8s.io"],
        &["v1"],
        "Event",
        "events",
        Scope::AllNamespaces,
    )),
    fields: &[
        TYPE,
        NAME,
        Part("metadata", &[Values(&["creationTimestamp"])]),
        Values(&[
            "type",
            "reason",
            "message",
            "note",
            "eventTime",
            "firstTimestamp",
            "lastTimestamp",
        ]),
        Values(&["deprecatedFirstTimestamp", "deprecatedLastTimestamp"]),
        Values(&["count", "deprecatedCount", "reportingInstance"]),
        Part("source", &[Values(&["host"])]),
        Part("deprecatedSource", &[Values(&["host"])]),
        Part("involvedObject", REFERENCE),
        Part("regarding", REFERENCE),
        Part("series", &[Values(&["lastObservedTime", "count"])]),
    ],
    decoder: Decoder::WithInterests(decode),
    if_broken: IfBroken::Warn,
    unknown_without: &[],
};

/// The aliases are the names in `events.k8s.io`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wire<'a> {
    #[serde(borrow)]
    metadata: Meta<'a>,
    r#type: String,
    reason: String,
    #[serde(alias = "note")]
    message: String,
    #[serde(alias = "regarding")]
    involved_object: Reference,
    event_time: Stamp,
    #[serde(alias = "deprecatedFirstTimestamp")]
    first_timestamp: Stamp,
    #[serde(alias = "deprecatedLastTimestamp")]
    last_timestamp: Stamp,
    #[serde(alias = "deprecatedCount")]
    count: u32,
    series: Series,
    #[serde(alias = "deprecatedSource")]
    source: Source,
    reporting_instance: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Source {
    host: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reference {
    api_version: String,
    kind: String,
    name: String,
    namespace: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Series {
    last_observed_time: Stamp,
    count: u32,
}

fn decode(json: &Json, interests: &Interests) -> Decoded {
    let mut wire: Wire = json.parse()?;
    let Reference {
        api_version,
        kind,
        name,
        namespace,
    } = wire.involved_object;
    if let Some(message) = wire.message.strip_prefix(COMBINED) {
        wire.message = message.into();
    }
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    let group = Some(group).filter(|_| !api_version.is_empty());
    let matching = interests
        .events
        .iter()
        .filter(|known| known.matches(group, &kind, &wire.reason, &wire.message));
    // An entry that names the reason is more specific than an entry that matches every Event about the kind.
    let Some(known) = matching.min_by_key(|known| known.reasons.is_empty()) else {
        return Ok(None);
    };
    if let Some(condense) = known.condense {
        wire.message = condense(&wire.message);
    }
    let prefix = if known.meaning == EventMeaning::FaultOfNode {
        wire.message = format!("pod {namespace}/{name}: {}", wire.message);
        let node = non_empty(wire.source.host).unwrap_or(wire.reporting_instance);
        ClusterEvent::key_prefix("Node", &node)
    } else {
        ClusterEvent::key_prefix(&kind, &name)
    };
    let key = format!("{prefix}{namespace}/{}", wire.metadata.take_name()?);
    // Some writers, such as bashible, overwrite `eventTime` at each repeat. The object's creation then shows the first.
    let (event_time, created) = (
        wire.event_time.time(),
        wire.metadata.creation_timestamp.time(),
    );
    let first_time = wire
        .first_timestamp
        .time()
        .or(event_time.into_iter().chain(created).min());
    let event = ClusterEvent {
        namespace,
        name,
        reason: wire.reason,
        meaning: known.meaning,
        message: quotable(&wire.message),
        is_warning: wire.r#type != "Normal",
        count: Some(wire.count.max(wire.series.count)).filter(|&count| count > 0),
        first_time,
        last_time: wire
            .series
            .last_observed_time
            .time()
            .or(wire.last_timestamp.time())
            .or(event_time)
            .or(first_time),
    };
    Ok(Some(Object::new(key, event)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::decode::Dialect;
    use crate::model::{EventKind, Record, Snapshot};

    static KNOWN: EventKind = EventKind::about("", "Node").starting_with("Failed");

    fn snapshot_of(mut event: Value) -> Snapshot {
        event["metadata"] = json!({"name": "e", "creationTimestamp": "2026-12-25T08:00:00Z"});
        event["involvedObject"] = json!({"kind": "Node", "name": "n0"});
        let interests = Interests {
            events: vec![&KNOWN],
            ..Interests::default()
        };
        let text = event.to_string();
        let object = decode(&Json::new(text.as_bytes(), Dialect::Json), &interests);
        let mut snapshot = Snapshot::default();
        snapshot.add(Record::Object(&CLUSTER_EVENT, object.unwrap().unwrap()));
        snapshot
    }

    #[test]
    fn a_merged_event_is_recognized_by_its_own_message() {
        let snapshot = snapshot_of(json!({"message": format!("{COMBINED}Failed to start")}));
        let event: &ClusterEvent = snapshot.only().unwrap();
        assert_eq!(event.message, "Failed to start");
    }

    #[test]
    fn an_overwritten_event_began_when_it_was_created() {
        let snapshot =
            snapshot_of(json!({"message": "Failed", "eventTime": "2026-12-25T09:00:00Z"}));
        let event: &ClusterEvent = snapshot.only().unwrap();
        assert_eq!(event.first_time, "2026-12-25T08:00:00Z".parse().ok());
        assert_eq!(event.last_time, "2026-12-25T09:00:00Z".parse().ok());
    }
}
