//! Pods that would each fit alone, but compete for the same room.
//!
//! One failed attempt to pack them proves nothing, because the scheduler may choose other places. So the proof compares
//! totals that no choice changes.

use std::collections::{BTreeMap, HashSet};
use std::iter;

use super::demand::Demand;
use super::fate::Fate;
use super::host::Host;
use super::hosts::Hosts;
use crate::model::{Needs, Pod, Resources};
use crate::text::{agreeing, counted};

pub struct Shortfall<'a> {
    /// The Pods that compete for the same nodes. The scheduler decides which of them stay Pending.
    pub pods: Vec<&'a Pod>,
    /// A clause about those Pods.
    pub reason: String,
}

/// Counts the room on the nodes that suit `crowded` and on the nodes that may still come, and the Pods that can go nowhere else.
pub fn prove<'a>(
    hosts: &Hosts<'a>,
    drained: &HashSet<usize>,
    crowded: &Demand<'a>,
    fates: &[(Demand<'a>, Fate)],
) -> Option<Shortfall<'a>> {
    let staying = hosts
        .all
        .iter()
        .enumerate()
        .filter(|(position, _)| !drained.contains(position));
    let (suitable, others): (Vec<_>, Vec<_>) = staying
        .map(|(_, host)| host)
        .partition(|host| host.mismatch(crowded).is_none());
    let growing = (0..hosts.reports.len()).filter(|&group| hosts.growth[group].adds_node());
    let growing: Vec<_> = growing
        .map(|group| (group, hosts.room_to_come(group)))
        .collect();
    let (mut rivals, mut awaited) = (Vec::new(), BTreeMap::new());
    for (demand, fate) in fates {
        let has_same_rules = crowded.volumes.is_empty()
            && demand.needs.terms == crowded.needs.terms
            && demand.needs.tolerations == crowded.needs.tolerations;
        let is_rival = matches!(fate, Fate::Moves | Fate::Crowded | Fate::WaitsForNode(_))
            && (has_same_rules || others.iter().all(|host| host.mismatch(demand).is_some()))
            && !hosts.may_come_back(demand, drained);
        if !is_rival {
            continue;
        }
        let own = growing
            .iter()
            .filter(|(group, _)| hosts.adds_node_for(*group, demand));
        let bounded: Option<Vec<_>> = own
            .map(|(group, room)| Some((group, room.as_ref()?)))
            .collect();
        if let Some(bounded) = bounded {
            rivals.push(demand);
            awaited.extend(bounded);
        }
    }
    let preempting = fates
        .iter()
        .filter(|(_, fate)| matches!(fate, Fate::Preempts | Fate::Crowded));
    let strongest = strongest(
        preempting
            .map(|(demand, _)| demand)
            .chain(rivals.iter().copied()),
    )
    .unwrap_or(crowded.needs);
    let mut free: Vec<Resources> = suitable
        .iter()
        .map(|host| host.load().free_for(strongest))
        .collect();
    for (count, room) in awaited.values() {
        free.extend(iter::repeat_n(room.clone(), rivals.len().min(*count)));
    }
    let nodes = match free.len() {
        _ if !awaited.is_empty() => {
            "the other nodes that suit them, with those that can still be added, have".into()
        }
        1 => "the only other node that suits them has".into(),
        count => format!("the {count} other nodes that suit them have"),
    };
    by_totals(&rivals, &free, &nodes)
        .or_else(|| by_places(&rivals, &crowded.needs.requests, &free, &nodes))
}

/// Whether the other Pods could take the room of every host on which the Pod at `number` fits.
pub fn could_be_shut_out<'h, 'a: 'h>(
    hosts: impl Iterator<Item = &'h Host<'a>>,
    number: usize,
    fates: &[(Demand<'a>, Fate)],
) -> bool {
    let own = &fates[number].0;
    let fits = |demand: &Demand, free: &Resources| demand.needs.requests.fits_in(free);
    let others = fates
        .iter()
        .enumerate()
        .filter(|&(other, _)| other != number);
    let mut others: Vec<&Demand> = others.map(|(_, (demand, _))| demand).collect();
    for host in hosts.filter(|host| fits(own, &host.load().free) && host.mismatch(own).is_none()) {
        let mut left = host.load().free.clone();
        others.retain(|other| {
            let moves_here =
                fits(own, &left) && fits(other, &left) && host.mismatch(other).is_none();
            if moves_here {
                left.subtract(&other.needs.requests);
            }
            !moves_here
        });
        if fits(own, &left) {
            return false;
        }
    }
    true
}

/// Returns the needs of the Pod that can preempt the most.
pub fn strongest<'d, 'a: 'd>(demands: impl Iterator<Item = &'d Demand<'a>>) -> Option<&'a Needs> {
    let preempting = demands
        .map(|demand| demand.needs)
        .filter(|needs| !needs.never_preempts);
    preempting.max_by_key(|needs| needs.priority)
}

fn by_totals<'a>(rivals: &[&Demand<'a>], free: &[Resources], nodes: &str) -> Option<Shortfall<'a>> {
    let (mut requested, mut available) = (Resources::default(), Resources::default());
    for demand in rivals {
        requested.add(&demand.needs.requests);
    }
    for own in free {
        // A node that has overcommitted a resource takes nothing from the others.
        let mut positive = Resources::default();
        positive.raise_to(own);
        available.add(&positive);
    }
    let name = requested.first_lacking_in(&available)?;
    let (wanted, left) = (
        Resources::quantity(name, requested.get(name)),
        Resources::quantity(name, available.get(name)),
    );
    let asking = rivals
        .iter()
        .filter(|demand| demand.needs.requests.get(name) > 0);
    Some(Shortfall {
        pods: asking.map(|demand| demand.pod).collect(),
        reason: match name {
            Resources::PODS => format!(
                "{nodes} places for only {}",
                counted(available.pods as usize, "more pod")
            ),
            _ => format!("together they request {wanted} {name}, and {nodes} {left} free"),
        },
    })
}

/// Counts how many Pods of this size fit, and how many of the rivals are at least as large.
fn by_places<'a>(
    rivals: &[&Demand<'a>],
    size: &Resources,
    free: &[Resources],
    nodes: &str,
) -> Option<Shortfall<'a>> {
    let mut places: i64 = 0;
    for own in free {
        let by_resource = size
            .iter()
            .map(|(name, amount)| own.get(name).max(0) / amount);
        places = places.saturating_add(by_resource.min()?);
    }
    let large = rivals
        .iter()
        .filter(|demand| size.fits_in(&demand.needs.requests));
    let pods: Vec<&Pod> = large.map(|demand| demand.pod).collect();
    let reason = format!(
        "{nodes} room for only {places} {} of that size",
        agreeing(places as usize, "pod", "pods")
    );
    (pods.len() as i64 > places).then_some(Shortfall { pods, reason })
}
