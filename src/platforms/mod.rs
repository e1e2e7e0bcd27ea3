//! What we know about the platforms and controllers that have no source: the labels by which their Nodes name a
//! group, and the marks, conditions, taints and Events that they leave on a Node.

mod conditions;
pub mod labels;
mod marks;
mod taints;

pub use conditions::CONDITIONS;
pub use taints::TAINTS;

use crate::apis::cluster_api::node_owner;
use crate::fields::Field::{Part, Values};
use crate::model::{EventKind, EventMeaning, Node};
use crate::sources::{Evidence, Inputs, NodeInputs};

pub static INPUTS: Inputs = Inputs {
    nodes: NodeInputs {
        marks: marks::MARKS,
        ..NodeInputs::required(
            &[Part(
                "metadata",
                &[
                    Part(
                        "labels",
                        &[
                            Values(labels::PLATFORM_LABELS),
                            Values(&[Node::OLD_ZONE_LABEL]),
                        ],
                    ),
                    Part("annotations", &[Values(&node_owner::ANNOTATIONS)]),
                ],
            )],
            &[],
        )
    },
    evidence: Evidence::events(&[
        // Karpenter writes this Event.
        EventKind::about("", "Node").with_reasons(&["FailedDraining"], EventMeaning::DrainWaiting),
    ]),
    ..Inputs::NONE
};
