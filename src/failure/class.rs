//! The classes of failure, and what to do about each.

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

/// A class, and the error codes or phrases that point to it.
pub type Signs = (Class, &'static [&'static str]);

impl Class {
    pub fn names_a_cause(self) -> bool {
        !matches!(self, Self::Unknown | Self::Placeholder)
    }

    /// Returns true if no retry can succeed until somebody changes something.
    pub fn needs_a_person(self) -> bool {
        matches!(self, Self::Quota | Self::Auth | Self::Image | Self::Config)
    }

    /// Returns which of cluster-autoscaler's two error classes this class falls into.
    pub fn for_autoscaler(self) -> &'static str {
        if matches!(self, Self::Quota | Self::Capacity | Self::Addresses) {
            "OutOfResources"
        } else {
            "Other"
        }
    }

    /// Returns a clause that completes the sentence "The machine failed because ...".
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Quota => "a cloud quota is used up",
            Self::Capacity => "the cloud has no capacity left",
            Self::Addresses => "the subnet has no free IP addresses",
            Self::Auth => "the credentials are wrong or lack a permission",
            Self::Image => "the machine image is missing or cannot be used",
            Self::RateLimit => "the cloud is throttling requests",
            Self::Config => "the cloud rejects a setting",
            Self::JoinTimeout => "a new machine did not register its Node in time",
            Self::Unhealthy => "a node stayed unhealthy for too long",
            Self::ApiTimeout => "the cloud's API does not answer",
            Self::Drain => "a node cannot be drained",
            Self::CloudFault => "the cloud had an internal error",
            Self::Conflict => "a resource is already in use or locked",
            Self::Gone => "the VM no longer exists",
            Self::Unknown => "the error matches none of the known classes",
            Self::Placeholder => "the creation was interrupted before it had a result",
        }
    }

    /// Returns an ending for a message, such as ` because a cloud quota is used up (Quota)`. It is empty for `Unknown`.
    pub fn because(self) -> String {
        match self {
            Self::Unknown => String::new(),
            _ => format!(" because {} ({self})", self.meaning()),
        }
    }

    /// Static hosts have no cloud that could free capacity, so a lack of them gets a remedy of its own.
    pub fn remedy_for(self, message: &str) -> &'static str {
        if self == Self::Capacity && message.contains("StaticInstance") {
            return "Add a StaticInstance that the group's labelSelector matches.";
        }
        self.remedy()
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Quota => {
                "Raise the quota that the error names, or ask its other users to free some of it."
            }
            Self::Capacity => {
                "Wait for capacity, add hosts, or add another group. Changing the instance type would also replace this group's working machines."
            }
            Self::Addresses => {
                "Release the ports and addresses that nothing is attached to, or add a group in a larger subnet."
            }
            Self::Auth => {
                "Renew the cloud credentials, or grant the permission that the error names."
            }
            Self::Image => {
                "Restore the image or template in this region and project. Choosing another image may also replace the group's working machines."
            }
            Self::RateLimit => {
                "Wait for the controller to retry. If the error lasts, scale in smaller steps or raise the API rate limit."
            }
            Self::Config => {
                "Correct the setting that the error names, because retries will not help. The change may also replace the group's working machines."
            }
            Self::JoinTimeout => {
                "Read the machine's cloud-init log, and check that the machine can reach the API server."
            }
            Self::Unhealthy => {
                "Check the node's kubelet, disk and network, and whether its machine is being replaced."
            }
            Self::ApiTimeout => {
                "Check the cloud's status page, and the network and any proxy between the controller and the cloud."
            }
            Self::Drain => {
                "Find the pod that is not evicted. A PodDisruptionBudget is the usual reason."
            }
            Self::CloudFault => {
                "Wait for the controller to retry. If the error lasts, send it to the cloud's support."
            }
            Self::Conflict => {
                "Wait for the controller to retry. If the error lasts, find out what is using the resource before you free it."
            }
            Self::Gone => {
                "Check in the cloud's audit log that the VM was deleted, and who or what deleted it."
            }
            Self::Unknown => {
                "Find the machine in the cloud's console, and read the log of its controller."
            }
            Self::Placeholder => {
                "Check whether machine-controller-manager has restarted, and whether the cloud has a VM with the machine's name."
            }
        }
    }
}
