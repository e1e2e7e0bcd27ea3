//! The checks that ask the cluster. `cluster.sh` holds their shell functions.

use serde_json::json;

use super::shell::call;
use super::{Check, CheckKind};
use crate::model::Node;

pub const HELPERS: &str = include_str!("cluster.sh");

/// One match proves the place. A few more allow for machines that have gone since the snapshot.
pub const MAX_WITNESSES: usize = 5;

/// The Nodes by which a script knows the snapshot's cluster.
pub struct Witnesses<'a>(Vec<&'a Node>);

impl<'a> Witnesses<'a> {
    pub fn new(nodes: impl Iterator<Item = &'a Node>) -> Self {
        let mut nodes: Vec<&Node> = nodes.collect();
        // Control planes and old nodes are the least likely to go.
        nodes.sort_by_key(|node| (node.uid.is_empty(), !node.is_control_plane(), node.created));
        nodes.truncate(MAX_WITNESSES);
        Self(nodes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn have_uids(&self) -> bool {
        self.0.iter().any(|node| !node.uid.is_empty())
    }

    /// Their uids. Names repeat between clusters, so they serve only for Nodes that were written by hand.
    pub fn ids(&self) -> Vec<&'a str> {
        let mut ids = Vec::new();
        for node in &self.0 {
            if !node.uid.is_empty() || !self.have_uids() {
                ids.push(id_of(node));
            }
        }
        ids
    }

    /// Lists the Nodes afresh, for the checks after it. `own` is a Node that outlives the earlier steps.
    pub fn check(&self, own: Option<&'a Node>) -> Check {
        let mut ids = self.ids();
        if let Some(own) = own.filter(|own| !own.uid.is_empty() || !self.have_uids())
            && !ids.contains(&id_of(own))
        {
            ids.push(id_of(own));
        }
        same_cluster(&ids)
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

fn id_of(node: &Node) -> &str {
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

pub fn working_minimum(machine: &str, minimum: usize, command: String) -> Check {
    let description =
        format!("{machine} does not work, or at least {minimum} of the machines that stay do");
    Check::new(CheckKind::WorkingMinimum, description, command)
        .about(machine)
        .with(json!({"minimum": minimum}))
}
