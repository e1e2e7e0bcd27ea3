//! Whether each Pod would leave its node, and what would be lost with it.

use std::collections::BTreeMap;

use super::judgement::{Code, Judgement, Remark};
use crate::model::{Autoscaler, DisruptionBudget, Group, Node, Pod};
use crate::rules::eviction::Budgets;
use crate::scheduling::{Hosts, Lack};
use crate::text::{agreeing, counted};
use crate::time::{self, Time};

const ASK_OWNER: &str = "Ask the owner before you remove the annotation. kubectl drain ignores it, but the group's autoscaler does not.";

/// `nodes` are drained together. Returns what the input lacks for a verdict.
pub fn check<'a>(
    hosts: &Hosts<'a>,
    budgets: &Budgets<'a>,
    nodes: &[(&Group, &'a Node)],
    judgement: &mut Judgement<'a>,
) -> Vec<Lack> {
    let mut lacks = Vec::new();
    // The Pods that each take one disruption from their budget.
    let mut by_budget: BTreeMap<(&str, &str), (&DisruptionBudget, Vec<&Pod>)> = BTreeMap::new();
    for &(group, node) in nodes {
        let pods: Vec<&Pod> = Pod::to_evict_from(hosts.snapshot, &node.name).collect();
        check_node(group, node, &pods, judgement);
        for pod in pods {
            if pod.is_terminating() {
                judgement
                    .blockers
                    .extend(stuck_terminating(pod, node, hosts.now));
                continue;
            }
            check_opt_outs(group, pod, hosts.now, judgement);
            judgement.cautions.extend(losses(pod));
            if let Some(refusal) = budgets.refusal(pod) {
                let code = if refusal.may_end() {
                    Code::BudgetUsedUp
                } else {
                    Code::BudgetNeverAllows
                };
                let mut message = refusal.describe(pod);
                message += refusal.outlook();
                judgement.blockers.push(Remark {
                    pod: Some(pod),
                    budget: Some(refusal.budget()),
                    command: Some(refusal.describe_command()),
                    ..Remark::new(code, &node.name, message).remedy(refusal.remedy(pod))
                });
            } else if let (false, &[budget]) = (pod.is_pending, &budgets.selecting(pod)[..]) {
                if budget.disruptions_allowed.is_none() {
                    let what = format!(
                        "PodDisruptionBudget {} has no status in the input",
                        budget.full_name()
                    );
                    lacks.push(Lack::new(
                        what,
                        "Give the budget as the cluster has it, and not as a manifest.",
                    ));
                } else if !pod.is_unready {
                    by_budget
                        .entry((&budget.namespace, &budget.name))
                        .or_insert((budget, Vec::new()))
                        .1
                        .push(pod);
                }
            }
        }
    }
    judgement.cautions.extend(
        by_budget
            .into_values()
            .filter_map(|(budget, pods)| several_of_one_budget(budget, &pods)),
    );
    lacks
}

fn check_node<'a>(group: &Group, node: &'a Node, pods: &[&Pod], judgement: &mut Judgement<'a>) {
    if node.is_unreachable() && !pods.is_empty() {
        let message = format!(
            "The node's kubelet does not report, so {} would stay Terminating and the drain would not finish",
            counted(pods.len(), "pod")
        );
        let remedy = "Bring the node back. If its machine is gone for good, make sure that it is off, and then delete the Node.";
        judgement.blockers.push(Remark {
            command: Some(node.describe_command()),
            ..Remark::new(Code::NodeUnreachable, &node.name, message).remedy(remedy)
        });
    }
    if node.annotations.get(Pod::DO_NOT_DISRUPT) == Some("true") {
        let message = format!("The Node has the annotation {}", Pod::DO_NOT_DISRUPT);
        add_opt_out(
            Remark::new(Code::OptedOut, &node.name, message),
            Autoscaler::Karpenter,
            group,
            judgement,
        );
    }
}

