//! Builds a group for each MachineSet, one for the control plane, and one for each pool's Nodes that have no Machine.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use chrono::TimeDelta;

use super::config_pool::POOL;
use super::daemon::ROLE_PREFIX;
use super::machine::{ApiMachine, MACHINE};
use super::machine_set::{Authority, ControlPlaneSet, MachineSet, SET};
use super::names::{MASTER, NAME, NAMESPACE, describe};
use super::pools::Pools;
use super::{degraded, health_check, members, remedies, rollout};
use crate::apis::kubernetes::NODE;
use crate::model::{
    Broken, Group, Kind, MachineListing, Node, ReachedBy, Requirement, RolloutProgress, Size,
    Snapshot, SpecProgress, Status, StatusField, Storage, Twin, count,
};
use crate::rules::eviction::Budgets;
use crate::rules::{self, replacement::starting_machines};
use crate::time::Time;

/// The namespace of the MachineSets' copies in Cluster API.
const TWIN_NAMESPACE: &str = "openshift-cluster-api";
/// A hook holds a control-plane Machine until its replacement has become a member of etcd.
const CONTROL_PLANE_DELETION: TimeDelta = TimeDelta::minutes(40);
/// A server is inspected, written and restarted several times before it joins.
const BARE_METAL_CREATION: TimeDelta = TimeDelta::hours(1);

#[derive(Default)]
struct Objects<'a> {
    set: Option<&'a MachineSet>,
    machines: Vec<&'a ApiMachine>,
    nodes_without_machine: Vec<&'a Node>,
}

/// A MachineSet may have the name of a pool. The control plane's Machines and its pool make one group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    Machines(&'a str),
    Pool(&'a str),
}

impl<'a> Key<'a> {
    fn of_pool(name: &'a str) -> Self {
        if name == MASTER {
            Self::Machines(name)
        } else {
            Self::Pool(name)
        }
    }
}

struct Builder<'a> {
    snapshot: &'a Snapshot,
    pools: Pools<'a>,
    budgets: Budgets<'a>,
    /// The Nodes and the pools that could not be decoded, by name.
    broken_nodes: HashMap<&'a str, &'a Broken>,
    broken_pools: HashMap<&'a str, &'a Broken>,
    now: Time,
}

pub fn groups(snapshot: &Snapshot, now: Time) -> Vec<Group<'_>> {
    let broken = |kind: &'static Kind| {
        let of_kind = snapshot.broken().filter(move |broken| broken.kind == kind);
        of_kind.map(|broken| (&*broken.name, broken)).collect()
    };
    let (pools, broken_nodes) = (Pools::of(snapshot), broken(&NODE));
    let by_group = by_group(snapshot, &pools, &broken_nodes);
    if by_group.is_empty() {
        return Vec::new();
    }
    let builder = Builder {
        snapshot,
        pools,
        budgets: Budgets::of(snapshot),
        broken_nodes,
        broken_pools: broken(&POOL),
        now,
    };
    let mut groups = Vec::new();
    for (&key, objects) in &by_group {
        let mut group = builder.build(key, objects);
        if let Key::Pool(name) = key
            && by_group.contains_key(&Key::Machines(name))
        {
            group.name = format!("machineconfigpool/{name}");
        }
        groups.push(group);
    }
    rollout::add_to_groups(snapshot, &builder.pools, &mut groups, now);
    groups
}

fn by_group<'a>(
    snapshot: &'a Snapshot,
    pools: &Pools<'a>,
    broken_nodes: &HashMap<&str, &'a Broken>,
) -> BTreeMap<Key<'a>, Objects<'a>> {
    let mut groups: BTreeMap<Key, Objects> = BTreeMap::new();
    for set in snapshot.all::<MachineSet>() {
        groups.entry(Key::Machines(&set.name)).or_default().set = Some(set);
    }
    // In a cluster without MachineSets, a pool is shown even if it is empty.
    if groups.is_empty() && snapshot.group_label.is_none() {
        for pool in pools.all() {
            groups.entry(Key::of_pool(&pool.name)).or_default();
        }
    }
    if snapshot.only::<ControlPlaneSet>().is_some() {
        groups.entry(Key::Machines(MASTER)).or_default();
    }
    let mut with_machine = HashSet::new();
    for machine in snapshot.all::<ApiMachine>() {
        groups
            .entry(Key::Machines(&machine.group))
            .or_default()
            .machines
            .push(machine);
        with_machine.insert(&*machine.node_name);
    }
    for node in snapshot.all::<Node>() {
        let users_label = snapshot
            .group_label
            .as_ref()
            .and_then(|key| node.labels.non_empty(key));
        if !with_machine.contains(&*node.name)
            && users_label.is_none()
            && let Some(pool) = pools.name_for(node)
        {
            groups
                .entry(Key::of_pool(pool))
                .or_default()
                .nodes_without_machine
                .push(node);
        }
    }
    for (name, broken) in broken_nodes {
        if !with_machine.contains(name)
            && let Some(pool) = broken.owners.iter().find(|owner| owner.source == NAME)
        {
            groups.entry(Key::of_pool(&pool.name)).or_default();
        }
    }
    groups
}

