//! Decodes a Pod. Of its containers only the resource requests are read, and never the environment or the arguments.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::meta::{self, Condition, Document, Meta, NAME, TYPE};
use super::quantity;
use crate::decode::{DecodeError, Json, Raw, Str, unquoted};
use crate::failure::quotable;
use crate::fields::Field::{self, Matching, Part, Values};
use crate::fields::Test;
use crate::model::{
    Decoded, Demands, Kind, LabelRequirement, Object, Pod, Resource, Scope, Stall, StallStage,
    Unschedulable,
};
use crate::time::Time;

const WAITING: &[Field] = &[Part(
    "state",
    &[Part("waiting", &[Values(&["reason", "message"])])],
)];

pub static POD: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part(
            "metadata",
            &[
                Values(&[
                    "labels",
                    "creationTimestamp",
                    "deletionTimestamp",
                    "finalizers",
                ]),
                Part("annotations", &[Values(&[Pod::DO_NOT_DISRUPT])]),
                Part("ownerReferences", &[Values(&["kind", "name"])]),
            ],
        ),
        Part(
            "spec",
            &[
                Values(&["nodeName", "nodeSelector", "priorityClassName"]),
                Part("affinity", &[Values(&["nodeAffinity"])]),
                Part("tolerations", &[Values(&["key"])]),
                Part("schedulingGates", &[]),
                Part(
                    "containers",
                    &[Part(
                        "resources",
                        &[Part("requests", &[Values(&["cpu", "memory"])])],
                    )],
                ),
            ],
        ),
        Part(
            "status",
            &[
                Values(&["phase", "nominatedNodeName"]),
                Part("initContainerStatuses", WAITING),
                Part("containerStatuses", WAITING),
                Matching(
                    "conditions",
                    Test::OneOf("type", &["PodScheduled", "Ready"]),
                    &[Values(&[
                        "type",
                        "status",
                        "reason",
                        "message",
                        "lastTransitionTime",
                    ])],
                ),
            ],
        ),
    ],
    ..Kind::evidence(
        "pods",
        "Pods",
        Resource::new(&[""], &["v1"], "Pod", "pods", Scope::AllNamespaces),
        decode_pod,
    )
};

type Labels = BTreeMap<String, String>;

