//! Computes how many usable nodes a group needs to be Ready. An ordinary scale-up must not make the group NotReady.

use super::owned::OwnedObjects;
use super::owner::{Owner, OwnerId};
use super::remote_node::{TIME_LIMITS, is_recent};
use crate::model::{Group, Requirement};
use crate::rules::replacement;
use crate::time::{Time, is_overdue};

pub fn nodes(group: &Group, id: &OwnerId, owned: &OwnedObjects, now: Time) -> Requirement {
    // A group that replaces its machines in a loop always has new ones. So the allowance for starting machines ends
    // once the owner has been unavailable for too long.
    let may_be_starting = !is_overdue(
        owned.owner.and_then(|owner| owner.unavailable_since),
        TIME_LIMITS.creation,
        now,
    );
    let desired = owned.owner.and_then(|owner| owner.desired);
    if id.kind.is_control_plane() {
        // The members of a control plane join etcd one at a time.
        let is_growing = may_be_starting
            && owned
                .in_transition(now)
                .any(|machine| machine.deleting_since.is_none());
        return match desired {
            Some(desired) if is_growing => {
                Requirement::majority_of(desired.min(group.node_count()))
            }
            Some(desired) => Requirement::majority_of(desired),
            None => Requirement::majority_of(group.node_count()),
        };
    }
    let (Some(owner), Some(desired)) = (owned.owner, desired) else {
        let is_late_pool = owned
            .owner
            .is_some_and(|owner| owner.pool.is_some() && !is_pool_starting(owner, now));
        let should_have_node = is_late_pool && group.machine_count() > 0
            || group
                .members_with_nodes()
                .any(|member| !member.is_machine_deleting());
        return Requirement::new(
            should_have_node.into(),
            "the group's desired size is unknown, so it needs at least 1 node",
        );
    };
    let starting = if may_be_starting {
        starting(group, owner, owned, now)
    } else {
        0
    };
    Requirement::of_replicas(desired, owner.max_unavailable, starting)
}

fn is_pool_starting(owner: &Owner, now: Time) -> bool {
    owner
        .pool
        .as_ref()
        .is_some_and(|pool| pool.failure.is_none() && is_recent(pool.waiting_since, now))
}

/// Returns how many of the desired machines are too new to have a Node.
fn starting(group: &Group, owner: &Owner, owned: &OwnedObjects, now: Time) -> u32 {
    if is_pool_starting(owner, now) || owned.is_waiting_its_turn(now) {
        return owner
            .desired
            .unwrap_or(0)
            .saturating_sub(group.node_count());
    }
    replacement::starting_machines(group, now)
}
