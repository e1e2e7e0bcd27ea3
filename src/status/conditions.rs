//! The five conditions and their summary. Messages hold no ages or clock times, so they stay still.

use chrono::TimeDelta;

use super::model::{Condition, Status, Summary, verdict};
use crate::failure::Failure;
use crate::group::{Facet, Group, ReachedBy, Size, State, count};
use crate::snapshot::Node;
use crate::text::{counted, cut, some_names};
use crate::time::{self, Time};

pub const READY: &str = "Ready";
pub const UPDATING: &str = "Updating";
pub const WAITING: &str = "WaitingForDisruptiveApproval";
pub const ERROR: &str = "Error";
pub const SCALING: &str = "Scaling";

/// How long a new node counts as usable before it is Ready.
const GRACE: TimeDelta = TimeDelta::minutes(5);
/// Kubernetes's own bound on a condition's message. Without one, a huge text could make the patch fail.
const MAX_MESSAGE_BYTES: usize = 32_768;

const CREATION_FAILED: &str = "Machine creation failed. Check events for details.";
const DELETION_FAILED: &str = "Machine deletion failed. Check events for details.";

/// Whether a condition holds, and what it has to say if that calls for attention.
type Judgement = (bool, Option<String>);

pub fn all(group: &Group, cause: Option<&Failure>, now: Time) -> Vec<Condition> {
    use Facet::*;
    let condition = |kind: &str, needs: &[Facet], (holds, message): Judgement| {
        if !needs.iter().all(|&facet| group.knows(facet)) {
            return Condition {
                kind: kind.into(),
                ..Condition::default()
            };
        }
        let fresh = Condition {
            kind: kind.into(),
            status: verdict(holds),
            message,
            last_transition_time: None,
        };
        dated(fresh, group.stored(), now)
    };
    let mut conditions = vec![
        condition(READY, &[Nodes, Limits], ready(group, now)),
        condition(UPDATING, &[Nodes], updating(group)),
        condition(WAITING, &[Nodes], waiting_for_approval(group)),
        condition(ERROR, &[Failures], error(group, cause)),
    ];
    conditions.extend(
        group
            .size
            .map(|size| condition(SCALING, &[Nodes, Instances, Desired], scaling(group, size))),
    );
    conditions
}

fn dated(fresh: Condition, stored: &Status, now: Time) -> Condition {
    let is_unchanged = |old: &&Condition| {
        old.holds() == fresh.holds() && (fresh.kind != ERROR || old.text() == fresh.text())
    };
    let kept = stored
        .condition(&fresh.kind)
        .filter(is_unchanged)
        .and_then(|old| old.last_transition_time.clone());
    let since = kept
        .filter(|time| !time.is_empty())
        .unwrap_or_else(|| time::format(now));
    Condition {
        last_transition_time: Some(since),
        ..fresh
    }
}

pub fn is_in_grace(node: &Node, now: Time) -> bool {
    !node.ready && !node.cordoned && node.created.is_some_and(|created| now - created < GRACE)
}

pub fn is_usable(node: &Node, now: Time) -> bool {
    node.ready && !node.cordoned || is_in_grace(node, now)
}

fn ready(group: &Group, now: Time) -> Judgement {
    let (usable, required) = (
        group.nodes().filter(|node| is_usable(node, now)).count(),
        group.required.nodes,
    );
    if count(usable) >= required {
        return (true, None);
    }
    let clauses = [
        Some(format!("{usable} of {required} required nodes are usable")),
        naming(
            "not ready",
            group.names_of(|node| !node.cordoned && !is_usable(node, now)),
        ),
        naming("cordoned", group.names_of(|node| node.cordoned)),
    ];
    (false, joined(clauses))
}

fn updating(group: &Group) -> Judgement {
    let names = group.names_of(|node| node.update.any);
    raised(naming(
        &format!("updating {}", counted(names.len(), "node")),
        names,
    ))
}

fn waiting_for_approval(group: &Group) -> Judgement {
    let names = group.names_of(|node| node.update.awaits_disruption());
    raised(naming(
        &format!(
            "a disruption needs approval on {}",
            counted(names.len(), "node")
        ),
        names,
    ))
}

fn error(group: &Group, cause: Option<&Failure>) -> Judgement {
    let message = super::complaints(group, cause, "|");
    if let Some(stored) = group.stored().condition(ERROR) {
        // MCM empties its list of failures when it freezes, and the placeholder says less than what is stored.
        let is_frozen = message.is_empty() && group.pools.iter().any(|pool| pool.frozen);
        let knows_less =
            message == crate::failure::PLACEHOLDER && stored.is_true() && !stored.text().is_empty();
        if is_frozen || knows_less {
            return (stored.is_true(), stored.message.clone());
        }
    }
    raised(crate::text::non_empty(
        cut(&message, MAX_MESSAGE_BYTES).into(),
    ))
}

fn scaling(
    group: &Group,
    Size {
        desired,
        reached_by,
        ..
    }: Size,
) -> Judgement {
    let (nodes, instances) = (count(group.members.len()), count(group.instances.len()));
    let by_instances = reached_by == ReachedBy::Instances;
    let in_state = |state| {
        let instances = group
            .instances
            .iter()
            .filter(|instance| by_instances && instance.state == state);
        instances.map(|instance| &*instance.name).collect()
    };
    raised(joined([
        (!by_instances && desired > nodes)
            .then(|| format!("{nodes} of {desired} desired nodes have joined")),
        (by_instances && desired > instances)
            .then(|| format!("{instances} of {desired} desired machines exist")),
        (desired < instances).then(|| {
            format!(
                "{} for {desired} desired",
                counted(instances as usize, "machine")
            )
        }),
        naming("creating", in_state(State::Creating)),
        naming("deleting", in_state(State::Deleting)),
        naming(
            "the autoscaler is removing",
            group.names_of(|node| node.doomed),
        ),
    ]))
}

pub fn summary(
    conditions: &[Condition],
    cause: Option<&Failure>,
    stored: &Status,
) -> Option<Summary> {
    let error = conditions
        .iter()
        .find(|condition| condition.kind == ERROR)?;
    let has_error = error.holds()?;
    let was_deletion = stored
        .condition_summary
        .as_ref()
        .and_then(|it| it.status_message.as_deref())
        == Some(DELETION_FAILED);
    let is_deletion = match cause {
        Some(cause) if !cause.is_placeholder() => cause.operation == "Delete",
        // An Error that is held over keeps its wording too.
        _ => was_deletion && stored.error.trim().is_empty(),
    };
    let message = match (has_error, is_deletion) {
        (false, _) => "",
        (true, false) => CREATION_FAILED,
        (true, true) => DELETION_FAILED,
    };
    Some(Summary {
        ready: verdict(!has_error),
        status_message: Some(message.into()),
    })
}

fn raised(message: Option<String>) -> Judgement {
    (message.is_some(), message)
}

fn naming(what: &str, names: Vec<&str>) -> Option<String> {
    (!names.is_empty()).then(|| format!("{what}: {}", some_names(names)))
}

fn joined<const N: usize>(clauses: [Option<String>; N]) -> Option<String> {
    clauses
        .into_iter()
        .flatten()
        .reduce(|text, clause| format!("{text}; {clause}"))
}
