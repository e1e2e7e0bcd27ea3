//! What a script asks Magnum, Heat and the cluster before a resize.

use serde_json::json;

use super::reference;
use crate::model::{Instance, State};
use crate::model::{Node, Snapshot};
use crate::plan::cluster::{MAX_WITNESSES, Witnesses, same_cluster};
use crate::plan::shell::{call, command};
use crate::plan::{Check, CheckKind, Planned, Reason, plain_name};
use crate::sources::magnum::group::MagnumGroup;

pub fn before_any_change(
    snapshot: &Snapshot,
    magnum: &MagnumGroup,
    removed: &[(&Instance, Reason)],
) -> Planned<Vec<Check>> {
    let mut checks = vec![same_provider(magnum)?];
    if removed
        .iter()
        .any(|(minion, reason)| *reason == Reason::NotRunning && minion.server_id.is_some())
    {
        checks.push(same_cluster(&cluster_witnesses(snapshot, magnum)));
    }
    Ok(checks)
}

pub fn before_resize(
    snapshot: &Snapshot,
    magnum: &MagnumGroup,
    minions: &[&Instance],
    removed: &[(&Instance, Reason)],
    wanted: i64,
) -> Planned<Vec<Check>> {
    let mut checks = vec![same_size(magnum)?];
    let replaced = removed.iter().map(|(minion, _)| *minion);
    let replaced = indices(replaced.filter(|minion| {
        magnum
            .minion(minion)
            .is_some_and(|facts| facts.will_be_replaced)
    }));
    let commands = [
        find_stack(magnum)?,
        "list_minions".into(),
        call("expect_replaced_only", [replaced.join(" ")]),
    ];
    checks.push(
        Check::new(
            CheckKind::SameGroup,
            "Heat would replace no other minion",
            commands.join("\n"),
        )
        .with(json!({"checkFailed": replaced})),
    );
    if wanted < i64::from(magnum.spec.node_count.unwrap_or_default()) {
        let members = indices(minions.iter().copied());
        let command = call("expect_minions", [members.join(" ")]);
        checks.push(
            Check::new(
                CheckKind::SameGroup,
                "the group has the snapshot's minions",
                command,
            )
            .with(json!({"minions": members})),
        );
    }
    let witnesses = cluster_witnesses(snapshot, magnum);
    for &(minion, reason) in removed {
        checks.push(same_minion(magnum, minion, reason));
        if reason == Reason::NotRunning {
            checks.push(not_running(magnum, minion, &witnesses));
        }
    }
    Ok(checks)
}

fn indices<'a>(minions: impl Iterator<Item = &'a Instance<'a>>) -> Vec<String> {
    minions
        .filter_map(|minion| minion.index)
        .map(|index| index.to_string())
        .collect()
}

pub fn same_provider(magnum: &MagnumGroup) -> Planned<Check> {
    Ok(Check {
        kind: CheckKind::SameProvider,
        description: "the project has this node group".into(),
        ..same_size(magnum)?
    })
}

pub fn same_size(magnum: &MagnumGroup) -> Planned<Check> {
    let size = magnum.spec.node_count.unwrap_or_default();
    let arguments = [
        plain_name(&magnum.spec.cluster_id)?,
        plain_name(&magnum.spec.uuid)?,
        &size.to_string(),
    ];
    Ok(Check::new(
        CheckKind::SameGroup,
        format!("its node_count is still {size}"),
        call("expect_size", arguments),
    )
    .with(json!({"nodegroup": magnum.spec.uuid, "nodeCount": size})))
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

fn same_minion(magnum: &MagnumGroup, minion: &Instance, reason: Reason) -> Check {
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

fn not_running(magnum: &MagnumGroup, minion: &Instance, witnesses: &[&str]) -> Check {
    let index = minion.index.unwrap_or_default().to_string();
    let status = magnum.minion(minion).map_or("", |facts| &facts.status);
    let arguments = [&index, status, minion.server_id.unwrap_or_default()];
    let command = call("expect_not_running", arguments.iter().chain(witnesses));
    Check::new(
        CheckKind::NoNode,
        format!("{} is not built and has no Node", minion.name),
        command,
    )
    .about(&minion.name)
}

/// Only a Node of the group's own servers shows that a cluster is this group's. A group that has never had
/// one must do with any Node of the snapshot.
fn cluster_witnesses<'a>(snapshot: &'a Snapshot, magnum: &MagnumGroup<'a>) -> Vec<&'a str> {
    let own = Witnesses::new(magnum.group.nodes());
    if own.have_uids() {
        return own.ids();
    }
    let running = magnum
        .group
        .instances
        .iter()
        .filter(|minion| minion.state == State::Running);
    let servers: Vec<&str> = running
        .filter_map(|minion| minion.server_id)
        .take(MAX_WITNESSES)
        .collect();
    if servers.is_empty() {
        Witnesses::new(snapshot.all::<Node>()).ids()
    } else {
        servers
    }
}
