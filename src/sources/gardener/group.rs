//! Builds a group from the MachineDeployments and Machines of one pool in one namespace.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::TimeDelta;
use serde_json::json;

use super::deployment::{DEPLOYMENT, Deployment};
use super::diagnose;
use super::machine::{MACHINE, PoolMachine, is_obstacle};
use super::names::{NAME, POOL_LABEL, describe, zone_number};
use super::worker::{LastError, Pool, Worker};
use crate::apis::kubernetes::nodes_by_provider_id;
use crate::failure::Class;
use crate::model::{
    Group, Machine, MachineState, Member, MemberNode, Node, Object, Requirement, Retry,
    RolloutProgress, Size, Snapshot, SpecProgress, Status, StatusField, Storage, TimeLimits,
    UpdatePhase, count, saturate,
};
use crate::rules::replacement::starting_machines;
use crate::time::{Time, is_overdue};

/// MCM's own defaults.
const TIME_LIMITS: TimeLimits = TimeLimits {
    creation: TimeDelta::minutes(20),
    deletion: TimeDelta::hours(2),
};

#[derive(Default)]
pub struct Objects<'a> {
    pub spec: Option<&'a Pool>,
    pub worker_error: Option<&'a LastError>,
    pub deployments: Vec<&'a Deployment>,
    /// Each Machine comes with its MachineDeployment, if the input has that.
    pub machines: Vec<(&'a PoolMachine, Option<&'a Deployment>)>,
}

pub fn groups(snapshot: &Snapshot, now: Time) -> Vec<Group<'_>> {
    let by_pool = by_pool(snapshot);
    if by_pool.is_empty() {
        return Vec::new();
    }
    // The input's Nodes are usually the seed's own, so they are matched by provider ID and never by name.
    let nodes = nodes_by_provider_id(snapshot);
    let mut groups = Vec::new();
    for (&(namespace, pool), objects) in &by_pool {
        let mut group = named_group(namespace, pool, objects);
        let members = objects.machines.iter().map(|&(machine, deployment)| {
            member(
                machine,
                deployment,
                objects,
                nodes.get(&*machine.provider_id).copied(),
            )
        });
        group.set_members(members.collect());
        add_failures(&mut group, objects);
        add_deployments(&mut group, objects, now);
        mark_missing_objects(&mut group, snapshot, objects);
        group.findings = diagnose::findings(&group, objects, now);
        groups.push(group);
    }
    groups
}

/// The key is a namespace and the name of a pool.
fn by_pool(snapshot: &Snapshot) -> BTreeMap<(&str, &str), Objects<'_>> {
    let mut pools: BTreeMap<(&str, &str), Objects> = BTreeMap::new();
    let mut by_name = HashMap::new();
    for deployment in snapshot.all::<Deployment>() {
        by_name.insert((&*deployment.namespace, &*deployment.name), deployment);
        pools
            .entry((&deployment.namespace, deployment.group()))
            .or_default()
            .deployments
            .push(deployment);
    }
    for machine in snapshot.all::<PoolMachine>() {
        let deployment = by_name
            .get(&(&*machine.namespace, &*machine.deployment))
            .copied();
        let without_pool = if machine.deployment.is_empty() {
            "machines"
        } else {
            &machine.deployment
        };
        let pool = deployment
            .map(Deployment::group)
            .or(machine.pool.as_deref())
            .unwrap_or(without_pool);
        pools
            .entry((&machine.namespace, pool))
            .or_default()
            .machines
            .push((machine, deployment));
    }
    for worker in snapshot.all::<Worker>() {
        for pool in &worker.pools {
            let objects = pools.entry((&worker.namespace, &pool.name)).or_default();
            (objects.spec, objects.worker_error) = (Some(pool), worker.error.as_ref());
        }
    }
    pools
}

fn named_group<'a>(namespace: &'a str, pool: &'a str, objects: &Objects<'a>) -> Group<'a> {
    let mut group = Group::in_namespace(namespace, pool, NAME);
    let is_pool = objects.spec.is_some()
        || objects
            .deployments
            .iter()
            .any(|deployment| deployment.pool.is_some())
        || objects
            .machines
            .iter()
            .any(|(machine, _)| machine.pool.is_some());
    group.role = if is_pool {
        "worker pool"
    } else {
        "MachineDeployment"
    };
    for deployment in &objects.deployments {
        group.objects.push(("MachineDeployment", &deployment.name));
        group.aliases.push(deployment.name.as_str().into());
        group.autoscaler_ids.extend([
            deployment.name.clone(),
            format!("{namespace}.{}", deployment.name),
        ]);
    }
    group.up_to_date_hint = Some(
        "the input lacks the MachineDeployment of a Machine, or the name of its MachineClass"
            .into(),
    );
    group
}

