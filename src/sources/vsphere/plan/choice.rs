//! Which members a shrink or a deletion takes.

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
                "a size of {wanted} needs {surplus} of the members to go, but only {} may: \
                 the rest are not autoscaled, are control planes, or have scale-down disabled",
                candidates.len()
            ));
        }
        let mut ranked = Vec::new();
        for member in candidates {
            ranked.push((member, self.instance_of(member)?));
        }
        // A machine that does not work must not cost one that does.
        ranked.sort_by_key(|&(_, instance)| self.working.fitness(instance));
        let mut leaving = Vec::new();
        for (member, instance) in ranked {
            if (leaving.len() as i64) < surplus && self.working.can_spare(instance) {
                self.working.remove(instance);
                leaving.push(member);
            }
        }
        for member in leaving {
            self.add_removal(member, reason)?;
        }
        if self.plan.size.to > wanted {
            return Err(format!(
                "at a size of {wanted}, fewer machines would work than its minimum of {}; \
                 repair the others, or name them with --delete",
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

    pub(super) fn delete_named(&mut self, instance: MachineRow) -> Planned<()> {
        let index = instance.index.unwrap_or_default();
        let Some(member) = self.vsphere.members.member(index) else {
            self.cancel_pending(index);
            return Ok(());
        };
        let name = &member.node.name;
        if self.is_control_plane(member) {
            self.plan.warnings.push(format!(
                "{name} is a control plane; remove its etcd member too"
            ));
        }
        match member.node_type {
            NodeType::External => {
                return Err(format!(
                    "{name} is External: the autoscaler did not create it, and must not delete it"
                ));
            }
            NodeType::Managed => self
                .plan
                .warnings
                .push(format!("{name} was made from a ManagedNode, which stays")),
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
                self.plan
                    .warnings
                    .push(format!("{name} is {} and stays", member.node_type));
            } else if self.is_control_plane(member) {
                self.plan.warnings.push(format!(
                    "{name} is a control plane and stays; only --delete removes one"
                ));
            } else {
                self.warn_if_protected(member);
                self.remove_member(member, Reason::GroupDeleted)?;
            }
        }
        Ok(())
    }
}
