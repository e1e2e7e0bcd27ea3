//! The well-known taints, other than the marks of a controller that takes a Node out of service.

use crate::model::Harm::StopsPods;
use crate::model::TaintRole::{self, Expected, Fault, Startup, Unknown};

pub static TAINTS: &[(&str, TaintRole)] = &[
    // The node controller removes these two taints when the Node is Ready. They count only if older nodes lack them,
    // because in a cluster that has no such controller, as in a test, the API server leaves the first on every Node.
    ("node.kubernetes.io/not-ready", Unknown),
    ("node.kubernetes.io/unreachable", Unknown),
    // Somebody has declared the node dead, and must remove this taint by hand when it is back.
    ("node.kubernetes.io/out-of-service", Fault(StopsPods)),
    // The other taints of the node controller repeat a condition or the cordon.
    ("node.kubernetes.io/*", Expected),
    // The cloud controller, Cluster API and Deckhouse.
    ("*uninitialized", Startup),
    ("node.deckhouse.io/csi-not-bootstrapped", Startup),
    // Cilium, Istio, Gardener and the CSI drivers.
    ("*not-ready", Startup),
    ("karpenter.sh/unregistered", Startup),
    ("readiness.k8s.io/*", Startup),
    ("startup-taint.cluster-autoscaler.kubernetes.io/*", Startup),
    ("ignore-taint.cluster-autoscaler.kubernetes.io/*", Startup),
    // EKS sets this taint on the old nodes of a group that it upgrades.
    ("eks.amazonaws.com/nodegroup", Expected),
    // An administrator or a platform sets the taints below to reserve a node for certain pods.
    ("node-role.kubernetes.io/*", Expected),
    ("CriticalAddonsOnly", Expected),
    ("dedicated*", Expected),
    ("*/dedicated", Expected),
    ("*/gpu", Expected),
    ("aws.amazon.com/neuron", Expected),
    ("google.com/tpu", Expected),
    ("kubernetes.io/arch", Expected),
    ("os", Expected),
    ("*/os", Expected),
    ("kubernetes.azure.com/scalesetpriority", Expected),
    ("cloud.google.com/gke-*", Expected),
    ("components.gke.io/*", Expected),
    ("sandbox.gke.io/runtime", Expected),
    ("eks.amazonaws.com/compute-type", Expected),
    ("virtual-kubelet.io/provider", Expected),
];
