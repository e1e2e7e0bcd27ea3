//! Computes the five conditions and their summary. Messages contain no ages or clock times, so they do not change from
//! one run to the next.

use std::ops::RangeInclusive;

use chrono::TimeDelta;

use crate::failure::{Failure, Operation, PLACEHOLDER, redact};
use crate::model::{
    Condition, ConditionType, Group, MachineListing, MachineState, Member, Node, ReachedBy,
    RolloutProgress, Size, Status, StatusField, Summary, count,
};
use crate::text::{counted, cut, some_names};
use crate::time::{self, Time};

/// How long a new node counts as usable before it is Ready.
pub const GRACE: TimeDelta = TimeDelta::minutes(5);
/// Kubernetes's own bound on a condition's message. Without one, a huge text could make the patch fail.
const MAX_MESSAGE_BYTES: usize = 32_768;

const CREATION_FAILED: &str = "Machine creation failed. Check events for details.";
const DELETION_FAILED: &str = "Machine deletion failed. Check events for details.";

struct Evaluation {
    /// Whether the condition is True. None if the input is not enough to determine that.
    holds: Option<bool>,
    /// There is a message only if the result needs attention.
    message: Option<String>,
}

impl Evaluation {
    const UNKNOWN: Self = Self {
        holds: None,
        message: None,
    };

    /// The condition is True if there is at least one clause. The clauses become its message.
    fn of_clauses(clauses: &[String]) -> Self {
        if clauses.is_empty() {
            return Self {
                holds: Some(false),
                message: None,
            };
        }
        Self {
            holds: Some(true),
            message: Some(clauses.join("; ")),
        }
    }
}

pub fn all(group: &Group, cause: Option<&Failure>, now: Time) -> Vec<Condition> {
    use StatusField::{Desired, Failures, Instances, Limits, Nodes};
    let condition = |r#type, needs: &[StatusField], outcome: Evaluation| {
        if outcome.holds.is_none() || !needs.iter().all(|&field| group.knows(field)) {
            return Condition {
                r#type,
                ..Condition::default()
            };
        }
        let status = outcome.holds.map(Into::into);
        let condition = Condition {
            r#type,
            status,
            message: outcome.message,
            ..Condition::default()
        };
        with_transition_time(condition, group.stored(), now)
    };
    let mut conditions = vec![
        condition(ConditionType::Ready, &[Nodes, Limits], ready(group, now)),
        condition(ConditionType::Updating, &[Nodes], updating(group)),
        condition(
            ConditionType::WaitingForDisruptiveApproval,
            &[Nodes],
            waiting_for_approval(group),
        ),
        condition(ConditionType::Error, &[Failures], error(group, cause)),
    ];
    if let Some(size) = group.size {
        conditions.push(condition(
            ConditionType::Scaling,
            &[Nodes, Instances, Desired],
            scaling(group, size),
        ));
    }
    // Keep other writers' conditions, because a merge patch replaces the whole list.
    let stored = group.stored().conditions.iter().flatten();
    conditions.extend(
        stored
            .filter(|condition| {
                !condition.is_ours() && condition.r#type != ConditionType::default()
            })
            .cloned(),
    );
    conditions
}

