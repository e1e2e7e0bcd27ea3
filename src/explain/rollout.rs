//! Which nodes are behind, and why has the rollout stopped?

use chrono::{Datelike, NaiveTime};
use serde::Serialize;

use crate::finding::{Code, Finding};
use crate::group::{Facet, Group, Member};
use crate::snapshot::{DisruptionWindow, Rollout};
use crate::status::Report;
use crate::text::{counted, shell_word, some_names};
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Stage {
    WaitingForApproval,
    DrainingForDisruption,
    Draining,
    Drained,
    WaitingForDisruptionApproval,
    WaitingForManualDisruptionApproval,
    DisruptionApproved,
    Approved,
    UpdateFailedNoConfigChecksum,
    ToBeUpdated,
    UpToDate,
}

impl Stage {
    /// None if that depends on a checksum or a generation that the input lacks.
    pub fn of(group: &Group, member: &Member) -> Option<Self> {
        let marks = &member.node.update;
        let needs_disruption = marks.approved && marks.disruption_required;
        let is_manual = group
            .node_group
            .is_some_and(|spec| spec.rollout.manual_approval);
        Some(match () {
            () if marks.waiting_for_approval => Self::WaitingForApproval,
            () if needs_disruption && marks.draining => Self::DrainingForDisruption,
            () if marks.draining => Self::Draining,
            () if marks.drained => Self::Drained,
            () if needs_disruption && is_manual => Self::WaitingForManualDisruptionApproval,
            () if needs_disruption => Self::WaitingForDisruptionApproval,
            () if marks.approved && marks.disruption_approved => Self::DisruptionApproved,
            () if marks.approved => Self::Approved,
            () if group.node_group.is_some() && member.node.checksum.is_empty() => {
                Self::UpdateFailedNoConfigChecksum
            }
            () if member.up_to_date? => Self::UpToDate,
            () => Self::ToBeUpdated,
        })
    }
}

pub fn findings(report: &Report, now: Time) -> Vec<Finding> {
    let group = &report.group;
    if !group.knows(Facet::Nodes) {
        return Vec::new();
    }
    let stages = group
        .members
        .iter()
        .filter_map(|member| Some((&member.node.name, Stage::of(group, member)?)));
    let behind: Vec<_> = stages
        .filter(|(_, stage)| *stage != Stage::UpToDate)
        .map(|(name, it)| format!("{name}: {it:?}"))
        .collect();
    let behind = Finding::info(
        Code::NodesBehind,
        format!("{} behind or updating", counted(behind.len(), "node")),
    )
    .details(behind);
    let blockers = group
        .node_group
        .map(|spec| blockers(report, &spec.rollout, now))
        .unwrap_or_default();
    blockers.into_iter().chain(behind.if_any()).collect()
}

fn blockers(Report { group, status, .. }: &Report, rollout: &Rollout, now: Time) -> Vec<Finding> {
    let blocked = |message: String| Finding::warning(Code::RolloutBlocked, message);
    let mut findings = Vec::new();
    let disrupting =
        group.names_of(|node| node.update.awaits_disruption() && !node.update.draining);
    findings.extend(
        disrupting
            .first()
            .map(|first| disruption(rollout, &disrupting, first, now)),
    );

    let waiting = group.names_of(|node| node.update.waiting_for_approval && !node.update.approved);
    if waiting.is_empty() {
        return findings;
    }
    let queue = format!("{} cannot start updating", counted(waiting.len(), "node"));
    let holders = group.names_of(|node| node.update.approved);
    let not_ready = group.names_of(|node| !node.ready);
    let slots = slots(&rollout.max_concurrent, group.members.len());
    let queued = format!("waiting: {}", some_names(waiting));
    if holders.len() >= slots {
        let taken = format!(
            "{queue}: maxConcurrent allows {slots} at a time, and {} approved",
            counted(holders.len(), "node")
        );
        let details = [format!("approved: {}", some_names(holders)), queued];
        match findings.first_mut() {
            // The disruption is the cause, and the queue behind it only follows.
            Some(cause) => cause
                .details
                .push(format!("behind it, {queue} (maxConcurrent is {slots})")),
            None => {
                findings.push(blocked(taken).details(details).remedy(
                    "Let that update finish; if it hangs, read bashible's log on the node.",
                ))
            }
        }
    } else if let Some(first) = not_ready.first() {
        let command = format!("kubectl describe node {}", shell_word(first));
        let finding = blocked(format!(
            "{queue} until every node is Ready; not Ready: {}",
            some_names(not_ready)
        ));
        findings.push(
            finding
                .details([queued])
                .remedy("Repair or remove that node.")
                .command(command),
        );
    } else if let Some((desired, ready)) = status
        .desired
        .zip(status.ready)
        .filter(|(desired, ready)| desired > ready)
    {
        let finding = blocked(format!(
            "{queue} while desired ({desired}) is above ready ({ready})"
        ));
        findings.push(
            finding
                .details([queued])
                .remedy("Let the scale-up finish, or clear what holds it."),
        );
    }
    findings
}

fn disruption(rollout: &Rollout, nodes: &[&str], first: &str, now: Time) -> Finding {
    let (awaited, remedy) = if rollout.manual_approval {
        (
            "a person to approve its disruption (approvalMode is Manual)".into(),
            "Approve it when the node may be drained and restarted.",
        )
    } else if !rollout.windows.is_empty()
        && !rollout.windows.iter().any(|window| is_open(window, now))
    {
        let windows: Vec<_> = rollout
            .windows
            .iter()
            .map(|it| {
                format!("{} {}-{}", it.days.join(","), it.from, it.to)
                    .trim()
                    .to_owned()
            })
            .collect();
        (
            format!("a disruption window: {} UTC", windows.join("; ")),
            "Wait for the window, or approve it by hand.",
        )
    } else {
        (
            "Deckhouse to approve its disruption".into(),
            "That should come by itself. If it does not, read Deckhouse's log, or approve it by hand.",
        )
    };
    let command = format!(
        "kubectl annotate node {} update.node.deckhouse.io/disruption-approved=",
        shell_word(first)
    );
    let others = nodes.iter().skip(1).map(|node| format!("so does {node}"));
    Finding::warning(Code::RolloutBlocked, format!("{first} waits for {awaited}"))
        .details(others)
        .remedy(remedy)
        .command(command)
}

/// A percentage is rounded down, but one node may always update.
fn slots(max_concurrent: &str, nodes: usize) -> usize {
    let slots = match max_concurrent.strip_suffix('%') {
        Some(percent) => percent
            .parse()
            .map(|percent: usize| nodes.saturating_mul(percent) / 100),
        None => max_concurrent.parse(),
    };
    slots.unwrap_or(1).max(1)
}

fn is_open(window: &DisruptionWindow, now: Time) -> bool {
    let [Ok(from), Ok(to)] =
        [&window.from, &window.to].map(|time| NaiveTime::parse_from_str(time, "%H:%M"))
    else {
        return false;
    };
    let is_today = window.days.is_empty() || window.days.contains(&now.weekday().to_string());
    is_today && (from..to).contains(&now.time())
}
