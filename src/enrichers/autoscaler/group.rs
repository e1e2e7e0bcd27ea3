//! Adds what cluster-autoscaler knows to the groups that already exist. An id that matches none of them becomes a group
//! of its own.

use std::collections::BTreeMap;

use super::events::{self, FailedScaleUps};
use super::join::Index;
use super::naming::{Pool, instance_group};
use super::status::GroupStatus;
use super::status_map::StatusConfigMap;
use super::{diagnose, scale_down};
use crate::model::{
    Autoscaler, CountedNodes, Group, MachineListing, NodeListing, ReachedBy, Requirement, Size,
    Snapshot, Status, StatusField, Storage, saturate,
};
use crate::rules::eviction::Budgets;
use crate::time::Time;

pub const NAME: &str = "autoscaler";

/// One of cluster-autoscaler's node groups. One of our groups may consist of several parts, one for each zone.
#[derive(Clone, Copy)]
struct Part<'a> {
    status: &'a GroupStatus,
    is_stale: bool,
}

pub fn extend<'a>(snapshot: &'a Snapshot, groups: &mut Vec<Group<'a>>, now: Time) {
    // A source's limits exist only for cluster-autoscaler, whose status ConfigMap may be switched off.
    for group in groups.iter_mut() {
        if group
            .size
            .is_some_and(|size| size.max > size.min.or(Some(0)))
        {
            group
                .autoscaler
                .get_or_insert(Autoscaler::ClusterAutoscaler);
        }
    }
    let mut failures = events::failed_scale_ups(snapshot);
    let mut maps: Vec<&StatusConfigMap> = snapshot.all().collect();
    if maps.is_empty() && failures.is_empty() {
        return;
    }
    // An autoscaler that was killed leaves its ConfigMap behind, so the newest ConfigMap takes precedence.
    maps.sort_by_key(|map| map.status.time);
    let mut parts: BTreeMap<&str, Part> = BTreeMap::new();
    for map in maps {
        parts.extend(map.groups().iter().map(|status| {
            (
                &*status.id,
                Part {
                    status,
                    is_stale: map.is_stale(now),
                },
            )
        }));
    }

    let index = Index::new(
        &Vec::from_iter(&*groups),
        &Vec::from_iter(parts.values().map(|part| part.status)),
    );
    let mut parts_by_group: BTreeMap<usize, Vec<Part>> = BTreeMap::new();
    // The ids of a pool's zones make one group, even if that pool has no Nodes.
    let mut unmatched: BTreeMap<Result<Pool, &str>, Vec<Part>> = BTreeMap::new();
    for (id, part) in parts {
        match index.position_of(id) {
            Some(position) => parts_by_group.entry(position).or_default().push(part),
            None => unmatched
                .entry(index.pool_in(id).ok_or(id))
                .or_default()
                .push(part),
        }
    }
    for (identity, parts) in unmatched {
        groups.push(own_group(identity, &parts));
        parts_by_group.insert(groups.len() - 1, parts);
    }
    let budgets = Budgets::of(snapshot);
    for (position, parts) in parts_by_group {
        let group = &mut groups[position];
        add_parts(group, &parts, &mut failures, now);
        if parts
            .iter()
            .any(|part| !part.is_stale && part.status.target > part.status.min)
        {
            let finding = scale_down::check(snapshot, &budgets, group, now);
            group.findings.extend(finding);
        }
    }
    for (id, event) in failures {
        if let Some(position) = index.position_of(id) {
            let finding = diagnose::failed_lately(&groups[position], event, now);
            groups[position].findings.extend(finding);
        }
    }
}

fn total(parts: &[Part], field: fn(&GroupStatus) -> u32) -> u32 {
    saturate(parts.iter().map(|part| u64::from(field(part.status))).sum())
}

fn short_name(id: &str) -> &str {
    instance_group(id).map_or(id, |(_, name)| name)
}

