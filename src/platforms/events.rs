//! The Events of Kubernetes itself and of the nodes' agents.

use crate::apis::collection::ListQuery;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::model::EventMeaning::{AttachFailed, FaultIfRepeated, FaultOfNode, Routine};
use crate::model::{EventKind, Kind, Node, Pod, Snapshot};

pub static EVENTS: &[EventKind] = &[
    EventKind::about("", "Node"),
    EventKind::about("", "Node").with_reasons(ROUTINE_WARNINGS, Routine),
    // EKS writes `Unsupported` for every node whose instance type cannot give pods their own security groups.
    EventKind::about("", "Node")
        .with_reasons(&["Unsupported"], Routine)
        .starting_with("The instance type"),
    EventKind::about("", "Node")
        .with_reasons(&["NodeNotReady", "CIDRNotAvailable"], FaultIfRepeated),
    EventKind::about("", "Pod").with_reasons(KUBELET_FAILURES, FaultOfNode),
    EventKind::about("", "Pod").with_reasons(&["FailedAttachVolume"], AttachFailed),
];

/// What the kubelet reports about a pod when the node is at fault. None of these messages has text from the application.
const KUBELET_FAILURES: &[&str] = &[
    // The node has no network for the pod, for example because the subnet has no free address.
    "FailedCreatePodSandBox",
    "NetworkNotReady",
    // The kernel cannot create the pod's cgroup.
    "FailedCreatePodContainer",
    // A device that the scheduler has counted on, such as a GPU, is gone.
    "UnexpectedAdmissionError",
    "FailedKillPod",
];

const ROUTINE_WARNINGS: &[&str] = &[
    // The kubelet writes these at every start, or for as long as the node has a certain setting.
    "InvalidDiskCapacity",
    "CgroupV1",
    "CheckLimitsForResolvConf",
    "PossibleMemoryBackedVolumesOnDisk",
    // node-problem-detector reports every start of a service, and every container that exceeds its memory limit.
    "KubeletStart",
    "ContainerdStart",
    "DockerStart",
    "OOMKilling",
    // GKE.
    "NodeSysctlChange",
    "NodeRegistrationCheckerStart",
    "NodeRegistrationCheckerDidNotRunChecks",
    // AKS announces a pause of a few seconds.
    "FreezeScheduled",
    // Karpenter and cluster-autoscaler are removing the node.
    "SpotInterrupted",
    "InstanceStopping",
    "InstanceTerminating",
    "TerminatingOnInterruption",
    "TerminationGracePeriodExpiring",
    "ClusterAutoscalerCleanup",
];

/// Asks for the Events that `collect` leaves out of its first list.
pub fn queries(snapshot: &Snapshot) -> Vec<(&'static Kind, ListQuery)> {
    let mut selectors = Vec::new();
    if snapshot.only::<Pod>().is_some() {
        selectors.push("reason=FailedScheduling,source!=default-scheduler");
    }
    if snapshot.all::<Node>().any(|node| !node.ready) {
        selectors.push("reason=CIDRNotAvailable");
    }
    if snapshot.all::<Node>().any(has_been_down) {
        selectors.push("reason=NodeNotReady,involvedObject.kind=Node");
    }
    let query = |selector| (&CLUSTER_EVENT, ListQuery::by_field(selector));
    selectors.into_iter().map(query).collect()
}

/// Whether the Node's readiness has changed since it first became Ready, as it does on a node that flaps.
fn has_been_down(node: &Node) -> bool {
    let times = node.created.zip(node.ready_changed);
    times.is_some_and(|(created, changed)| changed - created > crate::status::GRACE)
}
