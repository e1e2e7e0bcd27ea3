//! The rules: from a group and the time to its status, and to what must be written. docs/status.md tells them
//! in prose.

mod conditions;
mod event;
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
    /// Whatever the input leaves unknown is None.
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

/// None if that is unknown for any node.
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

/// The newest failure that says something. MCM's placeholder counts only if there is no other.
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

/// What is wrong with a group: what another hook found in its spec, and the cause. It is not masked yet, because
/// an Event's name is made from the original.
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
