//! Plans for kOps. Servers are created up to minSize and deleted down to maxSize. A group whose size is between the two
//! is left alone.

mod creation;
mod deletion;
mod microversion;

use std::collections::BTreeSet;

use serde_json::json;

pub use microversion::Microversion;

use super::diagnose;
use super::group::KopsGroup;
use super::names::NAME;
use super::nova::{self, SERVER_GROUP, Server, ServerGroup};
use super::specs::Role;
use crate::apis::openstack::NodesByServer;
use crate::model::{MachineRow, MachineState, Node, Snapshot};
use crate::plan::cluster::{self, MAX_WITNESSES, Witnesses};
use crate::plan::select::Candidate;
use crate::plan::shell::call;
use crate::plan::working::FitnessRules;
use crate::plan::{Change, Check, CheckKind, MAX_NEW_MACHINES, Plan, Planned, Task, procedure};
use crate::text::some_names;

const HELPERS: &[&str] = &[
    cluster::HELPERS,
    procedure::HELPERS,
    include_str!("helpers.sh"),
];

pub fn candidate<'a>(snapshot: &Snapshot, kops: &'a KopsGroup<'a>) -> Candidate<'a> {
    let lacks_server_group = kops.server_groups.is_empty()
        && !kops.group.is_skipped()
        && nova::is_listed(snapshot, &SERVER_GROUP);
    let exclusion = match kops.spec.role() {
        Role::Node | Role::Bastion => None,
        _ if lacks_server_group => None,
        Role::ControlPlane => Some("this is a control plane group, which `plan` never scales"),
        Role::Other => Some(
            "the group's role is neither Node nor Bastion, so it is treated as a control \
             plane, which `plan` never scales",
        ),
    };
    Candidate {
        group: &kops.group,
        exclusion,
        is_discovered: false,
        id_prefix: None,
    }
}

fn same_members(kops: &KopsGroup) -> Check {
    cluster::same_members(&call(
        "servers_of_group",
        [kops.cluster_name, &kops.spec.name],
    ))
}

/// A project may contain several clusters. Only a Node that runs on one of this cluster's servers proves that kubectl
/// reaches this cluster.
fn cluster_witnesses<'a>(snapshot: &'a Snapshot, cluster: &str) -> Witnesses<'a> {
    let mut servers: Vec<&Server> = snapshot.all().collect();
    servers.retain(|server| {
        let metadata = server.metadata.as_ref();
        metadata.is_some_and(|metadata| {
            metadata.cluster == cluster && Role::of(&metadata.role) != Role::Bastion
        })
    });
    let nodes = NodesByServer::new(snapshot);
    let running = servers.iter().filter(|server| server.status == "ACTIVE");
    Witnesses::new(servers.iter().filter_map(|server| nodes.get(&server.id)))
        .or_servers(running.map(|server| server.id.as_str()))
}

/// Plans the groups of one run.
pub struct Run<'a> {
    snapshot: &'a Snapshot,
    version: Microversion,
    /// The kOps cluster that `cluster_witnesses` belongs to.
    cluster: Option<&'a str>,
    cluster_witnesses: Witnesses<'a>,
    /// Any Ready Node that runs on OpenStack. If there is one, the input is expected to have this cluster's Nodes.
    ready_openstack_node: Option<&'a Node>,
    /// The server groups that this run already creates. Instance groups may share a server group, and Nova would accept
    /// a duplicate.
    new_server_groups: BTreeSet<String>,
}

impl<'a> Run<'a> {
    pub fn new(snapshot: &'a Snapshot, version: Option<Microversion>) -> Self {
        let has_new_spelling = snapshot
            .all::<ServerGroup>()
            .any(|group| group.policy.is_some());
        let of_input = if has_new_spelling {
            Microversion::SINGLE_POLICY
        } else {
            Microversion::PINNED_BY_KOPS
        };
        Self {
            snapshot,
            version: version.unwrap_or(of_input),
            cluster: None,
            cluster_witnesses: Witnesses::new(std::iter::empty()),
            ready_openstack_node: snapshot
                .all::<Node>()
                .find(|node| node.ready && node.provider_uuid("openstack").is_some()),
            new_server_groups: BTreeSet::new(),
        }
    }

    pub fn fitness_rules(&self, kops: &KopsGroup) -> FitnessRules {
        FitnessRules {
            minimum: kops.spec.min as usize,
            knows_nodes: kops.spec.role() != Role::Bastion
                && self.snapshot.only::<Node>().is_some(),
            is_filtered: self.snapshot.has_filtered_objects,
        }
    }

