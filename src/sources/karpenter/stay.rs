//! Why Karpenter keeps a node, in its own words where it has written any.

use super::claim::NodeClaim;
use super::events;
use crate::model::{Member, Node, Snapshot};
use crate::status::Report;
use crate::time::Time;

const UNCONSOLIDATABLE: &str = "Unconsolidatable";

pub fn reasons(snapshot: &Snapshot, report: &Report, member: &Member, now: Time) -> Vec<String> {
    let Some(claim) = member
        .machine
        .as_ref()
        .and_then(|machine| snapshot.get::<NodeClaim>(&machine.name))
    else {
        return vec![
            "The Node has no NodeClaim, and Karpenter removes only nodes that have one.".into(),
        ];
    };
    let mut reasons = Vec::from_iter(
        claim
            .drift
            .as_ref()
            .map(|drift| format!("Its NodeClaim has drifted: {}", drift.text)),
    );
    // Karpenter writes `Unconsolidatable` only for a node that it may disrupt, so a blocker makes that Event obsolete.
    let unconsolidatable =
        events::current(snapshot, "NodeClaim", &claim.name, UNCONSOLIDATABLE, now)
            .or_else(|| events::current(snapshot, "Node", member.name(), UNCONSOLIDATABLE, now));
    let event = events::disruption_blocker(snapshot, member, now)
        .or(unconsolidatable.filter(|_| claim.drift.is_none()));
    if let Some(event) = event {
        reasons.push(format!("Karpenter wrote {}", event.dated_quote(now)));
    } else if member
        .local_node()
        .is_some_and(Node::opts_out_of_disruption)
    {
        reasons.push(format!(
            "The Node has the annotation {}.",
            Node::DO_NOT_DISRUPT
        ));
    } else if let Some(replicas) = report.status.desired {
        reasons.push(format!("The NodePool keeps {replicas} replicas, and Karpenter does not consolidate such a pool."));
    } else if claim.drift.is_none() && claim.is_consolidatable {
        reasons.push("Karpenter may consolidate the node, and no recent Event in the input says why it has not.".into());
    } else if claim.drift.is_none() {
        reasons.push("Karpenter does not consider the node for consolidation until its pods have been unchanged for the pool's consolidateAfter.".into());
    }
    reasons
}
