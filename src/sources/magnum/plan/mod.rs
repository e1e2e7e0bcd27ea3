//! Plans for Magnum. Every change is a single resize request.

mod cluster_api;
mod discovery;
mod heat;

use serde_json::json;

pub use discovery::Discovery;

use super::drivers::Driver;
use super::group::{MagnumGroup, NAME};
use crate::apis::openstack;
use crate::model::{MachineState, Snapshot};
use crate::plan::select::Candidate;
use crate::plan::shell::{call, command, flags};
use crate::plan::{
    Change, Check, CheckKind, Plan, Planned, Step, Task, cluster, plain_name, procedure,
};

const HELPERS: &[&str] = &[
    cluster::HELPERS,
    procedure::HELPERS,
    include_str!("helpers.sh"),
];

pub fn candidate<'a>(magnum: &'a MagnumGroup<'a>, discovery: &[Discovery]) -> Candidate<'a> {
    let spec = magnum.spec;
    // `nodegroup list` does not show the real maximum. A group that is known only from that list is therefore selected,
    // and is later refused as incomplete.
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
        return Err(
            "--delete-group does not support Magnum; use `openstack coe nodegroup delete`".into(),
        );
    }
    if let Some(leaving) = task
        .targets
        .iter()
        .find(|machine| machine.state == MachineState::Deleting)
    {
        return Err(format!("{} is already being deleted", leaving.name));
    }
    let size = i64::from(magnum.spec.node_count.unwrap_or_default());
    let wanted = task.wanted_size(size)?;
    let mut plan = Plan::new(&magnum.group.name, NAME, size, HELPERS);
    if wanted == size {
        if !magnum.is_autoscaled {
            plan.warnings.extend(task.unpruned_surplus(size));
        }
        return Ok(plan);
    }
    if magnum.is_autoscaled {
        return Err(
            "the cluster has auto_scaling_enabled, so its driver ignores node_count; \
            change min_node_count or max_node_count"
                .into(),
        );
    }
    let (min, max) = (task.min, task.max);
    if !(min..=max).contains(&wanted) {
        return Err(format!(
            "Magnum does not accept a size outside the group's limits, desired:{wanted} \
             min:{min} max:{max}"
        ));
    }
    plan.warnings.extend(check_status(magnum)?);
    plan.size.to = wanted;
    plan.checks.push(Check {
        kind: CheckKind::SameProvider,
        description: "the project has this node group".into(),
        ..same_size(magnum)?
    });
    match magnum.driver {
        Driver::Heat => heat::add_resize(&mut plan, snapshot, magnum, task)?,
        _ => cluster_api::add_resize(&mut plan, magnum, task)?,
    }
    Ok(plan)
}

fn same_size(magnum: &MagnumGroup) -> Planned<Check> {
    let size = magnum.spec.node_count.unwrap_or_default();
    let arguments = [
        plain_name(&magnum.spec.cluster_id)?,
        plain_name(&magnum.spec.uuid)?,
        &size.to_string(),
    ];
    let check = Check::new(
        CheckKind::SameGroup,
        format!("the group's node_count is still {size}"),
        call("expect_size", arguments),
    );
    Ok(check.with(json!({"nodegroup": magnum.spec.uuid, "nodeCount": size})))
}

fn resize(magnum: &MagnumGroup, plan: &Plan, references: &[String]) -> Planned<Step> {
    let (size, wanted) = (plan.size.from, plan.size.to);
    let (cluster, group) = (
        plain_name(&magnum.spec.cluster_id)?,
        plain_name(&magnum.spec.uuid)?,
    );
    let mut body = json!({"node_count": wanted, "nodegroup": group});
    if !references.is_empty() {
        body["nodes_to_remove"] = json!(references);
    }
    // Node groups need microversion 1.9, and a size of 0 needs 1.10.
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

/// Refuses a cluster status in which Magnum would ignore the resize: the API answers 202 in any status, and the
/// conductor then drops the request. Returns a warning if an update is in progress.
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
