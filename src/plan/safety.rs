//! What a plan may destroy. Every source's plan passes through `check`, and docs/plan.md has the rules in prose.

use std::collections::{HashMap, HashSet};

use super::Task;
use super::{CheckKind, Plan, Planned, Reason, Removal};
use crate::model::{Group, Instance, Kind, Snapshot, State};
use crate::text::some_names;

/// What the input shows about a group's machines.
#[derive(Clone, Copy)]
pub struct Evidence {
    /// The fewest working machines that a shrink or a trim may leave.
    pub minimum: usize,
    /// Whether the group's machines have Nodes, and the input lists them.
    pub knows_nodes: bool,
    /// Whether Nodes or their owners came through a hook's filter, which may have dropped what protects them.
    pub is_filtered: bool,
}

impl Evidence {
    /// Whether the machine counts towards the minimum.
    fn is_working(self, instance: &Instance) -> bool {
        is_sound(instance) && (!self.knows_nodes || has_ready_node(instance))
    }
}

fn is_sound(instance: &Instance) -> bool {
    instance.state == State::Running && instance.error.is_none()
}

fn has_ready_node(instance: &Instance) -> bool {
    instance.node.is_some_and(|node| node.ready)
}

/// A Ready Node outweighs what the provider says, and a Node that the input lacks may be Ready.
fn may_be_working(instance: &Instance) -> bool {
    match instance.node {
        Some(node) => node.ready && instance.state != State::Deleting,
        None => is_sound(instance),
    }
}

/// Counts a group's working machines down as a plan removes them.
pub struct WorkingMachines {
    evidence: Evidence,
    left: usize,
}

impl Evidence {
    pub fn of_task(task: &Task, snapshot: &Snapshot, nodes: &'static Kind) -> Self {
        Self {
            minimum: task.min.max(0) as usize,
            knows_nodes: snapshot.coverage.is_listed(nodes),
            is_filtered: snapshot.has_filtered_objects,
        }
    }
}

impl WorkingMachines {
    pub fn of(group: &Group, evidence: Evidence) -> Self {
        let left = group
            .instances
            .iter()
            .filter(|instance| evidence.is_working(instance))
            .count();
        Self { evidence, left }
    }

    /// Whether the minimum is as well kept without this machine.
    pub fn can_spare(&self, instance: &Instance) -> bool {
        if self.evidence.is_working(instance) {
            return self.left > self.evidence.minimum;
        }
        !may_be_working(instance) || self.left >= self.evidence.minimum
    }

    pub fn remove(&mut self, instance: &Instance) {
        if self.evidence.is_working(instance) {
            self.left = self.left.saturating_sub(1);
        }
    }
}

/// Gives the plan back, with any warning that it deserves, or the reason to refuse it.
pub fn check(mut plan: Plan, group: &Group, evidence: Evidence) -> Planned {
    if evidence.is_filtered && !plan.removes.is_empty() {
        return Err("no removal is planned from a hook's `filterResult` entries, which may lack what protects \
            a machine; use `nodegroup-status collect`"
            .into());
    }
    no_unnamed_control_plane(&plan)?;
    no_node_is_taken_for_absent(&plan)?;
    let warning = minimum_is_kept(&plan, group, evidence)?;
    plan.warnings.extend(warning);
    script_asks_again(&plan, evidence)?;
    Ok(plan)
}

fn no_unnamed_control_plane(plan: &Plan) -> Planned<()> {
    let unnamed = plan
        .removes
        .iter()
        .filter(|removal| removal.is_control_plane && removal.reason != Reason::Named);
    let names: Vec<&str> = unnamed.map(|removal| removal.name.as_str()).collect();
    if names.is_empty() {
        return Ok(());
    }
    Err(format!(
        "it would remove a control plane ({}); only --delete does that",
        some_names(names)
    ))
}

fn no_node_is_taken_for_absent(plan: &Plan) -> Planned<()> {
    let mut running = Vec::new();
    for removal in &plan.removes {
        if matches!(
            removal.reason,
            Reason::NodeGone | Reason::NotRunning | Reason::Pending
        ) {
            running.extend(removal.node.as_deref());
        }
    }
    if running.is_empty() {
        return Ok(());
    }
    Err(format!(
        "it would remove machines that have a Node ({}), and so are running whatever their provider says; \
         name them with --delete",
        some_names(running)
    ))
}

/// A shrink or a trim must keep the minimum. Any other removal that does not gets a warning.
fn minimum_is_kept(plan: &Plan, group: &Group, evidence: Evidence) -> Planned<Option<String>> {
    let instances: HashMap<(&str, &str), &Instance> = group
        .instances
        .iter()
        .map(|instance| ((&*instance.id, &*instance.name), instance))
        .collect();
    let minimum = evidence.minimum;
    let mut working = WorkingMachines::of(group, evidence);
    let mut warning = None;
    for removal in plan.removes.iter().filter(|removal| !removal.is_deferred) {
        let Some(instance) = instances.get(&(removal.id.as_str(), removal.name.as_str())) else {
            continue;
        };
        if !working.can_spare(instance) {
            let shortfall = format!(
                "without {}, fewer machines work than the group's minimum of {minimum}",
                removal.name
            );
            match removal.reason {
                Reason::Shrink | Reason::AboveMaximum => return Err(shortfall),
                Reason::Named | Reason::OwnerDeleted => warning = warning.or(Some(shortfall)),
                _ => {}
            }
        }
        working.remove(instance);
    }
    Ok(warning)
}

