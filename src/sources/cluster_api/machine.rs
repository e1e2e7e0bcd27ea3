//! Decodes a Machine, and determines which group it belongs to.

use chrono::TimeDelta;

use super::fields::{METADATA, OTHER_STATUS, OWN_STATUS, SKIP_NAMESPACE, resource};
use super::owner::{OwnerId, OwnerKind};
use super::remote_node::{self, NodeState};
use crate::apis::cluster_api::progress::Progress;
use crate::apis::cluster_api::wire::{API_GROUP, InfrastructureRef, Labels, MachineSpec, Wire};
use crate::apis::kubernetes::meta::{TYPE, true_since};
use crate::decode::Json;
use crate::failure::{Class, Failure, Operation, quotable};
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, DeletionStage, Kind, Object, Reason, RemoteNode, Retry, StatusField};
use crate::sources::deckhouse_machines::belongs_to_deckhouse;
use crate::text::non_empty;
use crate::time::Time;

pub static MACHINE: Kind = Kind {
    fields: &[
        TYPE,
        METADATA,
        OWN_STATUS,
        OTHER_STATUS,
        Part(
            "spec",
            &[
                Values(&[
                    "clusterName",
                    "version",
                    "providerID",
                    "failureDomain",
                    "nodeDrainTimeout",
                ]),
                Part("deletion", &[Values(&["nodeDrainTimeoutSeconds"])]),
                Part(
                    "infrastructureRef",
                    &[Values(&["apiVersion", "apiGroup", "kind", "name"])],
                ),
            ],
        ),
        Part(
            "status",
            &[
                Values(&["phase", "failureDomain", "certificatesExpiryDate"]),
                Part("nodeRef", &[Values(&["name"])]),
                Part("nodeInfo", &[Values(&["kubeletVersion"])]),
            ],
        ),
    ],
    if_broken: SKIP_NAMESPACE,
    unknown_without: &[
        StatusField::Instances,
        StatusField::Nodes,
        StatusField::UpToDate,
        StatusField::Failures,
    ],
    ..Kind::object(
        "cluster_api_machines",
        "Machines",
        resource(&[API_GROUP], "Machine", "machines"),
        decode,
    )
};

#[derive(Debug)]
pub struct CapiMachine {
    pub name: String,
    pub cluster: String,
    /// The owner that the Machine itself names. If that is a MachineSet, the group may turn out to be the set's
    /// MachineDeployment.
    pub owner: OwnerId,
    pub machine_set: String,
    pub provider_id: String,
    pub zone: Option<String>,
    pub version: String,
    pub created: Option<Time>,
    pub deleting_since: Option<Time>,
    pub has_joined: bool,
    pub remote_node: Option<RemoteNode>,
    /// Why the Machine's controller cannot reach the workload cluster.
    pub lost_connection: Option<Reason>,
    pub failure: Option<Box<Failure>>,
    pub retry: Option<Retry>,
    pub reasons: Vec<Reason>,
    pub deletion_stage: Option<DeletionStage>,
    pub drain_timeout: Option<TimeDelta>,
    pub infrastructure: Option<Box<InfrastructureRef>>,
    /// The value of the `UpToDate` condition, which was added in Cluster API 1.9.
    pub up_to_date: Option<bool>,
    pub up_to_date_since: Option<Time>,
    pub what_differs: String,
    pub certificates_expire: Option<Time>,
    pub blocked_remediation: Option<Reason>,
}