impl<'a> Builder<'a> {
    fn build(&self, key: Key<'a>, objects: &Objects<'a>) -> Group<'a> {
        let (snapshot, pools) = (self.snapshot, &self.pools);
        let (Key::Machines(name) | Key::Pool(name)) = key;
        let mut group = Group::new(name, NAME);
        group.aliases.push(name.into());
        group.storage = Storage::Elsewhere(Box::default());
        let of_machines = objects
            .machines
            .iter()
            .map(|machine| members::of_machine(snapshot, pools, machine));
        let of_nodes = objects
            .nodes_without_machine
            .iter()
            .map(|node| members::of_node(pools, node));
        group.set_members(of_machines.chain(of_nodes).collect());
        if objects.machines.iter().any(|machine| machine.is_bare_metal) {
            group.time_limits.creation = BARE_METAL_CREATION;
        }
        match (key, objects.set) {
            (_, Some(set)) => add_set(&mut group, snapshot, set, self.now),
            (Key::Machines(MASTER), None) => add_control_plane(&mut group, snapshot, pools),
            (Key::Machines(_), None) => {
                add_machines_without_set(&mut group, snapshot, &objects.machines)
            }
            (Key::Pool(_), None) => add_pool(&mut group, snapshot, pools),
        }
        self.add_updates(&mut group);
        self.mark_unreadable_objects(&mut group, &objects.machines);
        group
            .findings
            .extend(degraded::check(snapshot, &self.budgets, &group));
        group
            .findings
            .extend(health_check::check(snapshot, &objects.machines));
        group
    }

    /// Adds what the pools of the group's Nodes say about updates. `-g` also selects a group by those pools' names.
    fn add_updates(&self, group: &mut Group<'a>) {
        group.up_to_date_hint = Some(match self.pools.all() {
            [] => POOL.how_to_add(),
            _ => {
                "a Node of the group is in no MachineConfigPool of the input, as a Windows node is"
                    .into()
            }
        });
        if group.has_update_under_way() {
            group.rollout = RolloutProgress::MachinesOutdated;
        }
        let names: BTreeSet<&str> = group
            .nodes()
            .filter_map(|node| self.pools.name_for(node))
            .collect();
        for name in names {
            group.aliases.push(name.into());
            if let Some(pool) = self.pools.get(name) {
                group.updating_since = group.updating_since.or(pool.updating_since);
                if pool.render_failure.is_some() {
                    group.rollout = RolloutProgress::MachinesOutdated;
                }
                if pool.has_unobserved_spec && group.spec == SpecProgress::Observed {
                    group.spec = SpecProgress::NotObserved;
                }
            } else if let Some(broken) = self
                .broken_pools
                .get(name)
                .filter(|_| name != group.label())
            {
                group.mark_unknown(POOL.unknown_without, broken.message.clone());
            } else {
                group.mark_gap(
                    POOL.unknown_without,
                    self.snapshot.coverage.missing_reason(&POOL, None),
                );
            }
        }
    }

    /// The pipeline marks the group that has the name of an undecodable Node's pool, but not that Node's MachineSet.
    fn mark_unreadable_objects(&self, group: &mut Group, machines: &[&ApiMachine]) {
        for broken in machines
            .iter()
            .filter_map(|machine| self.broken_nodes.get(&*machine.node_name))
        {
            if broken
                .owners
                .iter()
                .all(|owner| owner.name != group.label())
            {
                group.mark_unknown(&[StatusField::Nodes], broken.message.clone());
            }
        }
        // One damaged file of an archive may have been any group's Machine.
        if !machines.is_empty() {
            group.mark_gap(
                MACHINE.unknown_without,
                self.snapshot.coverage.missing_reason(&MACHINE, None),
            );
        }
    }
}

