//! One Node as the scheduler sees it: which Pods it suits, and how much room it has left.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::demand::Demand;
use crate::model::{
    LabelRequirement, Needs, Node, Pod, Resources, Snapshot, Tags, Taint, TaintRole, Term,
    TimeLimits, Volume,
};
use crate::time::{Time, is_within};

/// Stands for an amount that the input does not show. It is small enough to be added up.
const UNLIMITED: i64 = i64::MAX >> 16;

pub struct Host<'a> {
    pub node: &'a Node,
    /// The position of the Node's group among the reports.
    pub group: usize,
    snapshot: &'a Snapshot,
    labels: &'a Tags,
    /// Whether the input has only some of the Node's labels, and not its allocatable resources.
    is_pruned: bool,
    has_pods: bool,
    now: Time,
    load: OnceCell<Load>,
}

/// Why a Pod cannot use a node, however empty it is. The variants are in the order in which they are checked.
#[derive(Clone, Copy, Debug)]
pub enum Mismatch<'a> {
    Selector,
    Taint(&'a Taint),
    /// The name of the claim, and its volume.
    Volume(&'a str, &'a Volume),
    /// The node is cordoned, is not Ready, is starting or is being removed.
    OutOfService,
}

/// How a new node may differ from a present one of its group.
#[derive(Clone, Copy, Default)]
pub struct Differences<'z> {
    /// The zones in which the new node may be, if the group's spec lists them.
    pub zones: Option<&'z [&'z str]>,
    /// Set if the group's spec shows its taints, so that any other taint was set on the present node alone.
    pub lacks_unknown_taints: bool,
}

pub struct Load {
    pub allocatable: Resources,
    pub requested: Resources,
    pub free: Resources,
    /// What is allocatable, without the requests of the node's agents. A new node of the same kind has this much free.
    pub free_when_empty: Resources,
    requested_by_priority: BTreeMap<i32, Resources>,
}

