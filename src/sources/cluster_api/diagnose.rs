//! The findings about one group that only Cluster API has.

use std::collections::HashMap;

use super::cluster::{Cluster, HealthCheck};
use super::machine::CapiMachine;
use super::owned::OwnedObjects;
use super::owner::Owner;
use super::remote_node::TIME_LIMITS;
use super::size::Limits;
use super::{certificates, rollout};
use crate::apis::cluster_api::wire::API_GROUP;
use crate::model::{Command, Finding, Group, Reason, Snapshot};
use crate::rules;
use crate::text::counted;
use crate::time::{Time, is_overdue, lasting};

/// The MachineHealthChecks that have stopped remediating, by the namespace and name of each Machine that they watch.
pub struct StoppedHealthChecks<'a>(HashMap<(&'a str, &'a str), &'a HealthCheck>);

impl<'a> StoppedHealthChecks<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut by_machine = HashMap::new();
        for check in snapshot.all::<HealthCheck>() {
            by_machine.extend(
                check
                    .targets
                    .iter()
                    .map(|machine| ((&*check.namespace, &**machine), check)),
            );
        }
        Self(by_machine)
    }
}

pub fn findings(
    snapshot: &Snapshot,
    group: &Group,
    owned: &OwnedObjects,
    stopped_checks: &StoppedHealthChecks,
    now: Time,
) -> Vec<Finding> {
    let mut findings = Vec::from_iter(remediation_blocked(owned, stopped_checks));
    let paused = paused(snapshot, group, owned);
    findings.extend(certificates::check(owned, now));
    findings.extend(rollout::check(group, owned, paused.is_some(), now));
    findings.extend(paused);
    if let Some(owner) = owned.owner {
        findings.extend(scale_up_blocked(owner, owned, now));
        findings.extend(control_plane_unhealthy(owner, owned, now));
        findings.extend(pool_never_joining(group, owner, now));
        findings.extend(notes(owner));
    }
    findings
}

fn paused(snapshot: &Snapshot, group: &Group, owned: &OwnedObjects) -> Option<Finding> {
    const FROZEN: &str = "so no Machine is created, repaired or deleted, and the status of the Machines is out of date";
    const REMEDY: &str = "Find out who paused it before you resume it. For example, `clusterctl move` pauses a Cluster while it runs.";
    let placement = group.placement.as_ref()?;
    let cluster = Cluster::named(snapshot, placement.namespace, placement.cluster);
    if cluster.is_some_and(|cluster| cluster.is_paused) {
        let finding =
            rules::PAUSED.warning(format!("Cluster {} is paused, {FROZEN}", placement.cluster));
        return Some(finding.remedy(REMEDY).command(Cluster::describe_command(
            placement.namespace,
            placement.cluster,
        )));
    }
    let owner = owned.owner?;
    let finding = if owner.is_paused {
        rules::PAUSED
            .warning(format!("The {} is paused, {FROZEN}", owner.id.kind.name()))
            .remedy(REMEDY)
    } else if owner.is_rollout_paused {
        rules::PAUSED.warning(
            "The group's rollouts are paused by spec.paused, although the group still scales",
        )
    } else {
        return None;
    };
    Some(finding.command(owner.id.describe_command()))
}

fn scale_up_blocked(owner: &Owner, owned: &OwnedObjects, now: Time) -> Option<Finding> {
    const REMEDY: &str = "Restore the object that the quoted message names, or fix what makes its preflight check fail.";
    if let Some((object, reason)) = owned.blocked_scale_up() {
        let finding = if owned.is_waiting_its_turn(now) {
            rules::SCALE_UP_BLOCKED
                .info("The group's controller is waiting before it creates the next machine")
        } else {
            let message = format!(
                "The group's controller has been unable to create machines{}",
                lasting(reason.since, now)
            );
            rules::SCALE_UP_BLOCKED
                .error(message)
                .remedy(REMEDY)
                .command(object.id.describe_command())
        };
        return Some(finding.quoted_details([&reason.text]).since(reason.since));
    }
    let reason = owner.would_block_scale_up.as_ref()?;
    let finding = rules::SCALE_UP_BLOCKED.warning(
        "The group needs no new machine now, but its controller would be unable to create one",
    );
    Some(
        finding
            .quoted_details([&reason.text])
            .remedy(REMEDY)
            .command(owner.id.describe_command()),
    )
}

