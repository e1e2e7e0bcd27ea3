//! Pods that cannot be scheduled. Each is reported once it has waited for long: against a group that it selects and
//! could run on, or else for the whole cluster.

mod fit;
#[cfg(test)]
mod tests;
pub mod waiting;

use std::collections::{BTreeMap, HashMap};

use chrono::TimeDelta;

use super::out_of_service::{Absence, is_starting_normally};
use super::progress;
use super::scaling::Demand;
use super::startup::{self, has_startup_taint};
use crate::apis::kubernetes::{CLUSTER_EVENT, POD};
use crate::model::{
    ClusterEvent, Finding, Group, MachineState, Node, Offer, Rank, Rule, Severity, Snapshot,
    TimeLimits, Waiting,
};
use crate::status::{Report, is_in_grace, is_unusable};
use crate::text::{agreeing, counted};
use crate::time::{Time, lasting};
pub use fit::cannot_create_machines;
use fit::{GroupsByLabel, NewNode, Provisioners};
use waiting::{REFUSAL_LIFETIME, WaitingPod};

const PENDING_TIMEOUT: TimeDelta = TimeDelta::minutes(5);
const AT_MAXIMUM: &str = "max node group size reached";
const CHECK_ALLOCATABLE: &str = "Check that the nodes list the resource under status.allocatable. If they do not, its \
    device plugin has failed or their instance type lacks it, and more nodes would not help. If they do, add nodes.";
/// How many of the refused Pods are compared with each full group. The limit keeps the time linear.
const MAX_COMPARED_PODS: usize = 20;

pub static PODS_PENDING: Rule = Rule {
    code: "PodsPending",
    rank: Rank::Delay,
    meaning: "Pods cannot be scheduled. The finding belongs to a group if the pods select it by one of its labels and \
        could run on one more of its nodes. Other pods are reported for the whole cluster, grouped by reason.",
    severities: &[
        (
            Severity::Warning,
            "The pods have waited for longer than the time limit, or their group cannot create machines.",
        ),
        (
            Severity::Info,
            "Nodes that the pods may fit on are being added or updated, within their time limit. Or the group grows on demand, and the pods are new.",
        ),
    ],
    remedy: "The scheduler's message counts the nodes that it ruled out for each reason. Add nodes that suit the pods, \
        or change what the pods ask for.",
    needs: &[&POD, &CLUSTER_EVENT],
    waiting: Waiting::MayClear,
    time_limits: &[
        (
            PENDING_TIMEOUT,
            "for which a pod may wait without being reported",
        ),
        (
            TimeLimits::DEFAULT.creation,
            "for which a pod may wait for a node that is on its way",
        ),
        (
            REFUSAL_LIFETIME,
            "for which an autoscaler's Event counts if the input has no Pods",
        ),
    ],
};

/// Every waiting Pod, filed under the groups that it waits for.
pub struct PendingPods<'a> {
    pods: Vec<WaitingPod<'a>>,
    /// The positions in `pods`, by the position of a group.
    by_group: HashMap<usize, Vec<usize>>,
    without_group: Vec<usize>,
    /// Some of the Pods that could run on any group, and that cluster-autoscaler refuses because of a maximum.
    refused_for_maximum: Vec<usize>,
}

impl<'a> PendingPods<'a> {
    pub fn of(snapshot: &'a Snapshot, reports: &[Report], now: Time) -> Self {
        let mut pending = Self {
            pods: waiting::all(snapshot, now),
            by_group: HashMap::new(),
            without_group: Vec::new(),
            refused_for_maximum: Vec::new(),
        };
        if pending.pods.is_empty() {
            return pending;
        }
        let groups = GroupsByLabel::of(reports);
        let provisioners = Provisioners::of(reports);
        let mut new_nodes: HashMap<usize, NewNode> = HashMap::new();
        for (number, pod) in pending.pods.iter().enumerate() {
            let mut selected = groups.selected_by(pod, reports);
            if selected.is_empty() {
                selected = provisioners.awaited_by(pod, reports, now);
            }
            // cluster-autoscaler compares sizes only for a group that has the right labels and is not full.
            let is_too_large = selected.len() == 1 && pod.refusal_says("Insufficient ");
            selected.retain(|&position| {
                let new_node = new_nodes
                    .entry(position)
                    .or_insert_with(|| NewNode::of(&reports[position].group));
                !is_too_large && new_node.suits(pod) != Some(false)
            });
            if selected.is_empty() {
                pending.without_group.push(number);
            }
            for position in selected {
                pending.by_group.entry(position).or_default().push(number);
            }
            let has_selector = pod
                .needs
                .is_some_and(|needs| needs.terms.iter().any(|term| !term.is_empty()));
            if !has_selector && pod.refusal_says(AT_MAXIMUM) && pod.has_waited(PENDING_TIMEOUT, now)
            {
                pending.refused_for_maximum.push(number);
            }
        }
        pending.refused_for_maximum.truncate(MAX_COMPARED_PODS);
        pending
    }

