//! Decides which ManagedNodes get a node, and writes the outcome to the status of each.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::json;

use super::{Draft, HELPERS, Patched, patch};
use crate::model::{Node, Snapshot};
use crate::plan::cluster::Witnesses;
use crate::plan::shell::call;
use crate::plan::{Check, CheckKind, Plan, Planned, Step};
use crate::sources::vsphere::files::{Config, MachineSize, State};
use crate::sources::vsphere::group::NAME;
use crate::sources::vsphere::managed::{ManagedNode, Phase};
use crate::sources::vsphere::marks;

/// The autoscaler's flag defaults.
const DEFAULT_MAX_CPUS: i64 = 24;
const DEFAULT_MAX_MEMORY_MB: i64 = 24_576;

#[derive(Clone, Copy, Default)]
struct Capacity {
    nodes: i64,
    cpus: i64,
    memory_mb: i64,
}

impl Capacity {
    fn with_node(self, cpus: u32, memory_mb: u32) -> Self {
        Self {
            nodes: self.nodes + 1,
            cpus: self.cpus + i64::from(cpus),
            memory_mb: self.memory_mb + i64::from(memory_mb),
        }
    }
}

/// The cluster's resource limits and its current usage. The usage includes the nodes that this run has admitted so far.
pub struct Admission {
    used: Capacity,
    allowed: Capacity,
    node_without_capacity: Option<String>,
}

impl Admission {
    pub fn new(snapshot: &Snapshot) -> Self {
        let mut used = Capacity::default();
        let mut node_without_capacity = None;
        for node in snapshot.all::<Node>() {
            match (node.cpus, node.memory_mb) {
                (Some(cpus), Some(memory_mb)) => used = used.with_node(cpus, memory_mb),
                _ => _ = node_without_capacity.get_or_insert_with(|| node.name.clone()),
            }
        }
        let saved = |key: &str| snapshot.only::<State>()?.limits.max.get(key).copied();
        let max_node = snapshot.only::<Config>().and_then(|config| config.max_node);
        let allowed = Capacity {
            nodes: saved("nodes")
                .or(max_node.map(i64::from))
                .unwrap_or(i64::MAX),
            cpus: saved("cpu").unwrap_or(DEFAULT_MAX_CPUS),
            // The state file keeps memory in bytes.
            memory_mb: saved("memory").map_or(DEFAULT_MAX_MEMORY_MB, |bytes| bytes >> 20),
        };
        Self {
            used,
            allowed,
            node_without_capacity,
        }
    }

    /// Adds the machine to the usage. If that would exceed a limit, this returns a message about the limit instead.
    fn admit(&mut self, size: MachineSize) -> Planned<Option<String>> {
        if let Some(node) = &self.node_without_capacity {
            return Err(format!(
                "the input does not show the capacity of Node {node}, which is needed to check \
                 a ManagedNode against the cluster's limits"
            ));
        }
        let after = self.used.with_node(size.vcpus, size.memsize);
        for (total, allowed, unit) in [
            (after.nodes, self.allowed.nodes, "nodes"),
            (after.cpus, self.allowed.cpus, "CPUs"),
            (after.memory_mb, self.allowed.memory_mb, "MB of memory"),
        ] {
            if total > allowed {
                return Ok(Some(format!(
                    "the cluster would have {total} {unit}, above the limit of {allowed}"
                )));
            }
        }
        self.used = after;
        Ok(None)
    }
}

