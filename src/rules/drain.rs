//! Why the drain of a node does not finish.

use super::events::events_about;
use super::eviction::{Budgets, Refusal};
use super::out_of_service::deleting_since;
use crate::apis::kubernetes::{BUDGET, CLUSTER_EVENT, POD};
use crate::model::{
    ClusterEvent, Command, EventMeaning, Finding, Group, MarkMeaning, Member, Node, Pod, Rank,
    Rule, Severity, Snapshot, StatusField, TimeLimits, UpdatePhase, Waiting,
};
use crate::time::{Time, lasting};

pub static DRAIN_BLOCKED: Rule = Rule {
    code: "DrainBlocked",
    rank: Rank::Obstacle,
    meaning: "A pod cannot be evicted from a node that is being drained.",
    severities: &[
        (
            Severity::Warning,
            "An Event reports that the drain has failed, or a pod has blocked it for half of the time limit, or a \
            budget will never allow it, as with `maxUnavailable: 0` or two budgets on one pod.",
        ),
        (
            Severity::Info,
            "The drain has been blocked for less than that, because a budget is used up for a moment in every \
            drain. Or the node is cordoned, but it has other pods too, so nobody may be draining it.",
        ),
    ],
    remedy: "Find the pod that is not evicted. A PodDisruptionBudget is the usual reason.",
    needs: &[&CLUSTER_EVENT, &POD, &BUDGET],
    waiting: Waiting::MayClear,
    time_limits: &[(
        TimeLimits::DEFAULT.deletion,
        "for a drain and the deletion after it, unless the source or the group's spec allows longer",
    )],
};

/// A reason why a pod is still on a node that is being drained.
enum Blocker<'a> {
    Refused(&'a Pod, Refusal<'a>),
    OptedOut(&'a Pod),
}

pub fn check<'a>(
    snapshot: &'a Snapshot,
    budgets: &Budgets<'a>,
    group: &Group,
    now: Time,
) -> Vec<Finding> {
    if !group.knows(StatusField::Nodes) || group.undrained_deletion.is_some() {
        return Vec::new();
    }
    group
        .members
        .iter()
        .filter_map(|member| blocked_drain(snapshot, budgets, group, member, now))
        .collect()
}

/// Returns a command that lists the pods on the member's Node. For a Node in another cluster it describes the machine.
pub fn list_pods(member: &Member) -> Option<Command> {
    let Some(node) = member.local_node() else {
        return member.describe_command();
    };
    Some(Command::kubectl(&[
        "get",
        "pods",
        "-A",
        "--field-selector",
        &format!("spec.nodeName={}", node.name),
    ]))
}

/// Whether a controller is known to be draining the member's Node. Karpenter, for example, only taints it.
pub fn is_draining(member: &Member) -> bool {
    member.update.phase == UpdatePhase::Draining
        || member.is_leaving()
        || member
            .local_node()
            .is_some_and(Node::is_cordoned_by_controller)
}

/// Whether `kubectl drain` or a managed upgrade may be draining the member's Node. Both leave only a cordon. An update
/// that is past its own drain does not count.
pub fn may_be_draining(member: &Member) -> bool {
    member.is_cordoned() && !member.update.is_active()
}

