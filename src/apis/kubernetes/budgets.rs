//! Decodes a PodDisruptionBudget.

use serde::Deserialize;

use super::meta::{Condition, Document, Meta, NAME, TYPE, condition, false_since};
use super::selector::Selector;
use crate::decode::{Json, Raw, unquoted};
use crate::fields::Field::{Matching, Part, Values};
use crate::fields::Test;
use crate::model::{Decoded, DisruptionBudget, Kind, Object, Resource, Scope};

const ALLOWED: &str = "DisruptionAllowed";

pub static BUDGET: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part("metadata", &[Values(&["generation"])]),
        Part(
            "spec",
            &[Values(&[
                "selector",
                "minAvailable",
                "maxUnavailable",
                "unhealthyPodEvictionPolicy",
            ])],
        ),
        Part(
            "status",
            &[
                Values(&[
                    "observedGeneration",
                    "disruptionsAllowed",
                    "currentHealthy",
                    "desiredHealthy",
                    "expectedPods",
                ]),
                Matching(
                    "conditions",
                    Test::OneOf("type", &[ALLOWED]),
                    &[Values(&["type", "status", "lastTransitionTime"])],
                ),
            ],
        ),
    ],
    ..Kind::evidence(
        "pod_disruption_budgets",
        "PodDisruptionBudgets",
        Resource::new(
            &["policy"],
            &["v1"],
            "PodDisruptionBudget",
            "poddisruptionbudgets",
            Scope::AllNamespaces,
        ),
        decode,
    )
};

type Wire<'a> = Document<Meta<'a>, Spec<'a>, Status<'a>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec<'a> {
    selector: Option<Selector>,
    /// This field and the next are each a number or a percentage.
    #[serde(borrow)]
    min_available: Option<Raw<'a>>,
    max_unavailable: Option<Raw<'a>>,
    unhealthy_pod_eviction_policy: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    observed_generation: Option<i64>,
    disruptions_allowed: Option<i64>,
    current_healthy: i64,
    desired_healthy: i64,
    expected_pods: i64,
}

fn decode(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    let forbids_all = match (
        spec.max_unavailable.map(unquoted),
        spec.min_available.map(unquoted),
    ) {
        (Some("0" | "0%"), _) => Some("maxUnavailable: 0"),
        (_, Some("100%")) => Some("minAvailable: 100%"),
        _ => None,
    };
    let allowed = condition(&status.conditions, ALLOWED);
    let budget = DisruptionBudget {
        name: metadata.take_name()?,
        namespace: metadata.namespace.to_string(),
        selector: spec.selector.map(Selector::into_requirements),
        forbids_all,
        lets_unready_pods_go: spec.unhealthy_pod_eviction_policy == "AlwaysAllow",
        has_unobserved_spec: metadata.is_newer_than(status.observed_generation),
        disruptions_allowed: status.disruptions_allowed,
        used_up_since: false_since(allowed)?,
        current_healthy: status.current_healthy,
        desired_healthy: status.desired_healthy,
        expected_pods: status.expected_pods,
    };
    let key = Object::namespaced_key(&budget.namespace, &budget.name);
    Ok(Some(Object::new(key, budget)))
}
