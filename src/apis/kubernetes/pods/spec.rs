//! Reads from a Pod's spec what it asks of a node.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::apis::kubernetes::quantity::{self, ResourceList};
use crate::apis::kubernetes::selector::NodeSelector;
use crate::decode::{Pool, Str};
use crate::fields::Field::{self, Part, Values};
use crate::model::{Constraint, LabelRequirement, LocalData, Needs, Resources, Toleration};

/// Each term of a node affinity gets a copy of the node selector, so their number must be bounded.
const MAX_TERMS: usize = 16;

const REQUESTS: Field = Part("resources", &[Values(&["requests"])]);
const CONTAINER: &[Field] = &[
    REQUESTS,
    Values(&["restartPolicy"]),
    Part("ports", &[Values(&["hostPort"])]),
];
const POD_AFFINITY: &[Field] = &[Part("requiredDuringSchedulingIgnoredDuringExecution", &[])];

pub const FIELDS: &[Field] = &[
    Values(&[
        "nodeName",
        "nodeSelector",
        "overhead",
        "preemptionPolicy",
        "priority",
        "priorityClassName",
        "schedulerName",
    ]),
    REQUESTS,
    Part("containers", CONTAINER),
    Part("initContainers", CONTAINER),
    Part(
        "affinity",
        &[
            Values(&["nodeAffinity"]),
            Part("podAffinity", POD_AFFINITY),
            Part("podAntiAffinity", POD_AFFINITY),
        ],
    ),
    Part(
        "tolerations",
        &[Values(&["key", "operator", "value", "effect"])],
    ),
    Part(
        "topologySpreadConstraints",
        &[Values(&["whenUnsatisfiable"])],
    ),
    Part("schedulingGates", &[]),
    Part("resourceClaims", &[]),
    Part(
        "volumes",
        &[
            Values(&["name"]),
            Part("emptyDir", &[Values(&["medium"])]),
            Part("hostPath", &[]),
            Part("ephemeral", &[]),
            Part("persistentVolumeClaim", &[Values(&["claimName"])]),
        ],
    ),
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec<'a> {
    #[serde(borrow)]
    pub node_name: Str<'a>,
    node_selector: BTreeMap<String, String>,
    overhead: ResourceList<'a>,
    preemption_policy: Str<'a>,
    priority: i32,
    priority_class_name: Str<'a>,
    scheduler_name: Str<'a>,
    resources: Requirements<'a>,
    containers: Vec<Container<'a>>,
    init_containers: Vec<Container<'a>>,
    affinity: Affinity,
    tolerations: Vec<WireToleration<'a>>,
    topology_spread_constraints: Vec<Spread<'a>>,
    scheduling_gates: Vec<IgnoredAny>,
    resource_claims: Vec<IgnoredAny>,
    volumes: Vec<PodVolume<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container<'a> {
    #[serde(borrow)]
    resources: Requirements<'a>,
    restart_policy: Str<'a>,
    ports: Vec<Port>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Requirements<'a> {
    #[serde(borrow)]
    requests: ResourceList<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Port {
    host_port: i32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireToleration<'a> {
    key: String,
    #[serde(borrow)]
    operator: Str<'a>,
    value: String,
    effect: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spread<'a> {
    #[serde(borrow)]
    when_unsatisfiable: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Affinity {
    node_affinity: Required<NodeSelector>,
    pod_affinity: Required<Vec<IgnoredAny>>,
    pod_anti_affinity: Required<Vec<IgnoredAny>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Required<Rule: Default> {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    rule: Rule,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodVolume<'a> {
    #[serde(borrow)]
    name: Str<'a>,
    empty_dir: Option<EmptyDir>,
    host_path: Option<IgnoredAny>,
    ephemeral: Option<IgnoredAny>,
    persistent_volume_claim: Option<ClaimReference>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EmptyDir {
    medium: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaimReference {
    claim_name: String,
}

impl Spec<'_> {
    pub fn is_gated(&self) -> bool {
        !self.scheduling_gates.is_empty()
    }

    pub fn is_node_critical(&self) -> bool {
        self.priority_class_name == "system-node-critical"
    }

    pub fn claims(&self) -> Box<[String]> {
        let references = self
            .volumes
            .iter()
            .filter_map(|volume| volume.persistent_volume_claim.as_ref());
        references
            .map(|reference| reference.claim_name.clone())
            .collect()
    }

    /// `expendable` has the names of the volumes that cluster-autoscaler may lose, with commas between them.
    pub fn local_data(&self, expendable: &str) -> LocalData {
        let mut data = LocalData::default();
        for volume in &self.volumes {
            data.has_empty_dir |= volume.empty_dir.is_some();
            data.has_host_path |= volume.host_path.is_some();
            data.has_ephemeral |= volume.ephemeral.is_some();
            let is_on_disk = volume.host_path.is_some()
                || volume
                    .empty_dir
                    .as_ref()
                    .is_some_and(|own| own.medium != "Memory");
            data.holds_autoscaler_back |=
                is_on_disk && !expendable.split(',').any(|name| volume.name == name);
        }
        data
    }

    pub fn into_needs(self) -> Arc<Needs> {
        thread_local! {
            static NEEDS: Pool<Needs> = Pool::default();
        }
        let mut needs = Needs {
            shows_containers: !self.containers.is_empty(),
            requests: self.requests(),
            priority: self.priority,
            never_preempts: self.preemption_policy == "Never",
            unevaluated: self.other_constraints(),
            ..Needs::default()
        };
        let mut alternatives = self.affinity.node_affinity.rule.into_terms();
        if alternatives.len() > MAX_TERMS {
            alternatives.clear();
            needs.unevaluated.push(Constraint::LongNodeAffinity);
        }
        if alternatives.is_empty() {
            alternatives.push(Vec::new());
        }
        let always = LabelRequirement::of_labels(self.node_selector);
        for alternative in alternatives {
            needs.terms.push([always.clone(), alternative].concat());
        }
        for WireToleration {
            key,
            operator,
            value,
            effect,
        } in self.tolerations
        {
            // The operators `Gt` and `Lt` are assumed to hold.
            let compares_value = !key.is_empty() && matches!(&*operator, "" | "Equal");
            needs.tolerations.push(Toleration {
                key,
                effect,
                value: compares_value.then_some(value),
            });
        }
        NEEDS.with(|pool| pool.share(needs))
    }

    /// Returns the most that the Pod needs at any time. An init container runs beside the sidecars that are listed before
    /// it, and the main containers run beside all sidecars.
    fn requests(&self) -> Resources {
        let (mut total, mut while_starting) = (Resources::default(), Resources::default());
        for container in &self.init_containers {
            let mut own = quantity::resources(&container.resources.requests);
            if container.restart_policy == "Always" {
                total.add(&own);
            } else {
                own.add(&total);
                while_starting.raise_to(&own);
            }
        }
        for container in &self.containers {
            total.add(&quantity::resources(&container.resources.requests));
        }
        total.raise_to(&while_starting);
        // The API server accepts no request for the whole Pod that is below the sum of its containers' requests.
        total.raise_to(&quantity::resources(&self.resources.requests));
        total.add(&quantity::resources(&self.overhead));
        total.pods = 1;
        total
    }

    fn other_constraints(&self) -> Vec<Constraint> {
        let mut spreads = self.topology_spread_constraints.iter();
        let containers = self.containers.iter().chain(&self.init_containers);
        let mut ports = containers.flat_map(|container| &container.ports);
        let all = [
            (
                Constraint::TopologySpread,
                spreads.any(|spread| spread.when_unsatisfiable != "ScheduleAnyway"),
            ),
            (
                Constraint::PodAffinity,
                !self.affinity.pod_affinity.rule.is_empty(),
            ),
            (
                Constraint::PodAntiAffinity,
                !self.affinity.pod_anti_affinity.rule.is_empty(),
            ),
            (Constraint::HostPorts, ports.any(|port| port.host_port > 0)),
            (Constraint::ResourceClaims, !self.resource_claims.is_empty()),
            (
                Constraint::OtherScheduler,
                !matches!(&*self.scheduler_name, "" | "default-scheduler"),
            ),
        ];
        let present = all.into_iter().filter(|&(_, is_present)| is_present);
        present.map(|(constraint, _)| constraint).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::decode::{Dialect, Json};

    #[test]
    fn a_pod_requests_the_most_that_it_needs_at_any_time() {
        let cpu = |cpu: &str| json!({"resources": {"requests": {"cpu": cpu}}});
        let sidecar =
            |cpu: &str| json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": cpu}}});
        let rows: [(Value, i64); 7] = [
            (json!({"containers": [cpu("100m"), cpu("0.2")]}), 300),
            (
                json!({"containers": [cpu("1")], "initContainers": [cpu("3"), cpu("2")]}),
                3000,
            ),
            (
                json!({"containers": [cpu("1")], "initContainers": [sidecar("1")]}),
                2000,
            ),
            (
                json!({"containers": [cpu("1")], "initContainers": [sidecar("1"), cpu("3")]}),
                4000,
            ),
            (
                json!({"containers": [cpu("1")], "initContainers": [cpu("3"), sidecar("1")]}),
                3000,
            ),
            (
                json!({"containers": [cpu("1")], "overhead": {"cpu": "250m"}}),
                1250,
            ),
            (
                json!({"containers": [cpu("1")], "resources": {"requests": {"cpu": 2}}}),
                2000,
            ),
        ];
        for (spec, expected) in rows {
            let text = spec.to_string();
            let spec: Spec = Json::new(text.as_bytes(), Dialect::Json).parse().unwrap();
            assert_eq!(spec.requests().cpu, expected, "{text}");
        }
    }
}
