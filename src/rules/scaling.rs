//! A group that is growing, that should be growing, or that cannot grow.

use std::collections::HashSet;

use super::machines::{advise_on_stage, describe, first_quote, in_state, known_cause};
use super::progress;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::model::{
    ClusterEvent, ConditionType, Finding, Group, MachineRow, MachineState, Rank, Rule, Severity,
    Snapshot, TimeLimits, Waiting,
};
use crate::status::Report;
use crate::text::{agreeing, counted, some_names};
use crate::time::{self, Time, is_overdue, lasting};

pub static SCALING_UP: Rule = Rule {
    code: "ScalingUp",
    rank: Rank::Progress,
    meaning: "The group is growing: some machines have no Node yet, or do not exist yet.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Wait for the machines to join.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[],
};

pub static SCALE_UP_STUCK: Rule = Rule {
    code: "ScaleUpStuck",
    rank: Rank::Obstacle,
    meaning: "The group should be growing, but its new machines do not become nodes.",
    severities: &[(
        Severity::Warning,
        "A machine has had no Node for longer than the time limit, or it reports a known cause, or \
            the group has been scaling for that long without a new node.",
    )],
    remedy: "Read the cloud-init log of a new machine, and the log of the machine controller.",
    needs: &[&CLUSTER_EVENT],
    waiting: Waiting::MayClear,
    time_limits: &[(
        TimeLimits::DEFAULT.creation,
        "from a machine's creation until its Node registers, unless the group's system has a limit of its own",
    )],
};

pub static AT_MAX: Rule = Rule {
    code: "AtMax",
    rank: Rank::Progress,
    meaning: "The group, or the whole cluster, has reached its maximum size or a limit on its resources, and cannot grow.",
    severities: &[
        (
            Severity::Warning,
            "cluster-autoscaler or Karpenter has refused, because of a maximum or a limit, to add a node for a pod that could run on the group.",
        ),
        (Severity::Info, "No pod is known to be waiting for a node."),
    ],
    remedy: "Raise the group's maximum if the pending pods should run on this group.",
    needs: &[&CLUSTER_EVENT],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

/// What the pending Pods show about one group.
#[derive(Clone, Copy, Default)]
pub struct Demand<'a> {
    /// An Event in which an autoscaler refuses, because of a maximum or a limit, a pod that could run on this group.
    pub refusal: Option<&'a ClusterEvent>,
    /// For a group that grows on demand: since when a pod that nobody has refused has been waiting for it.
    pub unmet_since: Option<Time>,
}

pub fn check(snapshot: &Snapshot, report: &Report, demand: Demand, now: Time) -> Vec<Finding> {
    let mut findings = Vec::from_iter(growing(snapshot, report, demand, now));
    findings.extend(at_max(report, demand.refusal, now));
    findings.extend(at_limit(&report.group, demand.refusal, now));
    findings
}

fn growing(snapshot: &Snapshot, report: &Report, demand: Demand, now: Time) -> Option<Finding> {
    let group = &report.group;
    let not_created = machines_not_created(report)?;
    let pending = in_state(group, MachineState::Creating);
    if pending.is_empty() && not_created == 0 {
        return None;
    }
    let (failed, waiting) = split_off_failed(group, &pending);

    let mut details = Vec::new();
    for machine in &waiting {
        details.extend(describe(snapshot, machine, "pending", now));
    }
    for machine in &failed {
        details.push(format!(
            "{}: pending{}",
            machine.name,
            lasting(machine.since, now)
        ));
    }
    if not_created > 0 && group.shows_machines() {
        details.push(format!(
            "{} {} not exist yet",
            counted(not_created, "machine"),
            agreeing(not_created, "does", "do")
        ));
    }
    let mut message = format!(
        "The group is waiting for {} to join",
        counted(pending.len() + not_created, "more node")
    );
    let since = pending.first().and_then(|oldest| oldest.since);
    if let Some(since) = since {
        message += &format!(
            "; the oldest pending machine is {} old",
            time::age(since, now)
        );
    }

    let (with_cause, class) = waiting
        .iter()
        .find_map(|machine| Some((machine, known_cause(snapshot, machine)?)))
        .unzip();
    let is_stuck = |machine: &MachineRow| {
        let mut limit = group.time_limits.creation;
        // A Node that has registered may still need long for its drivers and agents.
        if machine.member.node.is_some() {
            limit = limit.max(TimeLimits::DEFAULT.creation);
        }
        machine.error.is_some() || is_overdue(machine.since, limit, now)
    };
    if class.is_some() || waiting.iter().any(is_stuck) {
        details.extend(nodes_without_machine(group));
        let remedy = class.map(|class| class.remedy_for(&details.join(" ")));
        let oldest = waiting.first()?;
        let finding = SCALE_UP_STUCK
            .warning(message)
            .details(details)
            .quoting_failure(first_quote(snapshot, with_cause.unwrap_or(oldest)))
            .since(since);
        return Some(match remedy {
            Some(remedy) => finding.remedy(remedy).command(oldest.command.clone()),
            None => advise_on_stage(snapshot, finding, oldest),
        });
    }
    let is_node_missing = pending.iter().any(|machine| machine.member.node.is_none());
    let stalled_since = match demand.unmet_since.filter(|_| is_node_missing) {
        Some(since) => progress::stalled_from(group, since, now),
        None => progress::stalled_since(report, now),
    };
    if let Some(since) = stalled_since.filter(|_| failed.is_empty()) {
        return Some(no_progress(group, since, !pending.is_empty(), now).details(details));
    }
    Some(SCALING_UP.info(message).details(details).since(since))
}