fn with_transition_time(condition: Condition, stored: &Status, now: Time) -> Condition {
    let mut since = time::format(now);
    if let Some(old) = stored.condition(&condition.r#type)
        && old.holds() == condition.holds()
        && (condition.r#type != ConditionType::Error || old.text() == condition.text())
        && let Some(old_time) = &old.last_transition_time
        && !old_time.is_empty()
    {
        since.clone_from(old_time);
    }
    Condition {
        last_transition_time: Some(since),
        ..condition
    }
}

/// Returns true for a new Node that is not Ready yet, but still counts as usable.
pub fn is_in_grace(member: &Member, now: Time) -> bool {
    member.is_not_ready()
        && !member.is_cordoned()
        && member
            .node_created()
            .is_some_and(|created| now - created < GRACE && !time::is_in_future(created, now))
}

/// Returns true if the member's Node is known to be Ready and schedulable, or is in its grace period.
pub fn is_usable(member: &Member, now: Time) -> bool {
    (member.is_ready() && !member.is_cordoned()) || is_in_grace(member, now)
}

/// Returns true if the member's Node is known not to be usable. A Node of unknown readiness is neither.
pub fn is_unusable(member: &Member, now: Time) -> bool {
    (member.is_ready() || member.is_not_ready()) && !is_usable(member, now)
}

/// Returns the fewest and the most nodes that may be usable. The two differ only if some Node's readiness is unknown.
pub fn usable_nodes(group: &Group, now: Time) -> RangeInclusive<u32> {
    if let Some(counted) = group.counted_nodes() {
        let usable = counted
            .ready
            .map(|ready| ready.saturating_add(counted.in_transition));
        return usable.unwrap_or(0)..=usable.unwrap_or(counted.total);
    }
    let surely = group
        .members_with_nodes()
        .filter(|member| is_usable(member, now));
    let possibly = group
        .members_with_nodes()
        .filter(|member| !is_unusable(member, now));
    count(surely.count())..=count(possibly.count())
}

fn ready(group: &Group, now: Time) -> Evaluation {
    let (surely_usable, usable) = usable_nodes(group, now).into_inner();
    let required = group.required.nodes;
    if surely_usable >= required {
        return Evaluation {
            holds: Some(true),
            message: None,
        };
    }
    if usable >= required {
        return Evaluation::UNKNOWN;
    }
    let not_ready = group.node_names(|member| !member.is_cordoned() && is_unusable(member, now));
    let mut clauses = vec![format!("{usable} of {required} required nodes are usable")];
    clauses.extend(naming("not ready", not_ready));
    clauses.extend(naming(
        "cordoned",
        group.node_names(|member| member.is_cordoned()),
    ));
    Evaluation {
        holds: Some(false),
        message: Some(clauses.join("; ")),
    }
}

fn updating(group: &Group) -> Evaluation {
    let names = group.node_names(|member| member.update.is_under_way());
    if names.is_empty() && group.rollout == RolloutProgress::Replacing {
        return Evaluation::of_clauses(&["its machines are being replaced".into()]);
    }
    if names.is_empty() && group.is_read_only() && super::up_to_date(group).is_none() {
        return Evaluation::UNKNOWN;
    }
    let what = format!("updating {}", counted(names.len(), "node"));
    Evaluation::of_clauses(naming(&what, names).as_slice())
}

fn waiting_for_approval(group: &Group) -> Evaluation {
    let names = group.node_names(|member| member.update.awaits_disruption);
    let what = format!(
        "a disruption needs approval on {}",
        counted(names.len(), "node")
    );
    Evaluation::of_clauses(naming(&what, names).as_slice())
}

fn error(group: &Group, cause: Option<&Failure>) -> Evaluation {
    let message = super::error_text(group, cause, "|");
    if let Some(stored) = group.stored().condition(&ConditionType::Error) {
        // The stored `Error` is kept in two cases. MCM empties its list of failures when it freezes, although nothing
        // was fixed. And if `Error` is already True and MCM now reports only its placeholder, the old message says
        // more.
        let was_emptied =
            message.is_empty() && group.machine_listing == MachineListing::WithFrozenFailureList;
        let knows_less = message == PLACEHOLDER && stored.is_true() && !stored.text().is_empty();
        if was_emptied || knows_less {
            return Evaluation {
                holds: Some(stored.is_true()),
                message: stored.message.as_deref().map(|text| redact(text).into()),
            };
        }
    }
    if message.is_empty() {
        return Evaluation {
            holds: Some(false),
            message: None,
        };
    }
    Evaluation {
        holds: Some(true),
        message: Some(cut(&redact(&message), MAX_MESSAGE_BYTES).into()),
    }
}

fn scaling(group: &Group, size: Size) -> Evaluation {
    let (nodes, instances) = (group.node_count(), group.machine_count());
    let Some(desired) = size
        .desired
        .or(group.grows_on_demand().then_some(instances))
    else {
        return Evaluation::UNKNOWN;
    };
    let reached_by = size.reached_by;
    let mut clauses = Vec::new();
    if reached_by == ReachedBy::Nodes && desired > nodes {
        clauses.push(format!("{nodes} of {desired} desired nodes have joined"));
    }
    if reached_by == ReachedBy::Machines && desired > instances {
        clauses.push(format!("{instances} of {desired} desired machines exist"));
    }
    if !group.shows_machines() && desired < nodes {
        clauses.push(format!(
            "{} for {desired} desired",
            counted(nodes as usize, "node")
        ));
    }
    if group.shows_machines() && desired < instances {
        clauses.push(format!(
            "{} for {desired} desired",
            counted(instances as usize, "machine")
        ));
    }
    if reached_by == ReachedBy::Machines {
        for (what, state) in [
            ("creating", MachineState::Creating),
            ("deleting", MachineState::Deleting),
        ] {
            let in_state = group.machines().filter(|instance| instance.state == state);
            clauses.extend(naming(
                what,
                in_state.map(|row| &*row.machine.name).collect(),
            ));
        }
    }
    let to_be_deleted =
        group.node_names(|member| member.local_node().is_some_and(Node::is_to_be_deleted));
    clauses.extend(naming("the autoscaler is removing", to_be_deleted));
    Evaluation::of_clauses(&clauses)
}

pub fn summary(
    conditions: &[Condition],
    cause: Option<&Failure>,
    stored: &Status,
) -> Option<Summary> {
    let has_error = conditions
        .iter()
        .find(|condition| condition.r#type == ConditionType::Error)?
        .holds()?;
    let stored_message = stored
        .condition_summary
        .as_ref()
        .and_then(|summary| summary.status_message.as_deref());
    let is_deletion = match cause {
        Some(cause) if !cause.is_placeholder() => cause.operation == Operation::Delete,
        // If the stored `Error` is kept, the summary keeps its stored wording too.
        _ => stored_message == Some(DELETION_FAILED) && stored.error.trim().is_empty(),
    };
    let message = match (has_error, is_deletion) {
        (false, _) => "",
        (true, false) => CREATION_FAILED,
        (true, true) => DELETION_FAILED,
    };
    Some(Summary {
        ready: Some((!has_error).into()),
        status_message: Some(message.into()),
    })
}

fn naming(what: &str, names: Vec<&str>) -> Option<String> {
    if names.is_empty() {
        return None;
    }
    Some(format!("{what}: {}", some_names(names)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW};

    #[test]
    fn ready_with_two_nodes_required() {
        for (nodes, expected) in [
            (&["ready", "ready"][..], None),
            (&["ready", "new"], None),
            (&["ready"], Some("1 of 2 required nodes are usable")),
            (
                &["ready", "down"],
                Some("1 of 2 required nodes are usable; not ready: n1"),
            ),
            (
                &["cordoned", "ready"],
                Some("1 of 2 required nodes are usable; cordoned: n0"),
            ),
            (
                &["new cordoned", "ready"],
                Some("1 of 2 required nodes are usable; cordoned: n0"),
            ),
        ] {
            let nodes = fixtures::nodes(nodes);
            let mut group = fixtures::group(&nodes);
            group.required.nodes = 2;
            let outcome = ready(&group, NOW);
            assert_eq!(
                (outcome.holds.unwrap(), outcome.message.as_deref()),
                (expected.is_none(), expected)
            );
        }
    }

    #[test]
    fn scaling_with_two_desired() {
        for (nodes, reached_by, expected) in [
            (&["ready", "down"][..], ReachedBy::Nodes, None),
            (
                &["ready"],
                ReachedBy::Nodes,
                Some("1 of 2 desired nodes have joined"),
            ),
            (
                &["ready"],
                ReachedBy::Machines,
                Some("1 of 2 desired machines exist"),
            ),
            (
                &["ready", "ready", "ready"],
                ReachedBy::Nodes,
                Some("3 machines for 2 desired"),
            ),
            (
                &["ready", "ready tainted"],
                ReachedBy::Nodes,
                Some("the autoscaler is removing: n1"),
            ),
        ] {
            let nodes = fixtures::nodes(nodes);
            let outcome = scaling(
                &fixtures::group(&nodes),
                Size {
                    reached_by,
                    ..fixtures::size(2)
                },
            );
            assert_eq!(
                (outcome.holds.unwrap(), outcome.message.as_deref()),
                (expected.is_some(), expected)
            );
        }
    }

    #[test]
    fn error_after_a_stored_quota_failure() {
        let stored = fixtures::status_map(
            r#"{"conditions": [{"type": "Error", "status": "True", "message": "quota"}]}"#,
        );
        for (situation, failure, is_frozen, expected) in [
            ("it has cleared", None, false, None),
            (
                "the list was emptied by a freeze",
                None,
                true,
                Some("quota"),
            ),
            (
                "only the placeholder is left",
                Some(PLACEHOLDER),
                false,
                Some("quota"),
            ),
            (
                "there is a new cause",
                Some("no host"),
                true,
                Some("no host"),
            ),
        ] {
            let mut group = fixtures::group(&[]);
            group.storage = crate::model::Storage::ConfigMap(Some(&stored));
            if is_frozen {
                group.machine_listing = MachineListing::WithFrozenFailureList;
            }
            let failure = failure.map(|text| Failure::new("m", Operation::Create, text, None));
            assert_eq!(
                error(&group, failure.as_ref()).message.as_deref(),
                expected,
                "{situation}"
            );
        }
    }

    #[test]
    fn a_condition_whose_input_is_missing_has_no_status() {
        let mut group = fixtures::group(&[]);
        group.mark_unknown(&[StatusField::Failures], "forbidden".to_owned());
        let known: Vec<bool> = all(&group, None, NOW)
            .iter()
            .map(|condition| condition.status.is_some())
            .collect();
        assert_eq!(known, [true, true, true, false]);
    }
}
