//! Decodes a MachineConfigPool.

use serde::Deserialize;

use super::names::CONFIG_API;
use crate::apis::kubernetes::meta::{
    CONDITION_KEYS, Condition, Document, Meta, NameRef, TYPE, condition, true_since,
};
use crate::apis::kubernetes::rolling_update::IntOrPercent;
use crate::apis::kubernetes::selector::Selector;
use crate::decode::{Json, Raw};
use crate::fields::Field::{Part, Values};
use crate::model::{
    Command, Decoded, IfBroken, Kind, LabelRequirement, Object, Reason, Resource, Scope,
    StatusField,
};
use crate::time::Time;

pub static POOL: Kind = Kind {
    fields: &[
        TYPE,
        Part("metadata", &[Values(&["name", "generation"])]),
        Part(
            "spec",
            &[
                Values(&["paused", "maxUnavailable", "nodeSelector"]),
                Part("configuration", &[Values(&["name"])]),
            ],
        ),
        Part(
            "status",
            &[
                Values(&["machineCount", "observedGeneration"]),
                Part("conditions", &[Values(CONDITION_KEYS)]),
            ],
        ),
    ],
    if_broken: IfBroken::SkipGroupNamedBy(|json| json.text_at(&["metadata", "name"])),
    unknown_without: &[StatusField::UpToDate],
    ..Kind::object(
        "openshift_config_pools",
        "MachineConfigPools",
        Resource::new(
            &[CONFIG_API],
            &["v1"],
            "MachineConfigPool",
            "machineconfigpools",
            Scope::Cluster,
        ),
        decode,
    )
};

#[derive(Debug, Default)]
pub struct ConfigPool {
    pub name: String,
    /// An empty selector selects no Node.
    pub selector: Vec<LabelRequirement>,
    /// The name of the rendered MachineConfig that the pool's Nodes should have.
    pub config: String,
    pub is_paused: bool,
    pub has_unobserved_spec: bool,
    pub max_unavailable: Option<IntOrPercent>,
    pub counted_nodes: u32,
    pub updating_since: Option<Time>,
    /// Why the MCO cannot merge the pool's MachineConfigs into one.
    pub render_failure: Option<Reason>,
}

impl ConfigPool {
    pub fn describe_command(&self) -> Command {
        Command::describe("machineconfigpool", "", &self.name)
    }

    /// Returns how many of its `nodes` the MCO takes out of service at a time.
    pub fn allowed_unavailable(&self, nodes: u32) -> u32 {
        self.max_unavailable
            .map_or(1, |limit| limit.rounded_down(nodes))
            .max(1)
    }
}

type Wire<'a> = Document<Meta<'a>, Spec<'a>, Status<'a>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec<'a> {
    paused: bool,
    #[serde(borrow)]
    max_unavailable: Option<Raw<'a>>,
    node_selector: Selector,
    configuration: NameRef,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    machine_count: u32,
    observed_generation: Option<i64>,
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
}

fn decode(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    let render_failure =
        condition(&status.conditions, "RenderDegraded").filter(|degraded| degraded.is_true());
    let pool = ConfigPool {
        name: metadata.take_name()?,
        selector: spec.node_selector.into_requirements(),
        config: spec.configuration.name,
        is_paused: spec.paused,
        has_unobserved_spec: metadata.is_newer_than(status.observed_generation),
        max_unavailable: IntOrPercent::parse(spec.max_unavailable, "spec.maxUnavailable")?,
        counted_nodes: status.machine_count,
        updating_since: true_since(condition(&status.conditions, "Updating"))?,
        render_failure: render_failure.map(Condition::quote).transpose()?,
    };
    Ok(Some(Object::new(pool.name.clone(), pool)))
}
