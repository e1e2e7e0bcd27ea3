//! Decodes a NodePool.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::budget::{Budget, WireBudget};
use super::launch;
use super::names::{POOL_LABEL, resource};
use crate::apis::kubernetes::meta::{
    CONDITION_KEYS, Condition, Document, LIFETIME, Meta, TYPE, condition,
};
use crate::apis::kubernetes::quantity;
use crate::apis::kubernetes::tags::{RawTags, TagReader};
use crate::apis::kubernetes::template_taints::{self, TemplateTaint};
use crate::decode::{DecodeError, Json, Raw};
use crate::failure::Failure;
use crate::fields::Field::{Part, Values};
use crate::model::{
    Decoded, IfBroken, Kind, LabelRequirement, Object, Reason, ResourceLimit, SpecProgress,
    StatusField, Taint,
};

pub static POOL: Kind = Kind {
    fields: &[
        TYPE,
        LIFETIME,
        Part(
            "metadata",
            &[
                Values(&["name", "generation"]),
                Part("annotations", &[Values(&TemplateHash::ANNOTATIONS)]),
            ],
        ),
        Part(
            "spec",
            &[
                Values(&["replicas", "limits"]),
                Part(
                    "disruption",
                    &[Part(
                        "budgets",
                        &[Values(&["nodes", "reasons", "schedule", "duration"])],
                    )],
                ),
                Part(
                    "template",
                    &[
                        Part("metadata", &[Values(&["labels"])]),
                        Part(
                            "spec",
                            &[
                                Part("nodeClassRef", &[Values(&["group", "kind", "name"])]),
                                Part("requirements", &[Values(&["key", "operator", "values"])]),
                                template_taints::FIELD,
                            ],
                        ),
                    ],
                ),
            ],
        ),
        Part(
            "status",
            &[
                Values(&["resources"]),
                Part(
                    "conditions",
                    &[Values(CONDITION_KEYS), Values(&["observedGeneration"])],
                ),
            ],
        ),
    ],
    if_broken: IfBroken::SkipGroupAt(&[&["metadata", "name"]]),
    unknown_without: StatusField::ALL,
    ..Kind::object(
        "karpenter_node_pools",
        "NodePools",
        resource("NodePool", "nodepools"),
        decode,
    )
};

#[derive(Debug, Default)]
pub struct NodePool {
    pub name: String,
    pub template_hash: TemplateHash,
    pub spec: SpecProgress,
    /// Only a static pool has this.
    pub replicas: Option<u32>,
    pub limits: Vec<ResourceLimit>,
    /// The number of nodes that the pool's status counts.
    pub counted_nodes: u32,
    /// The budgets that apply to drift.
    pub budgets: Vec<Budget>,
    /// What the labels of a new node may be. The template's own labels are here too.
    pub requirements: Vec<LabelRequirement>,
    /// The taints that a pod must tolerate.
    pub taints: Vec<Taint>,
    pub node_class: NodeClassRef,
    pub invalid_spec: Option<Reason>,
    pub unready_node_class: Option<Reason>,
    /// Set if the pool's last NodeClaims have failed to launch or to register. It outlives those NodeClaims.
    pub failure: Option<Failure>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct NodeClassRef {
    pub group: String,
    pub kind: String,
    pub name: String,
}

/// Karpenter hashes a pool's template, and copies the hash to each NodeClaim that it creates.
#[derive(Debug, Default)]
pub struct TemplateHash {
    hash: String,
    version: String,
}

impl TemplateHash {
    pub const ANNOTATIONS: [&str; 2] = [
        "karpenter.sh/nodepool-hash",
        "karpenter.sh/nodepool-hash-version",
    ];

    pub fn of(annotations: &TagReader) -> Result<Self, DecodeError> {
        let [hash, version] = Self::ANNOTATIONS.map(|key| annotations.text(key));
        Ok(Self {
            hash: hash?,
            version: version?,
        })
    }

