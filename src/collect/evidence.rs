//! Lists the objects that only `explain` reads, and only as many as the cluster's current state requires.

use super::api::Api;
use crate::apis::collection::{Collection, ListQuery};
use crate::apis::kubernetes::{BUDGET, CLUSTER_EVENT, POD};
use crate::console;
use crate::model::{Kind, Snapshot};
use crate::pipeline::{self, catalog};
use crate::rules;
use crate::sources::SOURCES;
use crate::text::counted;
use crate::time::Time;

/// The most draining nodes whose Pods we list. Each node needs a request of its own.
const MAX_DRAINING_NODES: usize = 10;
/// The most workloads whose running replicas we list, to compare them with the replicas that do not start.
const MAX_COMPARED_WORKLOADS: usize = 5;

/// Returns the queries that are made in every cluster, whatever its state.
pub fn first_queries() -> [(&'static Kind, ListQuery); 2] {
    [
        (
            &CLUSTER_EVENT,
            // A cluster can have thousands of Events with each of these reasons, and they are all about Pods.
            ListQuery::by_field(
                "type=Warning,reason!=BackOff,reason!=FailedMount,reason!=FailedScheduling",
            ),
        ),
        (&POD, ListQuery::by_field("status.phase=Pending")),
    ]
}

/// Makes the queries that depend on the results of the first lists, which are in `snapshot`.
pub fn gather(api: &Api, collection: &mut Collection, snapshot: &Snapshot) {
    console::progress("Collecting details about stuck nodes and machines…");
    let mut queries = Vec::new();
    let draining = draining_nodes(snapshot);
    if !draining.is_empty() {
        queries.push((&BUDGET, ListQuery::default()));
    }
    for node in draining.iter().take(MAX_DRAINING_NODES) {
        queries.push((&POD, ListQuery::by_field(&format!("spec.nodeName={node}"))));
    }
    if let Some(skipped @ 1..) = draining.len().checked_sub(MAX_DRAINING_NODES) {
        collection.omissions.push(format!(
            "the Pods of {}, because only those of {MAX_DRAINING_NODES} are collected",
            counted(skipped, "cordoned or draining node")
        ));
    }
    if let Some(now) = collection.server_time {
        for label_selector in rules::replicas_to_compare(snapshot, now)
            .into_iter()
            .take(MAX_COMPARED_WORKLOADS)
        {
            queries.push((
                &POD,
                ListQuery {
                    label_selector,
                    ..ListQuery::by_field("status.phase=Running")
                },
            ));
        }
    }
    queries.extend(catalog::all_inputs().flat_map(|inputs| (inputs.evidence.queries)(snapshot)));
    api.list_side_by_side(collection, &queries);
}

/// Returns the nodes that a controller is draining, and after them the nodes that are only cordoned.
fn draining_nodes(snapshot: &Snapshot) -> Vec<&str> {
    let mut nodes = Vec::new();
    // Any time will do here, because the time does not affect which nodes are draining.
    for group in pipeline::groups(SOURCES, snapshot, Time::UNIX_EPOCH) {
        for member in &group.members {
            let is_certain = rules::is_draining(member);
            if let Some(node) = member.local_node()
                && (is_certain || rules::may_be_draining(member))
            {
                nodes.push((!is_certain, node.name.as_str()));
            }
        }
    }
    nodes.sort_unstable();
    nodes.dedup();
    nodes.into_iter().map(|(_, name)| name).collect()
}
