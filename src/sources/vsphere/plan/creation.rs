//! The steps that add one node.

use serde_json::{Value, json};

use super::allocation::Role;
use super::clone::NewVm;
use super::{Draft, Patched, admission, annotations, login, patch};
use crate::model::Node;
use crate::plan::shell::{call, command};
use crate::plan::{Planned, Script, Step, plain_name};
use crate::sources::vsphere::files::{Interface, Labels, Lifecycle, NodeType, Placement};
use crate::sources::vsphere::managed::{ManagedNode, Phase};
use crate::sources::vsphere::marks;

/// Numbers the batches of `maxNode-per-cycle` nodes.
#[derive(Default)]
pub struct Batches {
    pub created: usize,
    number: usize,
    size: i64,
    has_control_plane: bool,
}

impl Batches {
    fn add(&mut self, role: Role, per_cycle: i64) -> usize {
        let is_control_plane = role == Role::ControlPlane;
        // etcd takes one new member at a time.
        let is_full =
            per_cycle > 0 && self.size == per_cycle || is_control_plane && self.has_control_plane;
        if self.number == 0 || is_full {
            *self = Self {
                number: self.number + 1,
                size: 0,
                has_control_plane: false,
                ..*self
            };
        }
        self.created += 1;
        self.size += 1;
        self.has_control_plane |= is_control_plane;
        self.number
    }
}

