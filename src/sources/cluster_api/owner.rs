//! The objects that own Machines: MachineDeployments, MachineSets, MachinePools and control planes.

use super::fields::{
    HELM_GROUP_LABEL, METADATA, OTHER_STATUS, OWN_STATUS, SKIP_NAMESPACE, resource,
};
use super::size::{self, Limits};
use crate::apis::cluster_api::wire::{API_GROUP, OwnerSpec, Wire};
use crate::apis::kubernetes::meta::{Condition, TYPE, false_since, true_since};
use crate::decode::{DecodeError, Json};
use crate::failure::{Failure, Operation};
use crate::fields::Field::{self, Part, Values};
use crate::model::{Command, CountedNodes, Decoded, Kind, Object, Reason, StatusField, count};
use crate::sources::deckhouse_machines::belongs_to_deckhouse;
use crate::text::non_empty;
use crate::time::Time;

const STRATEGY: Field = Part(
    "strategy",
    &[
        Values(&["type"]),
        Part("rollingUpdate", &[Values(&["maxUnavailable", "maxSurge"])]),
    ],
);

const FIELDS: &[Field] = &[
    TYPE,
    METADATA,
    OWN_STATUS,
    OTHER_STATUS,
    Part(
        "spec",
        &[
            Values(&[
                "clusterName",
                "replicas",
                "paused",
                "version",
                "failureDomains",
                "providerIDList",
            ]),
            Part("template", &[Part("spec", &[Values(&["failureDomain"])])]),
            STRATEGY,
            Part("rollout", &[STRATEGY]),
        ],
    ),
    Part(
        "status",
        &[
            Values(&["observedGeneration", "replicas"]),
            Part("nodeRefs", &[Values(&["name"])]),
        ],
    ),
];
const SIZES: &[StatusField] = &[StatusField::Desired, StatusField::Limits];

pub static DEPLOYMENT: Kind = Kind {
    fields: FIELDS,
    if_broken: SKIP_NAMESPACE,
    unknown_without: SIZES,
    ..Kind::object(
        "cluster_api_deployments",
        "MachineDeployments",
        resource(&[API_GROUP], "MachineDeployment", "machinedeployments"),
        |json| decode(json, OwnerKind::MachineDeployment),
    )
};

pub static SET: Kind = Kind {
    fields: FIELDS,
    if_broken: SKIP_NAMESPACE,
    unknown_without: SIZES,
    ..Kind::object(
        "cluster_api_sets",
        "MachineSets",
        resource(&[API_GROUP], "MachineSet", "machinesets"),
        |json| decode(json, OwnerKind::MachineSet),
    )
};

pub static POOL: Kind = Kind {
    fields: FIELDS,
    if_broken: SKIP_NAMESPACE,
    unknown_without: SIZES,
    ..Kind::object(
        "cluster_api_pools",
        "MachinePools",
        resource(&[API_GROUP], "MachinePool", "machinepools"),
        |json| decode(json, OwnerKind::MachinePool),
    )
};

pub static CONTROL_PLANE: Kind = Kind {
    fields: FIELDS,
    if_broken: SKIP_NAMESPACE,
    unknown_without: SIZES,
    ..Kind::object(
        "cluster_api_control_planes",
        "KubeadmControlPlanes",
        resource(
            &["controlplane.cluster.x-k8s.io"],
            "KubeadmControlPlane",
            "kubeadmcontrolplanes",
        ),
        |json| decode(json, OwnerKind::KubeadmControlPlane),
    )
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OwnerId {
    pub namespace: String,
    pub name: String,
    pub kind: OwnerKind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OwnerKind {
    MachineDeployment,
    MachineSet,
    MachinePool,
    KubeadmControlPlane,
    /// A control plane of a kind that we do not read, such as RKE2's or Talos's.
    OtherControlPlane(String),
    Other(String),
    /// A placeholder owner for the Machines of a cluster that have no other owner.
    Cluster,
}

impl OwnerKind {
    pub fn named(kind: &str) -> Self {
        let known = [
            Self::MachineDeployment,
            Self::MachineSet,
            Self::MachinePool,
            Self::KubeadmControlPlane,
        ];
        known
            .into_iter()
            .find(|known| known.name() == kind)
            .unwrap_or_else(|| Self::Other(kind.into()))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::MachineDeployment => "MachineDeployment",
            Self::MachineSet => "MachineSet",
            Self::MachinePool => "MachinePool",
            Self::KubeadmControlPlane => "KubeadmControlPlane",
            Self::OtherControlPlane(kind) | Self::Other(kind) => kind,
            Self::Cluster => "Machines",
        }
    }

    /// Returns None for a kind that we do not read.
    pub fn kind(&self) -> Option<&'static Kind> {
        match self {
            Self::MachineDeployment => Some(&DEPLOYMENT),
            Self::MachineSet => Some(&SET),
            Self::MachinePool => Some(&POOL),
            Self::KubeadmControlPlane => Some(&CONTROL_PLANE),
            Self::OtherControlPlane(_) | Self::Other(_) | Self::Cluster => None,
        }
    }

    pub fn is_control_plane(&self) -> bool {
        matches!(self, Self::KubeadmControlPlane | Self::OtherControlPlane(_))
    }
}

