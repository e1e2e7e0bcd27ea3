//! Magnum: every change is one resize request.
//!
//! Heat first drops the minions that the request names, and then keeps the lowest `node_count` indices.

mod checks;
mod cluster_api;
mod discovery;

use serde_json::json;

pub use discovery::Discovery;

use super::drivers::Driver;
use super::group::{MagnumGroup, NAME};
use crate::model::Snapshot;
use crate::model::{Instance, State};
use crate::plan::select::Candidate;
use crate::plan::shell::{command, flags};
use crate::plan::{Change, Plan, Planned, Reason, Removal, Step, Task, cluster, plain_name};
use crate::sources::kubernetes::NODE;
use crate::sources::openstack;
use crate::text::some_names;

const HELPERS: &[&str] = &[cluster::HELPERS, include_str!("helpers.sh")];

pub fn candidate<'a>(magnum: &'a MagnumGroup<'a>, discovery: &[Discovery]) -> Candidate<'a> {
    let spec = magnum.spec;
    // A group that is only listed may well have a maximum, so it stays in and is refused as incomplete.
    let may_have_maximum = spec.max_node_count > 0 || !spec.is_shown();
    Candidate {
        group: &magnum.group,
        exclusion: None,
        is_discovered: may_have_maximum && discovery.iter().any(|roles| roles.selects(&spec.role)),
        id_prefix: Some(format!("fake:///{}/", spec.uuid)),
    }
}

pub fn plan(snapshot: &Snapshot, magnum: &MagnumGroup, task: &Task) -> Planned {
    if matches!(task.change, Change::DeleteGroup) {
        return Err("a Magnum group is deleted with `openstack coe nodegroup delete`".into());
    }
    if let Some(leaving) = task
        .targets
        .iter()
        .find(|instance| instance.state == State::Deleting)
    {
        return Err(format!("{} is already being deleted", leaving.name));
    }
    let size = i64::from(magnum.spec.node_count.unwrap_or_default());
    let wanted = task.wanted_size(size)?;
    let mut plan = Plan::new(&magnum.group.name, NAME, size, HELPERS);
    if wanted == size {
        return Ok(plan);
    }
    let (min, max) = (task.min, task.max);
    if !(min..=max).contains(&wanted) {
        return Err(format!(
            "Magnum takes no size outside the limits, desired:{wanted} min:{min} max:{max}"
        ));
    }
    plan.warnings.extend(check_status(magnum)?);
    plan.size.to = wanted;
    if magnum.driver != Driver::Heat {
        return cluster_api::add_resize(plan, magnum, task);
    }

    let minions: Vec<&Instance> = magnum
        .group
        .instances
        .iter()
        .filter(|instance| instance.state != State::Deleting)
        .collect();
    if minions.len() as i64 > size.max(wanted) {
        return Err(format!(
            "it has {} minions but a node_count of {size}: Heat has not caught up with an earlier resize, \
             so there is no telling which would go",
            minions.len()
        ));
    }
    let mut removed: Vec<(&Instance, Reason)> = Vec::new();
    if task.targets.is_empty() {
        let highest = highest(snapshot, magnum, &minions, size, wanted)?;
        removed.extend(highest.iter().map(|&minion| (minion, Reason::NotRunning)));
    } else {
        removed.extend(task.targets.iter().map(|&minion| (minion, Reason::Named)));
    }
    for &minion in &minions {
        if magnum
            .minion(minion)
            .is_some_and(|facts| facts.will_be_replaced)
            && !removed.iter().any(|(other, _)| other.index == minion.index)
        {
            plan.warnings.push(format!(
                "{} is CHECK_FAILED, so Heat replaces it on any resize",
                minion.name
            ));
            removed.push((minion, Reason::Replaced));
        }
    }
    plan.removes = removed
        .iter()
        .map(|&(minion, reason)| Removal::of(minion, reason))
        .collect();
    if removed.iter().any(|(minion, _)| minion.server_id.is_some()) {
        plan.warnings.push(
            "Magnum does not drain a node before it deletes the server; drain it first".into(),
        );
    }

    plan.checks = checks::before_any_change(snapshot, magnum, &removed)?;
    let checks = checks::before_resize(snapshot, magnum, &minions, &removed, wanted)?;
    let references: Vec<String> = task
        .targets
        .iter()
        .map(|instance| reference(magnum, instance))
        .collect();
    plan.steps
        .push(resize(magnum, size, wanted, &references)?.after(checks));
    Ok(plan)
}

