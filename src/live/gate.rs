//! Decides whether a group has reached the goal of `wait`.

use super::goal::{Goal, WantedVersion};
use crate::failure::{Failure, Operation};
use crate::model::{
    ConditionStatus, ConditionType, Finding, Gap, Group, MachineState, Member, MemberNode,
    RolloutProgress, Severity, SpecProgress, StatusField,
};
use crate::rules;
use crate::rules::MAX_BACKOFF;
use crate::status::Report;
use crate::time::{Time, is_overdue};

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Holds,
    /// The goal is not met yet. `done` and `of` are the numbers for the progress bar.
    NotYet {
        done: i64,
        of: i64,
        reason: String,
    },
    Unknown(Gap),
    /// The group's state cannot be determined, and a later reading will not change that.
    Unknowable(String),
}

/// `findings` must have every finding that `explain` reports for the group.
pub fn judge(
    Report { group, status }: &Report,
    findings: &[&Finding],
    goal: &Goal,
    now: Time,
) -> Verdict {
    let mut needs = vec![StatusField::Nodes, StatusField::Desired];
    if goal.needs_updates() {
        needs.push(StatusField::UpToDate);
    }
    if *goal == Goal::Settled {
        needs.extend([StatusField::Instances, StatusField::Failures]);
    }
    if let Some(missing) = group
        .missing_inputs
        .iter()
        .find(|missing| missing.fields.iter().any(|field| needs.contains(field)))
    {
        return Verdict::Unknown(missing.gap.clone());
    }
    let nodes = i64::from(group.node_count());
    if goal.needs_updates() && status.up_to_date.is_none() {
        let hint = group
            .up_to_date_hint
            .as_deref()
            .unwrap_or("the input does not show which nodes are up to date");
        return Verdict::Unknowable(format!(
            "{hint}; to wait for an upgrade, use --for version=VERSION"
        ));
    }
    // The number of nodes that have reached the goal, and the words for that.
    let (updated, description) = match goal {
        Goal::Ready => (nodes, String::new()),
        Goal::UpToDate | Goal::Settled => (status.up_to_date.unwrap_or(0), "are up to date".into()),
        Goal::Version(version) => match count_at_version(group, version) {
            Some(count) => (count, format!("have kubelet {version}")),
            None => {
                return Verdict::Unknowable(
                    "the input does not show the versions of the group's kubelets".into(),
                );
            }
        },
    };
    let usable = ready_and_schedulable(group);
    let wanted = if group.grows_on_demand() {
        group
            .members
            .iter()
            .filter(|member| !member.is_leaving())
            .count() as i64
    } else if group.expects_nodes() {
        status
            .desired
            .unwrap_or(nodes.max(group.required.nodes.into()))
    } else {
        0
    };
    let readiness = format!("{usable} of {wanted} nodes are Ready and schedulable");
    // In a rollout, the Ready nodes go down and up again, so the progress is that of the update.
    if updated < nodes {
        let mut reason = format!("{updated} of {nodes} nodes {description}");
        if usable < wanted {
            reason += &format!(", and {readiness}");
        }
        return Verdict::NotYet {
            done: updated,
            of: nodes,
            reason,
        };
    }
    if usable < wanted {
        return Verdict::NotYet {
            done: usable,
            of: wanted,
            reason: readiness,
        };
    }
    let not_yet = |reason: &str| Verdict::NotYet {
        done: nodes,
        of: nodes,
        reason: reason.into(),
    };
    if let Some(reason) = why_counts_mislead(group, status.desired, findings, now) {
        return not_yet(reason);
    }
    if goal.needs_updates() {
        if group.rollout != RolloutProgress::None {
            return not_yet("the group's controller still has machines to replace");
        }
        if status
            .handshake
            .as_ref()
            .is_some_and(|handshake| handshake.synced != Some(ConditionStatus::True))
        {
            return not_yet(UNOBSERVED);
        }
    }
    if *goal == Goal::Settled {
        if findings
            .iter()
            .any(|finding| *finding.rule == rules::GROUP_ERROR)
        {
            return not_yet("the group has an error");
        }
        for (condition, reason) in [
            (ConditionType::Scaling, "the group is scaling"),
            (ConditionType::Updating, "the group is updating"),
            (ConditionType::Error, "the group has an error"),
        ] {
            if status.holds(&condition) == Some(true) {
                return not_yet(reason);
            }
        }
    }
    Verdict::Holds
}

/// Returns None if the input does not name the group's Nodes.
fn count_at_version(group: &Group, version: &WantedVersion) -> Option<i64> {
    let nodes = group.members.iter().filter_map(|member| member.node);
    let versions: Vec<&str> = nodes.map(MemberNode::kubelet_version).collect();
    let is_hidden = group
        .counted_nodes()
        .is_some_and(|counted| counted.total > 0);
    (!is_hidden).then(|| versions.iter().filter(|own| version.matches(own)).count() as i64)
}

const UNOBSERVED: &str = "the group's controller has not observed the spec";

