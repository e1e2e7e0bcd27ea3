//! A resize under the Cluster API drivers. Cluster API chooses which Machines to delete, unless the driver has marked
//! some for deletion.

use std::collections::BTreeSet;

use super::{resize, same_size};
use crate::apis::openstack::is_uuid;
use crate::model::{MachineRow, Node};
use crate::plan::cluster::{self, Witnesses, id_of};
use crate::plan::procedure::{Departure, Host, Procedure};
use crate::plan::shell::call;
use crate::plan::{Check, CheckKind, Plan, Planned, Reason, Removal, Task, plain_name};
use crate::sources::magnum::drivers::{Driver, OWNER_ANNOTATION};
use crate::sources::magnum::group::MagnumGroup;

/// `plan.size` must already be set, and its `from` and `to` must differ.
pub fn add_resize(plan: &mut Plan, magnum: &MagnumGroup, task: &Task) -> Planned<()> {
    let witnesses = Witnesses::new(magnum.group.nodes());
    let label = magnum
        .group
        .node_labels
        .last()
        .map(|(key, value)| [&**key, *value]);
    let same_nodes = cluster::same_members(&call("workers_labelled", label.unwrap_or_default()));
    plan.checks.push(witnesses.check(None));
    let members = magnum
        .group
        .nodes()
        .map(|node| (id_of(node), node.name.as_str()));
    cluster::require_members(plan, same_nodes.clone(), members);

    let mut same_group = vec![same_size(magnum)?, same_nodes];
    if plan.size.to < plan.size.from {
        check_removal(magnum, task, plan.size.from)?;
        let arguments = [
            plain_name(&magnum.spec.cluster_id)?,
            plain_name(&magnum.spec.uuid)?,
        ];
        same_group.push(Check::new(
            CheckKind::NothingReplaced,
            "Magnum is not updating the group",
            call("expect_no_update", arguments),
        ));
    }
    let (mut departures, mut servers) = (Vec::new(), Vec::new());
    for &machine in &task.targets {
        // If the UUID does not match a Machine exactly, Cluster API removes another Machine.
        let (Some(node), Some(server)) = (machine.node, machine.server_id.filter(|id| is_uuid(id)))
        else {
            return Err(format!(
                "the provider ID of {} does not contain a server UUID",
                machine.name
            ));
        };
        servers.push(server.to_owned());
        departures.push(departure(machine, node));
    }
    let resize = resize(magnum, plan, &servers)?;
    Procedure {
        witnesses: &witnesses,
        same_group,
    }
    .remove(plan, departures, vec![resize])
}

fn departure<'a>(machine: MachineRow, node: &'a Node) -> Departure<'a> {
    Departure {
        removal: Removal::of(machine, Reason::Named),
        member_id: id_of(node).into(),
        host: Some(Host {
            node: Some(node),
            id: &node.name,
            is_running: None,
        }),
        checks: Vec::new(),
        preparation: Vec::new(),
        // Cluster API deletes the Node once its server is gone.
        is_gone: call("node_is_gone", [id_of(node)]),
    }
}

fn check_removal(magnum: &MagnumGroup, task: &Task, size: i64) -> Planned<()> {
    match magnum.driver {
        Driver::Helm => return Err(
            "magnum-capi-helm ignores nodes_to_remove, so it could remove any node of the group"
                .into(),
        ),
        Driver::Heat | Driver::EitherClusterApi => {
            return Err(
                "the input does not show which driver the group uses, so a resize could remove \
                 any of its nodes"
                    .into(),
            );
        }
        Driver::ClusterApi => {}
    }
    if task.targets.is_empty() {
        return Err(
            "Cluster API would choose which machines to remove, and they may be running; name \
             the machines with --delete"
                .into(),
        );
    }
    match sign_of_replacement(magnum, task, size) {
        Some(sign) => Err(format!(
            "{sign}, so a replacement of machines may be in progress, and Cluster API could \
             remove a machine other than the one you named; try again when the group has \
             settled"
        )),
        None => Ok(()),
    }
}

/// Returns evidence that machines are being replaced. The driver's deletion mark is unreliable during a replacement: it
/// ranks a Machine only within its own MachineSet, and after the Machines that are already being removed.
fn sign_of_replacement(magnum: &MagnumGroup, task: &Task, size: i64) -> Option<String> {
    let group = &magnum.group;
    let nodes = group.node_count() as usize;
    if nodes as i64 != size {
        return Some(format!(
            "the group has {nodes} Nodes but a node_count of {size}"
        ));
    }
    let machine_sets: BTreeSet<&str> = group
        .nodes()
        .filter_map(|node| node.annotations.non_empty(OWNER_ANNOTATION))
        .collect();
    if machine_sets.len() > 1 {
        return Some(format!(
            "the group's Nodes belong to {} MachineSets",
            machine_sets.len()
        ));
    }
    let mut statuses = magnum
        .cluster_status
        .into_iter()
        .chain([magnum.spec.status.as_str()]);
    if let Some(status) = statuses.find(|status| status.ends_with("_IN_PROGRESS")) {
        return Some(format!("Magnum reports {status}"));
    }
    let is_named = |node: &Node| task.targets.iter().any(|target| target.name == node.name);
    let leaving = group
        .nodes()
        .find(|node| (node.is_leaving() || node.cordoned) && !is_named(node))?;
    Some(format!(
        "Node {} is cordoned or is being removed",
        leaving.name
    ))
}
