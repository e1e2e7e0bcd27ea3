//! The steps that trim a group to its maxSize.

use serde_json::Value;

use super::Planner;
use crate::model::Instance;
use crate::plan::safety::WorkingMachines;
use crate::plan::shell::{assign_lines, call};
use crate::plan::{
    Check, CheckKind, Guard, Plan, Planned, Reason, Removal, Step, cluster, plain_name,
};
use crate::sources::kops::group::KopsGroup;
use crate::sources::kops::nova::Server;
use crate::sources::kops::specs::Role;
use crate::sources::openstack;

/// kOps has created the missing servers, and replaced those that do not work. A script can do neither.
const SERVERS_CREATED: Guard = Guard {
    name: "servers-created",
    test: "false",
};

impl Planner<'_> {
    /// `servers` is sorted by index. `surplus` counts servers that are yet to be created.
    pub(super) fn trim(
        &self,
        plan: &mut Plan,
        kops: &KopsGroup,
        servers: &[&Instance],
        surplus: usize,
    ) -> Planned<()> {
        let evidence = self.evidence(kops);
        let minimum = evidence.minimum;
        let (kept, highest) = servers.split_at(servers.len().saturating_sub(surplus));
        check_indices(servers, kept.len())?;

        let mut working = WorkingMachines::of(&kops.group, evidence);
        let mut staying: Vec<&str> = kept.iter().filter_map(|server| server.server_id).collect();
        let mut left = servers.len();
        for server in highest.iter().rev() {
            let is_deferred = left <= minimum || !working.can_spare(server);
            let mut removal = Removal {
                is_deferred,
                ..Removal::of(server, Reason::AboveMaximum)
            };
            removal.is_control_plane |= self.has_control_plane_role(server);
            plan.removes.push(removal);
            plan.size.to -= 1;
            if is_deferred {
                staying.extend(server.server_id);
                let step = self.deletion(server, ", once kOps has created the missing ones")?;
                plan.steps.push(step.only_if(SERVERS_CREATED).left_to_do());
            } else {
                working.remove(server);
                left -= 1;
                plan.steps
                    .push(self.deletion(server, "")?.after(self.checks(kops, server)));
            }
        }

        plan.warnings.push(
            "deleting a server neither drains its Node nor removes its port; do both yourself"
                .into(),
        );
        if plan.removes.iter().any(|removal| removal.is_deferred) {
            plan.warnings.push(format!(
                "deletions that would leave fewer than minSize {minimum} working wait until kOps has created the \
                 missing servers, and the broken ones are repaired or replaced"
            ));
        }
        if left < servers.len() {
            plan.checks.extend(self.same_project(kops, None));
            if evidence.knows_nodes {
                plan.checks.push(self.cluster_witnesses.check(None));
            }
            if minimum > 0 {
                plan.variables.push(assign_lines("staying", staying));
            }
        }
        Ok(())
    }

    fn has_control_plane_role(&self, server: &Instance) -> bool {
        let document = server
            .server_id
            .and_then(|id| self.snapshot.get::<Server>(id));
        let role = document
            .and_then(|server| server.metadata.as_ref())
            .map_or("", |metadata| &metadata.role);
        !matches!(Role::of(role), Role::Node | Role::Bastion)
    }

    fn deletion(&self, server: &Instance, when: &str) -> Planned<Step> {
        let (version, id) = (
            self.version.to_string(),
            plain_name(server.server_id.unwrap_or_default())?,
        );
        let request = openstack::request(
            "compute",
            &version,
            "DELETE",
            format!("/servers/{id}"),
            Value::Null,
        );
        Ok(Step::request(
            format!("Delete server {}{when}", server.name),
            request,
            call("delete_server", [&version, id]),
        ))
    }

    fn checks(&self, kops: &KopsGroup, server: &Instance) -> Vec<Check> {
        let evidence = self.evidence(kops);
        let (name, id) = (&server.name, server.server_id.unwrap_or_default());
        let mut checks = Vec::new();
        // A server's id is never reused, so in the right project it is the same machine or none.
        if let Some(project) = self.same_project(kops, server.server_id) {
            checks.push(
                Check {
                    kind: CheckKind::SameMachine,
                    ..project
                }
                .about(name),
            );
        }
        if evidence.knows_nodes {
            checks.push(self.cluster_witnesses.check(None));
            checks.push(cluster::not_control_plane(name, id));
        }
        if evidence.minimum > 0 {
            let function = if evidence.knows_nodes {
                "expect_spare_node"
            } else {
                "expect_spare_server"
            };
            let command = call(function, [id, &evidence.minimum.to_string()]) + r#" "$staying""#;
            checks.push(cluster::working_minimum(name, evidence.minimum, command));
        }
        checks
    }
}

/// Servers of one index may all go, but there is no choosing between them.
fn check_indices(servers: &[&Instance], kept: usize) -> Planned<()> {
    if let Some(unnamed) = servers.iter().find(|server| server.index.is_none()) {
        return Err(format!(
            "the name of server {} gives no index, so it is unclear which to delete",
            unnamed.name
        ));
    }
    for [one, next] in servers.array_windows().take(kept) {
        if one.index == next.index {
            return Err(format!(
                "servers {} and {} have a duplicate index, so it is unclear which to delete",
                one.name, next.name
            ));
        }
    }
    Ok(())
}
