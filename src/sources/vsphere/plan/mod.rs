//! Plans for vSphere. A plan does the autoscaler's own work, as steps on VMs and Nodes. A group's size is its members
//! plus its pending nodes.

mod addresses;
mod admission;
mod allocation;
mod annotations;
mod choice;
mod clone;
mod consistency;
mod creation;
mod housekeeping;
mod login;
mod patch;
mod removal;

use std::collections::HashSet;

use serde_json::json;

pub use admission::requests_without_group;

use super::files::{Config, Placement};
use super::group::{HOW_TO_TELL_MEMBERSHIP, LimitsFrom, NAME, VsphereGroup};
use super::managed::SizeLimits;
use super::marks::vm_uuid_of;
use super::members::VmMember;
use crate::apis::kubernetes::NODE;
use crate::model::{MachineRow, Node, Snapshot};
use crate::plan::cluster::{self, MAX_WITNESSES, Witnesses};
use crate::plan::shell::{assign_lines, call};
use crate::plan::working::{FitnessRules, WorkingMachines};
use crate::plan::{
    Change, Check, CheckKind, MAX_NEW_MACHINES, Plan, Planned, Reason, Step, Task, procedure,
};
use crate::text::some_names;
use addresses::Addresses;
use admission::Admission;
use allocation::Allocator;
use patch::{Patched, patch};

const HELPERS: &[&str] = &[
    cluster::HELPERS,
    procedure::HELPERS,
    include_str!("vcenter.sh"),
    include_str!("removal.sh"),
    include_str!("creation.sh"),
];

/// Plans the groups of one run, which share the cluster's limits and addresses.
pub struct Run<'a> {
    snapshot: &'a Snapshot,
    size_limits: SizeLimits,
    cluster_witnesses: Witnesses<'a>,
    admission: Admission,
    addresses: Addresses,
}

/// One group's plan, while it is being made.
struct Draft<'a, 'p> {
    run: &'p mut Run<'a>,
    snapshot: &'a Snapshot,
    config: Option<&'a Config>,
    vsphere: &'a VsphereGroup<'a>,
    min: i64,
    max: i64,
    allocator: Allocator<'a>,
    working: WorkingMachines,
    batches: creation::Batches,
    plan: Plan,
}

impl<'a> Run<'a> {
    pub fn new(snapshot: &'a Snapshot, size_limits: SizeLimits) -> Self {
        Self {
            snapshot,
            size_limits,
            cluster_witnesses: Witnesses::new(snapshot.all::<Node>()),
            admission: Admission::new(snapshot),
            addresses: Addresses::in_use(snapshot),
        }
    }

    pub fn plan(&mut self, vsphere: &'a VsphereGroup<'a>, task: &Task) -> Planned {
        let snapshot = self.snapshot;
        let Some(own_max) = vsphere.group.size.and_then(|size| size.max) else {
            return Err(
                "the group's minimum and maximum are unknown; add the autoscaler's config file \
                 or its state file"
                    .into(),
            );
        };
        if let Some(reason) = snapshot
            .coverage
            .missing_reason(&NODE, Some("the group's members are found among them"))
        {
            return Err(format!("the input is incomplete: {reason}"));
        }
        consistency::check(snapshot, vsphere, task)?;
        let size = vsphere.members.size() as i64;
        let mut draft = Draft {
            run: self,
            snapshot,
            config: snapshot.only::<Config>(),
            vsphere,
            min: task.min,
            max: task.max,
            allocator: Allocator::new(snapshot, vsphere, own_max),
            working: WorkingMachines::of(
                &vsphere.group,
                FitnessRules::of_task(task, snapshot, &NODE),
            ),
            batches: creation::Batches::default(),
            plan: Plan::new(&vsphere.group.name, NAME, size, HELPERS),
        };
        draft.hold_addresses_of_indices();
        draft.remove_former_members(task.prune)?;
        draft.remove_members_without_owner(task)?;
        let wanted = task.wanted_size(draft.plan.size.to)?;
        match task.change {
            Change::Reconcile => draft.reconcile(task)?,
            Change::DeleteGroup => draft.delete_group()?,
            Change::Delete(_) => {
                for &machine in &task.targets {
                    draft.delete_named(machine)?;
                }
            }
            Change::By(..0) => draft.lower_target(wanted)?,
            Change::By(_) | Change::Size(_) => draft.resize(wanted, Reason::Shrink)?,
        }
        Ok(draft.finish())
    }
}

