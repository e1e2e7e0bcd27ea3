//! Compares the nodes of a group with each other. That shows the faults whose conditions and taints we do not know.

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;

use super::startup::SETTLING_TIME;
use crate::model::{Node, NodeCondition, Taint, TaintRole};
use crate::time::{Time, is_within};

/// A taint that an older node has kept for longer than this is probably meant to be there.
pub const NEW_NODE_AGE: TimeDelta = TimeDelta::days(7);

/// What the nodes of one group have in common.
pub struct Peers<'a> {
    count: usize,
    /// The nodes that have each status of each condition whose healthy status we do not know.
    sides: HashMap<(&'a str, bool), Side>,
    /// For each taint that we do not know, and that some node lacks: the creation of the oldest such node.
    oldest_without: HashMap<&'a str, Option<Time>>,
}

#[derive(Default)]
struct Side {
    nodes: usize,
    /// Whether some node has had this status since it started, which suggests that the status is the normal one.
    is_initial: bool,
    latest_change: Option<Time>,
}

#[derive(Debug, PartialEq)]
pub enum TaintDifference {
    None,
    /// The taint was lately put on a node that had been running without it.
    Added,
    /// The node or the taint is new, and older nodes lack the taint.
    New,
    /// Other nodes lack the taint, but it has been there for long, or the input does not show since when.
    Old,
}

impl<'a> Peers<'a> {
    /// `nodes` is the group's nodes that are in service.
    pub fn of(nodes: &[&'a Node]) -> Self {
        let mut peers = Self {
            count: nodes.len(),
            sides: HashMap::new(),
            oldest_without: HashMap::new(),
        };
        let mut taints = HashSet::new();
        for &node in nodes {
            for condition in &node.conditions {
                let side = peers
                    .sides
                    .entry((&condition.name, condition.is_true))
                    .or_default();
                let times = node.created.zip(condition.since);
                side.nodes += 1;
                side.is_initial |=
                    times.is_none_or(|(created, since)| since - created <= SETTLING_TIME);
                side.latest_change = side.latest_change.max(condition.since);
            }
            for taint in node
                .taints
                .iter()
                .filter(|taint| taint.role == TaintRole::Unknown)
            {
                taints.insert(taint.key.as_str());
            }
        }
        if taints.is_empty() {
            return peers;
        }
        let mut by_age = nodes.to_vec();
        by_age.sort_by_key(|node| node.created);
        for key in taints {
            if let Some(oldest) = by_age.iter().find(|node| !node.has_taint(key)) {
                peers.oldest_without.insert(key, oldest.created);
            }
        }
        peers
    }

    /// Whether a condition whose healthy status we do not know sets its node apart from the others.
    pub fn is_odd(&self, condition: &NodeCondition) -> bool {
        let side = |is_true| self.sides.get(&(condition.name.as_str(), is_true));
        let Some(own) = side(condition.is_true) else {
            return false;
        };
        let Some(other) = side(!condition.is_true) else {
            // Some agents write a condition only when something is wrong. A new node may also just have a newer agent.
            return own.nodes * 2 <= self.count && (condition.is_true || !own.is_initial);
        };
        // The odd status is the one that the nodes have changed to, or else the rarer one, or else the newer one.
        let oddness = |side: &Side| {
            (
                !side.is_initial,
                self.count - side.nodes.min(self.count),
                side.latest_change,
            )
        };
        oddness(own) >= oddness(other)
    }

    pub fn difference(&self, node: &Node, taint: &Taint, now: Time) -> TaintDifference {
        let is_recent = |time| is_within(time, NEW_NODE_AGE, now);
        let times = node.created.zip(taint.added);
        if is_recent(taint.added)
            && times.is_some_and(|(created, added)| added - created > SETTLING_TIME)
        {
            return TaintDifference::Added;
        }
        let Some(&oldest_without) = self.oldest_without.get(taint.key.as_str()) else {
            return TaintDifference::None;
        };
        if is_recent(taint.added) || is_recent(node.created) && oldest_without < node.created {
            TaintDifference::New
        } else {
            TaintDifference::Old
        }
    }
}