impl OwnerId {
    /// Returns the id by which cluster-autoscaler knows the owner.
    pub fn key(kind: &OwnerKind, namespace: &str, name: &str) -> String {
        format!("{}/{namespace}/{name}", kind.name())
    }

    pub fn describe_command(&self) -> Option<Command> {
        let resource = self.kind.kind()?.resource()?;
        Some(Command::describe(
            &format!("{}.{}", resource.kind.to_lowercase(), resource.group()),
            &self.namespace,
            &self.name,
        ))
    }
}

#[derive(Debug)]
pub struct Owner {
    pub id: OwnerId,
    pub cluster: String,
    /// The MachineDeployment that owns this object. Only a MachineSet has one.
    pub deployment: Option<OwnerId>,
    /// The group's name in a ClusterClass's topology, or in Magnum.
    pub alias: Option<String>,
    pub is_of_topology: bool,
    /// None if the spec has no `replicas`, or if the cloud manages the number of replicas.
    pub desired: Option<u32>,
    pub limits: Limits,
    pub max_unavailable: u32,
    pub zones: Vec<String>,
    pub version: String,
    pub revision: Option<u64>,
    pub has_unobserved_spec: bool,
    pub is_being_deleted: bool,
    pub is_paused: bool,
    /// Whether `spec.paused` is set. That stops rollouts, but the group still scales.
    pub is_rollout_paused: bool,
    pub is_rolling_out: bool,
    pub rolling_out_since: Option<Time>,
    pub created: Option<Time>,
    /// Whether a control plane's v1beta1 condition `MachinesSpecUpToDate` is False.
    pub has_outdated_machines: bool,
    pub unavailable_since: Option<Time>,
    /// Since when the owner has been scaling, or has had a machine that is not Ready.
    pub unsettled_since: Option<Time>,
    pub blocked_scale_up: Option<Reason>,
    /// A problem that would block a scale-up, such as a missing template, while no new machine is needed.
    pub would_block_scale_up: Option<Reason>,
    pub unhealthy_components: Vec<Reason>,
    pub counts: Counts,
    pub pool: Option<Box<Pool>>,
}

/// The counts that the owner's controller reports.
#[derive(Debug)]
pub struct Counts {
    pub machines: Option<u32>,
    pub ready: Option<u32>,
    pub up_to_date: Option<u32>,
}

/// What a MachinePool reports about its members. A pool often has no Machines.
#[derive(Debug)]
pub struct Pool {
    pub provider_ids: Vec<String>,
    pub nodes: CountedNodes,
    pub waiting_since: Option<Time>,
    pub failure: Option<Failure>,
}

