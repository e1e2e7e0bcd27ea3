//! The kinds of failure, and what to do about each.

use serde::Serialize;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::VariantArray,
)]
pub enum Class {
    Quota,
    Capacity,
    Addresses,
    Auth,
    Image,
    RateLimit,
    Config,
    JoinTimeout,
    Unhealthy,
    ApiTimeout,
    Drain,
    CloudFault,
    Conflict,
    Gone,
    Unknown,
    Placeholder,
}

impl Class {
    pub fn names_a_cause(self) -> bool {
        !matches!(self, Self::Unknown | Self::Placeholder)
    }

    /// Returns true if no retry can succeed until somebody changes something.
    pub fn needs_a_person(self) -> bool {
        matches!(self, Self::Quota | Self::Auth | Self::Image | Self::Config)
    }

    /// cluster-autoscaler's two classes.
    pub fn for_autoscaler(self) -> &'static str {
        if matches!(self, Self::Quota | Self::Capacity | Self::Addresses) {
            "OutOfResources"
        } else {
            "Other"
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Quota => "a cloud quota is used up",
            Self::Capacity => "the cloud has no room",
            Self::Addresses => "the subnet has no free addresses",
            Self::Auth => "the cloud refuses our credentials",
            Self::Image => "the image cannot be used",
            Self::RateLimit => "the cloud is throttling requests",
            Self::Config => "the cloud refuses the settings",
            Self::JoinTimeout => "the machine never joined",
            Self::Unhealthy => "the node stayed unhealthy",
            Self::ApiTimeout => "the cloud's API does not answer",
            Self::Drain => "the node cannot be drained",
            Self::CloudFault => "the cloud failed inside",
            Self::Conflict => "a resource is taken or locked",
            Self::Gone => "the VM has vanished",
            Self::Unknown => "the cause is not one we know",
            Self::Placeholder => "its creation was cut off before it had a result",
        }
    }

    /// Bare metal has no cloud to ask for room.
    pub fn remedy_for(self, message: &str) -> &'static str {
        if self == Self::Capacity && message.contains("StaticInstance") {
            return "Add a StaticInstance that the group's labelSelector matches.";
        }
        self.remedy()
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Quota => {
                "Raise the quota that the message names, or have its other users free some."
            }
            Self::Capacity => {
                "Wait for capacity, or add hosts or another group. A new instance type replaces this group's working machines too."
            }
            Self::Addresses => {
                "Release only ports and addresses that nothing is attached to, or add a group in a larger subnet."
            }
            Self::Auth => {
                "Renew the cloud credentials, or grant the permission that the message names."
            }
            Self::Image => {
                "Restore the image or template in this region and project. Naming another may replace the group's working machines too."
            }
            Self::RateLimit => {
                "Wait for the retries. If it lasts, scale in smaller steps or raise the API limit."
            }
            Self::Config => {
                "Correct the setting that the message names; retries will not help. The change may replace the group's working machines too."
            }
            Self::JoinTimeout => {
                "Read the machine's cloud-init log, and check its route to the API server."
            }
            Self::Unhealthy => {
                "Check the node's kubelet, disk and network, and whether its machine is being replaced."
            }
            Self::ApiTimeout => {
                "Check the cloud's status page, and the network and proxy on the way to it."
            }
            Self::Drain => {
                "Find the pod that will not leave; a PodDisruptionBudget is the usual reason."
            }
            Self::CloudFault => {
                "Wait for the retries. If it lasts, give the message to the cloud's support."
            }
            Self::Conflict => {
                "Wait for the retries. If it lasts, find what holds the resource before you free it."
            }
            Self::Gone => {
                "Check in the cloud's audit log that the VM was removed, and by whom or what."
            }
            Self::Unknown => {
                "Look the machine up in the cloud's console and in its controller's log."
            }
            Self::Placeholder => {
                "Check whether machine-controller-manager has restarted, and whether the cloud has a VM of that name."
            }
        }
    }
}
