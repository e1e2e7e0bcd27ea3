//! A group that has no desired size, because its controller creates a fitting node for each pending Pod.

use std::fmt;

use serde::Serialize;

use super::event::ClusterEvent;
use super::needs::Needs;

pub trait Provisioner {
    /// `refusals` is the Events in which autoscalers have refused this Pod.
    fn offer(&self, pod: &Needs, refusals: &[&ClusterEvent]) -> Offer;

    fn limits(&self) -> &[ResourceLimit];

    /// Whether the controller skips the group until somebody repairs its settings.
    fn is_blocked(&self) -> bool;
}

/// What a provisioner can do for a pending Pod.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offer {
    /// As far as the input shows, a new node of the group would suit the Pod.
    Node,
    /// The Pod may run on the group, but the controller has refused it because of the group's limits.
    Full,
    /// The Pod may run on the group and is not too large, but no instance type meets all the requirements of both.
    NoInstanceType,
    Unsuitable,
}

/// A bound on the total of one resource over all the nodes of a group. Amounts are in cores, in bytes or in pieces.
#[derive(Debug, Serialize)]
pub struct ResourceLimit {
    pub resource: String,
    pub limit: f64,
    /// None if the controller has not reported the use yet.
    pub used: Option<f64>,
}

impl ResourceLimit {
    /// A limit of 0 on a resource such as `nvidia.com/gpu` only rules out the machines that have it.
    pub fn is_reached(&self) -> bool {
        let only_excludes = self.limit == 0.0 && self.resource.contains('/');
        self.used >= Some(self.limit) && !only_excludes
    }

    fn amount(&self, value: f64) -> String {
        const GIB: f64 = (1 << 30) as f64;
        let is_in_bytes = ["memory", "storage", "hugepages"]
            .iter()
            .any(|word| self.resource.contains(word));
        let (value, unit) = if is_in_bytes {
            (value / GIB, "Gi")
        } else {
            (value, "")
        };
        format!("{}{unit}", (value * 100.0).round() / 100.0)
    }
}

/// Writes the limit with its use, such as `cpu 12 of 16`.
impl fmt::Display for ResourceLimit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (resource, limit) = (&self.resource, self.amount(self.limit));
        match self.used {
            Some(used) => write!(f, "{resource} {} of {limit}", self.amount(used)),
            None => write!(f, "{resource} at most {limit}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_reached_at_or_over_its_amount() {
        for (resource, limit, used, text, is_reached) in [
            ("cpu", 4.0, Some(2.4), "cpu 2.4 of 4", false),
            ("cpu", 4.0, Some(4.0), "cpu 4 of 4", true),
            ("cpu", 0.0, Some(0.0), "cpu 0 of 0", true),
            ("cpu", 4.0, None, "cpu at most 4", false),
            (
                "memory",
                2f64.powi(33),
                Some(1e10),
                "memory 9.31Gi of 8Gi",
                true,
            ),
            (
                "nvidia.com/gpu",
                0.0,
                Some(0.0),
                "nvidia.com/gpu 0 of 0",
                false,
            ),
        ] {
            let limit = ResourceLimit {
                resource: resource.into(),
                limit,
                used,
            };
            assert_eq!(
                (&*limit.to_string(), limit.is_reached()),
                (text, is_reached)
            );
        }
    }
}
