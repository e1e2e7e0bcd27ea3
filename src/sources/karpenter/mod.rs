//! Karpenter's NodePools, whose machines are NodeClaims. These groups are read-only.

mod budget;
mod claim;
mod diagnose;
mod drift;
mod events;
mod group;
mod launch;
mod names;
mod offer;
mod pool;
mod refusal;
mod stall;
mod stay;

use super::{Evidence, Inputs, NodeInputs, Shortcuts, Source};
use crate::fields::Field::{Part, Values};
use crate::model::MarkMeaning::Disruption;
use crate::model::{Autoscaler, Finding, Group, Member, Node, NodeMark, Rule, Sign, Snapshot};
use crate::status::Report;
use crate::time::Time;
use claim::CLAIM;
use names::{NAME, POOL_LABEL};
use pool::POOL;

static INPUTS: Inputs = Inputs {
    group_kind: Some(&POOL),
    cluster_kinds: &[&POOL, &CLAIM],
    nodes: NodeInputs {
        // Karpenter renamed its taint in release 1.0.
        marks: &[
            NodeMark::new(
                Sign::Taint("karpenter.sh/disrupted"),
                Disruption,
                "Karpenter",
            ),
            NodeMark::new(
                Sign::Taint("karpenter.sh/disruption"),
                Disruption,
                "Karpenter",
            ),
        ],
        ..NodeInputs::required(
            &[Part(
                "metadata",
                &[
                    Part("labels", &[Values(&[POOL_LABEL])]),
                    Part("annotations", &[Values(&[Node::DO_NOT_DISRUPT])]),
                ],
            )],
            &[&["metadata", "labels", POOL_LABEL]],
        )
    },
    evidence: Evidence {
        queries: events::queries,
        ..Evidence::events(events::EVENTS)
    },
    shortcuts: Shortcuts {
        root_kind: Some(&POOL),
        ..Shortcuts::NONE
    },
    ..Inputs::NONE
};

pub struct Karpenter;

impl Source for Karpenter {
    fn name(&self) -> &'static str {
        NAME
    }

    fn inputs(&self) -> &'static Inputs {
        &INPUTS
    }

    fn rules(&self) -> Vec<&'static Rule> {
        vec![&stall::PROVISIONING_STALLED]
    }

    fn discover<'a>(&self, snapshot: &'a Snapshot, now: Time) -> Vec<Group<'a>> {
        group::groups(snapshot, now)
    }

    fn autoscaler_of(&self, node: &Node) -> Option<Autoscaler> {
        node.labels.has(POOL_LABEL).then_some(Autoscaler::Karpenter)
    }

    fn why_node_stays(
        &self,
        snapshot: &Snapshot,
        report: &Report,
        member: &Member,
        now: Time,
    ) -> Vec<String> {
        stay::reasons(snapshot, report, member, now)
    }

    fn diagnose_cluster(&self, snapshot: &Snapshot, reports: &[Report], now: Time) -> Vec<Finding> {
        Vec::from_iter(stall::check(snapshot, reports, now))
    }
}
