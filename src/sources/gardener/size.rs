//! How large a pool should be, how many nodes it needs to be Ready, and how long its machines may take.

use chrono::TimeDelta;

use super::objects::Objects;
use crate::model::{Group, MachineState, Requirement, Size, TimeLimits, count};
use crate::rules::replacement::starting_machines;
use crate::time::{Time, is_overdue};

/// MCM's own defaults.
const TIME_LIMITS: TimeLimits = TimeLimits {
    creation: TimeDelta::minutes(20),
    deletion: TimeDelta::hours(2),
};

/// The group must have its members.
pub fn add<'a>(group: &mut Group<'a>, objects: &Objects<'a>, now: Time) {
    let deployments = || objects.deployments.iter().copied();
    let (min, max) = objects
        .spec
        .map_or((None, None), |pool| (pool.minimum, pool.maximum));
    group.size = Some(Size::of_machines(objects.desired(), min, max));
    group.desired_by_zone = deployments()
        .map(|own| (objects.zone_of(own), own.replicas))
        .collect();
    let creation = deployments().filter_map(|own| own.creation_timeout).max();
    let deletion = deployments().filter_map(|own| own.drain_timeout).max();
    group.time_limits = TimeLimits {
        creation: creation.unwrap_or(TIME_LIMITS.creation),
        deletion: deletion.unwrap_or(TIME_LIMITS.deletion),
    };
    // MCM replaces a machine that does not join within seconds, so only `Available` shows how long that has gone on. An
    // old node that is down also makes it False, and says nothing about the new machines.
    let wanted = deployments().filter(|own| own.replicas > 0);
    let unavailable_since = wanted.filter_map(|own| own.unavailable_since).min();
    let has_dead_node = group
        .machines()
        .any(|machine| machine.state == MachineState::Running && machine.member.is_not_ready());
    if !has_dead_node {
        group.scaling_since = unavailable_since;
    }
    let mut starting = 0;
    if !is_overdue(unavailable_since, group.time_limits.creation, now) {
        starting = starting_machines(group, now);
    }
    group.required = required(objects, starting);
}

fn required(objects: &Objects, starting: u32) -> Requirement {
    let Some(desired) = objects.desired() else {
        return Requirement::default();
    };
    let mut required =
        Requirement::of_replicas(desired, objects.total(|own| own.max_unavailable), starting);
    let preserved = objects
        .machines
        .iter()
        .filter(|(machine, _)| machine.preserved_until.is_some());
    let preserved = count(preserved.count());
    if preserved > 0 {
        required.nodes = required.nodes.saturating_sub(preserved);
        required.basis += &format!(", minus {preserved} that MCM preserves");
    }
    required
}
