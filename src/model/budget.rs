//! What we keep of a PodDisruptionBudget.

use super::pod::Pod;
use super::requirement::LabelRequirement;
use crate::time::Time;

#[derive(Debug, Default)]
pub struct DisruptionBudget {
    pub namespace: String,
    pub name: String,
    /// None selects no Pods, and an empty selector selects all Pods.
    pub selector: Option<Vec<LabelRequirement>>,
    /// The setting by which the budget allows no disruption with any number of replicas, such as `maxUnavailable: 0`.
    pub forbids_all: Option<&'static str>,
    /// Whether `unhealthyPodEvictionPolicy` is `AlwaysAllow`.
    pub lets_unready_pods_go: bool,
    pub has_unobserved_spec: bool,
    pub disruptions_allowed: Option<i64>,
    /// When the budget last allowed a disruption, if it allows none now and records that.
    pub used_up_since: Option<Time>,
    pub current_healthy: i64,
    pub desired_healthy: i64,
    pub expected_pods: i64,
}

impl DisruptionBudget {
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn selects(&self, pod: &Pod) -> bool {
        let is_met = |requirement: &LabelRequirement| {
            requirement.is_met_by(pod.labels.get(&requirement.key))
        };
        *self.namespace == *pod.namespace
            && self
                .selector
                .as_ref()
                .is_some_and(|selector| selector.iter().all(is_met))
    }
}
