//! Why has the rollout stopped?

use chrono::{Datelike, NaiveTime};

use super::node_group::{NodeGroup, Rollout, Window};
use super::update::{Approval, Marks};
use crate::model::{Code, Finding, Snapshot, StatusField};
use crate::status::Report;
use crate::text::{counted, shell_word, some_names};
use crate::time::Time;

pub fn findings(snapshot: &Snapshot, Report { group, status }: &Report, now: Time) -> Vec<Finding> {
    let (Some(NodeGroup { rollout, .. }), true) =
        (snapshot.get(&group.name), group.knows(StatusField::Nodes))
    else {
        return Vec::new();
    };
    let marked =
        |is_wanted: fn(Marks) -> bool| group.node_names(|member| is_wanted(Marks::of(member.node)));
    let blocked = |message: String| Finding::warning(Code::RolloutBlocked, message);
    let mut findings = Vec::new();
    let disrupting = marked(|marks| marks.awaits_disruption() && !marks.draining);
    findings.extend(
        disrupting
            .first()
            .map(|first| disruption(rollout, &disrupting, first, now)),
    );

    let waiting = marked(|marks| marks.waiting_for_approval && !marks.approved);
    if waiting.is_empty() {
        return findings;
    }
    let queue = format!("{} cannot start updating", counted(waiting.len(), "node"));
    let holders = marked(|marks| marks.approved);
    let not_ready = group.node_names(|member| !member.node.ready);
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
    let (awaited, remedy) = if rollout.approval == Approval::Manual {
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
            .map(|window| {
                format!("{} {}-{}", window.days.join(","), window.from, window.to)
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

fn is_open(window: &Window, now: Time) -> bool {
    let [Ok(from), Ok(to)] =
        [&window.from, &window.to].map(|time| NaiveTime::parse_from_str(time, "%H:%M"))
    else {
        return false;
    };
    let is_today = window.days.is_empty() || window.days.contains(&now.weekday().to_string());
    is_today && (from..to).contains(&now.time())
}
