//! Where a group's stored status differs from the status that we compute.

use serde_json::json;
use strum::VariantArray;

use crate::model::{Count, Finding, Rank, Rule, Severity, Status, Waiting};
use crate::status::{Report, differences, merge_patch};
use crate::text::counted;

pub static STATUS_STALE: Rule = Rule {
    code: "StatusStale",
    rank: Rank::Note,
    meaning: "The group's stored status differs from the status that we compute.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "The program that writes the status may not have caught up yet, or may count differently. The \
        computed values are the ones shown.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub fn check(report: &Report) -> Option<Finding> {
    if !report.group.has_own_status() {
        return None;
    }
    STATUS_STALE
        .info("The stored status differs from the computed status")
        .details(stale_fields(report))
        .with_default_remedy()
        .if_any()
}

fn stale_fields(Report { group, status }: &Report) -> Vec<String> {
    let stored = group.stored();
    if stored.nodes.is_none() && stored.conditions.is_none() {
        return vec!["No status has been stored yet.".into()];
    }
    let patch = merge_patch(status);
    let mut lines = Vec::new();
    for field in differences(stored, &patch) {
        if group.is_skipped() && patch[&field].is_null() {
            continue;
        }
        if field == "conditions" {
            lines.extend(stale_conditions(stored, status));
            continue;
        }
        let (old, new) = (short_value(stored, &field), short_value(status, &field));
        // Deckhouse's node-controller omits a field that is 0 or empty.
        let was_omitted = stored.conditions.is_some()
            && old.is_none()
            && (patch[&field] == 0 || patch[&field] == json!([]));
        if old != new && !was_omitted {
            lines.push(comparison(&field, old, new));
        }
    }
    lines
}

fn stale_conditions(stored: &Status, computed: &Status) -> Vec<String> {
    let mut lines = Vec::new();
    for new in computed.conditions.iter().flatten() {
        if new.status.is_some() && stored.holds(&new.r#type) != new.holds() {
            let old = stored
                .condition(&new.r#type)
                .and_then(|old| old.status.as_ref());
            lines.push(comparison(
                &format!("condition {}", new.r#type),
                old,
                new.status.as_ref(),
            ));
        }
    }
    lines
}

fn short_value(status: &Status, field: &str) -> Option<String> {
    match field {
        "conditionSummary" => Some(format!(
            "ready={}",
            status.condition_summary.as_ref()?.ready.as_ref()?
        )),
        "deckhouse" => Some(format!(
            "synced={}",
            status.handshake.as_ref()?.synced.as_ref()?
        )),
        "lastMachineFailures" => Some(counted(
            status.last_machine_failures.as_ref()?.len(),
            "failure",
        )),
        _ => {
            let &count = Count::VARIANTS
                .iter()
                .find(|&&count| <&str>::from(count) == field)?;
            Some(status.count(count)?.to_string())
        }
    }
}

fn comparison<T: ToString>(field: &str, stored: Option<T>, computed: Option<T>) -> String {
    let shown = |value: Option<T>| value.map_or("nothing".into(), |value| value.to_string());
    format!(
        "{field}: stored {}, computed {}",
        shown(stored),
        shown(computed)
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Storage;
    use crate::model::fixtures::{self, NOW};
    use crate::status::report;

    #[test]
    fn only_a_real_difference_is_listed() {
        let nodes = fixtures::nodes(&["down"]);
        for (change, expected) in [
            (json!({}), &[][..]),
            (json!({"nodes": 4}), &["nodes: stored 4, computed 1"]),
            (json!({"ready": null}), &[]),
            (
                json!({"upToDate": null}),
                &["upToDate: stored nothing, computed 1"],
            ),
            (
                json!({"nodes": null, "conditions": null}),
                &["No status has been stored yet."],
            ),
        ] {
            let mut stored = json!(report(fixtures::group(&nodes), NOW).status);
            json_patch::merge(&mut stored, &change);
            let stored = fixtures::status_map(&stored.to_string());
            let mut group = fixtures::group(&nodes);
            group.storage = Storage::ConfigMap(Some(&stored));
            let details = check(&report(group, NOW)).map(|finding| finding.details);
            assert_eq!(details.unwrap_or_default(), expected, "{change}");
        }
    }
}