    fn of_group(&self, position: usize) -> impl Iterator<Item = &WaitingPod<'a>> {
        let numbers = self.by_group.get(&position).into_iter().flatten();
        numbers.map(|&number| &self.pods[number])
    }

    pub fn have_waited_for(&self, position: usize, now: Time) -> bool {
        self.of_group(position)
            .any(|pod| pod.has_waited(PENDING_TIMEOUT, now))
    }

    pub fn demand_on(&self, position: usize, group: &Group, now: Time) -> Demand<'a> {
        let Some(provisioner) = group.provisioner else {
            return Demand {
                refusal: self.refusal_for_maximum(group),
                unmet_since: None,
            };
        };
        let of_no_group = self
            .without_group
            .iter()
            .take(MAX_COMPARED_PODS)
            .map(|&number| &self.pods[number]);
        let mut pods = self.of_group(position).chain(of_no_group);
        let refused = pods.find(|pod| {
            pod.has_waited(PENDING_TIMEOUT, now) && pod.offer_of(provisioner) == Some(Offer::Full)
        });
        let accepted = self.of_group(position).find(|pod| pod.refusals.is_empty());
        Demand {
            refusal: refused.and_then(|pod| pod.refusals.first().copied()),
            unmet_since: accepted.and_then(|pod| pod.since),
        }
    }

    /// Returns an Event in which cluster-autoscaler refuses a pod that could run on this group, because groups are at
    /// their maximum. Such an Event counts every full group, whether or not the pod could use it.
    fn refusal_for_maximum(&self, group: &Group) -> Option<&'a ClusterEvent> {
        self.refused_for_maximum.first()?;
        let new_node = NewNode::of(group);
        let mut pods = self
            .refused_for_maximum
            .iter()
            .map(|&number| &self.pods[number]);
        let pod = pods.find(|pod| {
            new_node
                .suits(pod)
                .unwrap_or(!pod.refusal_says("Insufficient "))
        })?;
        pod.refusals.first().copied()
    }

    /// Reports the pods that wait for the group at this position.
    pub fn check_group(&self, position: usize, report: &Report, now: Time) -> Option<Finding> {
        let group = &report.group;
        let mut pods: Vec<&WaitingPod> = self.of_group(position).collect();
        // Deckhouse turns the autoscaler's status ConfigMap off, so there only this Event shows a backoff.
        // The Event does not say which group is in backoff and which is full.
        let may_be_full = |pod: &WaitingPod| match report.status.max {
            Some(_) => is_at_maximum(report),
            None => pod.refusal_says(AT_MAXIMUM),
        };
        let shows_backoff = pods
            .iter()
            .any(|pod| pod.refusal_says("in backoff") && !may_be_full(pod));
        let is_failing =
            cannot_create_machines(group) || shows_backoff && !is_on_the_move(report, now);
        // The pods of a group that grows on demand are the only sign that it is about to grow.
        let is_new_demand = group.grows_on_demand() && !self.have_waited_for(position, now);
        if !is_failing && !is_new_demand {
            pods.retain(|pod| pod.has_waited(PENDING_TIMEOUT, now));
        }
        let oldest = pods.first()?;
        let verb = match group.grows_on_demand() {
            true => agreeing(pods.len(), "waits for", "wait for"),
            false => agreeing(pods.len(), "selects", "select"),
        };
        let mut message = format!(
            "{} {verb} this group and {} been unschedulable{}",
            counted(pods.len(), "pod"),
            agreeing(pods.len(), "has", "have"),
            lasting(oldest.since, now)
        );
        let finding = if is_new_demand && !is_failing {
            PODS_PENDING.info(message)
        } else if !is_failing
            && is_on_the_move(report, now)
            && !oldest.has_waited(group.time_limits.creation, now)
        {
            PODS_PENDING.info(message + ", while nodes are being added or updated")
        } else {
            let (obstacle, remedy) = obstacle(report, oldest, shows_backoff, now);
            message += &format!(", but the group {obstacle}");
            let finding = PODS_PENDING.warning(message).remedy(remedy);
            Finding {
                shows_backoff,
                ..finding
            }
        };
        Some(
            finding
                .details(waiting::details(&pods, now))
                .quoting(waiting::quote(&pods))
                .since(oldest.since),
        )
    }

    /// Reports the pods that wait for no particular group, with one finding for each reason.
    pub fn check_cluster(&self, reports: &[Report], now: Time) -> Vec<Finding> {
        let mut by_reason: BTreeMap<(bool, String), Vec<&WaitingPod>> = BTreeMap::new();
        for pod in self.without_group.iter().map(|&number| &self.pods[number]) {
            if pod.has_waited(PENDING_TIMEOUT, now) {
                by_reason
                    .entry((pod.is_pinned(), pod.reason()))
                    .or_default()
                    .push(pod);
            }
        }
        let are_nodes_coming =
            !by_reason.is_empty() && reports.iter().any(|report| is_on_the_move(report, now));
        let mut alike: Vec<Vec<&WaitingPod>> = by_reason.into_values().collect();
        alike.sort_by_key(|pods| std::cmp::Reverse(pods.len()));
        alike
            .iter()
            .filter_map(|pods| of_no_group(pods, are_nodes_coming, now))
            .collect()
    }
}

