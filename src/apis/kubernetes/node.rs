//! Decodes a Node. Of its labels and annotations, only those that some source lists are kept.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::meta::{CONDITION_KEYS, Condition, Document, LIFETIME, Meta, TYPE, condition};
use super::node_conditions::{self, FAULT_WORDS};
use super::quantity::{self, ResourceList};
use super::tags::RawTags;
use crate::decode::{Json, Raw, Str};
use crate::failure::quotable;
use crate::fields::Field::{self, Matching, Part, Rest, TextWithout, Values};
use crate::fields::Test;
use crate::input::{Comparison, Facts};
use crate::model::{
    Acceptance, Address, Decoded, Decoder, Harm, IfBroken, Interests, Kind, Node, NodeRoom, Object,
    Origin, Owner, Resource, Scope, Sign, Snapshot, StatusField, Taint, TaintRole,
};
use crate::text::matches_pattern;
use crate::time::{Stamp, Time};

/// Marks a provider ID that must be dropped: older vSphere autoscalers use their service secret as the scheme of such
/// an ID.
const SECRET_PROVIDER_ID: &str = "/object?";

/// What the kubelet writes on every Ready node. We drop both texts, because the operator encodes each field of each Node
/// again for every run of the hook.
const READY_REASON: &str = "KubeletReady";
const READY_MESSAGE: &str = "kubelet is posting ready status";

pub static NODE: Kind = Kind {
    binding: "nodes",
    noun: "Node",
    plural: "Nodes",
    origin: Origin::Kubernetes(Resource {
        groups: &[""],
        versions: &["v1"],
        kind: "Node",
        plural: "nodes",
        scope: Scope::Cluster,
        command: None,
    }),
    // `lastHeartbeatTime` is left out, or every heartbeat would run the hook. We use it only to date a debug archive.
    fields: &[
        TYPE,
        LIFETIME,
        Part(
            "metadata",
            &[
                Values(&["name"]),
                Part(
                    "labels",
                    &[
                        Values(&[Node::ZONE_LABEL]),
                        Values(&Node::CONTROL_PLANE_KEYS),
                    ],
                ),
                Part(
                    "annotations",
                    &[Values(&[
                        Acceptance::UNTIL_ANNOTATION,
                        Acceptance::REASON_ANNOTATION,
                    ])],
                ),
            ],
        ),
        Part(
            "spec",
            &[
                Values(&["unschedulable"]),
                TextWithout {
                    key: "providerID",
                    forbidden: SECRET_PROVIDER_ID,
                },
                Part(
                    "taints",
                    &[Values(&["key", "effect", "value", "timeAdded"])],
                ),
            ],
        ),
        Part(
            "status",
            &[
                // A condition such as `DiskPressure` is False on nearly every Node, and then it says nothing.
                Matching(
                    "conditions",
                    Test::OneOf("status", &["True"]),
                    &[
                        Values(CONDITION_KEYS),
                        TextWithout {
                            key: "reason",
                            forbidden: READY_REASON,
                        },
                        TextWithout {
                            key: "message",
                            forbidden: READY_MESSAGE,
                        },
                    ],
                ),
                Matching("conditions", Test::Lacks("type", FAULT_WORDS), &[]),
                Part("nodeInfo", &[Values(&["kubeletVersion"])]),
            ],
        ),
    ],
    decoder: Decoder::WithInterests(decode),
    // Each source adds the paths at which a Node names one of its groups.
    if_broken: IfBroken::SkipGroupAt(&[]),
    unknown_without: &[StatusField::Nodes],
};

/// A plan and a timeline need a Node's uid, but a status does not.
pub const NODE_UID: Field = Part("metadata", &[Values(&["uid"])]);

/// What the scheduler reads of a Node, beyond the fields that every command keeps.
pub const NODE_ROOM: &[Field] = &[
    Part("metadata", &[Part("labels", &[Rest])]),
    Part("status", &[Values(&["allocatable"])]),
];

pub static NODE_COMPARISON: Comparison = Comparison::new(&NODE, facts).in_one_list();

fn facts(object: &Object) -> Option<Facts> {
    let node: &Node = object.value()?;
    let annotations: BTreeMap<_, _> = node
        .annotations
        .keys()
        .map(|key| (key, node.annotations.get(key)))
        .collect();
    Some(vec![
        ("uid", node.uid.clone()),
        ("provider ID", node.provider_id.clone()),
        ("readiness", node.ready.to_string()),
        (
            "cordon or taints",
            format!("{} {}", node.cordoned, node.is_leaving()),
        ),
        ("role", node.is_control_plane().to_string()),
        ("annotations", format!("{annotations:?}")),
    ])
}

/// Groups the Nodes that have this label by the label's value. Each group is in name order.
pub fn nodes_by_label<'a>(snapshot: &'a Snapshot, key: &str) -> HashMap<&'a str, Vec<&'a Node>> {
    let mut nodes: HashMap<&str, Vec<&Node>> = HashMap::new();
    for node in snapshot.all::<Node>() {
        if let Some(value) = node.labels.non_empty(key) {
            nodes.entry(value).or_default().push(node);
        }
    }
    nodes
}

pub fn nodes_by_provider_id(snapshot: &Snapshot) -> HashMap<&str, &Node> {
    let with_id = snapshot
        .all::<Node>()
        .filter(|node| !node.provider_id.is_empty());
    with_id
        .map(|node| (node.provider_id.as_str(), node))
        .collect()
}

