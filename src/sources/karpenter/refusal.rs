//! The Event in which Karpenter refuses a pending Pod. It has one clause for every NodePool of the cluster, so it may be
//! several thousand characters long, and most of it is about pools that the Pod does not select.

use crate::text::cut;

pub const START: &str = "Failed to schedule pod";
const NO_INSTANCE_TYPE: &str = "no instance type";
const FULL: &str = "these NodePools are at their limits: ";
/// This leaves room for the names of the full pools in a message of 2 KiB.
const MAX_REASON_BYTES: usize = 1000;

/// Keeps each distinct reason once, and lists the full pools at the end.
pub fn condense(message: &str) -> String {
    let Some(rest) = message
        .strip_prefix(START)
        .and_then(|rest| rest.strip_prefix(", "))
    else {
        return message.into();
    };
    let (mut clauses, mut full_pools, mut other_pool) = (Vec::new(), Vec::new(), None);
    for clause in rest.split("; ") {
        if let Some(pool) = full_pool(clause) {
            full_pools.push(pool);
        } else if clause.contains("key karpenter.sh/nodepool, ") {
            other_pool.get_or_insert(clause);
        } else {
            clauses.push(clause);
        }
    }
    // Karpenter looks for an instance type only in a pool whose labels and taints suit the pod.
    clauses.sort_by_key(|clause| !clause.contains(NO_INSTANCE_TYPE));
    let (mut reasons, mut bytes) = (Vec::<String>::new(), 0);
    for clause in clauses {
        let reason = cut(&shortened(clause), MAX_REASON_BYTES / 2).to_owned();
        if bytes < MAX_REASON_BYTES && !reasons.contains(&reason) {
            bytes += reason.len();
            reasons.push(reason);
        }
    }
    if !full_pools.is_empty() {
        full_pools.sort_unstable();
        reasons.push(format!("{FULL}{}", full_pools.join(", ")));
    }
    if reasons.is_empty() {
        reasons.extend(other_pool.map(String::from));
    }
    format!("{START}, {}", reasons.join("; "))
}

/// `condensed` must be a result of `condense`.
pub fn calls_full(condensed: &str, pool: &str) -> bool {
    let names = condensed.rsplit_once(FULL).map_or("", |(_, names)| names);
    names.split(", ").any(|name| name == pool)
}

/// The pool is named as `(NodePool=web)` in new releases, and as `: "web"` in old ones.
fn full_pool(clause: &str) -> Option<&str> {
    let (_, ending) = clause
        .split_once("exceed limits for nodepool")
        .or_else(|| clause.split_once("limits have been exhausted for nodepool"))?;
    let name = ending
        .trim_start_matches(" (NodePool=")
        .trim_matches([':', ' ', '"', ')']);
    (!name.is_empty()).then_some(name)
}

/// Whether the pod fits the pool's instance types by size, but none meets all the requirements.
pub fn finds_no_instance_type(condensed: &str, pool: &str) -> bool {
    condensed.contains(&format!(" in NodePool {pool}, {NO_INSTANCE_TYPE}"))
}

/// If the pod is too large, the list of requirements only repeats each pool's spec. Otherwise that list matters, and the
/// pool's name is moved from the middle of it to the front.
fn shortened(clause: &str) -> String {
    let Some((reason, details)) = clause.split_once(", requirements=") else {
        return clause.into();
    };
    if reason.contains("enough resources") {
        let (_, resources) = details.rsplit_once(", resources=").unwrap_or_default();
        return format!("{reason}, resources={resources}");
    }
    let pool = details
        .split_once("karpenter.sh/nodepool In [")
        .and_then(|(_, rest)| rest.split_once(']'));
    match pool {
        Some((pool, _)) => format!("in NodePool {pool}, {clause}"),
        None => clause.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OTHER: &str = "incompatible requirements, key karpenter.sh/nodepool, karpenter.sh/nodepool In [a] not in karpenter.sh/nodepool In [b]";

    #[test]
    fn a_refusal_keeps_its_reasons_and_every_full_pool() {
        let too_large = |pool| {
            format!(
                "no instance type has enough resources, requirements=pool In [{pool}], resources={{\"cpu\":\"64\"}}"
            )
        };
        let mut clauses = vec![OTHER.to_owned(); 40];
        clauses.extend([
            too_large("a"),
            too_large("c"),
            "all available instance types exceed limits for nodepool (NodePool=web)".into(),
            "node limits have been exhausted for nodepool (NodePool=gpu)".into(),
            "all available instance types exceed limits for nodepool: \"old\"".into(),
        ]);
        let condensed = condense(&format!("{START}, {}", clauses.join("; ")));
        assert_eq!(
            condensed,
            "Failed to schedule pod, no instance type has enough resources, resources={\"cpu\":\"64\"}; these NodePools are at their limits: gpu, old, web"
        );
        assert!(calls_full(&condensed, "old") && !calls_full(&condensed, "we"));
    }

    #[test]
    fn the_pool_that_lacks_an_instance_type_comes_first() {
        let own = "no instance type has the required offering, requirements=karpenter.sh/nodepool In [gpu], resources={}";
        let condensed = condense(&format!("{START}, did not tolerate taint (taint=a); {own}"));
        assert!(
            condensed.starts_with("Failed to schedule pod, in NodePool gpu, no instance type"),
            "{condensed}"
        );
        assert!(
            finds_no_instance_type(&condensed, "gpu") && !finds_no_instance_type(&condensed, "pu")
        );
    }

    #[test]
    fn a_pod_that_selects_a_missing_pool_keeps_one_clause() {
        assert_eq!(
            condense(&format!("{START}, {OTHER}; {OTHER}")),
            format!("{START}, {OTHER}")
        );
    }
}
