//! A control plane that is down. Its group has no minimum, or keeps it, so no other rule calls this an error.

use super::readiness::{is_updating_or_leaving, why_unusable};
use crate::model::{Code, Finding, Group, Node, StatusField};
use crate::status::is_in_grace;
use crate::text::some_names;
use crate::time::Time;

pub fn finding(group: &Group, now: Time) -> Option<Finding> {
    if !group.knows(StatusField::Nodes) {
        return None;
    }
    let mut down: Vec<&Node> = Vec::new();
    for member in group
        .members
        .iter()
        .filter(|member| member.node.is_control_plane())
    {
        if !member.node.ready
            && !is_in_grace(member.node, now)
            && !is_updating_or_leaving(group, member, now)
        {
            down.push(member.node);
        }
    }
    let command = down.first()?.describe_command();
    let names = some_names(down.iter().map(|node| node.name.as_str()));
    let finding = Finding::error(Code::ControlPlaneUnhealthy, format!("a control plane is down: {names}"))
        .details(down.iter().map(|node| why_unusable(node, now)))
        .since(down.iter().filter_map(|node| node.ready_changed).min())
        .remedy("Repair it first. Until it is Ready, restart no other control plane: etcd needs a majority of them.");
    Some(finding.command(command))
}
