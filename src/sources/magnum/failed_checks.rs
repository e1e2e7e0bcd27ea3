//! The Heat resources that are CHECK_FAILED. Heat replaces each of them on the stack's next update, and every
//! resize is an update. The default worker group shares its stack with the masters.

use super::documents::{CHECK_FAILED, Documents, MINIONS, NodeGroup, Resource};
use super::stacks::MinionsStack;
use crate::model::{Command, Effect, Finding, Program, Rank, Rule, Severity, Snapshot, Waiting};
use crate::text::counted;

pub static STACK_CHECK_FAILED: Rule = Rule {
    code: "StackCheckFailed",
    rank: Rank::Inconsistency,
    meaning: "A Heat resource is marked `CHECK_FAILED`. The next resize or update replaces it without a drain, \
        even if it is a master.",
    severities: &[(Severity::Warning, "The finding always has this severity.")],
    remedy: "Reset each resource that should stay, before you or the autoscaler resize the group.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub struct FailedCheck {
    resource: String,
    /// The stack's name or id. It is empty if the input shows neither.
    stack: String,
}

impl FailedCheck {
    pub fn describe(&self) -> String {
        if self.stack.is_empty() {
            return format!("resource {}", self.resource);
        }
        format!("resource {} of stack {}", self.resource, self.stack)
    }

    pub fn reset_command(&self) -> Command {
        let stack = if self.stack.is_empty() {
            "STACK"
        } else {
            &self.stack
        };
        let arguments = [
            "stack",
            "resource",
            "mark",
            "unhealthy",
            "--reset",
            stack,
            &self.resource,
        ];
        Command::new(Program::Openstack, Effect::Changes, &arguments)
    }
}

pub fn all_rows(snapshot: &Snapshot) -> Vec<&Resource> {
    snapshot
        .all::<Resource>()
        .filter(|row| row.status == CHECK_FAILED)
        .collect()
}

/// Returns the rows that are in the group's stack, at any depth. A row whose stack is unknown counts too, to be safe.
pub fn of_group(
    rows: &[&Resource],
    documents: &Documents,
    spec: &NodeGroup,
    stack: &MinionsStack,
) -> Vec<FailedCheck> {
    let own_name = stack_name(documents, spec, stack);
    let mut failed_checks = Vec::new();
    for row in rows {
        // A nested stack's name begins with its parent's.
        let is_own =
            row.stack_name == own_name || row.stack_name.starts_with(&format!("{own_name}-"));
        if !is_own && !own_name.is_empty() && !row.stack_name.is_empty() {
            continue;
        }
        let mut minions = stack.minions.iter().flat_map(|minions| minions.values());
        let is_minion = minions.any(|minion| minion.key() == row.key());
        let names = [
            row.stack_name.as_str(),
            &row.stack_id,
            if is_minion { stack.id } else { "" },
        ];
        failed_checks.push(FailedCheck {
            resource: row.name.clone(),
            stack: names
                .into_iter()
                .find(|name| !name.is_empty())
                .unwrap_or_default()
                .into(),
        });
    }
    failed_checks
}

/// Returns the name of the group's stack, or an empty string if the input does not show it.
fn stack_name<'a>(
    documents: &Documents<'a>,
    spec: &NodeGroup,
    stack: &MinionsStack<'a>,
) -> &'a str {
    let of_document = documents
        .stacks
        .get(spec.stack_id.as_str())
        .map(|stack| stack.name.as_str());
    let of_root = stack.root.map(|root| root.stack_name.as_str());
    let of_minions = stack
        .document
        .and_then(|minions| minions.name.split_once(&format!("-{MINIONS}-")));
    let names = [of_document, of_root, of_minions.map(|(parent, _)| parent)];
    names
        .into_iter()
        .flatten()
        .find(|name| !name.is_empty())
        .unwrap_or_default()
}

pub fn finding(failed_checks: &[FailedCheck]) -> Option<Finding> {
    let first = failed_checks.first()?;
    let message = format!(
        "Heat has {} marked {CHECK_FAILED}. The next resize or update replaces each of them, without a drain",
        counted(failed_checks.len(), "resource")
    );
    let finding = STACK_CHECK_FAILED
        .warning(message)
        .details(failed_checks.iter().map(FailedCheck::describe));
    Some(finding.command(first.reset_command()))
}
