//! A plan as a POSIX shell script that stops at the first error.

mod commands;

use crate::plan::{Action, Call, Plan, Step, Verdict, Work};
use crate::text::printable;

const HEADER: &str = "\
#!/bin/sh
# Made by `nodegroup-status plan` from a snapshot. Read it, run it once and soon, then plan again.
set -eu
";

const LEFT_TO_DO: &str = "
# A step that only the upstream tool can do is announced, and not done.
left_to_do() {
    printf 'LEFT TO DO: %s\\n' \"$1\" >&2
}
";

pub fn script(verdict: &Verdict) -> String {
    let mut script = String::from(HEADER);
    if !verdict.refusals.is_empty() {
        verdict.refusals.iter().for_each(|refusal| script += &comment(&format!("Refused: {refusal}")));
        return script + "exit 1\n";
    }
    let body: String = verdict.plans.iter().map(of_plan).collect();
    let does = |is_it: fn(&Step) -> bool| verdict.plans.iter().flat_map(|plan| &plan.steps).any(is_it);
    if does(|it| {
        matches!(
            it.work,
            Work::Action(Action::CreateServer { .. } | Action::CancelPending { .. } | Action::Join { .. })
        )
    }) {
        script += LEFT_TO_DO;
    }
    let helpers = [
        (does(|it| matches!(it.work, Work::Call(Call::Resize { .. }))), include_str!("magnum.sh")),
        (
            does(|it| matches!(it.work, Work::Call(Call::DeleteServer { .. })) && it.only_if.is_none()),
            include_str!("nova.sh"),
        ),
        (
            does(|it| matches!(it.work, Work::Action(Action::CloneVm(_) | Action::FindVm { .. }))),
            include_str!("vsphere.sh"),
        ),
    ];
    for (_, helper) in helpers.into_iter().filter(|(is_needed, _)| *is_needed) {
        script += helper.trim_start_matches("# shellcheck shell=sh");
    }
    script + &body
}

fn of_plan(plan: &Plan) -> String {
    let (from, to) = (plan.size.from, plan.size.to);
    let mut text = String::from("\n")
        + &comment(&format!("Group {} ({}): size {from} -> {to}", plan.group, plan.source.name()));
    plan.removes.iter().for_each(|victim| text += &comment(&format!("REMOVES {victim}")));
    plan.warnings.iter().for_each(|warning| text += &comment(&format!("Warning: {warning}")));
    if plan.steps.is_empty() {
        text += &comment("Nothing to do.");
    }
    let mut steps = plan.steps.iter().peekable();
    while let Some(step) = steps.next() {
        text += &format!("\n{}{}\n", comment(&format!("{}.", step.description)), commands::of(step));
        // Only the steps that create a node have a batch.
        let ends_a_node = steps
            .peek()
            .is_none_or(|next| next.batch.is_none() || matches!(next.work, Work::Action(Action::CloneVm(_))));
        if step.batch.is_some() && ends_a_node {
            text += "finish_vm\n";
        }
    }
    text
}

/// Escaping keeps a line end in a name from ending the comment.
fn comment(text: &str) -> String {
    format!("# {}\n", printable(text))
}
