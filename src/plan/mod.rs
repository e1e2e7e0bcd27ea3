//! The steps that scale a group, as data. A plan is whole or refused, and nothing here carries one out.

mod kops;
mod magnum;
mod select;
mod step;
mod vsphere;

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

pub use kops::Microversion;
pub use select::{Discovery, StaticSpec};
pub use step::{Action, Call, Guard, NewVm, Step, Work};

use crate::group::{Group, Instance, Source};
use crate::snapshot::Snapshot;
use crate::source::{self, Resolved};
use crate::time::Time;

/// What the user asked for.
pub struct Order {
    pub group: Option<String>,
    pub change: Change,
    pub specs: Vec<StaticSpec>,
    pub discovery: Vec<Discovery>,
    pub compute_api_version: Option<Microversion>,
}

pub enum Change {
    /// Whatever brings the group within its own limits.
    Reconcile,
    Size(u32),
    By(i32),
    Delete(Vec<String>),
    DeleteGroup,
}

/// Either `plans` or `refusals` is empty.
#[derive(Default, Serialize)]
pub struct Verdict {
    pub plans: Vec<Plan>,
    pub refusals: Vec<Refusal>,
}

#[derive(Serialize)]
pub struct Plan {
    pub group: String,
    pub source: Source,
    pub size: Sizes,
    /// Every machine that will go.
    pub removes: Vec<Victim>,
    pub steps: Vec<Step>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Sizes {
    pub from: i64,
    pub to: i64,
}

#[derive(Serialize)]
pub struct Victim {
    pub id: String,
    pub name: String,
    pub index: Option<u32>,
    pub node: Option<String>,
}

#[derive(Serialize)]
pub struct Refusal {
    group: Option<String>,
    reason: String,
}

/// A plan, or the reason to refuse one.
type Planned<T = Plan> = Result<T, String>;

/// One group's share of an order, with what the user named already found.
struct Task<'a> {
    change: &'a Change,
    /// Positions in the group's instances, in the caller's order, each once.
    targets: Vec<usize>,
    spec: Option<&'a StaticSpec>,
}

/// A size past this is a slip of the keyboard, and its steps would not fit in memory.
const MAX_NEW_MACHINES: i64 = 10_000;

pub fn plan(snapshot: &Snapshot, order: &Order, now: Time) -> Verdict {
    let groups = source::resolve(snapshot, now);
    let tasks = match select::tasks(snapshot, &groups, order) {
        Ok(tasks) => tasks,
        Err(reason) => return Verdict { plans: vec![], refusals: vec![Refusal { group: None, reason }] },
    };
    let mut verdict = Verdict::default();
    let mut admission = vsphere::Admission::new(snapshot);
    let mut new_server_groups = BTreeSet::new();
    for (resolved, task) in tasks {
        let group = resolved.group();
        let planned = match resolved {
            _ if group.is_skipped() && group.source != Source::Deckhouse => Err(incomplete(group)),
            Resolved::Magnum(it) => magnum::plan(it, &task),
            Resolved::Kops(it) => {
                kops::plan(snapshot, it, &task, order.compute_api_version, &mut new_server_groups)
            }
            Resolved::Vsphere(it) => vsphere::plan(snapshot, it, &task, &mut admission),
            Resolved::Plain(_) => Err(select::DECKHOUSE.into()),
        };
        match planned {
            Ok(plan) => verdict.plans.push(plan),
            Err(reason) => verdict.refusals.push(Refusal { group: Some(group.name.clone()), reason }),
        }
    }
    if matches!(order, Order { group: None, change: Change::Reconcile, specs, discovery, .. } if specs.is_empty() && discovery.is_empty())
    {
        verdict.plans.extend(vsphere::homeless_requests(snapshot, &groups));
    }
    if !verdict.refusals.is_empty() {
        verdict.plans.clear();
    }
    verdict
}

fn incomplete(group: &Group) -> String {
    format!("the input is incomplete: {}", group.gaps.first().map_or("", |gap| &gap.reason))
}

impl Plan {
    fn new(group: &str, source: Source, size: i64) -> Self {
        Self {
            group: group.into(),
            source,
            size: Sizes { from: size, to: size },
            removes: vec![],
            steps: vec![],
            warnings: vec![],
        }
    }

    fn remove(&mut self, instance: &Instance) {
        let node = instance.node.map(|node| node.name.clone());
        self.removes.push(Victim {
            id: instance.id.to_string(),
            name: instance.name.to_string(),
            index: instance.index,
            node,
        });
    }
}

impl Task<'_> {
    /// The group's own limits, narrowed by `--nodes`.
    fn limits(&self, group: &Group) -> Planned<(i64, i64)> {
        let (min, max) = group.size.map_or((None, None), |size| (size.min, size.max));
        let min = min.max(self.spec.map(|spec| spec.min)).unwrap_or(0);
        let max = max.into_iter().chain(self.spec.map(|spec| spec.max)).min().unwrap_or(i32::MAX as u32);
        if min > max {
            return Err(format!("no size fits its limits: the minimum is {min} and the maximum {max}"));
        }
        Ok((min.into(), max.into()))
    }

    /// The size asked for. These messages are cluster-autoscaler's own.
    fn wanted_size(&self, size: i64, (min, max): (i64, i64)) -> Planned<i64> {
        let wanted = match *self.change {
            Change::Size(wanted) => wanted.into(),
            Change::By(0) => {
                return Err("size increase must be positive, and size decrease must be negative".into());
            }
            Change::By(delta) => size + i64::from(delta),
            Change::Delete(_) => size - self.targets.len() as i64,
            Change::Reconcile | Change::DeleteGroup => size.clamp(min, max),
        };
        match wanted {
            _ if wanted > size && wanted > max => {
                Err(format!("size increase too large, desired:{wanted} max:{max}"))
            }
            _ if wanted < size && wanted < min => {
                Err(format!("size decrease too large, desired:{wanted} min:{min}"))
            }
            _ => Ok(wanted),
        }
    }
}

impl fmt::Display for Victim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        if self.id != self.name {
            write!(f, " ({})", self.id)?;
        }
        self.node.iter().filter(|node| **node != self.name).try_for_each(|node| write!(f, ", Node {node}"))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.group.iter().try_for_each(|group| write!(f, "{group}: "))?;
        f.write_str(&self.reason)
    }
}
