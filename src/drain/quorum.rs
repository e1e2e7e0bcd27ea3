//! Whether a control plane keeps its majority while some of its nodes are down. A drain leaves etcd running, but the
//! restart or the removal that follows does not.

use std::ptr;

use super::Subject;
use super::judgement::{Code, Judgement, Remark};
use crate::model::{Group, Member, MemberNode, Pod, Snapshot};
use crate::scheduling::{Hosts, Lack};
use crate::status::Report;
use crate::text::some_names;

/// k3s and RKE2 may run etcd on other nodes than the API server.
const ETCD_LABEL: &str = "node-role.kubernetes.io/etcd";
const ONE_AT_A_TIME: &str = "Take down one control-plane node at a time, and repair or add control-plane nodes first if that is not enough.";

pub struct ControlPlane<'a> {
    /// The members that run etcd.
    voters: Vec<&'a Member<'a>>,
    /// etcd still counts a member whose Node is missing from the input.
    size: usize,
    /// The members that run the API server, if etcd has nodes of its own.
    servers: Vec<&'a Member<'a>>,
}

impl<'a> ControlPlane<'a> {
    /// Returns the control plane whose Nodes are in the input.
    pub fn of(reports: &'a [Report<'a>]) -> Self {
        let of_etcd = Self::having(reports, |group, member| {
            group.runs_only_etcd || has_etcd_label(member)
        });
        let mut whole = Self::having(reports, |group, member| {
            group.is_control_plane
                || group.is_etcd_arbiter
                || member
                    .local_node()
                    .is_some_and(|node| node.is_control_plane())
        });
        if !of_etcd.voters.is_empty() {
            return Self {
                servers: whole.voters,
                ..of_etcd
            };
        }
        // An arbiter is always the third member beside two masters, even if the input has only the arbiter's group.
        if reports.iter().any(|report| report.group.is_etcd_arbiter) {
            whole.size = whole.size.max(3);
        }
        whole
    }

    fn having(reports: &'a [Report<'a>], has_role: fn(&Group, &Member) -> bool) -> Self {
        let (mut voters, mut size) = (Vec::new(), 0);
        for Report { group, .. } in reports {
            let local = group
                .members
                .iter()
                .filter(|member| member.local_node().is_some());
            let own: Vec<&Member> = local.filter(|member| has_role(group, member)).collect();
            let is_whole_group = !own.is_empty() && own.len() == group.nodes().count();
            let stored = group.stored().nodes.filter(|_| is_whole_group).unwrap_or(0);
            size += own.len().max(stored.try_into().unwrap_or(0));
            voters.extend(own);
        }
        Self {
            voters,
            size,
            servers: Vec::new(),
        }
    }

    /// A management cluster has one control plane for each of its workload clusters.
    fn in_other_cluster(group: &'a Group<'a>) -> Self {
        let voters: Vec<&Member> = group.members_with_nodes().collect();
        Self {
            size: voters.len(),
            voters,
            servers: Vec::new(),
        }
    }

    /// Whether the member is the whole control plane, so that no better moment for its restart ever comes.
    pub fn consists_of(&self, member: &Member) -> bool {
        self.size == 1 && has(&self.voters, member)
    }

    /// `subjects` are drained together. Returns what the input lacks for a verdict.
    pub fn check(
        &self,
        hosts: &Hosts<'a>,
        subjects: &[Subject<'a>],
        judgement: &mut Judgement<'a>,
    ) -> Vec<Lack> {
        let drained: Vec<&Member> = subjects.iter().map(|&(_, member)| member).collect();
        for &(position, member) in subjects {
            let group = &hosts.reports[position].group;
            judgement.blockers.extend(match member.node {
                Some(MemberNode::Remote(_)) if group.is_control_plane => {
                    Self::in_other_cluster(group).loss(hosts.snapshot, member, &drained)
                }
                Some(MemberNode::Local(_)) => self.loss(hosts.snapshot, member, &drained),
                Some(MemberNode::Remote(_)) | None => None,
            });
        }
        let Some(first) = subjects
            .iter()
            .find(|(_, member)| has(&self.voters, member))
        else {
            return Vec::new();
        };
        for voter in self
            .voters
            .iter()
            .filter(|voter| voter.is_cordoned() && stays_up(voter) && !has(&drained, voter))
        {
            let message = format!(
                "The control-plane node {} is cordoned, so somebody may be about to restart it",
                voter.name()
            );
            judgement.cautions.push(Remark::new(
                Code::ControlPlaneCordoned,
                first.1.name(),
                message,
            ));
        }
        // Only its Pod shows that etcd is down on a Node that is Ready.
        let unseen = self
            .voters
            .iter()
            .map(|voter| voter.name())
            .filter(|name| !hosts.listing.has_pods_of(name));
        let unseen: Vec<&str> = unseen.collect();
        let mut lacks = Vec::from_iter(hosts.lack_of_nodes.clone());
        lacks.extend(unseen.first().map(|_| hosts.listing.lack_of_pods()));
        judgement.wanted_nodes.extend(unseen);
        lacks
    }

    fn loss(
        &self,
        snapshot: &Snapshot,
        member: &'a Member<'a>,
        drained: &[&Member],
    ) -> Option<Remark<'a>> {
        let is_last_server = has(&self.servers, member)
            && !self
                .servers
                .iter()
                .any(|server| !has(drained, server) && stays_up(server));
        if is_last_server || self.consists_of(member) {
            let message = "No other control-plane node would be up, so the Kubernetes API would be down while this one restarts";
            let remedy = "Add or repair control-plane nodes, or choose a time at which the cluster can do without its API.";
            return Some(
                Remark::new(Code::QuorumLost, member.name(), message.into()).remedy(remedy),
            );
        }
        if !has(&self.voters, member) {
            return None;
        }
        let others = self.voters.iter().filter(|voter| !has(drained, voter));
        let (up, down): (Vec<&Member>, Vec<&Member>) =
            others.partition(|voter| stays_up(voter) && !has_failing_etcd(snapshot, voter));
        if up.len() * 2 > self.size {
            return None;
        }
        let mut message = format!(
            "The control plane would lose its quorum: only {} of {} etcd members would be known to be up",
            up.len(),
            self.size
        );
        if !down.is_empty() {
            let names = some_names(down.iter().map(|voter| voter.name()));
            message +=
                &format!(". The Node or its etcd is down, restarting or being removed on {names}");
        }
        Some(Remark::new(Code::QuorumLost, member.name(), message).remedy(ONE_AT_A_TIME))
    }
}

/// Two workload clusters may each have a Node of one name, so members are compared by identity.
fn has(members: &[&Member], member: &Member) -> bool {
    members.iter().any(|&own| ptr::eq(own, member))
}

fn has_etcd_label(member: &Member) -> bool {
    let room = member.local_node().and_then(|node| node.room.as_ref());
    room.is_some_and(|room| {
        room.labels
            .get(ETCD_LABEL)
            .is_some_and(|value| value != "false")
    })
}

fn stays_up(member: &Member) -> bool {
    member.is_ready() && !member.is_leaving() && !member.update.may_restart_now
}

/// The kubelet appends the Node's name to that of a static Pod.
fn has_failing_etcd(snapshot: &Snapshot, member: &Member) -> bool {
    let Some(node) = member.local_node() else {
        return false;
    };
    Pod::on_node(snapshot, &node.name).any(|pod| {
        let stem = pod.name.strip_suffix(&node.name);
        pod.is_node_agent
            && matches!(stem, Some("etcd-" | "etcd-manager-main-"))
            && (pod.is_unready || pod.is_pending)
    })
}
