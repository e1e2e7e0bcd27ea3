//! The findings that only Cluster API has.

use std::collections::{BTreeMap, HashMap};

use super::cluster::{Cluster, HealthCheck};
use super::machine::CapiMachine;
use super::owned::OwnedObjects;
use super::owner::Owner;
use super::remote_node::{TIME_LIMITS, is_recent};
use super::size::Limits;
use crate::apis::cluster_api::wire::API_GROUP;
use crate::model::{
    Command, Finding, Group, MachineState, Rank, Reason, Rule, Severity, Snapshot, Waiting,
};
use crate::rules;
use crate::status::Report;
use crate::text::{agreeing, counted};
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
    severities: &[(Severity::Warning, "The finding always has this severity.")],
    remedy: "Fix what the quoted message names. Deleting the Machine by hand would skip that safeguard.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static SPEC_NOT_OBSERVED: Rule = Rule {
    code: "SpecNotObserved",
    rank: Rank::Note,
    meaning: "The group's controller has not yet observed the latest change to the spec.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "The counts come from the Machines. If this lasts, check that the controller is running.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[],
};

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
    const FROZEN: &str = "so no Machine is created, repaired or deleted, and the status of the Machines is out of date";
    const REMEDY: &str = "Find out who paused it before you resume it. For example, `clusterctl move` pauses a Cluster while it runs.";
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
        return Some(finding.details([&reason.text]).since(reason.since));
    }
    let reason = owner.would_block_scale_up.as_ref()?;
    let finding = rules::SCALE_UP_BLOCKED.warning(
        "The group needs no new machine now, but its controller would be unable to create one",
    );
    Some(
        finding
            .details([&reason.text])
            .remedy(REMEDY)
            .command(owner.id.describe_command()),
    )
}

/// Finds the stuck scale-ups that the general rule misses. The machines of a MachinePool have no creation times, and a
/// MachineHealthCheck may replace a pending Machine before it looks old.
fn never_joining(group: &Group, owner: &Owner, now: Time) -> Option<Finding> {
    const REMEDY: &str = "Read the cloud-init log of a new machine, and check that the machine can reach the API server.";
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
                .filter(|machine| machine.state == MachineState::Creating)
                .peekable();
            creating.peek()?;
            if !creating.all(|machine| machine.error.is_none() && is_recent(machine.since, now)) {
                return None;
            }
            (
                owner.unavailable_since,
                "all its pending machines are new. They are probably being replaced before they join"
                    .into(),
            )
        }
    };
    let finding = rules::SCALE_UP_STUCK.warning(format!(
        "The group has been unavailable{}, and {what}",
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
        .details(reasons.iter().map(|reason| &reason.text))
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
            return Some(finding.remedy("Too many machines are unhealthy at once. Find their common cause before you raise the MachineHealthCheck's limit.").command(command));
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
        .warning("The group's controller will not replace an unhealthy machine")
        .details(details)
        .if_any()
}

fn rollout(group: &Group, owned: &OwnedObjects, is_paused: bool, now: Time) -> Option<Finding> {
    let outdated: Vec<&&CapiMachine> = owned
        .machines
        .iter()
        .filter(|machine| owned.is_up_to_date(machine) == Some(false))
        .collect();
    let what_differs = Some(&outdated.first()?.what_differs).filter(|text| !text.is_empty());
    let progress = format!(
        "{} of {} {} outdated",
        outdated.len(),
        counted(owned.machines.len(), "machine"),
        agreeing(outdated.len(), "is", "are")
    );
    let stuck = group.machines().find(|machine| {
        let is_late = machine.state == MachineState::Creating
            && is_overdue(machine.since, TIME_LIMITS.creation, now);
        machine.member.up_to_date == Some(true) && (machine.error.is_some() || is_late)
    });
    let finding = if is_paused {
        rules::ROLLOUT_BLOCKED
            .warning(format!(
                "{progress}, and the rollout cannot continue while the group is paused"
            ))
            .remedy("Find out who paused the group before you resume it.")
    } else if let Some(stuck) = stuck {
        rules::ROLLOUT_BLOCKED.warning(format!(
            "{progress}, and the rollout is waiting for the new machine {}, which does not become a node",
            stuck.name
        ))
        .since(stuck.since)
        .remedy("Fix what keeps that machine from joining. If you go back to the old template, the new machines are replaced again.")
    } else {
        rules::ROLLOUT_IN_PROGRESS.info(format!("A rollout is in progress: {progress}"))
    };
    Some(finding.details(what_differs))
}

fn notes(owner: &Owner) -> Vec<Finding> {
    let mut notes = Vec::new();
    if owner.has_unobserved_spec {
        let note =
            SPEC_NOT_OBSERVED.info("The group's controller has not observed the latest spec");
        notes.push(note.with_default_remedy());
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

/// Returns one finding for each workload cluster that Cluster API cannot reach.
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
            "Cluster API has been unable to reach the workload cluster {name}{}, so the state of its nodes is unknown",
            lasting(reason.since, now)
        );
        let finding = CLUSTER_UNREACHABLE
            .error(message)
            .details([&reason.text])
            .concerning(groups.remove(&(namespace, name)).unwrap_or_default())
            .since(reason.since);
        findings.push(finding.command(describe_cluster(namespace, name)));
    }
    findings
}
