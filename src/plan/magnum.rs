//! Magnum: every change is one resize request.
//!
//! Heat first drops the minions that the request names, and then keeps the lowest `node_count` indices.

use super::step::plain_name;
use super::{Call, Change, Plan, Planned, Step, Task};
use crate::group::{Instance, Source, State};
use crate::source::magnum::MagnumGroup;
use crate::text::some_names;

pub(super) fn plan(it: &MagnumGroup, task: &Task) -> Planned {
    if matches!(task.change, Change::DeleteGroup) {
        return Err("a Magnum group is deleted with `openstack coe nodegroup delete`".into());
    }
    let named: Vec<&Instance> = task.targets.iter().filter_map(|&at| it.group.instances.get(at)).collect();
    if let Some(leaving) = named.iter().find(|instance| instance.state == State::Deleting) {
        return Err(format!("{} is already being deleted", leaving.name));
    }
    let size = i64::from(it.spec.node_count.unwrap_or_default());
    let (min, max) = task.limits(&it.group)?;
    let wanted = task.wanted_size(size, (min, max))?;
    let mut plan = Plan::new(&it.group.name, Source::Magnum, size);
    if wanted == size {
        return Ok(plan);
    }
    if !(min..=max).contains(&wanted) {
        return Err(format!("Magnum takes no size outside the limits, desired:{wanted} min:{min} max:{max}"));
    }
    check_status(it, &mut plan)?;

    let staying: Vec<_> =
        it.group.instances.iter().filter(|instance| instance.state != State::Deleting).collect();
    if staying.len() as i64 > size.max(wanted) {
        return Err(format!(
            "it has {} minions but a node_count of {size}: Heat has not caught up with an earlier resize, \
             so there is no telling which would go",
            staying.len()
        ));
    }
    let victims = if named.is_empty() { highest(it, &staying, size, wanted)? } else { &named[..] };
    victims.iter().for_each(|victim| plan.remove(victim));
    if victims.iter().any(|victim| victim.server_id.is_some()) {
        plan.warnings
            .push("Magnum does not drain a node before it deletes the server; drain it first".into());
    }
    let call = Call::Resize {
        cluster: plain_name(&it.spec.cluster_id)?,
        nodegroup: plain_name(&it.spec.uuid)?,
        from: size,
        node_count: wanted,
        nodes_to_remove: named.iter().map(|instance| reference(it, instance)).collect(),
    };
    plan.steps.push(Step::call(format!("Resize {} from {size} to {wanted}", it.spec.name), call));
    plan.size.to = wanted;
    Ok(plan)
}

/// The API answers 202 whatever the status, and the conductor then drops the request.
fn check_status(it: &MagnumGroup, plan: &mut Plan) -> Planned<()> {
    let status = it.cluster_status.unwrap_or(&it.spec.status);
    let is_settled = status.ends_with("_COMPLETE") && status != "DELETE_COMPLETE";
    if !is_settled && !matches!(status, "UPDATE_IN_PROGRESS" | "UPDATE_FAILED") {
        return Err(format!("Magnum does not resize a cluster whose status is {status:?}"));
    }
    if [status, &it.spec.status].contains(&"UPDATE_IN_PROGRESS") {
        plan.warnings.push("an update is in progress; this resize will supersede it".into());
    }
    Ok(())
}

/// What a resize that names nobody removes. Lowering the target must not cost a running node.
fn highest<'a, 'b>(
    it: &MagnumGroup,
    staying: &'a [&'a Instance<'b>],
    size: i64,
    wanted: i64,
) -> Planned<&'a [&'a Instance<'b>]> {
    let victims = staying.get(wanted as usize..).unwrap_or_default();
    let may_be_built =
        |victim: &Instance| victim.index.is_some_and(|index| it.maybe_built.binary_search(&index).is_ok());
    let running = victims.iter().filter(|victim| victim.state != State::Creating || may_be_built(victim));
    let running: Vec<_> =
        running.map(|victim| victim.node.map_or(&*victim.name, |node| &node.name)).collect();
    if !running.is_empty() {
        return Err(format!(
            "a target of {wanted} would remove nodes that are, or may be, running ({}); name them with --delete",
            some_names(running)
        ));
    }
    // A minion that Heat has yet to list may take a gap below the others, and push one of them out.
    let top = staying.last().and_then(|last| last.index).map_or(0, |top| i64::from(top) + 1);
    let is_below_top = |index: &&String| index.parse().is_ok_and(|index: i64| index < top);
    let open_gaps = top
        - staying.len() as i64
        - it.skipped_indices.unwrap_or_default().iter().filter(is_below_top).count() as i64;
    let unlisted = open_gaps.min(size - staying.len() as i64);
    if wanted < size && unlisted > 0 && wanted < staying.len() as i64 + unlisted {
        return Err(
            "Heat has yet to list some minions, so there is no telling which would go; try again shortly"
                .into(),
        );
    }
    Ok(victims)
}

/// Heat matches an entry against minions' names and then, exactly, against `refs_map`. One that matches
/// nothing costs the highest minion instead, so the UUID is sent only where Heat is sure to know it.
fn reference(it: &MagnumGroup, instance: &Instance) -> String {
    let index = instance.index.unwrap_or_default().to_string();
    let is_known = |id: &&str| match it.refs_map {
        Some(map) => map.get(&index).is_some_and(|known| known == id),
        None => instance.error.is_none(),
    };
    let real_id = instance.server_id.filter(|_| !instance.id.starts_with("fake:"));
    real_id.filter(is_known).map_or(index.clone(), String::from)
}
