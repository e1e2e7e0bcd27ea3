//! The Nodes on which the machine-config daemon has given up.

use super::daemon::Daemon;
use crate::model::{
    Command, Finding, Group, Member, Node, Pod, Rank, Rule, Severity, Snapshot, UpdatePhase,
    Waiting,
};
use crate::rules::eviction::Budgets;
use crate::rules::list_pods;
use crate::text::{agreeing, first_names, part_of_nodes};

pub static NODE_DEGRADED: Rule = Rule {
    code: "NodeDegraded",
    rank: Rank::Failure,
    meaning: "OpenShift's machine-config daemon cannot bring a node to its configuration.",
    severities: &[(
        Severity::Error,
        "The Node's annotation `machineconfiguration.openshift.io/state` is `Degraded` or `Unreconcilable`.",
    )],
    remedy: "Fix what the quoted reason names, and the daemon tries again. The log of the node's machine-config-daemon pod says more. Do not edit the Node's annotations.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub fn check<'a>(snapshot: &'a Snapshot, budgets: &Budgets<'a>, group: &Group) -> Option<Finding> {
    let mut degraded: Vec<(&Member, &Node)> = Vec::new();
    for member in &group.members {
        degraded.extend(
            member
                .local_node()
                .filter(|node| Daemon(node).is_degraded())
                .map(|node| (member, node)),
        );
    }
    let &(first, node) = degraded.first()?;
    let message = format!(
        "{} {} degraded, because the machine-config daemon cannot apply the configuration",
        part_of_nodes(degraded.len(), group.node_count() as usize),
        agreeing(degraded.len(), "is", "are")
    );
    let mut finding = NODE_DEGRADED
        .error(message)
        .quoting(Daemon(node).reason())
        .due_to(degraded.iter().map(|&(_, node)| node));
    // The overview shows only the first three details.
    if degraded.len() > 3 {
        finding.details.push(format!(
            "Nodes: {}",
            first_names(20, degraded.iter().map(|(_, node)| &*node.name))
        ));
    }
    for (member, node) in &degraded {
        finding
            .details
            .push(format!("{}: {}", node.name, Daemon(node).reason()));
        if member.update.phase == UpdatePhase::Draining {
            finding
                .details
                .extend(blocking_pod(snapshot, budgets, node));
        }
    }
    if first.update.phase == UpdatePhase::Draining {
        let remedy = "Find the pod that is not evicted. A PodDisruptionBudget is the usual reason, and the log of machine-config-controller names the pod. The update continues when the drain succeeds.";
        return Some(finding.remedy(remedy).command(list_pods(first)));
    }
    let on_node = format!("spec.nodeName={}", node.name);
    Some(finding.command(Command::kubectl(&[
        "get",
        "pods",
        "-n",
        "openshift-machine-config-operator",
        "--field-selector",
        &on_node,
    ])))
}

fn blocking_pod<'a>(snapshot: &'a Snapshot, budgets: &Budgets<'a>, node: &Node) -> Option<String> {
    let mut pods = Pod::to_evict_from(snapshot, &node.name);
    pods.find_map(|pod| Some(budgets.refusal(pod)?.describe(pod)))
}
