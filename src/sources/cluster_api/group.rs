//! Builds a group from an owner, such as a MachineDeployment, and its Machines.

use std::collections::HashMap;

use chrono::TimeDelta;

use super::cluster::Cluster;
use super::diagnose::{self, StoppedHealthChecks};
use super::machine::{CapiMachine, MACHINE};
use super::owned::{self, OwnedObjects};
use super::owner::{Owner, OwnerId, OwnerKind, Pool, SET};
use super::remote_node::TIME_LIMITS;
use super::required;
use super::size::Limits;
use crate::apis::kubernetes::nodes_by_provider_id;
use crate::model::{
    Broken, Command, CountedNodes, Group, Machine, MachineListing, MachineState, Member,
    MemberNode, Node, NodeListing, Placement, ReachedBy, RolloutProgress, Size, Snapshot,
    SpecProgress, Status, StatusField, Storage, UpdatePhase, count,
};
use crate::time::Time;

pub const NAME: &str = "cluster-api";

struct Builder<'a> {
    snapshot: &'a Snapshot,
    now: Time,
    /// Nodes are matched by provider ID and never by name, because the input's Nodes are usually those of the
    /// management cluster.
    nodes_by_provider_id: HashMap<&'a str, &'a Node>,
    broken_by_namespace: HashMap<&'a str, &'a Broken>,
    stopped_checks: StoppedHealthChecks<'a>,
}

pub fn groups(snapshot: &Snapshot, now: Time) -> Vec<Group<'_>> {
    let by_owner = owned::by_owner(snapshot);
    if by_owner.is_empty() {
        return Vec::new();
    }
    let builder = Builder::new(snapshot, now);
    let mut groups: Vec<Group> = Vec::new();
    let mut previous: Option<&OwnerId> = None;
    for (id, owned) in &by_owner {
        let mut group = builder.build(id, owned);
        // Objects of different kinds may have the same name.
        if previous.is_some_and(|previous| {
            (&previous.namespace, &previous.name) == (&id.namespace, &id.name)
        }) && let Some(placement) = &mut group.placement
        {
            placement.long_name += &format!("/{}", id.kind.name());
        }
        previous = Some(id);
        groups.push(group);
    }
    groups
}

impl<'a> Builder<'a> {
    fn new(snapshot: &'a Snapshot, now: Time) -> Self {
        let mut broken_by_namespace = HashMap::new();
        for broken in snapshot.broken() {
            for namespace in broken.owners.iter().filter(|owner| owner.source == NAME) {
                broken_by_namespace.insert(namespace.name.as_str(), broken);
            }
        }
        Self {
            snapshot,
            now,
            nodes_by_provider_id: nodes_by_provider_id(snapshot),
            broken_by_namespace,
            stopped_checks: StoppedHealthChecks::of(snapshot),
        }
    }

