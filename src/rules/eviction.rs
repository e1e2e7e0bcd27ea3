//! Whether the API server would evict a Pod. The checks, and their order, are those of its eviction endpoint.

use std::collections::HashMap;

use crate::model::{Command, DisruptionBudget, LabelRequirement, Pod, Snapshot};

/// A namespace, with the key and the value of a label. Both are empty for a budget that asks for no particular value.
type Key<'a> = (&'a str, &'a str, &'a str);

/// Every PodDisruptionBudget, filed under one of the labels that it selects. A Pod is then compared only with the
/// budgets that are filed under its own labels.
pub struct Budgets<'a>(HashMap<Key<'a>, Vec<&'a DisruptionBudget>>);

/// Why the API server refuses to evict a Pod.
#[derive(Debug)]
pub enum Refusal<'a> {
    /// The API server does not evict a Pod that two budgets select, even if both allow it.
    SeveralBudgets(&'a DisruptionBudget, &'a DisruptionBudget),
    Budget(&'a DisruptionBudget),
}

impl<'a> Budgets<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut popularity: HashMap<Key, usize> = HashMap::new();
        for budget in snapshot.all::<DisruptionBudget>() {
            for key in keys_by_requirement(budget).flatten() {
                *popularity.entry(key).or_default() += 1;
            }
        }
        let mut filed: HashMap<Key, Vec<&DisruptionBudget>> = HashMap::new();
        for budget in snapshot.all::<DisruptionBudget>() {
            let rarest = keys_by_requirement(budget).min_by_key(|keys| {
                keys.iter()
                    .filter_map(|key| popularity.get(key))
                    .sum::<usize>()
            });
            for key in rarest.unwrap_or_else(|| vec![(&budget.namespace, "", "")]) {
                filed.entry(key).or_default().push(budget);
            }
        }
        Self(filed)
    }

    pub fn refusal(&self, pod: &'a Pod) -> Option<Refusal<'a>> {
        if pod.is_pending || pod.is_terminating() {
            return None;
        }
        let budget = match self.selecting(pod)[..] {
            [] => return None,
            [budget] => budget,
            [one, other, ..] => return Some(Refusal::SeveralBudgets(one, other)),
        };
        let has_enough_others =
            budget.desired_healthy > 0 && budget.current_healthy >= budget.desired_healthy;
        if pod.is_unready && (budget.lets_unready_pods_go || has_enough_others) {
            return None;
        }
        let is_used_up = budget
            .disruptions_allowed
            .map_or(budget.forbids_all.is_some(), |allowed| allowed <= 0);
        (is_used_up || budget.has_unobserved_spec).then_some(Refusal::Budget(budget))
    }

    /// Returns the budgets that select the Pod, sorted by name.
    pub fn selecting(&self, pod: &'a Pod) -> Vec<&'a DisruptionBudget> {
        let mut budgets = Vec::new();
        for (key, value) in pod.labels.iter().chain([("", "")]) {
            let filed = self
                .0
                .get(&(&pod.namespace, key, value))
                .into_iter()
                .flatten();
            budgets.extend(filed.copied().filter(|budget| budget.selects(pod)));
        }
        budgets.sort_by_key(|budget| &budget.name);
        budgets.dedup_by_key(|budget| &budget.name);
        budgets
    }
}

/// Returns, for each requirement that lists values, the labels of which a selected Pod must have one.
fn keys_by_requirement(budget: &DisruptionBudget) -> impl Iterator<Item = Vec<Key<'_>>> {
    let requirements = budget.selector.iter().flatten();
    requirements
        .filter(|requirement| requirement.operator == "In")
        .map(|LabelRequirement { key, values, .. }| {
            values
                .iter()
                .map(|value| (&*budget.namespace, &**key, &**value))
                .collect()
        })
}

