//! Computes `status.deckhouse`, in which we acknowledge the spec that another Deckhouse hook has observed.

use super::node_group::NodeGroup;
use crate::model::{ConditionStatus, Handshake, Observed, Processed};
use crate::time::{self, Time};

pub fn handshake(group: &NodeGroup, now: Time) -> Handshake {
    let stored = match &group.stored.handshake {
        Some(stored) if stored.observed != Observed::default() => stored,
        _ => {
            return Handshake {
                synced: Some(ConditionStatus::False),
                ..Handshake::default()
            };
        }
    };
    let observed = &stored.observed;
    let processed = match &stored.processed {
        Some(processed)
            if processed.check_sum == observed.check_sum
                && !processed.last_timestamp.is_empty() =>
        {
            processed.clone()
        }
        _ => Processed {
            check_sum: observed.check_sum.clone(),
            last_timestamp: time::format(now),
        },
    };
    let is_synced = match (group.spec_written, observed.last_timestamp.time()) {
        (Some(written), Some(seen)) => written <= seen,
        _ => true,
    };
    Handshake {
        processed: Some(processed),
        synced: Some(is_synced.into()),
        ..Handshake::default()
    }
}

/// Whether Deckhouse may not have observed the latest spec. Unlike `synced`, this assumes "not observed" when in doubt.
/// A false alarm does not last, because Deckhouse observes every group again within 10 minutes.
pub fn may_be_unobserved(group: &NodeGroup) -> bool {
    let Some(stored) = &group.stored.handshake else {
        return false;
    };
    let seen = stored.observed.last_timestamp.time();
    if seen.is_some() && group.spec_touched > seen {
        return true;
    }
    // In releases that have `status.engine`, the observing hook includes that field in its checksum and node-controller
    // does not. Their checksums never match, so `synced` is always False.
    let is_always_false = !group.stored.engine.is_empty()
        && matches!(group.last_stock_write, Some((_, "node-controller")));
    stored.synced == Some(ConditionStatus::False) && !(is_always_false && seen.is_some())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::decode::{Dialect, Json};
    use crate::sources::deckhouse::node_group::decode;

    #[test]
    fn when_a_spec_may_be_unobserved() {
        for (changed_at, synced, writer, expected) in [
            ("09", "True", "deckhouse-hook", false),
            ("11", "True", "deckhouse-hook", true),
            ("09", "False", "deckhouse-hook", true),
            ("09", "False", "node-controller", false),
            ("11", "False", "node-controller", true),
        ] {
            let at = |hour| format!("2026-01-15T{hour}:00:00Z");
            let managers = json!([
                {"manager": "helm", "time": at(changed_at), "fieldsV1": {"f:spec": {}, "f:metadata": {"f:labels": {}}}},
                {"manager": writer, "time": at("10"), "fieldsV1": {"f:status": {"f:nodes": {}}}},
            ]);
            let status = json!({"engine": "None", "deckhouse": {"synced": synced, "observed": {"lastTimestamp": at("10")}}});
            let text = json!({"metadata": {"name": "a", "managedFields": managers}, "spec": {"nodeType": "Static"}, "status": status}).to_string();
            let object = decode(&Json::new(text.as_bytes(), Dialect::Json))
                .unwrap()
                .unwrap();
            assert_eq!(
                may_be_unobserved(object.value().unwrap()),
                expected,
                "{text}"
            );
        }
    }
}
