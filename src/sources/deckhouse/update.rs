//! The annotations with which Deckhouse and bashible, its agent on each node, coordinate an update.

use crate::fields::Field::{self, Part, Prefixed};
use crate::model::{Node, Update, UpdatePhase};

pub const PREFIX: &str = "update.node.deckhouse.io";
pub const CHECKSUM_ANNOTATION: &str = "node.deckhouse.io/configuration-checksum";
/// The values of the drain annotations that mean that Deckhouse itself asked for the drain. Deckhouse treats an empty
/// value as `bashible`.
const OWN_DRAINS: [&str; 3] = ["", "bashible", "aws-node-termination-handler"];
pub const NODE_FIELDS: &[Field] = &[Part(
    "metadata",
    &[Part("annotations", &[Prefixed(PREFIX)])],
)];

/// Each field is true while the Node has the corresponding annotation.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub any: bool,
    pub waiting_for_approval: bool,
    pub approved: bool,
    pub disruption_required: bool,
    pub disruption_approved: bool,
    pub draining: bool,
    pub drained: bool,
    /// Other components ask for drains too, but Deckhouse's update approval counts only a drain whose annotation has
    /// the value `bashible`.
    pub draining_for_update: bool,
    pub drained_for_update: bool,
    /// Deckhouse has drained the node because a person asked for that.
    pub drained_for_user: bool,
    pub rolling_update: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Approval {
    Automatic,
    Manual,
    /// The machine is replaced instead of being updated in place.
    RollingUpdate,
}

impl Marks {
    pub fn of(node: &Node) -> Self {
        let mut marks = Self::default();
        for name in node
            .annotations
            .keys()
            .filter_map(|key| key.strip_prefix(PREFIX))
        {
            marks.any = true;
            match name {
                "/waiting-for-approval" => marks.waiting_for_approval = true,
                "/approved" => marks.approved = true,
                "/disruption-required" => marks.disruption_required = true,
                "/disruption-approved" => marks.disruption_approved = true,
                "/draining" => marks.draining = true,
                "/drained" => marks.drained = true,
                "/rolling-update" => marks.rolling_update = true,
                _ => {}
            }
        }
        marks.draining_for_update = marks.draining
            && node.annotations.get("update.node.deckhouse.io/draining") == Some("bashible");
        marks.drained_for_update = marks.drained
            && node.annotations.get("update.node.deckhouse.io/drained") == Some("bashible");
        let requester = node.annotations.get("update.node.deckhouse.io/drained");
        marks.drained_for_user =
            requester.is_some_and(|requester| !OWN_DRAINS.contains(&requester));
        marks
    }

    pub fn awaits_disruption(self) -> bool {
        self.disruption_required && !self.disruption_approved
    }

    pub fn update(self, approval: Approval) -> Update {
        let has_its_turn =
            self.approved || self.disruption_approved || self.drained && !self.drained_for_user;
        let phase = if self.draining {
            UpdatePhase::Draining
        } else if has_its_turn {
            UpdatePhase::Active
        } else if self.any {
            UpdatePhase::Pending
        } else {
            UpdatePhase::None
        };
        Update {
            phase,
            may_restart_now: self.disruption_approved,
            is_drained_by_person: self.drained_for_user,
            awaits_disruption: self.awaits_disruption(),
            stage: self.stage(approval),
        }
    }

    /// Returns the value that the label `status` has in Deckhouse's own metric `node_group_node_status`.
    fn stage(self, approval: Approval) -> Option<&'static str> {
        let needs_disruption = self.approved && self.awaits_disruption();
        Some(if self.waiting_for_approval && !self.disruption_approved {
            "WaitingForApproval"
        } else if needs_disruption && self.draining_for_update {
            "DrainingForDisruption"
        } else if self.draining && !needs_disruption {
            "Draining"
        } else if self.drained && (self.drained_for_update || !needs_disruption) {
            "Drained"
        } else if needs_disruption && approval == Approval::Manual {
            "WaitingForManualDisruptionApproval"
        } else if needs_disruption {
            "WaitingForDisruptionApproval"
        } else if self.disruption_approved {
            "DisruptionApproved"
        } else if self.approved {
            "Approved"
        } else {
            return None;
        })
    }
}
