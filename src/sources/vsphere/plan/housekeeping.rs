//! The removals that follow from something being absent: a member's Node, or its ManagedNode.

use std::collections::HashSet;

use serde_json::json;

use super::Draft;
use super::allocation::Role;
use super::removal::destroy_vm;
use crate::model::Node;
use crate::plan::shell::call;
use crate::plan::{Check, CheckKind, Planned, Reason, Removal, plain_name};
use crate::sources::vsphere::files::NodeType;
use crate::sources::vsphere::managed::{MANAGED_NODE, ManagedNode};
use crate::sources::vsphere::marks::vm_uuid_of;
use crate::sources::vsphere::members::Former;

impl Draft<'_, '_> {
    pub(super) fn remove_former_members(&mut self) -> Planned<()> {
        let former_members = &self.vsphere.members.former;
        if former_members.is_empty() {
            return Ok(());
        }
        let nodes = self.snapshot.all::<Node>();
        let uuids_with_node: HashSet<String> = nodes
            .filter_map(vm_uuid_of)
            .map(str::to_lowercase)
            .collect();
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
            } else {
                self.remove_former_member(former)?;
            }
        }
        Ok(())
    }

    fn remove_former_member(&mut self, former: &Former) -> Planned<()> {
        let mismatch = self.why_nodes_may_be_another_clusters();
        if let Some(mismatch) = &mismatch
            && !self.snapshot.coverage.assume_complete
        {
            return Err(format!(
                "the state file has members, but {mismatch}; \
                 if these are the right cluster's Nodes, and all of them, add --assume-complete"
            ));
        }
        let (name, uuid) = (plain_name(former.name)?, former.saved.vm_uuid.as_str());
        let uuid = Some(uuid).filter(|uuid| !uuid.is_empty());
        self.plan
            .warnings
            .push(format!("{name} goes because the input lacks its Node"));
        let id = uuid.map_or(name.into(), |uuid| format!("vsphere://{uuid}"));
        self.plan.removes.push(Removal::without_node(
            id,
            name.into(),
            former.saved.index,
            Reason::NodeGone,
        ));

        let witnesses = &self.run.cluster_witnesses;
        let list_nodes = if witnesses.is_empty() {
            Check::new(
                CheckKind::SameCluster,
                "kubectl reaches a cluster",
                "list_nodes".into(),
            )
        } else {
            witnesses.check(None)
        };
        self.plan
            .steps
            .push(self.find_vm(name, uuid).after(vec![list_nodes]));

        let no_node =
            call("expect_no_node", [name, name, uuid.unwrap_or_default()]) + r#" "$uuid""#;
        let no_node = Check::new(
            CheckKind::NoNode,
            format!("{name} still has no Node"),
            no_node,
        );
        let mut checks = vec![no_node.about(name).with(json!({"uuid": uuid}))];
        if !self.has_saved_vm_as_node() {
            self.plan.warnings.push(format!(
                "no Node ties {name} to this cluster, so it goes only if it is powered off"
            ));
            let description = format!("{name} is not powered on");
            checks.push(
                Check::new(
                    CheckKind::NoNode,
                    description,
                    call("expect_powered_off", [name]),
                )
                .about(name),
            );
        }
        let [power_off, destroy] = destroy_vm(name);
        self.plan.steps.extend([power_off.after(checks), destroy]);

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

    fn why_nodes_may_be_another_clusters(&self) -> Option<String> {
        let members = &self.vsphere.members;
        if members.current.is_empty() && members.others.is_empty() {
            return Some("no Node in the input names this group".into());
        }
        if self.has_saved_vm_as_node() {
            return None;
        }
        let other = members.current.iter().find(|member| {
            vm_uuid_of(member.node).is_some()
                && member.saved.is_some_and(|saved| !saved.vm_uuid.is_empty())
        })?;
        Some(format!(
            "Node {} is another VM than the state file's of that name",
            other.node.name
        ))
    }

    /// Two clusters that were set up from one template have the same group and node names, so only a UUID
    /// ties the state file to these Nodes.
    fn has_saved_vm_as_node(&self) -> bool {
        self.vsphere.members.current.iter().any(|member| {
            match (vm_uuid_of(member.node), member.saved) {
                (Some(uuid), Some(saved)) => uuid.eq_ignore_ascii_case(&saved.vm_uuid),
                _ => false,
            }
        })
    }

    pub(super) fn remove_members_without_owner(&mut self) -> Planned<()> {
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
            // A restore from a backup gives every object a new uid.
            if self.snapshot.has::<ManagedNode>(&owner.name) {
                self.plan.warnings.push(format!(
                    "ManagedNode {} has another uid than {name} knows; it stays",
                    owner.name
                ));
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
