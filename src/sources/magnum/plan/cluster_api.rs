//! A resize under the Cluster API drivers. Cluster API drains a node first, but picks its own victims unless
//! the driver has marked them.

use super::checks::{same_provider, same_size};
use super::resize;
use crate::plan::cluster::{Witnesses, same_node};
use crate::plan::{Plan, Planned, Reason, Removal, Task, plain_name};
use crate::sources::magnum::drivers::Driver;
use crate::sources::magnum::group::MagnumGroup;
use crate::sources::openstack::is_uuid;

/// `plan` has the sizes, which differ.
pub fn add_resize(mut plan: Plan, magnum: &MagnumGroup, task: &Task) -> Planned {
    let (size, wanted) = (plan.size.from, plan.size.to);
    // Without a maximum, magnum-capi-helm leaves the group's size to Magnum.
    if magnum.is_autoscaled && (magnum.driver != Driver::Helm || magnum.spec.max_node_count > 0) {
        return Err("the cluster has auto_scaling_enabled, so its driver ignores node_count; change min_node_count or max_node_count".into());
    }
    plan.checks.push(same_provider(magnum)?);
    let mut checks = vec![same_size(magnum)?];
    let mut servers = Vec::new();
    if wanted < size {
        check_removal(magnum, task, size)?;
        let witnesses = Witnesses::new(magnum.group.nodes());
        plan.checks.push(witnesses.check(None));
        checks.push(witnesses.check(None));
    }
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
        servers.push(plain_name(server)?.to_owned());
        checks.push(same_node(node));
        plan.removes.push(Removal::of(instance, Reason::Named));
    }
    plan.steps
        .push(resize(magnum, size, wanted, &servers)?.after(checks));
    Ok(plan)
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
    let nodes = magnum.group.members.len();
    if nodes as i64 != size {
        return Err(format!(
            "it has {nodes} Nodes but a node_count of {size}, so it is scaling or rolling out, and another machine may go"
        ));
    }
    Ok(())
}