/// Finds the stuck scale-up of a MachinePool, which the general rule misses because a pool's machines have no creation
/// times.
fn pool_never_joining(group: &Group, owner: &Owner, now: Time) -> Option<Finding> {
    const REMEDY: &str = "Read the cloud-init log of a new machine, and check that the machine can reach the API server.";
    let since = owner.pool.as_ref()?.waiting_since;
    let without_node = group.machine_count().saturating_sub(group.node_count()) as usize;
    if without_node == 0 || !is_overdue(since, TIME_LIMITS.creation, now) {
        return None;
    }
    let message = format!(
        "The group has been unavailable{}, and has {} without a Node",
        lasting(since, now),
        counted(without_node, "machine")
    );
    let finding = rules::SCALE_UP_STUCK.warning(message).since(since);
    Some(finding.remedy(REMEDY).command(owner.id.describe_command()))
}

fn control_plane_unhealthy(owner: &Owner, owned: &OwnedObjects, now: Time) -> Option<Finding> {
    // EtcdClusterHealthy and ControlPlaneComponentsHealthy are False while any Machine is being created or deleted,
    // which happens in every upgrade.
    let is_ordinary = |reason: &&Reason| {
        let is_named = |machine: &&CapiMachine| {
            reason
                .text
                .split([' ', ',', ':', '\n'])
                .any(|word| word == machine.name)
        };
        let named = owned.machines.iter().copied().filter(is_named).count();
        named > 0 && named == owned.in_transition(now).filter(is_named).count()
    };
    let reasons: Vec<&Reason> = owner
        .unhealthy_components
        .iter()
        .filter(|reason| !is_ordinary(reason))
        .collect();
    let since = reasons.iter().filter_map(|reason| reason.since).min();
    let message = format!(
        "etcd or a control-plane pod has been unhealthy{}",
        lasting(since, now)
    );
    let remedy = "Read that pod's log on its machine. Do not delete a control-plane Machine until etcd is healthy.";
    rules::CONTROL_PLANE_UNHEALTHY
        .error(message)
        .quoted_details(reasons.iter().map(|reason| &reason.text))
        .since(since)
        .remedy(remedy)
        .command(owner.id.describe_command())
        .if_any()
}

fn remediation_blocked(
    owned: &OwnedObjects,
    stopped_checks: &StoppedHealthChecks,
) -> Option<Finding> {
    for machine in &owned.machines {
        if let Some(check) = stopped_checks
            .0
            .get(&(&*machine.owner.namespace, &*machine.name))
            && let Some(reason) = &check.refusal
        {
            let command = Command::describe(
                &format!("machinehealthcheck.{API_GROUP}"),
                &check.namespace,
                &check.name,
            );
            return Some(rules::health_check_stopped(&check.name, reason).command(command));
        }
    }
    let mut details = Vec::new();
    for machine in &owned.machines {
        details.extend(
            machine
                .blocked_remediation
                .iter()
                .map(|reason| format!("{}: {}", machine.name, reason.text)),
        );
    }
    rules::REMEDIATION_BLOCKED
        .warning("The group's controller will not replace an unhealthy machine")
        .quoted_details(details)
        .if_any()
}

fn notes(owner: &Owner) -> Vec<Finding> {
    let mut notes = Vec::new();
    if owner.has_unobserved_spec {
        notes.push(rules::spec_not_observed());
    }
    if owner.limits == Limits::Unusable {
        let note = rules::LIMITS_UNKNOWN
            .info("cluster-autoscaler cannot use the group's min-size and max-size annotations");
        notes.push(
            note.remedy("Set both annotations to numbers. The maximum must be at least 1, and not below the minimum."),
        );
    }
    notes
}
