//! Why won't this node go?

use super::events::events_about;
use super::scaling::{describe, in_state};
use crate::apis::kubernetes::BUDGET;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::apis::kubernetes::POD;
use crate::model::Command;
use crate::model::Rank;
use crate::model::Rule;
use crate::model::Severity;
use crate::model::TimeLimits;
use crate::model::Waiting;
use crate::model::{
    DeletionStage, DisruptionBudget, Finding, Group, MachineRow, MachineState, Member, Pod,
    Snapshot, StatusField,
};
use crate::model::{EventMeaning, MarkMeaning, Sign};
use crate::model::{MemberNode, UpdatePhase};
use crate::text::counted;
use crate::time::{Time, is_overdue, lasting};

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

pub static DELETING: Rule = Rule {
    code: "Deleting",
    rank: Rank::Progress,
    meaning: "Machines or Nodes of the group are being removed.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "Wait for the removal to finish.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[],
};

pub static DELETION_STUCK: Rule = Rule {
    code: "DeletionStuck",
    rank: Rank::Delay,
    meaning: "A machine or a Node has been deleting for too long.",
    severities: &[(
        Severity::Warning,
        "The deletion has taken longer than the time limit.",
    )],
    remedy: "Look for a pod that is not evicted. A PodDisruptionBudget is the usual reason. Forcing the \
        deletion skips the drain.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[(
        TimeLimits::DEFAULT.deletion,
        "for a drain and the deletion after it, unless the source or the group's spec allows longer",
    )],
};

pub fn findings(snapshot: &Snapshot, group: &Group, now: Time) -> Vec<Finding> {
    let mut findings = Vec::from_iter(leaving(snapshot, group, now));
    if group.knows(StatusField::Nodes) && group.undrained_deletion.is_none() {
        findings.extend(
            group
                .members_with_nodes()
                .filter_map(|member| blocked_drain(snapshot, group, member, now)),
        );
    }
    findings
}

fn list_pods(member: &Member) -> Option<Command> {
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
    // Karpenter taints a Node, and does not cordon it.
    let is_draining = member.update.phase == UpdatePhase::Draining
        || member.is_leaving()
        || node.cordoned && node.cordon_owner().is_some();
    if !(is_draining
        || node.cordoned && (member.update.is_active() || member.update.is_drained_by_person))
    {
        return None;
    }
    let event = events_about(snapshot, "Node", &node.name)
        .into_iter()
        .find(|event| event.meaning == EventMeaning::DrainFailed);
    let deleting_since = member
        .machine
        .as_ref()
        .filter(|instance| instance.state == MachineState::Deleting)
        .and_then(|instance| instance.since);
    let since = deleting_since
        .or(node.deleting_since)
        .or(node.cordoned_since())
        .or(node.to_be_deleted_since())
        .or(event.and_then(|event| event.first_time));

    let mut details = Vec::new();
    let (mut first_budget, mut first_opted_out) = (None, None);
    for pod in snapshot.with_prefix::<Pod>(&Pod::key_prefix(&node.name)) {
        let mut budgets = snapshot.with_prefix::<DisruptionBudget>(&format!("{}/", pod.namespace));
        if let Some(budget) = budgets
            .find(|budget| budget.holds(pod))
            .filter(|_| !pod.is_terminating)
        {
            details.push(format!(
                "pod {}/{}: PodDisruptionBudget {} allows no disruption",
                pod.namespace, pod.name, budget.name
            ));
            first_budget.get_or_insert(budget);
        } else if pod.opts_out_of_disruption
            && !pod.is_terminating
            && (node.has_mark(MarkMeaning::Disruption) || node.deleting_since.is_some())
        {
            details.push(format!(
                "pod {}/{} has the annotation {}",
                pod.namespace,
                pod.name,
                Pod::DO_NOT_DISRUPT
            ));
            first_opted_out.get_or_insert(pod);
        } else if event.is_some() && pod.is_terminating {
            details.push(format!(
                "pod {}/{} is still terminating",
                pod.namespace, pod.name
            ));
        }
    }
    // A budget is at zero for a moment in every drain, while an evicted pod starts elsewhere.
    let is_brief = since.is_some_and(|since| now - since < group.time_limits.deletion / 2);
    if event.is_none() && (!is_draining || first_budget.is_none() && first_opted_out.is_none()) {
        return None;
    }
    details.extend(event.map(|event| event.quote()));
    let name = &node.name;
    let finding = if event.is_none() && (is_brief || since.is_none()) {
        DRAIN_BLOCKED.info(format!(
            "the drain of {name} waits for a pod that may not be evicted yet"
        ))
    } else {
        DRAIN_BLOCKED.warning(format!(
            "the drain of {name} has been blocked{}",
            lasting(since, now)
        ))
    };
    let finding = finding.details(details).since(since);
    Some(match (first_budget, first_opted_out) {
        (Some(budget), _) => finding
            .remedy(
                "Give the workload another healthy replica, or have its owner relax the budget.",
            )
            .command(Command::describe("pdb", &budget.namespace, &budget.name)),
        (None, Some(pod)) => finding
            .remedy("Karpenter waits until that pod ends. Ask its owner before you remove the annotation.")
            .command(Command::describe("pod", &pod.namespace, &pod.name)),
        (None, None) => finding
            .remedy("Find the pod that will not leave; a PodDisruptionBudget is the usual reason.")
            .command(list_pods(member)),
    })
}

