//! Why the drain of a node does not finish.

use super::events::events_about;
use crate::apis::kubernetes::{BUDGET, CLUSTER_EVENT, POD};
use crate::model::{
    ClusterEvent, Command, DisruptionBudget, EventMeaning, Finding, Group, MarkMeaning, Member,
    Node, Pod, Rank, Rule, Severity, Snapshot, StatusField, TimeLimits, UpdatePhase, Waiting,
};
use crate::time::{Time, lasting};

pub static DRAIN_BLOCKED: Rule = Rule {
    code: "DrainBlocked",
    rank: Rank::Obstacle,
    meaning: "A pod cannot be evicted from a node that is being drained.",
    severities: &[
        (
            Severity::Warning,
            "An Event reports that the drain failed, or a PodDisruptionBudget or the annotation \
            `karpenter.sh/do-not-disrupt` has blocked it for half of the time limit.",
        ),
        (
            Severity::Info,
            "The drain has been blocked for less than that. A budget is used up for a moment in every \
            drain.",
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
    Budget(&'a Pod, &'a DisruptionBudget),
    OptedOut(&'a Pod),
}

pub fn check(snapshot: &Snapshot, group: &Group, now: Time) -> Vec<Finding> {
    if !group.knows(StatusField::Nodes) || group.undrained_deletion.is_some() {
        return Vec::new();
    }
    group
        .members
        .iter()
        .filter_map(|member| blocked_drain(snapshot, group, member, now))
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

fn blocked_drain(
    snapshot: &Snapshot,
    group: &Group,
    member: &Member,
    now: Time,
) -> Option<Finding> {
    let node = member.local_node()?;
    // A node may be draining without a cordon. Karpenter, for example, only taints it.
    let is_draining = member.update.phase == UpdatePhase::Draining
        || member.is_leaving()
        || node.is_cordoned_by_controller();
    let may_have_been_drained =
        node.cordoned && (member.update.is_active() || member.update.is_drained_by_person);
    if !is_draining && !may_have_been_drained {
        return None;
    }
    let mut events = events_about(snapshot, "Node", &node.name).into_iter();
    let failure = events.find(|event| event.meaning == EventMeaning::DrainFailed);
    let blockers = blockers(snapshot, node);
    if failure.is_none() && (!is_draining || blockers.is_empty()) {
        return None;
    }

    let since = drain_start(member, node, failure);
    let has_lasted = since.is_some_and(|since| now - since >= group.time_limits.deletion / 2);
    let finding = if failure.is_some() || has_lasted {
        DRAIN_BLOCKED.warning(format!(
            "The drain of node {} has been blocked{}",
            node.name,
            lasting(since, now)
        ))
    } else {
        DRAIN_BLOCKED.info(format!(
            "The drain of node {} is waiting for a pod that cannot be evicted yet",
            node.name
        ))
    };
    let mut details: Vec<String> = blockers.iter().map(Blocker::describe).collect();
    if let Some(failure) = failure {
        for pod in pods_on(snapshot, node).filter(|pod| pod.is_terminating) {
            details.push(format!(
                "Pod {}/{} is still terminating",
                pod.namespace, pod.name
            ));
        }
        details.push(failure.quote());
    }
    let finding = finding.details(details).since(since);
    Some(match blockers.iter().min_by_key(|blocker| matches!(blocker, Blocker::OptedOut(_))) {
        Some(Blocker::Budget(_, budget)) => finding
            .remedy("Give the workload another healthy replica, or ask its owner to relax the PodDisruptionBudget.")
            .command(Command::describe("pdb", &budget.namespace, &budget.name)),
        Some(Blocker::OptedOut(pod)) => finding
            .remedy("Karpenter waits until that pod ends. Ask the pod's owner before you remove the annotation.")
            .command(Command::describe("pod", &pod.namespace, &pod.name)),
        None => finding.command(list_pods(member)),
    })
}

fn drain_start(member: &Member, node: &Node, failure: Option<&ClusterEvent>) -> Option<Time> {
    let deleting_machine = member
        .machine
        .as_ref()
        .filter(|_| member.is_machine_deleting());
    deleting_machine
        .and_then(|machine| machine.since)
        .or(node.deleting_since)
        .or(node.cordoned_since())
        .or(node.marked_since)
        .or(failure.and_then(|event| event.first_time))
}

fn pods_on<'a>(snapshot: &'a Snapshot, node: &Node) -> impl Iterator<Item = &'a Pod> + use<'a> {
    snapshot.with_prefix::<Pod>(&Pod::key_prefix(&node.name))
}

fn blockers<'a>(snapshot: &'a Snapshot, node: &Node) -> Vec<Blocker<'a>> {
    let honours_opt_out = node.has_mark(MarkMeaning::Disruption) || node.deleting_since.is_some();
    let mut blockers = Vec::new();
    for pod in pods_on(snapshot, node).filter(|pod| !pod.is_terminating) {
        let mut budgets = snapshot.with_prefix::<DisruptionBudget>(&format!("{}/", pod.namespace));
        if let Some(budget) = budgets.find(|budget| budget.holds(pod)) {
            blockers.push(Blocker::Budget(pod, budget));
        } else if pod.opts_out_of_disruption && honours_opt_out {
            blockers.push(Blocker::OptedOut(pod));
        }
    }
    blockers
}

impl Blocker<'_> {
    fn describe(&self) -> String {
        match self {
            Self::Budget(pod, budget) => format!(
                "Pod {}/{}: PodDisruptionBudget {} allows no disruption",
                pod.namespace, pod.name, budget.name
            ),
            Self::OptedOut(pod) => format!(
                "Pod {}/{} has the annotation {}",
                pod.namespace,
                pod.name,
                Pod::DO_NOT_DISRUPT
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::rules::fixtures::{add_budget, add_event, add_pod, pod};

    #[test]
    fn what_blocks_a_drain() {
        type Evidence = fn(&mut Snapshot);
        let used_up: Evidence = |snapshot| {
            add_pod(snapshot, "n0", pod());
            add_budget(snapshot, 0);
        };
        let not_used_up: Evidence = |snapshot| {
            add_pod(snapshot, "n0", pod());
            add_budget(snapshot, 1);
        };
        let opted_out: Evidence = |snapshot| {
            add_pod(
                snapshot,
                "n0",
                Pod {
                    opts_out_of_disruption: true,
                    ..pod()
                },
            )
        };
        let failed: Evidence = |snapshot| {
            add_event(
                snapshot,
                ("Node", "n0"),
                EventMeaning::DrainFailed,
                "timed out",
                1,
            )
        };
        const BUDGET: &str = "kubectl describe pdb -n shop all";
        for (node, evidence, expected, expected_command) in [
            ("ready", used_up, "", ""),
            ("cordoned=30", used_up, "", ""),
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
            (
                "tainted=1",
                failed,
                "warning DrainBlocked",
                "kubectl get pods -A --field-selector spec.nodeName=n0",
            ),
            ("ready", failed, "", ""),
        ] {
            let mut snapshot = Snapshot::default();
            evidence(&mut snapshot);
            let nodes = fixtures::nodes(&[node]);
            let findings = check(&snapshot, &fixtures::group(&nodes), NOW);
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
