//! Computes a group's status from the group and the time, and decides what must be written. docs/status.md describes
//! these rules.

mod conditions;
mod event;
pub mod finding_metrics;
pub mod metrics;
pub mod operations;
pub mod other_writer;
mod patch;

pub use conditions::{GRACE, is_in_grace, is_unusable, is_usable, usable_nodes};
pub use patch::{differences, merge_patch};

use crate::failure::Failure;
use crate::model::{FailureEntry, Group, LastOperation, Status, StatusField, Storage};
use crate::text::cut;
use crate::time::{self, Time};

const MAX_FAILURES: usize = 50;
const MAX_DESCRIPTION_BYTES: usize = 2048;

pub struct Report<'a> {
    pub group: Group<'a>,
    /// A field is None if the input is not enough to compute it.
    pub status: Status,
}

pub fn report(group: Group<'_>, now: Time) -> Report<'_> {
    let cause = cause(&group.failures);
    let conditions = conditions::all(&group, cause, now);
    let mut status = Status {
        condition_summary: conditions::summary(&conditions, cause, group.stored()),
        conditions: Some(conditions),
        ..Status::default()
    };
    if group.knows(StatusField::Nodes) {
        status.nodes = Some(group.node_count().into());
        status.ready = group.ready_count().map(i64::from);
        status.up_to_date = up_to_date(&group);
    }
    if let Some(size) = group.size {
        if group.shows_machines() && group.knows(StatusField::Instances) {
            status.instances = Some(group.machine_count().into());
        }
        if group.knows(StatusField::Desired) {
            status.desired = size.desired.map(i64::from);
        }
        if group.knows(StatusField::Limits) {
            status.min = size.min.map(i64::from);
            status.max = size.max.map(i64::from);
        }
        if group.shows_machines() && group.knows(StatusField::Failures) {
            let newest = &group.failures[group.failures.len().saturating_sub(MAX_FAILURES)..];
            status.last_machine_failures = Some(newest.iter().map(failure_entry).collect());
        }
    }
    if let Storage::Object(object) = &group.storage {
        status.handshake = Some(object.handshake.clone());
    }
    Report { group, status }
}

/// Counts the up-to-date nodes. Returns None if it is unknown for any node whether it is up to date.
fn up_to_date(group: &Group) -> Option<i64> {
    if !group.knows(StatusField::UpToDate) || group.counted_nodes().is_some() {
        return None;
    }
    let mut up_to_date = 0;
    for member in group.members_with_nodes() {
        if member.up_to_date? {
            up_to_date += 1;
        }
    }
    Some(up_to_date)
}

/// Returns the newest failure that has a description. MCM's placeholder counts only if there is no other failure.
fn cause(failures: &[Failure]) -> Option<&Failure> {
    let mut described = failures
        .iter()
        .rev()
        .filter(|failure| !failure.text().is_empty());
    described
        .clone()
        .find(|failure| !failure.is_placeholder())
        .or(described.next())
}

/// Joins the group's `status.error`, which another hook writes, and the description of the cause. The text is not
/// masked yet, because an Event's name is made from the original.
fn error_text(group: &Group, cause: Option<&Failure>, separator: &str) -> String {
    let mut parts = vec![group.stored().error.as_str()];
    parts.extend(cause.map(Failure::unmasked_description));
    parts.retain(|part| !part.trim().is_empty());
    parts.join(separator).trim().to_owned()
}

fn failure_entry(failure: &Failure) -> FailureEntry {
    FailureEntry {
        name: failure.name.clone(),
        provider_id: failure.provider_id.clone(),
        owner_ref: failure.owner.clone(),
        last_operation: LastOperation {
            description: cut(&failure.description, MAX_DESCRIPTION_BYTES).into(),
            last_update_time: failure.time.map(time::format).unwrap_or_default(),
            state: failure.state.clone(),
            r#type: failure.operation.to_string(),
        },
    }
}
