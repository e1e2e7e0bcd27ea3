//! The objects that explain why a Machine is stuck: its infrastructure machine, its Instance and its StaticInstance.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::machine::{GroupMachine, NAMESPACE};
use super::node_group::GROUP_LABEL;
use super::secrets::Checksums;
use super::update::{CHECKSUM_ANNOTATION, Marks};
use crate::apis::collection::ListQuery;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::apis::kubernetes::meta::{CONDITION_KEYS, Condition, Meta, NAME, NameRef, TYPE};
use crate::apis::mcm;
use crate::decode::Json;
use crate::failure::quotable;
use crate::fields::Field::{self, Matching, Part, Values};
use crate::fields::Test;
use crate::model::{
    ClusterEvent, Decoded, EventKind, EventMeaning, Kind, Node, Object, Reason, Resource, Scope,
    Snapshot,
};
use crate::text::non_empty;
use crate::time::Time;

const NOT_TRUE: Field = Matching(
    "conditions",
    Test::OneOf("status", &["False", "Unknown"]),
    &[Values(CONDITION_KEYS)],
);

pub static EVENTS: &[EventKind] = &[
    EventKind::about("deckhouse.io", "NodeGroup"),
    EventKind::about("deckhouse.io", "Instance"),
    EventKind::about("deckhouse.io", "StaticInstance"),
    EventKind::about(mcm::API_GROUP, "Machine*"),
    EventKind::about("", "Node").with_reasons(&["DrainFailed"], EventMeaning::DrainFailed),
    EventKind::about("", "Node").with_reasons(&["DrainSucceeded"], EventMeaning::DrainSucceeded),
    EventKind::about("", "Node").with_reasons(&["BashibleStepFailed"], EventMeaning::Routine),
    // The hook writes this Event itself, about a failure that the group's status already has.
    EventKind::about("deckhouse.io", "NodeGroup")
        .with_reasons(&["MachineFailed"], EventMeaning::Routine),
];

pub static INFRASTRUCTURE_MACHINE: Kind = Kind {
    noun: "infrastructure machine",
    fields: &[
        TYPE,
        NAME,
        Part("status", &[Values(&["failureMessage"]), NOT_TRUE]),
    ],
    ..Kind::evidence(
        "infrastructure_machines",
        "infrastructure machines",
        Resource::new(
            &["infrastructure.cluster.x-k8s.io"],
            &[],
            "*Machine",
            "",
            Scope::Namespace(NAMESPACE),
        )
        .listed_by("nodegroup-status collect"),
        decode_infrastructure_machine,
    )
};

pub static INSTANCE: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part("spec", &[Values(&["nodeRef"])]),
        Part(
            "status",
            &[
                Values(&["nodeRef", "bashibleStatus", "message"]),
                Part("bootstrapStatus", &[Values(&["logsEndpoint"])]),
                NOT_TRUE,
            ],
        ),
    ],
    ..Kind::evidence(
        "deckhouse_instances",
        "Instances",
        Resource::new(
            &["deckhouse.io"],
            &["v1alpha2", "v1alpha1"],
            "Instance",
            "instances",
            Scope::Cluster,
        ),
        decode_instance,
    )
};

pub static STATIC_INSTANCE: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part(
            "status",
            &[Part("machineRef", &[Values(&["name"])]), NOT_TRUE],
        ),
    ],
    ..Kind::evidence(
        "static_instances",
        "StaticInstances",
        Resource::new(
            &["deckhouse.io"],
            &["v1alpha2", "v1alpha1"],
            "StaticInstance",
            "staticinstances",
            Scope::Cluster,
        ),
        decode_static_instance,
    )
};

/// The problems that an infrastructure machine reports, or that the StaticInstance which it has claimed reports. The
/// key in the snapshot starts with the infrastructure machine's name.
#[derive(Debug)]
pub struct Reasons {
    pub kind: String,
    pub name: String,
    pub reasons: Vec<Reason>,
}

/// What a node's Instance reports about bashible. The key in the snapshot is the Node's name, or the Machine's name while
/// there is no Node.
#[derive(Debug)]
pub struct Instance {
    pub failed_step: Option<FailedStep>,
    pub silent_since: Option<Time>,
    /// The address at which a new VM serves its bootstrap log.
    pub bootstrap_log: Option<String>,
}

#[derive(Clone, Debug)]
pub struct FailedStep {
    pub message: String,
    pub since: Option<Time>,
}

