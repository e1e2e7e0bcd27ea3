//! Plans as one POSIX shell script that stops at the first error.

use crate::plan::shell::call;
use crate::plan::{Check, Plan, PlanResult, Script, Step};
use crate::text::printable;

const HEADER: &str = "\
#!/bin/sh
# shellcheck disable=SC2016 # A $ in a value is meant as text.
# Made by `nodegroup-status plan` from a snapshot. Read it, run it once and soon, then plan again.
set -eu
";

const PRELUDE: &str = include_str!("prelude.sh");

/// A batch may hold thousands of machines, and each job is a process with a session of its own.
const MAX_JOBS: usize = 20;

pub fn script(result: &PlanResult) -> String {
    let mut script = String::from(HEADER);
    if !result.refusals.is_empty() {
        for refusal in &result.refusals {
            script += &comment(&format!("Refused: {refusal}"));
        }
        return script + "exit 1\n";
    }
    for plan in &result.plans {
        script += &summary(plan);
    }
    let plans: Vec<&Plan> = result
        .plans
        .iter()
        .filter(|plan| !plan.steps.is_empty())
        .collect();
    if plans.is_empty() {
        return script + "\necho 'NOTHING TO DO: the plan has no steps' >&2\n";
    }

    let mut helpers = vec![PRELUDE];
    for helper in plans.iter().flat_map(|plan| plan.helpers) {
        if !helpers.contains(helper) {
            helpers.push(helper);
        }
    }
    script += "\n# --- Functions. The steps start at the next line like this one.\n";
    for helper in helpers {
        // The first line is for shellcheck, which reads each file by itself.
        script += "\n";
        script += helper
            .split_once('\n')
            .map_or(helper, |(_, functions)| functions);
    }

    script += "\n# --- Before the first change.\n";
    for check in plans.iter().flat_map(|plan| &plan.checks) {
        script += &of_check(check);
    }
    for plan in plans {
        script += &steps(plan);
    }
    script + "\nfinish\n"
}

fn summary(plan: &Plan) -> String {
    let (from, to) = (plan.size.from, plan.size.to);
    let mut text = String::from("\n");
    text += &comment(&format!(
        "Group {} ({}): size {from} -> {to}",
        plan.group, plan.source
    ));
    for removal in &plan.removes {
        text += &comment(&format!("REMOVES {removal}"));
    }
    for warning in &plan.warnings {
        text += &comment(&format!("Warning: {warning}"));
    }
    if plan.steps.is_empty() {
        text += &comment("Nothing to do.");
    }
    text
}

fn steps(plan: &Plan) -> String {
    let mut text = format!("\n{}", comment(&format!("--- Group {}.", plan.group)));
    for variable in &plan.variables {
        text += &format!("{variable}\n");
    }
    for batch in plan.steps.chunk_by(|one, next| one.batch == next.batch) {
        let jobs: Vec<&[Step]> = batch
            .chunk_by(|one, next| one.creates == next.creates)
            .collect();
        for jobs in jobs.chunks(MAX_JOBS) {
            text += &side_by_side(jobs);
        }
    }
    text
}

/// Each job is the steps that create one machine, or else steps that create none.
fn side_by_side(jobs: &[&[Step]]) -> String {
    let mut text = String::new();
    let mut has_started_any = false;
    for job in jobs {
        let body: Vec<String> = job.iter().map(of_step).collect();
        let body = body.join("\n");
        let Some(machine) = job.first().and_then(|step| step.creates.as_ref()) else {
            text += &format!("\n{body}");
            continue;
        };
        text += &format!("\n(\n{}    end_job\n) &\n", indented(&body));
        text += &format!("{}\n", call("started_job", [machine]));
        has_started_any = true;
    }
    if has_started_any {
        text += "\nawait_jobs\n";
    }
    text
}

fn of_step(step: &Step) -> String {
    let mut text: String = step.checks.iter().map(of_check).collect();
    text += &comment(&format!("{}.", step.description));
    let Script::Commands(commands) = &step.script else {
        return format!(
            "{text}{}\n",
            call("left_to_do", [printable(&step.description)])
        );
    };
    let commands = commands.join("\n") + "\n";
    match step.only_if {
        Some(guard) => format!("{text}if {}; then\n{}fi\n", guard.test, indented(&commands)),
        None => text + &commands,
    }
}

fn of_check(check: &Check) -> String {
    format!(
        "{}{}\n",
        comment(&format!("Check: {}.", check.description)),
        check.command
    )
}

/// No quoted value holds a line end, so this changes none of them.
fn indented(lines: &str) -> String {
    textwrap::indent(lines, "    ")
}

/// Escaping keeps a line end in a name from ending the comment.
fn comment(text: &str) -> String {
    format!("# {}\n", printable(text))
}
