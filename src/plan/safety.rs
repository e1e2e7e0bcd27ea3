//! The rules for what a plan may destroy. Every source's plan passes through `check`. docs/plan.md explains the rules.

use std::collections::{HashMap, HashSet};

use super::working::{FitnessRules, WorkingMachines};
use super::{CheckKind, Plan, Planned, Reason, Removal, Step, Task};
use crate::model::{Group, MachineRow, Node};
use crate::text::some_names;

/// Returns the plan, with a warning added if it needs one, or the reason to refuse it.
pub fn check(mut plan: Plan, group: &Group, task: &Task, fitness_rules: FitnessRules) -> Planned {
    if fitness_rules.is_filtered && !plan.removes.is_empty() {
        return Err(
            "cannot plan a removal from a hook's `filterResult` entries, because the filter \
             may have dropped fields that protect a machine; use the output of \
             `nodegroup-status collect`"
                .into(),
        );
    }
    nothing_goes_unasked(&plan, task)?;
    no_unnamed_control_plane(&plan)?;
    no_node_is_taken_for_absent(&plan)?;
    let warning = minimum_is_kept(&plan, group, fitness_rules)?;
    plan.warnings.extend(warning);
    script_asks_again(&plan, fitness_rules)?;
    Ok(plan)
}

fn nothing_goes_unasked(plan: &Plan, task: &Task) -> Planned<()> {
    for removal in &plan.removes {
        if !task.asks_for(removal.reason, plan.size.from) {
            return Err(format!(
                "the plan would remove {}, but the command does not ask for that",
                removal.name
            ));
        }
    }
    Ok(())
}

/// Checks all the plans of a run together, because their groups share one etcd. `nodes` is every Node of the cluster.
pub fn etcd_keeps_its_quorum<'a>(
    plans: &[Plan],
    nodes: impl Iterator<Item = &'a Node>,
) -> Planned<()> {
    let removals = plans.iter().flat_map(|plan| &plan.removes);
    let control_planes: Vec<&Removal> = removals
        .filter(|removal| removal.is_control_plane)
        .collect();
    let removal = match control_planes[..] {
        [] => return Ok(()),
        [removal] => removal,
        _ => {
            return Err(format!(
                "the plan would remove {} control plane nodes ({}); remove only one, then \
                 remove its etcd member, and plan again",
                control_planes.len(),
                some_names(control_planes.iter().map(|removal| removal.name.as_str()))
            ));
        }
    };
    let others: Vec<&Node> = nodes
        .filter(|node| node.is_control_plane() && removal.node.as_ref() != Some(&node.name))
        .collect();
    let ready = others
        .iter()
        .filter(|node| node.ready && !node.is_leaving())
        .count();
    // etcd still counts a member whose machine has been deleted.
    let members = others.len() + 1;
    if ready * 2 <= members {
        return Err(format!(
            "without {}, only {ready} of {members} control plane nodes would be Ready, and \
             etcd needs a majority",
            removal.name
        ));
    }
    Ok(())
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
        "the plan would remove control plane nodes ({}); to remove one, name it with --delete",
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
        "the plan would remove machines that have a Node ({}), so they are running, whatever \
         their provider reports; to remove them, name them with --delete",
        some_names(running)
    ))
}

/// Refuses a shrink, or a trim to the maximum, that leaves fewer working machines than the minimum. If `--delete` or a
/// deleted owner causes the shortfall, this returns a warning instead.
fn minimum_is_kept(
    plan: &Plan,
    group: &Group,
    fitness_rules: FitnessRules,
) -> Planned<Option<String>> {
    let machines: HashMap<(&str, &str), MachineRow> = group
        .machines()
        .map(|machine| ((&*machine.machine.id, &*machine.machine.name), machine))
        .collect();
    let minimum = fitness_rules.minimum;
    let mut working = WorkingMachines::of(group, fitness_rules);
    let mut warning = None;
    for removal in plan.removes.iter().filter(|removal| !removal.is_deferred) {
        let Some(&machine) = machines.get(&(removal.id.as_str(), removal.name.as_str())) else {
            continue;
        };
        if !working.can_spare(machine) {
            let shortfall = format!(
                "without {}, the group would have fewer working machines than its minimum of \
                 {minimum}",
                removal.name
            );
            match removal.reason {
                Reason::Shrink | Reason::AboveMaximum => return Err(shortfall),
                Reason::Named | Reason::OwnerDeleted => warning = warning.or(Some(shortfall)),
                _ => {}
            }
        }
        working.remove(machine);
    }
    Ok(warning)
}

/// Returns the checks that a script must run before it removes this machine.
fn required_checks(removal: &Removal, fitness_rules: FitnessRules) -> Vec<CheckKind> {
    if removal.is_deferred {
        return Vec::new();
    }
    match removal.reason {
        Reason::Pending => Vec::new(),
        Reason::Named | Reason::GroupDeleted => vec![CheckKind::SameMachine],
        Reason::NodeGone => vec![CheckKind::NoNode],
        Reason::NotRunning => vec![CheckKind::SameMachine, CheckKind::NoNode],
        Reason::OwnerDeleted => vec![CheckKind::SameMachine, CheckKind::OwnerGone],
        Reason::Shrink | Reason::AboveMaximum if fitness_rules.minimum == 0 => {
            vec![CheckKind::SameMachine]
        }
        Reason::Shrink | Reason::AboveMaximum => {
            vec![CheckKind::SameMachine, CheckKind::WorkingMinimum]
        }
    }
}

