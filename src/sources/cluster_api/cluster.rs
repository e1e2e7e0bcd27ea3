//! Decodes Clusters and MachineHealthChecks, which show why a group's controller is doing nothing. No count depends on
//! them.

use super::fields::{METADATA, OTHER_STATUS, OWN_STATUS, resource};
use crate::apis::cluster_api::wire::{API_GROUP, OwnerSpec, Wire};
use crate::apis::kubernetes::meta::{Condition, TYPE};
use crate::decode::Json;
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, Kind, Object, Reason, Snapshot};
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
    pub is_paused: bool,
    /// Set if the probe of the workload cluster fails. The cluster's Machines keep their last conditions for five
    /// minutes after the probe starts to fail.
    pub failed_probe: Option<Reason>,
}

impl Cluster {
    pub fn named<'a>(snapshot: &'a Snapshot, namespace: &str, name: &str) -> Option<&'a Self> {
        snapshot.get(&Object::namespaced_key(namespace, name))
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
        is_paused: wire.spec.paused,
        failed_probe: probe.map(Condition::quote).transpose()?,
    };
    Ok(Some(Object::new(
        Object::namespaced_key(&wire.metadata.namespace, &name),
        cluster,
    )))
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
