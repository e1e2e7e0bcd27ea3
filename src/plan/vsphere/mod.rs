//! vSphere: the autoscaler's own work, as steps on VMs and Nodes. Size is members plus pending nodes.

mod admission;
mod allocation;
mod annotations;
mod creation;
mod removal;

pub use admission::{Admission, homeless_requests};

use super::{Change, MAX_NEW_MACHINES, Plan, Planned, Task};
use crate::group::Source;
use crate::kind::Kind;
use crate::snapshot::Snapshot;
use crate::source::vsphere::VsphereGroup;
use crate::source::vsphere::files::Config;
use crate::source::vsphere::roster::{Member, NodeType};
use allocation::Allocator;

struct Planner<'a> {
    snapshot: &'a Snapshot,
    config: Option<&'a Config>,
    it: &'a VsphereGroup<'a>,
    max: i64,
    allocator: Allocator,
    /// How many nodes the plan creates so far, which decides the next one's batch.
    created: usize,
    plan: Plan,
}

pub(super) fn plan(
    snapshot: &Snapshot,
    it: &VsphereGroup,
    task: &Task,
    admission: &mut Admission,
) -> Planned {
    let own_max = it.group.size.and_then(|size| size.max);
    let own_max =
        own_max.ok_or("its limits are unknown; add the autoscaler's config file or its state file")?;
    if let Some(doubt) = snapshot.coverage.doubt(Kind::Node, Some("they are its members")) {
        return Err(format!("the input is incomplete: {doubt}"));
    }
    let size = it.roster.size() as i64;
    let (min, max) = task.limits(&it.group)?;
    let (config, allocator) = (snapshot.vsphere.config.as_ref(), Allocator::new(snapshot, it, own_max));
    let plan = Plan::new(&it.group.name, Source::Vsphere, size);
    let mut planner = Planner { snapshot, config, it, max, allocator, created: 0, plan };
    match task.change {
        Change::Reconcile => planner.reconcile(min, admission)?,
        Change::DeleteGroup => planner.delete_group()?,
        Change::Delete(_) => {
            task.wanted_size(size, (min, max))?;
            task.targets.iter().try_for_each(|&at| planner.delete_instance(at))?;
        }
        Change::By(..0) => planner.lower_target(task.wanted_size(size, (min, max))?)?,
        Change::By(_) | Change::Size(_) => planner.resize(task.wanted_size(size, (min, max))?, |_| true)?,
    }
    Ok(planner.plan)
}

impl<'a> Planner<'a> {
    fn reconcile(&mut self, min: i64, admission: &mut Admission) -> Planned<()> {
        self.remove_former_members()?;
        // A ManagedNode that is left out of the input is not thereby deleted.
        let knows_requests = self.snapshot.coverage.is_listed(Kind::ManagedNode);
        let is_abandoned = |member: &Member| {
            knows_requests
                && member.node_type == NodeType::Managed
                && member.marks.managed_node_uid.is_some()
                && member.request.is_none()
        };
        for member in self.it.roster.members.iter().filter(|member| is_abandoned(member)) {
            self.plan.warnings.push(format!(
                "{} goes because the input lacks the ManagedNode that owns it",
                member.node.name
            ));
            self.remove_member(member)?;
        }
        self.settle_requests(admission)?;
        self.resize(self.plan.size.to.clamp(min, self.max), |member| !is_abandoned(member))?;
        // These come first: they pin the indices that the other steps count on.
        let patches = self.discovery_patches()?;
        self.plan.steps.splice(..0, patches);
        Ok(())
    }

    fn resize(&mut self, wanted: i64, is_left: impl Fn(&Member) -> bool) -> Planned<()> {
        let delta = wanted - self.plan.size.to;
        if delta > MAX_NEW_MACHINES {
            return Err(format!("it would create more than the limit of {MAX_NEW_MACHINES} machines"));
        }
        if delta >= 0 {
            return (0..delta).try_for_each(|_| self.create(None));
        }
        let surplus = -delta as usize;
        let from_members = surplus - self.cancel_pending(surplus);
        let may_go = |member: &&Member| {
            member.node_type == NodeType::Autoscaled
                && !member.node.control_plane
                && member.marks.scale_down_disabled != Some(true)
        };
        let mut victims: Vec<_> =
            self.it.roster.members.iter().rev().filter(|it| is_left(it)).filter(may_go).collect();
        // A node that is leaving anyway must not cost a healthy one too.
        victims.sort_by_key(|member| member.node.deleting_since.is_none());
        victims.truncate(from_members);
        if victims.len() < from_members {
            return Err(format!(
                "a size of {wanted} needs {from_members} of the members to go, but only {} may: \
                 the rest are not autoscaled, are control planes, or have scale-down disabled",
                victims.len()
            ));
        }
        victims.into_iter().try_for_each(|member| self.remove_member(member))
    }

    fn lower_target(&mut self, wanted: i64) -> Planned<()> {
        let members = self.it.roster.members.len();
        if wanted < members as i64 {
            return Err(format!(
                "attempt to delete existing nodes: the target would be {wanted}, with {members} members; use --size or --delete"
            ));
        }
        self.resize(wanted, |_| true)
    }

    fn delete_instance(&mut self, position: usize) -> Planned<()> {
        let index =
            self.it.group.instances.get(position).and_then(|instance| instance.index).unwrap_or_default();
        let Some(member) = self.it.roster.members.iter().find(|member| member.index == index) else {
            self.cancel(index);
            return Ok(());
        };
        let name = &member.node.name;
        if member.node_type == NodeType::External {
            return Err(format!(
                "{name} is External: the autoscaler did not create it, and must not delete it"
            ));
        }
        let concerns = [
            (member.node.control_plane, "is a control plane; remove its etcd member too"),
            (member.node_type == NodeType::Managed, "was made from a ManagedNode, which stays"),
            (
                member.node_type == NodeType::Autoscaled && member.marks.scale_down_disabled == Some(true),
                "has scale-down disabled",
            ),
        ];
        self.plan.warnings.extend(concerns.iter().filter(|it| it.0).map(|it| format!("{name} {}", it.1)));
        self.remove_member(member)
    }

    fn delete_group(&mut self) -> Planned<()> {
        self.cancel_pending(usize::MAX);
        for member in self.it.roster.members.iter().rev() {
            match member.node_type {
                NodeType::Autoscaled => self.remove_member(member)?,
                other => {
                    self.plan.warnings.push(format!("{} is {} and stays", member.node.name, other.name()))
                }
            }
        }
        Ok(())
    }

    fn datacenter(&self) -> String {
        self.config
            .and_then(|config| config.placement(&self.it.group.name))
            .map(|it| it.dc.clone())
            .unwrap_or_default()
    }
}