/// Returns how many of the desired machines do not exist, or None if the input does not show that.
fn machines_not_created(Report { group, status }: &Report) -> Option<usize> {
    let nodes = status.nodes?;
    if group.size.is_none() || status.holds(&ConditionType::Scaling) == Some(false) {
        return Some(0);
    }
    let present = if group.shows_machines() {
        status.instances?
    } else {
        nodes
    };
    Some(usize::try_from(status.desired.unwrap_or(0) - present).unwrap_or(0))
}

/// Separates the machines that `MachineFailure` already reports from the others.
fn split_off_failed<'a>(
    group: &Group,
    pending: &[MachineRow<'a>],
) -> (Vec<MachineRow<'a>>, Vec<MachineRow<'a>>) {
    let listed: HashSet<&str> = group
        .failures
        .iter()
        .map(|failure| failure.name.as_str())
        .collect();
    pending.iter().partition(|machine| match machine.error {
        Some(_) => listed.contains(&*machine.name),
        None => machine.reasons.iter().any(|reason| reason.is_failure),
    })
}

fn no_progress(group: &Group, since: Time, has_pending_machines: bool, now: Time) -> Finding {
    let limit = group.time_limits.creation;
    let mut message = format!(
        "The group has been scaling for at least {}, and ",
        time::age(since, now)
    );
    if group.shows_machines() && !has_pending_machines {
        message += "no machine is being created";
    } else {
        message += &format!(
            "no node has joined in the last {}",
            time::spelled_out(limit)
        );
    }
    let remedy = if has_pending_machines {
        "The controller may be replacing machines that fail to join. Read its log, and the cloud-init log of a new machine."
    } else if group.shows_machines() {
        "Check that the machine controller is running, and read its log."
    } else {
        "Read the group's activity in the cloud's console. If it has a new VM, read that VM's bootstrap log."
    };
    SCALE_UP_STUCK
        .warning(message)
        .since(Some(since))
        .remedy(remedy)
}

/// A controller finds a machine's Node by the provider ID. A Node with a missing or wrong ID is never found.
fn nodes_without_machine(group: &Group) -> Option<String> {
    let names = group.node_names(|member| member.machine.is_none());
    (!names.is_empty()).then(|| {
        format!(
            "Nodes whose provider ID matches no machine: {}",
            some_names(names)
        )
    })
}

fn at_max(
    Report { status, .. }: &Report,
    refusal: Option<&ClusterEvent>,
    now: Time,
) -> Option<Finding> {
    let max = status.max?;
    let has_fixed_size = status.min >= Some(max);
    if status.desired < Some(max) || has_fixed_size {
        return None;
    }
    let message = format!("The group is at its maximum size of {max}, so it cannot grow");
    Some(match refusal {
        Some(refusal) => AT_MAX
            .warning(message)
            .quoted_details([refusal.dated_quote(now)]),
        None => AT_MAX.info(message),
    })
}

