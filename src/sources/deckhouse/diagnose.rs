//! The findings that only Deckhouse has.

use super::machine::{Api, MachineDeployment, NAMESPACE};
use super::node_group::{NodeGroup, NodeType};
use super::{agent, capi, mcm, rollout};
use crate::model::{
    Command, Finding, Group, MachineState, Member, Rank, Rule, Severity, Snapshot, StatusField,
    Waiting,
};
use crate::rules;
use crate::rules::ORPHAN_TIMEOUT;
use crate::status::Report;
use crate::text::{agreeing, counted};
use crate::time::Time;

pub static ZONE_NOT_LISTED: Rule = Rule {
    code: "ZoneNotListed",
    rank: Rank::Inconsistency,
    meaning: "A MachineDeployment is in a zone that its NodeGroup no longer lists. Its replicas still count as \
        desired.",
    severities: &[(Severity::Warning, "The finding always has this severity.")],
    remedy: "If its machines should stay, list the zone again. Deleting the MachineDeployment deletes all its \
        machines at once.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub static ZONE_COUNT: Rule = Rule {
    code: "ZoneCount",
    rank: Rank::Note,
    meaning: "A NodeGroup's minimum and maximum are per zone. This finding says how many zones they were \
        multiplied by.",
    severities: &[
        (
            Severity::Warning,
            "The group has no zone, so it gets no machines.",
        ),
        (
            Severity::Info,
            "The group has at least one zone, or wants no machines.",
        ),
    ],
    remedy: "Check Deckhouse's cloud provider module, or set `spec.cloudInstances.zones` in the NodeGroup.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub fn findings(snapshot: &Snapshot, report: &Report, now: Time) -> Vec<Finding> {
    let group = &report.group;
    let (Some(spec), true) = (
        snapshot.get::<NodeGroup>(&group.name),
        group.knows(StatusField::Nodes),
    ) else {
        return Vec::new();
    };
    let mut findings = rollout::findings(snapshot, report, spec, now);
    findings.extend(agent::failing_steps(snapshot, group, now));
    findings.extend(agent::silent(snapshot, group, now));
    if spec.node_type == NodeType::CloudEphemeral {
        findings.extend(nodes_without_machine(snapshot, group, now));
    }
    findings
}

fn nodes_without_machine(snapshot: &Snapshot, group: &Group, now: Time) -> Option<Finding> {
    // A running Machine that we could not match to a Node may be the Machine of any of them.
    let has_unmatched_machine = group
        .machines()
        .any(|machine| machine.node.is_none() && machine.state == MachineState::Running);
    let has_all_machines = group.machine_count() > 0
        || [&mcm::MACHINE, &capi::MACHINE]
            .iter()
            .all(|kind| snapshot.coverage.is_complete_list_of(kind));
    if !group.knows(StatusField::Instances) || !has_all_machines || has_unmatched_machine {
        return None;
    }
    let mut details = Vec::new();
    for node in group
        .members
        .iter()
        .filter(|member| member.machine.is_none() && !member.is_leaving())
        .filter_map(Member::local_node)
    {
        // When a Machine is deleted, its Node turns NotReady and lingers for a moment, so the wait starts from that change.
        if node
            .created
            .max(node.ready_changed)
            .is_some_and(|since| now - since > ORPHAN_TIMEOUT)
        {
            details.push(node.name.clone());
        }
    }
    let message = format!(
        "{} {} no Machine, so no controller will update, replace or remove {}",
        counted(details.len(), "Node"),
        agreeing(details.len(), "has", "have"),
        agreeing(details.len(), "it", "them")
    );
    let remedy = "Find the VM of each Node in the cloud. The Nodes may be running pods, so drain them one at a time before you delete any.";
    rules::ORPHAN_NODE
        .warning(message)
        .details(details)
        .remedy(remedy)
        .if_any()
}

/// `zones` is the group's list of zones. It is empty if the list is unknown.
pub fn of_deployment(deployment: &MachineDeployment, zones: &[String]) -> Vec<Finding> {
    let name = &deployment.name;
    let api = if deployment.api == Api::Mcm {
        "machine.sapcloud.io"
    } else {
        "cluster.x-k8s.io"
    };
    let describe = || Command::describe(&format!("machinedeployments.{api}"), NAMESPACE, name);
    let mut findings = Vec::new();
    if let Some(reason) = &deployment.freeze_reason {
        findings.push(rules::frozen(name, reason).command(describe()));
    }
    if deployment.is_paused {
        let finding = rules::PAUSED.warning(format!(
            "MachineDeployment {name} is paused, so its outdated machines are not replaced"
        ));
        findings.push(
            finding
                .remedy("Deckhouse never pauses a MachineDeployment itself. Find out who paused it before you resume it.")
                .command(describe()),
        );
    }
    if let Some(zone) = deployment
        .zone
        .as_ref()
        .filter(|zone| !zones.is_empty() && !zones.contains(zone))
    {
        let message = format!(
            "MachineDeployment {name} is in zone {zone}, which the NodeGroup no longer lists"
        );
        findings.push(ZONE_NOT_LISTED.warning(message).command(describe()));
    }
    findings
}

/// `origin` says where the list of zones comes from.
pub fn zone_count(zones: usize, origin: &str, spec: &NodeGroup) -> Finding {
    let message = format!(
        "The group's min and max are calculated for {}, {origin}",
        counted(zones, "zone")
    );
    if zones == 0 && spec.max_per_zone.max(spec.min_per_zone) > 0 {
        return ZONE_COUNT.warning(message);
    }
    ZONE_COUNT.info(message)
}
