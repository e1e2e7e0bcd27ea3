//! The steps that trim a group to its maxSize.

use serde_json::Value;

use super::Run;
use crate::apis::openstack;
use crate::model::MachineRow;
use crate::plan::procedure::{Departure, Host, Procedure};
use crate::plan::shell::{assign_lines, call, command};
use crate::plan::working::WorkingMachines;
use crate::plan::{
    Check, CheckKind, Guard, Plan, Planned, Reason, Removal, Step, cluster, plain_name,
};
use crate::sources::kops::group::KopsGroup;
use crate::sources::kops::nova::Server;
use crate::sources::kops::specs::Role;

impl<'a> Run<'a> {
    /// `servers` is sorted by index. `surplus` is how far the group is above maxSize once the missing servers are
    /// created.
    pub(super) fn trim(
        &self,
        plan: &mut Plan,
        kops: &'a KopsGroup<'a>,
        servers: &[MachineRow<'a>],
        surplus: usize,
    ) -> Planned<()> {
        if let Some(unnamed) = servers.iter().find(|server| server.index.is_none()) {
            return Err(format!(
                "the name of server {} contains no index, so it is unclear which servers have \
                 the highest indices and should be deleted",
                unnamed.name
            ));
        }
        let fitness_rules = self.fitness_rules(kops);
        let (kept, highest) = servers.split_at(servers.len().saturating_sub(surplus));
        let mut working = WorkingMachines::of(&kops.group, fitness_rules);
        let (mut deleted, mut deferred) = (Vec::new(), Vec::new());
        for &server in highest.iter().rev() {
            if servers.len() - deleted.len() > fitness_rules.minimum && working.can_spare(server) {
                working.remove(server);
                deleted.push(server);
            } else {
                deferred.push(server);
            }
        }
        plan.size.to -= highest.len() as i64;
        plan.warnings.push(
            "the ports of deleted servers stay in Neutron, as they do when kOps deletes a server"
                .into(),
        );

        if !deleted.is_empty() && working.counted_on() > 0 {
            let staying = kept.iter().chain(&deferred);
            plan.variables.push(assign_lines(
                "staying",
                staying.filter_map(|server| server.server_id),
            ));
        }
        for server in deleted {
            let same_group = vec![
                self.same_project(kops, server.server_id),
                super::same_members(kops),
            ];
            let procedure = Procedure {
                witnesses: &self.cluster_witnesses,
                same_group,
            };
            let departure = self.departure(kops, server, working.counted_on());
            procedure.remove(plan, vec![departure], vec![self.deletion(server, "")?])?;
        }
        self.defer(plan, &deferred, fitness_rules.minimum)
    }

    /// Adds the deletion of `servers` as steps that a script prints as LEFT TO DO, because kOps must first create the
    /// missing servers.
    fn defer(&self, plan: &mut Plan, servers: &[MachineRow], minimum: usize) -> Planned<()> {
        for &server in servers {
            plan.removes.push(Removal {
                is_deferred: true,
                ..self.removal(server)
            });
            let step = self.deletion(
                server,
                ", once kOps has created the missing servers and you have drained this one",
            )?;
            plan.steps.push(
                step.only_if(Guard::new("servers-created", "false"))
                    .left_to_do(),
            );
        }
        if !servers.is_empty() {
            plan.warnings.push(format!(
                "some deletions are left to do, because they would leave fewer working servers \
                 than minSize ({minimum}); first let kOps create the missing servers, and \
                 repair or replace the broken ones"
            ));
        }
        Ok(())
    }

    fn removal(&self, server: MachineRow) -> Removal {
        let document = server
            .server_id
            .and_then(|id| self.snapshot.get::<Server>(id));
        let role = document
            .and_then(|server| server.metadata.as_ref())
            .map_or("", |metadata| &metadata.role);
        let mut removal = Removal::of(server, Reason::AboveMaximum);
        removal.is_control_plane |= !matches!(Role::of(role), Role::Node | Role::Bastion);
        removal
    }

    fn deletion(&self, server: MachineRow, when: &str) -> Planned<Step> {
        let version = self.version.to_string();
        let id = plain_name(server.server_id.unwrap_or_default())?;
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
            command(
                "openstack --os-compute-api-version {} server delete {}",
                &[&version, id],
            ),
        ))
    }

    /// `minimum` is how many of the remaining servers must be working.
    fn departure(&self, kops: &KopsGroup, server: MachineRow<'a>, minimum: usize) -> Departure<'a> {
        let (name, id) = (&server.name, server.server_id.unwrap_or_default());
        // A server's id is never reused.
        let description = format!("Nova still has server {name}");
        let mut checks = vec![
            Check::new(
                CheckKind::SameMachine,
                description,
                call("expect_server", [id]),
            )
            .about(name),
        ];
        if minimum > 0 {
            let function = if self.fitness_rules(kops).knows_nodes {
                "expect_spare_node"
            } else {
                "expect_spare_server"
            };
            let command = call(function, [id, &minimum.to_string()]) + r#" "$staying""#;
            checks.push(cluster::working_minimum(name, minimum, command));
        }
        let host = Host {
            node: server.node,
            id,
            is_running: Some(call("server_may_run", [id])),
        };
        Departure {
            removal: self.removal(server),
            member_id: id.into(),
            host: kops.group.expects_nodes().then_some(host),
            checks,
            preparation: Vec::new(),
            is_gone: call("server_is_gone", [id]),
        }
    }
}
