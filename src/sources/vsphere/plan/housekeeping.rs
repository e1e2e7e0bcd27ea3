//! Removes the VMs whose Node is gone, and the members whose ManagedNode is gone. Without `--prune`, the plan only
//! warns about them.

use std::collections::HashSet;

use serde_json::json;

use super::Draft;
use super::allocation::Role;
use super::consistency::has_saved_vm_as_node;
use super::removal::destroy_vm;
use crate::model::Node;
use crate::plan::procedure::{Departure, Procedure};
use crate::plan::shell::call;
use crate::plan::{Check, CheckKind, Planned, Reason, Removal, Task, plain_name};
use crate::sources::vsphere::files::NodeType;
use crate::sources::vsphere::managed::{MANAGED_NODE, ManagedNode};
use crate::sources::vsphere::marks::vm_uuid_of;
use crate::sources::vsphere::members::Former;

impl Draft<'_, '_> {
    pub(super) fn remove_former_members(&mut self, prune: bool) -> Planned<()> {
        let former_members = &self.vsphere.members.former;
        if former_members.is_empty() {
            return Ok(());
        }
        let nodes = self.snapshot.all::<Node>();
        let uuids_with_node: HashSet<String> = nodes
            .filter_map(vm_uuid_of)
            .map(str::to_lowercase)
            .collect();
        let is_tied_to_cluster = has_saved_vm_as_node(self.vsphere);
        for former in former_members {
            let name = former.name;
            if former.saved.node_type() == NodeType::External {
                self.plan.warnings.push(format!(
                    "the Node of {name} is gone, but its VM is not deleted, because the node \
                     is External"
                ));
            } else if former.saved.control_plane
                || self.allocator.is_named_as(name, Role::ControlPlane)
            {
                self.plan.warnings.push(format!(
                    "the Node of {name} is gone, but its VM is not deleted, because it is a \
                     control plane node"
                ));
            } else if uuids_with_node.contains(&former.saved.vm_uuid.to_lowercase()) {
                self.plan.warnings.push(format!(
                    "the VM of {name} is not deleted, because it has a Node with another name"
                ));
            } else if prune {
                self.remove_former_member(former, is_tied_to_cluster)?;
            } else {
                self.plan.warnings.push(format!(
                    "the Node of {name} is gone; its VM is not deleted unless you add --prune"
                ));
            }
        }
        Ok(())
    }

    fn remove_former_member(&mut self, former: &Former, is_tied_to_cluster: bool) -> Planned<()> {
        let (name, uuid) = (plain_name(former.name)?, former.saved.vm_uuid.as_str());
        let uuid = Some(uuid).filter(|uuid| !uuid.is_empty());
        self.plan.warnings.push(format!(
            "{name} will be deleted, because its Node is not in the input"
        ));
        let id = uuid.map_or(name.into(), |uuid| format!("vsphere://{uuid}"));
        let removal = Removal::without_node(id, name.into(), former.saved.index, Reason::NodeGone);

        let no_node =
            call("expect_no_node", [name, name, uuid.unwrap_or_default()]) + r#" "$uuid""#;
        let no_node = Check::new(
            CheckKind::NoNode,
            format!("{name} still has no Node"),
            no_node,
        );
        let mut checks = vec![
            self.same_vm(name, uuid),
            no_node.about(name).with(json!({"uuid": uuid})),
        ];
        if !is_tied_to_cluster {
            self.plan.warnings.push(format!(
                "no Node's UUID proves that the state file belongs to this cluster, so {name} \
                 will be deleted only if it is powered off"
            ));
            let description = format!("{name} is powered off");
            checks.push(
                Check::new(
                    CheckKind::NoNode,
                    description,
                    call("expect_powered_off", [name]),
                )
                .about(name),
            );
        }
        let departure = Departure {
            member_id: removal.id.clone(),
            removal,
            host: None,
            checks,
            preparation: Vec::new(),
            is_gone: "vm_is_gone".into(),
        };
        let mut deletion = vec![self.find_vm(name, uuid)];
        deletion.extend(destroy_vm(name));
        let witnesses = &self.run.cluster_witnesses;
        let same_group = vec![witnesses.check(None), self.same_members()];
        Procedure {
            witnesses,
            same_group,
        }
        .remove(&mut self.plan, vec![departure], deletion)?;

        self.run.addresses.release(name);
        self.allocator.release(
            name,
            former
                .saved
                .index
                .filter(|index| !self.vsphere.members.held.contains(index)),
        );
        Ok(())
    }

    pub(super) fn remove_members_without_owner(&mut self, task: &Task) -> Planned<()> {
        // If the input leaves the ManagedNodes out, every owner would seem to be gone. The input may still have only
        // some of them, so the script asks the API server for each owner again.
        if !self.snapshot.coverage.is_listed(&MANAGED_NODE) {
            return Ok(());
        }
        for member in &self.vsphere.members.current {
            let Some(owner) = &member.marks.managed_node else {
                continue;
            };
            if member.node_type != NodeType::Managed || member.request.is_some() {
                continue;
            }
            let name = &member.node.name;
            if task.targets.iter().any(|target| target.name == *name) {
                continue;
            }
            // A restore from a backup gives every object a new uid.
            if self.snapshot.has::<ManagedNode>(&owner.name) {
                self.plan.warnings.push(format!(
                    "ManagedNode {} has a different uid than the owner reference of {name}, \
                     perhaps after a restore; the node is not deleted",
                    owner.name
                ));
                continue;
            }
            if !task.prune {
                self.plan.warnings.push(format!(
                    "the ManagedNode that owns {name} is gone; the node is not deleted unless \
                     you add --prune"
                ));
                continue;
            }
            self.plan.warnings.push(format!(
                "{name} will be deleted, because the ManagedNode that owns it is not in the input"
            ));
            self.remove_member(member, Reason::OwnerDeleted)?;
        }
        Ok(())
    }
}
