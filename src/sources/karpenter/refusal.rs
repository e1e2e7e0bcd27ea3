//! The Event in which Karpenter refuses a pending Pod. It has one clause for every NodePool of the cluster, so it may be
//! several thousand characters long, and most of it is about pools that the Pod does not select.

use crate::text::cut;

pub const START: &str = "Failed to schedule pod";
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
    let (mut reasons, mut full_pools, mut other_pool) = (Vec::<String>::new(), Vec::new(), None);
    let mut bytes = 0;
    for clause in rest.split("; ") {
        if let Some(pool) = full_pool(clause) {
            full_pools.push(pool);
        } else if clause.contains("key karpenter.sh/nodepool, ") {
            other_pool.get_or_insert(clause);
        } else if bytes < MAX_REASON_BYTES {
            let reason = cut(&without_requirements(clause), MAX_REASON_BYTES / 2).to_owned();
            if !reasons.contains(&reason) {
                bytes += reason.len();
                reasons.push(reason);
            }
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

/// If the pod is too large, the list of requirements only repeats each pool's spec.
fn without_requirements(clause: &str) -> String {
    match (
        clause.split_once(", requirements="),
        clause.rsplit_once(", resources="),
    ) {
        (Some((reason, _)), Some((_, resources))) if reason.ends_with("has enough resources") => {
            format!("{reason}, resources={resources}")
        }
        _ => clause.into(),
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
    fn a_pod_that_selects_a_missing_pool_keeps_one_clause() {
        assert_eq!(
            condense(&format!("{START}, {OTHER}; {OTHER}")),
            format!("{START}, {OTHER}")
        );
    }
}
