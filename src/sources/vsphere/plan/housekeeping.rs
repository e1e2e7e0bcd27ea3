//! The removals that follow from something being absent: a member's Node, or its ManagedNode. Without
//! `--prune`, each is only a warning.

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
                    "the Node of {name} is gone; it is External, so its VM stays"
                ));
            } else if former.saved.control_plane
                || self.allocator.is_named_as(name, Role::ControlPlane)
            {
                self.plan.warnings.push(format!(
                    "the Node of {name} is gone; it is a control plane, so its VM stays"
                ));
            } else if uuids_with_node.contains(&former.saved.vm_uuid.to_lowercase()) {
                self.plan.warnings.push(format!(
                    "the VM of {name} has a Node of another name, so it stays"
                ));
            } else if prune {
                self.remove_former_member(former, is_tied_to_cluster)?;
            } else {
                self.plan.warnings.push(format!(
                    "the Node of {name} is gone; its VM stays unless you add --prune"
                ));
            }
        }
        Ok(())
    }

    fn remove_former_member(&mut self, former: &Former, is_tied_to_cluster: bool) -> Planned<()> {
        let (name, uuid) = (plain_name(former.name)?, former.saved.vm_uuid.as_str());
        let uuid = Some(uuid).filter(|uuid| !uuid.is_empty());
        self.plan
            .warnings
            .push(format!("{name} goes because the input lacks its Node"));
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
                "no Node ties {name} to this cluster, so it goes only if it is powered off"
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
        // A ManagedNode that is left out of the input is not thereby deleted.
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
                    "ManagedNode {} has another uid than {name} knows; it stays",
                    owner.name
                ));
                continue;
            }
            if !task.prune {
                self.plan.warnings.push(format!("the ManagedNode that owns {name} is gone; the node stays unless you add --prune"));
                continue;
            }
            self.plan.warnings.push(format!(
                "{name} goes because the input lacks the ManagedNode that owns it"
            ));
            self.remove_member(member, Reason::OwnerDeleted)?;
        }
        Ok(())
    }
}
