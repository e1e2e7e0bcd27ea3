//! The six annotations by which the autoscaler knows a Node.

use std::collections::{BTreeMap, HashSet};

use serde_json::json;

use super::Planner;
use crate::plan::step::plain_name;
use crate::plan::{Call, Planned, Step};
use crate::source::vsphere::roster::{Member, NodeType};

const NAME: &str = "cluster.autoscaler.nodegroup/name";
const INDEX: &str = "cluster.autoscaler.nodegroup/node-index";
const AUTOPROVISION: &str = "cluster.autoscaler.nodegroup/autoprovision";
const MANAGED: &str = "cluster.autoscaler.nodegroup/managed";
pub const INSTANCE_ID: &str = "cluster.autoscaler.nodegroup/instance-id";
const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

/// All but the VM's UUID.
pub fn of_new_node(group: &str, index: u32, node_type: NodeType) -> BTreeMap<&'static str, String> {
    BTreeMap::from([
        (NAME, group.to_owned()),
        (INDEX, index.to_string()),
        (AUTOPROVISION, (node_type == NodeType::Autoscaled).to_string()),
        (MANAGED, (node_type == NodeType::Managed).to_string()),
        (SCALE_DOWN_DISABLED, (node_type != NodeType::Autoscaled).to_string()),
    ])
}

fn lacking(group: &str, member: &Member) -> BTreeMap<&'static str, String> {
    let marks = member.marks;
    let is_autoscaled = member.node_type == NodeType::Autoscaled;
    let mut wanted = of_new_node(group, member.index, member.node_type);
    wanted.extend(member.vm_uuid().map(|uuid| (INSTANCE_ID, uuid.to_owned())));
    wanted.retain(|&key, _| match key {
        NAME => !marks.group_annotated,
        INDEX => marks.index != Some(member.index),
        AUTOPROVISION => marks.autoprovision != Some(is_autoscaled),
        MANAGED => marks.managed != Some(member.node_type == NodeType::Managed),
        // An operator's `true` on an autoscaled node is theirs to keep.
        SCALE_DOWN_DISABLED => marks.scale_down_disabled.is_none_or(|disabled| !disabled && !is_autoscaled),
        _ => marks.instance_id.is_none(),
    });
    wanted
}

impl Planner<'_> {
    pub(super) fn discovery_patches(&mut self) -> Planned<Vec<Step>> {
        self.plan
            .warnings
            .extend(self.it.roster.duplicates.iter().map(|it| format!("duplicate index: {it}")));
        let leaving: HashSet<_> =
            self.plan.removes.iter().filter_map(|victim| victim.node.as_ref()).collect();
        let mut steps = Vec::new();
        for member in self.it.roster.members.iter().filter(|member| !leaving.contains(&member.node.name)) {
            let annotations = lacking(&self.it.group.name, member);
            if !annotations.is_empty() {
                let (name, patch) =
                    (plain_name(&member.node.name)?, json!({"metadata": {"annotations": annotations}}));
                steps.push(Step::call(
                    format!("Annotate {name} as a member"),
                    Call::PatchNode { name, patch },
                ));
            }
        }
        Ok(steps)
    }
}
