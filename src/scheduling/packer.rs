//! Looks for one way to fit some Pods onto the hosts that stay.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::ptr;

use super::demand::Demand;
use super::hosts::Hosts;
use crate::model::{Needs, Resources};

pub struct Packer<'h, 'a> {
    hosts: &'h Hosts<'a>,
    pub drained: &'h HashSet<usize>,
    scope: Range<usize>,
    /// The search starts at the host that took the last Pod, so that it does not pass the full hosts again each time.
    cursor: usize,
    left: HashMap<usize, Resources>,
    /// Room only shrinks, so the replicas of a Pod that has not fitted need no search.
    unfit: HashSet<*const Needs>,
}

impl<'h, 'a> Packer<'h, 'a> {
    pub fn new(
        hosts: &'h Hosts<'a>,
        drained: &'h HashSet<usize>,
        scope: Range<usize>,
        cursor: usize,
    ) -> Self {
        Self {
            hosts,
            drained,
            scope,
            cursor,
            left: HashMap::new(),
            unfit: HashSet::new(),
        }
    }

    /// Returns the positions of the hosts that stay.
    pub fn others(&self) -> impl Iterator<Item = usize> + use<'h> {
        let drained = self.drained;
        self.candidates()
            .filter(move |position| !drained.contains(position))
    }

    fn candidates(&self) -> impl Iterator<Item = usize> + use<> {
        (self.cursor..self.scope.end).chain(self.scope.start..self.cursor)
    }

    pub fn place(&mut self, demand: &Demand<'a>) -> bool {
        let (requests, replicas) = (&demand.needs.requests, ptr::from_ref(demand.needs));
        if self.unfit.contains(&replicas) {
            return false;
        }
        for position in self.candidates() {
            let host = &self.hosts.all[position];
            let could_fit_alone = host.is_known()
                && host.is_dependable()
                && requests.fits_in(&host.load().free)
                && host.mismatch(demand).is_none();
            if !could_fit_alone || self.drained.contains(&position) {
                continue;
            }
            let left = self
                .left
                .entry(position)
                .or_insert_with(|| host.load().free.clone());
            if requests.fits_in(left) {
                left.subtract(requests);
                self.cursor = position;
                return true;
            }
        }
        if demand.volumes.is_empty() {
            self.unfit.insert(replicas);
        }
        false
    }
}
