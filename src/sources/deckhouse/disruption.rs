//! What blocks the restart that a node's update needs, and how a person approves that restart.

use super::node_group::{GROUP_LABEL, Rollout};
use super::update::{Approval, Marks};
use super::windows;
use crate::model::{Command, Finding, Group, Member, Node};
use crate::rules;
use crate::status::is_usable;
use crate::time::Time;

pub const ARBITER_LABEL: &str = "node.deckhouse.io/etcd-arbiter";

/// What else becomes unavailable while a node restarts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    None,
    LastUsableNode,
    OnlyControlPlane,
}

impl Cost {
    /// `nodes` is every Node of the cluster, because etcd's members may be in several groups. Whether etcd keeps its
    /// quorum is judged later, with the rest of the drain.
    pub fn of<'a>(
        node: &Node,
        group: &Group,
        mut nodes: impl Iterator<Item = &'a Node>,
        now: Time,
    ) -> Self {
        let is_other = |other: &Node| other.name != node.name;
        if runs_etcd(node) {
            let has_peer = group.is_etcd_arbiter
                || group.stored().nodes > Some(1)
                || nodes.any(|other| is_other(other) && runs_etcd(other));
            return if has_peer {
                Self::None
            } else {
                Self::OnlyControlPlane
            };
        }
        let usable = group.members.iter().filter(|member| is_usable(member, now));
        let has_other = usable
            .filter_map(Member::local_node)
            .any(|other| is_other(other) && stays_up(other));
        if has_other || !node.ready || node.cordoned && Marks::of(node).drained {
            Self::None
        } else {
            Self::LastUsableNode
        }
    }

    fn warning(self) -> &'static str {
        match self {
            Self::LastUsableNode => {
                " This is the group's last usable node, so pods that need this group will be unavailable until it is back."
            }
            Self::OnlyControlPlane => {
                " This is the only master, so the Kubernetes API will be unavailable until it is back."
            }
            Self::None => "",
        }
    }
}

fn is_control_plane(node: &Node) -> bool {
    node.is_control_plane() || node.labels.get(GROUP_LABEL) == Some("master")
}

fn runs_etcd(node: &Node) -> bool {
    is_control_plane(node) || node.labels.has(ARBITER_LABEL)
}

fn stays_up(node: &Node) -> bool {
    node.ready && !node.is_leaving() && !Marks::of(node).disruption_approved
}

/// Returns what keeps Deckhouse from approving the node's restart. The checks are in the order of its own approver.
pub fn blocker(node: &Node, rollout: &Rollout, cost: Cost, now: Time) -> Option<Finding> {
    let (marks, name) = (Marks::of(node), &node.name);
    let wants_disruption = marks.disruption_required || marks.rolling_update;
    if !wants_disruption || marks.disruption_approved || marks.draining_for_update {
        return None;
    }
    let blocked = |message: String| rules::ROLLOUT_BLOCKED.warning(message);
    let (finding, remedy, command) = if rollout.approval == Approval::Manual {
        let message = format!(
            "Node {name} must restart to finish its update, and is waiting for a person to approve that (approvalMode is Manual)"
        );
        let (notes, command) = approval(node, rollout);
        (
            blocked(message),
            format!("Approve the restart when it is safe.{notes}"),
            command,
        )
    } else if !windows::allow_disruption(&rollout.windows, now) {
        let message = format!(
            "Node {name} cannot finish its update until a disruption window opens ({} UTC)",
            windows::describe(&rollout.windows)
        );
        let finding = blocked(message).details(windows::notes(&rollout.windows));
        if rollout.approval == Approval::RollingUpdate {
            return Some(
                finding.remedy("Wait for the window. Deckhouse then replaces the node's machine."),
            );
        }
        let remedy = "Wait for the window. An approval by hand would restart the node at a time that the group's spec rules out.";
        (finding, remedy.into(), node.describe_command())
    } else if rollout.approval == Approval::Automatic
        && rollout.drains
        && node.cordoned
        && !marks.drained_for_update
    {
        let message = format!(
            "Node {name} cannot finish its update, because Deckhouse does not restart a node that somebody else has cordoned"
        );
        let remedy = "Uncordon the node once you know why it was cordoned. Deckhouse then drains and restarts it.";
        (
            blocked(message),
            remedy.into(),
            Command::kubectl_change(&["uncordon", name]).disrupting(name, !is_control_plane(node)),
        )
    } else {
        return None;
    };

    if node.is_leaving() || node.is_cordoned_by_controller() {
        let controller = node.cordon_owner().unwrap_or("its controller");
        return Some(finding.remedy(format!(
            "Leave the node alone, because it is being drained or removed by {controller}."
        )));
    }
    Some(finding.remedy(remedy + cost.warning()).command(command))
}

