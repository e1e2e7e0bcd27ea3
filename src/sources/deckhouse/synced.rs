//! Acknowledges the spec that another Deckhouse hook has observed.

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

/// Unlike `synced`, this errs towards "unobserved". Deckhouse observes every group again within 10 minutes.
pub fn may_be_unobserved(group: &NodeGroup) -> bool {
    let Some(stored) = &group.stored.handshake else {
        return false;
    };
    let seen = stored.observed.last_timestamp.time();
    stored.synced == Some(ConditionStatus::False) || seen.is_some() && group.spec_touched > seen
}
