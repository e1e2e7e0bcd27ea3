//! The optional part of a source that keeps its groups' status under shell-operator or addon-operator.

use crate::apis::collection::{Collection, Host};
use crate::model::{Kind, Snapshot};
use crate::status::metrics::Sample;

pub struct HookSpec {
    pub bindings: &'static [Binding],
    pub queue: &'static str,
    /// The operator expires a metric group across all hooks, so each hook needs a group of its own.
    pub metric_group: &'static str,
    /// If set, the hook watches only the Nodes that have this label.
    pub node_label: Option<&'static str>,
    /// Whether the hook runs `openstack`. Such a run is slow, so only the schedule starts one, and no change does.
    pub calls_openstack: bool,
    /// Adds what the hook needs from outside the cluster. An error means that the hook's settings are wrong.
    pub collect: fn(&dyn Host, &mut Collection) -> anyhow::Result<()>,
    /// Whether a group that the snapshot lacks is certainly gone, so that its status ConfigMap may be deleted.
    pub lists_every_group: fn(&Snapshot) -> bool,
    /// The source's own metrics, beside those that every group has.
    pub samples: fn(&Snapshot) -> Vec<Sample>,
}

pub struct Binding {
    pub kind: &'static Kind,
    /// The environment variable that turns the binding off or chooses its API version. A binding needs one if a
    /// cluster may not serve its kind, because the operator would then never run the hook.
    pub switch: Option<&'static str>,
}

impl HookSpec {
    pub fn watches(&self, kind: &Kind) -> bool {
        self.bindings.iter().any(|binding| binding.kind == kind)
    }
}

impl Binding {
    pub const fn always(kind: &'static Kind) -> Self {
        Self { kind, switch: None }
    }

    pub const fn switched(kind: &'static Kind, variable: &'static str) -> Self {
        Self {
            kind,
            switch: Some(variable),
        }
    }
}
