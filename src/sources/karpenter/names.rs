//! The names that all of Karpenter's objects share.

use crate::model::{Command, Resource, Scope};

pub const NAME: &str = "karpenter";
pub const API_GROUP: &str = "karpenter.sh";
/// The label by which a NodeClaim and a Node name their NodePool.
pub const POOL_LABEL: &str = "karpenter.sh/nodepool";

pub const fn resource(kind: &'static str, plural: &'static str) -> Resource {
    Resource::new(
        &[API_GROUP],
        &["v1", "v1beta1"],
        kind,
        plural,
        Scope::Cluster,
    )
}

pub fn describe_pool(name: &str) -> Command {
    Command::describe(&format!("nodepool.{API_GROUP}"), "", name)
}

pub fn describe_claim(name: &str) -> Command {
    Command::describe(&format!("nodeclaim.{API_GROUP}"), "", name)
}

/// Karpenter calls a NodeClaim `<pool>-<random letters>`.
pub fn pool_in_name(claim: &str) -> &str {
    claim.rsplit_once('-').map_or(claim, |(pool, _)| pool)
}