/// A cluster can have as many infrastructure machines, Instances and StaticInstances as Nodes. So we list them only if
/// a Machine is not running or is being deleted, or if a Node is outdated, updating or not Ready.
pub fn queries(snapshot: &Snapshot) -> Vec<(&'static Kind, ListQuery)> {
    let waiting = snapshot
        .all::<GroupMachine>()
        .filter(|machine| !machine.is_running || machine.deleting_since.is_some());
    let kinds: BTreeSet<&str> = waiting
        .filter_map(|machine| Some(machine.infrastructure.as_ref()?.kind.as_str()))
        .collect();
    let mut queries = Vec::new();
    for &kind in &kinds {
        queries.push((
            &INFRASTRUCTURE_MACHINE,
            ListQuery {
                kind: Some(kind.into()),
                ..ListQuery::default()
            },
        ));
    }
    if kinds.contains("StaticMachine") {
        queries.push((&STATIC_INSTANCE, ListQuery::default()));
    }
    let is_updating = |node: &Node| Marks::of(node).any || is_outdated(snapshot, node);
    let has_new_machine = snapshot
        .all::<GroupMachine>()
        .any(|machine| !machine.is_running);
    if has_new_machine
        || snapshot
            .all::<Node>()
            .any(|node| is_updating(node) || !node.ready)
    {
        queries.push((&INSTANCE, ListQuery::default()));
    }
    // A Normal Event with the second reason shows that the failure with the first reason is over.
    for (failure, success) in [
        ("BashibleStepFailed", "BashibleNodeUpdate"),
        ("DrainFailed", "DrainSucceeded"),
    ] {
        if snapshot
            .all::<ClusterEvent>()
            .any(|event| event.reason == failure)
        {
            queries.push((
                &CLUSTER_EVENT,
                ListQuery::by_field(&format!("reason={success}")),
            ));
        }
    }
    queries
}

fn is_outdated(snapshot: &Snapshot, node: &Node) -> bool {
    let checksums = snapshot
        .only::<Checksums>()
        .zip(node.labels.get(GROUP_LABEL));
    let wanted = checksums.and_then(|(checksums, group)| checksums.of(group).ok());
    wanted.is_some() && wanted != node.annotations.get(CHECKSUM_ANNOTATION)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire<'a> {
    kind: String,
    #[serde(borrow)]
    metadata: Meta<'a>,
    spec: Spec,
    status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_ref: NameRef,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    failure_message: String,
    bashible_status: String,
    message: String,
    node_ref: NameRef,
    machine_ref: NameRef,
    bootstrap_status: BootstrapStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BootstrapStatus {
    logs_endpoint: String,
}

/// `machine` is the infrastructure machine's name, if that is not the object's own.
fn reasons(mut wire: Wire, machine: Option<&str>) -> Decoded {
    let name = wire.metadata.take_name()?;
    let mut reasons = Vec::new();
    if !wire.status.failure_message.is_empty() {
        reasons.push(Reason {
            text: quotable(&wire.status.failure_message),
            is_failure: true,
            since: None,
        });
    }
    for condition in &wire.status.conditions {
        reasons.extend(condition.as_reason()?);
    }
    let key = format!("{}/{}", machine.unwrap_or(&name), wire.kind);
    Ok((!reasons.is_empty()).then(|| {
        Object::new(
            key,
            Reasons {
                kind: wire.kind,
                name,
                reasons,
            },
        )
    }))
}

fn decode_infrastructure_machine(json: &Json) -> Decoded {
    let wire: Wire = json.parse()?;
    if wire.metadata.is_in(NAMESPACE) {
        reasons(wire, None)
    } else {
        Ok(None)
    }
}

fn decode_static_instance(json: &Json) -> Decoded {
    let mut wire: Wire = json.parse()?;
    wire.kind = "StaticInstance".into();
    let machine = std::mem::take(&mut wire.status.machine_ref.name);
    if machine.is_empty() {
        Ok(None)
    } else {
        reasons(wire, Some(&machine))
    }
}

fn decode_instance(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
        ..
    } = json.parse()?;
    let node = [
        spec.node_ref.name,
        status.node_ref.name,
        metadata.take_name()?,
    ]
    .into_iter()
    .find(|name| !name.is_empty());
    let condition = status
        .conditions
        .iter()
        .find(|condition| condition.r#type == "BashibleReady");
    let since = condition.map_or(Ok(None), Condition::changed)?;
    // Prefer the condition, because `status.message` describes the machine instead if the machine has a problem too.
    let message = condition
        .map(|condition| &*condition.message)
        .filter(|message| !message.is_empty());
    let instance = Instance {
        failed_step: (status.bashible_status == "Error").then(|| FailedStep {
            message: quotable(message.unwrap_or(&status.message)),
            since,
        }),
        silent_since: since
            .filter(|_| condition.is_some_and(|own| !own.is_true() && own.reason == "HeartBeat")),
        bootstrap_log: non_empty(quotable(&status.bootstrap_status.logs_endpoint)),
    };
    let has_news = instance.failed_step.is_some()
        || instance.silent_since.is_some()
        || instance.bootstrap_log.is_some();
    Ok(node
        .filter(|_| has_news)
        .map(|node| Object::new(node, instance)))
}