fn add_set<'a>(group: &mut Group<'a>, snapshot: &Snapshot, set: &'a MachineSet, now: Time) {
    let name = &set.name;
    group.role = "MachineSet";
    group.spec = set.spec;
    group.failure_remedy = remedies::for_machine_set;
    group.size = Some(Size::of_machines(Some(set.replicas), set.min, set.max));
    group.required = Requirement::of_replicas(set.replicas, 0, starting_machines(group, now));
    group.objects.push(("MachineSet", name));
    group
        .autoscaler_ids
        .push(format!("MachineSet/{NAMESPACE}/{name}"));
    group.node_labels = set
        .node_labels
        .iter()
        .map(|(key, value)| (key.into(), value.as_str()))
        .collect();
    group.storage = Storage::Elsewhere(Box::new(Status {
        instances: Some(set.counted_machines.into()).filter(|&machines| machines > 0),
        ..Status::default()
    }));
    group.twin = set.authority.map(|authority| Twin {
        long_name: format!("{TWIN_NAMESPACE}/{name}"),
        is_authoritative: authority == Authority::Elsewhere,
    });
    if group.machine_count() == 0 {
        let gap = snapshot.coverage.missing_machines_reason(
            &MACHINE,
            set.counted_machines > 0,
            set.replicas > 0,
        );
        group.mark_gap(MACHINE.unknown_without, gap);
    }
    if !set.error.is_empty() {
        let finding = rules::GROUP_ERROR
            .error("The Machine API cannot use the MachineSet")
            .quoted_details([&set.error]);
        let remedy = "Correct the setting that the message names in the MachineSet. The change applies only to new machines.";
        group
            .findings
            .push(finding.remedy(remedy).command(describe("machineset", name)));
    }
    if set.authority == Some(Authority::Elsewhere) {
        let finding = rules::PAUSED.warning(
            "The MachineSet is only a copy, because its machines are managed through Cluster API",
        );
        group.findings.push(finding.remedy(format!(
            "Add Cluster API's MachineSets and Machines in {TWIN_NAMESPACE} to the input."
        )));
    } else if set.spec == SpecProgress::NotObserved {
        group.findings.push(rules::spec_not_observed());
    }
}

fn add_control_plane<'a>(group: &mut Group<'a>, snapshot: &Snapshot, pools: &Pools<'a>) {
    let desired = snapshot
        .only::<ControlPlaneSet>()
        .and_then(|set| set.replicas);
    if group.machine_count() == 0 {
        add_pool(group, snapshot, pools);
    }
    if group.machine_count() > 0 || desired.is_some() {
        let mut size = Size::of_machines(desired, None, None);
        if !group.shows_machines() {
            size.reached_by = ReachedBy::Nodes;
        }
        group.size = Some(size);
    }
    group.role = "control plane";
    group.aliases.push("control-plane".into());
    group.failure_remedy = remedies::for_control_plane;
    group.is_control_plane = true;
    group.time_limits.deletion = CONTROL_PLANE_DELETION;
    let staying = group.members.iter().filter(|member| !member.is_leaving());
    group.required = Requirement::majority_of(desired.unwrap_or(count(staying.count())));
}

fn add_pool<'a>(group: &mut Group<'a>, snapshot: &Snapshot, pools: &Pools<'a>) {
    group.role = "MachineConfigPool";
    group.machine_listing = MachineListing::Hidden;
    let has_staying_node = group.members.iter().any(|member| !member.is_leaving());
    group.required = Requirement::new(has_staying_node.into(), "");
    group
        .node_labels
        .push((format!("{ROLE_PREFIX}{}", group.name).into(), ""));
    // The pool counts the Nodes of the MachineSets too.
    if let Some(pool) = pools
        .get(&group.name)
        .filter(|_| snapshot.only::<ApiMachine>().is_none())
    {
        group.storage = Storage::Elsewhere(Box::new(Status {
            nodes: Some(pool.counted_nodes.into()),
            ..Status::default()
        }));
    }
}

fn add_machines_without_set(group: &mut Group, snapshot: &Snapshot, machines: &[&ApiMachine]) {
    group.role = "Machines";
    group.size = Some(Size::of_machines(None, None, None));
    let has_staying_node = group
        .members_with_nodes()
        .any(|member| !member.is_leaving());
    group.required = Requirement::new(has_staying_node.into(), "");
    if machines.iter().any(|machine| machine.has_set()) && !snapshot.is_broken(&SET, &group.name) {
        let gap = snapshot
            .coverage
            .absence_reason(&SET, Some("the group's Machines name one as their owner"));
        group.mark_gap(SET.unknown_without, gap);
    }
}
