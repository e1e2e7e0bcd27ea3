//! Chooses the members that a shrink or a deletion removes.

use super::Draft;
use crate::model::MachineRow;
use crate::plan::{Planned, Reason};
use crate::sources::vsphere::files::NodeType;
use crate::sources::vsphere::members::VmMember;

impl Draft<'_, '_> {
    pub(super) fn remove_surplus_members(&mut self, wanted: i64, reason: Reason) -> Planned<()> {
        let surplus = self.plan.size.to - wanted;
        let mut candidates: Vec<&VmMember> = self.vsphere.members.current.iter().rev().collect();
        candidates.retain(|member| {
            member.node_type == NodeType::Autoscaled
                && !self.is_control_plane(member)
                && member.marks.scale_down_disabled != Some(true)
        });
        if (candidates.len() as i64) < surplus {
            return Err(format!(
                "a size of {wanted} requires removing {surplus} of the members, but only {} \
                 can be removed: the rest are not autoscaled, are control plane nodes, or have \
                 scale-down disabled",
                candidates.len()
            ));
        }
        let mut ranked = Vec::new();
        for member in candidates {
            ranked.push((member, self.machine_of(member)?));
        }
        // Broken machines are removed first, so that a working machine is never removed in place of a broken one.
        ranked.sort_by_key(|&(_, machine)| self.working.fitness(machine));
        let mut leaving = Vec::new();
        for (member, machine) in ranked {
            if (leaving.len() as i64) < surplus && self.working.can_spare(machine) {
                self.working.remove(machine);
                leaving.push(member);
            }
        }
        for member in leaving {
            self.add_removal(member, reason)?;
        }
        if self.plan.size.to > wanted {
            return Err(format!(
                "at a size of {wanted}, the group would have fewer working machines than its \
                 minimum of {}; repair the machines that are not working, or name the machines \
                 to remove with --delete",
                self.min
            ));
        }
        Ok(())
    }

    pub(super) fn lower_target(&mut self, wanted: i64) -> Planned<()> {
        let members = self.vsphere.members.current.len();
        if wanted < members as i64 {
            return Err(format!(
                "attempt to delete existing nodes: the target would be {wanted}, with {members} members; \
                 use --size or --delete"
            ));
        }
        self.resize(wanted, Reason::Shrink)
    }

    pub(super) fn delete_named(&mut self, machine: MachineRow) -> Planned<()> {
        let index = machine.index.unwrap_or_default();
        let Some(member) = self.vsphere.members.member(index) else {
            self.cancel_pending(index);
            return Ok(());
        };
        let name = &member.node.name;
        if self.is_control_plane(member) {
            self.plan.warnings.push(format!(
                "{name} is a control plane node; remove its etcd member too"
            ));
        }
        match member.node_type {
            NodeType::External => {
                return Err(format!(
                    "{name} is External: the autoscaler did not create it, and must not delete it"
                ));
            }
            NodeType::Managed => self.plan.warnings.push(format!(
                "{name} was created from a ManagedNode, which the plan does not delete"
            )),
            NodeType::Autoscaled => self.warn_if_protected(member),
        }
        self.remove_member(member, Reason::Named)
    }

    fn warn_if_protected(&mut self, member: &VmMember) {
        if member.marks.scale_down_disabled == Some(true) {
            self.plan
                .warnings
                .push(format!("{} has scale-down disabled", member.node.name));
        }
    }

    pub(super) fn delete_group(&mut self) -> Planned<()> {
        let pruned: Vec<String> = self.leaving_nodes().into_iter().map(String::from).collect();
        for &index in self.vsphere.members.pending.iter().rev() {
            self.cancel_pending(index);
        }
        for member in self.vsphere.members.current.iter().rev() {
            let name = &member.node.name;
            if pruned.contains(name) {
                continue;
            }
            if member.node_type != NodeType::Autoscaled {
                self.plan.warnings.push(format!(
                    "{name} is {}, so it is not deleted",
                    member.node_type
                ));
            } else if self.is_control_plane(member) {
                self.plan.warnings.push(format!(
                    "{name} is a control plane node, so it is not deleted; to remove it, name \
                     it with --delete"
                ));
            } else {
                self.warn_if_protected(member);
                self.remove_member(member, Reason::GroupDeleted)?;
            }
        }
        Ok(())
    }
}
