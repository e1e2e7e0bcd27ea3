//! Groups that are known only by a label on their Nodes. They serve a cluster in which no other source finds any.

mod group;
mod keys;

use super::source::{NodeUse, Source};
use crate::apis::cluster_api::node_owner;
use crate::fields::Field::{Part, Values};
use crate::model::{Gap, Node, Snapshot};

pub static SOURCE: Source = Source {
    nodes: NodeUse::new(
        &[Part(
            "metadata",
            &[
                Part(
                    "labels",
                    &[
                        Values(keys::PLATFORM_LABELS),
                        Values(&[Node::OLD_ZONE_LABEL]),
                    ],
                ),
                Part("annotations", &[Values(&node_owner::ANNOTATIONS)]),
            ],
        )],
        &[],
    ),
    is_last_resort: true,
    input_errors,
    diagnose: |_, report, now| group::zones_down(&report.group, now),
    ..Source::new(group::NAME, group::groups)
};

fn input_errors(snapshot: &Snapshot) -> Vec<Gap> {
    match &snapshot.group_label {
        Some(key) if !snapshot.all::<Node>().any(|node| node.labels.has(key)) => {
            vec![format!(
                "no Node has the label {key:?}; `collect` keeps it only if it is given --group-label too").into()]
        }
        _ => Vec::new(),
    }
}