type Wire<'a> = Document<Meta<'a, Labels, Annotations<'a>>, Spec<'a>, Status<'a>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations<'a> {
    #[serde(borrow, rename = "karpenter.sh/do-not-disrupt")]
    do_not_disrupt: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec<'a> {
    node_name: String,
    #[serde(borrow)]
    priority_class_name: Str<'a>,
    node_selector: Labels,
    affinity: Affinity,
    #[serde(borrow)]
    containers: Vec<Container<'a>>,
    tolerations: Vec<Toleration<'a>>,
    scheduling_gates: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container<'a> {
    #[serde(borrow)]
    resources: Resources<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources<'a> {
    #[serde(borrow)]
    requests: Requests<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Requests<'a> {
    #[serde(borrow)]
    cpu: Option<Raw<'a>>,
    memory: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Toleration<'a> {
    #[serde(borrow)]
    key: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Affinity {
    node_affinity: NodeAffinity,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeAffinity {
    required_during_scheduling_ignored_during_execution: NodeSelector,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeSelector {
    node_selector_terms: Vec<Term>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Term {
    match_expressions: Vec<LabelRequirement>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    phase: String,
    nominated_node_name: String,
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    init_container_statuses: Vec<ContainerStatus>,
    container_statuses: Vec<ContainerStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerStatus {
    state: ContainerState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerState {
    waiting: Option<Waiting>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Waiting {
    reason: String,
    message: String,
}

fn decode_pod(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    // A drain leaves a DaemonSet's Pods, static Pods and finished Pods alone.
    let is_bound_to_node = metadata
        .owner_references
        .iter()
        .any(|owner| owner.kind == "DaemonSet" || owner.kind == "Node");
    let has_finished = matches!(status.phase.as_str(), "Succeeded" | "Failed");
    let is_node_agent = is_bound_to_node && !spec.node_name.is_empty();
    // Every node has several agents, and no drain evicts them. So we keep one only if the node needs it and it is not Ready.
    let is_ready = status.condition("Ready").is_some_and(Condition::is_true);
    let is_needed = spec.priority_class_name == "system-node-critical";
    if has_finished || is_node_agent && (is_ready || !is_needed) {
        return Ok(None);
    }
    let name = metadata.take_name()?;
    let key = format!(
        "{}{}/{name}",
        Pod::key_prefix(&spec.node_name),
        &*metadata.namespace
    );
    let owner = metadata.owner_references.first();
    let workload = owner.map_or(workload("Pod", &name), |owner| {
        workload(&owner.kind, &owner.name)
    });
    let created = metadata.creation_timestamp.time();
    let stall = match metadata.deletion_timestamp.time() {
        None if status.phase == "Pending" => not_started(&status, workload)?,
        None => unready(&status, workload)?,
        Some(_) if has_finalizers(json)? => None,
        deadline => Some(stall_at(StallStage::Stopping, deadline, workload)),
    };
    let (cpus, memory_mb) = requests(&spec);
    let pod = Pod {
        requested_cpus: cpus as f32,
        requested_memory_mb: memory_mb as f32,
        stall: stall.map(Box::new),
        namespace: metadata.namespace.to_string(),
        name,
        is_terminating: metadata.deletion_timestamp.time().is_some(),
        is_node_agent,
        is_pending: status.phase == "Pending",
        is_unready: status
            .condition("Ready")
            .is_some_and(|ready| !ready.is_true()),
        opts_out_of_disruption: metadata
            .annotations
            .do_not_disrupt
            .is_some_and(|value| unquoted(value) == "true"),
        labels: metadata.labels.into_iter().collect(),
        unschedulable: unschedulable(spec, &status, created, is_bound_to_node)?.map(Box::new),
    };
    Ok(Some(Object::new(key, pod)))
}

impl Status<'_> {
    fn condition(&self, name: &str) -> Option<&Condition<'_>> {
        meta::condition(&self.conditions, name)
    }
}

/// A Deployment names each ReplicaSet, and a CronJob each Job, by adding a suffix to its own name. So do most programs
/// that create Pods without an owner.
fn workload<'a>(kind: &str, name: &'a str) -> &'a str {
    match (kind, name.rsplit_once('-')) {
        ("ReplicaSet" | "Pod", Some((stem, hash))) if hash.contains(char::is_numeric) => stem,
        ("Job", Some((stem, time))) if time.parse::<u64>().is_ok() => stem,
        _ => name,
    }
}

/// Few Pods are terminating, so only those are decoded a second time.
fn has_finalizers(json: &Json) -> Result<bool, DecodeError> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Metadata {
        finalizers: Vec<IgnoredAny>,
    }
    #[derive(Deserialize)]
    struct Terminating {
        metadata: Metadata,
    }
    Ok(!json.parse::<Terminating>()?.metadata.finalizers.is_empty())
}

fn stall_at(stage: StallStage, since: Option<Time>, workload: &str) -> Stall {
    Stall {
        stage,
        since,
        workload: workload.into(),
        reason: String::new(),
        message: String::new(),
    }
}

fn unready(status: &Status, workload: &str) -> Result<Option<Stall>, DecodeError> {
    match status.condition("Ready").filter(|ready| ready.is_false()) {
        Some(ready) => Ok(Some(stall_at(
            StallStage::Unready,
            ready.changed()?,
            workload,
        ))),
        None => Ok(None),
    }
}

fn not_started(status: &Status, workload: &str) -> Result<Option<Stall>, DecodeError> {
    let scheduled = status.condition("PodScheduled");
    let Some(scheduled) = scheduled.filter(|own| !own.is_false()) else {
        return Ok(None);
    };
    let mut containers = status
        .init_container_statuses
        .iter()
        .chain(&status.container_statuses)
        .peekable();
    // A Pod has no container statuses until the kubelet has taken it on.
    let is_unseen = containers.peek().is_none();
    let (reason, message) = match containers.find_map(|container| container.state.waiting.as_ref())
    {
        Some(waiting) => (quotable(&waiting.reason), quotable(&waiting.message)),
        None if is_unseen => (status.phase.clone(), String::new()),
        None => return Ok(None),
    };
    Ok(Some(Stall {
        reason,
        message,
        ..stall_at(StallStage::Starting, scheduled.changed()?, workload)
    }))
}

fn unschedulable(
    spec: Spec,
    status: &Status,
    created: Option<Time>,
    is_pinned: bool,
) -> Result<Option<Unschedulable>, DecodeError> {
    // A Pod that has a scheduling gate is held back on purpose, for example by a queue of batch jobs.
    if !spec.node_name.is_empty() || !spec.scheduling_gates.is_empty() {
        return Ok(None);
    }
    let (since, message) = match status.condition("PodScheduled") {
        Some(refusal) if refusal.is_false() && refusal.reason != "SchedulingGated" => {
            let reasons = without_preemption(refusal.explanation());
            (refusal.changed()?.or(created), Some(quotable(reasons)))
        }
        None if status.phase == "Pending" && created.is_some() => (created, None),
        Some(_) | None => return Ok(None),
    };
    let demands = demands(&spec);
    let always = LabelRequirement::of_labels(spec.node_selector);
    let alternatives = spec
        .affinity
        .node_affinity
        .required_during_scheduling_ignored_during_execution
        .node_selector_terms;
    let mut terms: Vec<_> = alternatives
        .into_iter()
        .take(16)
        .map(|term| [always.clone(), term.match_expressions].concat())
        .collect();
    if terms.is_empty() {
        terms.push(always);
    }
    Ok(Some(Unschedulable {
        since,
        message,
        terms,
        is_pinned,
        is_preempting: !status.nominated_node_name.is_empty(),
        demands,
    }))
}

/// Cuts off the end of the scheduler's message, which only says that evicting other Pods would not help either.
fn without_preemption(message: &str) -> &str {
    const TAILS: [&str; 2] = [" no new claims to deallocate", " preemption: "];
    let end = TAILS.iter().filter_map(|tail| message.find(tail)).min();
    message[..end.unwrap_or(message.len())].trim_end_matches(',')
}

/// Returns the cores and the mebibytes that the Pod's containers request together.
fn requests(spec: &Spec) -> (f64, f64) {
    let (mut cpus, mut memory_mb) = (0.0, 0.0);
    for Container { resources } in &spec.containers {
        let amount = |request: Option<Raw>| request.and_then(quantity::value).unwrap_or(0.0);
        cpus += amount(resources.requests.cpu);
        memory_mb += amount(resources.requests.memory) / quantity::MIB;
    }
    (cpus, memory_mb)
}

fn demands(spec: &Spec) -> Option<Demands> {
    spec.containers.first()?;
    let (cpus, memory_mb) = requests(spec);
    let tolerated = spec
        .tolerations
        .iter()
        .map(|toleration| toleration.key.to_string());
    Some(Demands {
        cpus,
        memory_mb,
        tolerated: tolerated.collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn revisions_and_runs_belong_to_one_workload() {
        for (kind, name, expected) in [
            ("ReplicaSet", "web-api-7c9d5f6b8", "web-api"),
            ("ReplicaSet", "web-api", "web-api"),
            ("Job", "backup-29412345", "backup"),
            ("Job", "backup-db", "backup-db"),
            ("Pod", "runner-x7k2p", "runner"),
            ("StatefulSet", "db-2", "db-2"),
        ] {
            assert_eq!(workload(kind, name), expected);
        }
    }
}