fn resize(magnum: &MagnumGroup, size: i64, wanted: i64, references: &[String]) -> Planned<Step> {
    let (cluster, group) = (
        plain_name(&magnum.spec.cluster_id)?,
        plain_name(&magnum.spec.uuid)?,
    );
    let mut body = json!({"node_count": wanted, "nodegroup": group});
    if !references.is_empty() {
        body["nodes_to_remove"] = json!(references);
    }
    // Node groups came with 1.9, and a size of 0 with 1.10.
    let version = if wanted == 0 { "1.10" } else { "1.9" };
    let path = format!("/v1/clusters/{cluster}/actions/resize");
    let request = openstack::request("container-infra", version, "POST", path, body);

    let mut options = flags(&[("--nodegroup", group)]);
    for reference in references {
        options += &flags(&[("--nodes-to-remove", reference)]);
    }
    let arguments = command("{} {}", &[cluster, &wanted.to_string()]);
    let description = format!("Resize {} from {size} to {wanted}", magnum.spec.name);
    Ok(Step::request(
        description,
        request,
        format!("openstack coe cluster resize{options} {arguments}"),
    ))
}

/// The API answers 202 whatever the status, and the conductor then drops the request. Gives any warning.
fn check_status(magnum: &MagnumGroup) -> Planned<Option<String>> {
    let status = magnum.cluster_status.unwrap_or(&magnum.spec.status);
    let is_settled = status.ends_with("_COMPLETE") && status != "DELETE_COMPLETE";
    if !is_settled && !matches!(status, "UPDATE_IN_PROGRESS" | "UPDATE_FAILED") {
        return Err(format!(
            "Magnum does not resize a cluster whose status is {status:?}"
        ));
    }
    if status == "UPDATE_IN_PROGRESS" || magnum.spec.status == "UPDATE_IN_PROGRESS" {
        return Ok(Some(
            "an update is in progress; this resize will supersede it".into(),
        ));
    }
    Ok(None)
}

/// What a resize that names nobody removes. Lowering the target must not cost a running node.
fn highest<'a, 'b>(
    snapshot: &Snapshot,
    magnum: &MagnumGroup,
    minions: &'a [&'a Instance<'b>],
    size: i64,
    wanted: i64,
) -> Planned<&'a [&'a Instance<'b>]> {
    let highest = minions.get(wanted as usize..).unwrap_or_default();
    let knows_nodes = snapshot.coverage.is_listed(&NODE);
    let mut running = Vec::new();
    for minion in highest {
        let may_be_built = magnum
            .minion(minion)
            .is_some_and(|facts| facts.may_be_built);
        let may_have_joined = minion.server_id.is_some() && !knows_nodes;
        if minion.state != State::Creating || may_be_built || may_have_joined {
            running.push(minion.node.map_or(&*minion.name, |node| &node.name));
        }
    }
    if !running.is_empty() {
        return Err(format!(
            "a target of {wanted} would remove nodes that are, or may be, running ({}); name them with --delete",
            some_names(running)
        ));
    }
    let listed = minions.len() as i64;
    let unlisted = open_gaps(magnum, minions).min(size - listed);
    if wanted < size && unlisted > 0 && wanted < listed + unlisted {
        return Err("Heat has yet to list some minions, so there is no telling which would go; try again shortly".into());
    }
    Ok(highest)
}

/// The free indices below the highest minion. One that Heat has yet to list may take such an index, and push
/// another minion out.
fn open_gaps(magnum: &MagnumGroup, minions: &[&Instance]) -> i64 {
    let end = minions
        .last()
        .and_then(|last| last.index)
        .map_or(0, |index| i64::from(index) + 1);
    let skipped = magnum.skipped_indices.unwrap_or_default().iter();
    let skipped = skipped.filter(|index| index.parse().is_ok_and(|index: i64| index < end));
    end - minions.len() as i64 - skipped.count() as i64
}

/// Heat matches an entry against minions' names and then, exactly, against `refs_map`. One that matches
/// nothing costs the highest minion instead, so the UUID is sent only where Heat is sure to know it.
fn reference(magnum: &MagnumGroup, instance: &Instance) -> String {
    let index = instance.index.unwrap_or_default().to_string();
    let Some(server) = instance.server_id else {
        return index;
    };
    let is_known_to_heat = match magnum.refs_map {
        Some(refs_map) => refs_map.get(&index).is_some_and(|known| known == server),
        None => instance.error.is_none(),
    };
    if is_known_to_heat && !instance.id.starts_with("fake:") {
        server.into()
    } else {
        index
    }
}
