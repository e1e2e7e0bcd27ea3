//! What we know about the platforms and controllers that have no source: the labels by which their Nodes name a
//! group, and the marks, conditions, taints and Events that they leave on a Node.

mod conditions;
mod events;
pub mod labels;
mod marks;
mod taints;
mod unread_apis;

pub use conditions::CONDITIONS;
pub use taints::TAINTS;
pub use unread_apis::UNREAD_APIS;

use crate::apis::cluster_api::node_owner;
use crate::fields::Field::{Part, Values};
use crate::input::ArchiveFolder;
use crate::model::Node;
use crate::sources::{Evidence, Inputs, NodeInputs};

pub static INPUTS: Inputs = Inputs {
    nodes: NodeInputs {
        marks: marks::MARKS,
        ..NodeInputs::required(
            &[
                Part(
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
                ),
                // A pending Pod counts against a group only if it would fit on one of the group's nodes.
                Part("status", &[Part("capacity", &[Values(&["cpu", "memory"])])]),
            ],
            &[],
        )
    },
    evidence: Evidence {
        queries: events::queries,
        ..Evidence::events(events::EVENTS)
    },
    // A support bundle of replicatedhq/troubleshoot has this file.
    archive_folders: &[ArchiveFolder::marking("cluster-resources/nodes.json")],
    ..Inputs::NONE
};