fn of_no_group(pods: &[&WaitingPod], are_nodes_coming: bool, now: Time) -> Option<Finding> {
    let oldest = pods.first()?;
    let subject = format!(
        "{} {} been",
        counted(pods.len(), "pod"),
        agreeing(pods.len(), "has", "have")
    );
    let age = lasting(oldest.since, now);
    let is_refused = pods.iter().any(|pod| !pod.refusals.is_empty());
    let finding = if oldest.is_unseen_by_scheduler() {
        let message = format!(
            "{subject} Pending{age}, and no scheduler has tried to place {}",
            agreeing(pods.len(), "it", "them")
        );
        PODS_PENDING.warning(message).remedy("Check that kube-scheduler, or the scheduler in the pod's spec.schedulerName, is running.")
    } else if oldest.waits_for_claim() {
        let message = format!("{subject} waiting{age} for a volume claim or a resource claim");
        PODS_PENDING
            .warning(message)
            .remedy("Find out why the claim is missing or not bound. More nodes would not help.")
    } else if oldest.is_pinned() {
        let message =
            format!("{subject} unschedulable{age} on the one node that a DaemonSet chose");
        PODS_PENDING.warning(message).remedy("Make room on that node, or give the DaemonSet a higher priority. More nodes would not help.")
    } else if is_refused {
        let message =
            format!("{subject} unschedulable{age}, and the autoscaler has not added a node");
        PODS_PENDING.warning(message).remedy("The autoscaler's Event says why. Raise the limit or fix the failure that it names, or change what the pods ask for.")
    } else if are_nodes_coming && !oldest.has_waited(TimeLimits::DEFAULT.creation, now) {
        PODS_PENDING.info(format!(
            "{subject} unschedulable{age}, while nodes are being added or updated"
        ))
    } else {
        let finding = PODS_PENDING.warning(format!("{subject} unschedulable{age}"));
        if oldest.lacking_extended_resource().is_some() {
            finding.remedy(CHECK_ALLOCATABLE)
        } else if oldest.is_kept_off_cordoned_nodes() {
            finding.remedy("The nodes that the scheduler calls unschedulable are cordoned. Find out why, before you add nodes or change what the pods ask for.")
        } else {
            finding
        }
    };
    let finding = finding
        .details(waiting::details(pods, now))
        .quoting(waiting::quote(pods))
        .since(oldest.since);
    Some(
        finding
            .command(waiting::describe_command(oldest))
            .concerning_no_group(),
    )
}

