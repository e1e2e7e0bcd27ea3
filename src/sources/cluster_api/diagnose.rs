//! The findings that only Cluster API has.

use std::collections::{BTreeMap, HashMap};

use super::cluster::{Cluster, HealthCheck};
use super::machine::CapiMachine;
use super::owned::OwnedObjects;
use super::owner::Owner;
use super::remote_node::{TIME_LIMITS, is_recent};
use super::size::Limits;
use crate::apis::cluster_api::wire::API_GROUP;
use crate::model::Command;
use crate::model::Rank;
use crate::model::Rule;
use crate::model::Severity;
use crate::model::Waiting;
use crate::model::{Finding, Group, MachineState, Reason, Snapshot};
use crate::rules;
use crate::status::Report;
use crate::text::counted;
use crate::time::{Time, is_overdue, lasting};

pub static CLUSTER_UNREACHABLE: Rule = Rule {
    code: "ClusterUnreachable",
    rank: Rank::Outage,
    meaning: "Cluster API cannot reach a workload cluster, so the state of that cluster's nodes is unknown.",
    severities: &[(
        Severity::Error,
        "The connection fails, and at least one Machine of the cluster has had a Node.",
    )],
    remedy: "Check that cluster's API server, its load balancer and its kubeconfig Secret. The nodes \
        themselves may be healthy.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static REMEDIATION_BLOCKED: Rule = Rule {
    code: "RemediationBlocked",
    rank: Rank::Obstacle,
    meaning: "A MachineHealthCheck, or the owner of a Machine, has stopped replacing unhealthy machines.",
    severities: &[(Severity::Warning, "Always.")],
    remedy: "Fix what the quoted message names. Deleting the Machine by hand would skip that safeguard.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static SPEC_NOT_OBSERVED: Rule = Rule {
    code: "SpecNotObserved",
    rank: Rank::Note,
    meaning: "The group's controller has not yet observed the latest change to the spec.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "The counts come from the Machines. If this lasts, check that the controller is running.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[],
};

/// The health checks that have stopped repairing, by the namespace and name of each Machine that they watch.
pub struct Refusals<'a>(HashMap<(&'a str, &'a str), &'a HealthCheck>);

impl<'a> Refusals<'a> {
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
    refusals: &Refusals,
    now: Time,
) -> Vec<Finding> {
    let mut findings = Vec::from_iter(remediation_blocked(owned, refusals));
    let paused = paused(snapshot, group, owned);
    findings.extend(rollout(group, owned, paused.is_some(), now));
    findings.extend(paused);
    if let Some(owner) = owned.owner {
        findings.extend(scale_up_blocked(owner, owned, now));
        findings.extend(control_plane_unhealthy(owner, owned, now));
        findings.extend(never_joining(group, owner, now));
        findings.extend(notes(owner));
    }
    findings
}

fn describe_cluster(namespace: &str, name: &str) -> Command {
    Command::describe(&format!("cluster.{API_GROUP}"), namespace, name)
}

fn paused(snapshot: &Snapshot, group: &Group, owned: &OwnedObjects) -> Option<Finding> {
    const FROZEN: &str =
        "so nothing is created, repaired or deleted, and what its Machines say is old";
    const REMEDY: &str =
        "Find out who paused it before you resume it; `clusterctl move` does so while it runs.";
    let placement = group.placement.as_ref()?;
    let cluster = Cluster::named(snapshot, placement.namespace, placement.cluster);
    if cluster.is_some_and(|cluster| cluster.is_paused) {
        let finding =
            rules::PAUSED.warning(format!("Cluster {} is paused, {FROZEN}", placement.cluster));
        return Some(
            finding
                .remedy(REMEDY)
                .command(describe_cluster(placement.namespace, placement.cluster)),
        );
    }
    let owner = owned.owner?;
    let finding = if owner.is_paused {
        rules::PAUSED
            .warning(format!("it is paused, {FROZEN}"))
            .remedy(REMEDY)
    } else if owner.is_rollout_paused {
        rules::PAUSED
            .warning("its rollouts are paused by spec.paused; it still scales")
            .remedy("Find out who paused it before you resume it.")
    } else {
        return None;
    };
    Some(finding.command(owner.id.describe_command()))
}

