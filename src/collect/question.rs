//! Chooses the Pods, budgets and volumes that one question needs. A large cluster has too many Pods to list them all, so
//! the question is answered from what has been read so far, and the gaps in that answer say what to read next.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::apis::kubernetes::{BUDGET, CLUSTER_EVENT, POD};
use crate::cluster::Subscription;
use crate::drain::{Judge, Subject};
use crate::explain::{Named, PodName};
use crate::model::{Constraint, Kind, Pod};
use crate::pipeline::{Assessment, catalog};
use crate::scheduling::{Demand, Hosts};

/// `explain` lists Pods unasked only for this many nodes.
const MAX_NODES_TO_EXPLAIN: usize = 100;

#[derive(Clone, Copy)]
pub enum Question<'a> {
    /// `explain`, with the values of `-g`.
    Health(&'a [String]),
    /// `can-drain`, with the values of `-g`.
    Drain(&'a [String]),
    Pod(&'a PodName),
    Everything,
}

#[derive(Default)]
pub struct Wanted {
    pub all_pods: bool,
    /// The nodes whose Pods are needed.
    pub nodes: BTreeSet<String>,
    /// The other nodes that the answer may depend on. The first few of them may settle the question.
    pub other_nodes: Vec<String>,
    pub lists: Vec<Subscription>,
    /// Whether the Nodes of every group are needed.
    pub whole_cluster: bool,
}

impl Question<'_> {
    /// A name that the cluster does not have wants nothing. The command reports it.
    pub fn wants(self, assessment: &Assessment) -> Wanted {
        let mut wanted = Wanted::default();
        // A judge indexes every Node and every budget, and most runs of `explain` have no drain to judge.
        let judge = LazyCell::new(|| assessment.judge());
        match self {
            Self::Health(names) => {
                for name in assessment.unjudged_nodes().take(MAX_NODES_TO_EXPLAIN) {
                    wanted.add_drain(&judge, &[], &assessment.members_called(name));
                }
                if let Ok(named) = Named::resolve(assessment, names) {
                    wanted.add_headroom(assessment, &named.groups);
                    for &subject in &named.members {
                        wanted.add_drain(&judge, &[], &[subject]);
                    }
                    wanted.add_events(&named.members);
                }
            }
            Self::Drain(names) => {
                if let Ok(named) = Named::resolve(assessment, names) {
                    wanted.add_drain(&judge, &named.groups, &named.members);
                    wanted.add_events(&named.members);
                }
            }
            Self::Pod(name) => wanted.add_pod(assessment, name),
            Self::Everything => {
                wanted.all_pods = true;
                wanted.lists.push(Subscription::all(&BUDGET));
                wanted.add_volumes();
            }
        }
        wanted
    }
}

impl Wanted {
    fn add_query(&mut self, kind: &'static Kind, selector: &str) {
        self.lists.push(Subscription::by_field(kind, selector));
    }

    fn add_volumes(&mut self) {
        self.lists
            .extend(catalog::VOLUME_KINDS.map(Subscription::all));
    }

    fn add_drain<'a>(&mut self, judge: &Judge<'a>, groups: &[usize], together: &[Subject<'a>]) {
        let of_groups = groups
            .iter()
            .flat_map(|&group| judge.hosts.reports[group].group.nodes());
        let single = together
            .iter()
            .filter_map(|(_, member)| member.local_node());
        let names = Vec::from_iter(of_groups.chain(single).map(|node| node.name.clone()));
        if names.is_empty() {
            return;
        }
        self.whole_cluster = true;
        self.nodes.extend(names);
        self.lists.push(Subscription::all(&BUDGET));
        let judgement = judge.judge(groups, together);
        self.other_nodes
            .extend(judgement.wanted_nodes.into_iter().map(String::from));
        if judgement.unevaluated.contains(&Constraint::UnseenVolume) {
            self.add_volumes();
        }
    }

    fn add_headroom(&mut self, assessment: &Assessment, groups: &[usize]) {
        let nodes = groups
            .iter()
            .flat_map(|&group| assessment.reports[group].group.nodes());
        if nodes.clone().count() > MAX_NODES_TO_EXPLAIN {
            return;
        }
        for node in nodes {
            self.nodes.insert(node.name.clone());
            if Pod::to_evict_from(assessment.snapshot, &node.name).any(|pod| !pod.claims.is_empty())
            {
                self.add_volumes();
            }
        }
    }

    /// An autoscaler says in Normal Events why it keeps a node.
    fn add_events(&mut self, members: &[Subject]) {
        for node in members.iter().filter_map(|(_, member)| member.local_node()) {
            self.add_query(
                &CLUSTER_EVENT,
                &format!("involvedObject.kind=Node,involvedObject.name={}", node.name),
            );
        }
    }

    fn add_pod(&mut self, assessment: &Assessment, name: &PodName) {
        let snapshot = assessment.snapshot;
        let Ok(pod) = name.find(snapshot) else {
            return self.add_query(&POD, &format!("metadata.name={}", name.name));
        };
        if !pod.claims.is_empty() {
            self.add_volumes();
        }
        let hosts = Hosts::of(snapshot, &assessment.reports, assessment.now);
        let prospects = hosts.prospects(&Demand::of(snapshot, pod), &[]);
        let unknown = Vec::from_iter(
            prospects
                .iter()
                .flat_map(|prospect| &prospect.unknown_hosts),
        );
        if unknown.len() <= MAX_NODES_TO_EXPLAIN {
            self.nodes
                .extend(unknown.into_iter().map(|&name| name.into()));
        }
    }
}

/// Returns the list in which a mistyped Pod's nearest name is found, if the Pod is not in the snapshot.
pub fn namesakes(question: Question, assessment: &Assessment) -> Option<Subscription> {
    let Question::Pod(name) = question else {
        return None;
    };
    name.find(assessment.snapshot).err()?;
    let selector = format!("metadata.namespace={}", name.namespace.as_ref()?);
    Some(Subscription::by_field(&POD, &selector))
}
