//! Acknowledges the spec that another Deckhouse hook has observed.

use super::model::{Handshake, Observed, Processed, verdict};
use crate::snapshot::NodeGroup;
use crate::time::{self, Time};

pub fn handshake(group: &NodeGroup, now: Time) -> Handshake {
    let Some(stored) = group
        .stored
        .deckhouse
        .as_ref()
        .filter(|it| it.observed != Observed::default())
    else {
        return Handshake {
            synced: verdict(false),
            ..Handshake::default()
        };
    };
    let Observed {
        check_sum,
        last_timestamp,
    } = &stored.observed;
    let acknowledged = stored
        .processed
        .clone()
        .filter(|it| it.check_sum == *check_sum && !it.last_timestamp.is_empty());
    let processed = acknowledged.unwrap_or(Processed {
        check_sum: check_sum.clone(),
        last_timestamp: time::format(now),
    });
    let spec_is_newer = group
        .spec_written
        .zip(last_timestamp.0)
        .is_some_and(|(written, seen)| written > seen);
    Handshake {
        processed: Some(processed),
        synced: verdict(!spec_is_newer),
        ..Handshake::default()
    }
}
