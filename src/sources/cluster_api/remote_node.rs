//! Builds a `RemoteNode` from a Machine's conditions, because the Machine's Node is usually in another cluster.

use chrono::TimeDelta;

use crate::apis::cluster_api::wire::{API_GROUP, MachineSpec, Wire};
use crate::apis::kubernetes::meta::Condition;
use crate::decode::DecodeError;
use crate::failure::quotable;
use crate::model::{Command, Harm, NodeCondition, Readiness, Reason, RemoteNode, TimeLimits};
use crate::time::Time;

/// Cluster API itself calls a deletion stale after 15 minutes.
pub const TIME_LIMITS: TimeLimits = TimeLimits {
    deletion: TimeDelta::minutes(15),
    ..TimeLimits::DEFAULT
};

pub fn is_recent(since: Option<Time>, now: Time) -> bool {
    since.is_some_and(|since| now - since < TIME_LIMITS.creation)
}

pub enum NodeState {
    NotYet,
    Present(Box<RemoteNode>),
    /// The Node was deleted. The Machine still has its `nodeRef` in that case.
    Gone(Reason),
}

pub fn node_of(
    machine: &Wire<MachineSpec>,
    name: &str,
    zone: Option<&str>,
) -> Result<NodeState, DecodeError> {
    if machine.status.node_ref.name.is_empty() {
        return Ok(NodeState::NotYet);
    }
    let is_new = !machine.new_conditions().is_empty();
    let condition = machine.condition(if is_new { "NodeReady" } else { "NodeHealthy" });
    if let Some(condition) = condition
        && !condition.is_true()
        && matches!(&*condition.reason, "NodeDeleted" | "NodeNotFound")
    {
        return Ok(NodeState::Gone(condition.quote()?));
    }
    let readiness = condition.map_or(Readiness::Unknown, readiness_by);
    let mut node = RemoteNode {
        name: machine.status.node_ref.name.clone(),
        zone: zone.map(String::from),
        created: None,
        readiness,
        readiness_changed: None,
        readiness_reason: String::new(),
        conditions: Vec::new(),
        kubelet_version: machine.status.node_info.kubelet_version.clone(),
        describe_command: Command::describe(
            &format!("machine.{API_GROUP}"),
            &machine.metadata.namespace,
            name,
        ),
    };
    match (readiness, condition) {
        (Readiness::NotReady, Some(condition)) => {
            node.readiness_changed = condition.changed()?;
            node.readiness_reason =
                quotable(condition.explanation().trim_start_matches("* Node.Ready: "));
            // If the Machine is new and the kubelet itself reports NotReady, the Node has just registered and is
            // waiting for its network.
            let is_said_by_kubelet =
                condition.reason == "NodeNotReady" || condition.message.contains("Ready is False");
            let times = machine
                .metadata
                .creation_timestamp
                .time()
                .zip(node.readiness_changed);
            if is_said_by_kubelet
                && times.is_some_and(|(created, changed)| changed - created < TIME_LIMITS.creation)
            {
                node.created = node.readiness_changed;
            }
        }
        (Readiness::Ready, Some(condition)) => {
            node.readiness_changed = if is_new { condition.changed()? } else { None };
            node.conditions = machine
                .condition("NodeHealthy")
                .map_or(Ok(Vec::new()), pressures)?;
        }
        (Readiness::Unknown, Some(condition)) => {
            node.readiness_reason = quotable(condition.explanation())
        }
        (_, None) => {}
    }
    Ok(NodeState::Present(Box::new(node)))
}

/// `condition` is v1beta2's `NodeReady` or v1beta1's `NodeHealthy`.
fn readiness_by(condition: &Condition) -> Readiness {
    match &*condition.reason {
        _ if condition.is_true() => Readiness::Ready,
        "NodeNotReady" | "NodeReadyUnknown" => Readiness::NotReady,
        "NodeConditionsFailed" if condition.message.contains("Node condition Ready is") => {
            Readiness::NotReady
        }
        "NodeConditionsFailed" => Readiness::Ready,
        _ => Readiness::Unknown,
    }
}

/// Parses the message of `NodeHealthy`. In v1beta2 it has lines such as `* Node.DiskPressure: text`. In v1beta1 it has
/// sentences such as `Node condition DiskPressure is True.`
fn pressures(healthy: &Condition) -> Result<Vec<NodeCondition>, DecodeError> {
    let mut problems = Vec::new();
    if !healthy.is_false() {
        return Ok(problems);
    }
    for pressure in ["MemoryPressure", "DiskPressure", "PIDPressure"] {
        let prefix = format!("* Node.{pressure}: ");
        let message = healthy
            .message
            .lines()
            .find_map(|line| line.strip_prefix(&prefix));
        if message.is_some() || healthy.message.contains(&format!("{pressure} is True")) {
            problems.push(NodeCondition {
                name: pressure.into(),
                is_true: true,
                harm: Some(Harm::StopsPods),
                message: quotable(message.unwrap_or_default()),
                since: healthy.changed()?,
            });
        }
    }
    Ok(problems)
}
