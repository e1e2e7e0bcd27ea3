//! Chooses the objects that only `explain` reads, and only as many as the cluster's current state requires.

use crate::apis::collection::ListQuery;
use crate::apis::kubernetes::{BUDGET, CLUSTER_EVENT, POD};
use crate::cluster::Subscription;
use crate::model::{Group, Snapshot};
use crate::pipeline::catalog;
use crate::rules;
use crate::text::counted;
use crate::time::Time;

/// The most draining nodes whose Pods we list. Each node needs a request of its own.
const MAX_DRAINING_NODES: usize = 10;
/// The most workloads whose running replicas we list, to compare them with the replicas that do not start.
const MAX_COMPARED_WORKLOADS: usize = 5;

/// Returns what is listed in every cluster, whatever its state.
pub fn first_subscriptions() -> [Subscription; 2] {
    // A cluster can have thousands of Events with each of these reasons, and they are all about Pods.
    let warnings = "type=Warning,reason!=BackOff,reason!=FailedMount,reason!=FailedScheduling";
    [(&CLUSTER_EVENT, warnings), (&POD, "status.phase=Pending")]
        .map(|(kind, selector)| Subscription::by_field(kind, selector))
}

pub fn pods_on(node: &str) -> Subscription {
    Subscription::by_field(&POD, &format!("spec.nodeName={node}"))
}

#[derive(Default)]
pub struct Evidence {
    pub subscriptions: Vec<Subscription>,
    /// What would be of use too, but is over a limit.
    pub omission: Option<String>,
}

impl Evidence {
    /// `groups` are the groups of `snapshot`.
    pub fn called_for(snapshot: &Snapshot, groups: &[Group], now: Time) -> Self {
        let mut queries = Vec::new();
        let draining = draining_nodes(groups);
        if !draining.is_empty() {
            queries.push((&BUDGET, ListQuery::default()));
        }
        for node in draining.iter().take(MAX_DRAINING_NODES) {
            queries.push((&POD, pods_on(node).query));
        }
        let workloads = rules::replicas_to_compare(snapshot, now).into_iter();
        for label_selector in workloads.take(MAX_COMPARED_WORKLOADS) {
            let query = ListQuery {
                label_selector,
                ..ListQuery::by_field("status.phase=Running")
            };
            queries.push((&POD, query));
        }
        queries
            .extend(catalog::all_inputs().flat_map(|inputs| (inputs.evidence.queries)(snapshot)));
        let skipped = draining.len().saturating_sub(MAX_DRAINING_NODES);
        Self {
            subscriptions: queries
                .into_iter()
                .map(|(kind, query)| Subscription { kind, query })
                .collect(),
            omission: (skipped > 0).then(|| {
                format!(
                    "the Pods of {}, because only those of {MAX_DRAINING_NODES} are collected",
                    counted(skipped, "cordoned or draining node")
                )
            }),
        }
    }
}

/// Returns the nodes that a controller is draining, and after them the nodes that are only cordoned.
fn draining_nodes<'a>(groups: &[Group<'a>]) -> Vec<&'a str> {
    let mut nodes = Vec::new();
    for group in groups {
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