/// A node template has the zone only on some clouds. Elsewhere the MachineDeployment's name has the zone's number.
fn zone_of<'a>(deployment: &'a Deployment, objects: &Objects<'a>) -> Option<&'a str> {
    if deployment.zone.is_some() {
        return deployment.zone.as_deref();
    }
    let number = zone_number(&deployment.name).filter(|_| deployment.pool.is_some())?;
    let listed = objects
        .spec
        .and_then(|pool| pool.zones.get(number.checked_sub(1)?));
    listed
        .map(String::as_str)
        .or(deployment.name.rsplit('-').next())
}

fn member<'a>(
    object: &'a PoolMachine,
    deployment: Option<&'a Deployment>,
    objects: &Objects<'a>,
    node: Option<&'a Node>,
) -> Member<'a> {
    let id = if object.provider_id.is_empty() {
        &object.name
    } else {
        &object.provider_id
    };
    let mut machine = Machine {
        id: id.into(),
        name: object.name.as_str().into(),
        state: object.state,
        since: object.deleting_since.or(object.created),
        error: object.failure.clone(),
        zone: deployment
            .and_then(|deployment| zone_of(deployment, objects))
            .or(object.zone.as_deref()),
        reasons: object.reason.iter().collect(),
        namespace: Some(&object.namespace),
        deletion_stage: object.deletion_stage,
        has_vm: Some(!object.provider_id.is_empty()),
        retry: Some(if object.preserved_until.is_some() {
            Retry::Never
        } else {
            Retry::Automatic
        }),
        ..Machine::default()
    };
    if let Some(error) = &mut machine.error {
        error.zone = machine.zone.map(String::from);
        if let Some(of_worker) = objects
            .worker_error
            .filter(|own| own.description.contains(&object.name))
            && error.class() == Class::Unknown
        {
            error.stated_class = Some(of_worker.class());
        }
    }
    if let Some(stage) = object.deletion_stage {
        machine.details.push(("deletionStage", json!(stage)));
    }
    if object.state != MachineState::Running || object.failure.is_some() {
        machine.objects.push(("Machine", &object.name));
        machine.command = Some(describe("machine", &object.namespace, &object.name));
    }
    let current_class = deployment
        .map(|deployment| &deployment.class)
        .filter(|class| !class.is_empty());
    let up_to_date =
        current_class.map(|class| *class == object.class && !object.is_updating_in_place);
    let mut member = Member::of_machine(machine, node, up_to_date);
    member.node = member.node.or(object.node.as_ref().map(MemberNode::Remote));
    if object.is_updating_in_place {
        member.update.phase = UpdatePhase::Active;
        member.update.stage = Some("InPlaceUpdating");
    } else if up_to_date == Some(false) {
        member.update.phase = UpdatePhase::Pending;
    }
    member
}

/// Adds the entries of `failedMachines` whose Machines are not in the input. MCM rebuilds that list on every pass.
fn add_failures(group: &mut Group, objects: &Objects) {
    let shown: HashSet<&str> = objects
        .machines
        .iter()
        .map(|(machine, _)| &*machine.name)
        .collect();
    let listed = objects
        .deployments
        .iter()
        .flat_map(|deployment| &deployment.failures);
    group.failures.extend(
        listed
            .filter(|failure| !shown.contains(&*failure.name) && is_obstacle(failure))
            .cloned(),
    );
}

