//! What cluster-autoscaler says of the groups that it scales. It joins the groups of every other source.

mod diagnose;
mod events;
mod group;
mod join;
mod status;
mod status_map;
mod text;
mod yaml;

use super::source::{NodeUse, Source};
use crate::apis::cluster_api::node_owner::ANNOTATIONS as OWNER_ANNOTATIONS;
use crate::fields::Field::{Part, Values};
use status_map::STATUS_CONFIG_MAP;

pub static SOURCE: Source = Source {
    cluster_kinds: &[&STATUS_CONFIG_MAP],
    nodes: NodeUse {
        unknown_without: &[],
        ..NodeUse::new(
            &[Part(
                "metadata",
                &[Part("annotations", &[Values(&OWNER_ANNOTATIONS)])],
            )],
            &[],
        )
    },
    extend_groups: group::extend,
    input_errors: diagnose::input_errors,
    diagnose_cluster: diagnose::of_cluster,
    ..Source::new(group::NAME, |_, _| Vec::new())
};