/// `identity` is the pool that the parts name, or else the id of the only part.
fn own_group<'a>(identity: Result<Pool<'a>, &'a str>, parts: &[Part<'a>]) -> Group<'a> {
    let mut group = Group::new(identity.map_or_else(short_name, |pool| pool.name), NAME);
    if let Ok(pool) = identity {
        // The group keeps its place in a timeline when it gets its first Node, and so becomes a group by label.
        group.id = Some(format!("{}={}", pool.label, pool.name).into());
        group.aliases.push(pool.name.into());
        group.node_labels.push((pool.label.into(), pool.name));
    }
    for Part { status, .. } in parts {
        group
            .aliases
            .extend([status.id.as_str().into(), short_name(&status.id).into()]);
        group.autoscaler_ids.push(status.id.clone());
    }
    group.machine_listing = MachineListing::Hidden;
    let registered = total(parts, |status| status.health.registered);
    let ready = total(parts, |status| status.health.ready);
    let unready = total(parts, |status| status.health.unready);
    group.storage = Storage::Elsewhere(Box::new(Status {
        nodes: Some(registered.into()),
        ready: Some(ready.into()),
        ..Status::default()
    }));
    group.node_listing = NodeListing::Counted(CountedNodes {
        total: registered,
        ready: Some(ready),
        in_transition: registered.saturating_sub(ready).saturating_sub(unready),
    });
    group.required = Requirement::new(registered.min(1), "");
    if parts.iter().any(|part| part.is_stale) {
        group.mark_unknown(
            StatusField::ALL,
            "this group is known only from cluster-autoscaler's status, which is stale".to_owned(),
        );
    }
    group
}

fn add_parts(group: &mut Group, parts: &[Part], failures: &mut FailedScaleUps, now: Time) {
    for Part { status, .. } in parts {
        let findings = diagnose::of_group(group, status, failures.remove(&*status.id), now);
        group.findings.extend(findings);
    }
    let sum = |field| total(parts, field);
    let (desired, min, max) = (
        sum(|status| status.target),
        sum(|status| status.min),
        sum(|status| status.max),
    );
    let is_stale = parts.iter().any(|part| part.is_stale);
    if !is_stale {
        group
            .autoscaler
            .get_or_insert(Autoscaler::ClusterAutoscaler);
        group.is_in_backoff = parts.iter().all(|part| part.status.backoff.is_some());
    }
    let is_read_only = group.is_read_only();
    // A source may know the machines of a group but not its limits, or the limits but not the target size.
    if let Some(size) = &mut group.size
        && is_read_only
        && !is_stale
        && size.max.is_none()
    {
        (size.min, size.max) = (Some(min), Some(max));
    }
    let lacks_target = is_read_only
        && !group.shows_machines()
        && group.size.is_some_and(|size| size.desired.is_none());
    if !group.is_only_nodes() && !lacks_target {
        return;
    }
    if is_stale {
        if let Storage::Elsewhere(stored) = &mut group.storage {
            (stored.desired, stored.min, stored.max) =
                (Some(desired.into()), Some(min.into()), Some(max.into()));
        }
        return;
    }
    group.findings.extend(diagnose::unseen_nodes(
        group,
        sum(|status| status.health.ready),
        sum(|status| status.health.unready),
    ));
    group.size = Some(Size {
        desired: Some(desired),
        requested: desired,
        min: group.size.and_then(|size| size.min).or(Some(min)),
        max: group.size.and_then(|size| size.max).or(Some(max)),
        reached_by: ReachedBy::Nodes,
        is_stated: true,
    });
    if desired > group.node_count() {
        // Nothing records when the cloud began to replace a machine. But cluster-autoscaler times that itself, and counts
        // the machine as long unregistered after 15 minutes.
        let is_replacing = sum(|status| status.health.unregistered) > 0
            && sum(|status| status.health.long_unregistered) == 0;
        let scale_ups = parts.iter().filter_map(|part| part.status.scaling_up_since);
        group.scaling_since = scale_ups.min().or(is_replacing.then_some(now));
    }
    if min > 0 && !lacks_target {
        group.required = Requirement {
            unenforced: min.saturating_sub(desired),
            ..Requirement::new(min, format!("cluster-autoscaler's minSize is {min}"))
        };
    }
    group.findings.extend(diagnose::below_minimum(desired, min));
}
