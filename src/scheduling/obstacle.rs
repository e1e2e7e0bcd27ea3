//! Why none of some nodes takes a Pod. The nodes that come closest to taking it give the reason.

use super::demand::{Demand, describe_volume};
use super::host::{Host, Mismatch};
use crate::model::{Node, Resources};
use crate::text::{agreeing, counted};

#[derive(Clone, Debug)]
pub struct Obstacle<'a> {
    /// None if these nodes suit the Pod, and only lack room.
    pub mismatch: Option<Mismatch<'a>>,
    /// The nodes that come closest.
    count: usize,
    first_nodes: Vec<&'a Node>,
    /// The most that one of these nodes has free of each resource.
    most_free: Resources,
}

const NAMED_NODES: usize = 3;

impl<'a> Obstacle<'a> {
    pub fn of_no_nodes() -> Self {
        Self {
            mismatch: Some(Mismatch::Selector),
            count: 0,
            first_nodes: Vec::new(),
            most_free: Resources::default(),
        }
    }

    /// Notes one more node that does not take the Pod.
    pub fn add(&mut self, host: &Host<'a>, mismatch: Option<Mismatch<'a>>) {
        if closeness(mismatch) < closeness(self.mismatch) {
            return;
        }
        if closeness(mismatch) > closeness(self.mismatch) {
            *self = Self {
                mismatch,
                ..Self::of_no_nodes()
            };
        }
        self.count += 1;
        if self.first_nodes.len() < NAMED_NODES {
            self.first_nodes.push(host.node);
        }
        if mismatch.is_none() {
            self.most_free.raise_to(&host.load().free);
        }
    }

    pub fn is_outage(&self) -> bool {
        matches!(self.mismatch, Some(Mismatch::OutOfService))
    }

    /// Returns a clause about the Pod. `noun` is what one of the nodes is called, such as `other node`.
    pub fn describe(&self, demand: &Demand, noun: &str) -> String {
        let nodes = match self.count {
            1 => format!("the only {noun} that suits it"),
            count => format!("the {} that suit it", counted(count, noun)),
        };
        let reason = match self.mismatch {
            Some(Mismatch::Selector) if self.count == 0 => return format!("there is no {noun}"),
            Some(Mismatch::Selector) => {
                return format!("no {noun} matches its selector {}", demand.selector());
            }
            Some(Mismatch::Taint(taint)) => {
                return format!(
                    "every {noun} that it could use has a taint that it does not tolerate, such as {taint}"
                );
            }
            Some(Mismatch::Volume(claim, volume)) => {
                return format!(
                    "{}, and no {noun} that it may use can reach it",
                    describe_volume(claim, volume)
                );
            }
            Some(Mismatch::OutOfService) => format!(
                "{nodes} {} out of service ({}{})",
                agreeing(self.count, "is", "are"),
                Vec::from_iter(self.first_nodes.iter().map(|node| outage_of(node))).join(", "),
                if self.count > NAMED_NODES {
                    ", and so on"
                } else {
                    ""
                }
            ),
            None => self.describe_shortage(demand, &nodes),
        };
        match demand.volumes.first() {
            Some((claim, volume)) => format!("{}; {reason}", describe_volume(claim, volume)),
            None => reason,
        }
    }

    fn describe_shortage(&self, demand: &Demand, nodes: &str) -> String {
        let (requests, have) = (&demand.needs.requests, agreeing(self.count, "has", "have"));
        match requests.first_lacking_in(&self.most_free) {
            Some(Resources::PODS) => format!("{nodes} {have} reached the limit of pods"),
            Some(name) => format!(
                "it requests {} {name}, and {nodes} {have} {}{} free",
                Resources::quantity(name, requests.get(name)),
                agreeing(self.count, "", "at most "),
                Resources::quantity(name, self.most_free.get(name)),
            ),
            None => format!("none of {nodes} has room for all its requests at once"),
        }
    }
}

fn outage_of(node: &Node) -> String {
    let state = if node.is_leaving() {
        "is being removed"
    } else if !node.ready {
        "is not Ready"
    } else if node.cordoned {
        "is cordoned"
    } else {
        "has a taint that shows a fault or an unfinished start"
    };
    format!("{} {state}", node.name)
}

fn closeness(mismatch: Option<Mismatch>) -> u8 {
    match mismatch {
        Some(Mismatch::Selector) => 0,
        Some(Mismatch::Taint(_)) => 1,
        Some(Mismatch::Volume(..)) => 2,
        Some(Mismatch::OutOfService) => 3,
        None => 4,
    }
}
