//! How long a new node may take until it is fit for pods.

use chrono::TimeDelta;

/// A node's agents have all started and reported this long after the Node was created.
pub const SETTLING_TIME: TimeDelta = TimeDelta::minutes(10);
