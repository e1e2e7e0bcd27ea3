//! Whether each Pod would leave its node, and what would be lost with it.

use std::collections::{BTreeMap, HashSet};
use std::ptr;

use super::judgement::{Code, Judgement, Remark};
use crate::model::{Autoscaler, DisruptionBudget, Group, Node, Pod};
use crate::rules::eviction::Budgets;
use crate::scheduling::{Hosts, Lack};
use crate::text::{agreeing, counted};
use crate::time::{self, Time};

const ASK_OWNER: &str = "Ask the owner before you remove the annotation. kubectl drain ignores it, but the group's autoscaler does not.";

/// `nodes` are drained together, and the Pods `in_doubt` may find no other node. Returns what the input lacks for a verdict.
pub fn check<'a>(
    hosts: &Hosts<'a>,
    budgets: &Budgets<'a>,
    nodes: &[(&Group, &'a Node)],
    in_doubt: &HashSet<*const Pod>,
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
                if !node.is_unreachable() {
                    check_termination(pod, hosts.now, judgement);
                }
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
    for (budget, pods) in by_budget.into_values() {
        if let Some(caution) = several_of_one_budget(budget, &pods) {
            judgement.cautions.push(caution);
            lacks.extend(doubt_about_replacements(budget, &pods, in_doubt));
        }
    }
    lacks
}

/// Behind a budget, a replacement that stays Pending stops the drain for good.
fn doubt_about_replacements(
    budget: &DisruptionBudget,
    pods: &[&Pod],
    in_doubt: &HashSet<*const Pod>,
) -> Option<Lack> {
    pods.iter()
        .find(|&&pod| in_doubt.contains(&ptr::from_ref(pod)))?;
    let what = format!(
        "PodDisruptionBudget {} lets the drain finish only if the replacements of its pods start, and we cannot show that they find a node",
        budget.full_name()
    );
    Some(Lack::new(
        what,
        "Check what the cautions name, or add a node that suits the pods before you drain.",
    ))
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
    if node.opts_out_of_disruption() {
        let message = format!("The Node has the annotation {}", Node::DO_NOT_DISRUPT);
        add_opt_out(
            Remark::new(Code::OptedOut, &node.name, message),
            Autoscaler::Karpenter,
            group,
            judgement,
        );
    }
}

/// A drain waits for a terminating Pod too. The kubelet keeps trying to stop a Pod, but nothing makes a finalizer go.
fn check_termination<'a>(pod: &'a Pod, now: Time, judgement: &mut Judgement<'a>) {
    let Some(deadline) = pod.deletion_deadline.filter(|&deadline| deadline < now) else {
        return;
    };
    let holder = if pod.has_finalizers {
        " but a finalizer holds it,"
    } else {
        ""
    };
    let predicate = format!(
        "should have terminated {} ago,{holder} and a drain would wait for it",
        time::age(deadline, now)
    );
    if pod.has_finalizers && pod.is_stuck_terminating(now) {
        let remedy = "Find the controller that owns the pod's finalizer, and read its log.";
        judgement.blockers.push(Remark {
            command: Some(pod.describe_command()),
            ..Remark::about(pod, Code::PodStuckTerminating, &predicate).remedy(remedy)
        });
    } else {
        judgement
            .cautions
            .push(Remark::about(pod, Code::StillTerminating, &predicate));
    }
}

fn check_opt_outs<'a>(group: &Group, pod: &'a Pod, now: Time, judgement: &mut Judgement<'a>) {
    let remark = |message| Remark {
        pod: Some(pod),
        ..Remark::new(Code::OptedOut, &pod.node, message)
    };
    if pod.opts_out_of_disruption(now) {
        add_opt_out(
            remark(pod.describe_opt_out()),
            Autoscaler::Karpenter,
            group,
            judgement,
        );
    }
    if pod.is_safe_to_evict == Some(false) {
        add_opt_out(
            remark(pod.describe_unsafe_to_evict()),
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
    if pod.is_of_job {
        remarks.push(Remark::about(
            pod,
            Code::JobInterrupted,
            "belongs to a Job, which would lose its work and may count that as a failure",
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
        "{} to evict share PodDisruptionBudget {}, which lets {allowed} go at a time",
        counted(pods.len(), "pod"),
        budget.full_name()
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
