//! Refuses a state file that does not match the input's Nodes. Two clusters that were set up from one template have the
//! same group and node names, so only a VM's UUID proves that a state file and a Node belong together.

use std::collections::HashSet;

use crate::model::Snapshot;
use crate::plan::{Change, Planned, Task};
use crate::sources::vsphere::group::{LimitsFrom, VsphereGroup};
use crate::sources::vsphere::marks::vm_uuid_of;

pub fn check(snapshot: &Snapshot, vsphere: &VsphereGroup, task: &Task) -> Planned<()> {
    if let Some(mismatch) = mismatch_of_uuids(vsphere) {
        return Err(format!(
            "the input contradicts itself: {mismatch}. The state file is outdated or comes \
             from another cluster; use the current state file, or leave it out"
        ));
    }
    let members = &vsphere.members;
    let has_no_nodes = members.current.is_empty() && members.others.is_empty();
    let acts_on_absence = task.prune || matches!(task.change, Change::Reconcile);
    if has_no_nodes
        && !members.former.is_empty()
        && acts_on_absence
        && !snapshot.coverage.assume_complete
    {
        return Err(
            "the state file has members, but no Node in the input names this group; if the \
             input has all the Nodes of the right cluster, add --assume-complete"
                .into(),
        );
    }
    if let Some(stated) = task.stated_max
        && task.prune
        && vsphere.limits_from == LimitsFrom::State
        && task.max < stated.min(members.size() as i64)
    {
        return Err(format!(
            "the input contradicts itself: --nodes gives a maximum of {stated}, but the state \
             file gives a maximum of {}",
            task.max
        ));
    }
    Ok(())
}

fn mismatch_of_uuids(vsphere: &VsphereGroup) -> Option<String> {
    let mut has_uuids = false;
    for member in &vsphere.members.current {
        let Some(uuid) = vm_uuid_of(member.node) else {
            continue;
        };
        has_uuids = true;
        if let Some(saved) = member.saved.filter(|saved| !saved.vm_uuid.is_empty())
            && !uuid.eq_ignore_ascii_case(&saved.vm_uuid)
        {
            return Some(format!(
                "Node {} runs on the VM with the UUID {uuid}, but the state file gives the \
                 UUID {}",
                member.node.name, saved.vm_uuid
            ));
        }
    }
    let saves_uuids = vsphere
        .saved?
        .nodes
        .values()
        .any(|saved| !saved.vm_uuid.is_empty());
    (has_uuids && saves_uuids && !has_saved_vm_as_node(vsphere))
        .then(|| "none of the group's Nodes runs on a VM that is in the state file".into())
}

pub fn has_saved_vm_as_node(vsphere: &VsphereGroup) -> bool {
    let saved = vsphere.saved.iter().flat_map(|saved| saved.nodes.values());
    let saved: HashSet<String> = saved.map(|saved| saved.vm_uuid.to_lowercase()).collect();
    let members = &vsphere.members;
    let nodes = members
        .current
        .iter()
        .map(|member| member.node)
        .chain(members.others.iter().copied());
    nodes
        .filter_map(vm_uuid_of)
        .any(|uuid| saved.contains(&uuid.to_lowercase()))
}