fn scale_up_blocked(owner: &Owner, owned: &OwnedObjects, now: Time) -> Option<Finding> {
    const REMEDY: &str =
        "Restore the object that the message names, or wait for the check that it names to pass.";
    if let Some((object, reason)) = owned.blocked_scale_up() {
        let finding = if owned.is_waiting_its_turn(now) {
            rules::SCALE_UP_BLOCKED.info("its controller waits before it creates the next machine")
        } else {
            let message = format!(
                "its controller has been unable to create machines{}",
                lasting(reason.since, now)
            );
            rules::SCALE_UP_BLOCKED
                .error(message)
                .remedy(REMEDY)
                .command(object.id.describe_command())
        };
        return Some(finding.details([&reason.text]).since(reason.since));
    }
    let reason = owner.would_block_scale_up.as_ref()?;
    let finding = rules::SCALE_UP_BLOCKED.warning("it could not create a machine if it needed one");
    Some(
        finding
            .details([&reason.text])
            .remedy(REMEDY)
            .command(owner.id.describe_command()),
    )
}

/// Machines that the shared rule cannot see waiting: a pool's have no ages, and a health check replaces the others.
fn never_joining(group: &Group, owner: &Owner, now: Time) -> Option<Finding> {
    const REMEDY: &str =
        "Read a new machine's cloud-init log, and check its route to the API server.";
    let without_node = group.machine_count().saturating_sub(group.node_count()) as usize;
    let (since, what) = match &owner.pool {
        Some(pool) if without_node > 0 => (
            pool.waiting_since,
            format!("has {} without a Node", counted(without_node, "machine")),
        ),
        Some(_) => return None,
        None => {
            let mut creating = group
                .machines()
                .filter(|instance| instance.state == MachineState::Creating)
                .peekable();
            creating.peek()?;
            if !creating.all(|instance| instance.error.is_none() && is_recent(instance.since, now))
            {
                return None;
            }
            (
                owner.unavailable_since,
                "its pending machines are all young, so they may be replaced before they join"
                    .into(),
            )
        }
    };
    let finding = rules::SCALE_UP_STUCK.warning(format!(
        "it has been unavailable{}, and {what}",
        lasting(since, now)
    ));
    is_overdue(since, TIME_LIMITS.creation, now).then(|| {
        finding
            .since(since)
            .remedy(REMEDY)
            .command(owner.id.describe_command())
    })
}

fn control_plane_unhealthy(owner: &Owner, owned: &OwnedObjects, now: Time) -> Option<Finding> {
    // These conditions are False for every Machine that comes or goes, as in any upgrade.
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
        .sick_components
        .iter()
        .filter(|reason| !is_ordinary(reason))
        .collect();
    let since = reasons.iter().filter_map(|reason| reason.since).min();
    rules::CONTROL_PLANE_UNHEALTHY.error(format!(
            "etcd or a static pod has been unhealthy{}",
            lasting(since, now)
        ),
    )
    .details(reasons.iter().map(|reason| &reason.text))
    .since(since)
    .remedy(
        "Read that pod's log on its machine. Delete no control-plane Machine until etcd is sound.",
    )
    .command(owner.id.describe_command())
    .if_any()
}