impl<'a> Refusal<'a> {
    pub fn budget(&self) -> &'a DisruptionBudget {
        let (Self::SeveralBudgets(budget, _) | Self::Budget(budget)) = *self;
        budget
    }

    pub fn describe_command(&self) -> Command {
        let budget = self.budget();
        Command::describe("pdb", &budget.namespace, &budget.name)
    }

    /// Whether the refusal stays until somebody changes a budget.
    pub fn is_permanent(&self) -> bool {
        match self {
            Self::SeveralBudgets(..) => true,
            Self::Budget(budget) => budget.forbids_all.is_some(),
        }
    }

    /// Whether the budget will allow the eviction once the workload's pods are healthy. It will not if it needs them all.
    pub fn may_end(&self) -> bool {
        let budget = self.budget();
        !self.is_permanent()
            && (budget.has_unobserved_spec || budget.desired_healthy < budget.expected_pods)
    }

    /// Returns a sentence to follow `describe`, which says whether waiting helps.
    pub fn outlook(&self) -> &'static str {
        match self {
            Self::SeveralBudgets(..) => "",
            Self::Budget(budget) if budget.has_unobserved_spec && self.may_end() => "",
            Self::Budget(_) if self.may_end() => ". That lasts until a replica recovers",
            Self::Budget(budget) if budget.forbids_all.is_some() => ". It will never allow one",
            Self::Budget(budget) if budget.expected_pods == 0 => {
                ". Its controller has not counted its pods, so waiting may never help"
            }
            Self::Budget(_) => ". With this number of replicas it will never allow one",
        }
    }

    /// Names the Pod that was refused, and says why.
    pub fn describe(&self, pod: &Pod) -> String {
        format!("Pod {}: {}", pod.full_name(), self.reason())
    }

    fn reason(&self) -> String {
        match self {
            Self::SeveralBudgets(one, other) => format!(
                "PodDisruptionBudgets {} and {} both select it, and the API server never evicts such a pod",
                one.name, other.name
            ),
            Self::Budget(budget) => {
                let why = match budget.forbids_all {
                    Some(setting) => format!(" ({setting})"),
                    None if budget.has_unobserved_spec => {
                        " until its controller has observed its spec".into()
                    }
                    None if budget.expected_pods > 0 => format!(
                        " ({} of {} pods are healthy, and it needs {})",
                        budget.current_healthy, budget.expected_pods, budget.desired_healthy
                    ),
                    None => String::new(),
                };
                format!(
                    "PodDisruptionBudget {} allows no disruption{why}",
                    budget.name
                )
            }
        }
    }

    pub fn remedy(&self, pod: &Pod) -> &'static str {
        match self {
            Self::SeveralBudgets(..) => {
                "Ask the workload's owner to change the selectors, so that only one PodDisruptionBudget selects the pod."
            }
            Self::Budget(budget) if budget.forbids_all.is_some() => {
                "Ask the workload's owner to relax the PodDisruptionBudget. With this setting, more replicas do not help."
            }
            Self::Budget(budget) if budget.has_unobserved_spec => {
                "If this lasts, check that kube-controller-manager is running."
            }
            Self::Budget(budget)
                if budget.expected_pods == 0
                    && budget.desired_healthy == 0
                    && budget.used_up_since.is_some() =>
            {
                "Read the budget's condition. A percentage or maxUnavailable works only for pods whose controller can be scaled, which a Job cannot."
            }
            Self::Budget(_) if pod.is_unready => {
                "The pod itself is not Ready. Repair it, or ask its owner to set unhealthyPodEvictionPolicy: AlwaysAllow in the PodDisruptionBudget."
            }
            Self::Budget(budget) if budget.current_healthy < budget.expected_pods => {
                "Find out why the workload's other pods are not Ready. The drain continues when they are."
            }
            Self::Budget(_) => {
                "Give the workload another healthy replica, or ask its owner to relax the PodDisruptionBudget."
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::fixtures::{add_budget, budget, pod};

    #[test]
    fn a_pod_is_refused_as_the_api_server_refuses_it() {
        type Change = fn(&mut Pod, &mut DisruptionBudget);
        let situations: [(&str, Change, bool); 10] = [
            ("the budget is used up", |_, _| {}, true),
            (
                "the budget has room",
                |_, budget| budget.disruptions_allowed = Some(1),
                false,
            ),
            (
                "the budget's status is stale",
                |_, budget| {
                    (budget.disruptions_allowed, budget.has_unobserved_spec) = (Some(1), true)
                },
                true,
            ),
            (
                "the budget has no selector",
                |_, budget| budget.selector = None,
                false,
            ),
            (
                "the pod is in another namespace",
                |pod, _| pod.namespace = "other".into(),
                false,
            ),
            ("the pod is Pending", |pod, _| pod.is_pending = true, false),
            ("the pod is unready", |pod, _| pod.is_unready = true, true),
            (
                "the pod is unready under AlwaysAllow",
                |pod, budget| (pod.is_unready, budget.lets_unready_pods_go) = (true, true),
                false,
            ),
            (
                "the pod is unready, and enough others are healthy",
                |pod, budget| {
                    (
                        pod.is_unready,
                        budget.current_healthy,
                        budget.desired_healthy,
                    ) = (true, 2, 2)
                },
                false,
            ),
            (
                "AlwaysAllow does not apply to a Ready pod",
                |_, budget| budget.lets_unready_pods_go = true,
                true,
            ),
        ];
        for (situation, change, is_refused) in situations {
            let (mut pod, mut budget, mut snapshot) = (pod(), budget("a", 0), Snapshot::default());
            change(&mut pod, &mut budget);
            add_budget(&mut snapshot, budget);
            assert_eq!(
                Budgets::of(&snapshot).refusal(&pod).is_some(),
                is_refused,
                "{situation}"
            );
        }
    }

    #[test]
    fn a_second_budget_is_found_however_it_selects_the_pod() {
        let pod = Pod {
            labels: [("app", "web"), ("tier", "front")].into_iter().collect(),
            ..pod()
        };
        for (key, operator, values, is_refused) in [
            ("app", "In", &["db", "web", "web"][..], true),
            ("app", "In", &["db"], false),
            ("tier", "Exists", &[], true),
            ("app", "NotIn", &["web"], false),
        ] {
            let values = values.iter().map(|&value| value.into()).collect();
            let selector = Some(vec![LabelRequirement {
                key: key.into(),
                operator: operator.into(),
                values,
            }]);
            let mut snapshot = Snapshot::default();
            add_budget(&mut snapshot, budget("a", 1));
            add_budget(
                &mut snapshot,
                DisruptionBudget {
                    selector,
                    ..budget("b", 1)
                },
            );
            let refusal = Budgets::of(&snapshot).refusal(&pod);
            assert_eq!(
                refusal.is_some_and(|refusal| refusal.is_permanent()),
                is_refused,
                "{key} {operator}"
            );
        }
    }
}
