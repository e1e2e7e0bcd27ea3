//! Builds a member from one minion's status in Heat.

use super::documents::{Documents, NODE_CONFIG, NodeGroup, Resource, Resources, SERVERS};
use super::stacks::MinionsStack;
use crate::apis::openstack::{NodesByServer, is_uuid, provider_id};
use crate::failure::{Failure, Operation};
use crate::model::{Machine, MachineState, Member, Node, Retry};

pub struct Minion<'a, 'b> {
    pub group: &'a NodeGroup,
    pub stack: &'b MinionsStack<'a>,
    pub index: u32,
    pub resource: &'b Resource,
    pub parts: Option<&'b Resources<'a>>,
}

/// What a plan needs to know about a minion, in addition to its `Machine`.
pub struct MinionFacts {
    /// The id of the minion's nested stack. A minion that replaces this one gets a different stack.
    pub stack_id: String,
    pub status: String,
    /// Whether the minion may be running, even if its state is Creating.
    pub may_be_built: bool,
}

impl<'a, 'b> Minion<'a, 'b> {
    pub fn all(
        documents: &'b Documents<'a>,
        group: &'a NodeGroup,
        stack: &'b MinionsStack<'a>,
    ) -> Vec<Self> {
        let minion = |(&index, resource)| Self {
            group,
            stack,
            index,
            resource,
            parts: stack.parts_of(documents, resource),
        };
        stack.minions.iter().flatten().map(minion).collect()
    }

    /// Returns None for a minion that has been deleted.
    pub fn member(&self, nodes: &NodesByServer<'a>) -> Option<Member<'a>> {
        let server_id = self.server_id();
        let node = server_id
            .and_then(|id| nodes.get(id))
            .filter(|node| !node.is_control_plane());
        let built = self.is_built().unwrap_or(node.is_some()) && server_id.is_some();
        let (action, progress) = self.action_and_progress();
        let (state, is_real) = match (action, progress) {
            ("DELETE", "COMPLETE") => return None,
            ("DELETE", _) => (MachineState::Deleting, true),
            ("INIT", _) | ("CREATE", "IN_PROGRESS" | "FAILED") => (MachineState::Creating, false),
            ("UPDATE", "IN_PROGRESS") if !built => (MachineState::Creating, true),
            ("UPDATE", "FAILED") if !built => (MachineState::Creating, false),
            ("SUSPEND", _) => (MachineState::Stopped, true),
            _ => (MachineState::Running, true),
        };
        let id = match server_id {
            Some(server_id) if is_real => provider_id(server_id),
            _ => format!("fake:///{}/{}", self.group.uuid, self.index),
        };
        let name = format!("minion-{}", self.index);
        let error = (progress == "FAILED").then(|| self.failure(&name, &id));
        let is_current = node.is_some_and(|node| has_version(node, &self.group.labels.kube_tag));
        let up_to_date = state == MachineState::Running && error.is_none() && is_current;
        let machine = Machine {
            id: id.into(),
            name: name.into(),
            server_id,
            index: Some(self.index),
            state,
            since: self.resource.time,
            error: error.map(Box::new),
            // Heat acts on a failed resource only in the stack's next update.
            retry: Some(Retry::Never),
            zone: node.and_then(|node| node.zone()),
            ..Machine::default()
        };
        Some(Member::of_machine(machine, node, Some(up_to_date)))
    }

    pub fn facts(&self) -> MinionFacts {
        MinionFacts {
            stack_id: self.resource.physical_id.clone(),
            status: self.resource.status.clone(),
            may_be_built: self.may_be_built(),
        }
    }

    /// Whether the minion should have a server, but the input does not show which one.
    pub fn hides_its_server(&self) -> bool {
        let is_past_creation = match self.action_and_progress() {
            ("INIT", _) | ("DELETE", "COMPLETE") => false,
            ("CREATE", progress) => progress == "COMPLETE",
            _ => true,
        };
        is_past_creation && self.parts.is_none() && self.server_id().is_none()
    }

    /// Whether the minion may count as Creating only because the input does not show that it was built.
    fn may_be_built(&self) -> bool {
        let is_placeholder =
            |value: &String| *value == self.resource.name || SERVERS.contains(&value.as_str());
        self.action_and_progress().0 == "UPDATE"
            && self.parts.is_none()
            && !self.reference().is_some_and(is_placeholder)
    }

    /// Whether `refs_map` and the minion's own stack name different servers, as happens if the input mixes two
    /// clusters.
    pub fn is_contradicted(&self) -> bool {
        let ids = self
            .reference()
            .zip(self.server().map(|server| &server.physical_id));
        ids.is_some_and(|(one, other)| {
            is_uuid(one) && is_uuid(other) && !one.eq_ignore_ascii_case(other)
        })
    }

    fn reference(&self) -> Option<&'a String> {
        self.stack.refs_map?.get(&self.resource.name)
    }

