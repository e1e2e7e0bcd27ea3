//! The rules that several sources report. Each of those sources has its own check, because only it knows the signs.

use chrono::TimeDelta;

use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::model::{Finding, Rank, Rule, Severity, Waiting};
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
            after a failed scale-up.",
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
    meaning: "Somebody has paused the group's MachineDeployment, its other owner or its Cluster.",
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
        "The update waits for a person, a disruption window, a cordoned or NotReady node, a failed \
            scale-up or a paused controller. Or it has taken longer than the time limit for each node.",
    )],
    remedy: "Remove the obstacle that the message names.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[(NODE_UPDATE_TIMEOUT, "for Deckhouse to update one node")],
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
