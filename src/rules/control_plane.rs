//! A control plane that is down. Its group has no minimum, or keeps it, so no other rule calls this an error.

use super::readiness::{is_updating_or_leaving, why_unusable};
use crate::model::Rank;
use crate::model::Rule;
use crate::model::Severity;
use crate::model::Waiting;
use crate::model::{Finding, Group, Member, Node, StatusField};
use crate::status::is_in_grace;
use crate::text::some_names;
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

pub fn finding(group: &Group, now: Time) -> Option<Finding> {
    if !group.knows(StatusField::Nodes) {
        return None;
    }
    let mut down: Vec<&Member> = Vec::new();
    for member in group
        .members_with_nodes()
        .filter(|member| member.local_node().is_some_and(Node::is_control_plane))
    {
        if member.is_not_ready()
            && !is_in_grace(member, now)
            && !is_updating_or_leaving(member, now)
        {
            down.push(member);
        }
    }
    let command = down.first()?.describe_command();
    let names = some_names(down.iter().map(|node| node.name()));
    let finding = CONTROL_PLANE_UNHEALTHY.error(format!("a control plane is down: {names}"))
        .details(down.iter().map(|node| why_unusable(node, now)))
        .since(down.iter().filter_map(|node| node.readiness_changed()).min())
        .remedy("Repair it first. Until it is Ready, restart no other control plane: etcd needs a majority of them.");
    Some(finding.command(command))
}
