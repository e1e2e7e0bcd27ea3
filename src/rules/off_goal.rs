//! The last rule for a group: it is not at its desired size, and no other rule has said why.

use super::progress;
use crate::apis::kubernetes::NODE;
use crate::model::{Finding, MachineState, Rank, Rule, Severity, Snapshot, TimeLimits, Waiting};
use crate::status::Report;
use crate::text::{agreeing, counted};
use crate::time::{self, Time, is_overdue};

pub static OFF_GOAL: Rule = Rule {
    code: "OffGoal",
    rank: Rank::Delay,
    meaning: "The group has more or fewer nodes than desired, and no machine is being created or removed.",
    severities: &[
        (
            Severity::Warning,
            "A machine that is older than the time limit has no Node, or the group has had too many nodes for that long.",
        ),
        (
            Severity::Info,
            "The difference is newer than that, or the input does not show when it began.",
        ),
    ],
    remedy: "Check that the group's controller is running, and read its log.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[(
        TimeLimits::DEFAULT.creation,
        "for a controller to act, unless the group's system has a limit of its own",
    )],
};

pub fn check(snapshot: &Snapshot, report: &Report, now: Time) -> Option<Finding> {
    let Report { group, status } = report;
    let (desired, nodes) = (status.desired?, status.nodes?);
    let is_changing = group.members.iter().any(|member| {
        member.is_leaving()
            || member
                .machine
                .as_ref()
                .is_some_and(|machine| machine.state == MachineState::Creating)
    });
    let may_lack_nodes = nodes == 0 && !snapshot.coverage.is_listed(&NODE);
    if is_changing || may_lack_nodes || group.is_skipped() || !group.expects_nodes() {
        return None;
    }
    if nodes < desired {
        return machines_without_node(report, now);
    }
    let powered_off = group
        .members
        .iter()
        .filter(|member| member.is_powered_off());
    let switched_on = nodes - powered_off.count() as i64;
    if switched_on <= desired {
        return None;
    }
    let message = format!(
        "The group has {switched_on} nodes where {desired} {} desired, and none is being removed",
        agreeing(desired as usize, "is", "are")
    );
    Some(match progress::stalled_since(report, now) {
        Some(since) => OFF_GOAL.warning(message).since(Some(since)),
        None => OFF_GOAL.info(message),
    })
}

fn machines_without_node(report: &Report, now: Time) -> Option<Finding> {
    let group = &report.group;
    if group.counted_nodes().is_some() {
        return None;
    }
    let machines: Vec<_> = group
        .machines()
        .filter(|machine| machine.member.node.is_none())
        .collect();
    let first = machines.first()?;
    let is_late = progress::stalled_since(report, now).is_some()
        || machines
            .iter()
            .any(|machine| is_overdue(machine.since, group.time_limits.creation, now));
    let message = format!(
        "{} {} no Node, and {} not being replaced",
        counted(machines.len(), "machine"),
        agreeing(machines.len(), "has", "have"),
        agreeing(machines.len(), "is", "are")
    );
    let details = machines.iter().map(|machine| match machine.since {
        Some(since) => format!(
            "{}: {}, created {} ago",
            machine.name,
            machine.state,
            time::age(since, now)
        ),
        None => format!("{}: {}", machine.name, machine.state),
    });
    let severity = if is_late {
        Severity::Warning
    } else {
        Severity::Info
    };
    let remedy = "Check that the machine's VM is running, and read its kubelet's log. A kubelet whose Node was deleted registers again only when it restarts.";
    Some(
        OFF_GOAL
            .finding(severity, message)
            .details(details)
            .remedy(remedy)
            .command(first.command.clone()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, minutes_ago, summary};
    use crate::status::report;

    #[test]
    fn a_difference_that_no_work_accounts_for() {
        use MachineState::{Creating, Running};
        for (nodes, extra_machine, desired, scaling_minutes, expected) in [
            (&["ready"][..], None, 1, None, ""),
            (&["ready"], Some((Running, 19)), 2, None, "info OffGoal"),
            (&["ready"], Some((Running, 21)), 2, None, "warning OffGoal"),
            (&["ready"], Some((Creating, 21)), 2, None, ""),
            (&["ready", "ready"], None, 1, None, "info OffGoal"),
            (&["ready", "ready"], None, 1, Some(21), "warning OffGoal"),
            (&["ready", "tainted"], None, 1, Some(21), ""),
            (&["ready", "down off"], None, 1, Some(21), ""),
        ] {
            let built = fixtures::nodes(nodes);
            let mut group = fixtures::group(&built);
            group.size = Some(fixtures::size(desired));
            group.scaling_since = scaling_minutes.and_then(minutes_ago);
            group
                .members
                .extend(extra_machine.map(|(state, minutes)| fixtures::machine(state, minutes)));
            let finding = check(&Snapshot::default(), &report(group, NOW), NOW);
            assert_eq!(summary(finding), expected, "{nodes:?} {extra_machine:?}");
        }
    }
}
