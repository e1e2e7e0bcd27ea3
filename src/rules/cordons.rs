//! What to advise about a cordon. That depends on who set it.

use super::out_of_service::{Absence, absent_for};
use crate::model::{Command, Finding, Group, Member, Node};
use crate::time::Time;

/// `unusable` is the members that are NotReady or cordoned. A drain that a person asked for is named first, because
/// that is the one cordon which is certain to stay.
pub fn advise(finding: Finding, unusable: &[&Member], group: &Group, now: Time) -> Finding {
    let owner_of = |member: &Member| member.local_node().and_then(Node::cordon_owner);
    let in_maintenance = absent_for(Absence::Maintenance, unusable, group, now);
    let without_owner = in_maintenance
        .iter()
        .filter(|member| owner_of(member).is_none());
    if let Some(member) = without_owner.min_by_key(|member| !member.update.is_drained_by_person) {
        let name = member.name();
        if !member.is_ready() {
            return finding.remedy(format!(
                "{name} was cordoned and then went down, as in a restart. Wait for it to be Ready."
            ));
        }
        if !member.update.is_drained_by_person && has_successor(member, group) {
            let remedy = format!(
                "A newer node runs another version of the kubelet, so an upgrade has probably cordoned {name}. Check the state of that upgrade before you uncordon the node."
            );
            return finding.remedy(remedy).command(member.describe_command());
        }
        let remedy = if member.update.is_drained_by_person {
            format!(
                "Somebody drained {name}, and no controller will uncordon it. Uncordon it if their work is finished."
            )
        } else {
            format!(
                "Uncordon {name}, once you know that no person or program is still working on it."
            )
        };
        return finding
            .remedy(remedy)
            .command(Command::kubectl_change(&["uncordon", name]));
    }
    let overdue = absent_for(Absence::OverdueWork, unusable, group, now);
    let Some(member) = in_maintenance.first().or(overdue.first()) else {
        return finding.remedy("Wait for the node's update or removal to finish.");
    };
    let name = member.name();
    let remedy = match owner_of(member) {
        Some(controller) if in_maintenance.is_empty() => format!(
            "{name} was cordoned by {controller}, which should have finished by now. Find out what it is waiting for, and uncordon the node only if it has given up."
        ),
        Some(controller) => format!(
            "{name} was cordoned by {controller}. Do not uncordon it. If the cordon stays, read that controller's log."
        ),
        None => format!("Find out what the update or the removal of {name} is waiting for."),
    };
    finding.remedy(remedy).command(member.describe_command())
}

/// A managed upgrade leaves no mark on the nodes that it cordons, but it has added a node of the new version.
fn has_successor(member: &Member, group: &Group) -> bool {
    member.local_node().is_some_and(|old| {
        group
            .nodes()
            .any(|new| new.created > old.created && new.kubelet_version != old.kubelet_version)
    })
}
