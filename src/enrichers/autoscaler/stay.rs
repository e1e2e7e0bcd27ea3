//! Why cluster-autoscaler keeps one node. It writes that only to its log, so we apply its rules with their default settings.

use super::scale_down::LOW_USE;
use crate::drain::{Judge, Subject};
use crate::model::{Autoscaler, EventMeaning, Node, Pod};
use crate::rules::events::events_about;
use crate::scheduling::{Fate, Usage};

pub const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

pub fn reasons<'a>(judge: &Judge<'a>, (position, member): Subject<'a>) -> Vec<String> {
    let (hosts, report) = (&judge.hosts, &judge.hosts.reports[position]);
    if report.group.autoscaler != Some(Autoscaler::ClusterAutoscaler) {
        return Vec::new();
    }
    let mut reasons = Vec::new();
    let size = report.status.desired.or(report.status.nodes);
    if let Some(min) = report
        .status
        .min
        .filter(|&min| size.is_some_and(|size| size <= min))
    {
        reasons.push(format!(
            "cluster-autoscaler does not make the group smaller than its minimum of {min}."
        ));
    }
    let Some(node) = member.local_node() else {
        return reasons;
    };
    if node.annotations.get(SCALE_DOWN_DISABLED) == Some("true") {
        reasons.push(format!(
            "The Node has the annotation {SCALE_DOWN_DISABLED}."
        ));
    }
    reasons.extend(high_use(judge, node));
    for pod in Pod::to_evict_from(hosts.snapshot, &node.name).filter(|pod| !pod.is_terminating()) {
        reasons.extend(
            obstacle(judge, pod)
                .map(|why| format!("cluster-autoscaler cannot evict a pod. {why}.")),
        );
    }
    let mut events = events_about(hosts.snapshot, "Node", &node.name).into_iter();
    let failure = events.find(|event| {
        event.meaning == EventMeaning::DrainFailed && event.reason == "ScaleDownFailed"
    });
    reasons.extend(
        failure.map(|event| format!("cluster-autoscaler wrote {}", event.dated_quote(hosts.now))),
    );
    if !hosts.listing.has_pods_of(&node.name) || hosts.listing.lack_of_budgets().is_some() {
        reasons.push("The input lacks the node's Pods or the budgets, so cluster-autoscaler may have reasons that are not shown.".into());
        return reasons;
    }
    reasons.extend(pod_without_place(judge, node));
    if reasons.is_empty() {
        reasons.push("We have found nothing that keeps the node. By default, cluster-autoscaler removes it once it has been unneeded for 10 minutes, but not within 10 minutes after a scale-up.".into());
    }
    reasons
}

fn high_use(judge: &Judge, node: &Node) -> Option<String> {
    let (cpu, memory) = Usage::of_hosts([judge.hosts.named(&node.name)?])?;
    let mut usages = [("CPU", cpu), ("memory", memory)].into_iter();
    let (resource, usage) =
        usages.find(|(_, usage)| usage.requested >= usage.allocatable * LOW_USE)?;
    Some(format!(
        "The node's {resource} is in use: {}. By default, cluster-autoscaler removes only a node that is below {:.0}%.",
        usage.text,
        LOW_USE * 100.0
    ))
}

/// The annotation `safe-to-evict: "true"` overrides every obstacle but a budget.
fn obstacle<'a>(judge: &Judge<'a>, pod: &'a Pod) -> Option<String> {
    if let Some(refusal) = judge.budgets.refusal(pod) {
        return Some(refusal.describe(pod));
    }
    let predicate = match pod.is_safe_to_evict {
        Some(true) => return None,
        Some(false) => return Some(pod.describe_unsafe_to_evict()),
        None if pod.is_unmanaged => "has no controller",
        None if pod.local_data.holds_autoscaler_back => {
            "has local storage, which keeps its node unless --skip-nodes-with-local-storage is false"
        }
        None if &*pod.namespace == "kube-system" && judge.budgets.selecting(pod).is_empty() => {
            "is a system pod without a PodDisruptionBudget, which may keep its node unless --skip-nodes-with-system-pods is false"
        }
        None => return None,
    };
    Some(format!("Pod {} {predicate}", pod.full_name()))
}

/// cluster-autoscaler neither adds a node nor preempts a pod in order to remove a node.
fn pod_without_place(judge: &Judge, node: &Node) -> Option<String> {
    let drained = [judge.hosts.position_of(&node.name)?].into();
    let relocation = judge.hosts.relocate(&drained);
    let mut fates = relocation.fates.iter();
    let (demand, fate) = fates.find(|(_, fate)| !matches!(fate, Fate::Moves))?;
    let outlook = match fate {
        Fate::Unknown(_) => {
            "may or may not find room on the other nodes, which the input does not show"
        }
        Fate::Crowded if relocation.shortfall.is_none() => "may find no room on the other nodes",
        _ => "finds no room on the other nodes",
    };
    Some(format!(
        "Pod {} {outlook}. cluster-autoscaler removes a node only if all its pods fit elsewhere.",
        demand.pod.full_name()
    ))
}
