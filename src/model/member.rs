//! One row of a group: a machine and its Node. Either of the two may be absent.

use std::ops::Deref;

use super::command::Command;
use super::machine::{Machine, MachineState};
use super::mark::MarkMeaning;
use super::node::{Node, NodeCondition};
use crate::time::Time;

pub struct Member<'a> {
    /// None for a Node whose machine we cannot see, such as a static node.
    pub machine: Option<Box<Machine<'a>>>,
    /// None for a machine whose Node has not registered, or is gone.
    pub node: Option<MemberNode<'a>>,
    /// Whether the member has the group's current configuration. None is unknown.
    pub up_to_date: Option<bool>,
    pub update: Update,
}

#[derive(Clone, Copy)]
pub enum MemberNode<'a> {
    /// A Node object from the input.
    Local(&'a Node),
    Remote(&'a RemoteNode),
}

/// What a machine's controller reports about a Node in another cluster. Its cordon and taints are unknown, and the
/// input's Pods and Events are not about it.
#[derive(Debug)]
pub struct RemoteNode {
    pub name: String,
    pub zone: Option<String>,
    /// When the Node registered. This is known only for a new Node that is not Ready yet.
    pub created: Option<Time>,
    pub readiness: Readiness,
    pub readiness_changed: Option<Time>,
    pub readiness_reason: String,
    pub conditions: Vec<NodeCondition>,
    pub kubelet_version: String,
    /// Describes the Node's machine, which is the nearest object in the cluster at hand.
    pub describe_command: Command,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Readiness {
    Ready,
    NotReady,
    /// The Node is in another cluster, and its controller cannot see it or does not report on it.
    Unknown,
}

/// Where a member is in an update.
#[derive(Clone, Copy, Default)]
pub struct Update {
    pub phase: UpdatePhase,
    /// Whether the update needs a restart that nobody has approved yet.
    pub awaits_disruption: bool,
    /// Whether nothing holds the node's restart back any more.
    pub may_restart_now: bool,
    /// Whether a person asked for a drain that has now finished. No controller will uncordon such a node.
    pub is_drained_by_person: bool,
    /// The controller's own name for the current step.
    pub stage: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum UpdatePhase {
    #[default]
    None,
    /// The node will be updated or replaced, but it is still in service.
    Pending,
    /// The node's turn has come, so it may be cordoned or restarting.
    Active,
    /// The node's turn has come, and its pods are being evicted.
    Draining,
}

/// A member that is known to have a machine. It gives direct access to the machine's fields.
#[derive(Clone, Copy)]
pub struct MachineRow<'a> {
    pub member: &'a Member<'a>,
    pub machine: &'a Machine<'a>,
    /// The machine's Node, if the input has that object.
    pub node: Option<&'a Node>,
}

impl<'a> Deref for MachineRow<'a> {
    type Target = Machine<'a>;

    fn deref(&self) -> &Machine<'a> {
        self.machine
    }
}

impl Readiness {
    pub fn as_bool(self) -> Option<bool> {
        match self {
            Self::Ready => Some(true),
            Self::NotReady => Some(false),
            Self::Unknown => None,
        }
    }
}

impl Update {
    pub const AWAITED: &str = "ToBeUpdated";
    pub const FINISHED: &str = "UpToDate";

    pub fn is_under_way(self) -> bool {
        self.phase != UpdatePhase::None
    }

    pub fn is_active(self) -> bool {
        matches!(self.phase, UpdatePhase::Active | UpdatePhase::Draining)
    }
}

impl<'a> Member<'a> {
    pub fn of_node(node: &'a Node, up_to_date: Option<bool>) -> Self {
        Self {
            machine: None,
            node: Some(MemberNode::Local(node)),
            up_to_date,
            update: Update::default(),
        }
    }

    pub fn of_machine(
        machine: Machine<'a>,
        node: Option<&'a Node>,
        up_to_date: Option<bool>,
    ) -> Self {
        Self {
            machine: Some(Box::new(machine)),
            node: node.map(MemberNode::Local),
            up_to_date,
            update: Update::default(),
        }
    }

    pub fn as_machine_row(&self) -> Option<MachineRow<'_>> {
        Some(MachineRow {
            member: self,
            machine: self.machine.as_deref()?,
            node: self.local_node(),
        })
    }

    pub fn local_node(&self) -> Option<&'a Node> {
        match self.node? {
            MemberNode::Local(node) => Some(node),
            MemberNode::Remote(_) => None,
        }
    }

    /// Returns the Node's name, or the machine's name if there is no Node.
    pub fn name(&self) -> &str {
        match (self.node, &self.machine) {
            (Some(node), _) => node.name(),
            (None, Some(machine)) => &machine.name,
            (None, None) => "",
        }
    }

    /// Returns None for a member that has no Node.
    pub fn readiness(&self) -> Option<Readiness> {
        self.node.map(MemberNode::readiness)
    }

    pub fn is_ready(&self) -> bool {
        self.readiness() == Some(Readiness::Ready)
    }

    /// Returns true only for a Node that is known not to be Ready.
    pub fn is_not_ready(&self) -> bool {
        self.readiness() == Some(Readiness::NotReady)
    }

    pub fn readiness_changed(&self) -> Option<Time> {
        self.node?.readiness_changed()
    }

    pub fn node_created(&self) -> Option<Time> {
        self.node?.created()
    }

    /// Returns the zone that the Node is labelled with. The machine's zone may be spelled differently.
    pub fn node_zone(&self) -> Option<&'a str> {
        self.node?.zone()
    }

    pub fn is_cordoned(&self) -> bool {
        self.local_node().is_some_and(|node| node.cordoned)
    }

    /// Returns true for a Node that is not Ready because its VM is stopped or suspended.
    pub fn is_powered_off(&self) -> bool {
        self.local_node()
            .is_some_and(|node| !node.ready && node.has_mark(MarkMeaning::PoweredOff))
    }

    pub fn is_machine_deleting(&self) -> bool {
        self.machine
            .as_ref()
            .is_some_and(|machine| machine.state == MachineState::Deleting)
    }

    /// Returns true if the machine is being deleted, or if a controller has marked the Node for removal.
    pub fn is_leaving(&self) -> bool {
        self.is_machine_deleting() || self.local_node().is_some_and(Node::is_leaving)
    }

    /// Returns the step of the update that the member is at. None means that the input does not show it.
    pub fn update_stage(&self) -> Option<&'static str> {
        let of_configuration = |is_up_to_date| {
            if is_up_to_date {
                Update::FINISHED
            } else {
                Update::AWAITED
            }
        };
        self.update.stage.or(self.up_to_date.map(of_configuration))
    }

    pub fn describe_command(&self) -> Option<Command> {
        Some(match self.node? {
            MemberNode::Local(node) => node.describe_command(),
            MemberNode::Remote(node) => node.describe_command.clone(),
        })
    }
}