fn blocked_drain<'a>(
    snapshot: &'a Snapshot,
    budgets: &Budgets<'a>,
    group: &Group,
    member: &Member,
    now: Time,
) -> Option<Finding> {
    let node = member.local_node()?;
    if !is_draining(member) && !may_be_draining(member) {
        return None;
    }
    let started = deleting_since(member).or(node.leaving_since());
    let failure = last_failure(snapshot, node, started);
    let pods: Vec<&Pod> = Pod::to_evict_from(snapshot, &node.name).collect();
    let blockers = blockers(budgets, node, &pods, now);
    if failure.is_none() && blockers.is_empty() {
        return None;
    }

    let mut since = started.or(failure.and_then(|event| event.first_time));
    // A drain that evicts one replica after another uses the budget up again each time, and is not blocked.
    if since.is_some() {
        since = since.max(blockers.iter().map(Blocker::since).min().flatten());
    }
    // Without a blocker, the pods may just be slow to terminate.
    let limit = group.time_limits.deletion / if blockers.is_empty() { 1 } else { 2 };
    let is_stuck = since.is_some_and(|since| now - since >= limit)
        || failure.is_some_and(|event| event.meaning == EventMeaning::DrainFailed)
        || blockers.iter().any(Blocker::is_permanent);
    // A drain evicts every pod that it can, so a node that is only cordoned has other pods left too.
    let is_certain = is_draining(member)
        || failure.is_some()
        || pods.iter().filter(|pod| !pod.is_terminating()).count() == blockers.len();
    let name = &node.name;
    let mut finding = if !is_certain {
        DRAIN_BLOCKED.info(format!(
            "Node {name} is cordoned, and has a pod that a drain could not evict"
        ))
    } else if is_stuck {
        DRAIN_BLOCKED.warning(format!(
            "The drain of node {name} has been blocked{}",
            lasting(since, now)
        ))
    } else {
        DRAIN_BLOCKED.info(format!(
            "The drain of node {name} is waiting for a pod that cannot be evicted yet"
        ))
    };
    finding
        .details
        .extend(blockers.iter().map(Blocker::describe));
    if let Some(failure) = failure {
        for pod in pods.iter().filter(|pod| pod.is_terminating()) {
            finding
                .details
                .push(format!("Pod {} is still terminating", pod.full_name()));
        }
        finding.details.push(failure.quote());
    }
    let finding = finding.quoting_first_detail().due_to([node]).since(since);
    Some(match blockers.first() {
        Some(Blocker::Refused(pod, refusal)) => finding
            .remedy(refusal.remedy(pod))
            .command(refusal.describe_command()),
        Some(Blocker::OptedOut(pod)) => {
            let remedy = "Karpenter waits until that pod ends. Ask the pod's owner before you remove the annotation.";
            finding.remedy(remedy).command(pod.describe_command())
        }
        None => finding.command(list_pods(member)),
    })
}

/// Returns the newest Event about a failure or a wait in the current drain, unless the drain has succeeded since.
fn last_failure<'a>(
    snapshot: &'a Snapshot,
    node: &Node,
    started: Option<Time>,
) -> Option<&'a ClusterEvent> {
    let is_about_drain = |event: &&ClusterEvent| {
        matches!(
            event.meaning,
            EventMeaning::DrainFailed | EventMeaning::DrainWaiting | EventMeaning::DrainSucceeded
        )
    };
    let newest = events_about(snapshot, "Node", &node.name)
        .into_iter()
        .find(is_about_drain)?;
    let is_of_earlier_drain = newest.last_time.is_some() && newest.last_time < started;
    (newest.meaning != EventMeaning::DrainSucceeded && !is_of_earlier_drain).then_some(newest)
}

/// Returns the blockers that will never clear first, and the pods that have opted out last.
fn blockers<'a>(
    budgets: &Budgets<'a>,
    node: &Node,
    pods: &[&'a Pod],
    now: Time,
) -> Vec<Blocker<'a>> {
    let honours_opt_out = node.has_mark(MarkMeaning::Disruption) || node.deleting_since.is_some();
    let mut blockers = Vec::new();
    for &pod in pods.iter().filter(|pod| !pod.is_terminating()) {
        if let Some(refusal) = budgets.refusal(pod) {
            blockers.push(Blocker::Refused(pod, refusal));
        } else if pod.opts_out_of_disruption(now) && honours_opt_out {
            blockers.push(Blocker::OptedOut(pod));
        }
    }
    blockers.sort_by_key(|blocker| {
        (
            !blocker.is_permanent(),
            matches!(blocker, Blocker::OptedOut(_)),
        )
    });
    blockers
}