fn stuck_terminating<'a>(pod: &'a Pod, node: &Node, now: Time) -> Option<Remark<'a>> {
    if node.is_unreachable() || !pod.is_stuck_terminating(now) {
        return None;
    }
    let predicate = format!(
        "should have terminated {} ago, and a drain would wait for it",
        time::age(pod.deletion_deadline?, now)
    );
    let remedy = "Look for a finalizer on the pod, and read the kubelet's log. A pod that is deleted by force may keep running.";
    Some(Remark {
        command: Some(pod.describe_command()),
        ..Remark::about(pod, Code::PodStuckTerminating, &predicate).remedy(remedy)
    })
}

fn check_opt_outs<'a>(group: &Group, pod: &'a Pod, now: Time, judgement: &mut Judgement<'a>) {
    if pod.opts_out_of_disruption(now) {
        let predicate = format!("has the annotation {}", Pod::DO_NOT_DISRUPT);
        add_opt_out(
            Remark::about(pod, Code::OptedOut, &predicate),
            Autoscaler::Karpenter,
            group,
            judgement,
        );
    }
    if pod.is_safe_to_evict == Some(false) {
        let predicate = format!("has the annotation {}: \"false\"", Pod::SAFE_TO_EVICT);
        add_opt_out(
            Remark::about(pod, Code::OptedOut, &predicate),
            Autoscaler::ClusterAutoscaler,
            group,
            judgement,
        );
    }
}

/// An annotation blocks the drain only if the group's own autoscaler is the one that honours it.
fn add_opt_out<'a>(
    mut remark: Remark<'a>,
    honoured_by: Autoscaler,
    group: &Group,
    judgement: &mut Judgement<'a>,
) {
    if group.autoscaler == Some(honoured_by) {
        remark.message += &format!(", which {honoured_by} honours");
        judgement.blockers.push(remark.remedy(ASK_OWNER));
    } else {
        remark.message += &format!(", but nothing shows that {honoured_by} manages the group");
        judgement.cautions.push(Remark {
            code: Code::OptOutIgnored,
            ..remark
        });
    }
}

fn losses(pod: &Pod) -> Vec<Remark<'_>> {
    let mut remarks = Vec::new();
    if pod.is_unmanaged {
        remarks.push(Remark::about(
            pod,
            Code::NoController,
            "has no controller and would not come back",
        ));
    }
    if pod.local_data.has_empty_dir {
        remarks.push(Remark::about(
            pod,
            Code::LocalData,
            "would lose its emptyDir data",
        ));
    } else if pod.local_data.has_ephemeral {
        remarks.push(Remark::about(
            pod,
            Code::LocalData,
            "would lose the data of its ephemeral volume",
        ));
    } else if pod.local_data.has_host_path {
        remarks.push(Remark::about(
            pod,
            Code::LocalData,
            "would leave its hostPath data behind",
        ));
    }
    remarks
}

/// The API server would evict each of these Pods now, but not all of them at once.
fn several_of_one_budget<'a>(budget: &'a DisruptionBudget, pods: &[&'a Pod]) -> Option<Remark<'a>> {
    let allowed = usize::try_from(budget.disruptions_allowed?).ok()?;
    let next = pods.get(allowed)?;
    let start = format!(
        "PodDisruptionBudget {} lets {allowed} of {} go at a time",
        budget.full_name(),
        counted(pods.len(), "pod")
    );
    let unmanaged = pods.iter().filter(|pod| pod.is_unmanaged).count();
    let (code, message) = if unmanaged >= allowed {
        let end = agreeing(
            unmanaged,
            "has no controller. If nobody creates it",
            "have no controller. If nobody creates them",
        );
        (
            Code::BudgetNotRefilled,
            format!("{start}, and {unmanaged} of them {end} again, the drain may never finish"),
        )
    } else {
        (
            Code::SlowDrain,
            format!("{start}, so the drain waits for their replacements to become Ready"),
        )
    };
    Some(Remark {
        budget: Some(budget),
        ..Remark::new(code, &next.node, message)
    })
}
