//! Builds a group for each MachineSet, one for the control plane, and one for each pool's Nodes that have no Machine.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::TimeDelta;

use super::config_pool::POOL;
use super::daemon::{self, ROLE_PREFIX};
use super::machine::{ApiMachine, MACHINE};
use super::machine_set::{Authority, ControlPlaneSet, MachineSet, SET};
use super::names::{MASTER, NAME, NAMESPACE, describe};
use super::pools::Pools;
use super::{health_check, members, rollout};
use crate::apis::kubernetes::NODE;
use crate::model::{
    Broken, Group, MachineListing, Node, ReachedBy, Requirement, RolloutProgress, Size, Snapshot,
    SpecProgress, Status, StatusField, Storage, Twin, count,
};
use crate::rules::{self, replacement::starting_machines};
use crate::time::Time;

/// The namespace of the MachineSets' copies in Cluster API.
const TWIN_NAMESPACE: &str = "openshift-cluster-api";
/// A hook holds a control-plane Machine until its replacement has become a member of etcd.
const CONTROL_PLANE_DELETION: TimeDelta = TimeDelta::minutes(40);

#[derive(Default)]
struct Objects<'a> {
    set: Option<&'a MachineSet>,
    machines: Vec<&'a ApiMachine>,
    nodes_without_machine: Vec<&'a Node>,
}

pub fn groups(snapshot: &Snapshot, now: Time) -> Vec<Group<'_>> {
    let pools = Pools::of(snapshot);
    let broken_nodes: HashMap<&str, &Broken> = snapshot
        .broken()
        .filter(|broken| *broken.kind == NODE)
        .map(|broken| (&*broken.name, broken))
        .collect();
    let mut groups = Vec::new();
    for (name, objects) in by_group(snapshot, &pools, &broken_nodes) {
        let mut group = build(snapshot, &pools, name, &objects, now);
        for broken in objects
            .machines
            .iter()
            .filter_map(|machine| broken_nodes.get(&*machine.node_name))
        {
            // The pipeline marks the group that has the name of the Node's pool.
            if broken.owners.iter().all(|owner| owner.name != name) {
                group.mark_unknown(&[StatusField::Nodes], broken.message.clone());
            }
        }
        groups.push(group);
    }
    rollout::add_to_groups(snapshot, &pools, &mut groups, now);
    groups
}

fn by_group<'a>(
    snapshot: &'a Snapshot,
    pools: &Pools<'a>,
    broken_nodes: &HashMap<&str, &'a Broken>,
) -> BTreeMap<&'a str, Objects<'a>> {
    let mut groups: BTreeMap<&str, Objects> = BTreeMap::new();
    for set in snapshot.all::<MachineSet>() {
        groups.entry(&set.name).or_default().set = Some(set);
    }
    // Where no MachineSet has a pool's Nodes, the pool is shown even if it is empty.
    if groups.is_empty() && snapshot.group_label.is_none() {
        groups.extend(
            pools
                .all()
                .iter()
                .map(|pool| (&*pool.name, Objects::default())),
        );
    }
    if snapshot.only::<ControlPlaneSet>().is_some() {
        groups.entry(MASTER).or_default();
    }
    let mut with_machine = HashSet::new();
    for machine in snapshot.all::<ApiMachine>() {
        groups
            .entry(&machine.group)
            .or_default()
            .machines
            .push(machine);
        with_machine.insert(&*machine.node_name);
    }
    for node in snapshot
        .all::<Node>()
        .filter(|node| !with_machine.contains(&*node.name))
    {
        let has_users_label = snapshot
            .group_label
            .as_ref()
            .is_some_and(|key| node.labels.non_empty(key).is_some());
        if let Some(pool) = pools.name_for(node).filter(|_| !has_users_label) {
            groups
                .entry(pool)
                .or_default()
                .nodes_without_machine
                .push(node);
        }
    }
    for (_, broken) in broken_nodes
        .iter()
        .filter(|(name, _)| !with_machine.contains(*name))
    {
        for owner in broken.owners.iter().filter(|owner| owner.source == NAME) {
            groups.entry(&owner.name).or_default();
        }
    }
    groups
}

fn build<'a>(
    snapshot: &'a Snapshot,
    pools: &Pools<'a>,
    name: &'a str,
    objects: &Objects<'a>,
    now: Time,
) -> Group<'a> {
    let mut group = Group::new(name, NAME);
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
    if group
        .members
        .iter()
        .any(|member| member.update.is_under_way())
    {
        group.rollout = RolloutProgress::MachinesOutdated;
    }
    group.up_to_date_hint = Some(match pools.all() {
        [] => POOL.how_to_add(),
        _ => "a Node of the group is in no MachineConfigPool of the input, as a Windows node is"
            .into(),
    });
    match objects.set {
        Some(set) => add_set(&mut group, snapshot, set, now),
        None if name == MASTER => add_control_plane(&mut group, snapshot, pools),
        None if objects.machines.is_empty() => add_pool(&mut group, snapshot, pools),
        None => add_machines_without_set(&mut group, snapshot, &objects.machines),
    }
    if let Some(broken) = snapshot
        .broken()
        .find(|broken| *broken.kind == POOL && broken.name != name)
        && group
            .nodes()
            .any(|node| pools.name_for(node) == Some(&broken.name))
    {
        group.mark_unknown(POOL.unknown_without, broken.message.clone());
    }
    group.findings.extend(daemon::degraded_nodes(&group));
    group
        .findings
        .extend(health_check::check(snapshot, &objects.machines));
    group
}

fn add_set<'a>(group: &mut Group<'a>, snapshot: &Snapshot, set: &'a MachineSet, now: Time) {
    let name = &set.name;
    group.role = "MachineSet";
    group.spec = set.spec;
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
        instances: Some(set.counted_machines.into()),
        ..Status::default()
    }));
    group.twin = set.authority.map(|authority| Twin {
        long_name: format!("{TWIN_NAMESPACE}/{name}"),
        is_authoritative: authority == Authority::Elsewhere,
    });
    if group.machine_count() == 0 {
        let counted = (set.counted_machines > 0).then_some("the MachineSet's status counts some");
        mark_missing_machines(group, snapshot, counted, set.replicas > 0);
    }
    if !set.error.is_empty() {
        let finding = rules::GROUP_ERROR
            .error("The Machine API cannot use the MachineSet")
            .details([&set.error]);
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

fn mark_missing_machines(
    group: &mut Group,
    snapshot: &Snapshot,
    counted: Option<&str>,
    wants_machines: bool,
) {
    let coverage = &snapshot.coverage;
    let reason = coverage.missing_reason(
        &MACHINE,
        counted.or(wants_machines.then_some("the group should have some")),
    );
    group.mark_gap(
        MACHINE.unknown_without,
        reason.or(coverage.partial_reason(&MACHINE, counted)),
    );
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
    group.aliases = vec![MASTER.into(), "control-plane".into()];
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
