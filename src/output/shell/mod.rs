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

/// In `plan -o shell | sh`, the shell's exit code is the only one that is seen, and an empty script succeeds.
pub fn failing_script(reasons: &[String]) -> String {
    let mut script = String::from(HEADER);
    for reason in reasons {
        script += &to_stderr(reason);
    }
    script + "exit 1\n"
}

fn to_stderr(line: &str) -> String {
    format!("{} >&2\n", call(r"printf '%s\n'", [printable(line)]))
}

/// `login` is the command that runs `openstack` with the user's cloud-config file.
pub fn script(result: &PlanResult, login: Option<&[String]>) -> String {
    if !result.refusals.is_empty() {
        let refusals = result.refusals.iter();
        return failing_script(&Vec::from_iter(
            refusals.map(|refusal| format!("REFUSED: {refusal}")),
        ));
    }
    let mut script = String::from(HEADER);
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

    if let Some(login) = login {
        script += &format!(
            "\nopenstack() {{\n    {} \"$@\"\n}}\n",
            call("command", login)
        );
    }

    // In `| sh`, a client that reads stdin would take the rest of the script. Nor can half a script run this way.
    script += "\n# --- Before the first change. The braces make the shell read every step before it runs one.\n{\n";
    for plan in &plans {
        script += &variables(plan);
        script.extend(plan.checks.iter().map(of_check));
    }
    for plan in &plans {
        script += &format!("\n{}", comment(&format!("--- Group {}.", plan.group)));
        if plans.len() > 1 {
            script += &variables(plan);
        }
        script += &steps(plan);
    }
    script + "\nfinish\n}\n"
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
        text += &to_stderr(&format!("WARNING: {}: {warning}", plan.group));
    }
    if plan.steps.is_empty() {
        text += &comment("Nothing to do.");
    }
    text
}

fn variables(plan: &Plan) -> String {
    plan.variables
        .iter()
        .map(|variable| format!("{variable}\n"))
        .collect()
}

fn steps(plan: &Plan) -> String {
    let mut text = String::new();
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
        text += &format!("\n(\n{}) &\n", indented(&body));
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
    match &step.only_if {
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