fn leaving(snapshot: &Snapshot, group: &Group, now: Time) -> Option<Finding> {
    let deleting = in_state(group, MachineState::Deleting);
    let mut details: Vec<String> = deleting
        .iter()
        .flat_map(|&instance| describe(snapshot, instance, "deleting", now))
        .collect();
    let mut overdue_node = None;
    if group.knows(StatusField::Nodes) {
        for node in group.nodes() {
            for mark in &node.marks {
                if let (MarkMeaning::Removal | MarkMeaning::Disruption, Sign::Taint(taint)) =
                    (mark.meaning, &mark.sign)
                {
                    details.push(format!("{}: has the taint {taint}", node.name));
                }
            }
        }
        for member in &group.members {
            let Some(node) = member
                .local_node()
                .filter(|node| node.deleting_since.is_some())
            else {
                continue;
            };
            details.push(format!(
                "{}: its Node is terminating{}",
                node.name,
                lasting(node.deleting_since, now)
            ));
            if is_overdue(node.deleting_since, group.time_limits.deletion, now) {
                overdue_node.get_or_insert((member, node));
            }
        }
    }
    let limit = counted(group.time_limits.deletion.num_minutes() as usize, "minute");
    if let Some(&instance) = deleting
        .iter()
        .find(|instance| is_overdue(instance.since, group.time_limits.deletion, now))
    {
        return Some(
            stuck_machine(group, instance, &limit)
                .details(details)
                .since(instance.since),
        );
    }
    if let Some((member, node)) = overdue_node {
        let finding =
            DELETION_STUCK.warning(format!("a Node has been terminating for over {limit}"));
        return Some(
            finding
                .details(details)
                .since(node.deleting_since)
                .remedy("Its controller drains it first. Find the pod that will not leave, or read that controller's log. Forcing the deletion skips the drain.")
                .command(list_pods(member)),
        );
    }
    DELETING
        .info("machines are on their way out")
        .details(details)
        .if_any()
}

fn stuck_machine(group: &Group, instance: MachineRow, limit: &str) -> Finding {
    let stuck = |waits_for: &str| {
        DELETION_STUCK.warning(format!("a deletion has taken over {limit}{waits_for}"))
    };
    if let Some(advice) = &group.undrained_deletion {
        return stuck("")
            .remedy(advice.remedy)
            .command(advice.command.clone());
    }
    match instance.deletion_stage {
        Some(DeletionStage::Hook) => {
            stuck(", and waits for a hook").remedy("Find the controller that owns the Machine's hook annotation, and why it has not finished.")
        }
        Some(DeletionStage::Volumes) => stuck(", and waits for volumes to detach")
            .remedy("Read the CSI driver's log. Detaching by force can corrupt a volume.")
            .command(match instance.member.node { Some(MemberNode::Remote(node)) => node.describe_command.clone(),
                _ => Command::kubectl(&["get", "volumeattachments"]),
            }),
        Some(DeletionStage::Provider) => {
            let remedy = "The drain is over. Look the machine up in the cloud, and read its provider's log.";
            stuck(", and waits for the cloud").remedy(remedy).command(instance.command.clone())
        }
        Some(DeletionStage::Drain) | None => {
            DELETION_STUCK.warning(format!("a deletion has outlasted the {limit} that a drain may take"))
                .remedy("Look for a pod that will not leave; a PodDisruptionBudget is the usual reason. Forcing the deletion skips the drain.")
                .command(list_pods(instance.member))
        }
    }
}
