//! Settles what two sources have both found, so that no group and no Node is counted twice.

use std::collections::HashSet;

use crate::model::Group;

pub fn drop_copies(groups: &mut Vec<Group>) {
    if groups.iter().all(|group| group.twin.is_none()) {
        return;
    }
    let present: HashSet<&str> = groups.iter().map(Group::long_name).collect();
    let mut copies: HashSet<String> = HashSet::new();
    for group in groups.iter() {
        if let Some(twin) = group
            .twin
            .as_ref()
            .filter(|twin| present.contains(&*twin.long_name))
        {
            copies.insert(
                if twin.is_authoritative {
                    group.long_name()
                } else {
                    &twin.long_name
                }
                .into(),
            );
        }
    }
    groups.retain(|group| !copies.contains(group.long_name()));
}

/// Two systems may each have a label on one Node. The Node then stays in the group that has its machine or writes a
/// status, or else in the first that has claimed it.
pub fn keep_nodes_in_one_group<'a>(groups: &mut Vec<Group<'a>>) {
    if !groups.iter().any(Group::is_read_only) {
        return;
    }
    let mut taken: HashSet<&'a str> = HashSet::new();
    for group in groups.iter() {
        for member in &group.members {
            if member.machine.is_some() || !group.is_read_only() {
                taken.extend(member.local_node().map(|node| node.name.as_str()));
            }
        }
    }
    groups.retain_mut(|group| {
        if !group.is_read_only() {
            return true;
        }
        let had_only_nodes = group.is_only_nodes() && !group.members.is_empty();
        group.members.retain(|member| match member.local_node() {
            Some(node) if member.machine.is_none() => taken.insert(&node.name),
            _ => true,
        });
        !had_only_nodes || !group.members.is_empty()
    });
}