fn decode(json: &Json) -> Decoded {
    let mut wire: Wire<MachineSpec> = json.parse()?;
    if belongs_to_deckhouse(&wire, json)? {
        return Ok(None);
    }
    let name = wire.metadata.take_name()?;
    let deleting_since = wire.metadata.deletion_timestamp.time();
    let labels = wire.labels(json)?;
    let cluster =
        non_empty(wire.spec.cluster_name.clone()).unwrap_or_else(|| labels.cluster.clone());
    let zone = non_empty(wire.spec.failure_domain.clone())
        .or(non_empty(wire.status.failure_domain.clone()));
    let progress = Progress::of(&wire);
    let mut failure = progress.failure(&name)?;
    if let Some(failure) = failure
        .as_mut()
        .filter(|failure| failure.operation == Operation::Create)
        && !wire.status.node_ref.name.is_empty()
    {
        failure.operation = Operation::default();
    }
    let remote_node = match remote_node::node_of(&wire, &name, zone.as_deref())? {
        NodeState::Present(node) => Some(*node),
        NodeState::Gone(why) if failure.is_none() && deleting_since.is_none() => {
            let gone = Failure::new(&name, Operation::default(), why.text, why.since);
            failure = Some(Failure {
                stated_class: Some(Class::Unhealthy),
                ..gone
            });
            None
        }
        NodeState::Gone(_) | NodeState::NotYet => None,
    };
    let lost_connection = wire
        .new_condition("NodeReady")
        .filter(|condition| condition.reason == "ConnectionDown");
    let blocked_remediation = wire.new_condition("OwnerRemediated").filter(|condition| {
        condition.is_false()
            && (condition.reason == "CannotBeRemediated"
                || condition.reason == "RemediationDeferred")
    });
    let up_to_date = wire
        .new_condition("UpToDate")
        .filter(|condition| condition.is_true() || condition.is_false());
    let machine = CapiMachine {
        owner: owner_of(&wire, &labels, &cluster),
        cluster,
        machine_set: non_empty(wire.metadata.owner_name("MachineSet"))
            .unwrap_or_else(|| labels.set.clone()),
        created: wire.metadata.creation_timestamp.time(),
        deleting_since,
        has_joined: !wire.status.node_ref.name.is_empty(),
        remote_node,
        lost_connection: lost_connection
            .map(|condition| condition.quote())
            .transpose()?,
        failure: failure.map(|failure| {
            Box::new(Failure {
                zone: zone.clone(),
                ..failure
            })
        }),
        retry: progress.retry(),
        reasons: progress.reasons()?,
        deletion_stage: progress.deletion_stage(),
        drain_timeout: drain_timeout(&wire.spec),
        up_to_date: up_to_date.map(|condition| condition.is_true()),
        up_to_date_since: true_since(up_to_date)?,
        certificates_expire: wire.status.certificates_expiry_date.time(),
        what_differs: up_to_date
            .map(|condition| quotable(&condition.message))
            .unwrap_or_default(),
        blocked_remediation: blocked_remediation
            .map(|condition| condition.quote())
            .transpose()?,
        name,
        zone,
        provider_id: wire.spec.provider_id,
        version: wire.spec.version,
        infrastructure: wire.spec.infrastructure_ref,
    };
    let weight = 3 + machine.reasons.len() + machine.failure.as_deref().map_or(0, Failure::weight);
    let key = Object::namespaced_key(&machine.owner.namespace, &machine.name);
    Ok(Some(Object::new(key, machine).weighing(weight)))
}

fn drain_timeout(spec: &MachineSpec) -> Option<TimeDelta> {
    match spec.deletion.node_drain_timeout_seconds {
        Some(seconds) => Some(TimeDelta::seconds(seconds.into())),
        None => TimeDelta::from_std(humantime::parse_duration(&spec.node_drain_timeout).ok()?).ok(),
    }
}

/// Prefers an owner reference to a label, because Cluster API replaces a long name in a label by its hash.
fn owner_of(wire: &Wire<MachineSpec>, labels: &Labels, cluster: &str) -> OwnerId {
    let references = &wire.metadata.owner_references;
    // The Cluster adopts a Machine that has no other owner.
    let mut owners = references.iter().filter(|owner| owner.kind != "Cluster");
    let owner = owners
        .clone()
        .find(|owner| owner.controller)
        .or_else(|| owners.next());
    let (kind, name) = match owner.map(|owner| (OwnerKind::named(&owner.kind), &*owner.name)) {
        Some((kind @ (OwnerKind::KubeadmControlPlane | OwnerKind::MachinePool), name)) => {
            (kind, name)
        }
        _ if !labels.deployment.is_empty() => (OwnerKind::MachineDeployment, &*labels.deployment),
        _ if !labels.pool.is_empty() => (OwnerKind::MachinePool, &*labels.pool),
        Some(owner) => owner,
        None if !labels.control_plane.is_empty() => {
            (OwnerKind::KubeadmControlPlane, &*labels.control_plane)
        }
        None if !labels.set.is_empty() => (OwnerKind::MachineSet, &*labels.set),
        None => (OwnerKind::Cluster, cluster),
    };
    let kind = match kind {
        OwnerKind::Other(kind) if labels.is_control_plane => OwnerKind::OtherControlPlane(kind),
        kind => kind,
    };
    OwnerId {
        namespace: wire.metadata.namespace.to_string(),
        kind,
        name: name.into(),
    }
}
