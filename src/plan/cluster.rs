//! The checks that ask the cluster. `cluster.sh` holds their shell functions.

use serde_json::json;

use super::shell::{assign_lines, call};
use super::{Check, CheckKind, Plan};
use crate::model::Node;
use crate::text::counted;

pub const HELPERS: &str = include_str!("cluster.sh");

/// One match proves the place. A few more allow for machines that have gone since the snapshot.
pub const MAX_WITNESSES: usize = 5;

/// The Nodes by which a script knows the snapshot's cluster.
pub struct Witnesses<'a> {
    nodes: Vec<&'a Node>,
    /// The UUIDs of servers that should have Nodes. They serve if the snapshot has none of those Nodes.
    servers: Vec<&'a str>,
}

impl<'a> Witnesses<'a> {
    pub fn new(nodes: impl Iterator<Item = &'a Node>) -> Self {
        let mut nodes: Vec<&Node> = nodes.collect();
        // Control planes and old nodes are the least likely to go.
        nodes.sort_by_key(|node| (node.uid.is_empty(), !node.is_control_plane(), node.created));
        nodes.truncate(MAX_WITNESSES);
        Self {
            nodes,
            servers: Vec::new(),
        }
    }

    pub fn or_servers(self, servers: impl Iterator<Item = &'a str>) -> Self {
        Self {
            servers: servers.collect(),
            ..self
        }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn have_uids(&self) -> bool {
        self.nodes.iter().any(|node| !node.uid.is_empty())
    }

    /// Their uids. Names repeat between clusters, so they serve only for Nodes that were written by hand.
    pub fn ids(&self) -> Vec<&'a str> {
        if self.nodes.is_empty() {
            return self.servers.iter().copied().take(MAX_WITNESSES).collect();
        }
        let mut ids = Vec::new();
        for node in &self.nodes {
            if !node.uid.is_empty() || !self.have_uids() {
                ids.push(id_of(node));
            }
        }
        ids
    }

    /// Lists the Nodes afresh, for the checks after it. `own` is a Node that outlives the earlier steps.
    pub fn check(&self, own: Option<&'a Node>) -> Check {
        if self.nodes.is_empty() {
            return self.check_without_nodes();
        }
        let mut ids = self.ids();
        if let Some(own) = own.filter(|own| !own.uid.is_empty() || !self.have_uids())
            && !ids.contains(&id_of(own))
        {
            ids.push(id_of(own));
        }
        same_cluster(&ids)
    }

    fn check_without_nodes(&self) -> Check {
        if self.servers.is_empty() {
            return Check::new(
                CheckKind::SameCluster,
                "kubectl reaches a cluster",
                "list_nodes".into(),
            );
        }
        let servers = &self.ids();
        Check {
            command: call("expect_cluster_to_drain", servers),
            ..same_cluster(servers)
        }
    }
}

/// Each id is a Node's uid, its name or its server's UUID.
pub fn same_cluster(ids: &[&str]) -> Check {
    Check::new(
        CheckKind::SameCluster,
        "kubectl reaches the snapshot's cluster",
        call("expect_cluster", ids),
    )
    .with(json!({"anyNode": ids}))
}

pub fn id_of(node: &Node) -> &str {
    if node.uid.is_empty() {
        &node.name
    } else {
        &node.uid
    }
}

pub fn same_node(node: &Node) -> Check {
    let description = format!("Node {} is still the snapshot's", node.name);
    Check::new(
        CheckKind::SameMachine,
        description,
        call("expect_node", [&node.name, &node.uid]),
    )
    .about(&node.name)
    .with(json!({"uid": node.uid}))
}

/// `id` is a Node's name or its machine's UUID.
pub fn not_control_plane(machine: &str, id: &str) -> Check {
    let description = format!("{machine} is no control plane");
    Check::new(
        CheckKind::NotControlPlane,
        description,
        call("expect_worker", [id]),
    )
    .about(machine)
}

pub fn control_plane_majority(machine: &str, node: &str) -> Check {
    Check::new(
        CheckKind::ControlPlaneMajority,
        format!("a majority of the control planes is Ready without {machine}"),
        call("expect_majority_without", [node]),
    )
    .about(machine)
}

/// `listing` is a shell command that prints a line "ID NAME" for each member that the group has now.
pub fn same_members(listing: &str) -> Check {
    Check::new(
        CheckKind::SameGroup,
        "the group has the snapshot's members, less those that earlier steps removed",
        format!(r#"expect_members "$({listing})""#),
    )
}

/// Makes `check`, which is from `same_members`, a condition of the whole plan. Each member is an id and a name.
pub fn require_members<'a>(
    plan: &mut Plan,
    check: Check,
    members: impl Iterator<Item = (&'a str, &'a str)>,
) {
    let (mut ids, mut lines) = (Vec::new(), Vec::new());
    for (id, name) in members {
        ids.push(id);
        lines.push(format!("{id} {name}"));
    }
    plan.variables.push(assign_lines("members", lines));
    let description = format!(
        "the group still has the snapshot's {}",
        counted(ids.len(), "member")
    );
    plan.checks.push(
        Check {
            description,
            ..check
        }
        .with(json!({"members": ids})),
    );
}

pub fn working_minimum(machine: &str, minimum: usize, command: String) -> Check {
    let description =
        format!("{machine} does not work, or at least {minimum} of the machines that stay do");
    Check::new(CheckKind::WorkingMinimum, description, command)
        .about(machine)
        .with(json!({"minimum": minimum}))
}
