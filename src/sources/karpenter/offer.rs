//! Whether a NodePool would create a node for a pending Pod.

use super::pool::NodePool;
use super::refusal;
use crate::model::{
    ClusterEvent, LabelRequirement, Needs, Node, Offer, Provisioner, ResourceLimit, SpecProgress,
    Taint,
};
use crate::text::matches_pattern;

impl Provisioner for NodePool {
    fn offer(&self, pod: &Needs, refusals: &[&ClusterEvent]) -> Offer {
        let allows = |term: &Vec<LabelRequirement>| term.iter().all(|wanted| self.can_meet(wanted));
        if !pod.terms.iter().any(allows)
            || !self.taints.iter().all(|taint| is_tolerated(taint, pod))
            || self.spec == SpecProgress::BeingDeleted
        {
            return Offer::Unsuitable;
        }
        match refusals
            .iter()
            .find(|event| event.message.starts_with(refusal::START))
        {
            // Karpenter names every full pool for every pod, which is why the labels and taints are compared first.
            Some(event) if refusal::calls_full(&event.message, &self.name) => Offer::Full,
            Some(event) if refusal::finds_no_instance_type(&event.message, &self.name) => {
                Offer::NoInstanceType
            }
            // Karpenter has tried every pool that is Ready, and this one has no instance type that is large enough.
            Some(_) if !self.is_blocked() => Offer::Unsuitable,
            _ => Offer::Node,
        }
    }

    fn limits(&self) -> &[ResourceLimit] {
        &self.limits
    }

    fn is_blocked(&self) -> bool {
        self.invalid_spec.is_some() || self.unready_node_class.is_some()
    }
}

/// An older snapshot has only the keys of a pool's taints and of a Pod's tolerations.
fn is_tolerated(taint: &Taint, pod: &Needs) -> bool {
    pod.tolerates(taint)
        || (taint.value.is_empty() || !pod.shows_containers) && pod.may_tolerate(&taint.key)
}

/// Whether the cloud or the kubelet sets this label. A node gets any other label only if its pool names it.
pub fn is_well_known(key: &str) -> bool {
    const DOMAINS: [&str; 8] = [
        "kubernetes.io",
        "beta.kubernetes.io",
        "node.kubernetes.io",
        "topology.*",
        "failure-domain.*",
        "karpenter.*",
        "eks.amazonaws.com",
        "kubernetes.azure.com",
    ];
    // A label such as `eks.amazonaws.com/nodegroup` is in one of the domains above, but only the Nodes of the cloud's
    // managed groups have it. Karpenter's Nodes never do.
    const OF_MANAGED_GROUPS: [&str; 3] = ["nodegroup", "capacityType", "agentpool"];
    key.split_once('/').is_some_and(|(domain, name)| {
        DOMAINS.iter().any(|known| matches_pattern(known, domain))
            && !OF_MANAGED_GROUPS.contains(&name)
    })
}

impl NodePool {
    /// Whether some node of the pool could meet the Pod's requirement. Comparisons of numbers are assumed to hold.
    fn can_meet(&self, wanted: &LabelRequirement) -> bool {
        let is_numeric = |requirement: &LabelRequirement| {
            matches!(&*requirement.operator, "Gt" | "Lt" | "Gte" | "Lte")
        };
        // A CSI driver has a label of its own for the zone, and Karpenter treats it as the standard one.
        let is_of_driver = wanted.key.starts_with("topology.")
            && wanted.key.contains(".csi.")
            && wanted.key.ends_with("/zone");
        let key = if is_of_driver {
            Node::ZONE_LABEL
        } else {
            &wanted.key
        };
        let mut own = self
            .requirements
            .iter()
            .filter(|own| own.key == key)
            .peekable();
        if own.peek().is_none() {
            return is_well_known(&wanted.key) || wanted.is_met_by(None);
        }
        let all = || own.clone().chain([wanted]);
        let Some(listing) = all().find(|requirement| requirement.operator == "In") else {
            return all().all(|requirement| requirement.is_met_by(None))
                || all().all(|requirement| requirement.operator != "DoesNotExist");
        };
        let is_allowed = |value: &String| {
            all().all(|requirement| is_numeric(requirement) || requirement.is_met_by(Some(value)))
        };
        listing.values.iter().any(is_allowed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn requirement(text: &str) -> LabelRequirement {
        let mut words = text.split(' ').map(String::from);
        LabelRequirement {
            key: words.next().unwrap(),
            operator: words.next().unwrap(),
            values: words.collect(),
        }
    }

    #[test]
    fn a_pool_meets_what_one_of_its_nodes_could() {
        let pool = NodePool {
            requirements: [
                "team In a b",
                "kubernetes.io/arch NotIn arm64",
                "tier Exists",
                "topology.kubernetes.io/zone In a b",
                "karpenter.k8s.aws/instance-cpu Gt 4",
            ]
            .map(requirement)
            .into(),
            ..NodePool::default()
        };
        for (wanted, expected) in [
            ("team In b c", true),
            ("team In c", false),
            ("team NotIn a", true),
            ("team NotIn a b", false),
            ("team DoesNotExist", false),
            ("tier In gold", true),
            ("tier DoesNotExist", false),
            ("kubernetes.io/arch In arm64", false),
            ("kubernetes.io/arch In amd64", true),
            ("karpenter.k8s.aws/instance-cpu In 8", true),
            ("topology.kubernetes.io/zone In a", true),
            ("topology.ebs.csi.aws.com/zone In c", false),
            ("example.com/gpu In yes", false),
            ("example.com/gpu DoesNotExist", true),
            ("node-role.kubernetes.io/infra Exists", false),
            ("eks.amazonaws.com/nodegroup In system", false),
        ] {
            assert_eq!(pool.can_meet(&requirement(wanted)), expected, "{wanted}");
        }
    }
}