    fn build(&self, id: &'a OwnerId, owned: &OwnedObjects<'a>) -> Group<'a> {
        let mut group = named_group(id, owned);
        group.set_members(
            owned
                .machines
                .iter()
                .map(|machine| self.member(machine, owned))
                .collect(),
        );
        if group.has_update_under_way() {
            group.rollout = RolloutProgress::Replacing;
        }
        group.time_limits = TIME_LIMITS;
        let drain_timeouts = owned
            .machines
            .iter()
            .filter_map(|machine| machine.drain_timeout);
        group.time_limits.deletion = drain_timeouts.fold(TIME_LIMITS.deletion, TimeDelta::max);
        group.up_to_date_hint = Some(match id.kind {
            OwnerKind::MachineDeployment
                if owned.sets.is_empty() && !self.snapshot.coverage.is_complete_list_of(&SET) =>
            {
                SET.how_to_add()
            }
            OwnerKind::MachineDeployment => {
                "no MachineSet shows the revision of each Machine".into()
            }
            _ => format!(
                "the controller of a {} does not report which Machines are up to date",
                id.kind.name()
            ),
        });
        if let Some(owner) = owned.owner {
            self.add_owner(&mut group, owner);
        }
        group.size = Some(size_of(owned.owner, group.shows_machines()));
        group.required = required::nodes(&group, id, owned, self.now);
        self.mark_missing_objects(&mut group, id, owned);
        group.findings =
            diagnose::findings(self.snapshot, &group, owned, &self.stopped_checks, self.now);
        group
    }

    fn member(&self, object: &'a CapiMachine, owned: &OwnedObjects) -> Member<'a> {
        let local_node = self.nodes_by_provider_id.get(&*object.provider_id).copied();
        let mut member = Member::of_machine(
            Self::machine(object),
            local_node,
            owned.is_up_to_date(object),
        );
        if member.node.is_none() {
            member.node = object.remote_node.as_ref().map(MemberNode::Remote);
        }
        if member.up_to_date == Some(false) {
            member.update.phase = UpdatePhase::Pending;
        }
        member
    }

    fn machine(object: &'a CapiMachine) -> Machine<'a> {
        let state = match object.deleting_since {
            Some(_) => MachineState::Deleting,
            None if object.has_joined => MachineState::Running,
            None => MachineState::Creating,
        };
        let namespace = &object.owner.namespace;
        let mut machine = Machine {
            state,
            since: object.deleting_since.or(object.created),
            error: object.failure.clone(),
            zone: object.zone.as_deref(),
            namespace: Some(namespace),
            has_vm: Some(!object.provider_id.is_empty()),
            retry: object.retry,
            ..Machine::named(&object.name, &object.provider_id, object.deletion_stage)
        };
        if state == MachineState::Running && object.failure.is_none() {
            return machine;
        }
        machine.reasons.extend(&object.reasons);
        machine.objects.push(("Machine", &object.name));
        if let Some(reference) = object
            .infrastructure
            .as_deref()
            .filter(|reference| !reference.kind.is_empty())
        {
            machine.objects.push((&reference.kind, &reference.name));
            machine.command = Some(Command::describe(
                &reference.resource(),
                namespace,
                &reference.name,
            ));
        }
        machine
    }

    fn add_owner(&self, group: &mut Group<'a>, owner: &'a Owner) {
        group.zones = &owner.zones;
        // An old node that is down also keeps the owner unsettled, and says nothing about the new machines.
        if owner.pool.is_none() && !group.members.iter().any(Member::is_not_ready) {
            group.scaling_since = owner.unsettled_since;
        }
        if owner.is_rolling_out {
            group.rollout = RolloutProgress::Replacing;
        }
        group.spec = SpecProgress::new(owner.is_being_deleted, owner.has_unobserved_spec);
        // The controller counts a node that it cannot see as not ready, so its count is reliable only if the readiness
        // of every node is known.
        let is_ready_count_reliable = group.ready_count().is_some() && owner.pool.is_none();
        group.storage = Storage::Elsewhere(Box::new(Status {
            instances: owner.counts.machines.map(i64::from),
            ready: owner
                .counts
                .ready
                .filter(|_| is_ready_count_reliable)
                .map(i64::from),
            up_to_date: owner
                .counts
                .up_to_date
                .filter(|_| owner.pool.is_none())
                .map(i64::from),
            ..Status::default()
        }));
        if let Some(pool) = &owner.pool {
            if group.members.is_empty() {
                self.add_pool_members(group, owner, pool);
            }
            group.failures.extend(pool.failure.clone());
        }
    }

    fn add_pool_members(&self, group: &mut Group<'a>, owner: &Owner, pool: &'a Pool) {
        let node_of = |id: &String| self.nodes_by_provider_id.get(id.as_str()).copied();
        let has_all_nodes =
            count(pool.provider_ids.iter().filter_map(node_of).count()) >= pool.nodes.total;
        let mut members = Vec::new();
        for id in &pool.provider_ids {
            let machine = Machine {
                id: id.into(),
                name: id.into(),
                state: MachineState::Running,
                ..Machine::default()
            };
            members.push(Member::of_machine(
                machine,
                node_of(id).filter(|_| has_all_nodes),
                None,
            ));
        }
        group.set_members(members);
        if pool.provider_ids.is_empty() && pool.nodes.total > 0 {
            group.machine_listing = MachineListing::Hidden;
        }
        if !has_all_nodes {
            // When the workload cluster is unreachable, a pool keeps its last count and has no condition that shows the
            // problem. So we check the Cluster's probe.
            let cluster = Cluster::named(self.snapshot, &owner.id.namespace, &owner.cluster);
            let is_reachable = cluster.is_none_or(|cluster| cluster.failed_probe.is_none());
            group.node_listing = NodeListing::Counted(CountedNodes {
                ready: pool.nodes.ready.filter(|_| is_reachable),
                ..pool.nodes
            });
        }
    }

    fn mark_missing_objects(&self, group: &mut Group, id: &OwnerId, owned: &OwnedObjects) {
        let coverage = &self.snapshot.coverage;
        if let Some(broken) = self.broken_by_namespace.get(&*id.namespace) {
            return group.mark_unknown(StatusField::ALL, broken.message.clone());
        }
        match owned.owner {
            // If a complete list lacks the owner, the owner was deleted before its Machines, and no input is missing.
            None => {
                if let Some(kind) = id
                    .kind
                    .kind()
                    .filter(|kind| !coverage.is_complete_list_of(kind))
                {
                    let sign = Some("the group's Machines name one as their owner");
                    group.mark_gap(kind.unknown_without, coverage.absence_reason(kind, sign));
                }
            }
            Some(owner) if owner.pool.is_none() && owned.machines.is_empty() => {
                let has = |field, count: Option<u32>| {
                    count
                        .filter(|&count| count > 0)
                        .map(|count| format!("the group has {field}: {count}"))
                };
                let counted = has("status.replicas", owner.counts.machines);
                let wanted = counted.clone().or(has("spec.replicas", owner.desired));
                let reason = coverage.missing_reason(&MACHINE, wanted.as_deref());
                group.mark_gap(
                    MACHINE.unknown_without,
                    reason.or(coverage.partial_reason(&MACHINE, counted.as_deref())),
                );
            }
            Some(_) => {}
        }
    }
}

fn named_group<'a>(id: &'a OwnerId, owned: &OwnedObjects<'a>) -> Group<'a> {
    let cluster = owned.cluster();
    let own_name = if id.kind == OwnerKind::Cluster {
        format!("{cluster}-machines")
    } else {
        id.name.clone()
    };
    let own_name = own_name.trim_start_matches('-');
    let long_name = format!("{}/{own_name}", id.namespace)
        .trim_start_matches('/')
        .to_owned();
    let mut group = Group::new(own_name, NAME);
    group.role = id.kind.name();
    group.is_control_plane = id.kind.is_control_plane();
    group.objects.push((id.kind.name(), &id.name));
    group
        .objects
        .extend(owned.sets.keys().map(|&name| ("MachineSet", name)));
    group.storage = Storage::Elsewhere(Box::default());
    group.aliases = vec![long_name.clone().into(), own_name.to_owned().into()];
    group
        .autoscaler_ids
        .push(OwnerId::key(&id.kind, &id.namespace, &id.name));
    group.placement = Some(Placement {
        namespace: &id.namespace,
        cluster,
        long_name,
    });

    let alias = if id.kind.is_control_plane() {
        Some("control-plane")
    } else {
        owned.owner.and_then(|owner| owner.alias.as_deref())
    };
    if let Some(alias) = alias {
        let in_cluster = format!("{cluster}/{alias}");
        // The names of a ClusterClass's objects end in random letters, so the name in the topology is shown instead.
        if owned.owner.is_some_and(|owner| owner.is_of_topology) && !cluster.is_empty() {
            group.name.clone_from(&in_cluster);
        }
        group.aliases.extend([alias.into(), in_cluster.into()]);
    }
    group
}

fn size_of(owner: Option<&Owner>, shows_machines: bool) -> Size {
    let desired = owner.and_then(|owner| owner.desired);
    let (min, max) = match owner.map(|owner| owner.limits) {
        Some(Limits::Set { min, max }) => (min, Some(max)),
        Some(Limits::None | Limits::Unusable) | None => (None, None),
    };
    Size {
        desired,
        requested: desired.unwrap_or(0),
        min,
        max,
        reached_by: if shows_machines {
            ReachedBy::Machines
        } else {
            ReachedBy::Nodes
        },
        is_stated: true,
    }
}