type Wire<'a> = Document<Meta<'a, RawTags<'a>, RawTags<'a>>, Spec<'a>, Status<'a>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec<'a> {
    #[serde(rename = "providerID")]
    provider_id: String,
    unschedulable: bool,
    #[serde(borrow)]
    taints: Vec<WireTaint<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireTaint<'a> {
    #[serde(borrow)]
    key: Str<'a>,
    effect: Str<'a>,
    value: Str<'a>,
    time_added: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    addresses: Vec<WireAddress<'a>>,
    capacity: Capacity<'a>,
    allocatable: Option<Raw<'a>>,
    node_info: NodeInfo,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireAddress<'a> {
    #[serde(borrow)]
    r#type: Str<'a>,
    address: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Capacity<'a> {
    #[serde(borrow)]
    cpu: Option<Raw<'a>>,
    memory: Option<Raw<'a>>,
    ephemeral_storage: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeInfo {
    kubelet_version: String,
}

fn decode(json: &Json, interests: &Interests) -> Decoded {
    let fields = &interests.fields;
    let Wire {
        mut metadata,
        mut spec,
        status,
    } = json.parse()?;
    if spec.provider_id.contains(SECRET_PROVIDER_ID) {
        spec.provider_id.clear();
    }
    let mut node = Node {
        name: metadata.take_name()?,
        uid: metadata.uid,
        created: metadata.creation_timestamp.time(),
        deleting_since: metadata.deletion_timestamp.time(),
        labels: metadata.labels.as_labels(json).keep(fields)?,
        annotations: metadata.annotations.as_annotations(json).keep(fields)?,
        provider_id: spec.provider_id,
        cordoned: spec.unschedulable,
        kubelet_version: status.node_info.kubelet_version,
        cpus: status.capacity.cpu.and_then(quantity::cores),
        memory_mb: status.capacity.memory.and_then(quantity::mebibytes),
        disk_mb: status
            .capacity
            .ephemeral_storage
            .and_then(quantity::mebibytes),
        ..Node::default()
    };
    if interests.keeps_node_room {
        let allocatable = status
            .allocatable
            .map(|raw| json.part(raw).parse::<ResourceList>());
        let allocatable = allocatable
            .transpose()
            .map_err(|error| error.under("status.allocatable"))?;
        node.room = Some(Box::new(NodeRoom {
            labels: metadata.labels.all(),
            allocatable: allocatable.as_ref().map(quantity::resources),
        }));
    }
    if let Some(ready) = condition(&status.conditions, "Ready") {
        node.ready = ready.is_true();
        node.ready_changed = ready.changed()?;
        node.heartbeat = ready.heartbeat()?;
        if !node.ready {
            let parts: Vec<&str> = [&*ready.reason, &*ready.message]
                .into_iter()
                .filter(|part| {
                    !part.is_empty()
                        && !part.contains(READY_REASON)
                        && !part.contains(READY_MESSAGE)
                })
                .collect();
            node.not_ready_reason = quotable(&parts.join(": "));
        }
    }
    for condition in &status.conditions {
        node.conditions
            .extend(node_conditions::unless_in_order(condition, interests));
    }
    for owner in metadata.owner_references {
        node.owners.push(Owner {
            kind: owner.kind.to_string(),
            name: owner.name.to_string(),
            uid: owner.uid.to_string(),
        });
    }
    for taint in spec.taints {
        // cluster-autoscaler writes the Unix time as its taint's value.
        let of_value = if taint.key == Node::TO_BE_DELETED_TAINT {
            taint.value.parse().ok()
        } else {
            None
        };
        let added = of_value
            .and_then(|seconds| Time::from_timestamp(seconds, 0))
            .or(Stamp::parse(&taint.time_added).unwrap_or_default().time());
        node.taints.push(Taint {
            key: taint.key.to_string(),
            value: taint.value.to_string(),
            effect: taint.effect.to_string(),
            added,
            role: role_of(&taint.key, interests),
        });
    }
    for address in status
        .addresses
        .iter()
        .filter(|address| address.r#type.ends_with("IP"))
    {
        node.addresses.push(Address {
            ip: address.address.to_string(),
            is_internal: address.r#type == "InternalIP",
        });
    }
    // A Vec starts with room for four entries, and most Nodes have one address and at most one taint.
    node.addresses.shrink_to_fit();
    node.taints.shrink_to_fit();
    for &mark in &interests.node_marks {
        let Some(since) = find_sign(&node, &status.conditions, &mark.sign) else {
            continue;
        };
        node.marks.push(mark);
        if mark.meaning.is_removal() {
            node.marked_since = node.marked_since.into_iter().chain(since).min();
        }
    }
    Ok(Some(Object::new(node.name.clone(), node)))
}

/// Returns None if the Node lacks the sign. Otherwise it returns when the sign was set, if the Node records that.
fn find_sign(node: &Node, conditions: &[Condition], sign: &Sign) -> Option<Option<Time>> {
    match *sign {
        Sign::Taint(_) | Sign::TaintPrefix(_) => node
            .taints
            .iter()
            .find(|taint| sign.matches_taint(&taint.key))
            .map(|taint| taint.added),
        Sign::TrueCondition(name) => conditions
            .iter()
            .find(|condition| condition.r#type == name && condition.is_true())
            .map(|condition| condition.changed().unwrap_or_default()),
        Sign::Label(key, test) => node.labels.get(key).is_some_and(test).then_some(None),
        Sign::Annotation(key, test) => node.annotations.get(key).is_some_and(test).then_some(None),
    }
}

fn role_of(taint: &str, interests: &Interests) -> TaintRole {
    let mut marks = interests.node_marks.iter();
    if marks.any(|mark| mark.sign.matches_taint(taint)) {
        return TaintRole::Expected;
    }
    let mut known = interests.taints.iter();
    match known.find(|(pattern, _)| matches_pattern(pattern, taint)) {
        Some(&(_, role)) => role,
        None if node_conditions::names_a_fault(taint) => TaintRole::Fault(Harm::Suspect),
        None => TaintRole::Unknown,
    }
}
