//! Builds a group from the MachineDeployments and Machines of one pool in one namespace.

use std::collections::HashSet;

use super::deployment::{DEPLOYMENT, Deployment};
use super::machine::{MACHINE, PoolMachine, is_obstacle};
use super::names::{NAME, POOL_LABEL, describe, name_prefix};
use super::objects::{Objects, by_pool};
use super::{diagnose, size};
use crate::apis::kubernetes::nodes_by_provider_id;
use crate::failure::Class;
use crate::model::{
    Group, Machine, MachineState, Member, MemberNode, Node, Object, RolloutProgress, Snapshot,
    SpecProgress, Status, Storage, UpdatePhase, count,
};
use crate::time::Time;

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
        size::add(&mut group, objects, now);
        add_progress(&mut group, objects);
        // Pods of the input can select the pool only if its Nodes are in the input too.
        if group.nodes().next().is_some() {
            group.node_labels.push((POOL_LABEL.into(), pool));
        }
        mark_missing_objects(&mut group, snapshot, namespace, objects);
        group.findings = diagnose::findings(&group, objects, now);
        groups.push(group);
    }
    groups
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
        group.aliases.extend([
            deployment.name.as_str().into(),
            Object::namespaced_key(namespace, &deployment.name).into(),
        ]);
        group.autoscaler_ids.extend([
            deployment.name.clone(),
            format!("{namespace}.{}", deployment.name),
        ]);
    }
    group.storage = Storage::Elsewhere(Box::new(Status {
        instances: Some(objects.total(|own| own.counted_machines).into())
            .filter(|&machines| machines > 0),
        ..Status::default()
    }));
    group.up_to_date_hint = Some(
        "the input lacks the MachineDeployment of a Machine, or the name of its MachineClass"
            .into(),
    );
    group
}

fn member<'a>(
    object: &'a PoolMachine,
    deployment: Option<&'a Deployment>,
    objects: &Objects<'a>,
    node: Option<&'a Node>,
) -> Member<'a> {
    let mut machine = Machine {
        state: object.state,
        since: object.deleting_since.or(object.created),
        error: object.failure.clone(),
        zone: deployment
            .and_then(|deployment| objects.zone_of(deployment))
            .or(object.zone.as_deref()),
        reasons: object.reason.iter().collect(),
        namespace: Some(&object.namespace),
        has_vm: Some(!object.provider_id.is_empty()),
        retry: Some(object.retry),
        ..Machine::named(&object.name, &object.provider_id, object.deletion_stage)
    };
    if let Some(error) = &mut machine.error {
        error.zone = machine.zone.map(String::from);
        if let Some(of_worker) = objects
            .worker_error()
            .filter(|own| own.description.contains(&object.name))
            && error.class() == Class::Unknown
        {
            error.stated_class = Some(of_worker.class());
        }
    }
    if object.state != MachineState::Running || object.failure.is_some() {
        machine.objects.push(("Machine", &object.name));
        machine.command = Some(describe("machine", &object.namespace, &object.name));
    }
    let current_class = deployment
        .map(|deployment| &deployment.class)
        .filter(|class| !class.is_empty() && !object.class.is_empty());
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

fn add_progress(group: &mut Group, objects: &Objects) {
    let all_are = |progress| objects.deployments.iter().all(|own| own.spec == progress);
    let any_is = |progress| objects.deployments.iter().any(|own| own.spec == progress);
    group.spec = SpecProgress::new(
        any_is(SpecProgress::BeingDeleted) && all_are(SpecProgress::BeingDeleted),
        any_is(SpecProgress::NotObserved)
            || objects
                .worker
                .is_some_and(|worker| worker.has_unobserved_spec),
    );
    mark_forced_rollouts(group, objects);
    if group.has_update_under_way() {
        group.rollout = RolloutProgress::Replacing;
    } else if objects.total(|own| own.counted_outdated) > 0 {
        group.rollout = RolloutProgress::MachinesOutdated;
    }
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

fn mark_missing_objects(
    group: &mut Group,
    snapshot: &Snapshot,
    namespace: &str,
    objects: &Objects,
) {
    let coverage = &snapshot.coverage;
    if let Some(sign) = sign_of_missing_deployment(snapshot, namespace, &group.name, objects) {
        group.mark_gap(
            DEPLOYMENT.unknown_without,
            coverage.absence_reason(&DEPLOYMENT, Some(&sign)),
        );
    }
    if objects.machines.is_empty() {
        let is_counted = objects.total(|own| own.counted_machines) > 0;
        let gap =
            coverage.missing_machines_reason(&MACHINE, is_counted, objects.desired() != Some(0));
        group.mark_gap(MACHINE.unknown_without, gap);
    }
}

fn sign_of_missing_deployment(
    snapshot: &Snapshot,
    namespace: &str,
    pool: &str,
    objects: &Objects,
) -> Option<String> {
    for (machine, deployment) in &objects.machines {
        // A deleted MachineDeployment is gone before its Machines are.
        if deployment.is_none()
            && !machine.deployment.is_empty()
            && machine.state != MachineState::Deleting
        {
            return Some(format!(
                "Machine {} belongs to {}",
                machine.name, machine.deployment
            ));
        }
    }
    let prefix = name_prefix(namespace, pool);
    for name in &objects.worker?.deployments {
        let is_own = name
            .strip_prefix(&prefix)
            .is_some_and(|zone| zone.parse::<u32>().is_ok());
        if is_own && !snapshot.has::<Deployment>(&Object::namespaced_key(namespace, name)) {
            return Some(format!("the Worker lists {name}"));
        }
    }
    objects
        .deployments
        .is_empty()
        .then(|| "the Worker has this pool".into())
}
