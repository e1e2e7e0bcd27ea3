//! Pods and their disruption budgets. A Pod's containers, with their environment and arguments, are never read.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::meta::{Condition, Meta, NAME, TYPE};
use crate::decode::{DecodeError, Json, Raw, unquoted};
use crate::failure::quotable;
use crate::fields::Field::{Matching, Part, Values};
use crate::fields::Test;
use crate::model::{Decoded, Kind, LabelRequirement, Object, Pod, Resource, Scope, Unschedulable};

pub static POD: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part(
            "metadata",
            &[
                Values(&["labels", "deletionTimestamp"]),
                Part("annotations", &[Values(&[Pod::DO_NOT_DISRUPT])]),
                Part("ownerReferences", &[Values(&["kind"])]),
            ],
        ),
        Part(
            "spec",
            &[
                Values(&["nodeName", "nodeSelector"]),
                Part("affinity", &[Values(&["nodeAffinity"])]),
            ],
        ),
        Part(
            "status",
            &[
                Values(&["phase"]),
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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire<'a> {
    #[serde(borrow)]
    metadata: Meta<'a, Labels, Annotations<'a>>,
    spec: Spec,
    status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations<'a> {
    #[serde(borrow, rename = "karpenter.sh/do-not-disrupt")]
    do_not_disrupt: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: String,
    node_selector: Labels,
    affinity: Affinity,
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
    node_selector_terms: Vec<Selector>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Selector {
    match_expressions: Vec<LabelRequirement>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    phase: String,
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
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
    if is_bound_to_node || matches!(status.phase.as_str(), "Succeeded" | "Failed") {
        return Ok(None);
    }
    let name = metadata.take_name()?;
    let key = format!(
        "{}{}/{name}",
        Pod::key_prefix(&spec.node_name),
        &*metadata.namespace
    );
    let pod = Pod {
        namespace: metadata.namespace.to_string(),
        name,
        is_terminating: metadata.deletion_timestamp.time().is_some(),
        is_pending: status.phase == "Pending",
        is_unready: status
            .conditions
            .iter()
            .any(|own| own.r#type == "Ready" && !own.is_true()),
        opts_out_of_disruption: metadata
            .annotations
            .do_not_disrupt
            .is_some_and(|value| unquoted(value) == "true"),
        labels: metadata.labels.into_iter().collect(),
        unschedulable: unschedulable(spec, &status)?.map(Box::new),
    };
    Ok(Some(Object::new(key, pod)))
}

fn unschedulable(spec: Spec, status: &Status) -> Result<Option<Unschedulable>, DecodeError> {
    let is_refusal = |condition: &&Condition| {
        condition.r#type == "PodScheduled"
            && condition.is_false()
            && condition.reason != "SchedulingGated"
    };
    let Some(refusal) = status.conditions.iter().find(is_refusal) else {
        return Ok(None);
    };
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
        since: refusal.changed()?,
        message: quotable(refusal.explanation()),
        terms,
    }))
}
