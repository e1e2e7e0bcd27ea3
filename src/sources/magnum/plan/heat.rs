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

/// `plan.size` must already be set, and its `from` and `to` must differ.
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
            "any resize makes Heat replace the resources that are CHECK_FAILED: {}. Reset each \
             resource that you want to keep, for example: `{}`",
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
            "the group has {minions} minions but a node_count of {size}: Heat has not finished \
             an earlier resize, so it is unclear which minions this one would remove"
        ));
    }
    Ok(())
}

/// Returns the minions that Heat removes if the resize names none. It refuses if one of them may be running, because
/// lowering the target must never remove a running node.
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
            "a target of {wanted} would remove nodes that are, or may be, running ({}); to \
             remove them, name them with --delete",
            some_names(running)
        ));
    }
    let listed = minions.len() as i64;
    let unlisted = open_gaps(magnum, minions).min(size - listed);
    if wanted < size && unlisted > 0 && wanted < listed + unlisted {
        return Err(
            "Heat does not list all of the minions yet, so it is unclear which ones it would \
             remove; try again shortly"
                .into(),
        );
    }
    Ok(highest)
}

/// Counts the free indices below the highest minion. A minion that Heat does not list yet may take such an index, and
/// Heat would then remove a higher minion to make room.
fn open_gaps(magnum: &MagnumGroup, minions: &[MachineRow]) -> i64 {
    let end = minions
        .last()
        .and_then(|last| last.index)
        .map_or(0, |index| i64::from(index) + 1);
    let skipped = magnum.skipped_indices.unwrap_or_default().iter();
    let skipped = skipped.filter(|index| index.parse().is_ok_and(|index: i64| index < end));
    end - minions.len() as i64 - skipped.count() as i64
}

/// Returns the minion's entry for `nodes_to_remove`. Heat compares an entry with the minions' names (their indices),
/// and then exactly with the values of `refs_map`. If nothing matches, Heat deletes the highest minion instead. So we
/// send the UUID only if Heat is sure to know it, and otherwise the index.
fn reference(magnum: &MagnumGroup, machine: MachineRow) -> String {
    let index = machine.index.unwrap_or_default().to_string();
    let Some(server) = machine.server_id else {
        return index;
    };
    let is_known_to_heat = match magnum.refs_map {
        Some(refs_map) => refs_map.get(&index).is_some_and(|known| known == server),
        None => machine.error.is_none(),
    };
    if is_known_to_heat && !machine.id.starts_with("fake:") {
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
        "no resource of the group's stack is CHECK_FAILED",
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
        format!("{} is the same machine as in the snapshot", minion.name),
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
    // A minion that the user named may be running. The check only guards against a missed drain, so SKIP_DRAIN skips
    // it.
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

/// Only a Node on one of the group's own servers proves that kubectl reaches this group's cluster. If the group has no
/// Node and no running server, we fall back to any Node of the snapshot.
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