impl Blocker<'_> {
    fn is_permanent(&self) -> bool {
        matches!(self, Self::Refused(_, refusal) if refusal.is_permanent())
    }

    /// Returns None if the input does not show when the pod began to block a drain.
    fn since(&self) -> Option<Time> {
        match self {
            Self::Refused(_, refusal) if !refusal.is_permanent() => refusal.budget().used_up_since,
            Self::Refused(..) | Self::OptedOut(_) => None,
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Refused(pod, refusal) => refusal.describe(pod),
            Self::OptedOut(pod) => pod.describe_opt_out(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::rules::fixtures::{add_budget, add_event, add_pod, budget, event, pod};

    fn add_node_event(snapshot: &mut Snapshot, meaning: EventMeaning, minutes: i64) {
        add_event(snapshot, "Node", "n0", event(meaning, "", minutes));
    }

    #[test]
    fn what_blocks_a_drain() {
        type Evidence = fn(&mut Snapshot);
        let used_up: Evidence = |snapshot| {
            add_pod(snapshot, "n0", pod());
            add_budget(snapshot, budget("all", 0));
        };
        let just_used_up: Evidence = |snapshot| {
            add_pod(snapshot, "n0", pod());
            let mut budget = budget("all", 0);
            budget.used_up_since = fixtures::minutes_ago(1);
            add_budget(snapshot, budget);
        };
        let not_used_up: Evidence = |snapshot| {
            add_pod(snapshot, "n0", pod());
            add_budget(snapshot, budget("all", 1));
        };
        let opted_out: Evidence = |snapshot| {
            add_pod(
                snapshot,
                "n0",
                Pod {
                    do_not_disrupt_until: Some(Time::MAX_UTC),
                    ..pod()
                },
            )
        };
        let two_budgets: Evidence = |snapshot| {
            add_pod(snapshot, "n0", pod());
            add_budget(snapshot, budget("all", 1));
            add_budget(snapshot, budget("more", 1));
        };
        let with_free_pod: Evidence = |snapshot| {
            add_pod(snapshot, "n0", pod());
            add_pod(
                snapshot,
                "n0",
                Pod {
                    namespace: "other".into(),
                    ..pod()
                },
            );
            add_budget(snapshot, budget("all", 0));
        };
        let failed: Evidence = |snapshot| add_node_event(snapshot, EventMeaning::DrainFailed, 2);
        let waiting: Evidence = |snapshot| add_node_event(snapshot, EventMeaning::DrainWaiting, 2);
        let succeeded: Evidence = |snapshot| {
            add_node_event(snapshot, EventMeaning::DrainFailed, 2);
            add_node_event(snapshot, EventMeaning::DrainSucceeded, 1);
        };
        const BUDGET: &str = "kubectl describe pdb -n shop all";
        const PODS: &str = "kubectl get pods -A --field-selector spec.nodeName=n0";
        for (node, evidence, expected, expected_command) in [
            ("ready", used_up, "", ""),
            ("cordoned=30", used_up, "warning DrainBlocked", BUDGET),
            ("cordoned=30", with_free_pod, "info DrainBlocked", BUDGET),
            ("tainted=1", two_budgets, "warning DrainBlocked", BUDGET),
            ("tainted=20", just_used_up, "info DrainBlocked", BUDGET),
            ("tainted=4", used_up, "info DrainBlocked", BUDGET),
            ("tainted=5", used_up, "warning DrainBlocked", BUDGET),
            ("cordoned=30 kured", used_up, "warning DrainBlocked", BUDGET),
            ("tainted=30", not_used_up, "", ""),
            ("tainted=30", opted_out, "", ""),
            (
                "disrupted terminating=30",
                opted_out,
                "warning DrainBlocked",
                "kubectl describe pod -n shop web",
            ),
            ("tainted=1", failed, "", ""),
            ("tainted=3", failed, "warning DrainBlocked", PODS),
            ("tainted=9", waiting, "info DrainBlocked", PODS),
            ("tainted=10", waiting, "warning DrainBlocked", PODS),
            ("tainted=9", succeeded, "", ""),
            ("ready", failed, "", ""),
        ] {
            let mut snapshot = Snapshot::default();
            evidence(&mut snapshot);
            let nodes = fixtures::nodes(&[node]);
            let findings = check(
                &snapshot,
                &Budgets::of(&snapshot),
                &fixtures::group(&nodes),
                NOW,
            );
            let command = findings
                .iter()
                .find_map(|finding| Some(finding.command.as_ref()?.to_string()));
            assert_eq!(
                (&*summary(findings), &*command.unwrap_or_default()),
                (expected, expected_command),
                "{node}"
            );
        }
    }
}
