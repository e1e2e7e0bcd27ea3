//! A resize under the Heat driver. Heat first drops the minions that the request names, and then keeps the lowest
//! `node_count` indices.

use serde_json::json;

use super::{resize, same_size};
use crate::apis::kubernetes::NODE;
use crate::model::{MachineRow, MachineState, Node, Snapshot};
use crate::plan::cluster::{self, Witnesses};
use crate::plan::procedure::{Departure, Host, Procedure};
use crate::plan::shell::{call, command};
use crate::plan::{Check, CheckKind, Plan, Planned, Reason, Removal, Task, plain_name};
use crate::sources::magnum::failed_checks::FailedCheck;
use crate::sources::magnum::group::MagnumGroup;
use crate::text::some_names;

/// `plan` has the sizes, which differ.
pub fn add_resize(
    plan: &mut Plan,
    snapshot: &Snapshot,
    magnum: &MagnumGroup,
    task: &Task,
) -> Planned<()> {
    let (size, wanted) = (plan.size.from, plan.size.to);
    let mut minions: Vec<MachineRow> = magnum.group.machines().collect();
    minions.retain(|minion| minion.state != MachineState::Deleting);
    check_stack(magnum, minions.len(), plan)?;
    let (leaving, reason) = match &task.targets[..] {
        [] => (
            highest(snapshot, magnum, &minions, size, wanted)?,
            Reason::NotRunning,
        ),
        targets => (targets, Reason::Named),
    };

    let same_minions = cluster::same_members("minion_members")
        .preceded_by(&format!("{}\nlist_minions", find_stack(magnum)?));
    let members = minions
        .iter()
        .map(|&minion| (member_id(magnum, minion), &*minion.machine.name));
    cluster::require_members(plan, same_minions.clone(), members);
    let witnesses = cluster_witnesses(snapshot, magnum);
    let procedure = Procedure {
        witnesses: &witnesses,
        same_group: vec![same_size(magnum)?, same_minions, nothing_replaced(magnum)?],
    };
    let departures = leaving
        .iter()
        .map(|&minion| departure(magnum, minion, reason, &witnesses));
    let references: Vec<String> = task
        .targets
        .iter()
        .map(|&minion| reference(magnum, minion))
        .collect();
    let resize = resize(magnum, plan, &references)?;
    procedure.remove(plan, departures.collect(), vec![resize])
}

fn check_stack(magnum: &MagnumGroup, minions: usize, plan: &Plan) -> Planned<()> {
    if let Some(first) = magnum.failed_checks.first() {
        let resources: Vec<String> = magnum
            .failed_checks
            .iter()
            .map(FailedCheck::describe)
            .collect();
        return Err(format!(
            "any resize makes Heat replace what is CHECK_FAILED: {}. Reset each one that should stay: `{}`",
            some_names(resources.iter().map(String::as_str)),
            first.reset_command()
        ));
    }
    if magnum.has_only_foreign_nodes {
        return Err("the input contradicts itself: Ready Nodes have this group's label, but none of them runs on one of \
            its minions; check that kubectl and openstack reach the same cluster".into());
    }
    let size = plan.size.from;
    if minions as i64 > size.max(plan.size.to) {
        return Err(format!(
            "it has {minions} minions but a node_count of {size}: Heat has not caught up with an earlier resize, \
             so there is no telling which would go"
        ));
    }
    Ok(())
}

