//! A group's counts for each zone: desired, machines, nodes, ready and up to date. They show where a zone falls short.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::status::Report;

/// A count is None if it is unknown, or if it has no meaning for the group.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ZoneCounts<'a> {
    /// None stands for the machines and Nodes whose zone is unknown.
    pub zone: Option<&'a str>,
    pub desired: Option<i64>,
    pub machines: Option<i64>,
    pub nodes: Option<i64>,
    pub ready: Option<i64>,
    pub up_to_date: Option<i64>,
}

#[derive(Default)]
struct Counts {
    desired: i64,
    machines: i64,
    nodes: i64,
    ready: i64,
    up_to_date: i64,
}

/// Returns an empty list if nothing in the group has a zone.
pub fn by_zone<'a>(report: &'a Report) -> Vec<ZoneCounts<'a>> {
    let Report { group, status } = report;
    let counts = count_by_zone(report);
    if counts.keys().all(Option::is_none) {
        return Vec::new();
    }
    let knows_desired = status.desired.is_some() && !group.desired_by_zone.is_empty();
    let mut rows = Vec::new();
    for (zone, counts) in counts {
        rows.push(ZoneCounts {
            zone,
            desired: knows_desired.then_some(counts.desired),
            machines: status.instances.and(Some(counts.machines)),
            nodes: status.nodes.and(Some(counts.nodes)),
            ready: status.ready.and(Some(counts.ready)),
            up_to_date: status.up_to_date.and(Some(counts.up_to_date)),
        });
    }
    rows.sort_by_key(|row| row.zone.is_none());
    rows
}

fn count_by_zone<'a>(Report { group, .. }: &'a Report) -> BTreeMap<Option<&'a str>, Counts> {
    // If the spec lists only one zone, everything in the group is in that zone.
    let lone_zone = if let [zone] = group.zones {
        Some(zone.as_str())
    } else {
        None
    };
    let mut zones: BTreeMap<Option<&str>, Counts> = BTreeMap::new();
    for &(zone, desired) in &group.desired_by_zone {
        zones.entry(zone).or_default().desired += i64::from(desired);
    }
    for member in &group.members {
        let ordered_in = member.machine.as_ref().and_then(|machine| machine.zone);
        if member.machine.is_some() {
            zones.entry(ordered_in.or(lone_zone)).or_default().machines += 1;
        }
        if member.node.is_some() {
            // Some clouds label a Node with another spelling of the zone than the one its machine was ordered in.
            let zone = ordered_in.or(member.node_zone()).or(lone_zone);
            let counts = zones.entry(zone).or_default();
            counts.nodes += 1;
            counts.ready += i64::from(member.is_ready());
            counts.up_to_date += i64::from(member.up_to_date == Some(true));
        }
    }
    zones
}
