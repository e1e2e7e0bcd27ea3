//! Adds what cluster-autoscaler knows to the groups that already exist. An id that matches none of them becomes a group
//! of its own.

use std::collections::BTreeMap;

use super::diagnose;
use super::events::{self, FailedScaleUps};
use super::join::Index;
use super::status::GroupStatus;
use super::status_map::StatusConfigMap;
use crate::model::{
    CountedNodes, Group, MachineListing, NodeListing, ReachedBy, Requirement, Size, Snapshot,
    Status, StatusField, Storage, saturate,
};
use crate::time::Time;

pub const NAME: &str = "autoscaler";

/// One of cluster-autoscaler's node groups. One of our groups may consist of several parts, one for each zone.
#[derive(Clone, Copy)]
struct Part<'a> {
    status: &'a GroupStatus,
    is_stale: bool,
}

pub fn extend<'a>(snapshot: &'a Snapshot, groups: &mut Vec<Group<'a>>, now: Time) {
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

    let index = Index::new(groups.iter());
    let mut parts_by_group: BTreeMap<usize, Vec<Part>> = BTreeMap::new();
    for (id, part) in parts {
        let position = index.position_of(id).unwrap_or_else(|| {
            groups.push(own_group(part));
            groups.len() - 1
        });
        parts_by_group.entry(position).or_default().push(part);
    }
    for (position, parts) in parts_by_group {
        add_parts(&mut groups[position], &parts, &mut failures, now);
    }
    for (id, event) in failures {
        if let Some(position) = index.position_of(id) {
            let finding = diagnose::failed_lately(&groups[position], event, now);
            groups[position].findings.extend(finding);
        }
    }
}

fn own_group(Part { status, is_stale }: Part<'_>) -> Group<'_> {
    let name = status
        .id
        .rsplit_once("/instanceGroups/")
        .map_or(&*status.id, |(_, name)| name);
    let mut group = Group::new(name, NAME);
    group.aliases.push(status.id.as_str().into());
    group.autoscaler_ids.push(status.id.clone());
    group.machine_listing = MachineListing::Hidden;
    let health = &status.health;
    group.storage = Storage::Elsewhere(Box::new(Status {
        nodes: Some(health.registered.into()),
        ready: Some(health.ready.into()),
        ..Status::default()
    }));
    group.node_listing = NodeListing::Counted(CountedNodes {
        total: health.registered,
        ready: Some(health.ready),
        in_transition: health
            .registered
            .saturating_sub(health.ready)
            .saturating_sub(health.unready),
    });
    group.required = Requirement::new(health.registered.min(1), "");
    if is_stale {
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
    if !group.is_only_nodes() {
        return;
    }
    let sum = |field: fn(&GroupStatus) -> u32| {
        saturate(parts.iter().map(|part| u64::from(field(part.status))).sum())
    };
    let (desired, min, max) = (
        sum(|status| status.target),
        sum(|status| status.min),
        sum(|status| status.max),
    );
    if parts.iter().any(|part| part.is_stale) {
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
        min: Some(min),
        max: Some(max),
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
    if min > 0 {
        group.required = Requirement {
            unenforced: min.saturating_sub(desired),
            ..Requirement::new(min, format!("cluster-autoscaler's minSize is {min}"))
        };
    }
    group.findings.extend(diagnose::below_minimum(desired, min));
}