impl<'a> Draft<'a, '_> {
    fn reconcile(&mut self, task: &Task) -> Planned<()> {
        self.settle_requests()?;
        let possible_members = self.vsphere.members.possible_members.iter();
        let workers: Vec<&str> = possible_members
            .filter(|node| !node.is_control_plane())
            .map(|node| node.name.as_str())
            .collect();
        if self.plan.size.to < self.min && !workers.is_empty() {
            return Err(format!(
                "External Nodes ({}) may count towards the group's minimum of {}, but the \
                 input does not show whether they are members. {}",
                some_names(workers),
                self.min,
                HOW_TO_TELL_MEMBERSHIP
            ));
        }
        let size = self.plan.size.to;
        self.plan.warnings.extend(task.unpruned_surplus(size));
        if size > self.max && self.vsphere.limits_from == LimitsFrom::ClusterWideConfig {
            self.plan.warnings.push(format!(
                "the maximum of {} is the config's maxNode, but the autoscaler uses its \
                 --nodes flag; pass the same --nodes to `plan`",
                self.max
            ));
        }
        self.resize(task.wanted_size(size)?, Reason::AboveMaximum)?;
        // The annotation patches come first, because they record the indices that the other steps rely on.
        let patches = self.discovery_patches()?;
        self.plan.steps.splice(..0, patches);
        Ok(())
    }

    /// `reason` is recorded for every member that the resize removes.
    fn resize(&mut self, wanted: i64, reason: Reason) -> Planned<()> {
        let growth = wanted - self.plan.size.to;
        if growth > MAX_NEW_MACHINES {
            return Err(format!(
                "the plan would create more than the limit of {MAX_NEW_MACHINES} machines"
            ));
        }
        for _ in 0..growth {
            self.create(None)?;
        }
        for &index in self.vsphere.members.pending.iter().rev() {
            if self.plan.size.to > wanted {
                self.cancel_pending(index);
            }
        }
        if self.plan.size.to > wanted {
            self.remove_surplus_members(wanted, reason)?;
        }
        Ok(())
    }

    fn machine_of(&self, member: &VmMember) -> Planned<MachineRow<'a>> {
        let rows = &self.vsphere.group.members;
        let position =
            rows.binary_search_by_key(&Some(member.index), |row| row.machine.as_ref()?.index);
        match position
            .ok()
            .and_then(|position| rows[position].as_machine_row())
        {
            Some(row) => Ok(row),
            None => Err(format!(
                "{} is not among the group's machines",
                member.node.name
            )),
        }
    }

    /// The role label alone is not enough: a control plane node whose creation was interrupted does not have it yet.
    fn is_control_plane(&self, member: &VmMember) -> bool {
        member.node.is_control_plane()
            || member.saved.is_some_and(|saved| saved.control_plane)
            || member
                .request
                .is_some_and(|request| request.spec.control_plane)
    }

    fn placement(&self) -> Option<&'a Placement> {
        self.config?.placement(&self.vsphere.group.name)
    }

    fn datacenter(&self) -> &'a str {
        self.placement().map_or("", |placement| &placement.dc)
    }

    fn finish(mut self) -> Plan {
        if self.plan.steps.iter().any(Step::has_commands) {
            if self.batches.created > 0 {
                self.plan.checks.extend(self.can_join());
            }
            self.plan
                .checks
                .push(self.run.cluster_witnesses.check(None));
            let members = &self.vsphere.members;
            let nodes = members
                .current
                .iter()
                .map(|member| member.node)
                .chain(members.others.iter().copied());
            let same_members = self.same_members();
            cluster::require_members(
                &mut self.plan,
                same_members,
                nodes.map(|node| (cluster::id_of(node), node.name.as_str())),
            );
            if self.batches.created > 0
                || self
                    .plan
                    .removes
                    .iter()
                    .any(|removal| removal.reason != Reason::Pending)
            {
                self.plan.checks.extend(self.same_vcenter());
            }
        }
        let mut checks = self.plan.steps.iter().flat_map(|step| &step.checks);
        if checks.any(|check| check.kind == CheckKind::WorkingMinimum) {
            let leaving = self.leaving_nodes();
            let members = self
                .vsphere
                .members
                .current
                .iter()
                .map(|member| member.node.name.as_str());
            let staying = assign_lines("staying", members.filter(|name| !leaving.contains(name)));
            self.plan.variables.push(staying);
        }
        self.plan.warnings.extend(self.vsphere.membership_notice());
        self.plan
    }

    fn same_members(&self) -> Check {
        cluster::same_members(&call("nodes_of_group", [&self.vsphere.group.name]))
    }

    fn leaving_nodes(&self) -> HashSet<&str> {
        self.plan
            .removes
            .iter()
            .filter_map(|removal| removal.node.as_deref())
            .collect()
    }

    /// Returns None if no Ready Node of the group shows its VM's UUID.
    fn same_vcenter(&self) -> Option<Check> {
        let members = &self.vsphere.members;
        let mut uuids: Vec<&str> = Vec::new();
        for member in members.current.iter().filter(|member| member.node.ready) {
            uuids.extend(member.vm_uuid());
        }
        uuids.truncate(MAX_WITNESSES);
        for node in members
            .others
            .iter()
            .filter(|node| node.ready)
            .take(MAX_WITNESSES)
        {
            uuids.extend(vm_uuid_of(node));
        }
        if uuids.is_empty() {
            return None;
        }
        let command = call("expect_vcenter", [self.datacenter()].iter().chain(&uuids));
        let check = Check::new(
            CheckKind::SameProvider,
            "govc reaches the snapshot's vCenter",
            command,
        );
        Some(check.with(json!({"anyVm": uuids})))
    }
}
