//! Judges whether nodes can be drained now. `can-drain` prints the judgement, and `explain` asks for it before it suggests
//! a command that drains or restarts a node.

mod evictions;
mod judgement;
mod places;
mod quorum;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ptr;

pub use judgement::{Code, Judgement, Remark, Verdict};

use crate::apis::kubernetes::NODE;
use crate::model::{Member, MemberNode, StatusField};
use crate::rules::eviction::Budgets;
use crate::scheduling::{Hosts, Lack};
use quorum::ControlPlane;

/// A member that has a Node, with the position of its group.
pub type Subject<'a> = (usize, &'a Member<'a>);

pub struct Judge<'a> {
    pub hosts: Hosts<'a>,
    pub budgets: Budgets<'a>,
    control_plane: ControlPlane<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(hosts: Hosts<'a>) -> Self {
        Self {
            budgets: Budgets::of(hosts.snapshot),
            control_plane: ControlPlane::of(hosts.reports),
            hosts,
        }
    }

    /// Judges each node of the groups by itself, and then the single nodes as drained together.
    pub fn judge(&self, groups: &[usize], together: &[Subject<'a>]) -> Judgement<'a> {
        let mut judgement = Judgement::default();
        let named: HashSet<(usize, &str)> = together
            .iter()
            .map(|(group, member)| (*group, member.name()))
            .collect();
        for &position in groups {
            let group = &self.hosts.reports[position].group;
            judgement.lacks.extend(self.lack_of_members(position));
            for member in group.members_with_nodes() {
                if !named.contains(&(position, member.name())) {
                    self.add_drain(&[(position, member)], &mut judgement);
                }
            }
        }
        self.add_drain(together, &mut judgement);
        judgement.sort();
        judgement
    }

    pub fn is_only_control_plane(&self, member: &Member) -> bool {
        self.control_plane.consists_of(member)
    }

    /// Returns why the group may have nodes that cannot be judged.
    fn lack_of_members(&self, position: usize) -> Option<Lack> {
        let group = &self.hosts.reports[position].group;
        let (name, seen) = (&group.name, group.members_with_nodes().count());
        let remedy =
            "Read the cluster that the group's Nodes are in, or add its Nodes to the input.";
        if !group.knows(StatusField::Nodes) || group.node_count() as usize > seen {
            return Some(Lack::new(
                format!("The input does not have all the Nodes of the group {name}"),
                remedy,
            ));
        }
        if seen == 0 && !self.hosts.snapshot.coverage.is_listed(&NODE) {
            return self.hosts.lack_of_nodes.clone();
        }
        let has_machines_without_nodes =
            seen == 0 && group.expects_nodes() && group.machine_count() > 0;
        has_machines_without_nodes.then(|| {
            Lack::new(
                format!("The input has machines of the group {name}, but none of its Nodes"),
                remedy,
            )
        })
    }

    fn add_drain(&self, subjects: &[Subject<'a>], judgement: &mut Judgement<'a>) {
        let (listing, first_blocker) = (&self.hosts.listing, judgement.blockers.len());
        let mut lacks = self.control_plane.check(&self.hosts, subjects, judgement);
        let (mut drained, mut local) = (HashSet::new(), Vec::new());
        for &(group, member) in subjects {
            let Some(MemberNode::Local(node)) = member.node else {
                lacks.push(Lack::new(
                    format!(
                        "The Nodes and Pods of the group {} are in another cluster",
                        self.hosts.reports[group].group.name
                    ),
                    "Run can-drain on that cluster.",
                ));
                continue;
            };
            local.push((&self.hosts.reports[group].group, node));
            lacks.extend(listing.lack_of_budgets());
            if listing.has_pods_of(&node.name) {
                drained.extend(self.hosts.position_of(&node.name));
            } else {
                lacks.push(listing.lack_of_pods());
            }
        }
        let first_caution = judgement.cautions.len();
        lacks.extend(places::check(&self.hosts, &drained, judgement));
        let doubts = judgement.cautions[first_caution..]
            .iter()
            .filter(|caution| caution.code.doubts_a_place());
        let in_doubt = doubts
            .filter_map(|caution| caution.pod.map(ptr::from_ref))
            .collect();
        lacks.extend(evictions::check(
            &self.hosts,
            &self.budgets,
            &local,
            &in_doubt,
            judgement,
        ));

        let blocked: HashSet<&str> = judgement.blockers[first_blocker..]
            .iter()
            .map(|blocker| blocker.node)
            .collect();
        for &(group, member) in subjects {
            let verdict = Verdict::of(blocked.contains(member.name()), lacks.is_empty());
            judgement.nodes.push((group, member.name(), verdict));
        }
        judgement.lacks.extend(lacks);
    }
}
