//! Decodes a Pod. Of its containers only the resource requests and host ports are read, and never the image, the
//! environment or the arguments.

mod masking;
mod spec;
mod status;

pub use masking::hide_containers;

use serde::Deserialize;

use super::meta::{self, Condition, Document, LIFETIME, Meta, NAME, OwnerReference, TYPE};
use super::tags::RawTags;
use crate::decode::{Json, Raw, shared, unquoted};
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, Kind, Object, Pod, Resource, Scope};
use crate::time::Time;
use spec::Spec;
use status::Status;

const MIRROR: &str = "kubernetes.io/config.mirror";
const EXPENDABLE_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";

pub static POD: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        LIFETIME,
        Part(
            "metadata",
            &[
                Values(&["labels", "finalizers"]),
                Part(
                    "annotations",
                    &[Values(&[
                        Pod::DO_NOT_DISRUPT,
                        Pod::SAFE_TO_EVICT,
                        EXPENDABLE_VOLUMES,
                        MIRROR,
                    ])],
                ),
                Part(
                    "ownerReferences",
                    &[Values(&["kind", "name", "controller"])],
                ),
            ],
        ),
        Part("spec", spec::FIELDS),
        Part("status", status::FIELDS),
    ],
    ..Kind::evidence(
        "pods",
        "Pods",
        Resource::new(&[""], &["v1"], "Pod", "pods", Scope::AllNamespaces),
        decode_pod,
    )
};

type Wire<'a> = Document<Meta<'a, RawTags<'a>, Annotations<'a>>, Spec<'a>, Status<'a>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations<'a> {
    #[serde(borrow, rename = "karpenter.sh/do-not-disrupt")]
    do_not_disrupt: Option<Raw<'a>>,
    #[serde(rename = "cluster-autoscaler.kubernetes.io/safe-to-evict")]
    safe_to_evict: Option<Raw<'a>>,
    #[serde(rename = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes")]
    expendable_volumes: Option<Raw<'a>>,
    #[serde(rename = "kubernetes.io/config.mirror")]
    mirror: Option<Raw<'a>>,
}

fn decode_pod(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    // A finished Pod takes no room, and no budget protects it. But a drain waits for one that a finalizer holds.
    let has_finished = matches!(status.phase.as_str(), "Succeeded" | "Failed");
    if has_finished && metadata.deletion_timestamp.time().is_none() {
        return Ok(None);
    }
    let name = metadata.take_name()?;
    let (owners, annotations) = (&metadata.owner_references, &metadata.annotations);
    let is_bound_to_node = annotations.mirror.is_some()
        || owners
            .iter()
            .any(|owner| owner.kind == "DaemonSet" || owner.kind == "Node");
    let mut pod = Pod {
        namespace: shared(&metadata.namespace),
        node: shared(&spec.node_name),
        labels: metadata.labels.all(),
        deletion_deadline: metadata.deletion_timestamp.time(),
        is_node_agent: is_bound_to_node && !spec.node_name.is_empty(),
        is_unmanaged: !owners.iter().any(is_controller),
        is_of_job: owners.iter().any(|owner| owner.kind == "Job"),
        has_finalizers: metadata.deletion_timestamp.time().is_some()
            && status::has_finalizers(json)?,
        is_pending: status.phase == "Pending",
        is_unready: status
            .condition("Ready")
            .is_some_and(|ready| !ready.is_true()),
        do_not_disrupt_until: annotations
            .do_not_disrupt
            .and_then(|value| protected_until(unquoted(value), status.start_time.time())),
        is_safe_to_evict: annotations
            .safe_to_evict
            .and_then(|value| unquoted(value).parse().ok()),
        local_data: spec.local_data(annotations.expendable_volumes.map_or("", unquoted)),
        claims: spec.claims(),
        ..Pod::default()
    };
    // Every node has several agents, and one that is stuck matters only if the node needs it.
    let is_ready = status.condition("Ready").is_some_and(Condition::is_true);
    if !has_finished && (!pod.is_node_agent || spec.is_node_critical() && !is_ready) {
        let workload = match owners.first() {
            Some(owner) => status::workload(&owner.kind, &owner.name),
            None => status::workload("Pod", &name),
        };
        pod.stall = status::stall(json, &status, &pod, workload)?.map(Box::new);
    }
    // A Pod that has a scheduling gate is held back on purpose, for example by a queue of batch jobs.
    if spec.node_name.is_empty() && !spec.is_gated() {
        let created = metadata.creation_timestamp.time();
        pod.unschedulable =
            status::unschedulable(&status, created, is_bound_to_node)?.map(Box::new);
    }
    if !has_finished {
        pod.needs = spec.into_needs();
    }
    pod.name = name;
    let key = Pod::key_prefix(&pod.node) + &pod.full_name();
    Ok(Some(Object::new(key, pod)))
}

/// A hand-written Pod often leaves out `controller: true`, and the built-in workloads always set it.
fn is_controller(owner: &OwnerReference) -> bool {
    const WORKLOADS: [&str; 5] = [
        "ReplicaSet",
        "StatefulSet",
        "DaemonSet",
        "Job",
        "ReplicationController",
    ];
    owner.controller || WORKLOADS.contains(&&*owner.kind)
}

/// The value of Karpenter's annotation is `true`, or a duration that counts from the Pod's start.
fn protected_until(value: &str, started: Option<Time>) -> Option<Time> {
    if value == "true" {
        return Some(Time::MAX_UTC);
    }
    let duration = meta::duration(value, "").ok()??;
    match started {
        Some(started) => started.checked_add_signed(duration),
        None => Some(Time::MAX_UTC),
    }
}