fn add_deployments<'a>(group: &mut Group<'a>, objects: &Objects<'a>, now: Time) {
    let deployments = || objects.deployments.iter().copied();
    let sum = |field: fn(&Deployment) -> u32| {
        saturate(deployments().map(|own| u64::from(field(own))).sum())
    };
    let desired = (!objects.deployments.is_empty()).then(|| sum(|own| own.replicas));
    let limits = objects
        .spec
        .map(|pool| (pool.minimum, pool.maximum))
        .unzip();
    group.size = Some(Size::of_machines(desired, limits.0, limits.1));
    group.desired_by_zone = deployments()
        .map(|own| (zone_of(own, objects), own.replicas))
        .collect();
    group.time_limits = TimeLimits {
        creation: deployments()
            .filter_map(|own| own.creation_timeout)
            .max()
            .unwrap_or(TIME_LIMITS.creation),
        deletion: deployments()
            .filter_map(|own| own.drain_timeout)
            .max()
            .unwrap_or(TIME_LIMITS.deletion),
    };
    group.spec = SpecProgress::new(
        desired.is_some() && deployments().all(|own| own.spec == SpecProgress::BeingDeleted),
        deployments().any(|own| own.spec == SpecProgress::NotObserved),
    );
    group.storage = Storage::Elsewhere(Box::new(Status {
        instances: desired.map(|_| sum(|own| own.counted_machines).into()),
        ..Status::default()
    }));
    mark_forced_rollouts(group, objects);
    if group
        .members
        .iter()
        .any(|member| member.update.is_under_way())
    {
        group.rollout = RolloutProgress::Replacing;
    } else if sum(|own| own.counted_outdated) > 0 {
        group.rollout = RolloutProgress::MachinesOutdated;
    }
    // MCM replaces a machine that does not join within seconds, so only `Available` shows how long that has gone on. An
    // old node that is down also makes it False, and says nothing about the new machines.
    let unavailable_since = deployments()
        .filter(|own| own.replicas > 0)
        .filter_map(|own| own.unavailable_since)
        .min();
    if !group
        .machines()
        .any(|machine| machine.state == MachineState::Running && machine.member.is_not_ready())
    {
        group.scaling_since = unavailable_since;
    }
    let starting = match is_overdue(unavailable_since, group.time_limits.creation, now) {
        true => 0,
        false => starting_machines(group, now),
    };
    group.required = match desired {
        Some(desired) => {
            Requirement::of_replicas(desired, sum(|own| own.max_unavailable), starting)
        }
        None => Requirement::default(),
    };
    let preserved = objects
        .machines
        .iter()
        .filter(|(machine, _)| machine.preserved_until.is_some());
    if let preserved @ 1.. = count(preserved.count()) {
        group.required.nodes = group.required.nodes.saturating_sub(preserved);
        group.required.basis += &format!(", minus {preserved} that MCM preserves");
    }
    let pool_label = group.nodes().find_map(|node| node.labels.get(POOL_LABEL));
    group
        .node_labels
        .extend(pool_label.map(|pool| (POOL_LABEL.into(), pool)));
}

/// A forced rollout leaves the MachineClass alone, so only the MachineDeployment's count shows it. The outdated
/// machines are then the oldest.
fn mark_forced_rollouts(group: &mut Group, objects: &Objects) {
    for deployment in objects
        .deployments
        .iter()
        .filter(|own| own.counted_outdated > 0)
    {
        let rows = group.members.iter_mut().zip(&objects.machines);
        let mut own: Vec<_> = rows
            .filter(|(_, (machine, _))| machine.deployment == deployment.name)
            .collect();
        // The status lags behind the Machines, and its count is of no use until it has caught up with them.
        if count(own.len()) != deployment.counted_machines
            || own
                .iter()
                .any(|(member, _)| member.up_to_date == Some(false))
        {
            continue;
        }
        own.sort_by_key(|(_, (machine, _))| machine.created);
        for (member, _) in own.into_iter().take(deployment.counted_outdated as usize) {
            member.up_to_date = Some(false);
            member.update.phase = UpdatePhase::Pending;
        }
    }
}

fn mark_missing_objects(group: &mut Group, snapshot: &Snapshot, objects: &Objects) {
    let coverage = &snapshot.coverage;
    let has_owner = |(machine, _): &(&PoolMachine, _)| !machine.deployment.is_empty();
    let lacks_deployment = objects
        .machines
        .iter()
        .filter(|row| row.1.is_none())
        .filter(|row| has_owner(row))
        .any(|(machine, _)| {
            machine.state != MachineState::Deleting
                && !snapshot.is_broken(
                    &DEPLOYMENT,
                    &Object::namespaced_key(&machine.namespace, &machine.deployment),
                )
        });
    let sign = if lacks_deployment {
        Some("the group's Machines name one as their owner")
    } else {
        (objects.deployments.is_empty() && objects.machines.is_empty())
            .then_some("the Worker has this pool")
    };
    if sign.is_some() {
        group.mark_gap(
            &[StatusField::Desired, StatusField::UpToDate],
            coverage.absence_reason(&DEPLOYMENT, sign),
        );
    }
    if objects.machines.is_empty() {
        let counted = objects
            .deployments
            .iter()
            .any(|own| own.counted_machines > 0)
            .then_some("the group's status counts some");
        let is_wanted = objects.deployments.is_empty()
            || objects.deployments.iter().any(|own| own.replicas > 0);
        let reason = coverage.missing_reason(
            &MACHINE,
            counted.or(is_wanted.then_some("the group should have some")),
        );
        group.mark_gap(
            MACHINE.unknown_without,
            reason.or(coverage.partial_reason(&MACHINE, counted)),
        );
    }
}
