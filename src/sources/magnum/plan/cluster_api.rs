//! A resize under the Cluster API drivers. Cluster API picks its own victims unless the driver has marked them.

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

/// `plan` has the sizes, which differ.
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
    for &instance in &task.targets {
        // For a UUID that is no Machine's, to the letter, Cluster API removes another.
        let (Some(node), Some(server)) =
            (instance.node, instance.server_id.filter(|id| is_uuid(id)))
        else {
            return Err(format!(
                "the provider ID of {} names no server",
                instance.name
            ));
        };
        servers.push(server.to_owned());
        departures.push(departure(instance, node));
    }
    let resize = resize(magnum, plan, &servers)?;
    Procedure {
        witnesses: &witnesses,
        same_group,
    }
    .remove(plan, departures, vec![resize])
}

fn departure<'a>(instance: MachineRow, node: &'a Node) -> Departure<'a> {
    Departure {
        removal: Removal::of(instance, Reason::Named),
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
            "magnum-capi-helm ignores nodes_to_remove, so there is no telling which node would go"
                .into(),
        ),
        Driver::Heat | Driver::EitherClusterApi => {
            return Err("the input does not show the group's driver, so there is no telling which node would go".into());
        }
        Driver::ClusterApi => {}
    }
    if task.targets.is_empty() {
        return Err("Cluster API would choose which machines go, and they may be running; name them with --delete".into());
    }
    match sign_of_replacement(magnum, task, size) {
        Some(sign) => Err(format!(
            "{sign}, so machines may be being replaced, and Cluster API may keep the named one and remove another; \
             try again when the group has settled"
        )),
        None => Ok(()),
    }
}

/// The mark on a Machine counts only within its MachineSet, and after the Machines that are already leaving.
fn sign_of_replacement(magnum: &MagnumGroup, task: &Task, size: i64) -> Option<String> {
    let group = &magnum.group;
    let nodes = group.node_count() as usize;
    if nodes as i64 != size {
        return Some(format!("it has {nodes} Nodes but a node_count of {size}"));
    }
    let machine_sets: BTreeSet<&str> = group
        .nodes()
        .filter_map(|node| node.annotations.non_empty(OWNER_ANNOTATION))
        .collect();
    if machine_sets.len() > 1 {
        return Some(format!(
            "its Nodes belong to {} MachineSets",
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
    Some(format!("Node {} is cordoned or leaving", leaving.name))
}
