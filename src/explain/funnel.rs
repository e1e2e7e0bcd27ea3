//! Desired, machines, nodes, ready, up to date: where along that line a zone falls short.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::group::Facet;
use crate::status::Report;

/// A stage is None where it is unknown, or has no meaning for the group.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Funnel<'a> {
    /// None for whatever shows no zone.
    pub zone: Option<&'a str>,
    pub desired: Option<i64>,
    pub machines: Option<i64>,
    pub nodes: Option<i64>,
    pub ready: Option<i64>,
    pub up_to_date: Option<i64>,
}

pub fn by_zone<'a>(Report { group, status, .. }: &'a Report) -> Vec<Funnel<'a>> {
    let per_zone = group
        .node_group
        .filter(|_| group.size.is_some() && group.knows(Facet::Desired));
    let zero = |total: Option<i64>| total.map(|_| 0);
    let empty = Funnel {
        zone: None,
        desired: per_zone.map(|_| 0),
        machines: zero(status.instances),
        nodes: zero(status.nodes),
        ready: zero(status.ready),
        up_to_date: zero(status.up_to_date),
    };
    let mut zones: BTreeMap<Option<&str>, Funnel> = BTreeMap::new();
    let mut add =
        |zone, stage: for<'f> fn(&'f mut Funnel<'a>) -> &'f mut Option<i64>, amount: u32| {
            stage(zones.entry(zone).or_insert(Funnel { zone, ..empty }))
                .iter_mut()
                .for_each(|it| *it += i64::from(amount));
        };

    // A lone zone is the zone of everything in the group.
    let lone = if let [zone] = group.zones {
        Some(zone.as_str())
    } else {
        None
    };
    group
        .zones
        .iter()
        .for_each(|zone| add(Some(zone.as_str()), |it| &mut it.desired, 0));
    group.pools.iter().for_each(|pool| {
        add(
            pool.zone.as_deref().or(lone),
            |it| &mut it.desired,
            pool.replicas,
        )
    });
    group
        .instances
        .iter()
        .for_each(|instance| add(instance.zone.or(lone), |it| &mut it.machines, 1));
    // Some clouds label a Node with another spelling of the zone than the one its machine was ordered in.
    let ordered_in: HashMap<&str, &str> = group
        .instances
        .iter()
        .filter_map(|it| Some((it.node?.name.as_str(), it.zone?)))
        .collect();
    for member in &group.members {
        let zone = ordered_in
            .get(member.node.name.as_str())
            .copied()
            .or(member.node.zone.as_deref())
            .or(lone);
        add(zone, |it| &mut it.nodes, 1);
        add(zone, |it| &mut it.ready, member.node.ready.into());
        add(
            zone,
            |it| &mut it.up_to_date,
            (member.up_to_date == Some(true)).into(),
        );
    }

    let minimum = per_zone.map(|spec| i64::from(spec.min_per_zone));
    for zone in group.zones {
        zones
            .entry(Some(zone))
            .and_modify(|funnel| funnel.desired = funnel.desired.max(minimum));
    }
    let mut zones: Vec<_> = zones.into_values().collect();
    zones.sort_by_key(|funnel| funnel.zone.is_none());
    if zones.iter().any(|funnel| funnel.zone.is_some()) {
        zones
    } else {
        Vec::new()
    }
}
