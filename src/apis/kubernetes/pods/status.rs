//! Reads from a Pod's status what it is waiting for.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::masking::{images, without_container};
use crate::apis::kubernetes::meta::{self, Condition};
use crate::decode::{DecodeError, Json};
use crate::failure::quotable;
use crate::fields::Field::{self, Matching, Part, Values};
use crate::fields::Test;
use crate::model::{Pod, Stall, StallStage, Unschedulable};
use crate::time::{Stamp, Time};

const WAITING: &[Field] = &[Part(
    "state",
    &[Part("waiting", &[Values(&["reason", "message"])])],
)];

pub const FIELDS: &[Field] = &[
    Values(&["phase", "nominatedNodeName", "startTime"]),
    Part("initContainerStatuses", WAITING),
    Part("containerStatuses", WAITING),
    Matching(
        "conditions",
        Test::OneOf("type", &["PodScheduled", "Ready"]),
        &[Values(&[
            "type",
            "status",
            "reason",
            "message",
            "lastTransitionTime",
        ])],
    ),
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status<'a> {
    pub phase: String,
    pub start_time: Stamp,
    nominated_node_name: String,
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    init_container_statuses: Vec<ContainerStatus>,
    container_statuses: Vec<ContainerStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerStatus {
    state: ContainerState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerState {
    waiting: Option<Waiting>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Waiting {
    reason: String,
    message: String,
}

impl Status<'_> {
    pub fn condition(&self, name: &str) -> Option<&Condition<'_>> {
        meta::condition(&self.conditions, name)
    }
}

/// A Deployment names each ReplicaSet, and a CronJob each Job, by adding a suffix to its own name. So do most programs
/// that create Pods without an owner.
pub fn workload<'a>(kind: &str, name: &'a str) -> &'a str {
    match (kind, name.rsplit_once('-')) {
        ("ReplicaSet" | "Pod", Some((stem, hash))) if hash.contains(char::is_numeric) => stem,
        ("Job", Some((stem, time))) if time.parse::<u64>().is_ok() => stem,
        _ => name,
    }
}

pub fn stall(
    json: &Json,
    status: &Status,
    pod: &Pod,
    workload: &str,
) -> Result<Option<Stall>, DecodeError> {
    match pod.deletion_deadline {
        None if pod.is_pending => not_started(json, status, workload),
        None => unready(status, workload),
        Some(_) if pod.has_finalizers => Ok(None),
        deadline => Ok(Some(stall_at(StallStage::Stopping, deadline, workload))),
    }
}

/// Few Pods are terminating, so only those are decoded a second time.
pub fn has_finalizers(json: &Json) -> Result<bool, DecodeError> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Metadata {
        finalizers: Vec<IgnoredAny>,
    }
    #[derive(Deserialize)]
    struct Terminating {
        metadata: Metadata,
    }
    Ok(!json.parse::<Terminating>()?.metadata.finalizers.is_empty())
}

fn stall_at(stage: StallStage, since: Option<Time>, workload: &str) -> Stall {
    Stall {
        stage,
        since,
        workload: workload.into(),
        reason: String::new(),
        message: String::new(),
    }
}

fn unready(status: &Status, workload: &str) -> Result<Option<Stall>, DecodeError> {
    match status.condition("Ready").filter(|ready| ready.is_false()) {
        Some(ready) => Ok(Some(stall_at(
            StallStage::Unready,
            ready.changed()?,
            workload,
        ))),
        None => Ok(None),
    }
}

fn not_started(json: &Json, status: &Status, workload: &str) -> Result<Option<Stall>, DecodeError> {
    let scheduled = status.condition("PodScheduled");
    let Some(scheduled) = scheduled.filter(|own| !own.is_false()) else {
        return Ok(None);
    };
    let mut containers = status
        .init_container_statuses
        .iter()
        .chain(&status.container_statuses)
        .peekable();
    // A Pod has no container statuses until the kubelet has taken it on.
    let is_unseen = containers.peek().is_none();
    let (reason, message) = match containers.find_map(|container| container.state.waiting.as_ref())
    {
        Some(waiting) => (
            quotable(&waiting.reason),
            quotable(&without_container(&waiting.message, &images(json))),
        ),
        None if is_unseen => (status.phase.clone(), String::new()),
        None => return Ok(None),
    };
    Ok(Some(Stall {
        reason,
        message,
        ..stall_at(StallStage::Starting, scheduled.changed()?, workload)
    }))
}

/// This is for a Pod that has no node.
pub fn unschedulable(
    status: &Status,
    created: Option<Time>,
    is_pinned: bool,
) -> Result<Option<Unschedulable>, DecodeError> {
    let (since, message) = match status.condition("PodScheduled") {
        Some(refusal) if refusal.is_false() && refusal.reason != "SchedulingGated" => {
            let reasons = without_preemption(refusal.explanation());
            (refusal.changed()?.or(created), Some(quotable(reasons)))
        }
        None if status.phase == "Pending" && created.is_some() => (created, None),
        Some(_) | None => return Ok(None),
    };
    Ok(Some(Unschedulable {
        since,
        message,
        is_pinned,
        is_preempting: !status.nominated_node_name.is_empty(),
    }))
}

/// Cuts off the end of the scheduler's message, which only says that evicting other Pods would not help either.
fn without_preemption(message: &str) -> &str {
    const TAILS: [&str; 2] = [" no new claims to deallocate", " preemption: "];
    let end = TAILS.iter().filter_map(|tail| message.find(tail)).min();
    message[..end.unwrap_or(message.len())].trim_end_matches(',')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn revisions_and_runs_belong_to_one_workload() {
        for (kind, name, expected) in [
            ("ReplicaSet", "web-api-7c9d5f6b8", "web-api"),
            ("ReplicaSet", "web-api", "web-api"),
            ("Job", "backup-29412345", "backup"),
            ("Job", "backup-db", "backup-db"),
            ("Pod", "runner-x7k2p", "runner"),
            ("StatefulSet", "db-2", "db-2"),
        ] {
            assert_eq!(workload(kind, name), expected);
        }
    }
}
