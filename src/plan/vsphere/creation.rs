//! The steps that add one node.

use serde_json::{Value, json};

use super::allocation::{self, Role};
use super::{Planner, admission, annotations};
use crate::plan::step::{NewVm, plain_name};
use crate::plan::{Action, Call, Guard, Planned, Step};
use crate::source::vsphere::CONTROL_PLANE_KEYS;
use crate::source::vsphere::files::{Labels, Placement};
use crate::source::vsphere::managed::{ManagedNode, Phase};
use crate::source::vsphere::roster::NodeType;

impl Planner<'_> {
    /// An autoscaled node, or the one that `request` asks for.
    pub(super) fn create(&mut self, request: Option<&ManagedNode>) -> Planned<()> {
        if !self.it.is_created {
            return Err("the group's status in the state file is not Created".into());
        }
        let vm = self.new_vm(request)?;
        let (name, patch) = (vm.vm.clone(), self.node_patch(request, vm.index)?);
        let named = || name.clone();
        let summary = format!(
            "Clone {name}: index {}, {} CPUs, {} MB of memory, {} MB of disk",
            vm.index, vm.cpus, vm.memory_mb, vm.disk_mb
        );
        let mut steps = vec![
            Step::action(summary, Action::CloneVm(Box::new(vm))),
            Step::action(format!("Power on {name}"), Action::PowerOn { vm: named() }),
            Step::action(format!("Wait for the address of {name}"), Action::WaitForAddress { vm: named() }),
            Step::action(
                format!(
                    "Join {name} to the cluster. Only the autoscaler has its bootstrap data and the token"
                ),
                Action::Join { vm: named() },
            ),
        ];
        let mut once_joined = vec![
            Step::action(format!("Wait until {name} is Ready"), Action::WaitForReady { node: named() }),
            Step::call(format!("Label and annotate {name}"), Call::PatchNode { name: named(), patch }),
            Step::action(
                format!("Annotate {name} with its VM's UUID"),
                Action::RecordVmUuid { node: named(), annotation: annotations::INSTANCE_ID },
            ),
        ];
        if let Some(request) = request {
            if request.spec.control_plane && !request.spec.allow_deployment {
                let taints = CONTROL_PLANE_KEYS.map(|key| format!("{key}:NoSchedule")).into();
                once_joined.push(Step::action(
                    format!("Keep workloads off {name}"),
                    Action::Taint { node: named(), taints },
                ));
            }
            once_joined.push(admission::report(request, Phase::Created, "the node has joined", Some(&name))?);
        }
        steps.extend(once_joined.into_iter().map(|step| step.only_if(Guard::Joined)));

        let per_batch = self.config.and_then(|config| usize::try_from(config.per_cycle).ok()).unwrap_or(0);
        let batch = Some(1 + self.created.checked_div(per_batch).unwrap_or(0));
        self.plan.steps.extend(steps.into_iter().map(|step| Step { batch, ..step }));
        self.created += 1;
        self.plan.size.to += 1;
        Ok(())
    }

    fn new_vm(&mut self, request: Option<&ManagedNode>) -> Planned<NewVm> {
        let (role, size) = match request {
            Some(request) if request.spec.control_plane => (Role::ControlPlane, request.size(self.config)),
            Some(request) => (Role::Managed, request.size(self.config)),
            None => (Role::Autoscaled, self.it.machine.ok_or("the group's machine size is unknown; the state file's machine, or else default-machine, must be one of the config's machines")?),
        };
        let (index, name) = (self.allocator.index()?, plain_name(&self.allocator.name(role)?)?);
        let unplaced = Placement::default();
        let placement =
            self.config.and_then(|config| config.placement(&self.it.group.name)).unwrap_or(&unplaced);
        if placement.template_name.is_empty() && self.created == 0 {
            self.plan.warnings.push(
                "the input has no template or network for this group; add the autoscaler's config file"
                    .into(),
            );
        }
        let changes = request.map_or(&[][..], |request| &request.spec.networks);
        let interfaces = allocation::interfaces(&placement.network.interfaces, changes, index)?;
        for address in interfaces.iter().filter(|it| it.is_static()).map(|it| &it.address) {
            self.allocator.claim_address(address)?;
            let holder =
                self.snapshot.nodes.values().find(|node| {
                    node.vsphere.as_ref().is_some_and(|it| it.address.as_ref() == Some(address))
                });
            self.plan.warnings.extend(holder.map(|holder| {
                format!("{name} gets the address {address}, which Node {} has now", holder.name)
            }));
        }
        Ok(NewVm {
            vm: name,
            index,
            cpus: size.vcpus,
            memory_mb: size.memsize,
            disk_mb: size.disksize,
            template: placement.template_name.clone(),
            datacenter: placement.dc.clone(),
            datastore: placement.datastore.clone(),
            resource_pool: placement.resource_pool.clone(),
            folder: placement.folder.clone(),
            interfaces,
        })
    }

    fn node_patch(&self, request: Option<&ManagedNode>, index: u32) -> Planned<Value> {
        let saved = self.it.saved;
        let layers = [
            self.config.map(|config| &config.node_labels),
            self.it.definition.map(|definition| &definition.labels),
            saved.map(|saved| &saved.node_labels),
            saved.map(|saved| &saved.system_labels),
        ];
        let mut labels: Labels = layers.into_iter().flatten().flat_map(Labels::clone).collect();
        let mut notes = Labels::new();
        if let Some(request) = request {
            labels.extend(pairs(request, &request.spec.labels)?);
            notes.extend(pairs(request, &request.spec.annotations)?);
        }
        let roles: &[_] = match request.is_some_and(|request| request.spec.control_plane) {
            true => &[(CONTROL_PLANE_KEYS[0], ""), (CONTROL_PLANE_KEYS[1], ""), ("master", "true")],
            false => &[("node-role.kubernetes.io/worker", ""), ("worker", "true")],
        };
        labels.extend(roles.iter().map(|&(key, value)| (key.into(), value.into())));
        let node_type = if request.is_some() { NodeType::Managed } else { NodeType::Autoscaled };
        notes.extend(
            annotations::of_new_node(&self.it.group.name, index, node_type)
                .into_iter()
                .map(|(key, value)| (key.into(), value)),
        );

        let mut metadata = json!({"labels": labels, "annotations": notes});
        if let Some(request) = request.filter(|request| !request.uid.is_empty()) {
            metadata["ownerReferences"] = json!([{
                "apiVersion": "nodemanager.aldunelabs.com/v1alpha1",
                "kind": "ManagedNode",
                "name": request.name,
                "uid": request.uid,
                "controller": true,
            }]);
        }
        Ok(json!({"metadata": metadata}))
    }
}

/// `key=value` strings, cut at the first `=`.
fn pairs(request: &ManagedNode, entries: &[String]) -> Planned<Labels> {
    let pair = |entry: &String| match entry.split_once('=').unwrap_or((entry, "")) {
        ("", _) => {
            Err(format!("ManagedNode {} has a label or an annotation with an empty key", request.name))
        }
        (key, value) => Ok((key.into(), value.into())),
    };
    entries.iter().filter(|entry| !entry.is_empty()).map(pair).collect()
}
