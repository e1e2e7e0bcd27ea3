//! How full a group is, and whether it could lose its largest node or a zone. Only the group's own present nodes count.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use super::demand::Demand;
use super::host::Host;
use super::hosts::Hosts;
use super::packer::Packer;
use crate::model::Resources;

/// A group that has more zones than this gives each node a zone of its own, and then losing one says nothing new.
const MAX_ZONES: usize = 12;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Headroom<'a> {
    /// The number of nodes that are Ready and schedulable. The other fields are about these nodes.
    pub nodes: usize,
    /// In cores.
    pub cpu: Usage,
    /// In bytes.
    pub memory: Usage,
    pub largest_node: Loss<'a>,
    /// This is empty for a group that is in one zone.
    pub zones: Vec<Loss<'a>>,
    /// The constraints that may keep a Pod off the nodes that have room for it.
    pub not_evaluated: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Usage {
    pub requested: f64,
    pub allocatable: f64,
    #[serde(skip)]
    pub text: String,
}

/// What happens if the group loses a node or a zone.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Loss<'a> {
    pub name: &'a str,
    /// Whether the group's other nodes could take all the Pods.
    pub fits: bool,
    pub pods: usize,
    pub pods_without_room: usize,
}

impl Usage {
    fn of(resource: &str, requested: &Resources, allocatable: &Resources) -> Self {
        let (requested, allocatable) = (requested.get(resource), allocatable.get(resource));
        let unit = Resources::unit(resource);
        let percent = requested as f64 / allocatable.max(1) as f64 * 100.0;
        Self {
            requested: requested as f64 / unit,
            allocatable: allocatable as f64 / unit,
            text: format!(
                "{} of {} requested ({percent:.0}%)",
                Resources::quantity(resource, requested),
                Resources::quantity(resource, allocatable)
            ),
        }
    }

    /// Returns the use of CPU and of memory, or None if the input lacks the size or the Pods of one of the hosts.
    pub fn of_hosts<'h, 'a: 'h>(
        hosts: impl IntoIterator<Item = &'h Host<'a>>,
    ) -> Option<(Self, Self)> {
        let (mut requested, mut allocatable) = (Resources::default(), Resources::default());
        for host in hosts {
            if !host.is_known() || !host.load().has_size() {
                return None;
            }
            requested.add(&host.load().requested);
            allocatable.add(&host.load().allocatable);
        }
        let usage = |resource| Self::of(resource, &requested, &allocatable);
        Some((usage(Resources::CPU), usage(Resources::MEMORY)))
    }
}

impl<'a> Hosts<'a> {
    /// Returns None if the group has no node in service, or if the input lacks the Pods of one.
    pub fn headroom(&self, group: usize) -> Option<Headroom<'a>> {
        let mut in_service = Vec::from_iter(self.ranges[group].clone());
        in_service.retain(|&position| self.all[position].is_in_service());
        let (cpu, memory) =
            Usage::of_hosts(in_service.iter().map(|&position| &self.all[position]))?;
        let &largest = in_service.iter().rev().max_by_key(|&&position| {
            let load = self.all[position].load();
            (
                load.allocatable.cpu,
                load.allocatable.memory,
                load.requested.cpu,
                load.requested.memory,
            )
        })?;
        let mut by_zone: BTreeMap<&str, HashSet<usize>> = BTreeMap::new();
        for &position in &in_service {
            if let Some(zone) = self.all[position].node.zone() {
                by_zone.entry(zone).or_default().insert(position);
            }
        }
        if !(2..=MAX_ZONES).contains(&by_zone.len()) {
            by_zone.clear();
        }
        let demands = self.demands_from(&HashSet::from_iter(in_service.iter().copied()));
        let unevaluated: BTreeSet<_> = demands.iter().flat_map(Demand::unevaluated).collect();
        Some(Headroom {
            not_evaluated: unevaluated.iter().map(ToString::to_string).collect(),
            nodes: in_service.len(),
            cpu,
            memory,
            largest_node: self.loss(
                group,
                &self.all[largest].node.name,
                &HashSet::from([largest]),
            ),
            zones: by_zone
                .iter()
                .map(|(zone, lost)| self.loss(group, zone, lost))
                .collect(),
        })
    }

    fn loss(&self, group: usize, name: &'a str, lost: &HashSet<usize>) -> Loss<'a> {
        let scope = self.ranges[group].clone();
        let mut packer = Packer::new(self, lost, scope.clone(), scope.start);
        let demands = self.demands_from(lost);
        let pods_without_room = demands
            .iter()
            .filter(|demand| !packer.place(demand))
            .count();
        Loss {
            name,
            fits: pods_without_room == 0,
            pods: demands.len(),
            pods_without_room,
        }
    }
}
