//! A control-plane node that is down. Its group has no minimum, or still meets it, so no other rule calls this an error.

use super::out_of_service::{Absence, with_down_members};
use crate::model::{Finding, Group, Member, Node, Rank, Rule, Severity, StatusField, Waiting};
use crate::status::is_in_grace;
use crate::text::{agreeing, counted};
use crate::time::Time;

pub static CONTROL_PLANE_UNHEALTHY: Rule = Rule {
    code: "ControlPlaneUnhealthy",
    rank: Rank::Outage,
    meaning: "A control-plane node, or a component that runs on it, is unhealthy.",
    severities: &[(
        Severity::Error,
        "A control-plane Node is NotReady and is neither updating nor being removed, or a \
            KubeadmControlPlane reports that etcd or a static pod is unhealthy.",
    )],
    remedy: "Repair this node first. Until it is Ready, do not restart another control-plane node, because \
        etcd needs a majority of them.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub fn check(group: &Group, now: Time) -> Option<Finding> {
    if !group.knows(StatusField::Nodes) {
        return None;
    }
    let mut down: Vec<&Member> = Vec::new();
    for member in group.members.iter().filter(|member| member.is_not_ready()) {
        let is_control_plane =
            group.is_control_plane || member.local_node().is_some_and(Node::is_control_plane);
        let is_at_work = Absence::of(member, group, now) == Absence::Work;
        if is_control_plane && !is_in_grace(member, now) && !is_at_work {
            down.push(member);
        }
    }
    let message = format!(
        "{} {} not Ready",
        counted(down.len(), "control-plane node"),
        agreeing(down.len(), "is", "are")
    );
    with_down_members(CONTROL_PLANE_UNHEALTHY.error(message), &down, now)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::UpdatePhase::{Active, Pending};
    use crate::model::fixtures::{self, NOW, summary};

    #[test]
    fn a_control_plane_node_is_an_error_unless_its_controller_took_it_down() {
        for (node, phase, expected) in [
            ("control-plane", Pending, ""),
            ("down", Pending, ""),
            (
                "control-plane down=1",
                Pending,
                "error ControlPlaneUnhealthy",
            ),
            ("control-plane new", Pending, ""),
            ("control-plane down terminating", Pending, ""),
            (
                "control-plane down off",
                Pending,
                "error ControlPlaneUnhealthy",
            ),
            ("control-plane down=10", Active, ""),
            (
                "control-plane down=40",
                Active,
                "error ControlPlaneUnhealthy",
            ),
        ] {
            let nodes = fixtures::nodes(&[node]);
            let mut group = fixtures::group(&nodes);
            group.members[0].update.phase = phase;
            assert_eq!(summary(check(&group, NOW)), expected, "{node}");
        }
    }
}