    fn action_and_progress(&self) -> (&str, &str) {
        self.resource
            .status
            .split_once('_')
            .unwrap_or((&self.resource.status, ""))
    }

    fn server(&self) -> Option<&'a Resource> {
        SERVERS
            .iter()
            .find_map(|name| self.parts?.get(name).copied())
    }

    /// Accepts only a UUID, because for a minion that has no server, `refs_map` has an index, a resource name or an
    /// ARN.
    fn server_id(&self) -> Option<&'a str> {
        let nested = self.server().map(|server| &server.physical_id);
        [self.reference(), nested]
            .into_iter()
            .flatten()
            .map(String::as_str)
            .find(|id| is_uuid(id))
    }

    /// Whether the minion's server and configuration have both been created. Returns None if the input does not show
    /// the minion's resources.
    fn is_built(&self) -> Option<bool> {
        let is_created = |part: Option<&Resource>| {
            part.is_some_and(|part| {
                part.status == "CREATE_COMPLETE"
                    || !["INIT_", "CREATE_", "DELETE_"]
                        .iter()
                        .any(|action| part.status.starts_with(action))
            })
        };
        Some(is_created(self.parts?.get(NODE_CONFIG).copied()) && is_created(self.server()))
    }

    fn failure(&self, name: &str, id: &str) -> Failure {
        // The client's lists have no status reasons. But the reason of a parent stack names one failed minion, which
        // may be this one.
        let marker = format!("resources[{}]", self.index);
        let above = [
            self.stack.document.map(|stack| &stack.reason),
            self.stack.root.map(|root| &root.reason),
        ];
        let mut above = above
            .into_iter()
            .flatten()
            .chain([&self.group.status_reason]);
        let own = Some(&self.resource.reason).filter(|reason| !reason.is_empty());
        let reason = own
            .or_else(|| above.find(|reason| reason.contains(&marker)))
            .cloned()
            .unwrap_or_else(|| {
                let stack = if self.stack.id.is_empty() {
                    "STACK"
                } else {
                    self.stack.id
                };
                format!(
                    "{}; `openstack stack resource show {stack} {}` has the reason",
                    self.resource.status, self.index
                )
            });
        let operation = match self.action_and_progress().0 {
            "CREATE" => Operation::Create,
            "DELETE" => Operation::Delete,
            _ => Operation::Update,
        };
        Failure {
            provider_id: id.into(),
            ..Failure::new(name, operation, reason, self.resource.time)
        }
    }
}

/// Compares only `vX.Y.Z`, because tags and kubelets add suffixes such as `-rancher1`.
pub fn has_version(node: &Node, kube_tag: &str) -> bool {
    fn release(version: &str) -> Option<&str> {
        version
            .trim_start_matches('v')
            .split(['-', '+', '_'])
            .next()
    }
    kube_tag.is_empty() || release(&node.kubelet_version) == release(kube_tag)
}