fn is_at_maximum(Report { status, .. }: &Report) -> bool {
    status.max.is_some() && status.desired >= status.max
}

/// Whether the group is about to have more usable nodes, because it is growing or because nodes are being updated.
fn is_on_the_move(report: &Report, now: Time) -> bool {
    let group = &report.group;
    let is_at_work =
        |member| is_unusable(member, now) && Absence::of(member, group, now) == Absence::Work;
    is_getting_nodes(report, now) || group.members.iter().any(is_at_work)
}

/// Whether a new node of the group is on its way, and within its time limit.
pub fn is_getting_nodes(report: &Report, now: Time) -> bool {
    let Report { group, status } = report;
    let is_provisioning = group.grows_on_demand()
        && group
            .machines()
            .any(|machine| machine.node.is_none() && is_starting_normally(machine, group, now));
    let is_growing = status.nodes.is_some()
        && (status.desired > status.nodes || is_provisioning)
        && group.failures.is_empty()
        && progress::stalled_since(report, now).is_none();
    let tainted: Vec<&Node> = group
        .nodes()
        .filter(|node| node.ready && has_startup_taint(node))
        .collect();
    let is_in_time = |node: &&Node| {
        node.created
            .is_some_and(|created| !startup::is_late(created, node.ready_changed, true, now))
    };
    is_growing
        || !tainted.is_empty() && tainted.iter().all(is_in_time)
        || group.members.iter().any(|member| is_in_grace(member, now))
}

/// Returns why the group has no room for its pods, and the remedy.
fn obstacle(
    report: &Report,
    oldest: &WaitingPod,
    shows_backoff: bool,
    now: Time,
) -> (String, &'static str) {
    const READ_LOG: &str =
        "Read the log of the autoscaler, to find the limit or the failure that stops it.";
    let Report { group, status } = report;
    let unfit = group.members.iter().filter(|member| {
        !member.is_powered_off()
            && (is_unusable(member, now) || member.local_node().is_some_and(has_startup_taint))
    });
    let unfit = unfit.count();
    let offer = group
        .provisioner
        .and_then(|provisioner| oldest.offer_of(provisioner));
    let is_at_limit = offer == Some(Offer::Full) || group.has_reached_a_limit();
    let is_provisioning = group.grows_on_demand()
        && group
            .machines()
            .any(|machine| machine.state == MachineState::Creating);
    if !group.failures.is_empty() {
        (
            "cannot create machines".into(),
            "Fix the group's machine failure.",
        )
    } else if cannot_create_machines(group) {
        (
            "cannot create machines".into(),
            "Fix what blocks the group's scale-up.",
        )
    } else if shows_backoff {
        ("is in backoff after a failed scale-up".into(), READ_LOG)
    } else if unfit > 0 {
        (
            format!("has {} on which no pod can start", counted(unfit, "node")),
            "Bring the group's own nodes back into service first.",
        )
    } else if offer == Some(Offer::NoInstanceType) {
        (
            "has no suitable instance type".into(),
            "Compare the pods' requirements with the group's. If an offering is missing, the cloud may also be out of capacity for it.",
        )
    } else if is_at_limit {
        (
            "has reached its limits".into(),
            "Raise the group's limits, or lower what the pods request.",
        )
    } else if status.desired > status.nodes || is_provisioning {
        (
            "has not got the nodes that it is waiting for".into(),
            "Find out why the group's new machines do not become usable nodes.",
        )
    } else if let Some(resource) = oldest
        .lacking_extended_resource()
        .filter(|_| group.node_count() > 0 && oldest.refusals.is_empty())
    {
        (
            format!("has no node with enough free {resource}"),
            CHECK_ALLOCATABLE,
        )
    } else if is_at_maximum(report) {
        (
            format!("is at its maximum size of {}", status.max.unwrap_or(0)),
            "Raise the group's maximum, or lower what the pods request.",
        )
    } else if group.is_only_nodes() {
        (
            "has no room left".into(),
            "Add nodes, or read the log of the controller that scales the group.",
        )
    } else if status.max.is_none() && !group.grows_on_demand() {
        (
            "does not scale automatically".into(),
            "Add nodes, or lower what the pods request.",
        )
    } else {
        ("is not being scaled up".into(), READ_LOG)
    }
}
