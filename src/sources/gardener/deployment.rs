//! Decodes a MachineDeployment. In Gardener, it has the machines of one pool in one zone.

use chrono::TimeDelta;

use super::names::{POOL_LABEL, group_of_broken, resource};
use crate::apis::kubernetes::meta::{CONDITION_KEYS, LIFETIME, NAME, TYPE, duration, false_since};
use crate::apis::mcm::{self, OPERATION_KEYS};
use crate::decode::Json;
use crate::failure::{Failure, quotable};
use crate::fields::Field::{self, Part, Values};
use crate::model::{Decoded, IfBroken, Kind, Node, Object, SpecProgress, StatusField};
use crate::sources::deckhouse_machines::NAMESPACE;
use crate::text::non_empty;
use crate::time::Time;

/// The fields that a Machine shares with the template in its MachineDeployment. Of the MachineClass, which has the
/// provider's settings, only the name is read.
pub const MACHINE_SPEC: Field = Part(
    "spec",
    &[
        Values(&["creationTimeout", "drainTimeout"]),
        Part("class", &[Values(&["name"])]),
        Part(
            "nodeTemplate",
            &[Part(
                "metadata",
                &[Part("labels", &[Values(&[POOL_LABEL, Node::ZONE_LABEL])])],
            )],
        ),
    ],
);
/// This annotation overrides the template's `creationTimeout`.
const CREATION_TIMEOUT_ANNOTATION: &str = "node.machine.sapcloud.io/effective-creation-timeout";
const UPDATE_LIMITS: &[Field] = &[Values(&["maxUnavailable", "maxSurge"])];

pub static DEPLOYMENT: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        LIFETIME,
        Part(
            "metadata",
            &[
                Values(&["generation"]),
                Part("labels", &[Values(&[POOL_LABEL, mcm::FREEZE_LABEL])]),
                Part("annotations", &[Values(&[CREATION_TIMEOUT_ANNOTATION])]),
            ],
        ),
        Part(
            "spec",
            &[
                Values(&["replicas", "paused"]),
                Part(
                    "strategy",
                    &[
                        Values(&["type"]),
                        Part("rollingUpdate", UPDATE_LIMITS),
                        Part("inPlaceUpdate", UPDATE_LIMITS),
                    ],
                ),
                Part("template", &[MACHINE_SPEC]),
            ],
        ),
        Part(
            "status",
            &[
                Values(&["observedGeneration", "replicas", "updatedReplicas"]),
                Part(
                    "conditions",
                    &[Values(CONDITION_KEYS), Values(&["lastUpdateTime"])],
                ),
                Part(
                    "failedMachines",
                    &[
                        Values(&["name", "providerID", "ownerRef"]),
                        Part("lastOperation", &[Values(OPERATION_KEYS)]),
                    ],
                ),
            ],
        ),
    ],
    if_broken: IfBroken::SkipGroupNamedBy(|json| {
        let in_template = [
            "spec",
            "template",
            "spec",
            "nodeTemplate",
            "metadata",
            "labels",
            POOL_LABEL,
        ];
        group_of_broken(
            json,
            &[
                &["metadata", "labels", POOL_LABEL],
                &in_template,
                &["metadata", "name"],
            ],
        )
    }),
    unknown_without: &[
        StatusField::Desired,
        StatusField::Limits,
        StatusField::UpToDate,
        StatusField::Failures,
    ],
    ..Kind::object(
        "gardener_deployments",
        "MCM MachineDeployments",
        resource("MachineDeployment", "machinedeployments"),
        decode,
    )
};

#[derive(Debug, Default)]
pub struct Deployment {
    pub namespace: String,
    pub name: String,
    /// None for a MachineDeployment that Gardener has not created.
    pub pool: Option<String>,
    pub zone: Option<String>,
    /// The name of the MachineClass that new machines get.
    pub class: String,
    pub replicas: u32,
    pub max_unavailable: u32,
    pub spec: SpecProgress,
    pub is_paused: bool,
    pub freeze_reason: Option<String>,
    /// The number of Machines that the status counts, and how many of those it calls outdated.
    pub counted_machines: u32,
    pub counted_outdated: u32,
    pub unavailable_since: Option<Time>,
    /// When MCM last saw a rollout or a scale-up advance.
    pub last_progress: Option<Time>,
    pub creation_timeout: Option<TimeDelta>,
    pub drain_timeout: Option<TimeDelta>,
    pub failures: Vec<Failure>,
}

impl Deployment {
    pub fn group(&self) -> &str {
        self.pool.as_deref().unwrap_or(&self.name)
    }
}

fn decode(json: &Json) -> Decoded {
    let mut wire: mcm::Deployment = json.parse()?;
    if wire.metadata.is_in(NAMESPACE) {
        return Ok(None);
    }
    let template = &wire.spec.template.spec;
    let node_label = |key| {
        template
            .node_label(json, key)
            .map_err(|error| error.under("spec.template"))
    };
    let own_label = non_empty(wire.metadata.labels.as_labels(json).text(POOL_LABEL)?);
    let zone = non_empty(node_label(Node::ZONE_LABEL)?);
    let is_being_deleted = wire.metadata.deletion_timestamp.time().is_some();
    let replicas = if is_being_deleted {
        0
    } else {
        wire.spec.replicas
    };
    let annotations = wire.metadata.annotations.as_annotations(json);
    let overriding_timeout = duration(
        &annotations.text(CREATION_TIMEOUT_ANNOTATION)?,
        &format!("metadata.annotations[{CREATION_TIMEOUT_ANNOTATION}]"),
    )?;
    let deployment = Deployment {
        namespace: wire.metadata.namespace.to_string(),
        pool: own_label.or(non_empty(node_label(POOL_LABEL)?)),
        class: template.class.name.clone(),
        replicas,
        max_unavailable: wire.spec.strategy.max_unavailable(replicas)?,
        spec: SpecProgress::new(is_being_deleted, wire.has_unobserved_spec()),
        is_paused: wire.spec.paused,
        freeze_reason: wire.freeze_reason(json)?.map(|reason| quotable(&reason)),
        counted_machines: wire.machine_count(),
        counted_outdated: wire.outdated_count(),
        unavailable_since: false_since(wire.condition("Available"))?,
        last_progress: wire
            .condition("Progressing")
            .and_then(|progressing| progressing.updated()),
        creation_timeout: overriding_timeout.or(duration(
            &template.creation_timeout,
            "spec.template.spec.creationTimeout",
        )?),
        drain_timeout: duration(&template.drain_timeout, "spec.template.spec.drainTimeout")?,
        failures: wire.failures(zone.as_deref()),
        zone,
        name: wire.metadata.take_name()?,
    };
    let weight = 2 + deployment
        .failures
        .iter()
        .map(Failure::weight)
        .sum::<usize>();
    let key = Object::namespaced_key(&deployment.namespace, &deployment.name);
    Ok(Some(Object::new(key, deployment).weighing(weight)))
}
