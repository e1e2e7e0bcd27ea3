//! Judges each suggested command that would drain or restart a node. No rule has to remember to do that.

use crate::drain::{Code, Judge, Verdict};
use crate::model::{Disruption, Finding, Snapshot};
use crate::scheduling::Hosts;
use crate::status::Report;
use crate::time::Time;

/// A finding is about one node, and `can-drain` lists the rest.
const MAX_REMARKS: usize = 5;

pub fn judge_commands(
    snapshot: &Snapshot,
    reports: &[Report],
    findings: &mut [Finding],
    now: Time,
) {
    let mut judge = None;
    for finding in findings {
        if let Some(disruption) = finding
            .command
            .as_ref()
            .and_then(|command| command.disruption.clone())
        {
            let judge = judge.get_or_insert_with(|| Judge::new(Hosts::of(snapshot, reports, now)));
            judge_command(judge, &disruption, finding);
        }
    }
}

fn judge_command(judge: &Judge, disruption: &Disruption, finding: &mut Finding) {
    let Some(host) = judge.hosts.named(&disruption.node) else {
        return;
    };
    let mut members = judge.hosts.reports[host.group].group.members.iter();
    let Some(member) = members.find(|member| member.name() == disruption.node) else {
        return;
    };
    let mut judgement = judge.judge(&[], &[(host.group, member)]);
    if judge.is_only_control_plane(member) {
        // Such a node must restart at some time, and no time is better. The remedy says what will be unavailable.
        judgement = Default::default();
    } else if !disruption.evicts_pods {
        let stops_restart = [
            Code::QuorumLost,
            Code::BudgetUsedUp,
            Code::BudgetNeverAllows,
            Code::OptedOut,
        ];
        judgement
            .blockers
            .retain(|blocker| stops_restart.contains(&blocker.code));
        judgement.cautions.clear();
    }
    let remarks = if judgement.blockers.is_empty() {
        &judgement.cautions
    } else {
        &judgement.blockers
    };
    finding.details.extend(
        remarks
            .iter()
            .take(MAX_REMARKS)
            .map(|remark| remark.message.clone()),
    );
    if remarks.len() > MAX_REMARKS {
        finding.details.push(format!(
            "`can-drain -g {}` lists {} more",
            disruption.node,
            remarks.len() - MAX_REMARKS
        ));
    }
    match (
        judgement.verdict(),
        judgement.blockers.first(),
        &mut finding.command,
    ) {
        (_, Some(blocker), command) => {
            *command = blocker.command.clone().map(Box::new);
            finding.remedy = Some(
                format!(
                    "Do not let the node restart now. {}",
                    blocker.remedy.unwrap_or_default()
                )
                .into(),
            );
        }
        (Verdict::Yes, _, Some(command)) => command.disruption = None,
        _ => {
            *finding.remedy.get_or_insert_default().to_mut() += " The input does not show whether the node can be drained, so the command asks the cluster first.";
        }
    }
}