/// Returns why the goal is not met even though the group has as many nodes as its controller wants.
fn why_counts_mislead(
    group: &Group,
    desired: Option<i64>,
    findings: &[&Finding],
    now: Time,
) -> Option<&'static str> {
    if group.spec == SpecProgress::BeingDeleted {
        return Some("the group is being deleted");
    }
    if group.spec == SpecProgress::NotObserved {
        return Some(UNOBSERVED);
    }
    if !group.stored().error.trim().is_empty() {
        return Some("the group's controller has rejected the spec");
    }
    let is_empty = group.expects_nodes() && group.node_count() == 0;
    // After a failed scale-up, cluster-autoscaler lowers its target to the current number of nodes, so the counts
    // match.
    let shows_backoff = |finding: &&Finding| {
        let is_blocked = *finding.rule == rules::SCALE_UP_BLOCKED
            && (finding.severity == Severity::Error
                || finding.severity == Severity::Warning && is_empty);
        finding.shows_backoff || is_blocked
    };
    let has_failed_lately = |failure: &Failure| {
        failure.operation == Operation::Create && !is_overdue(failure.time, MAX_BACKOFF, now)
    };
    if findings.iter().any(shows_backoff)
        || is_empty && group.failures.iter().any(has_failed_lately)
    {
        return Some("a scale-up has failed");
    }
    if group.grows_on_demand() {
        let is_waited_for = findings
            .iter()
            .any(|finding| *finding.rule == rules::PODS_PENDING);
        return is_waited_for.then_some("pods are waiting for a node of the group");
    }
    let is_scaled_to_zero =
        !group.required.forbids_empty && (desired == Some(0) || group.size.is_none());
    (is_empty && !is_scaled_to_zero).then_some("the group has no nodes, and is not scaled to zero")
}

/// Leaving nodes do not count. A node whose machine is being deleted is cordoned, even if we cannot see the cordon.
fn ready_and_schedulable(group: &Group) -> i64 {
    if let Some(counted) = group.counted_nodes() {
        return counted.ready.unwrap_or(0).into();
    }
    // A controller that keeps the group's status itself also knows when a Ready node is fit for pods.
    let is_starting = |member: &Member| {
        let state = member.machine.as_ref().map(|machine| machine.state);
        group.is_read_only() && state == Some(MachineState::Creating)
    };
    let ready = group
        .members
        .iter()
        .filter(|member| member.is_ready() && !is_starting(member));
    ready
        .filter(|member| !member.is_cordoned() && !member.is_leaving())
        .count() as i64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW};
    use crate::status::report;

    #[test]
    fn counts_that_match_do_not_pass_every_group() {
        let backoff = |group: &mut Group| group.findings.push(rules::SCALE_UP_BLOCKED.error(""));
        type Change = fn(&mut Group);
        let situations: [(&[&str], Change, bool); 10] = [
            (
                &[],
                |group| {
                    group.failures.push(Failure::new(
                        "m",
                        Operation::Create,
                        "",
                        fixtures::minutes_ago(5),
                    ))
                },
                false,
            ),
            (
                &[],
                |group| {
                    group.failures.push(Failure::new(
                        "m",
                        Operation::Create,
                        "",
                        fixtures::minutes_ago(50),
                    ))
                },
                true,
            ),
            (
                &["ready"],
                |group| {
                    group.findings.push(Finding {
                        shows_backoff: true,
                        ..rules::PODS_PENDING.warning("")
                    })
                },
                false,
            ),
            (&[], |_| {}, true),
            (&[], |group| group.required.forbids_empty = true, false),
            (&[], backoff, false),
            (&["ready"], backoff, false),
            (
                &["ready"],
                |group| group.spec = SpecProgress::BeingDeleted,
                false,
            ),
            (
                &["ready"],
                |group| group.spec = SpecProgress::NotObserved,
                false,
            ),
            (&["tainted"], |_| {}, false),
        ];
        for (number, (nodes, change, is_ready)) in situations.into_iter().enumerate() {
            let nodes = fixtures::nodes(nodes);
            let mut group = fixtures::group(&nodes);
            group.size = Some(fixtures::size(nodes.len() as u32));
            change(&mut group);
            let report = report(group, NOW);
            assert_eq!(
                judge(
                    &report,
                    &Vec::from_iter(&report.group.findings),
                    &Goal::Ready,
                    NOW
                ) == Verdict::Holds,
                is_ready,
                "{number}"
            );
        }
    }

    #[test]
    fn a_group_with_an_error_is_not_settled() {
        let nodes = fixtures::nodes(&["ready"]);
        let mut group = fixtures::group(&nodes);
        group.size = Some(fixtures::size(1));
        group.members[0].up_to_date = Some(true);
        let report = report(group, NOW);
        let error = rules::GROUP_ERROR.error("");
        assert!(judge(&report, &[], &Goal::Settled, NOW) == Verdict::Holds);
        assert!(judge(&report, &[&error], &Goal::Settled, NOW) != Verdict::Holds);
    }

    #[test]
    fn the_first_goal_that_is_not_reached() {
        for (nodes, desired, up_to_date, expected) in [
            (&["ready", "ready"][..], Some(2), Some(true), None),
            (&["ready", "new"], Some(2), Some(true), Some(Goal::Ready)),
            (
                &["ready", "cordoned"],
                Some(2),
                Some(true),
                Some(Goal::Ready),
            ),
            (&["ready", "down"], None, Some(true), Some(Goal::Ready)),
            (
                &["ready", "ready"],
                Some(2),
                Some(false),
                Some(Goal::UpToDate),
            ),
            (&["ready", "ready"], Some(2), None, Some(Goal::UpToDate)),
            (
                &["ready", "ready"],
                Some(1),
                Some(true),
                Some(Goal::Settled),
            ),
        ] {
            let built = fixtures::nodes(nodes);
            let mut group = fixtures::group(&built);
            group.size = desired.map(fixtures::size);
            group.members[1].up_to_date = up_to_date;
            let report = report(group, NOW);
            let first = [Goal::Ready, Goal::UpToDate, Goal::Settled]
                .into_iter()
                .find(|goal| judge(&report, &[], goal, NOW) != Verdict::Holds);
            assert_eq!(first, expected, "{nodes:?} {desired:?} {up_to_date:?}");
        }
    }
}
