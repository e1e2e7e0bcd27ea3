//! The steps that remove one node.

use serde_json::{Value, json};

use super::{Draft, Patched, patch};
use crate::plan::shell::{call, command};
use crate::plan::{
    Check, CheckKind, Guard, Planned, Reason, Removal, Request, Script, Step, cluster, plain_name,
};
use crate::sources::vsphere::group::pending_id;
use crate::sources::vsphere::members::Member;

/// Both refer to the VM of the last `find-vm`.
const VM_EXISTS: Guard = Guard {
    name: "vm-exists",
    test: r#"[ -n "$power" ]"#,
};
const VM_POWERED_ON: Guard = Guard {
    name: "vm-powered-on",
    test: r#"[ "$power" = poweredOn ]"#,
};

impl<'a> Draft<'a, '_> {
    pub(super) fn remove_member(&mut self, member: &Member<'a>, reason: Reason) -> Planned<()> {
        let name = plain_name(&member.node.name)?;
        let instance = self.instance_of(member)?;
        self.working.remove(instance);
        self.run.addresses.release(name);
        let is_control_plane = self.is_control_plane(member);
        self.plan.removes.push(Removal {
            is_control_plane,
            ..Removal::of(instance, reason)
        });
        self.plan.size.to -= 1;

        let condition = json!({"type": "DrainScheduled", "status": "True", "reason": "Draining", "message": "Drain activity scheduled"});
        let status = json!({"status": {"conditions": [condition]}});
        let mark = patch(
            format!("Mark {name} as about to be drained"),
            Patched::NodeStatus,
            name,
            status,
        )?;
        let find = self
            .find_vm(name, member.vm_uuid())
            .after(self.checks(member, reason));
        // The Node goes also when its VM is off or gone, or it would stay a member for ever.
        self.plan.steps.extend([
            find,
            mark.only_if(VM_POWERED_ON),
            drain(name),
            delete_node(name),
        ]);
        self.plan.steps.extend(destroy_vm(name));
        Ok(())
    }

    fn checks(&self, member: &Member<'a>, reason: Reason) -> Vec<Check> {
        let (node, name) = (member.node, member.node.name.as_str());
        let mut checks = vec![
            self.run.cluster_witnesses.check(Some(node)),
            cluster::same_node(node),
        ];
        if reason != Reason::Named {
            checks.push(cluster::not_control_plane(name, name));
        }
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
            if self.min > 0 {
                let command = call(
                    "expect_spare_member",
                    [name, &self.min.to_string(), self.datacenter()],
                ) + r#" "$staying""#;
                checks.push(cluster::working_minimum(name, self.min as usize, command));
            }
        }
        checks
    }

    pub(super) fn find_vm(&self, name: &str, uuid: Option<&str>) -> Step {
        let datacenter = self.datacenter();
        let action =
            json!({"action": "find-vm", "vm": name, "uuid": uuid, "datacenter": datacenter});
        let commands = vec![
            call(
                "expect_vm",
                [name, &uuid.unwrap_or_default().to_lowercase(), datacenter],
            ),
            command(
                r#"[ -n "$power" ] || nothing_to_do {}"#,
                &[&format!("vCenter has no VM {name} to destroy")],
            ),
        ];
        Step::action(
            format!("Find the VM of {name}"),
            action,
            Script::Commands(commands),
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
            "Cancel the pending node with index {index}. Only the autoscaler can, as it is creating it"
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

fn drain(node: &str) -> Step {
    let command = command(
        "kubectl drain {} --ignore-daemonsets --delete-emptydir-data --timeout=10m",
        &[node],
    );
    Step::action(
        format!("Drain {node}"),
        json!({"action": "drain", "node": node}),
        Script::one(command),
    )
    .only_if(VM_POWERED_ON)
}

fn delete_node(name: &str) -> Step {
    let path = format!("/api/v1/nodes/{name}");
    let request = Request {
        service: "kubernetes",
        method: "DELETE",
        path,
        headers: json!({}),
        body: Value::Null,
    };
    Step::request(
        format!("Delete Node {name}"),
        request,
        command(
            "kubectl delete node {} --ignore-not-found --wait=false",
            &[name],
        ),
    )
}

pub fn destroy_vm(vm: &str) -> [Step; 2] {
    let power_off = Script::one(call("govc vm.power -off", [vm]));
    let destroy = Script::one(call("govc vm.destroy", [vm]));
    [
        Step::action(
            format!("Power off {vm}"),
            json!({"action": "power-off", "vm": vm}),
            power_off,
        )
        .only_if(VM_POWERED_ON),
        Step::action(
            format!("Destroy {vm}"),
            json!({"action": "destroy-vm", "vm": vm}),
            destroy,
        )
        .only_if(VM_EXISTS),
    ]
}
