//! What becomes of the Pods of some nodes when those nodes are drained.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::crowding::{self, Shortfall};
use super::demand::Demand;
use super::fate::Fate;
use super::host::{Host, tolerates_cordon};
use super::hosts::Hosts;
use super::obstacle::Obstacle;
use super::packer::Packer;
use crate::model::{Needs, Pod, Resources};

/// How many nodes `Fate::Unknown` names.
const MAX_UNKNOWN_HOSTS: usize = 256;
/// `crowding::prove` starts from one Pod that found no room, and checks every Node to show that the evicted Pods cannot
/// all fit. That check is slow in a large cluster, so we run it for at most this many Pods of one drain.
const MAX_PROOFS: usize = 2;
/// Only this many of the largest Pods of one drain are checked against an unlucky order.
const MAX_REORDERED_PODS: usize = 32;

pub struct Relocation<'a> {
    /// The largest Pod comes first.
    pub fates: Vec<(Demand<'a>, Fate<'a>)>,
    /// Set if it is certain that not all the crowded Pods find room.
    pub shortfall: Option<Shortfall<'a>>,
}

impl<'a> Hosts<'a> {
    /// Returns the Pods that their controllers would create again, with the largest first.
    pub(super) fn demands_from(&self, drained: &HashSet<usize>) -> Vec<Demand<'a>> {
        let mut demands = Vec::new();
        for &position in drained {
            for pod in Pod::to_evict_from(self.snapshot, &self.all[position].node.name) {
                if !pod.is_unmanaged && !pod.is_terminating() {
                    demands.push(Demand::of(self.snapshot, pod));
                }
            }
        }
        demands.sort_by_key(|Demand { pod, needs, .. }| {
            (
                Reverse((needs.requests.cpu, needs.requests.memory)),
                &pod.namespace,
                &pod.name,
                &pod.node,
            )
        });
        demands
    }

    /// `drained` has the positions of the hosts that are drained together.
    pub fn relocate(&self, drained: &HashSet<usize>) -> Relocation<'a> {
        // A Pod is most likely to suit the other nodes of its own group.
        let first = drained
            .iter()
            .min()
            .map(|&position| self.ranges[self.all[position].group].start);
        let mut packer = Packer::new(self, drained, 0..self.all.len(), first.unwrap_or(0));
        let mut of_replicas: HashMap<*const Needs, Fate> = HashMap::new();
        let mut fates = Vec::new();
        for demand in self.demands_from(drained) {
            let fate = if packer.place(&demand) {
                Fate::Moves
            } else if demand.volumes.is_empty() {
                let known = of_replicas.entry(demand.needs);
                known
                    .or_insert_with(|| self.fate_without_room(&demand, &packer))
                    .clone()
            } else {
                self.fate_without_room(&demand, &packer)
            };
            fates.push((demand, fate));
        }
        let mut crowded = Vec::from_iter(0..fates.len());
        crowded.retain(|&number| match fates[number].1 {
            Fate::Crowded => true,
            Fate::WaitsForNode(group) => {
                self.lack_of_nodes.is_none() && !self.reports[group].group.grows_on_demand()
            }
            _ => false,
        });
        self.allow_for_any_order(&mut fates, &packer);
        self.allow_for_preemption(&mut fates, drained);
        let prove = |&number: &usize| crowding::prove(self, drained, &fates[number].0, &fates);
        let shortfall = crowded.iter().take(MAX_PROOFS).find_map(prove);
        Relocation { fates, shortfall }
    }

    /// We place the largest Pods first, but the scheduler takes them as they come, and may spend the room on small ones.
    fn allow_for_any_order(&self, fates: &mut [(Demand<'a>, Fate<'a>)], packer: &Packer<'_, 'a>) {
        for number in 0..fates.len().min(MAX_REORDERED_PODS) {
            let (demand, fate) = &fates[number];
            if matches!(fate, Fate::Moves)
                && crowding::could_be_shut_out(
                    packer.others().map(|position| &self.all[position]),
                    number,
                    fates,
                )
                && !self.may_come_back(demand, packer.drained)
                && self.growing_group_for(demand).is_none()
            {
                fates[number].1 = Fate::Crowded;
            }
        }
    }

    /// A Pod that preempts may free more room than it takes, and a Pod of a lower priority may then fit into the rest.
    fn allow_for_preemption(&self, fates: &mut [(Demand<'a>, Fate<'a>)], drained: &HashSet<usize>) {
        let without_room = fates
            .iter()
            .filter(|(_, fate)| matches!(fate, Fate::Preempts | Fate::Crowded));
        let Some(strongest) = crowding::strongest(without_room.map(|(demand, _)| demand)) else {
            return;
        };
        for (demand, fate) in fates {
            let may_get_room = |(position, host): (usize, &Host<'a>)| {
                !drained.contains(&position)
                    && host.mismatch(demand).is_none()
                    && demand
                        .needs
                        .requests
                        .fits_in(&host.load().free_for(strongest))
            };
            if matches!(fate, Fate::Stuck(_)) && self.all.iter().enumerate().any(may_get_room) {
                *fate = Fate::Crowded;
            }
        }
    }

    /// Whether the scheduler may put the Pod on one of the drained nodes again.
    pub(super) fn may_come_back(&self, demand: &Demand<'a>, drained: &HashSet<usize>) -> bool {
        tolerates_cordon(demand.needs)
            && drained
                .iter()
                .any(|&position| self.all[position].mismatch(demand).is_none())
    }

    fn fate_without_room(&self, demand: &Demand<'a>, packer: &Packer<'_, 'a>) -> Fate<'a> {
        let fits = |free: &Resources| demand.needs.requests.fits_in(free);
        let (mut obstacle, mut unknown) = (Obstacle::of_no_nodes(), Vec::new());
        let (mut fits_alone, mut preempts, mut has_unfit_host) = (false, false, false);
        for position in packer.others() {
            let host = &self.all[position];
            match host.mismatch(demand) {
                None if fits(&host.load().free) && !host.is_dependable() => has_unfit_host = true,
                None if fits(&host.load().free) && !host.is_known() => unknown.push(position),
                None if fits(&host.load().free) => fits_alone = true,
                None if fits(&host.load().free_for(demand.needs)) => preempts = true,
                None if host.is_pruned() => unknown.push(position),
                mismatch => obstacle.add(host, mismatch),
            }
        }
        unknown.truncate(MAX_UNKNOWN_HOSTS);
        if !unknown.is_empty() {
            Fate::Unknown(unknown)
        } else if preempts {
            Fate::Preempts
        } else if has_unfit_host && !fits_alone {
            Fate::LandsOnUnfitNode
        } else if self.may_come_back(demand, packer.drained) {
            Fate::ComesBack
        } else if let Some(group) = self.growing_group_for(demand) {
            Fate::WaitsForNode(group)
        } else if self.lack_of_nodes.is_some() {
            Fate::Unknown(Vec::new())
        } else if fits_alone {
            Fate::Crowded
        } else {
            Fate::Stuck(obstacle)
        }
    }
}