    /// Hashes of different versions cannot be compared.
    pub fn differs_from(&self, other: &Self) -> bool {
        let are_known = !self.hash.is_empty() && !other.hash.is_empty();
        are_known && self.version == other.version && self.hash != other.hash
    }
}

impl NodePool {
    pub fn max_nodes(&self) -> Option<u32> {
        let limit = self.limits.iter().find(|limit| limit.resource == "nodes")?;
        Some(limit.limit as u32)
    }
}

type Wire<'a> = Document<Meta<'a, serde::de::IgnoredAny, RawTags<'a>>, Spec<'a>, Status<'a>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec<'a> {
    replicas: Option<u32>,
    #[serde(borrow)]
    limits: BTreeMap<String, Raw<'a>>,
    disruption: Disruption<'a>,
    template: Template,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Disruption<'a> {
    #[serde(borrow)]
    budgets: Option<Vec<WireBudget<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Template {
    metadata: TemplateMetadata,
    spec: TemplateSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TemplateMetadata {
    labels: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TemplateSpec {
    node_class_ref: NodeClassRef,
    requirements: Vec<LabelRequirement>,
    taints: Vec<TemplateTaint>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status<'a> {
    #[serde(borrow)]
    resources: Option<BTreeMap<String, Raw<'a>>>,
    conditions: Vec<Condition<'a>>,
}

fn decode(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    let name = metadata.take_name()?;
    let failed = |name| condition(&status.conditions, name).filter(|own| own.is_false());
    let observed = status
        .conditions
        .iter()
        .filter_map(Condition::observed_generation)
        .max();
    let mut labels = spec.template.metadata.labels;
    labels.insert(POOL_LABEL.into(), name.clone());
    let mut limits = Vec::new();
    for (resource, &limit) in &spec.limits {
        limits.push(ResourceLimit {
            resource: resource.clone(),
            limit: amount(limit, "spec.limits", resource)?,
            used: status.used(resource)?,
        });
    }
    let pool = NodePool {
        spec: SpecProgress::new(
            metadata.deletion_timestamp.time().is_some(),
            metadata.is_newer_than(observed),
        ),
        template_hash: TemplateHash::of(&metadata.annotations.as_annotations(json))?,
        replicas: spec.replicas,
        limits,
        counted_nodes: status.used("nodes")?.unwrap_or(0.0) as u32,
        budgets: Budget::for_drift(spec.disruption.budgets)?,
        requirements: [
            LabelRequirement::of_labels(labels),
            spec.template.spec.requirements,
        ]
        .concat(),
        taints: template_taints::repelling(spec.template.spec.taints),
        node_class: spec.template.spec.node_class_ref,
        invalid_spec: failed("ValidationSucceeded")
            .map(Condition::quote)
            .transpose()?,
        unready_node_class: failed("NodeClassReady").map(Condition::quote).transpose()?,
        failure: failed("NodeRegistrationHealthy")
            .map(|unhealthy| launch::failure_of(&format!("{name}-*"), unhealthy))
            .transpose()?,
        name,
    };
    let weight = 1 + pool.requirements.len() + pool.budgets.len() + pool.limits.len();
    Ok(Some(Object::new(pool.name.clone(), pool).weighing(weight)))
}

impl Status<'_> {
    /// Karpenter leaves out a resource that none of the pool's nodes has.
    fn used(&self, resource: &str) -> Result<Option<f64>, DecodeError> {
        let Some(resources) = &self.resources else {
            return Ok(None);
        };
        match resources.get(resource) {
            Some(used) => amount(used, "status.resources", resource).map(Some),
            None => Ok(Some(0.0)),
        }
    }
}

fn amount(quantity: Raw, field: &str, resource: &str) -> Result<f64, DecodeError> {
    quantity::value(quantity).ok_or_else(|| {
        DecodeError::new(
            format!("{field}.{resource}"),
            "expected a quantity such as 100 or 64Gi",
        )
    })
}