impl Draft<'_, '_> {
    pub(super) fn settle_requests(&mut self) -> Planned<()> {
        let mut nodes: HashMap<&str, &str> = HashMap::new();
        for member in self.vsphere.members.current.iter().rev() {
            if let Some(request) = member.request {
                nodes.insert(&request.name, &member.node.name);
            }
        }
        let mut requests = self.vsphere.requests.clone();
        requests.sort_by_key(|request| request.created);
        let has_config_limits = self
            .config
            .is_some_and(|config| !config.managednodes_limits.is_empty());
        if has_config_limits && requests.iter().any(|request| request.awaits_admission()) {
            self.plan.warnings.push(
                "the config's managednodes-limits are ignored, because the autoscaler \
                 overwrites them with its flags; if you set flags such as \
                 --min-managednode-cpus on the autoscaler, pass them to `plan` too"
                    .into(),
            );
        }
        for request in requests {
            match nodes.get(request.name.as_str()) {
                // An earlier run stopped after the node joined, but before it updated the ManagedNode's status.
                Some(node) if request.awaits_admission() => {
                    self.plan.steps.push(report(
                        request,
                        Phase::Created,
                        "the node has joined",
                        Some(node),
                    )?);
                }
                None if request.awaits_admission() => self.admit(request)?,
                None if request.phase() == Some(Phase::Created) => self.report_if_gone(request)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn admit(&mut self, request: &ManagedNode) -> Planned<()> {
        let obstacle = if self.plan.size.to < self.max {
            self.run
                .admission
                .admit(request.size(&self.run.size_limits))?
        } else {
            Some(format!("the group is at its max of {}", self.max))
        };
        match obstacle {
            Some(obstacle) => {
                turn_away(&mut self.plan, request, Phase::NiceLimitReached, &obstacle)
            }
            None => self.create(Some(request)),
        }
    }

    fn report_if_gone(&mut self, request: &ManagedNode) -> Planned<()> {
        let node = &request.status.nodename;
        if marks::has_node(self.snapshot, node) {
            return Ok(());
        }
        let command = format!(
            "list_nodes\n{}",
            call("expect_no_node", [&request.name, node])
        );
        let check = Check::new(
            CheckKind::NoNode,
            format!("ManagedNode {} still has no Node", request.name),
            command,
        );
        self.plan
            .steps
            .push(report(request, Phase::Deleted, "its Node is gone", None)?.after(vec![check]));
        Ok(())
    }
}

fn turn_away(plan: &mut Plan, request: &ManagedNode, phase: Phase, reason: &str) -> Planned<()> {
    plan.warnings.push(format!(
        "ManagedNode {} is not admitted: {reason}",
        request.name
    ));
    if request.phase() != Some(phase) {
        plan.steps.push(report(request, phase, reason, None)?);
    }
    Ok(())
}

pub fn report(
    request: &ManagedNode,
    phase: Phase,
    message: &str,
    node: Option<&str>,
) -> Planned<Step> {
    let mut status = json!({"code": phase as u32, "reason": phase.reason(), "message": message});
    if let Some(node) = node {
        status["nodename"] = json!(node);
    }
    let description = format!(
        "Record in the status of ManagedNode {} that {message}",
        request.name
    );
    patch(
        description,
        Patched::ManagedNodeStatus,
        &request.name,
        json!({"status": status}),
    )
}

/// Returns a plan for each group that a ManagedNode names but that is not in `groups`.
pub fn requests_without_group(snapshot: &Snapshot, groups: &HashSet<&str>) -> Vec<Plan> {
    let mut plans = BTreeMap::new();
    for request in snapshot.all::<ManagedNode>() {
        let name = request.spec.nodegroup.as_str();
        if !request.awaits_admission() || groups.contains(name) {
            continue;
        }
        let plan = plans
            .entry(name)
            .or_insert_with(|| Plan::new(name, NAME, 0, HELPERS));
        let reason = format!("group {name} is not found");
        // Without the state file, a group that has no Nodes yet looks the same as a group that does not exist.
        if snapshot.only::<State>().is_none() {
            plan.warnings.push(format!(
                "ManagedNode {} is not admitted: {reason}; add the autoscaler's state file to \
                 the input",
                request.name
            ));
        } else if let Err(problem) = turn_away(plan, request, Phase::GroupNotFound, &reason) {
            plan.warnings.push(problem);
        }
    }
    let witnesses = Witnesses::new(snapshot.all::<Node>());
    for plan in plans.values_mut() {
        if witnesses.have_uids() && !plan.steps.is_empty() {
            plan.checks.push(witnesses.check(None));
        }
    }
    plans.into_values().collect()
}
