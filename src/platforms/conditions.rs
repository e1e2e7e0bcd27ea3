//! The conditions that the kubelet and well-known agents put on a Node. A type that is not here is judged by its name,
//! so `NTPProblem` and `FrequentKubeletRestart` need no entry to be a warning.

use crate::model::Harm::{StopsPods, Suspect};
use crate::model::Polarity::{self, BadIfFalse, BadIfTrue, Neutral};

pub static CONDITIONS: &[(&str, Polarity)] = &[
    // The kubelet, and the network plugin.
    ("MemoryPressure", BadIfTrue(StopsPods)),
    ("DiskPressure", BadIfTrue(StopsPods)),
    ("PIDPressure", BadIfTrue(StopsPods)),
    ("NetworkUnavailable", BadIfTrue(StopsPods)),
    // node-problem-detector.
    ("KernelDeadlock", BadIfTrue(StopsPods)),
    ("ReadonlyFilesystem", BadIfTrue(StopsPods)),
    ("XfsShutdown", BadIfTrue(StopsPods)),
    ("ContainerRuntimeUnhealthy", BadIfTrue(StopsPods)),
    ("KubeletUnhealthy", BadIfTrue(StopsPods)),
    ("KubeProxyUnhealthy", BadIfTrue(StopsPods)),
    ("DiskBadBlock", BadIfTrue(Suspect)),
    // EKS's node monitoring agent.
    ("ContainerRuntimeReady", BadIfFalse(StopsPods)),
    ("KernelReady", BadIfFalse(StopsPods)),
    ("NetworkingReady", BadIfFalse(StopsPods)),
    ("StorageReady", BadIfFalse(StopsPods)),
    ("AcceleratedHardwareReady", BadIfFalse(StopsPods)),
    // AKS. Its `VMEventScheduled` announces maintenance.
    ("KubeletProblem", BadIfTrue(StopsPods)),
    ("ContainerRuntimeProblem", BadIfTrue(StopsPods)),
    ("FilesystemCorruptionProblem", BadIfTrue(StopsPods)),
    ("GPUMissing", BadIfTrue(StopsPods)),
    ("GPUClockThrottling", BadIfTrue(Suspect)),
    ("NVLinkStatusInactive", BadIfTrue(Suspect)),
    ("IBLinkFlapping", BadIfTrue(Suspect)),
    ("*Scheduled", Neutral),
    // GKE.
    ("ReadOnlyRootFileSystem", BadIfTrue(StopsPods)),
    ("SysctlChanged", Neutral),
    ("KubeletConfigChanged", Neutral),
    ("Swap", Neutral),
    ("Deprecated*", Neutral),
    ("UnsupportedEBPFPrograms", Neutral),
    ("DPv2MigrationUnsupportedCNI", Neutral),
    // The conditions below report no fault. They show that the node is stopped, leaving or updating, or what its role is.
    ("Suspended", Neutral),
    ("Terminating", Neutral),
    ("InPlaceUpdate", Neutral),
    ("Preserved", Neutral),
    ("EtcdIsVoter", Neutral),
    ("GracefulShutdownPostpone", Neutral),
];
