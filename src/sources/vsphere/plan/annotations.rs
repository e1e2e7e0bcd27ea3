//! The six annotations that the autoscaler uses to recognize its Nodes.

use std::collections::BTreeMap;

use serde_json::json;

use super::removal::not_protected;
use super::{Draft, Patched, patch};
use crate::plan::{Planned, Step, cluster};
use crate::sources::vsphere::files::NodeType;
use crate::sources::vsphere::marks::{
    AUTOPROVISION, GROUP, INDEX, INSTANCE_ID, MANAGED, SCALE_DOWN_DISABLED,
};
use crate::sources::vsphere::members::VmMember;

/// Returns every annotation except the one for the VM's UUID, which is not known until the VM exists.
pub fn of_new_node(group: &str, index: u32, node_type: NodeType) -> BTreeMap<&'static str, String> {
    BTreeMap::from([
        (GROUP, group.to_owned()),
        (INDEX, index.to_string()),
        (
            AUTOPROVISION,
            (node_type == NodeType::Autoscaled).to_string(),
        ),
        (MANAGED, (node_type == NodeType::Managed).to_string()),
        (
            SCALE_DOWN_DISABLED,
            (node_type != NodeType::Autoscaled).to_string(),
        ),
    ])
}

/// Returns the annotations that a member lacks, or that have a wrong value.
fn missing(group: &str, member: &VmMember) -> BTreeMap<&'static str, String> {
    let marks = member.marks;
    let is_autoscaled = member.node_type == NodeType::Autoscaled;
    let mut missing = of_new_node(group, member.index, member.node_type);
    if marks.is_group_annotated {
        missing.remove(GROUP);
    }
    if marks.index == Some(member.index) {
        missing.remove(INDEX);
    }
    if marks.autoprovision == Some(is_autoscaled) {
        missing.remove(AUTOPROVISION);
    }
    if marks.managed == Some(member.node_type == NodeType::Managed) {
        missing.remove(MANAGED);
    }
    // If an operator has disabled scale-down on an autoscaled node, we keep that setting.
    if marks
        .scale_down_disabled
        .is_some_and(|disabled| disabled || is_autoscaled)
    {
        missing.remove(SCALE_DOWN_DISABLED);
    }
    if let (None, Some(uuid)) = (&marks.instance_id, member.vm_uuid()) {
        missing.insert(INSTANCE_ID, uuid.to_owned());
    }
    missing
}

impl Draft<'_, '_> {
    pub(super) fn discovery_patches(&mut self) -> Planned<Vec<Step>> {
        let members = &self.vsphere.members;
        self.plan.warnings.extend(
            members
                .duplicates
                .iter()
                .map(|pair| format!("duplicate index: {pair}")),
        );
        if self.snapshot.has_filtered_objects {
            self.plan.warnings.push(
                "the plan adds no annotations, because the input came through a hook's \
                     filter, which may have dropped existing ones"
                    .into(),
            );
            return Ok(Vec::new());
        }
        let leaving = self.leaving_nodes();
        let mut steps = Vec::new();
        for member in &members.current {
            let name = member.node.name.as_str();
            let annotations = missing(&self.vsphere.group.name, member);
            if annotations.is_empty() || leaving.contains(name) {
                continue;
            }
            let mut checks = Vec::new();
            if steps.is_empty() {
                checks.push(self.run.cluster_witnesses.check(None));
            }
            checks.push(cluster::same_node(member.node));
            if annotations
                .get(SCALE_DOWN_DISABLED)
                .is_some_and(|disabled| disabled == "false")
            {
                checks.push(not_protected(name));
            }
            let body = json!({"metadata": {"annotations": annotations}});
            steps.push(
                patch(
                    format!("Annotate {name} as a member"),
                    Patched::Node,
                    name,
                    body,
                )?
                .after(checks),
            );
        }
        Ok(steps)
    }
}
