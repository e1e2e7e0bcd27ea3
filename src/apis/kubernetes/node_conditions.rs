//! Decides whether a Node's condition reports a problem. Any agent may add conditions, and Kubernetes does not say
//! which status is the healthy one. So where our table lacks a type, we go by the words in its name and its reason.

use super::meta::Condition;
use crate::failure::quotable;
use crate::model::{Harm, Interests, NodeCondition, Polarity};
use crate::text::matches_pattern;

/// A condition whose type contains one of these words is bad when it is True. The commonest come first, because a
/// hook's filter tries them in this order.
pub const FAULT_WORDS: &[&str] = &[
    "Pressure",
    "Unavailable",
    "Problem",
    "Frequent",
    "Deadlock",
    "Readonly",
    "ReadOnly",
    "Unhealthy",
    "Corrupt",
    "Error",
    "Fault",
    "Failed",
    "Failure",
    "Missing",
    "Degraded",
    "Broken",
    "Exhausted",
    "NotReady",
];
/// A condition whose type ends with one of these words is bad when it is False.
const HEALTHY_ENDINGS: [&str; 3] = ["Ready", "Healthy", "Available"];

/// Returns None for `Ready`, and for a condition that is known to be in order.
pub fn unless_in_order(condition: &Condition, interests: &Interests) -> Option<NodeCondition> {
    let (name, is_true) = (&*condition.r#type, condition.is_true());
    // The status is Unknown while the node is down, or after a check has timed out.
    if name == "Ready" || !is_true && !condition.is_false() {
        return None;
    }
    let mut table = interests.node_conditions.iter();
    let known = table.find(|(pattern, _)| matches_pattern(pattern, name));
    let harm = match known
        .map(|&(_, polarity)| polarity)
        .or_else(|| polarity_of(name))
    {
        Some(Polarity::BadIfTrue(harm)) if is_true => Some(harm),
        Some(Polarity::BadIfFalse(harm)) if !is_true => Some(harm),
        Some(_) => return None,
        None => names_a_fault(&condition.reason).then_some(Harm::Suspect),
    };
    Some(NodeCondition {
        name: name.into(),
        is_true,
        message: quotable(condition.explanation()),
        since: condition.changed().unwrap_or_default(),
        harm,
    })
}

fn polarity_of(name: &str) -> Option<Polarity> {
    let is_good = |ending: &&str| {
        name.strip_suffix(ending)
            .is_some_and(|subject| !subject.ends_with("Not"))
    };
    if HEALTHY_ENDINGS.iter().any(is_good) {
        return Some(Polarity::BadIfFalse(Harm::Suspect));
    }
    let is_bad = FAULT_WORDS.iter().any(|word| name.contains(word));
    is_bad.then_some(Polarity::BadIfTrue(Harm::Suspect))
}

/// Whether a reason such as `LinkDown`, or a taint's key such as `example.com/gpu-unhealthy`, has a word for a fault.
/// A name such as `NoXidErrors` denies the fault, and does not count.
pub fn names_a_fault(name: &str) -> bool {
    const FAULTS: [&str; 15] = [
        "bad",
        "broken",
        "degraded",
        "down",
        "error",
        "errors",
        "failed",
        "failing",
        "failure",
        "faulty",
        "impaired",
        "problem",
        "quarantine",
        "quarantined",
        "unhealthy",
    ];
    let mut spaced = String::new();
    for character in name.chars() {
        if !character.is_ascii_lowercase() {
            spaced.push(' ');
        }
        if character.is_ascii_alphabetic() {
            spaced.push(character.to_ascii_lowercase());
        }
    }
    let has = |words: &[&str]| spaced.split(' ').any(|word| words.contains(&word));
    if has(&["not"]) {
        return has(&["healthy", "ready", "ok", "responding", "working"]);
    }
    // "Scale down" and "shut down" are ordinary work, and a "failure domain" is a zone.
    has(&FAULTS) && !has(&["no", "scale", "shut", "domain"])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_table_decides_and_then_the_words() {
        let interests = Interests {
            node_conditions: &[
                ("NetworkingReady", Polarity::BadIfFalse(Harm::StopsPods)),
                ("Deprecated*", Polarity::Neutral),
            ],
            ..Interests::default()
        };
        let (in_order, unknown) = (None, Some(None));
        let (stops_pods, suspect) = (Some(Some(Harm::StopsPods)), Some(Some(Harm::Suspect)));
        for (name, status, reason, expected) in [
            ("Ready", "False", "", in_order),
            ("NetworkingReady", "True", "", in_order),
            ("NetworkingReady", "False", "", stops_pods),
            ("NetworkingReady", "Unknown", "", in_order),
            ("DeprecatedErrorLog", "True", "", in_order),
            ("FanProblem", "True", "", suspect),
            ("FanProblem", "False", "", in_order),
            ("FanHealthy", "False", "", suspect),
            ("FanUnhealthy", "False", "", in_order),
            ("FanNotReady", "True", "", suspect),
            ("ProblemDetectorReady", "True", "", in_order),
            ("Fabric", "False", "LinkDown", suspect),
            ("Fabric", "True", "FabricIsNotHealthy", suspect),
            ("Fabric", "False", "NotDegraded", unknown),
            ("Fabric", "False", "NoLinkErrors", unknown),
            ("Fabric", "True", "ScaleDown", unknown),
        ] {
            let text = json!({"type": name, "status": status, "reason": reason}).to_string();
            let found = unless_in_order(&serde_json::from_str(&text).unwrap(), &interests);
            assert_eq!(found.map(|found| found.harm), expected, "{text}");
        }
    }
}
