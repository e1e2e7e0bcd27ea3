//! Two writers of one status undo each other's writes without end. So we yield to one that is running.

use chrono::TimeDelta;

use super::Report;
use super::metrics::{Gauge, Sample};
use crate::model::Storage;
use crate::time::Time;

/// A writer that runs answers each of our writes at once, so beside one we write once in this time at most.
const QUIET_TIME: TimeDelta = TimeDelta::minutes(5);

const OTHER_WRITER: Gauge = Gauge {
    name: "d8_node_group_status_other_writer",
    help: "1 while the group is not written, because this field manager has written its status lately.",
};

/// The field manager that has written the group's status within the quiet time.
pub fn recent(report: &Report, now: Time) -> Option<&'static str> {
    let Storage::Object(object) = &report.group.storage else {
        return None;
    };
    let (time, manager) = object.last_other_write?;
    // A time far in the future must not silence us for good.
    ((now - time).abs() < QUIET_TIME).then_some(manager)
}

pub fn sample(report: &Report, manager: &str) -> Sample {
    Sample::of_group(report, OTHER_WRITER, 1).with_label("manager", manager)
}
