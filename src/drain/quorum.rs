//! Whether a control plane keeps its majority while some of its nodes are down. A drain leaves etcd running, but the
//! restart or the removal that follows does not.

use super::Subject;
use super::judgement::{Code, Remark};
use crate::model::{Group, Member, MemberNode};
use crate::status::Report;
use crate::text::some_names;

/// k3s and RKE2 may run etcd on other nodes than the API server.
const ETCD_LABEL: &str = "node-role.kubernetes.io/etcd";

/// The members of the control plane whose Nodes are in the input.
pub struct ControlPlane<'a> {
    voters: Vec<&'a Member<'a>>,
    /// etcd still counts a member whose Node is missing from the input.
    size: usize,
}

impl<'a> ControlPlane<'a> {
    pub fn of(reports: &'a [Report<'a>]) -> Self {
        let members = || reports.iter().flat_map(|report| &report.group.members);
        let labelled: Vec<&Member> = members().filter(|member| has_etcd_label(member)).collect();
        if !labelled.is_empty() {
            return Self {
                size: labelled.len(),
                voters: labelled,
            };
        }
        let (mut voters, mut size, mut has_arbiter) = (Vec::new(), 0, false);
        for Report { group, .. } in reports {
            let before = voters.len();
            voters.extend(group.members.iter().filter(|member| {
                let has_role = group.is_control_plane || group.is_etcd_arbiter;
                member
                    .local_node()
                    .is_some_and(|node| has_role || node.is_control_plane())
            }));
            let seen = voters.len() - before;
            let is_whole_group = seen > 0 && seen == group.nodes().count();
            size += if is_whole_group {
                seen.max(stored_size(group))
            } else {
                seen
            };
            has_arbiter |= group.is_etcd_arbiter;
        }
        // An arbiter is always the third member beside two masters, even if the input has only the arbiter's group.
        Self {
            voters,
            size: if has_arbiter { size.max(3) } else { size },
        }
    }

    /// A management cluster has one control plane for each of its workload clusters.
    fn in_other_cluster(group: &'a Group<'a>) -> Self {
        let voters: Vec<&Member> = group.members_with_nodes().collect();
        Self {
            size: voters.len(),
            voters,
        }
    }

    /// Whether the member is the whole control plane, so that no better moment for its restart ever comes.
    pub fn consists_of(&self, member: &Member) -> bool {
        self.size == 1 && self.voters.iter().any(|&voter| std::ptr::eq(voter, member))
    }

    pub fn check(&self, reports: &'a [Report<'a>], subjects: &[Subject<'a>]) -> Vec<Remark<'a>> {
        let mut remarks = Vec::new();
        for &(position, member) in subjects {
            let group = &reports[position].group;
            remarks.extend(match member.node {
                Some(MemberNode::Remote(_)) if group.is_control_plane => {
                    Self::in_other_cluster(group).loss(member, subjects)
                }
                Some(MemberNode::Local(_)) => self.loss(member, subjects),
                Some(MemberNode::Remote(_)) | None => None,
            });
        }
        remarks
    }

    fn loss(&self, member: &'a Member<'a>, subjects: &[Subject]) -> Option<Remark<'a>> {
        self.voters
            .iter()
            .find(|&&voter| std::ptr::eq(voter, member))?;
        let is_drained = |voter: &Member| {
            subjects
                .iter()
                .any(|&(_, subject)| std::ptr::eq(subject, voter))
        };
        let others = self.voters.iter().filter(|voter| !is_drained(voter));
        let (up, down): (Vec<&Member>, Vec<&Member>) = others.partition(|voter| stays_up(voter));
        if up.len() * 2 > self.size {
            return None;
        }
        if self.size == 1 {
            let message = "The node is the only member of the control plane, so the Kubernetes API would be down while it restarts";
            let remedy = "Add control-plane nodes, or choose a time at which the cluster can do without its API.";
            return Some(
                Remark::new(Code::QuorumLost, member.name(), message.into()).remedy(remedy),
            );
        }
        let mut message = format!(
            "The control plane would lose its quorum: only {} of {} etcd members would be known to be up",
            up.len(),
            self.size
        );
        if !down.is_empty() {
            let names = some_names(down.iter().map(|voter| voter.name()));
            message += &format!(" (not Ready, restarting or being removed: {names})");
        }
        let remedy = "Take down one control-plane node at a time, and repair or add control-plane nodes first if that is not enough.";
        Some(Remark::new(Code::QuorumLost, member.name(), message).remedy(remedy))
    }
}

fn has_etcd_label(member: &Member) -> bool {
    let room = member.local_node().and_then(|node| node.room.as_ref());
    room.is_some_and(|room| {
        room.labels
            .get(ETCD_LABEL)
            .is_some_and(|value| value != "false")
    })
}

fn stored_size(group: &Group) -> usize {
    group.stored().nodes.unwrap_or(0).try_into().unwrap_or(0)
}

fn stays_up(member: &Member) -> bool {
    member.is_ready() && !member.is_leaving() && !member.update.may_restart_now
}
