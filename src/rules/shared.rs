//! The rules that several sources report. Each of those sources has its own check, because only it knows the signs.

use chrono::TimeDelta;

use crate::apis::kubernetes::{BUDGET, CLUSTER_EVENT, POD};
use crate::model::{Finding, Rank, Reason, Rule, Severity, Waiting};
use crate::text::{agreeing, counted};

/// The longest time that cluster-autoscaler waits after a failed scale-up, by default.
pub const MAX_BACKOFF: TimeDelta = TimeDelta::minutes(30);
/// This is the 10 minutes of a drain, plus the 20 after which Deckhouse's own alert fires.
pub const NODE_UPDATE_TIMEOUT: TimeDelta = TimeDelta::minutes(30);
pub const ORPHAN_TIMEOUT: TimeDelta = TimeDelta::minutes(10);

pub static SCALE_UP_BLOCKED: Rule = Rule {
    code: "ScaleUpBlocked",
    rank: Rank::Failure,
    meaning: "The controller that grows the group cannot create machines, or has stopped trying.",
    severities: &[
        (
            Severity::Error,
            "Cluster API lacks a template or fails a preflight check, or cluster-autoscaler is in backoff \
            after a failed scale-up. Or Karpenter cannot use a NodePool.",
        ),
        (
            Severity::Warning,
            "Cluster API could not create a machine if it needed one, or a recent Event reports a failed \
            scale-up.",
        ),
        (
            Severity::Info,
            "Cluster API is waiting for the previous machine, or the Event is older than the time limit.",
        ),
    ],
    remedy: "Fix what the quoted message names.",
    needs: &[&CLUSTER_EVENT],
    waiting: Waiting::DependsOnClass,
    time_limits: &[(
        MAX_BACKOFF,
        "after which a failed scale-up is only a note, which is cluster-autoscaler's longest default \
            backoff",
    )],
};

pub static PAUSED: Rule = Rule {
    code: "Paused",
    rank: Rank::Obstacle,
    meaning: "Somebody has paused the group's MachineDeployment, its other owner, its Cluster or its MachineConfigPool.",
    severities: &[(Severity::Warning, "The finding always has this severity.")],
    remedy: "Find out who paused it, and why, before you resume it.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static ROLLOUT_BLOCKED: Rule = Rule {
    code: "RolloutBlocked",
    rank: Rank::Delay,
    meaning: "An update of the group's nodes has stopped, or cannot start.",
    severities: &[(
        Severity::Warning,
        "The update waits for a person, a disruption window or budget, a cordoned or NotReady node, a failed \
            scale-up or a paused controller. Or it has taken longer than the time limit for each node.",
    )],
    remedy: "Remove the obstacle that the message names.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[(
        NODE_UPDATE_TIMEOUT,
        "for Deckhouse or OpenShift to update one node",
    )],
};

pub static ROLLOUT_IN_PROGRESS: Rule = Rule {
    code: "RolloutInProgress",
    rank: Rank::Progress,
    meaning: "The group's nodes are being updated or replaced.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Wait for the rollout to finish.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[],
};

pub static ORPHAN_NODE: Rule = Rule {
    code: "OrphanNode",
    rank: Rank::Inconsistency,
    meaning: "A Node has the group's label, but none of the group's machines runs it. No controller will \
        update, replace or remove that Node.",
    severities: &[(Severity::Warning, "The finding always has this severity.")],
    remedy: "Check that the Nodes and the machines were read from the same cluster. Do not delete a Node \
        while it is Ready or its VM exists.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[(
        ORPHAN_TIMEOUT,
        "for which a Deckhouse Node may be without a Machine",
    )],
};

pub static LIMITS_UNKNOWN: Rule = Rule {
    code: "LimitsUnknown",
    rank: Rank::Note,
    meaning: "The group's minimum and maximum size are unknown.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Add or correct the source of the limits that the message names.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub static BELOW_MINIMUM: Rule = Rule {
    code: "BelowMinimum",
    rank: Rank::Note,
    meaning: "The group's target size is below cluster-autoscaler's minimum. By default the minimum only limits \
        scale-downs, so nothing has failed.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "To have the minimum at all times, resize the group, or run cluster-autoscaler with \
        `--enforce-node-group-min-size`.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub static FROZEN: Rule = Rule {
    code: "Frozen",
    rank: Rank::Failure,
    meaning: "machine-controller-manager has frozen a MachineDeployment, and adds no machines to it.",
    severities: &[(
        Severity::Warning,
        "The MachineDeployment has the condition `Frozen` or the label `freeze=True`.",
    )],
    remedy: "The controller unfreezes it when the surplus machines are gone and the API server answers. Check \
        both.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static REMEDIATION_BLOCKED: Rule = Rule {
    code: "RemediationBlocked",
    rank: Rank::Obstacle,
    meaning: "A MachineHealthCheck, or the owner of a Machine, has stopped replacing unhealthy machines.",
    severities: &[(Severity::Warning, "The finding always has this severity.")],
    remedy: "Fix what the quoted message names. Deleting the Machine by hand would skip that safeguard.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static SPEC_NOT_OBSERVED: Rule = Rule {
    code: "SpecNotObserved",
    rank: Rank::Note,
    meaning: "The group's controller has not yet observed the latest change to the spec.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "The counts come from the Machines. If this lasts, check that the controller is running.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[],
};

pub static SCALE_DOWN_BLOCKED: Rule = Rule {
    code: "ScaleDownBlocked",
    rank: Rank::Obstacle,
    meaning: "An autoscaler cannot remove nodes that it may not need, because a pod on each must not be evicted.",
    severities: &[(
        Severity::Info,
        "Karpenter reports that it cannot consolidate a node. Or cluster-autoscaler may shrink the group, and a \
         PodDisruptionBudget protects a pod on a node that is less than half used or whose removal has failed.",
    )],
    remedy: "If the nodes should go, ask the workload's owner to allow the eviction. Until then, the nodes only cost money.",
    needs: &[&CLUSTER_EVENT, &POD, &BUDGET],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

/// `reason` is the controller's explanation, which may be empty.
pub fn frozen(deployment: &str, reason: &str) -> Finding {
    FROZEN
        .warning(format!(
            "MachineDeployment {deployment} is frozen, so machine-controller-manager adds no machines to it"
        ))
        .quoted_details(Some(reason).filter(|reason| !reason.is_empty()))
}

/// `reason` is what the MachineHealthCheck's condition says.
pub fn health_check_stopped(name: &str, reason: &Reason) -> Finding {
    REMEDIATION_BLOCKED
        .warning(format!(
            "MachineHealthCheck {name} has stopped replacing unhealthy machines"
        ))
        .quoted_details([&reason.text])
        .since(reason.since)
        .remedy("Too many machines are unhealthy at once. Find their common cause before you raise the MachineHealthCheck's limit.")
}

pub fn spec_not_observed() -> Finding {
    SPEC_NOT_OBSERVED
        .info("The group's controller has not observed the latest spec")
        .with_default_remedy()
}

/// `machine` is the source's word for a machine, such as `server`.
pub fn orphan_nodes(names: &[&str], machine: &str) -> Option<Finding> {
    let message = format!(
        "{} {} the group's label, but no {machine} of the group",
        counted(names.len(), "Node"),
        agreeing(names.len(), "has", "have")
    );
    ORPHAN_NODE
        .warning(message)
        .details(names.iter().copied())
        .if_any()
}
