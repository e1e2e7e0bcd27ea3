//! How long a new node may take until it is fit for pods.

use chrono::TimeDelta;

use crate::model::{Node, TaintRole};
use crate::time::Time;

/// A node's agents have all started and reported this long after the Node was created.
pub const SETTLING_TIME: TimeDelta = TimeDelta::minutes(10);
/// While pods wait for a new node, it has only this long after it has become Ready.
pub const TIME_WHILE_PODS_WAIT: TimeDelta = TimeDelta::minutes(5);

/// Whether a Ready node that began to start at `since` has used up its time. `ready_since` is when it became Ready.
pub fn is_late(since: Time, ready_since: Option<Time>, is_waited_for: bool, now: Time) -> bool {
    let ready_since = ready_since.map_or(since, |ready| ready.max(since));
    now - since > SETTLING_TIME || is_waited_for && now - ready_since > TIME_WHILE_PODS_WAIT
}

pub fn has_startup_taint(node: &Node) -> bool {
    node.taints
        .iter()
        .any(|taint| taint.role == TaintRole::Startup && taint.repels_pods())
}
