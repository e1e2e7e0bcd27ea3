//! The steps that remove one node.

use serde_json::json;

use super::Planner;
use crate::plan::step::plain_name;
use crate::plan::{Action, Call, Guard, Planned, Step, Victim};
use crate::source::vsphere::pending_id;
use crate::source::vsphere::roster::Member;

impl Planner<'_> {
    pub(super) fn remove_member(&mut self, member: &Member) -> Planned<()> {
        let name = plain_name(&member.node.name)?;
        let named = || name.clone();
        let condition = json!({"type": "DrainScheduled", "status": "True", "reason": "Draining", "message": "Drain activity scheduled"});
        let mark =
            Call::PatchNodeStatus { name: named(), patch: json!({"status": {"conditions": [condition]}}) };
        let on_node = [
            Step::call(format!("Mark {name} as about to be drained"), mark).only_if(Guard::VmPoweredOn),
            Step::action(format!("Drain {name}"), Action::Drain { node: named() })
                .only_if(Guard::VmPoweredOn),
            // Also when its VM is off or gone, or the Node would stay a member for ever.
            Step::call(format!("Delete Node {name}"), Call::DeleteNode { name: named() }),
        ];
        self.destroy(&name, member.vm_uuid(), Some(member.index), on_node.into());
        self.plan.size.to -= 1;
        Ok(())
    }

    /// "Gone" means that there is no Node of that name, whatever else the Node says.
    pub(super) fn remove_former_members(&mut self) -> Planned<()> {
        let has_own_nodes = self.snapshot.nodes.values().any(|node| node.vsphere.is_some());
        if self.it.roster.former.len() > 1 && !has_own_nodes && !self.snapshot.coverage.assume_complete {
            return Err("the state file has members, but no Node in the input is the autoscaler's; \
                if these are the right cluster's Nodes, and all of them, add --assume-complete"
                .into());
        }
        for former in &self.it.roster.former {
            if former.is_external() {
                self.plan
                    .warnings
                    .push(format!("the Node of {} is gone; it is External, so its VM stays", former.name));
                continue;
            }
            self.plan.warnings.push(format!("{} goes because the input lacks its Node", former.name));
            let uuid = Some(former.saved.vm_uuid.as_str()).filter(|uuid| !uuid.is_empty());
            self.destroy(&plain_name(former.name)?, uuid, former.saved.index, Vec::new());
            self.allocator.release(
                former.name,
                former.saved.index.filter(|index| !self.it.roster.held.contains(index)),
            );
        }
        Ok(())
    }

    fn destroy(&mut self, name: &str, uuid: Option<&str>, index: Option<u32>, on_node: Vec<Step>) {
        let vm = || name.to_owned();
        let id = uuid.map_or_else(vm, |uuid| format!("vsphere://{uuid}"));
        self.plan.removes.push(Victim { id, name: vm(), index, node: (!on_node.is_empty()).then(vm) });
        let find = Action::FindVm { vm: vm(), uuid: uuid.map(String::from), datacenter: self.datacenter() };
        self.plan.steps.push(Step::action(format!("Find the VM of {name}"), find));
        self.plan.steps.extend(on_node);
        self.plan.steps.extend([
            Step::action(format!("Power off {name}"), Action::PowerOff { vm: vm() })
                .only_if(Guard::VmPoweredOn),
            Step::action(format!("Destroy {name}"), Action::DestroyVm { vm: vm() }).only_if(Guard::VmExists),
        ]);
    }

    /// Cancels up to `most` pending nodes, highest index first, and tells how many that was.
    pub(super) fn cancel_pending(&mut self, most: usize) -> usize {
        let pending = &self.it.roster.pending;
        pending.iter().rev().take(most).for_each(|&index| self.cancel(index));
        pending.len().min(most)
    }

    pub(super) fn cancel(&mut self, index: u32) {
        let id = pending_id(&self.it.group.name, index);
        self.plan.removes.push(Victim { name: id.clone(), id, index: Some(index), node: None });
        let description = format!(
            "Cancel the pending node with index {index}. Only the autoscaler can, as it is creating it"
        );
        self.plan.steps.push(Step::action(description, Action::CancelPending { index }));
        self.plan.size.to -= 1;
    }
}
