//! Nodes whose VMs are stopped or suspended. Some platforms scale down in that way, and keep the Node objects.

use super::out_of_service::{earliest_readiness_change, local_nodes, why_unusable};
use crate::model::{Finding, Group, Member, Rank, Rule, Severity, Waiting};
use crate::text::{agreeing, part_of_nodes};
use crate::time::Time;

pub const START_THE_VMS: &str = "If the nodes should be running, start their VMs in the cloud. Its audit log shows who or what stopped them.";

pub static NODES_POWERED_OFF: Rule = Rule {
    code: "NodesPoweredOff",
    rank: Rank::Shortage,
    meaning: "Nodes are NotReady because their VMs are stopped, deallocated or suspended. They have the cloud \
        controller's `shutdown` taint, or the condition `Suspended`.",
    severities: &[
        (
            Severity::Warning,
            "Fewer nodes are switched on than the group should have. If its size is unknown, all are off, or at least \
            half are off in a cloud that does not scale down in that way, such as AWS.",
        ),
        (
            Severity::Info,
            "The group has the nodes that it should have.",
        ),
    ],
    remedy: START_THE_VMS,
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub fn check(group: &Group, powered_off: &[&Member], now: Time) -> Option<Finding> {
    powered_off.first()?;
    let total = group.node_count() as usize;
    let wanted = match group.size.and_then(|size| size.desired) {
        Some(desired) => total.min(desired as usize),
        None if group.is_only_nodes() && group.may_stop_vms => 1,
        None if group.is_only_nodes() => total / 2 + 1,
        None => total,
    };
    let is_short = total - powered_off.len() < wanted;
    let severity = if is_short {
        Severity::Warning
    } else {
        Severity::Info
    };
    let message = format!(
        "{} {} powered off",
        part_of_nodes(powered_off.len(), total),
        agreeing(powered_off.len(), "is", "are")
    );
    let finding = NODES_POWERED_OFF
        .finding(severity, message)
        .details(powered_off.iter().map(|member| why_unusable(member, now)));
    Some(
        finding
            .due_to(local_nodes(powered_off))
            .since(earliest_readiness_change(powered_off)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MachineListing::{Hidden, WithOwnFailures};
    use crate::model::Severity::{Info, Warning};
    use crate::model::fixtures::{self, NOW};

    #[test]
    fn a_stopped_vm_is_a_problem_only_if_the_group_needs_it() {
        const OFF: &str = "down off";
        for (nodes, desired, listing, may_stop_vms, expected) in [
            (&[OFF, OFF, "ready"][..], None, Hidden, true, Info),
            (&[OFF, OFF], None, Hidden, true, Warning),
            (&[OFF, "ready", "ready"], None, Hidden, false, Info),
            (&[OFF, "ready"], None, Hidden, false, Warning),
            (&[OFF, OFF], Some(0), Hidden, true, Info),
            (&[OFF, "ready"], Some(1), Hidden, true, Info),
            (&[OFF, "ready"], Some(2), Hidden, true, Warning),
            (&[OFF, "ready"], None, WithOwnFailures, true, Warning),
        ] {
            let built = fixtures::nodes(nodes);
            let mut group = fixtures::group(&built);
            (group.size, group.machine_listing) = (desired.map(fixtures::size), listing);
            group.may_stop_vms = may_stop_vms;
            let off: Vec<&Member> = group
                .members
                .iter()
                .filter(|member| member.is_powered_off())
                .collect();
            assert_eq!(
                check(&group, &off, NOW).unwrap().severity,
                expected,
                "{nodes:?} {desired:?}"
            );
        }
    }
}
