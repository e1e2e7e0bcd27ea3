//! The findings about one pool that come from Gardener and MCM.

use super::deployment::Deployment;
use super::names::{describe, name_prefix};
use super::objects::Objects;
use crate::model::{Command, Finding, Group, SpecProgress};
use crate::rules::{self, replacement};
use crate::time::{self, Time};

pub fn findings(group: &Group, objects: &Objects, now: Time) -> Vec<Finding> {
    let mut findings = Vec::new();
    for deployment in &objects.deployments {
        let name = &deployment.name;
        if let Some(reason) = &deployment.freeze_reason {
            findings.push(rules::frozen(name, reason).command(describe_deployment(deployment)));
        }
        if deployment.is_paused {
            let message = format!(
                "MachineDeployment {name} is paused, so its outdated machines are not replaced"
            );
            findings.push(
                rules::PAUSED
                    .warning(message)
                    .command(describe_deployment(deployment)),
            );
        }
    }
    findings.extend(rollout(group, objects, now));
    findings.extend(worker_error(group, objects));
    for (machine, _) in &objects.machines {
        if let Some(until) = machine.preserved_until {
            let message = format!(
                "MCM keeps the failed machine {} on purpose, until {}",
                machine.name,
                time::format(until)
            );
            findings.push(rules::MACHINE_FAILURE.info(message));
        }
    }
    if group.spec == SpecProgress::NotObserved {
        findings.push(rules::spec_not_observed());
    }
    findings
}

fn describe_deployment(deployment: &Deployment) -> Command {
    describe("machinedeployment", &deployment.namespace, &deployment.name)
}

fn rollout(group: &Group, objects: &Objects, now: Time) -> Option<Finding> {
    const REMEDY: &str = "Read the conditions of the MachineDeployment, and the log of machine-controller-manager. An in-place update with the strategy Manual waits for somebody to label the Node.";
    let outdated = replacement::outdated_machines(group)?;
    let mut rolling: Vec<&Deployment> = Vec::new();
    for (member, (_, deployment)) in group.members.iter().zip(&objects.machines) {
        rolling.extend(deployment.filter(|_| member.up_to_date == Some(false)));
    }
    if rolling.iter().any(|deployment| deployment.is_paused) {
        return Some(replacement::paused(&outdated));
    }
    let stalled = || {
        let last_progress = rolling
            .iter()
            .filter_map(|deployment| deployment.last_progress)
            .max()?;
        let steps = objects
            .machines
            .iter()
            .filter_map(|(machine, _)| machine.deleting_since);
        let finding = replacement::stalled(group, &outdated, last_progress, steps, REMEDY, now)?;
        Some(
            finding.command(
                rolling
                    .first()
                    .map(|deployment| describe_deployment(deployment)),
            ),
        )
    };
    replacement::waiting_for_new_machine(group, &outdated, now)
        .or_else(stalled)
        .or_else(|| Some(replacement::in_progress(&outdated)))
}

/// A Worker has one error for all its pools. An error about a machine belongs to that machine's pool, which shows it.
fn worker_error(group: &Group, objects: &Objects) -> Option<Finding> {
    let error = objects.worker_error()?;
    let namespace = group.placement.as_ref()?.namespace;
    let is_about_machines = error.description.contains(&format!("{namespace}-"));
    let is_about_own = error
        .description
        .contains(&name_prefix(namespace, &group.name));
    if is_about_machines && (!is_about_own || !group.failures.is_empty()) {
        return None;
    }
    let class = error.class();
    let finding = rules::GROUP_ERROR
        .error(format!(
            "Gardener could not reconcile the shoot's Worker{}",
            class.because()
        ))
        .quoted_details([&error.description])
        .since(error.time())
        .remedy(if class.names_a_cause() {
            class.remedy()
        } else {
            "Fix what the quoted message names. Gardener retries by itself."
        })
        .command(Command::kubectl(&[
            "get",
            "workers.extensions.gardener.cloud",
            "-n",
            namespace,
        ]));
    Some(Finding {
        class: Some(class),
        ..finding
    })
}
