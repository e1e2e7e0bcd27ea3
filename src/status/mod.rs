//! The rules: from a group and the time to its status and its event. docs/status.md tells them in prose.

mod conditions;
mod event;
mod model;
mod patch;
mod synced;

pub use conditions::{ERROR, READY, SCALING, is_in_grace, is_usable};
pub use event::Notice;
pub use model::{Condition, Status};
pub use patch::{differences, merge_patch};

use crate::failure::Failure;
use crate::group::{Facet, Group, count};
use crate::text::cut;
use crate::time::{self, Time};
use model::{FailureEntry, Operation};

const MAX_FAILURES: usize = 50;
const MAX_DESCRIPTION_BYTES: usize = 2048;

pub struct Report<'a> {
    pub group: Group<'a>,
    /// Whatever the group's gaps leave unknown is None.
    pub status: Status,
    pub notice: Option<Notice>,
}

pub fn report(group: Group<'_>, now: Time) -> Report<'_> {
    let cause = cause(&group.failures);
    let conditions = conditions::all(&group, cause, now);
    let known = |facet, value: u32| group.knows(facet).then_some(i64::from(value));
    let nodes = |nodes: usize| known(Facet::Nodes, count(nodes));
    let size = group.size;
    let status = Status {
        nodes: nodes(group.members.len()),
        ready: nodes(group.nodes().filter(|node| node.ready).count()),
        up_to_date: up_to_date(&group).and_then(nodes),
        instances: size.and(known(Facet::Instances, count(group.instances.len()))),
        desired: size.and_then(|size| known(Facet::Desired, size.desired)),
        min: size.and_then(|size| known(Facet::Limits, size.min?)),
        max: size.and_then(|size| known(Facet::Limits, size.max?)),
        last_machine_failures: size
            .filter(|_| group.knows(Facet::Failures))
            .map(|_| newest(&group.failures)),
        condition_summary: conditions::summary(&conditions, cause, group.stored()),
        conditions: Some(conditions),
        deckhouse: group.node_group.map(|spec| synced::handshake(spec, now)),
        error: String::new(),
    };
    let notice = event::notice(&group, cause).filter(|_| !group.is_skipped());
    Report {
        group,
        status,
        notice,
    }
}

fn up_to_date(group: &Group) -> Option<usize> {
    let count: Option<usize> = group
        .members
        .iter()
        .map(|member| member.up_to_date.map(usize::from))
        .sum();
    count.filter(|_| group.knows(Facet::UpToDate))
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

/// What is wrong with a group: what another hook found in its spec, and the cause.
fn complaints<'a>(group: &Group<'a>, cause: Option<&'a Failure>, separator: &str) -> String {
    let parts = [
        group.stored().error.as_str(),
        cause.map_or("", |cause| &cause.description),
    ];
    let parts: Vec<_> = parts
        .into_iter()
        .filter(|part| !part.trim().is_empty())
        .collect();
    parts.join(separator).trim().to_owned()
}

fn newest(failures: &[Failure]) -> Vec<FailureEntry> {
    let entry = |failure: &Failure| FailureEntry {
        name: failure.name.clone(),
        provider_id: failure.provider_id.clone(),
        owner_ref: failure.owner.clone(),
        last_operation: Operation {
            description: cut(&failure.description, MAX_DESCRIPTION_BYTES).into(),
            last_update_time: failure.time.map(time::format).unwrap_or_default(),
            state: failure.state.clone(),
            r#type: failure.operation.clone(),
        },
    };
    failures[failures.len().saturating_sub(MAX_FAILURES)..]
        .iter()
        .map(entry)
        .collect()
}
