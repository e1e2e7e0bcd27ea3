//! Decides which ManagedNodes get a node, and tells each of them what became of it.

use std::collections::BTreeMap;

use serde_json::json;

use super::Planner;
use crate::group::Source;
use crate::plan::step::plain_name;
use crate::plan::{Call, Plan, Planned, Step};
use crate::snapshot::Snapshot;
use crate::source::Resolved;
use crate::source::vsphere::files::MachineSize;
use crate::source::vsphere::managed::{ManagedNode, Phase};

/// The autoscaler's flag defaults.
const DEFAULT_MAX_CPUS: i64 = 24;
const DEFAULT_MAX_MEMORY_MB: i64 = 24_576;

/// What the whole cluster uses, with what the run's plans have admitted so far, and what it may use.
pub struct Admission {
    /// Nodes, CPUs and MB of memory; or the Node whose capacity the input does not show.
    used: Result<[i64; 3], String>,
    allowed: [i64; 3],
}

impl Admission {
    pub fn new(snapshot: &Snapshot) -> Self {
        let used = snapshot.nodes.values().try_fold([0; 3], |[nodes, cpus, memory], node| {
            let (own_cpus, own_memory) = node.cpus.zip(node.memory_mb).ok_or_else(|| node.name.clone())?;
            Ok([nodes + 1, cpus + i64::from(own_cpus), memory + i64::from(own_memory)])
        });
        let saved = |key: &str| snapshot.vsphere.state.as_ref()?.limits.max.get(key).copied();
        let max_node = snapshot.vsphere.config.as_ref().and_then(|config| config.max_node).map(i64::from);
        // The state file keeps memory in bytes.
        let memory = saved("memory").map_or(DEFAULT_MAX_MEMORY_MB, |bytes| bytes >> 20);
        Self {
            used,
            allowed: [
                saved("nodes").or(max_node).unwrap_or(i64::MAX),
                saved("cpu").unwrap_or(DEFAULT_MAX_CPUS),
                memory,
            ],
        }
    }

    /// Counts the machine in, or else gives the limit that it would pass.
    fn admit(&mut self, size: MachineSize) -> Planned<Option<String>> {
        let used = self.used.as_mut().map_err(|node| {
            format!("the input does not show the capacity of Node {node}, which admission needs")
        })?;
        let after = [used[0] + 1, used[1] + i64::from(size.vcpus), used[2] + i64::from(size.memsize)];
        for ((total, allowed), unit) in
            after.into_iter().zip(self.allowed).zip(["nodes", "CPUs", "MB of memory"])
        {
            if total > allowed {
                return Ok(Some(format!(
                    "the cluster would have {total} {unit}, above the limit of {allowed}"
                )));
            }
        }
        *used = after;
        Ok(None)
    }
}

impl Planner<'_> {
    pub(super) fn settle_requests(&mut self, admission: &mut Admission) -> Planned<()> {
        let mut requests = self.it.requests.clone();
        requests.sort_by_key(|request| request.created);
        for request in requests {
            let member = self
                .it
                .roster
                .members
                .iter()
                .find(|it| it.request.is_some_and(|own| own.name == request.name));
            let is_gone = member.is_none() && !self.snapshot.nodes.contains(&request.status.nodename);
            let step = match member {
                // An earlier run stopped between the node's joining and this report.
                Some(member) if request.awaits_admission() => {
                    report(request, Phase::Created, "the node has joined", Some(&member.node.name))?
                }
                _ if request.awaits_admission() => {
                    self.admit(request, admission)?;
                    continue;
                }
                _ if request.phase() == Some(Phase::Created) && is_gone => {
                    report(request, Phase::Deleted, "its Node is gone", None)?
                }
                _ => continue,
            };
            self.plan.steps.push(step);
        }
        Ok(())
    }

    fn admit(&mut self, request: &ManagedNode, admission: &mut Admission) -> Planned<()> {
        let obstacle = match self.plan.size.to < self.max {
            true => admission.admit(request.size(self.config))?,
            false => Some(format!("the group is at its max of {}", self.max)),
        };
        match obstacle {
            Some(obstacle) => turn_away(&mut self.plan, request, Phase::NiceLimitReached, &obstacle),
            None => self.create(Some(request)),
        }
    }
}

fn turn_away(plan: &mut Plan, request: &ManagedNode, phase: Phase, reason: &str) -> Planned<()> {
    plan.warnings.push(format!("ManagedNode {} is not admitted: {reason}", request.name));
    if request.phase() != Some(phase) {
        plan.steps.push(report(request, phase, reason, None)?);
    }
    Ok(())
}

pub fn report(request: &ManagedNode, phase: Phase, message: &str, node: Option<&str>) -> Planned<Step> {
    let mut status = json!({"code": phase as u32, "reason": phase.reason(), "message": message});
    if let Some(node) = node {
        status["nodename"] = json!(node);
    }
    let call =
        Call::PatchManagedNodeStatus { name: plain_name(&request.name)?, patch: json!({"status": status}) };
    Ok(Step::call(format!("Tell ManagedNode {} that {message}", request.name), call))
}

/// A plan for each group that ManagedNodes name and that does not exist.
pub fn homeless_requests(snapshot: &Snapshot, groups: &[Resolved]) -> Vec<Plan> {
    let exists = |name: &str| {
        groups.iter().map(Resolved::group).any(|it| it.source == Source::Vsphere && it.name == name)
    };
    let mut plans = BTreeMap::new();
    for request in snapshot
        .vsphere
        .managed_nodes
        .values()
        .filter(|it| it.awaits_admission() && !exists(&it.spec.nodegroup))
    {
        let name = &request.spec.nodegroup;
        let plan = plans.entry(name).or_insert_with(|| Plan::new(name, Source::Vsphere, 0));
        // Without the state file, a group that has no Nodes yet cannot be told from one that does not exist.
        let outcome = match snapshot.vsphere.state {
            Some(_) => turn_away(plan, request, Phase::GroupNotFound, &format!("group {name} is not found")),
            None => Err(format!(
                "ManagedNode {} is not admitted: group {name} is not found; add the state file",
                request.name
            )),
        };
        plan.warnings.extend(outcome.err());
    }
    plans.into_values().collect()
}