/// What a resize that names nobody removes. Lowering the target must not cost a running node.
fn highest<'a, 'b>(
    snapshot: &Snapshot,
    magnum: &MagnumGroup,
    minions: &'a [MachineRow<'b>],
    size: i64,
    wanted: i64,
) -> Planned<&'a [MachineRow<'b>]> {
    let highest = minions.get(wanted as usize..).unwrap_or_default();
    let knows_nodes = snapshot.coverage.is_listed(&NODE);
    let mut running = Vec::new();
    for minion in highest {
        let may_be_built = magnum
            .minion(*minion)
            .is_some_and(|facts| facts.may_be_built);
        let may_have_joined = minion.server_id.is_some() && !knows_nodes;
        if minion.state != MachineState::Creating || may_be_built || may_have_joined {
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
fn open_gaps(magnum: &MagnumGroup, minions: &[MachineRow]) -> i64 {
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
fn reference(magnum: &MagnumGroup, instance: MachineRow) -> String {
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

fn find_stack(magnum: &MagnumGroup) -> Planned<String> {
    if magnum.minions_stack_id.is_empty() {
        return Ok(call(
            "find_minions_stack",
            [plain_name(&magnum.spec.stack_id)?],
        ));
    }
    Ok(command(
        "minions_stack={}",
        &[plain_name(magnum.minions_stack_id)?],
    ))
}

fn nothing_replaced(magnum: &MagnumGroup) -> Planned<Check> {
    let stack = plain_name(&magnum.spec.stack_id)?;
    let check = Check::new(
        CheckKind::NothingReplaced,
        "no resource of its stack is CHECK_FAILED",
        call("expect_no_failed_check", [stack]),
    );
    Ok(check.with(json!({"stack": stack})))
}

/// A minion that Heat has replaced keeps its index, but has another stack.
fn member_id<'a>(magnum: &'a MagnumGroup, minion: MachineRow<'a>) -> &'a str {
    let stack = magnum.minion(minion).map(|facts| facts.stack_id.as_str());
    stack
        .filter(|stack| !stack.is_empty())
        .unwrap_or(&minion.machine.name)
}

fn departure<'a>(
    magnum: &MagnumGroup,
    minion: MachineRow<'a>,
    reason: Reason,
    witnesses: &Witnesses,
) -> Departure<'a> {
    let server = minion.server_id.filter(|_| reason == Reason::Named);
    let mut checks = vec![same_minion(magnum, minion, reason)];
    if server.is_none() {
        checks.push(not_running(magnum, minion, reason, witnesses));
    }
    Departure {
        removal: Removal::of(minion, reason),
        member_id: member_id(magnum, minion).into(),
        host: server.map(|id| Host {
            node: minion.node,
            id,
            is_running: None,
        }),
        checks,
        preparation: Vec::new(),
        is_gone: call(
            "minion_is_gone",
            [minion.index.unwrap_or_default().to_string()],
        ),
    }
}

fn same_minion(magnum: &MagnumGroup, minion: MachineRow, reason: Reason) -> Check {
    let index = minion.index.unwrap_or_default().to_string();
    let stack = magnum.minion(minion).map_or("", |facts| &facts.stack_id);
    let mut commands = call("expect_minion", [&index, stack]);
    let reference = reference(magnum, minion);
    if reason == Reason::Named && reference != index {
        commands += &format!("\n{}", call("expect_reference", [&index, &reference]));
    }
    Check::new(
        CheckKind::SameMachine,
        format!("{} is still the snapshot's", minion.name),
        commands,
    )
    .about(&minion.name)
    .with(json!({"stack": stack, "server": minion.server_id}))
}

fn not_running(
    magnum: &MagnumGroup,
    minion: MachineRow,
    reason: Reason,
    witnesses: &Witnesses,
) -> Check {
    let index = minion.index.unwrap_or_default().to_string();
    let status = magnum.minion(minion).map_or("", |facts| &facts.status);
    let arguments = [&index, status, minion.server_id.unwrap_or_default()];
    let mut command = call(
        "expect_not_running",
        arguments.iter().chain(&witnesses.ids()),
    );
    // A minion that was named may be running. Only its drain depends on this.
    if reason == Reason::Named {
        command = format!("skips_drain || {command}");
    }
    Check::new(
        CheckKind::NoNode,
        format!("{} is not built and has no Node", minion.name),
        command,
    )
    .about(&minion.name)
}

/// Only a Node of the group's own servers shows that a cluster is this group's. A group that has never had
/// one must do with any Node of the snapshot.
fn cluster_witnesses<'a>(snapshot: &'a Snapshot, magnum: &'a MagnumGroup<'a>) -> Witnesses<'a> {
    let minions = magnum.group.machines();
    let running = minions
        .clone()
        .filter(|minion| minion.state == MachineState::Running);
    let own = Witnesses::new(magnum.group.nodes())
        .or_servers(running.filter_map(|minion| minion.server_id));
    if !own.ids().is_empty() {
        return own;
    }
    Witnesses::new(snapshot.all::<Node>()).or_servers(minions.filter_map(|minion| minion.server_id))
}
