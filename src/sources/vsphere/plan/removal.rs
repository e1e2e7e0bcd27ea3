//! The vSphere-specific steps and checks for removing one machine.

use serde_json::json;

use super::{Draft, Patched, patch};
use crate::plan::procedure::{Departure, Host, Procedure};
use crate::plan::shell::{call, command};
use crate::plan::{
    Check, CheckKind, Guard, Planned, Reason, Removal, Script, Step, cluster, plain_name,
};
use crate::sources::vsphere::group::pending_id;
use crate::sources::vsphere::members::VmMember;

impl<'a> Draft<'a, '_> {
    pub(super) fn remove_member(&mut self, member: &VmMember<'a>, reason: Reason) -> Planned<()> {
        self.working.remove(self.machine_of(member)?);
        self.add_removal(member, reason)
    }

    /// The caller must already have removed the member from `self.working`.
    pub(super) fn add_removal(&mut self, member: &VmMember<'a>, reason: Reason) -> Planned<()> {
        let name = plain_name(&member.node.name)?;
        self.run.addresses.release(name);
        self.plan.size.to -= 1;

        let condition = json!({"type": "DrainScheduled", "status": "True", "reason": "Draining", "message": "Drain activity scheduled"});
        let status = json!({"status": {"conditions": [condition]}});
        let mark = patch(
            format!("Mark {name} as about to be drained"),
            Patched::NodeStatus,
            name,
            status,
        )?;
        let host = Host {
            node: Some(member.node),
            id: name,
            is_running: Some("vm_is_running".into()),
        };
        let departure = Departure {
            removal: Removal {
                is_control_plane: self.is_control_plane(member),
                ..Removal::of(self.machine_of(member)?, reason)
            },
            member_id: cluster::id_of(member.node).into(),
            checks: self.checks(member, reason),
            preparation: vec![
                self.find_vm(name, member.vm_uuid()),
                mark.only_if(host.while_alive()),
            ],
            host: Some(host),
            is_gone: "vm_is_gone".into(),
        };
        let procedure = Procedure {
            witnesses: &self.run.cluster_witnesses,
            same_group: vec![self.same_members()],
        };
        procedure.remove(&mut self.plan, vec![departure], destroy_vm(name))
    }

    fn checks(&self, member: &VmMember<'a>, reason: Reason) -> Vec<Check> {
        let name = member.node.name.as_str();
        let mut checks = vec![self.same_vm(name, member.vm_uuid())];
        if let (Reason::OwnerDeleted, Some(owner)) = (reason, &member.marks.managed_node) {
            let command = call("expect_no_managed_node", [name, &owner.uid, &owner.name]);
            let check = Check::new(
                CheckKind::OwnerGone,
                format!("{name} still has no ManagedNode"),
                command,
            );
            checks.push(
                check
                    .about(name)
                    .with(json!({"name": owner.name, "uid": owner.uid})),
            );
        }
        if matches!(reason, Reason::Shrink | Reason::AboveMaximum) {
            checks.push(not_protected(name));
            let minimum = self.working.counted_on();
            if minimum > 0 {
                let command =
                    call("expect_spare_member", [name, &minimum.to_string()]) + r#" "$staying""#;
                checks.push(cluster::working_minimum(name, minimum, command));
            }
        }
        checks
    }

    /// Returns the `same-machine` check, which also finds the VM. The guards and commands that follow it act on that
    /// VM.
    pub(super) fn same_vm(&self, name: &str, uuid: Option<&str>) -> Check {
        let command = call(
            "expect_vm",
            [
                name,
                &uuid.unwrap_or_default().to_lowercase(),
                self.datacenter(),
            ],
        );
        let check = Check::new(
            CheckKind::SameMachine,
            format!("the VM of {name} is the same VM as in the snapshot, or is gone"),
            command,
        );
        check.about(name).with(json!({"vmUuid": uuid}))
    }

    /// In a script, the `same_vm` check has already found the VM, so this step only reports a missing VM.
    pub(super) fn find_vm(&self, name: &str, uuid: Option<&str>) -> Step {
        let action =
            json!({"action": "find-vm", "vm": name, "uuid": uuid, "datacenter": self.datacenter()});
        let report = command(
            r#"[ -n "$vm" ] || nothing_to_do {}"#,
            &[&format!("vCenter has no VM {name} to destroy")],
        );
        Step::action(
            format!("Find the VM of {name}"),
            action,
            Script::one(report),
        )
    }

    pub(super) fn cancel_pending(&mut self, index: u32) {
        let id = pending_id(&self.vsphere.group.name, index);
        self.plan.removes.push(Removal::without_node(
            id.clone(),
            id,
            Some(index),
            Reason::Pending,
        ));
        self.plan.size.to -= 1;
        let description = format!(
            "Cancel the pending node with index {index}. Only the autoscaler can do that, \
             because it is creating the node"
        );
        let action = json!({"action": "cancel-pending", "index": index});
        self.plan
            .steps
            .push(Step::action(description, action, Script::LeftToDo));
    }
}

pub fn not_protected(node: &str) -> Check {
    let description = format!("{node} does not have scale-down disabled");
    Check::new(
        CheckKind::NotProtected,
        description,
        call("expect_unprotected", [node]),
    )
    .about(node)
}

pub fn destroy_vm(vm: &str) -> Vec<Step> {
    let step = |description: String, action: &str, command: &str| {
        Step::action(
            description,
            json!({"action": action, "vm": vm}),
            Script::one(command.into()),
        )
    };
    let exists = Guard::new("vm-exists", r#"[ -n "$vm" ]"#);
    vec![
        step(
            format!("Power off {vm}"),
            "power-off",
            r#"govc vm.power -off "$vm""#,
        )
        .only_if(Guard::new("vm-powered-on", "! vm_is_off")),
        step(
            format!("Detach and keep the attached disks that do not belong to {vm}"),
            "detach-disks",
            "detach_other_disks",
        )
        .only_if(exists.clone()),
        step(
            format!("Destroy {vm}"),
            "destroy-vm",
            r#"govc vm.destroy "$vm""#,
        )
        .only_if(exists),
    ]
}