impl<'a> Host<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        node: &'a Node,
        group: usize,
        has_pods: bool,
        now: Time,
    ) -> Self {
        let room = node.room.as_deref();
        Self {
            node,
            group,
            snapshot,
            labels: room.map_or(&node.labels, |room| &room.labels),
            is_pruned: room
                .is_none_or(|room| snapshot.has_pruned_nodes && room.allocatable.is_none()),
            has_pods,
            now,
            load: OnceCell::new(),
        }
    }

    pub fn labels(&self) -> &'a Tags {
        self.labels
    }

    /// Whether the input shows all that decides which Pods the node takes.
    pub fn is_known(&self) -> bool {
        self.has_pods && !self.is_pruned
    }

    pub fn is_pruned(&self) -> bool {
        self.is_pruned
    }

    /// Whether a Pod that is placed here would run, and would not be moved again soon.
    pub fn is_dependable(&self) -> bool {
        self.node.ready && !self.node.is_leaving()
    }

    pub fn may_be_starting(&self) -> bool {
        let is_new = is_within(self.node.created, TimeLimits::DEFAULT.creation, self.now);
        is_new
            && (!self.node.ready
                || self
                    .node
                    .taints
                    .iter()
                    .any(|taint| taint.role == TaintRole::Startup))
    }

    pub fn is_in_service(&self) -> bool {
        self.is_dependable() && !self.node.cordoned
    }

    /// The result counts only the Pods that the input has. A terminating Pod is about to free its room, unless it is stuck.
    pub fn load(&self) -> &Load {
        self.load.get_or_init(|| {
            let allocatable = self.allocatable();
            let mut load = Load {
                requested: Resources::default(),
                free: allocatable.clone(),
                free_when_empty: allocatable.clone(),
                requested_by_priority: BTreeMap::new(),
                allocatable,
            };
            for pod in Pod::on_node(self.snapshot, &self.node.name)
                .filter(|pod| !pod.is_terminating() || pod.is_stuck_terminating(self.now))
            {
                let Needs {
                    requests, priority, ..
                } = &*pod.needs;
                load.requested.add(requests);
                load.requested_by_priority
                    .entry(*priority)
                    .or_default()
                    .add(requests);
                if pod.is_node_agent {
                    load.free_when_empty.subtract(requests);
                }
            }
            load.free.subtract(&load.requested);
            load
        })
    }

    /// The API server fills in a missing `allocatable` from `capacity`. Only a hand-written Node lacks both.
    fn allocatable(&self) -> Resources {
        let stated = self
            .node
            .room
            .as_ref()
            .and_then(|room| room.allocatable.clone());
        let mut resources = stated.unwrap_or_default();
        for (amount, capacity) in [
            (
                &mut resources.cpu,
                self.node
                    .cpus
                    .map(|cores| i64::from(cores) * Resources::MILLICORES_PER_CORE),
            ),
            (
                &mut resources.memory,
                self.node
                    .memory_mb
                    .map(|mebibytes| i64::from(mebibytes) * Resources::BYTES_PER_MEBIBYTE),
            ),
            (&mut resources.pods, None),
        ] {
            if *amount == 0 {
                *amount = capacity.unwrap_or(UNLIMITED);
            }
        }
        resources
    }

    pub fn has_room_when_empty(&self, needs: &Needs) -> bool {
        self.is_pruned
            && needs.requests.cpu <= self.load().allocatable.cpu
            && needs.requests.memory <= self.load().allocatable.memory
            || needs.requests.fits_in(&self.load().free_when_empty)
    }

    pub fn is_selected_by(&self, demand: &Demand<'a>) -> bool {
        !matches!(self.mismatch(demand), Some(Mismatch::Selector))
    }

    pub fn mismatch(&self, demand: &Demand<'a>) -> Option<Mismatch<'a>> {
        if let Some(mismatch) = self.lasting_mismatch(demand, Differences::default()) {
            return Some(mismatch);
        }
        let mut taints = self.node.taints.iter().filter(|taint| taint.repels_pods());
        let is_kept_off = self.node.cordoned && !tolerates_cordon(demand.needs)
            || !self.node.ready
                && !tolerates_built_in(demand.needs, &[Taint::NOT_READY, Taint::UNREACHABLE])
            || taints.any(|taint| !self.is_tolerated(taint, demand.needs));
        is_kept_off.then_some(Mismatch::OutOfService)
    }

    /// Returns what would also keep the Pod off a new node that is like this one, apart from some `differences`.
    pub fn lasting_mismatch(
        &self,
        demand: &Demand<'a>,
        differences: Differences,
    ) -> Option<Mismatch<'a>> {
        let meets = |requirement: &LabelRequirement| match differences.zones {
            Some(zones) if self.is_zone_label(&requirement.key) => {
                zones.iter().any(|&zone| requirement.is_met_by(Some(zone)))
            }
            Some(_) | None => self.meets(requirement),
        };
        let meets_any =
            |terms: &[Term]| terms.is_empty() || terms.iter().any(|term| term.iter().all(meets));
        if !meets_any(&demand.needs.terms) {
            return Some(Mismatch::Selector);
        }
        for taint in &self.node.taints {
            let is_set_by_hand =
                differences.lacks_unknown_taints && taint.role == TaintRole::Unknown;
            if taint.repels_pods()
                && !is_set_by_hand
                && !self.is_passing(taint)
                && !self.is_tolerated(taint, demand.needs)
            {
                return Some(Mismatch::Taint(taint));
            }
        }
        for &(claim, volume) in &demand.volumes {
            let is_in_zone = match (&volume.zones, self.node.zone()) {
                (Some(wanted), Some(_)) if differences.zones.is_some() => meets(wanted),
                (Some(wanted), Some(zone)) => wanted.is_met_by(Some(zone)),
                _ => true,
            };
            if !is_in_zone || !meets_any(&volume.terms) {
                return Some(Mismatch::Volume(claim, volume));
            }
        }
        None
    }

    /// A CSI driver has a label of its own for the zone.
    fn is_zone_label(&self, key: &str) -> bool {
        key == Node::ZONE_LABEL
            || key.ends_with("zone")
                && self.node.zone().is_some()
                && self.labels.get(key) == self.node.zone()
    }

    /// A pruned Node may have any label that the input does not show.
    fn meets(&self, requirement: &LabelRequirement) -> bool {
        if requirement.key == LabelRequirement::NODE_NAME {
            return requirement.is_met_by(Some(&self.node.name));
        }
        match self.labels.get(&requirement.key) {
            None if self.is_pruned => true,
            value => requirement.is_met_by(value),
        }
    }

    /// The Pods in a pruned snapshot may have only the keys of their tolerations.
    fn is_tolerated(&self, taint: &Taint, needs: &Needs) -> bool {
        needs.tolerates(taint) || self.is_pruned && needs.may_tolerate(&taint.key)
    }

    /// Whether the taint shows the state of this one node, and not what its group is reserved for.
    fn is_passing(&self, taint: &Taint) -> bool {
        matches!(taint.role, TaintRole::Startup | TaintRole::Fault(_))
            || taint.is_built_in()
            || self
                .node
                .marks
                .iter()
                .any(|mark| mark.sign.matches_taint(&taint.key))
    }
}

/// The node controller sets these taints. They count even if the input's Node does not have them yet.
fn tolerates_built_in(needs: &Needs, keys: &[&str]) -> bool {
    keys.iter().any(|&key| {
        needs.tolerates(&Taint {
            key: key.into(),
            effect: "NoSchedule".into(),
            ..Taint::default()
        })
    })
}

pub fn tolerates_cordon(needs: &Needs) -> bool {
    tolerates_built_in(needs, &[Taint::UNSCHEDULABLE])
}

impl Load {
    /// Returns what is free once the Pod has preempted every Pod of a lower priority.
    pub fn free_for(&self, needs: &Needs) -> Resources {
        let mut free = self.free.clone();
        if !needs.never_preempts {
            for (_, requested) in self.requested_by_priority.range(..needs.priority) {
                free.add(requested);
            }
        }
        free
    }

    /// Whether the input shows how much CPU and memory the node has.
    pub fn has_size(&self) -> bool {
        self.allocatable.cpu != UNLIMITED && self.allocatable.memory != UNLIMITED
    }
}
