//! Prints plans as one POSIX shell script that stops at the first error.

use crate::plan::shell::call;
use crate::plan::{Check, Plan, PlanResult, Script, Step};
use crate::text::printable;

const HEADER: &str = "\
#!/bin/sh
# shellcheck disable=SC2016 # A $ in a value is meant as text.
# Made by `nodegroup-status plan` from a snapshot. Read it first, and run it soon and only once.
set -eu
";

const PRELUDE: &str = include_str!("prelude.sh");

/// The most machines that are created at once. A batch may have thousands of machines, and each job is a process with
/// its own vCenter session.
const MAX_JOBS: usize = 20;

/// Returns a script that prints the reasons and fails. In `plan -o shell | sh`, the caller sees only the shell's exit
/// code, and an empty script would succeed.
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
    script +=
        "\n# --- Functions. The checks and steps start at the next line that has three dashes.\n";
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

    // The braces matter in `| sh`. Without them, a client that reads stdin would consume the rest of the script, and a
    // truncated script would run in part.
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

/// A job is either the steps that create one machine, which run in the background, or steps that create no machine.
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

/// Quoted values never contain a literal newline, so indenting does not change them.
fn indented(lines: &str) -> String {
    textwrap::indent(lines, "    ")
}

/// The text is escaped, so that a newline in a name cannot end the comment.
fn comment(text: &str) -> String {
    format!("# {}\n", printable(text))
}
