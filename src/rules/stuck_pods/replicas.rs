//! Which revisions of the workloads have a Ready replica. The replicas of one revision have the same spec, so if they
//! work in one place and not in another, the places differ.

use std::collections::HashSet;

use crate::model::{Pod, Snapshot};

/// Each entry is a namespace and the hash of a revision.
#[derive(Default)]
pub struct ReadyReplicas<'a>(HashSet<(&'a str, &'a str)>);

impl<'a> ReadyReplicas<'a> {
    pub fn in_cluster(snapshot: &'a Snapshot) -> Self {
        let mut ready = Self::default();
        ready.add(snapshot.all::<Pod>());
        ready
    }

    pub fn on_nodes<'n>(snapshot: &'a Snapshot, nodes: impl IntoIterator<Item = &'n str>) -> Self {
        let mut ready = Self::default();
        for node in nodes {
            ready.add(Pod::on_node(snapshot, node));
        }
        ready
    }

    fn add(&mut self, pods: impl Iterator<Item = &'a Pod>) {
        for pod in pods.filter(|pod| {
            !pod.is_node_agent && !pod.is_pending && !pod.is_unready && !pod.is_terminating()
        }) {
            if let Some((_, hash)) = pod.revision_label() {
                self.0.insert((&pod.namespace, hash));
            }
        }
    }

    pub fn revision_count(&self) -> usize {
        self.0.len()
    }

    pub fn has_replica_of(&self, pod: &Pod) -> bool {
        pod.revision_label()
            .is_some_and(|(_, hash)| self.0.contains(&(&pod.namespace, hash)))
    }
}
