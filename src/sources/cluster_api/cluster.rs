//! Decodes Clusters and MachineHealthChecks, which show why a group's controller is doing nothing. No count depends on
//! them.

use super::fields::{METADATA, OTHER_STATUS, OWN_STATUS, resource};
use crate::apis::cluster_api::wire::{API_GROUP, OwnerSpec, Wire};
use crate::apis::kubernetes::meta::{Condition, TYPE};
use crate::decode::{DecodeError, Json};
use crate::failure::quotable;
use crate::fields::Field::{Part, Values};
use crate::model::{Command, Decoded, Kind, Object, Reason, Snapshot};
use crate::sources::deckhouse_machines::belongs_to_deckhouse;

pub static CLUSTER: Kind = Kind {
    fields: &[
        TYPE,
        METADATA,
        OWN_STATUS,
        OTHER_STATUS,
        Part("spec", &[Values(&["paused"])]),
    ],
    ..Kind::evidence(
        "cluster_api_clusters",
        "Clusters",
        resource(&[API_GROUP], "Cluster", "clusters"),
        decode_cluster,
    )
};

pub static HEALTH_CHECK: Kind = Kind {
    fields: &[
        TYPE,
        METADATA,
        OWN_STATUS,
        OTHER_STATUS,
        Part("status", &[Values(&["targets"])]),
    ],
    ..Kind::evidence(
        "cluster_api_health_checks",
        "MachineHealthChecks",
        resource(&[API_GROUP], "MachineHealthCheck", "machinehealthchecks"),
        decode_health_check,
    )
};

#[derive(Debug)]
pub struct Cluster {
    pub namespace: String,
    pub name: String,
    /// Why the cluster's infrastructure, such as its load balancer, has failed.
    pub failure: Option<Reason>,
    /// A provider sets `failureMessage` when it has given up. Without that field, the provider is still retrying.
    pub has_failure_message: bool,
    pub is_paused: bool,
    /// Set if the probe of the workload cluster fails. The cluster's Machines keep their last conditions for five
    /// minutes after the probe starts to fail.
    pub failed_probe: Option<Reason>,
}

impl Cluster {
    pub fn named<'a>(snapshot: &'a Snapshot, namespace: &str, name: &str) -> Option<&'a Self> {
        snapshot.get(&Object::namespaced_key(namespace, name))
    }

    pub fn describe_command(namespace: &str, name: &str) -> Command {
        Command::describe(&format!("cluster.{API_GROUP}"), namespace, name)
    }
}

#[derive(Debug)]
pub struct HealthCheck {
    pub namespace: String,
    pub name: String,
    /// Why the health check has stopped remediating. `targets` has the names of the Machines that this affects.
    pub refusal: Option<Reason>,
    pub targets: Vec<String>,
}

fn decode_cluster(json: &Json) -> Decoded {
    let mut wire: Wire<OwnerSpec> = json.parse()?;
    if belongs_to_deckhouse(&wire, json)? {
        return Ok(None);
    }
    let name = wire.metadata.take_name()?;
    let probe = wire
        .new_condition("RemoteConnectionProbe")
        .filter(|condition| condition.is_false());
    let cluster = Cluster {
        namespace: wire.metadata.namespace.to_string(),
        name,
        failure: infrastructure_failure(&wire)?,
        has_failure_message: failure_message(&wire).is_some(),
        is_paused: wire.spec.paused,
        failed_probe: probe.map(Condition::quote).transpose()?,
    };
    Ok(Some(Object::new(
        Object::namespaced_key(&cluster.namespace, &cluster.name),
        cluster,
    )))
}

/// A `failureMessage` is never cleared, so it does not count once the infrastructure is ready.
fn infrastructure_failure(wire: &Wire<OwnerSpec>) -> Result<Option<Reason>, DecodeError> {
    let condition = wire.condition("InfrastructureReady");
    if condition.is_some_and(Condition::is_true)
        || wire.metadata.deletion_timestamp.time().is_some()
    {
        return Ok(None);
    }
    let quoted = condition.map(Condition::quote).transpose()?;
    Ok(match failure_message(wire) {
        Some(message) => Some(Reason {
            text: quotable(message),
            is_failure: true,
            since: quoted.and_then(|quoted| quoted.since),
        }),
        None => quoted.filter(|quoted| quoted.is_failure),
    })
}

fn failure_message<'a>(wire: &'a Wire<OwnerSpec>) -> Option<&'a str> {
    let message: &str = &wire.old_status()?.failure_message;
    (!message.is_empty()).then_some(message)
}

fn decode_health_check(json: &Json) -> Decoded {
    let mut wire: Wire<OwnerSpec> = json.parse()?;
    if belongs_to_deckhouse(&wire, json)? {
        return Ok(None);
    }
    let name = wire.metadata.take_name()?;
    let refusal = wire
        .condition("RemediationAllowed")
        .filter(|condition| condition.is_false());
    let refusal = refusal.map(Condition::quote).transpose()?;
    let targets = if refusal.is_some() {
        wire.status.targets
    } else {
        Vec::new()
    };
    let (key, weight) = (
        Object::namespaced_key(&wire.metadata.namespace, &name),
        1 + targets.len() / 8,
    );
    let check = HealthCheck {
        namespace: wire.metadata.namespace.to_string(),
        name,
        refusal,
        targets,
    };
    Ok(Some(Object::new(key, check).weighing(weight)))
}