fn script_asks_again(plan: &Plan, fitness_rules: FitnessRules) -> Planned<()> {
    let compares_group = plan
        .checks
        .iter()
        .any(|check| check.kind == CheckKind::SameGroup);
    if !compares_group && plan.steps.iter().any(Step::has_commands) {
        return Err(
            "the input has too little information for a script to confirm that the group is \
             unchanged"
                .into(),
        );
    }
    let mut asked = HashSet::new();
    for check in plan.steps.iter().flat_map(|step| &step.checks) {
        asked.insert((check.machine.as_deref(), check.kind));
    }
    for removal in &plan.removes {
        let required = required_checks(removal, fitness_rules);
        if !required
            .into_iter()
            .all(|kind| asked.contains(&(Some(removal.name.as_str()), kind)))
        {
            return Err(format!(
                "the input has too little information for a script to confirm that {} should \
                 still be removed",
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
    use crate::model::{MachineState, fixtures};
    use crate::plan::{Change, Check, Script};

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
        let change = match reason {
            Reason::Named => Change::Delete(Vec::new()),
            Reason::GroupDeleted => Change::DeleteGroup,
            _ => Change::Size(1),
        };
        verdict_on(&task(&change, true), machines, reason, checks)
    }

    fn task(change: &Change, prune: bool) -> Task<'_> {
        Task {
            change,
            prune,
            stated_max: None,
            targets: Vec::new(),
            min: 1,
            max: 1,
        }
    }

    fn verdict_on(
        task: &Task,
        machines: &[&str],
        reason: Reason,
        checks: &[CheckKind],
    ) -> Result<Vec<String>, String> {
        let nodes = fixtures::nodes(machines);
        let mut group = fixtures::group(&nodes);
        for (member, words) in group.members.iter_mut().zip(machines) {
            match *words {
                "stopped" => member.machine.as_mut().unwrap().state = MachineState::Stopped,
                "no node" => member.node = None,
                _ => {}
            }
        }
        let mut plan = Plan::new("pool", "test", 2, &[]);
        plan.removes
            .push(Removal::of(group.machines().next().unwrap(), reason));
        let checks = checks
            .iter()
            .map(|&kind| Check::new(kind, "", String::new()).about("m0"));
        plan.steps
            .push(Step::action("", json!({}), Script::LeftToDo).after(checks.collect()));
        let fitness_rules = FitnessRules {
            minimum: 1,
            knows_nodes: true,
            is_filtered: false,
        };
        check(plan, &group, task, fitness_rules).map(|plan| plan.warnings)
    }

    #[test]
    fn what_may_go() {
        for (machines, reason, refusal) in [
            (&["ready", "ready"], Reason::Shrink, None),
            (&["down", "down"], Reason::Shrink, None),
            (&["no node", "ready"], Reason::NodeGone, None),
            (&["control-plane", "ready"], Reason::Named, None),
            (&["ready", "down"], Reason::Shrink, Some("minimum of 1")),
            (&["ready", "cordoned"], Reason::Shrink, Some("minimum of 1")),
            (&["ready", "tainted"], Reason::Shrink, Some("minimum of 1")),
            (&["tainted", "down"], Reason::Shrink, None),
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
    fn nothing_goes_unless_the_command_asks_for_it() {
        for change in [Change::Reconcile, Change::By(1), Change::Size(2)] {
            for reason in [
                Reason::Named,
                Reason::GroupDeleted,
                Reason::Shrink,
                Reason::AboveMaximum,
                Reason::OwnerDeleted,
                Reason::NodeGone,
                Reason::NotRunning,
                Reason::Pending,
            ] {
                let refusal = verdict_on(
                    &task(&change, false),
                    &["no node", "ready"],
                    reason,
                    EVERY_CHECK,
                );
                assert!(
                    refusal.unwrap_err().contains("does not ask for"),
                    "{reason:?}"
                );
            }
        }
    }

    #[test]
    fn one_control_plane_may_go_while_a_majority_stays_ready() {
        const UP: &str = "control-plane";
        const DOWN: &str = "control-plane down";
        for (machines, removed, is_allowed) in [
            (&[UP, UP, UP][..], 1, true),
            (&[DOWN, UP, UP], 1, true),
            (&[UP, DOWN, UP], 1, false),
            (&[UP, UP, "ready"], 1, false),
            (&[UP], 1, false),
            (&[UP, UP, UP, UP, UP], 2, false),
        ] {
            let nodes = fixtures::nodes(machines);
            let mut plan = Plan::new("pool", "test", 0, &[]);
            for machine in fixtures::group(&nodes).machines().take(removed) {
                plan.removes.push(Removal::of(machine, Reason::Named));
            }
            let verdict = etcd_keeps_its_quorum(&[plan], nodes.iter());
            assert_eq!(verdict.is_ok(), is_allowed, "{machines:?}");
        }
    }

    #[test]
    fn naming_the_last_working_machine_is_allowed_with_a_warning() {
        let warnings = verdict(&["ready", "down"], Reason::Named, EVERY_CHECK).unwrap();
        assert_eq!(
            warnings,
            ["without m0, the group would have fewer working machines than its minimum of 1"]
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
