//! All the Nodes of a cluster, arranged by group.

use std::collections::HashMap;
use std::ops::Range;

use super::growth::Growth;
use super::host::Host;
use super::listing::{Lack, Listing};
use crate::model::Snapshot;
use crate::status::Report;
use crate::time::Time;

pub struct Hosts<'a> {
    pub snapshot: &'a Snapshot,
    pub reports: &'a [Report<'a>],
    pub now: Time,
    pub listing: Listing<'a>,
    /// Why a Pod may have a place on a Node that is not in `all`.
    pub lack_of_nodes: Option<Lack>,
    /// The Nodes of one group stand together.
    pub all: Vec<Host<'a>>,
    /// This list and the next have one entry for each report.
    pub(super) ranges: Vec<Range<usize>>,
    pub growth: Vec<Growth>,
    positions: HashMap<&'a str, usize>,
}

impl<'a> Hosts<'a> {
    pub fn of(snapshot: &'a Snapshot, reports: &'a [Report<'a>], now: Time) -> Self {
        let listing = Listing::of(snapshot);
        let (mut all, mut ranges, mut positions) = (Vec::new(), Vec::new(), HashMap::new());
        for (group, report) in reports.iter().enumerate() {
            let start = all.len();
            for node in report.group.nodes() {
                positions.entry(node.name.as_str()).or_insert_with(|| {
                    all.push(Host::new(
                        snapshot,
                        node,
                        group,
                        listing.has_pods_of(&node.name),
                        now,
                    ));
                    all.len() - 1
                });
            }
            ranges.push(start..all.len());
        }
        Self {
            snapshot,
            reports,
            now,
            lack_of_nodes: listing.lack_of_nodes(),
            listing,
            all,
            ranges,
            growth: reports
                .iter()
                .map(|report| Growth::of(report, now))
                .collect(),
            positions,
        }
    }

    pub fn position_of(&self, node: &str) -> Option<usize> {
        self.positions.get(node).copied()
    }

    pub fn named(&self, node: &str) -> Option<&Host<'a>> {
        Some(&self.all[self.position_of(node)?])
    }

    pub fn of_group(&self, group: usize) -> &[Host<'a>] {
        &self.all[self.ranges[group].clone()]
    }
}
