//! Whether the input has all the Pods of a node, and all the budgets and Nodes of the cluster. Without them, the absence
//! of an obstacle proves nothing.

use std::collections::HashSet;

use crate::apis::kubernetes::{BUDGET, NODE, POD, VOLUME, VOLUME_CLAIM};
use crate::model::{DisruptionBudget, Kind, Node, Pod, Snapshot};

/// What the input lacks, as a sentence, and how to get it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lack {
    pub what: String,
    pub remedy: &'static str,
}

const ADD_PERMISSION: &str =
    "`nodegroup-status rbac` prints a role that may read all that is needed.";
const COLLECT: &str =
    "Read the live cluster, or save it with `nodegroup-status collect --pods -g NAME`.";
const ADD_DUMP: &str =
    "Read the live cluster, or add the output of `kubectl get nodes,pods,pdb,pvc,pv -A -o json`.";
const ADD_BUDGETS: &str = "Add the output of `kubectl get pdb -A -o json`. If the cluster has none, use --assume-complete.";

pub struct Listing<'a> {
    snapshot: &'a Snapshot,
    /// Why the Pods of every node may be incomplete.
    of_all_pods: Option<Lack>,
}

impl<'a> Listing<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            of_all_pods: lack_of_all_pods(snapshot),
        }
    }

    pub fn has_pods_of(&self, node: &str) -> bool {
        let is_collected = match &self.snapshot.listed_pods {
            Some(listed) => listed.all || listed.nodes.contains(node),
            None => true,
        };
        self.of_all_pods.is_none() && (is_collected || self.snapshot.coverage.is_dumped(&POD))
    }

    /// Returns why `has_pods_of` is false for some node.
    pub fn lack_of_pods(&self) -> Lack {
        let of_snapshot = || {
            Lack::new(
                "The snapshot does not have all the Pods of the nodes in question",
                COLLECT,
            )
        };
        let known = self
            .of_all_pods
            .clone()
            .or_else(|| failed_list(self.snapshot, &POD));
        known.unwrap_or_else(of_snapshot)
    }

    pub fn lack_of_budgets(&self) -> Option<Lack> {
        let (snapshot, coverage) = (self.snapshot, &self.snapshot.coverage);
        if coverage.is_listed(&BUDGET) {
            return lost_objects(snapshot, &BUDGET);
        }
        let remedy = if snapshot.listed_pods.is_some() {
            COLLECT
        } else {
            ADD_BUDGETS
        };
        failed_list(snapshot, &BUDGET).or(Some(Lack::new(
            "The input has no PodDisruptionBudgets",
            remedy,
        )))
    }

    /// This is for a Pod whose claim or volume is not in the input. Returns None if it is not in the cluster either.
    pub fn lack_of_volumes(&self) -> Option<Lack> {
        let snapshot = self.snapshot;
        for kind in [&VOLUME_CLAIM, &VOLUME] {
            if let Some(lack) = failed_list(snapshot, kind).or(lost_objects(snapshot, kind)) {
                return Some(lack);
            }
            if !snapshot.coverage.is_complete_list_of(kind) {
                let what = "The input lacks the PersistentVolumeClaim or the PersistentVolume of an evicted pod";
                return Some(Lack::new(what, ADD_DUMP));
            }
        }
        None
    }

    /// Returns why the cluster may have Nodes that the input does not.
    pub fn lack_of_nodes(&self) -> Option<Lack> {
        let snapshot = self.snapshot;
        if !snapshot.coverage.is_listed(&NODE) {
            return failed_list(snapshot, &NODE)
                .or(Some(Lack::new("The input has no Nodes", ADD_DUMP)));
        }
        if let Some(broken) = snapshot.broken().find(|broken| *broken.kind == NODE) {
            return Some(Lack::new(
                format!("Node {} could not be decoded", broken.name),
                COLLECT,
            ));
        }
        if !snapshot.selected_groups.is_empty() {
            return Some(Lack::new(
                "The snapshot has the Nodes of only some groups",
                COLLECT,
            ));
        }
        if snapshot.coverage.is_complete_list_of(&NODE) {
            return None;
        }
        let mut pods = snapshot.all::<Pod>();
        let stray = pods.find(|pod| !pod.node.is_empty() && !snapshot.has::<Node>(&pod.node))?;
        let what = format!(
            "Pod {} runs on the Node {}, which is not in the input",
            stray.full_name(),
            stray.node
        );
        Some(Lack::new(what, ADD_DUMP))
    }

    /// Returns the namespace that all the Pods of a dump are in, as they are if kubectl ran without `-A`.
    pub fn only_namespace(&self) -> Option<&'a str> {
        if self.snapshot.coverage.is_complete_list_of(&POD) {
            return None;
        }
        let first = self.snapshot.only::<Pod>()?;
        let mut pods = self.snapshot.all::<Pod>();
        pods.all(|pod| pod.namespace == first.namespace)
            .then_some(&first.namespace)
    }
}

impl Lack {
    pub fn new(what: impl Into<String>, remedy: &'static str) -> Self {
        Self {
            what: what.into(),
            remedy,
        }
    }
}

fn failed_list(snapshot: &Snapshot, kind: &'static Kind) -> Option<Lack> {
    let gap = snapshot.coverage.failure(kind)?;
    let remedy = if gap.is_forbidden() {
        ADD_PERMISSION
    } else {
        "Try again."
    };
    Some(Lack::new(
        format!("The {} could not be read: {gap}", kind.plural),
        remedy,
    ))
}

fn lost_objects(snapshot: &Snapshot, kind: &'static Kind) -> Option<Lack> {
    let what = format!("Some of the input's {} were ignored", kind.plural);
    let remedy = "Fix what the warning on stderr names. In a list whose items have no `kind`, put the list's `kind` before them.";
    snapshot
        .coverage
        .is_lossy(kind)
        .then(|| Lack::new(what, remedy))
}

fn lack_of_all_pods(snapshot: &Snapshot) -> Option<Lack> {
    let coverage = &snapshot.coverage;
    if let (Some(namespace), false) = (&snapshot.selected_namespace, coverage.is_dumped(&POD)) {
        return Some(Lack::new(
            format!("Only the Pods of the namespace {namespace} were read"),
            "Leave out -n.",
        ));
    }
    if let Some(lack) = lost_objects(snapshot, &POD) {
        return Some(lack);
    }
    if !coverage.is_listed(&POD) {
        return failed_list(snapshot, &POD).or(Some(Lack::new("The input has no Pods", ADD_DUMP)));
    }
    // A snapshot of the whole cluster has no gaps, but beside it a dump is judged like any other.
    let is_dump_beside_snapshot = snapshot.listed_pods.is_some() && coverage.is_dumped(&POD);
    if coverage.assume_complete || coverage.is_complete_list_of(&POD) && !is_dump_beside_snapshot {
        return None;
    }
    if snapshot.all::<Pod>().all(|pod| pod.node.is_empty()) {
        return Some(Lack::new(
            "The input has no Pod that runs on a node",
            ADD_DUMP,
        ));
    }
    let namespaces: HashSet<&str> = snapshot.all::<Pod>().map(|pod| &*pod.namespace).collect();
    let mut budgets = snapshot.all::<DisruptionBudget>();
    let budget = budgets
        .find(|budget| budget.current_healthy > 0 && !namespaces.contains(&*budget.namespace))?;
    let what = format!(
        "The input has no Pod of the namespace {}, although PodDisruptionBudget {} counts healthy ones",
        budget.namespace, budget.name
    );
    Some(Lack::new(what, ADD_DUMP))
}