fn remediation_blocked(owned: &OwnedObjects, refusals: &Refusals) -> Option<Finding> {
    for machine in &owned.machines {
        if let Some(check) = refusals.0.get(&(&*machine.owner.namespace, &*machine.name))
            && let Some(reason) = &check.refusal
        {
            let message = format!(
                "MachineHealthCheck {} has stopped replacing unhealthy machines",
                check.name
            );
            let command = Command::describe(
                &format!("machinehealthcheck.{API_GROUP}"),
                &check.namespace,
                &check.name,
            );
            let finding = REMEDIATION_BLOCKED
                .warning(message)
                .details([&reason.text])
                .since(reason.since);
            return Some(finding.remedy("Too many are unhealthy at once. Find their common cause before you raise its limit.").command(command));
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
    REMEDIATION_BLOCKED
        .warning("its controller will not replace an unhealthy machine")
        .details(details)
        .remedy("Clear what the message names. Deleting the Machine by hand skips that safeguard.")
        .if_any()
}

fn rollout(group: &Group, owned: &OwnedObjects, is_paused: bool, now: Time) -> Option<Finding> {
    let behind: Vec<&&CapiMachine> = owned
        .machines
        .iter()
        .filter(|machine| owned.is_up_to_date(machine) == Some(false))
        .collect();
    let what_differs = Some(&behind.first()?.what_differs).filter(|text| !text.is_empty());
    let progress = format!(
        "{} of {} behind",
        behind.len(),
        counted(owned.machines.len(), "machine")
    );
    let stuck = group.machines().find(|instance| {
        let is_late = instance.state == MachineState::Creating
            && is_overdue(instance.since, TIME_LIMITS.creation, now);
        instance.member.up_to_date == Some(true) && (instance.error.is_some() || is_late)
    });
    let finding = if is_paused {
        rules::ROLLOUT_BLOCKED.warning(format!("{progress}, and the group is paused"))
    } else if let Some(stuck) = stuck {
        rules::ROLLOUT_BLOCKED.warning(format!(
                "{progress}, and the new machine {} does not come up",
                stuck.name
            ),
        )
        .since(stuck.since)
        .remedy("Clear that machine's failure. Going back to the old template replaces the new machines again.")
    } else {
        rules::ROLLOUT_IN_PROGRESS.info(progress)
    };
    Some(finding.details(what_differs))
}

fn notes(owner: &Owner) -> Vec<Finding> {
    let mut notes = Vec::new();
    if owner.has_unobserved_spec {
        let note = SPEC_NOT_OBSERVED.info("its controller has not observed the latest spec");
        notes.push(note.remedy(
            "The counts are from the Machines. If this lasts, check that the controller runs.",
        ));
    }
    if owner.limits == Limits::Unusable {
        let note = rules::LIMITS_UNKNOWN
            .info("cluster-autoscaler cannot use its min-size and max-size annotations");
        notes.push(
            note.remedy("Both must be numbers, and the max at least 1 and no lower than the min."),
        );
    }
    notes
}

/// One finding for each workload cluster that the controller cannot see.
pub fn unreachable_clusters(snapshot: &Snapshot, reports: &[Report], now: Time) -> Vec<Finding> {
    let mut reasons: BTreeMap<(&str, &str), &Reason> = BTreeMap::new();
    // The probe fails for every new cluster too, so it counts only once a Machine has joined.
    for machine in snapshot
        .all::<CapiMachine>()
        .filter(|machine| machine.has_joined)
    {
        let (namespace, name) = (&machine.owner.namespace, &machine.cluster);
        let cluster = Cluster::named(snapshot, namespace, name);
        if let Some(reason) = cluster
            .and_then(|cluster| cluster.failed_probe.as_ref())
            .or(machine.lost_connection.as_ref())
        {
            reasons.insert((namespace, name), reason);
        }
    }
    for pool in snapshot
        .all::<Owner>()
        .filter(|owner| owner.pool.as_ref().is_some_and(|pool| pool.nodes.total > 0))
    {
        let (namespace, name) = (&pool.id.namespace, &pool.cluster);
        if let Some(reason) = Cluster::named(snapshot, namespace, name)
            .and_then(|cluster| cluster.failed_probe.as_ref())
        {
            reasons.insert((namespace, name), reason);
        }
    }
    let mut groups: HashMap<(&str, &str), Vec<(usize, &str)>> = HashMap::new();
    for (position, Report { group, .. }) in reports.iter().enumerate() {
        if let Some(placement) = &group.placement {
            groups
                .entry((placement.namespace, placement.cluster))
                .or_default()
                .push((position, &group.name));
        }
    }
    let mut findings = Vec::new();
    for ((namespace, name), reason) in reasons {
        let message = format!(
            "Cluster API has not reached cluster {name}{}, so it cannot tell how its nodes are",
            lasting(reason.since, now)
        );
        let finding = CLUSTER_UNREACHABLE.error(message)
            .details([&reason.text])
            .concerning(groups.remove(&(namespace, name)).unwrap_or_default())
            .since(reason.since)
            .remedy("Check that cluster's API server and load balancer, and its kubeconfig Secret. Its nodes may be fine.");
        findings.push(finding.command(describe_cluster(namespace, name)));
    }
    findings
}
