//! Why one node has not been removed or replaced. A node that stays is no problem, so these sentences are not findings.

use super::Assessment;
use crate::drain::{Judge, Subject};
use crate::enrichers::ENRICHERS;
use crate::model::{DeletionStage, EventMeaning, Member, Severity, Snapshot};
use crate::rules::events::events_about;
use crate::time::{Time, lasting};
use crate::{rules, sources};

pub fn why_node_stays<'a>(
    assessment: &Assessment,
    judge: &Judge<'a>,
    subject: Subject<'a>,
) -> Vec<String> {
    let ((position, member), snapshot, now) = (subject, assessment.snapshot, assessment.now);
    let report = &assessment.reports[position];
    let quotes = member
        .machine
        .iter()
        .flat_map(|machine| rules::machine_quotes(snapshot, machine));
    let quotes = quotes.map(|quote| format!("Its machine reports: {quote}"));
    if member.is_leaving() {
        let mut reasons = vec![removal(member, now)];
        reasons.extend(quotes.chain(last_word_on_drain(snapshot, member, now)));
        return reasons;
    }
    let mut reasons = Vec::from_iter(quotes);
    if member.node.is_none() {
        return reasons;
    }
    if member.update.is_active() {
        reasons.push("The node is being updated.".into());
    } else if member.up_to_date == Some(false) {
        reasons.push("The node is outdated, and is waiting to be updated or replaced.".into());
    }
    if member.up_to_date == Some(false) || member.is_not_ready() {
        let obstacles = assessment.findings_of(position).filter(|finding| {
            finding.severity != Severity::Info && holds_controller_back(finding.rule.code)
        });
        reasons.extend(obstacles.map(|finding| format!("{}.", finding.message)));
    }
    if let Some(source) = sources::by_name(report.group.source) {
        reasons.extend(source.why_node_stays(snapshot, report, member, now));
    }
    for enricher in ENRICHERS {
        reasons.extend(enricher.why_node_stays(judge, subject));
    }
    if reasons.is_empty() {
        reasons.push(match report.group.autoscaler {
            Some(autoscaler) => format!("The input does not show why {autoscaler} keeps the node."),
            None if member.is_not_ready() => "No controller has begun to replace the node. Its Node stays until its kubelet is back, or until somebody deletes it.".into(),
            None if member.is_cordoned() => "The node is cordoned, but no controller has marked it for removal. A drain alone removes no node.".into(),
            None => "Nothing in the input shows an autoscaler for the group, so the node stays until somebody makes the group smaller.".into(),
        });
    }
    reasons
}

fn holds_controller_back(code: &str) -> bool {
    let rules = [
        &rules::ROLLOUT_BLOCKED,
        &rules::REMEDIATION_BLOCKED,
        &rules::PAUSED,
        &rules::FROZEN,
    ];
    rules.iter().any(|rule| rule.code == code)
}

fn removal(member: &Member, now: Time) -> String {
    let node = member.local_node();
    let machine = member
        .machine
        .as_ref()
        .filter(|_| member.is_machine_deleting());
    let since = machine
        .and_then(|machine| machine.since)
        .or(node.and_then(|node| node.leaving_since()));
    let mark = node.and_then(|node| node.marks.iter().find(|mark| mark.meaning.is_removal()));
    let start = match mark {
        Some(mark) => format!(
            "The node has been marked for removal by {}",
            mark.controller
        ),
        None => "The node's removal has been under way".into(),
    };
    let stage = match machine.and_then(|machine| machine.deletion_stage) {
        Some(DeletionStage::Hook) => " Its removal is waiting for a deletion hook.",
        Some(DeletionStage::Lookup) => {
            " Its removal is waiting for the cloud to report the VM's state."
        }
        Some(DeletionStage::Drain) => " Its removal is waiting for the drain.",
        Some(DeletionStage::Volumes) => " Its removal is waiting for volumes to detach.",
        Some(DeletionStage::Provider) => " Its removal is waiting for the cloud to delete the VM.",
        Some(DeletionStage::Cleanup) => " Its VM is gone already.",
        None => "",
    };
    format!("{start}{}.{stage}", lasting(since, now))
}

fn last_word_on_drain(snapshot: &Snapshot, member: &Member, now: Time) -> Option<String> {
    let mut events = events_about(snapshot, "Node", &member.local_node()?.name).into_iter();
    let event = events.find(|event| {
        matches!(
            event.meaning,
            EventMeaning::DrainFailed | EventMeaning::DrainWaiting
        )
    })?;
    Some(event.dated_quote(now))
}