impl<'a> Draft<'a, '_> {
    /// Adds the steps that create the node that `request` asks for, or an autoscaled node if `request` is None.
    pub(super) fn create(&mut self, request: Option<&ManagedNode>) -> Planned<()> {
        if let Some(lifecycle) = self
            .vsphere
            .lifecycle
            .filter(|&lifecycle| lifecycle != Lifecycle::Created)
        {
            return Err(format!(
                "the group's status in the state file is {}, and only a group that is Created \
                 can grow",
                lifecycle
            ));
        }
        let role = match request {
            Some(request) if request.spec.control_plane => Role::ControlPlane,
            Some(_) => Role::Managed,
            None => Role::Autoscaled,
        };
        let unplaced = Placement::default();
        let vm = self.new_vm(role, request, self.placement().unwrap_or(&unplaced))?;
        let name = &vm.vm;

        let mut steps = vec![
            vm.step(),
            login::add_login_key(&vm),
            power_on(name),
            wait_for_address(name),
            join(name),
            wait_until_ready(name),
            patch(
                format!("Label and annotate {name}"),
                Patched::NewNode,
                name,
                self.node_patch(request, vm.index)?,
            )?,
            record_vm_uuid(name),
            set_provider_id(name),
        ];
        if let Some(request) = request {
            if request.spec.control_plane && !request.spec.allow_deployment {
                steps.push(keep_workloads_off(name));
            }
            steps.push(admission::report(
                request,
                Phase::Created,
                "the node has joined",
                Some(name),
            )?);
        }

        let batch = self
            .batches
            .add(role, self.config.map_or(0, |config| config.per_cycle));
        for mut step in steps {
            step.batch = Some(batch);
            step.creates = Some(name.clone());
            self.plan.steps.push(step);
        }
        self.plan.size.to += 1;
        Ok(())
    }

    fn new_vm<'p>(
        &mut self,
        role: Role,
        request: Option<&ManagedNode>,
        placement: &'p Placement,
    ) -> Planned<NewVm<'p>> {
        let size = match request {
            Some(request) => request.size(&self.run.size_limits),
            None => self.vsphere.machine.ok_or(
                "the group's machine size is unknown; the machine that the state file names \
                 (or default-machine, if it names none) must be listed under machines in the \
                 config",
            )?,
        };
        if placement.template_name.is_empty() && self.batches.created == 0 {
            let warning = "the input has no template or network for this group; add the autoscaler's config file";
            self.plan.warnings.push(warning.into());
        }
        let changes = request.map_or(&[][..], |request| &request.spec.networks);
        let (index, interfaces) = match (
            self.lowest_usable_index(&placement.network.interfaces, changes),
            request,
        ) {
            (Err(problem), Some(request)) => {
                return Err(format!("ManagedNode {}: {problem}", request.name));
            }
            (outcome, _) => outcome?,
        };
        self.allocator.take_index(index);
        let vm = NewVm {
            vm: plain_name(&self.allocator.take_name(role)?)?.into(),
            index,
            cpus: size.vcpus,
            memory_mb: size.memsize,
            disk_mb: size.disksize,
            template: &placement.template_name,
            datacenter: &placement.dc,
            datastore: &placement.datastore,
            resource_pool: &placement.resource_pool,
            folder: &placement.folder,
            interfaces,
            domain: &placement.network.domain,
            dns: &placement.network.dns,
        };
        for address in vm.static_addresses() {
            self.run.addresses.take(address, &vm.vm);
        }
        Ok(vm)
    }

    /// Reserves addresses for pending nodes and for Nodes that report no address. We assume that each has the address
    /// that follows from its index.
    pub(super) fn hold_addresses_of_indices(&mut self) {
        let (members, Some(placement)) = (&self.vsphere.members, self.placement()) else {
            return;
        };
        for &index in &members.pending {
            self.run
                .addresses
                .hold_index(&placement.network.interfaces, index, "a pending node");
        }
        for member in members
            .current
            .iter()
            .filter(|member| member.node.addresses.is_empty())
        {
            self.run.addresses.hold_index(
                &placement.network.interfaces,
                member.index,
                &member.node.name,
            );
        }
    }

    /// A static address follows from the index, so this skips an index whose address is unusable.
    fn lowest_usable_index(
        &mut self,
        configured: &[Interface],
        changes: &[Interface],
    ) -> Planned<(u32, Vec<Interface>)> {
        let mut first_problem = None;
        // The index is added to the last octet, so at most 256 indices are worth trying.
        for index in self.allocator.free_indices().take(256) {
            match self.run.addresses.interfaces(configured, changes, index) {
                Ok(interfaces) => return Ok((index, interfaces)),
                Err(problem) => first_problem = first_problem.or(Some(problem)),
            }
        }
        match first_problem {
            Some(problem) => Err(format!(
                "{problem}, and no other free index gives a usable address"
            )),
            None => Err(self.allocator.no_free_index()),
        }
    }

    fn node_patch(&self, request: Option<&ManagedNode>, index: u32) -> Planned<Value> {
        let saved = self.vsphere.saved;
        let layers = [
            self.config.map(|config| &config.node_labels),
            self.vsphere.definition.map(|definition| &definition.labels),
            saved.map(|saved| &saved.node_labels),
            saved.map(|saved| &saved.system_labels),
        ];
        let mut labels: Labels = layers
            .into_iter()
            .flatten()
            .flat_map(Labels::clone)
            .collect();
        let mut annotations = Labels::new();
        if let Some(request) = request {
            labels.extend(pairs(request, &request.spec.labels)?);
            annotations.extend(pairs(request, &request.spec.annotations)?);
        }
        if request.is_some_and(|request| request.spec.control_plane) {
            labels.extend(Node::CONTROL_PLANE_KEYS.map(|key| (key.into(), String::new())));
            labels.insert("master".into(), "true".into());
        } else {
            labels.insert("node-role.kubernetes.io/worker".into(), String::new());
            labels.insert("worker".into(), "true".into());
        }
        let node_type = if request.is_some() {
            NodeType::Managed
        } else {
            NodeType::Autoscaled
        };
        for (key, value) in annotations::of_new_node(&self.vsphere.group.name, index, node_type) {
            annotations.insert(key.into(), value);
        }

        let mut metadata = json!({"labels": labels, "annotations": annotations});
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

/// Parses `key=value` strings. Each is split at its first `=`.
fn pairs(request: &ManagedNode, entries: &[String]) -> Planned<Labels> {
    let mut pairs = Labels::new();
    for entry in entries.iter().filter(|entry| !entry.is_empty()) {
        let (key, value) = entry.split_once('=').unwrap_or((entry, ""));
        if key.is_empty() {
            return Err(format!(
                "ManagedNode {} has a label or an annotation with an empty key",
                request.name
            ));
        }
        pairs.insert(key.into(), value.into());
    }
    Ok(pairs)
}

fn power_on(vm: &str) -> Step {
    let script = Script::one(call("govc vm.power -on", [vm]));
    Step::action(
        format!("Power on {vm}"),
        json!({"action": "power-on", "vm": vm}),
        script,
    )
}

fn wait_for_address(vm: &str) -> Step {
    let script = Script::one(call("await_address", [vm]));
    Step::action(
        format!("Wait for the address of {vm}"),
        json!({"action": "wait-for-address", "vm": vm}),
        script,
    )
}

fn join(vm: &str) -> Step {
    let description = format!("Join {vm} to the cluster with JOIN_COMMAND");
    let script = Script::one(call("join_vm", [vm]));
    Step::action(description, json!({"action": "join", "vm": vm}), script)
}

fn wait_until_ready(node: &str) -> Step {
    // Once the Node is Ready it may run pods, so a later failure must not destroy the VM.
    let script = Script::Commands(vec![call("await_node", [node]), "keep_vm".into()]);
    Step::action(
        format!("Wait until {node} is Ready"),
        json!({"action": "wait-for-ready", "node": node}),
        script,
    )
}

fn record_vm_uuid(node: &str) -> Step {
    let annotation = marks::INSTANCE_ID;
    let command = command(
        r#"kubectl annotate node "$new_node" --overwrite {}="$uuid""#,
        &[annotation],
    );
    let action = json!({"action": "record-vm-uuid", "node": node, "annotation": annotation});
    Step::action(
        format!("Annotate {node} with its VM's UUID"),
        action,
        Script::one(command),
    )
}

fn set_provider_id(node: &str) -> Step {
    Step::action(
        format!("Give {node} the provider ID of its VM, unless it has one"),
        json!({"action": "set-provider-id", "node": node}),
        Script::one("set_provider_id".into()),
    )
}

fn keep_workloads_off(node: &str) -> Step {
    let taints = Node::CONTROL_PLANE_KEYS.map(|key| format!("{key}:NoSchedule"));
    let commands = taints
        .iter()
        .map(|taint| command(r#"kubectl taint node "$new_node" --overwrite {}"#, &[taint]));
    let action = json!({"action": "taint", "node": node, "taints": taints});
    Step::action(
        format!("Keep workloads off {node}"),
        action,
        Script::Commands(commands.collect()),
    )
}
