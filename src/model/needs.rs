//! What a Pod asks of a node.

use super::node::Taint;
use super::requirement::Term;
use super::resources::Resources;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    /// The node selector and the required node affinity together. A node must meet at least one term.
    pub terms: Vec<Term>,
    pub tolerations: Vec<Toleration>,
    /// Whether the input shows the Pod's containers. If it does not, the tolerations and requests may be missing too.
    pub shows_containers: bool,
    /// What the scheduler reserves for the Pod, including its place among the node's pods.
    pub requests: Resources,
    pub priority: i32,
    /// Whether `preemptionPolicy` is `Never`.
    pub never_preempts: bool,
    /// The Pod's other constraints, which we do not evaluate.
    pub unevaluated: Vec<Constraint>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Toleration {
    /// An empty key stands for every key, and an empty effect for every effect.
    pub key: String,
    pub effect: String,
    /// None tolerates every value.
    pub value: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub enum Constraint {
    #[strum(to_string = "topology spread")]
    TopologySpread,
    #[strum(to_string = "pod affinity")]
    PodAffinity,
    #[strum(to_string = "pod anti-affinity")]
    PodAntiAffinity,
    #[strum(to_string = "host ports")]
    HostPorts,
    #[strum(to_string = "resource claims")]
    ResourceClaims,
    #[strum(to_string = "a scheduler other than the default")]
    OtherScheduler,
    #[strum(to_string = "a node affinity with too many terms")]
    LongNodeAffinity,
    #[strum(
        to_string = "volumes whose PersistentVolumeClaim or PersistentVolume is not in the input"
    )]
    UnseenVolume,
}

impl Needs {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|own| {
            own.has_key(&taint.key)
                && (own.effect.is_empty() || own.effect == taint.effect)
                && own.value.as_ref().is_none_or(|value| *value == taint.value)
        })
    }

    /// This is for a taint of which only the key is known.
    pub fn may_tolerate(&self, key: &str) -> bool {
        !self.shows_containers || self.tolerations.iter().any(|own| own.has_key(key))
    }
}

impl Toleration {
    fn has_key(&self, key: &str) -> bool {
        self.key.is_empty() || self.key == key
    }
}