/// What must be asked again before this machine goes.
fn required_checks(removal: &Removal, evidence: Evidence) -> Vec<CheckKind> {
    if removal.is_deferred {
        return Vec::new();
    }
    match removal.reason {
        Reason::Pending => Vec::new(),
        Reason::Named | Reason::GroupDeleted | Reason::Replaced => vec![CheckKind::SameMachine],
        Reason::NodeGone => vec![CheckKind::NoNode],
        Reason::NotRunning => vec![CheckKind::SameMachine, CheckKind::NoNode],
        Reason::OwnerDeleted => vec![CheckKind::SameMachine, CheckKind::OwnerGone],
        Reason::Shrink | Reason::AboveMaximum if evidence.minimum == 0 => {
            vec![CheckKind::SameMachine]
        }
        Reason::Shrink | Reason::AboveMaximum => {
            vec![CheckKind::SameMachine, CheckKind::WorkingMinimum]
        }
    }
}

fn script_asks_again(plan: &Plan, evidence: Evidence) -> Planned<()> {
    let mut asked = HashSet::new();
    for check in plan.steps.iter().flat_map(|step| &step.checks) {
        asked.insert((check.machine.as_deref(), check.kind));
    }
    for removal in &plan.removes {
        let required = required_checks(removal, evidence);
        if !required
            .into_iter()
            .all(|kind| asked.contains(&(Some(removal.name.as_str()), kind)))
        {
            return Err(format!(
                "the input shows too little for a script to confirm that {} should still go",
                removal.name
            ));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::fixtures;
    use crate::plan::{Check, Script, Step};

    const EVERY_CHECK: &[CheckKind] = &[
        CheckKind::SameMachine,
        CheckKind::NoNode,
        CheckKind::OwnerGone,
        CheckKind::WorkingMinimum,
    ];

    /// Removes the first of `machines` from a group whose minimum is 1.
    fn verdict(
        machines: &[&str],
        reason: Reason,
        checks: &[CheckKind],
    ) -> Result<Vec<String>, String> {
        let nodes = fixtures::nodes(machines);
        let mut group = fixtures::group(&nodes);
        for (instance, words) in group.instances.iter_mut().zip(machines) {
            match *words {
                "stopped" => instance.state = State::Stopped,
                "no node" => instance.node = None,
                _ => {}
            }
        }
        let mut plan = Plan::new("pool", "test", 0, &[]);
        plan.removes.push(Removal::of(&group.instances[0], reason));
        let checks = checks
            .iter()
            .map(|&kind| Check::new(kind, "", String::new()).about("m0"));
        plan.steps
            .push(Step::action("", json!({}), Script::LeftToDo).after(checks.collect()));
        let evidence = Evidence {
            minimum: 1,
            knows_nodes: true,
            is_filtered: false,
        };
        check(plan, &group, evidence).map(|plan| plan.warnings)
    }

    #[test]
    fn what_may_go() {
        for (machines, reason, refusal) in [
            (&["ready", "ready"], Reason::Shrink, None),
            (&["down", "down"], Reason::Shrink, None),
            (&["no node", "ready"], Reason::NodeGone, None),
            (&["control-plane", "ready"], Reason::Named, None),
            (&["ready", "down"], Reason::Shrink, Some("minimum of 1")),
            (
                &["ready", "stopped"],
                Reason::AboveMaximum,
                Some("minimum of 1"),
            ),
            (
                &["ready", "no node"],
                Reason::AboveMaximum,
                Some("minimum of 1"),
            ),
            (
                &["no node", "down"],
                Reason::AboveMaximum,
                Some("minimum of 1"),
            ),
            (&["down", "ready"], Reason::NotRunning, Some("have a Node")),
            (
                &["control-plane", "ready"],
                Reason::OwnerDeleted,
                Some("control plane"),
            ),
            (
                &["control-plane", "ready"],
                Reason::GroupDeleted,
                Some("control plane"),
            ),
        ] {
            match (verdict(machines, reason, EVERY_CHECK), refusal) {
                (Ok(warnings), None) => assert!(warnings.is_empty()),
                (Err(found), Some(expected)) => assert!(found.contains(expected), "{found}"),
                (found, _) => panic!("{machines:?}, {reason:?}: {found:?}"),
            }
        }
    }

    #[test]
    fn naming_the_last_working_machine_is_allowed_with_a_warning() {
        let warnings = verdict(&["ready", "down"], Reason::Named, EVERY_CHECK).unwrap();
        assert_eq!(
            warnings,
            ["without m0, fewer machines work than the group's minimum of 1"]
        );
    }

    #[test]
    fn a_removal_that_the_script_would_not_confirm_is_refused() {
        for reason in [
            Reason::NodeGone,
            Reason::NotRunning,
            Reason::OwnerDeleted,
            Reason::Shrink,
        ] {
            let refusal =
                verdict(&["no node", "ready"], reason, &[CheckKind::SameMachine]).unwrap_err();
            assert!(refusal.contains("too little"), "{reason:?}: {refusal}");
        }
    }
}