    pub fn plan(&mut self, kops: &'a KopsGroup<'a>, task: &Task) -> Planned {
        if !matches!(task.change, Change::Reconcile) {
            return Err(format!(
                "kOps owns the size: edit the InstanceGroup (`kops edit ig {}`), then plan with no size option",
                kops.spec.name
            ));
        }
        let servers: Vec<MachineRow> = kops
            .group
            .machines()
            .filter(|machine| machine.state != MachineState::Deleting)
            .collect();
        if self.cluster.replace(kops.cluster_name) != Some(kops.cluster_name) {
            self.cluster_witnesses = cluster_witnesses(self.snapshot, kops.cluster_name);
        }
        self.check_consistency(kops, &servers)?;
        let mut plan = Plan::new(&kops.group.name, NAME, servers.len() as i64, HELPERS);
        self.add_server_group(&mut plan, kops)?;
        if matches!(kops.spec.role(), Role::Node | Role::Bastion) {
            self.scale(&mut plan, kops, &servers, task.prune)?;
        } else {
            plan.warnings.push(
                "this is a control plane group, so the plan covers only its server group".into(),
            );
        }
        plan.warnings.extend(
            diagnose::findings(kops)
                .into_iter()
                .map(|finding| finding.message),
        );
        if plan.steps.iter().any(|step| step.has_commands()) {
            plan.checks.push(self.same_project(kops, None));
            let members = servers
                .iter()
                .filter_map(|server| Some((server.server_id?, &*server.name)));
            cluster::require_members(&mut plan, same_members(kops), members);
        }
        Ok(plan)
    }

    /// `servers` is sorted by index.
    fn check_consistency(&self, kops: &KopsGroup, servers: &[MachineRow]) -> Planned<()> {
        for [one, next] in servers.array_windows() {
            if let Some(index) = one.index.filter(|_| one.index == next.index) {
                return Err(format!(
                    "servers {} and {} both have the index {index}, and kOps refuses that too; \
                     find out which server belongs to the group, and remove the kOps metadata \
                     from the other",
                    one.name, next.name
                ));
            }
        }
        let has_joining_server = !servers.is_empty() && kops.group.expects_nodes();
        match self.ready_openstack_node {
            Some(node) if self.cluster_witnesses.is_empty() && has_joining_server => Err(format!(
                "the input contradicts itself: it has Ready Nodes, such as {}, but none of \
                 them runs on a server of this kOps cluster; check that kubectl and openstack \
                 reach the same cluster",
                node.name
            )),
            _ => Ok(()),
        }
    }

    fn scale(
        &self,
        plan: &mut Plan,
        kops: &'a KopsGroup<'a>,
        servers: &[MachineRow<'a>],
        prune: bool,
    ) -> Planned<()> {
        let (min, max) = (kops.spec.min, kops.spec.max);
        if i64::from(min) > MAX_NEW_MACHINES + servers.len() as i64 {
            return Err(format!(
                "the plan would create more than the limit of {MAX_NEW_MACHINES} machines; \
                 check minSize"
            ));
        }
        let held: BTreeSet<u32> = servers.iter().filter_map(|server| server.index).collect();
        for index in (1..=min).filter(|index| !held.contains(index)) {
            plan.steps.push(creation::server(kops, index));
            plan.size.to += 1;
        }

        let surplus = plan.size.to - i64::from(max);
        if surplus > 0 && prune {
            self.trim(plan, kops, servers, surplus as usize)?;
        } else if surplus > 0 {
            let highest = servers.iter().rev().take(surplus as usize);
            plan.warnings.push(format!(
                "maxSize is {max}, which leaves no room for {}; nothing is removed unless you add --prune",
                some_names(highest.map(|server| &*server.name))
            ));
        } else if plan.size.to > min.into() {
            plan.warnings.push(format!(
                "the group has {} servers, which is more than minSize ({min}), but kOps \
                 deletes servers only above maxSize ({max})",
                plan.size.to
            ));
        }
        for server in servers {
            if server.error.is_some() && server.index.is_some_and(|index| index <= min) {
                plan.warnings.push(format!(
                    "server {} is in ERROR; `kops update cluster` will delete and recreate it",
                    server.name
                ));
            }
        }
        Ok(())
    }

    /// Returns the `same-provider` check, which also lists the servers again for the checks that follow it. `own` is an
    /// extra witness: a server that the earlier steps do not remove.
    fn same_project(&self, kops: &KopsGroup, own: Option<&str>) -> Check {
        // The servers with the lowest indices are the last to be deleted.
        let mut servers: Vec<&str> = kops
            .group
            .machines()
            .filter_map(|server| server.server_id)
            .collect();
        servers.truncate(MAX_WITNESSES);
        for id in self
            .snapshot
            .all::<Server>()
            .take(MAX_WITNESSES)
            .map(|server| server.id.as_str())
            .chain(own)
        {
            if !servers.contains(&id) {
                servers.push(id);
            }
        }
        let groups: Vec<&String> = self
            .snapshot
            .all::<ServerGroup>()
            .take(MAX_WITNESSES)
            .map(|group| &group.id)
            .collect();
        let (command, parameters) = if !servers.is_empty() {
            (
                call("expect_project", &servers),
                json!({"anyServer": servers}),
            )
        } else if !groups.is_empty() {
            (
                call("expect_server_group", &groups),
                json!({"anyServerGroup": groups}),
            )
        } else {
            // The snapshot has nothing that identifies its project.
            ("list_servers".into(), json!({}))
        };
        Check::new(
            CheckKind::SameProvider,
            "openstack reaches the snapshot's project",
            command,
        )
        .with(parameters)
    }
}