impl<'a> MemberNode<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Local(node) => &node.name,
            Self::Remote(node) => &node.name,
        }
    }

    pub fn zone(self) -> Option<&'a str> {
        match self {
            Self::Local(node) => node.zone(),
            Self::Remote(node) => node.zone.as_deref(),
        }
    }

    pub fn created(self) -> Option<Time> {
        match self {
            Self::Local(node) => node.created,
            Self::Remote(node) => node.created,
        }
    }

    pub fn readiness(self) -> Readiness {
        match self {
            Self::Local(node) if node.ready => Readiness::Ready,
            Self::Local(_) => Readiness::NotReady,
            Self::Remote(node) => node.readiness,
        }
    }

    pub fn readiness_changed(self) -> Option<Time> {
        match self {
            Self::Local(node) => node.ready_changed,
            Self::Remote(node) => node.readiness_changed,
        }
    }

    /// Returns why the Node is not Ready, or why its readiness is unknown. The text may be empty.
    pub fn readiness_reason(self) -> &'a str {
        match self {
            Self::Local(node) => &node.not_ready_reason,
            Self::Remote(node) => &node.readiness_reason,
        }
    }

    pub fn conditions(self) -> &'a [NodeCondition] {
        match self {
            Self::Local(node) => &node.conditions,
            Self::Remote(node) => &node.conditions,
        }
    }

    pub fn kubelet_version(self) -> &'a str {
        match self {
            Self::Local(node) => &node.kubelet_version,
            Self::Remote(node) => &node.kubelet_version,
        }
    }
}