fn decode(json: &Json, kind: OwnerKind) -> Decoded {
    let mut wire: Wire<OwnerSpec> = json.parse()?;
    if belongs_to_deckhouse(&wire, json)? {
        return Ok(None);
    }
    let id = OwnerId {
        namespace: wire.metadata.namespace.to_string(),
        name: wire.metadata.take_name()?,
        kind,
    };
    let Wire {
        metadata,
        spec,
        status,
        ..
    } = &wire;
    let labels = wire.labels(json)?;
    let first_set = |texts: &[&String]| {
        texts
            .iter()
            .find(|text| !text.is_empty())
            .map(|&text| text.clone())
    };
    let deployment = first_set(&[
        &metadata.owner_name("MachineDeployment"),
        &labels.deployment,
    ]);
    let scaling_up = wire.new_condition("ScalingUp");
    let blocked = match scaling_up {
        Some(new) => Some(new).filter(|new| new.is_true() && new.message.contains(" is blocked")),
        None => wire
            .old_condition("MachinesCreated")
            .filter(|old| old.is_false()),
    };
    let would_block = scaling_up
        .filter(|new| new.is_false() && new.message.starts_with("Scaling up would be blocked"));
    let desired = size::desired(&wire);
    let owner = Owner {
        cluster: first_set(&[
            &spec.cluster_name,
            &labels.cluster,
            &metadata.owner_name("Cluster"),
        ])
        .unwrap_or_default(),
        deployment: deployment
            .filter(|_| id.kind == OwnerKind::MachineSet)
            .map(|name| OwnerId {
                namespace: id.namespace.clone(),
                name,
                kind: OwnerKind::MachineDeployment,
            }),
        alias: first_set(&[
            &labels.topology_deployment,
            &labels.topology_pool,
            &metadata.labels.as_labels(json).text(HELM_GROUP_LABEL)?,
        ]),
        is_of_topology: labels.is_of_topology
            || !labels.topology_deployment.is_empty()
            || !labels.topology_pool.is_empty(),
        desired,
        limits: Limits::of(&metadata.annotations),
        max_unavailable: if id.kind == OwnerKind::MachineDeployment {
            size::max_unavailable(spec, desired.unwrap_or(0))?
        } else {
            0
        },
        zones: non_empty(spec.template.spec.failure_domain.clone())
            .map_or_else(|| spec.failure_domains.clone(), |zone| vec![zone]),
        version: spec.version.clone(),
        revision: metadata.annotations.revision.parse().ok(),
        is_being_deleted: metadata.deletion_timestamp.time().is_some(),
        has_unobserved_spec: metadata
            .generation
            .is_some_and(|generation| status.observed_generation.unwrap_or(0) < generation),
        is_paused: metadata.annotations.paused.is_some()
            || wire.new_condition("Paused").is_some_and(Condition::is_true),
        is_rollout_paused: spec.paused,
        is_rolling_out: wire
            .new_condition("RollingOut")
            .is_some_and(Condition::is_true),
        rolling_out_since: true_since(wire.new_condition("RollingOut"))?
            .or(false_since(wire.old_condition("MachinesSpecUpToDate"))?),
        created: metadata.creation_timestamp.time(),
        has_outdated_machines: wire
            .old_condition("MachinesSpecUpToDate")
            .is_some_and(Condition::is_false),
        unavailable_since: false_since(wire.condition("Available"))?,
        unsettled_since: unsettled_since(&wire)?,
        blocked_scale_up: blocked.map(Condition::quote).transpose()?,
        would_block_scale_up: would_block.map(Condition::quote).transpose()?,
        unhealthy_components: unhealthy_components(&wire)?,
        counts: counts(&wire),
        pool: if id.kind == OwnerKind::MachinePool {
            Some(Box::new(pool(&wire, &id.name)?))
        } else {
            None
        },
        id,
    };
    let weight = 2 + owner.zones.len() + wire.spec.provider_ids.len();
    let key = Object::namespaced_key(&owner.id.namespace, &owner.id.name);
    Ok(Some(Object::new(key, owner).weighing(weight)))
}

fn unsettled_since(wire: &Wire<OwnerSpec>) -> Result<Option<Time>, DecodeError> {
    let times = [
        true_since(wire.new_condition("ScalingUp"))?,
        true_since(wire.new_condition("ScalingDown"))?,
        false_since(wire.condition("MachinesReady"))?,
        false_since(wire.old_condition("MachineSetReady"))?,
        false_since(wire.condition("Available"))?,
    ];
    Ok(times.into_iter().flatten().min())
}

fn unhealthy_components(wire: &Wire<OwnerSpec>) -> Result<Vec<Reason>, DecodeError> {
    let mut reasons = Vec::new();
    for name in ["EtcdClusterHealthy", "ControlPlaneComponentsHealthy"] {
        if let Some(condition) = wire
            .condition(name)
            .filter(|condition| condition.is_false())
        {
            let reason = condition.quote()?;
            reasons.push(Reason {
                text: format!("{name}: {}", reason.text),
                ..reason
            });
        }
    }
    Ok(reasons)
}

/// Prefers v1beta1's `readyReplicas`, which counts Ready Nodes as we do. v1beta2's has stricter criteria.
fn counts(wire: &Wire<OwnerSpec>) -> Counts {
    let (old, new) = (wire.old_status(), wire.new_status());
    Counts {
        machines: wire.status.replicas,
        ready: old
            .and_then(|old| old.ready_replicas)
            .or(new.and_then(|new| new.ready_replicas)),
        up_to_date: new
            .and_then(|new| new.up_to_date_replicas)
            .or(old.and_then(|old| old.updated_replicas)),
    }
}

/// Reads a pool's v1beta1 counts, because its v1beta2 counts are only copies of `replicas`. A v1beta1 count is left out
/// when it is 0.
fn pool(wire: &Wire<OwnerSpec>, name: &str) -> Result<Pool, DecodeError> {
    let old = wire.old_status();
    let infrastructure = wire
        .old_condition("InfrastructureReady")
        .filter(|condition| condition.is_failure());
    let message = old
        .map(|old| &*old.failure_message)
        .filter(|message| !message.is_empty());
    let message = message.or(infrastructure.map(Condition::explanation));
    let since = false_since(infrastructure)?;
    let total = count(wire.status.node_refs.len());
    let ready = if total == 0 {
        Some(0)
    } else {
        old.map(|old| old.ready_replicas.unwrap_or(0).min(total))
    };
    Ok(Pool {
        provider_ids: wire.spec.provider_ids.clone(),
        nodes: CountedNodes {
            total,
            ready,
            in_transition: 0,
        },
        waiting_since: false_since(wire.old_condition("ReplicasReady"))?,
        failure: message.map(|message| Failure::new(name, Operation::Create, message, since)),
    })
}
