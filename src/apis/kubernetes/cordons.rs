//! The marks that controllers leave on a Node while they drain, restart or remove it.

use super::meta::Condition;
use crate::fields::Field::{self, Part, Values};
use crate::model::Node;

const OPENSHIFT_STATE: &str = "machineconfiguration.openshift.io/state";
const OPENSHIFT_DRAIN: &str = "machineconfiguration.openshift.io/desiredDrain";
const KURED: &str = "weave.works/kured-reboot-in-progress";
const FLATCAR: &str = "flatcar-linux-update.v1.flatcar-linux.net/agent-made-unschedulable";
const AKS_UPGRADE: &str = "kubernetes.azure.com/upgrade-status";

pub const CORDON_FIELDS: &[Field] = &[Part(
    "metadata",
    &[
        Part(
            "annotations",
            &[Values(&[OPENSHIFT_STATE, OPENSHIFT_DRAIN, KURED, FLATCAR])],
        ),
        Part("labels", &[Values(&[AKS_UPGRADE])]),
    ],
)];

/// The start of a taint's key, and whose it is.
const TAINTS: &[(&str, &str)] = &[
    ("UpdateInProgress", "OpenShift's machine-config operator"),
    (
        "deployment.machine.sapcloud.io/",
        "machine-controller-manager",
    ),
    ("node.cluster.x-k8s.io/outdated-revision", "Cluster API"),
    (
        "kops.k8s.io/scheduled-for-update",
        "a rolling update of kOps",
    ),
    ("medik8s.io/", "medik8s"),
    ("weave.works/kured", "kured"),
    (
        "aws-node-termination-handler/",
        "aws-node-termination-handler",
    ),
];

pub fn controller_of(node: &Node, conditions: &[Condition]) -> Option<&'static str> {
    let annotation = |key| node.annotations.get(key);
    if conditions
        .iter()
        .any(|condition| condition.r#type == "Terminating" && condition.is_true())
    {
        return Some("machine-controller-manager");
    }
    if annotation(OPENSHIFT_STATE).is_some_and(|state| state != "Done")
        || annotation(OPENSHIFT_DRAIN).is_some_and(|request| request.starts_with("drain-"))
    {
        return Some("OpenShift's machine-config operator");
    }
    if annotation(KURED).is_some() {
        return Some("kured");
    }
    if annotation(FLATCAR) == Some("true") {
        return Some("Flatcar's update operator");
    }
    if node.labels.get(AKS_UPGRADE) == Some("Quarantined") {
        return Some("an AKS upgrade that could not drain it");
    }
    let is_on_node = |start: &str| node.taints.iter().any(|taint| taint.key.starts_with(start));
    TAINTS
        .iter()
        .find(|(start, _)| is_on_node(start))
        .map(|&(_, controller)| controller)
}
