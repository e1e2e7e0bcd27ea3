//! The checks that query the Kubernetes API. Their shell functions are in `cluster.sh`.

use serde_json::json;

use super::shell::{assign_lines, call};
use super::{Check, CheckKind, Plan};
use crate::model::Node;
use crate::text::counted;

pub const HELPERS: &str = include_str!("cluster.sh");

/// One witness is enough to identify a cluster, a project or a vCenter. We keep a few more, in case some machines have
/// been deleted since the snapshot.
pub const MAX_WITNESSES: usize = 5;

/// A few Nodes from the snapshot. A script that finds one of them knows that kubectl reaches the snapshot's cluster.
pub struct Witnesses<'a> {
    nodes: Vec<&'a Node>,
    /// The UUIDs of servers that should have Nodes. They are used instead if `nodes` is empty.
    servers: Vec<&'a str>,
}

impl<'a> Witnesses<'a> {
    pub fn new(nodes: impl Iterator<Item = &'a Node>) -> Self {
        let mut nodes: Vec<&Node> = nodes.collect();
        // Control plane nodes and old nodes are the least likely to be deleted.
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

    /// Returns the Nodes' uids, or the servers' UUIDs if there are no Nodes. Two clusters can have the same Node names,
    /// so names are used only if no Node has a uid, as in an input that was written by hand.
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

    /// Returns the `same-cluster` check, which also lists the Nodes again for the checks that follow it. `own` is an
    /// extra witness: a Node that the earlier steps do not remove.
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
    let description = format!("Node {} is the same Node as in the snapshot", node.name);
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
    let description = format!("{machine} is not a control plane node");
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
        format!("a majority of the control plane nodes is Ready without {machine}"),
        call("expect_majority_without", [node]),
    )
    .about(machine)
}

/// `listing` is a shell command that prints a line "ID NAME" for each member that the group has now.
pub fn same_members(listing: &str) -> Check {
    Check::new(
        CheckKind::SameGroup,
        "the group has the same members as in the snapshot, except those that earlier steps \
         removed",
        format!(r#"expect_members "$({listing})""#),
    )
}

/// Requires `check`, which comes from `same_members`, to pass before the plan's first step. Each item of `members` is
/// an id and a name.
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
        "the group still has the {} that it had in the snapshot",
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
    let description = format!(
        "at least {minimum} of the remaining machines must be working, unless {machine} is not \
         working itself"
    );
    Check::new(CheckKind::WorkingMinimum, description, command)
        .about(machine)
        .with(json!({"minimum": minimum}))
}
