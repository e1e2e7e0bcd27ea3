//! What the user asked for, and the part of that request that applies to one group.

use std::str::FromStr;

use super::{Planned, Reason};
use crate::model::{Group, MachineRow};
use crate::text::counted;

pub struct PlanRequest {
    pub group: Option<String>,
    pub change: Change,
    /// Whether to remove machines that are above the maximum, or that have lost their Node or their owner.
    pub prune: bool,
    pub specs: Vec<StaticSpec>,
    /// Whether `--node-group-auto-discovery` was given.
    pub has_discovery: bool,
}

impl PlanRequest {
    /// Returns true if neither `--nodes` nor `--node-group-auto-discovery` was given.
    pub fn is_for_any_group(&self) -> bool {
        self.specs.is_empty() && !self.has_discovery
    }

    pub fn spec_of(&self, group: &Group) -> Option<&StaticSpec> {
        self.specs.iter().rfind(|spec| group.is_called(&spec.name))
    }
}

pub enum Change {
    /// No size was given. The group is brought up to its minimum and, with `--prune`, down to its maximum.
    Reconcile,
    Size(u32),
    By(i32),
    Delete(Vec<String>),
    DeleteGroup,
}

/// cluster-autoscaler's `--nodes MIN:MAX:NAME`.
#[derive(Clone, Debug, PartialEq)]
pub struct StaticSpec {
    pub min: u32,
    pub max: u32,
    pub name: String,
    /// The `true` of `true/NAME`: Nodes that the autoscaler did not create are members too.
    pub includes_existing_nodes: Option<bool>,
}

impl FromStr for StaticSpec {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected MIN:MAX:NAME, with 0 <= MIN <= MAX";
        let (min, rest) = text.split_once(':').ok_or(EXPECTED)?;
        let (max, name) = rest.split_once(':').ok_or(EXPECTED)?;
        let (Ok(min), Ok(max)) = (min.parse(), max.parse()) else {
            return Err(EXPECTED);
        };
        let (includes_existing_nodes, name) = match name.split_once('/') {
            Some(("true", name)) => (Some(true), name),
            Some(("false", name)) => (Some(false), name),
            _ => (None, name),
        };
        if min > max || name.is_empty() {
            return Err(EXPECTED);
        }
        Ok(Self {
            min,
            max,
            name: name.into(),
            includes_existing_nodes,
        })
    }
}

/// The part of a request that applies to one group. The names that the user gave are already resolved to machines.
pub struct Task<'a> {
    pub change: &'a Change,
    pub prune: bool,
    /// The maximum of `--nodes`.
    pub stated_max: Option<i64>,
    /// The machines that `--delete` names, in the user's order and without duplicates.
    pub targets: Vec<MachineRow<'a>>,
    /// The group's own limits, narrowed by `--nodes`.
    pub min: i64,
    pub max: i64,
}

impl<'a> Task<'a> {
    pub fn new(request: &'a PlanRequest, group: &Group, targets: Vec<MachineRow<'a>>) -> Self {
        let mut min = group.size.and_then(|size| size.min).unwrap_or(0);
        let mut max = group
            .size
            .and_then(|size| size.max)
            .unwrap_or(i32::MAX as u32);
        if let Some(spec) = request.spec_of(group) {
            min = min.max(spec.min);
            max = max.min(spec.max);
        }
        Self {
            change: &request.change,
            prune: request.prune,
            stated_max: request.spec_of(group).map(|spec| spec.max.into()),
            targets,
            min: min.into(),
            max: max.into(),
        }
    }

    /// Returns true if the command allows a removal for this reason. `size` is the group's current size.
    pub fn asks_for(&self, reason: Reason, size: i64) -> bool {
        let asks_for_smaller_size = match *self.change {
            Change::Size(wanted) => i64::from(wanted) < size,
            Change::By(delta) => delta < 0,
            Change::Reconcile => self.prune,
            Change::Delete(_) | Change::DeleteGroup => false,
        };
        match reason {
            Reason::AboveMaximum | Reason::OwnerDeleted | Reason::NodeGone => self.prune,
            Reason::Named => matches!(self.change, Change::Delete(_)),
            Reason::GroupDeleted => matches!(self.change, Change::DeleteGroup),
            Reason::Shrink | Reason::NotRunning => asks_for_smaller_size,
            Reason::Pending => {
                asks_for_smaller_size
                    || matches!(self.change, Change::Delete(_) | Change::DeleteGroup)
            }
        }
    }

    /// Returns a warning if the group stays above its maximum because `--prune` was not given.
    pub fn unpruned_surplus(&self, size: i64) -> Option<String> {
        let is_left = size > self.max && !self.prune && matches!(self.change, Change::Reconcile);
        is_left.then(|| format!(
            "the group has {}, and its maximum is {}; nothing is removed unless you add --prune",
            counted(size as usize, "machine"), self.max
        ))
    }

    /// Returns the size that the user asked for. The messages about an increase or a decrease are copied from
    /// cluster-autoscaler.
    pub fn wanted_size(&self, size: i64) -> Planned<i64> {
        let (min, max) = (self.min, self.max);
        if min > max {
            return Err(format!(
                "the group's minimum of {min} is above its maximum of {max}; check the group's \
                 limits and --nodes"
            ));
        }
        let wanted = match *self.change {
            Change::Size(wanted) => wanted.into(),
            Change::By(0) => {
                return Err(
                    "size increase must be positive, and size decrease must be negative".into(),
                );
            }
            Change::By(delta) => size + i64::from(delta),
            Change::Delete(_) => size - self.targets.len() as i64,
            Change::Reconcile if !self.prune => size.max(min),
            Change::Reconcile | Change::DeleteGroup => size.clamp(min, max),
        };
        if wanted > size && wanted > max {
            return Err(format!(
                "size increase too large, desired:{wanted} max:{max}"
            ));
        }
        if wanted < size && wanted < min {
            return Err(format!(
                "size decrease too large, desired:{wanted} min:{min}"
            ));
        }
        Ok(wanted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_static_spec() {
        for (text, expected) in [
            ("0:9:pool", Some(("pool", None))),
            ("0:9:true/pool", Some(("pool", Some(true)))),
            ("0:9:false/pool", Some(("pool", Some(false)))),
            ("0:9:a:b/c", Some(("a:b/c", None))),
            ("0:9:true/", None),
            ("3:2:pool", None),
            ("-1:2:pool", None),
            ("0:9", None),
        ] {
            let spec = text.parse::<StaticSpec>().ok();
            let found = spec
                .as_ref()
                .map(|spec| (spec.name.as_str(), spec.includes_existing_nodes));
            assert_eq!(found, expected, "{text}");
        }
    }

    #[test]
    fn the_wanted_size_of_a_group_of_3_with_limits_2_to_5() {
        for (change, expected) in [
            (Change::Reconcile, Ok(3)),
            (Change::By(2), Ok(5)),
            (Change::Size(2), Ok(2)),
            (
                Change::By(3),
                Err("size increase too large, desired:6 max:5"),
            ),
            (
                Change::Size(1),
                Err("size decrease too large, desired:1 min:2"),
            ),
        ] {
            let task = Task {
                change: &change,
                prune: false,
                stated_max: None,
                targets: vec![],
                min: 2,
                max: 5,
            };
            assert_eq!(task.wanted_size(3), expected.map_err(String::from));
        }
    }
}
