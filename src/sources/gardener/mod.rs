//! Gardener's worker pools, and the MachineDeployments of a plain machine-controller-manager (MCM). These groups are
//! read-only. Their objects are in the seed cluster, and their Nodes are in the shoot.

mod deployment;
mod diagnose;
mod group;
mod machine;
mod names;
mod objects;
mod size;
mod worker;

use super::{Evidence, Inputs, NodeInputs, Shortcuts, Source};
use crate::apis::mcm::API_GROUP;
use crate::fields::Field::{Part, Values};
use crate::model::MarkMeaning::{OwnsCordon, Removal};
use crate::model::Sign::{TaintPrefix, TrueCondition};
use crate::model::{EventKind, Group, Node, NodeMark, Snapshot, Update, UpdatePhase};
use crate::time::Time;
use deployment::DEPLOYMENT;
use machine::MACHINE;
use names::{NAME, POOL_LABEL};
use worker::WORKER;

const MCM: &str = "machine-controller-manager";
/// MCM sets this taint on every outdated Node when a rollout begins.
const OUTDATED_TAINT: &str = "deployment.machine.sapcloud.io/prefer-no-schedule";

static INPUTS: Inputs = Inputs {
    group_kind: Some(&DEPLOYMENT),
    cluster_kinds: &[&DEPLOYMENT, &MACHINE, &WORKER],
    nodes: NodeInputs {
        fields: &[Part(
            "metadata",
            &[Part("labels", &[Values(&[POOL_LABEL])])],
        )],
        group_paths: &[&["metadata", "labels", POOL_LABEL]],
        marks: &[
            NodeMark::new(TrueCondition("Terminating"), OwnsCordon, MCM),
            NodeMark::new(TrueCondition("Terminating"), Removal, MCM),
            NodeMark::new(
                TaintPrefix("deployment.machine.sapcloud.io/"),
                OwnsCordon,
                MCM,
            ),
        ],
        ..NodeInputs::NONE
    },
    evidence: Evidence::events(&[EventKind::about(API_GROUP, "Machine*")]),
    shortcuts: Shortcuts {
        root_kind: Some(&DEPLOYMENT),
        ..Shortcuts::NONE
    },
    ..Inputs::NONE
};

pub struct Gardener;

impl Source for Gardener {
    fn name(&self) -> &'static str {
        NAME
    }

    fn inputs(&self) -> &'static Inputs {
        &INPUTS
    }

    fn discover<'a>(&self, snapshot: &'a Snapshot, now: Time) -> Vec<Group<'a>> {
        group::groups(snapshot, now)
    }

    /// The owner of a shoot sees only its Nodes, and the taint is all that shows a rollout there.
    fn update_recorded_on(&self, node: &Node) -> Option<Update> {
        (node.labels.has(POOL_LABEL) && node.has_taint(OUTDATED_TAINT)).then_some(Update {
            phase: UpdatePhase::Pending,
            stage: Some(Update::AWAITED),
            ..Update::default()
        })
    }
}
