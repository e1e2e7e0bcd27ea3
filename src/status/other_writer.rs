//! Two writers of one status would undo each other's writes forever, so we stop writing while another writer is active.

use chrono::TimeDelta;

use super::Report;
use super::metrics::{Gauge, Sample};
use crate::model::Storage;
use crate::time::Time;

/// How long we leave a group alone after another writer has written it. An active writer overwrites each of our writes
/// at once, so while it runs we write at most once in this period.
const QUIET_TIME: TimeDelta = TimeDelta::minutes(5);

const OTHER_WRITER: Gauge = Gauge {
    name: "d8_node_group_status_other_writer",
    help: "1 while the group is not written, because this field manager has written its status lately.",
};

/// Returns the other field manager that has written the group's status within `QUIET_TIME`, if there is one.
pub fn recent(report: &Report, now: Time) -> Option<&'static str> {
    let Storage::Object(object) = &report.group.storage else {
        return None;
    };
    let (time, manager) = object.last_other_write?;
    // A timestamp far in the future must not stop our writes forever.
    ((now - time).abs() < QUIET_TIME).then_some(manager)
}

pub fn sample(report: &Report, manager: &str) -> Sample {
    Sample::of_group(report, OTHER_WRITER, 1).with_label("manager", manager)
}
