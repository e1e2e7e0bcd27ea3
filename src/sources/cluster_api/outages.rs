//! Faults of a whole workload cluster, which hold up all of its groups.

use std::collections::{BTreeMap, HashMap};

use chrono::TimeDelta;

use super::cluster::Cluster;
use super::machine::CapiMachine;
use super::owner::Owner;
use crate::failure::{Cause, classify};
use crate::model::{Finding, Rank, Reason, Rule, Severity, Snapshot, Waiting};
use crate::status::Report;
use crate::time::{Time, is_within, lasting};

/// A provider often fails once or twice while the cloud is still creating what it has asked for.
const RETRY_TIME: TimeDelta = TimeDelta::minutes(5);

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

pub static CLUSTER_FAILED: Rule = Rule {
    code: "ClusterFailed",
    rank: Rank::Outage,
    meaning: "The infrastructure of a Cluster API Cluster, such as its network or its load balancer, has failed. New \
        machines wait for it.",
    severities: &[
        (
            Severity::Error,
            "The Cluster has a `failureMessage`, or its condition `InfrastructureReady` has reported a failure for \
            longer than the time limit.",
        ),
        (
            Severity::Info,
            "The failure has just begun, and the provider retries.",
        ),
    ],
    remedy: "Fix what the quoted message names, and read the log of the infrastructure provider's controller.",
    needs: &[],
    waiting: Waiting::DependsOnClass,
    time_limits: &[(RETRY_TIME, "for the provider's retries to succeed")],
};

pub fn check(snapshot: &Snapshot, reports: &[Report], now: Time) -> Vec<Finding> {
    let mut outages = Vec::new();
    for cluster in snapshot.all::<Cluster>() {
        if let Some(reason) = &cluster.failure {
            outages.push((
                (&*cluster.namespace, &*cluster.name),
                failed(cluster, reason, now),
                reason,
            ));
        }
    }
    for ((namespace, name), reason) in unreachable_clusters(snapshot) {
        let message = format!(
            "Cluster API has been unable to reach the workload cluster {name}{}, so the state of its nodes is unknown",
            lasting(reason.since, now)
        );
        outages.push((
            (namespace, name),
            CLUSTER_UNREACHABLE.error(message),
            reason,
        ));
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
    for ((namespace, name), finding, reason) in outages {
        let finding = finding
            .quoted_details([&reason.text])
            .concerning(
                groups
                    .get(&(namespace, name))
                    .into_iter()
                    .flatten()
                    .copied(),
            )
            .since(reason.since);
        findings.push(finding.command(Cluster::describe_command(namespace, name)));
    }
    findings
}

fn failed(cluster: &Cluster, reason: &Reason, now: Time) -> Finding {
    let class = classify(&reason.text);
    let message = format!(
        "The infrastructure of Cluster {} has been failing{}{}",
        cluster.name,
        lasting(reason.since, now),
        class.because()
    );
    if is_within(reason.since, RETRY_TIME, now) && !cluster.has_failure_message {
        return CLUSTER_FAILED.info(message);
    }
    let finding = CLUSTER_FAILED.error(message);
    if !class.names_a_cause() {
        return finding;
    }
    finding
        .caused_by(Cause::new(class, &reason.text, &cluster.name))
        .remedy(class.remedy())
}

/// Returns why Cluster API cannot reach each such cluster, by the cluster's namespace and name.
fn unreachable_clusters(snapshot: &Snapshot) -> BTreeMap<(&str, &str), &Reason> {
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
    reasons
}
