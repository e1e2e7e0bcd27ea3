//! Lists what only `explain` reads, and only as much of it as this cluster's state calls for.

use super::api::Api;
use crate::apis::collection::{Collection, ListQuery};
use crate::apis::kubernetes::{BUDGET, CLUSTER_EVENT, POD};
use crate::console;
use crate::model::UpdatePhase;
use crate::model::{Kind, Pod, Snapshot};
use crate::sources::{self, SOURCES};
use crate::time::Time;

/// Each costs a call.
const MAX_DRAINING_NODES: usize = 10;

fn selecting(field_selector: &str) -> ListQuery {
    ListQuery {
        field_selector: field_selector.into(),
        ..ListQuery::default()
    }
}

/// Those that every cluster gets.
pub fn first_queries() -> [(&'static Kind, ListQuery); 2] {
    [
        (
            &CLUSTER_EVENT,
            selecting("type=Warning,involvedObject.kind!=Pod"),
        ),
        (&POD, selecting("spec.nodeName=,status.phase=Pending")),
    ]
}

/// `snapshot` has what the first lists gave.
pub fn gather(api: &Api, collection: &mut Collection, snapshot: &Snapshot) {
    console::progress("Collecting what the stuck nodes and machines say…");
    let mut queries = Vec::new();
    if snapshot.only::<Pod>().is_some() {
        queries.push((&CLUSTER_EVENT, selecting("reason=NotTriggerScaleUp")));
    }
    let draining = draining_nodes(snapshot);
    if !draining.is_empty() {
        queries.push((&BUDGET, ListQuery::default()));
    }
    for node in draining.iter().take(MAX_DRAINING_NODES) {
        queries.push((&POD, selecting(&format!("spec.nodeName={node}"))));
    }
    queries.extend(
        SOURCES
            .iter()
            .flat_map(|source| (source.evidence_queries)(snapshot)),
    );
    api.list_side_by_side(collection, &queries);
}

fn draining_nodes(snapshot: &Snapshot) -> Vec<&str> {
    let mut names = Vec::new();
    // Which nodes drain does not depend on the time.
    for group in sources::groups(SOURCES, snapshot, Time::UNIX_EPOCH) {
        for member in &group.members {
            let Some(node) = member.local_node() else {
                continue;
            };
            let is_cordoned_on_purpose =
                node.cordoned && (member.update.is_active() || node.held_by.is_some());
            if member.update.phase == UpdatePhase::Draining
                || member.is_leaving()
                || is_cordoned_on_purpose
            {
                names.push(node.name.as_str());
            }
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}