/// Returns what the user should know before approving, and the command that approves. The annotation means "this node
/// has been drained", and bashible restarts the node as soon as it sees it. So the command drains first.
fn approval(node: &Node, rollout: &Rollout) -> (&'static str, Command) {
    let (marks, name) = (Marks::of(node), node.name.as_str());
    let approve = [
        "annotate",
        "node",
        name,
        "update.node.deckhouse.io/disruption-approved=",
    ];
    if rollout.drains && !is_control_plane(node) && !(marks.drained && node.cordoned) {
        let notes = " The drain deletes the emptyDir data of the node's pods. When the update has finished, uncordon the node.";
        return (
            notes,
            Command::kubectl_change(&[
                "drain",
                name,
                "--ignore-daemonsets",
                "--delete-emptydir-data",
            ])
            .then(&approve)
            .disrupting(name, true),
        );
    }
    // Deckhouse uncordons only what it has drained itself.
    let stays_cordoned = node.cordoned && !marks.drained_for_update;
    (
        if stays_cordoned {
            " When the update has finished, uncordon the node."
        } else {
            ""
        },
        Command::kubectl_change(&approve).disrupting(name, false),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW};

    #[test]
    fn what_the_restart_of_the_first_node_costs() {
        const UP: &str = "control-plane";
        const DOWN: &str = "control-plane down";
        for (nodes, expected) in [
            (&[UP, UP, UP][..], Cost::None),
            (&[UP, DOWN], Cost::None),
            (&[UP, "arbiter"], Cost::None),
            (&["cordoned", "down"], Cost::LastUsableNode),
            (&[UP], Cost::OnlyControlPlane),
            (&["ready", "ready"], Cost::None),
            (&["ready", "cordoned", "down"], Cost::LastUsableNode),
        ] {
            let mut built = fixtures::nodes(nodes);
            if let Some(position) = nodes.iter().position(|&words| words == "arbiter") {
                built[position].labels = [(ARBITER_LABEL, "")].into_iter().collect();
            }
            assert_eq!(
                Cost::of(&built[0], &fixtures::group(&built), built.iter(), NOW),
                expected,
                "{nodes:?}"
            );
        }
    }

    #[test]
    fn the_command_for_a_node_that_needs_a_disruption() {
        use Approval::{Automatic, Manual, RollingUpdate};
        const APPROVE: &str =
            "kubectl annotate node n0 update.node.deckhouse.io/disruption-approved=";
        let drain_and_approve =
            format!("kubectl drain n0 --ignore-daemonsets --delete-emptydir-data && {APPROVE}");
        for (node, annotation, approval, drains, expected) in [
            (
                "ready",
                ("approved", ""),
                Manual,
                true,
                Some(drain_and_approve.as_str()),
            ),
            (
                "cordoned",
                ("approved", ""),
                Manual,
                true,
                Some(&drain_and_approve),
            ),
            (
                "ready",
                ("drained", "user"),
                Manual,
                true,
                Some(&drain_and_approve),
            ),
            (
                "cordoned",
                ("draining", "user"),
                Manual,
                true,
                Some(&drain_and_approve),
            ),
            ("cordoned", ("drained", "user"), Manual, true, Some(APPROVE)),
            (
                "control-plane",
                ("approved", ""),
                Manual,
                true,
                Some(APPROVE),
            ),
            ("ready", ("approved", ""), Manual, false, Some(APPROVE)),
            ("ready", ("disruption-approved", ""), Manual, true, None),
            ("ready", ("approved", ""), Automatic, true, None),
            ("cordoned", ("draining", "bashible"), Automatic, true, None),
            ("cordoned", ("drained", "bashible"), Automatic, true, None),
            (
                "cordoned",
                ("drained", "user"),
                Automatic,
                true,
                Some("kubectl uncordon n0"),
            ),
            ("cordoned", ("approved", ""), Automatic, false, None),
            (
                "cordoned",
                ("rolling-update", ""),
                RollingUpdate,
                true,
                None,
            ),
        ] {
            let mut built = fixtures::nodes(&[node]).remove(0);
            let marks = [annotation, ("disruption-required", "")];
            built.annotations = marks
                .map(|(key, value)| (format!("update.node.deckhouse.io/{key}"), value))
                .into_iter()
                .collect();
            let rollout = Rollout {
                max_concurrent: "1".into(),
                approval,
                drains,
                windows: Vec::new(),
            };
            let command = blocker(&built, &rollout, Cost::None, NOW)
                .and_then(|finding| Some(finding.command?.to_string()));
            assert_eq!(
                command.as_deref(),
                expected,
                "{node} {annotation:?} {approval:?}"
            );
        }
    }
}
