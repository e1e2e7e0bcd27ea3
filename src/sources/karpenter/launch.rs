//! Why a pool's NodeClaims fail to launch.

use std::collections::HashMap;

use chrono::TimeDelta;

use super::names::pool_in_name;
use crate::apis::kubernetes::meta::Condition;
use crate::decode::DecodeError;
use crate::failure::{Class, Failure, Operation, classify};
use crate::model::{ClusterEvent, Snapshot};
use crate::time::{Time, is_overdue};

/// The reasons of the Events after which Karpenter deletes a NodeClaim at once.
pub const GIVEN_UP: &[&str] = &["InsufficientCapacityError", "NodeClassNotReady"];
/// Karpenter avoids an offering for 3 minutes after it has failed, and then tries it again if pods still wait.
const RETRY_TIME: TimeDelta = TimeDelta::minutes(10);

/// `condition` is a NodeClaim's `Launched` or a NodePool's `NodeRegistrationHealthy`.
pub fn failure_of(name: &str, condition: &Condition) -> Result<Failure, DecodeError> {
    Ok(Failure {
        stated_class: class_of_reason(&condition.reason),
        ..Failure::new(
            name,
            Operation::Create,
            condition.explanation(),
            condition.changed()?,
        )
    })
}

/// The classifier knows most reasons as error codes. The others mean one thing only as a reason of Karpenter's.
fn class_of_reason(reason: &str) -> Option<Class> {
    match reason {
        "RegistrationFailed" => Some(Class::JoinTimeout),
        "Unauthorized" | "AMIAuthorizationFailure" => Some(Class::Auth),
        "SecurityGroupSubnetVPCMismatch" | "UserDataSizeLimitExceeded" | "FreeTierIneligible" => {
            Some(Class::Config)
        }
        // Karpenter gives the three reasons below to any error from the cloud, so only the message shows the class.
        "LaunchFailed" | "InternalError" | "InstanceCreationFailed" => None,
        _ => Some(classify(reason)).filter(|class| class.names_a_cause()),
    }
}

/// Returns the recent failures of the NodeClaims that Karpenter has deleted, by pool. An Event is their only trace.
pub fn deleted_claims(snapshot: &Snapshot, now: Time) -> HashMap<&str, Vec<Failure>> {
    let mut failures: HashMap<&str, Vec<Failure>> = HashMap::new();
    for event in snapshot.with_prefix::<ClusterEvent>("NodeClaim/") {
        if GIVEN_UP.contains(&event.reason.as_str())
            && !is_overdue(event.last_time, RETRY_TIME, now)
        {
            let prefix = format!("NodeClaim {} event: ", event.name);
            let text = event
                .message
                .strip_prefix(&prefix)
                .unwrap_or(&event.message);
            let mut failure = Failure::new(&event.name, Operation::Create, text, event.last_time);
            failure.stated_class = class_of_event(&event.reason, text);
            failures
                .entry(pool_in_name(&event.name))
                .or_default()
                .push(failure);
        }
    }
    failures
}

/// Karpenter calls a used-up quota or subnet "insufficient capacity" too, so the cloud's words after that decide.
fn class_of_event(reason: &str, text: &str) -> Option<Class> {
    let of_cloud = text
        .split_once("insufficient capacity, ")
        .map_or(text, |(_, rest)| rest);
    match classify(of_cloud) {
        class if class.names_a_cause() => Some(class),
        _ if reason == "NodeClassNotReady" => Some(Class::Config),
        _ => Some(Class::Capacity),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reasons_of_the_aws_provider_have_their_classes() {
        for (class, reasons) in [
            (
                Class::Quota,
                "VCPULimitExceeded SpotQuotaExceeded FleetQuotaExceeded",
            ),
            (Class::Addresses, "InsufficientFreeAddressesInSubnet"),
            (
                Class::Auth,
                "Unauthorized SpotSLRCreationFailed AMIAuthorizationFailure AccountPendingVerification",
            ),
            (Class::Image, "AMINotFound InvalidAMIID"),
            (Class::RateLimit, "RequestLimitExceeded"),
            (
                Class::Config,
                "SecurityGroupSubnetVPCMismatch InstanceProfileNameInvalid UserDataSizeLimitExceeded FreeTierIneligible",
            ),
        ] {
            for reason in reasons.split(' ') {
                assert_eq!(class_of_reason(reason), Some(class), "{reason}");
            }
        }
        assert_eq!(class_of_reason("LaunchFailed"), None);
    }

    #[test]
    fn insufficient_capacity_is_classified_by_what_the_cloud_said() {
        for (ending, class) in [
            (
                "with fleet error(s), VcpuLimitExceeded: You have requested more vCPU capacity",
                Class::Quota,
            ),
            (
                "with fleet error(s), InsufficientFreeAddressesInSubnet: There are not enough",
                Class::Addresses,
            ),
            (
                "all requested instance types were unavailable during launch",
                Class::Capacity,
            ),
        ] {
            let text = format!("creating instance, insufficient capacity, {ending}");
            assert_eq!(
                class_of_event("InsufficientCapacityError", &text),
                Some(class)
            );
        }
    }
}
