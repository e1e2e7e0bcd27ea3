//! Is the stored status stale, and why don't the numbers add up?

use serde_json::json;
use strum::VariantArray;

use crate::model::Rank;
use crate::model::Rule;
use crate::model::Severity;
use crate::model::Update;
use crate::model::Waiting;
use crate::model::{Count, Finding, Group, MachineState, Status, StatusField};
use crate::model::{Node, Readiness};
use crate::status::{Report, differences, merge_patch};
use crate::text::counted;
use crate::time::{self, Time};

pub static NODES_BEHIND: Rule = Rule {
    code: "NodesBehind",
    rank: Rank::Progress,
    meaning: "Some nodes are outdated or are being updated. Each is listed with its stage.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "If the list does not shrink, look for a `RolloutBlocked` finding.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static MACHINE_WITHOUT_NODE: Rule = Rule {
    code: "MachineWithoutNode",
    rank: Rank::Note,
    meaning: "Some of the group's machines have no Node.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "Check that the machines have booted, and that their provider IDs match their Nodes'.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static DESIRED_RAISED: Rule = Rule {
    code: "DesiredRaised",
    rank: Rank::Note,
    meaning: "The group's controller asks for fewer machines than the group's minimum, so `desired` shows the \
        minimum.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "Check the replicas of the group's MachineDeployments, or run `nodegroup-status plan`.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static FUTURE_TIME: Rule = Rule {
    code: "FutureTime",
    rank: Rank::Note,
    meaning: "A Node or a failure has a time in the future. Such a Node gets no grace period, and such a \
        failure counts as the oldest.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "Check `--now`, and the clocks of the control plane.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[(time::MAX_CLOCK_DRIFT, "by which clocks may differ")],
};

pub static UP_TO_DATE_UNKNOWN: Rule = Rule {
    code: "UpToDateUnknown",
    rank: Rank::Note,
    meaning: "The input lacks the checksum, generation or size that shows which nodes are up to date.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "Add what the finding names to the input.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub static READINESS_UNKNOWN: Rule = Rule {
    code: "ReadinessUnknown",
    rank: Rank::Note,
    meaning: "The group's Nodes are in another cluster, and its controller does not report whether all of them \
        are Ready.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "Add the workload cluster's Nodes to the input.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static STATUS_STALE: Rule = Rule {
    code: "StatusStale",
    rank: Rank::Note,
    meaning: "The group's stored status differs from the status that we compute.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "The program that writes the status may not have caught up yet, or may count differently. The \
        computed values are the ones shown.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

/// Runs the rules whose findings are never more than notes. A hook skips them.
pub fn notes(report: &Report, now: Time) -> Vec<Finding> {
    let group = &report.group;
    let findings = [
        future_times(group, now),
        up_to_date_unknown(report),
        readiness_unknown(group),
        nodes_behind(group),
        machines_without_node(group),
        desired_raised(report),
        status_stale(report),
    ];
    findings.into_iter().flatten().collect()
}

pub fn input_incomplete(group: &Group) -> Option<Finding> {
    super::INPUT_INCOMPLETE
        .warning("the input lacks something, so part of the status is unknown")
        .details(
            group
                .missing_inputs
                .iter()
                .map(|missing| &missing.gap.reason),
        )
        .if_any()
}

fn future_times(group: &Group, now: Time) -> Option<Finding> {
    let nodes = group
        .members
        .iter()
        .map(|member| ("Node", member.name(), member.node_created()));
    let failures = group
        .failures
        .iter()
        .map(|failure| ("the failure of", failure.name.as_str(), failure.time));
    let mut details = Vec::new();
    for (what, name, time) in nodes.chain(failures) {
        if let Some(time) = time.filter(|&time| time::is_in_future(time, now)) {
            details.push(format!("{what} {name}: {}", time::format(time)));
        }
    }
    FUTURE_TIME
        .info("some times are in the future, so they give no grace and count as oldest")
        .details(details)
        .remedy("Check --now, and the clocks of the control plane.")
        .if_any()
}

fn up_to_date_unknown(Report { group, status }: &Report) -> Option<Finding> {
    if status.up_to_date.is_some() || status.nodes.is_none() {
        return None;
    }
    UP_TO_DATE_UNKNOWN
        .info("which nodes are up to date is unknown")
        .details(&group.up_to_date_hint)
        .if_any()
}

fn readiness_unknown(group: &Group) -> Option<Finding> {
    if group.ready_count().is_some() {
        return None;
    }
    let unknown = group
        .members
        .iter()
        .filter_map(|member| member.node)
        .filter(|node| node.readiness() == Readiness::Unknown);
    let details = unknown.map(|node| {
        format!("{}: {}", node.name(), node.readiness_reason())
            .trim_end_matches([':', ' '])
            .to_owned()
    });
    let finding =
        READINESS_UNKNOWN.info("its controller does not tell whether every node is Ready");
    Some(
        finding
            .details(details)
            .remedy("Add the workload cluster's Nodes to the input."),
    )
}

fn nodes_behind(group: &Group) -> Option<Finding> {
    if !group.knows(StatusField::Nodes) {
        return None;
    }
    let mut behind = Vec::new();
    for member in group
        .members_with_nodes()
        .filter(|member| !member.local_node().is_some_and(Node::is_reclaimed))
    {
        if let Some(stage) = member.update_stage()
            && stage != Update::FINISHED
        {
            behind.push(format!("{}: {stage}", member.name()));
        }
    }
    let message = format!("{} behind or updating", counted(behind.len(), "node"));
    NODES_BEHIND.info(message).details(behind).if_any()
}

fn machines_without_node(group: &Group) -> Option<Finding> {
    if !group.knows(StatusField::Nodes) || !group.expects_nodes() || group.counted_nodes().is_some()
    {
        return None;
    }
    let mut details = Vec::new();
    for instance in group.machines() {
        if instance.member.node.is_none() && !matches!(instance.state, MachineState::Deleting) {
            details.push(format!("{}: {}", instance.name, instance.state));
        }
    }
    MACHINE_WITHOUT_NODE
        .info("machines that have no Node")
        .details(details)
        .if_any()
}

fn desired_raised(Report { group, status }: &Report) -> Option<Finding> {
    let (requested, desired) = (group.size?.requested, status.desired?);
    if i64::from(requested) >= desired {
        return None;
    }
    Some(DESIRED_RAISED.info(format!(
        "desired is raised from {requested} to the min of {desired}"
    )))
}

fn status_stale(report: &Report) -> Option<Finding> {
    STATUS_STALE.info("the stored status differs from the computed one")
        .details(stale_fields(report))
        .remedy("Whatever writes it may be a moment behind, or may count another way. The computed values are the ones shown.")
        .if_any()
}

fn stale_fields(Report { group, status }: &Report) -> Vec<String> {
    if !group.has_own_status() {
        return Vec::new();
    }
    let stored = group.stored();
    if stored.nodes.is_none() && stored.conditions.is_none() {
        return vec!["no status has been stored yet".into()];
    }
    let patch = merge_patch(status);
    let mut lines = Vec::new();
    for field in differences(stored, &patch) {
        if group.is_skipped() && patch[&field].is_null() {
            continue;
        }
        match field.as_str() {
            "conditions" => lines.extend(stale_conditions(stored, status)),
            _ if short_value(stored, &field) == short_value(status, &field) => {}
            // node-controller leaves out what is 0 or empty.
            _ if stored.conditions.is_some()
                && short_value(stored, &field).is_none()
                && (patch[&field] == 0 || patch[&field] == json!([])) => {}
            _ => lines.push(comparison(
                &field,
                short_value(stored, &field),
                short_value(status, &field),
            )),
        }
    }
    lines
}

fn stale_conditions(stored: &Status, computed: &Status) -> Vec<String> {
    let mut lines = Vec::new();
    for new in computed
        .conditions
        .iter()
        .flatten()
        .filter(|new| new.status.is_some())
    {
        let name = format!("condition {}", new.r#type);
        let old = stored.condition(&new.r#type);
        if stored.holds(&new.r#type) != new.holds() {
            lines.push(comparison(
                &name,
                old.and_then(|old| old.status.as_ref()),
                new.status.as_ref(),
            ));
        }
    }
    lines
}

fn short_value(status: &Status, field: &str) -> Option<String> {
    match field {
        "conditionSummary" => {
            let ready = status.condition_summary.as_ref()?.ready.as_ref()?;
            Some(format!("ready={ready}"))
        }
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