fn at_limit(group: &Group, refusal: Option<&ClusterEvent>, now: Time) -> Option<Finding> {
    let limits = group.provisioner?.limits();
    let reached = limits.iter().filter(|limit| limit.is_reached());
    let reached: Vec<String> = reached.map(ToString::to_string).collect();
    let message = if !reached.is_empty() {
        format!(
            "The group has reached its limit ({}), so it cannot grow",
            reached.join(", ")
        )
    } else if refusal.is_some() && !limits.is_empty() {
        // Growth stops as soon as the smallest machine that suits a pod would exceed a limit.
        let all: Vec<String> = limits.iter().map(ToString::to_string).collect();
        format!(
            "One more node would exceed the group's limits ({}), so it cannot grow",
            all.join(", ")
        )
    } else {
        return None;
    };
    Some(match refusal {
        Some(refusal) => AT_MAX
            .warning(message)
            .quoted_details([refusal.dated_quote(now)])
            .remedy("Raise the group's spec.limits if the pending pods should run on this group."),
        None => AT_MAX.info(message),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::model::{EventMeaning, ReachedBy, Reason, Size, Storage};
    use crate::rules::fixtures::event;
    use crate::status::report;

    fn size(desired: u32) -> Option<Size> {
        Some(Size {
            reached_by: ReachedBy::Machines,
            ..fixtures::size(desired)
        })
    }

    #[test]
    fn a_pending_machine_is_stuck_after_its_time_limit_or_with_a_known_cause() {
        for (state, minutes, text, expected) in [
            (MachineState::Running, 90, "waiting", ""),
            (MachineState::Creating, 20, "waiting", "info ScalingUp"),
            (
                MachineState::Creating,
                21,
                "waiting",
                "warning ScaleUpStuck",
            ),
            (
                MachineState::Creating,
                1,
                "quota exceeded",
                "warning ScaleUpStuck",
            ),
        ] {
            let reason = Reason {
                text: text.into(),
                is_failure: false,
                since: None,
            };
            let mut group = fixtures::group(&[]);
            group.size = size(1);
            group.members.push(fixtures::machine(state, minutes));
            group.members[0]
                .machine
                .as_mut()
                .unwrap()
                .reasons
                .push(&reason);
            assert_eq!(
                summary(check(
                    &Snapshot::default(),
                    &report(group, NOW),
                    Demand::default(),
                    NOW
                )),
                expected,
                "{state} for {minutes} minutes"
            );
        }
    }

    #[test]
    fn a_long_scale_up_is_stuck_only_if_no_node_joins() {
        for (scaling_minutes, node, expected) in [
            (15, "age=60", "info ScalingUp"),
            (50, "age=10", "info ScalingUp"),
            (50, "age=25", "warning ScaleUpStuck"),
        ] {
            let since = time::format(fixtures::minutes_ago(scaling_minutes).unwrap());
            let stored = fixtures::status_map(&format!(
                r#"{{"conditions": [{{"type": "Scaling", "status": "True", "lastTransitionTime": "{since}"}}]}}"#
            ));
            let nodes = fixtures::nodes(&[node]);
            let mut group = fixtures::group(&nodes);
            (group.size, group.storage) = (size(2), Storage::ConfigMap(Some(&stored)));
            assert_eq!(
                summary(check(
                    &Snapshot::default(),
                    &report(group, NOW),
                    Demand::default(),
                    NOW
                )),
                expected,
                "{scaling_minutes} {node}"
            );
        }
    }

    #[test]
    fn the_maximum_is_a_warning_only_while_a_pod_is_refused() {
        let refusal = event(
            EventMeaning::ScaleUpRefused,
            "1 max node group size reached",
            1,
        );
        for (min, max, refusal, expected) in [
            (0, 2, Some(&refusal), ""),
            (1, 1, Some(&refusal), ""),
            (0, 1, Some(&refusal), "warning AtMax"),
            (0, 1, None, "info AtMax"),
        ] {
            let nodes = fixtures::nodes(&["ready"]);
            let mut group = fixtures::group(&nodes);
            group.size = Some(Size {
                min: Some(min),
                max: Some(max),
                ..fixtures::size(1)
            });
            assert_eq!(
                summary(at_max(&report(group, NOW), refusal, NOW)),
                expected,
                "{min} {max}"
            );
        }
    }
}
